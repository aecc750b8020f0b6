"""Simulated raters, who answer on a scale of 1 to 5."""

import numpy as np
import pandas as pd

from bodylib.cohort.streams import stream

POOL, CARELESS = 60, 3
FEWEST, MOST = 11, 20  # raters a person


def draw_raters(seed: int) -> pd.DataFrame:
    """The pool. Bias and noise are in points of the scale; a careless rater does not look at the person."""
    rng = stream(seed, "raters")
    careless = rng.permutation(POOL) < CARELESS
    return pd.DataFrame(
        {
            "rater": [f"rater-{number:02d}" for number in range(POOL)],
            "bias": rng.normal(0, 0.3, POOL).round(3),
            "noise": np.where(careless, 1.4, rng.uniform(0.5, 1.0, POOL)).round(3),
            "skip_rate": rng.uniform(0, 0.06, POOL).round(3),
            "careless": careless,
        }
    )


def simulate_ratings(truth: pd.DataFrame, raters: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Rows of identity, rater and a column a word, from people x words in standard deviations."""
    bias, noise, skip_rate, careless = raters[["bias", "noise", "skip_rate", "careless"]].to_numpy(float).T[..., None]
    names, pairs, answers = raters.rater.to_numpy(), [], []
    for identity, words in zip(truth.index, truth.to_numpy(), strict=True):
        rng = stream(seed, identity, "ratings")
        panel = np.sort(rng.choice(len(raters), rng.integers(FEWEST, MOST + 1), replace=False))
        shape = (len(panel), len(words))
        felt = 3 + 0.9 * (1 - careless[panel]) * words + bias[panel] + noise[panel] * rng.normal(size=shape)
        answers.append(np.where(rng.random(shape) < skip_rate[panel], np.nan, np.clip(np.rint(felt), 1, 5)))
        pairs += [(identity, name) for name in names[panel]]
    ratings = pd.DataFrame(np.vstack(answers), columns=truth.columns).astype("Int64")
    return pd.DataFrame(pairs, columns=["identity", "rater"]).join(ratings)
