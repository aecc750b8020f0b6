"""True measurements, taken on the undressed body."""

import numpy as np

from bodylib.cohort.bodies import Body, body_mass_index
from bodylib.cohort.geometry import girth
from bodylib.cohort.mannequin import ANKLE, BONES, ELBOW, HIP, KNEE, NECK, SHOULDER, WRIST, Mesh


def measure(body: Body, mesh: Mesh) -> dict[str, float]:
    """Lengths and girths in metres, mass in kilograms, and their ratios."""
    # Tapes are placed on the typical body, so that each passes over the same vertices on everyone.
    typical, landmarks = mesh.typical[: -len(BONES)], mesh.typical[-len(BONES) :]
    level = (typical[:, 2] - landmarks[HIP, 2]) / (landmarks[NECK, 2] - landmarks[HIP, 2])
    trunk = mesh.share(SHOULDER, ELBOW, WRIST) < 0.2

    def around_trunk(at: float) -> float:
        return girth(body.vertices[trunk & (abs(level - at) < 0.04), :2])

    def around_limb(start: int, end: int, at: float) -> float:
        bone = landmarks[end] - landmarks[start]
        along = (typical - landmarks[start]) @ bone / (bone @ bone)
        across = np.linalg.svd([body.joints[end] - body.joints[start]])[2][1:]
        return girth(body.vertices[(mesh.weights[:, start] > 0.5) & (abs(along - at) < 0.08)] @ across.T)

    def length(*joints: int) -> float:
        return float(np.linalg.norm(np.diff(body.joints[list(joints)], axis=0), axis=1).sum())

    stature, bmi = float(body.vertices[:, 2].max()), body_mass_index(body.vertices, mesh)
    shoulders = 2 * body.vertices[np.linalg.norm(typical - landmarks[SHOULDER], axis=1) < 0.06, 0].max()
    chest, waist, hips = around_trunk(0.67), around_trunk(0.3), around_trunk(-0.05)
    arm, leg = around_limb(SHOULDER, ELBOW, 0.55), body.joints[HIP, 2]
    return {
        "stature": stature,
        "mass": bmi * stature**2,
        "bmi": bmi,
        "shoulder_width": shoulders,
        "chest_girth": chest,
        "waist_girth": waist,
        "hip_girth": hips,
        "arm_girth": arm,
        "thigh_girth": around_limb(HIP, KNEE, 0.45),
        "calf_girth": around_limb(KNEE, ANKLE, 0.3),
        "arm_length": length(SHOULDER, ELBOW, WRIST),
        "leg_length": leg,
        "torso_length": body.joints[NECK, 2] - leg,
        "leg_to_stature": leg / stature,
        "waist_to_hip": waist / hips,
        "chest_to_waist": chest / waist,
        "shoulder_to_hip": shoulders / hips,
        "arm_to_waist": arm / waist,
    }
