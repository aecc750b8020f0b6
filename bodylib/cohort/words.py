"""Body Talk's 30 words, each declared as weights on standardised measurements."""

import numpy as np
import pandas as pd

WORDS: dict[str, dict[str, float]] = {
    "attractive": {},
    "average": {"unusual_size": -1},
    "big": {"mass": 1, "bmi": 0.4},
    "broad shoulders": {"shoulder_width": 1, "shoulder_to_hip": 0.3},
    "built": {"arm_girth": 0.6, "shoulder_width": 0.6, "chest_to_waist": 0.6},
    "curvy": {"waist_to_hip": -0.7, "hip_girth": 0.6, "shoulder_to_hip": -0.4},
    "feminine": {"waist_to_hip": -0.6, "shoulder_width": -0.7, "shoulder_to_hip": -0.4},
    "fit": {"bmi": -0.5, "chest_to_waist": 0.5, "arm_to_waist": 0.6},
    "heavyset": {"bmi": 1, "waist_girth": 0.4},
    "hourglass": {"waist_to_hip": -1, "chest_to_waist": 0.6},
    "lean": {"bmi": -0.8, "waist_girth": -0.5, "stature": 0.2},
    "long": {"stature": 0.8, "arm_length": 0.3, "bmi": -0.4},
    "long legs": {"leg_length": 0.7, "leg_to_stature": 0.7},
    "long torso": {"torso_length": 0.7, "leg_to_stature": -0.6},
    "masculine": {"waist_to_hip": 0.5, "shoulder_width": 0.8, "shoulder_to_hip": 0.5},
    "muscular": {"arm_to_waist": 0.8, "arm_girth": 0.5, "shoulder_width": 0.4},
    "pear shaped": {"shoulder_to_hip": -1, "waist_to_hip": -0.4, "thigh_girth": 0.3},
    "petite": {"stature": -0.7, "mass": -0.6, "shoulder_width": -0.3},
    "proportioned": {"unusual_proportions": -1, "bmi": -0.3},
    "rectangular": {"waist_to_hip": 0.8, "chest_to_waist": -0.3, "bmi": -0.5},
    "round apple": {"waist_girth": 0.7, "waist_to_hip": 0.4, "bmi": 0.4},
    "sexy": {},
    "short": {"stature": -1},
    "short legs": {"leg_length": -0.7, "leg_to_stature": -0.7},
    "short torso": {"torso_length": -0.7, "leg_to_stature": 0.6},
    "skinny": {"bmi": -1, "arm_girth": -0.3, "thigh_girth": -0.3},
    "small": {"mass": -0.8, "stature": -0.6},
    "stocky": {"bmi": 0.8, "stature": -0.5, "shoulder_width": 0.3},
    "sturdy": {"mass": 0.5, "shoulder_width": 0.5, "calf_girth": 0.4},
    "tall": {"stature": 1},
}
OPINION_WORDS = tuple(word for word, weights in WORDS.items() if not weights)


def true_words(measurements: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """People x words, in standard deviations of the `reference` people. The opinion words are 0 for everyone."""

    def combine(table: pd.DataFrame) -> pd.DataFrame:
        z = (table[reference.columns] - reference.mean()) / reference.std()
        z["unusual_size"] = np.hypot(z.stature, z.bmi)
        z["unusual_proportions"] = np.hypot(z.leg_to_stature, z.shoulder_to_hip)
        return pd.DataFrame(
            {word: z[list(weights)] @ pd.Series(weights, dtype=float) for word, weights in WORDS.items()}
        )

    usual = combine(reference)
    return (combine(measurements) - usual.mean()) / usual.std().replace(0, 1)
