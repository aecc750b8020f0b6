"""The shapes of hair and bags: rounded solids that each follow one joint."""

import numpy as np

from bodylib.cohort.geometry import SPHERE, ramp
from bodylib.cohort.mannequin import CHEST, HEAD, HIP, PELVIS, SHOULDER, WRIST
from bodylib.cohort.outfits import BAG, HAIR, Outfit

Part = tuple[np.ndarray, int, int]  # rest vertices (N, 3), the joint that carries them, and their layer
BLOCK = np.sign(SPHERE) * abs(SPHERE) ** 0.5  # a box with round corners
# Radii, and the centre's place from the head joint. Each sits far enough back to leave the blank face bare.
HAIR_SHAPES = {
    "bob": ((0.1, 0.09, 0.115), (0, 0.035, 0.03)),
    "long": ((0.1, 0.075, 0.21), (0, 0.04, -0.07)),
    "bun": ((0.048, 0.048, 0.045), (0, 0.095, 0.125)),
    "ponytail": ((0.035, 0.035, 0.14), (0, 0.115, -0.04)),
    "curly": ((0.115, 0.115, 0.1), (0, 0.03, 0.085)),
}


def _back(trunk: np.ndarray, joints: np.ndarray) -> float:
    """How far back the dressed shoulder blades reach."""
    return trunk[trunk[:, 2] > joints[SHOULDER, 2] - 0.25, 1].max()


def hair_parts(trunk: np.ndarray, joints: np.ndarray, outfit: Outfit) -> list[Part]:
    """`trunk`, here and below, is the dressed rest vertices (N, 3) without the arms."""
    if not outfit.hairstyle:
        return []
    radii, centre = HAIR_SHAPES[outfit.hairstyle]
    hair = np.sign(SPHERE) * abs(SPHERE) ** 0.8 * radii
    hair *= (outfit.hair_size**0.5, outfit.hair_size**0.5, outfit.hair_size)
    # Longer hair grows downwards from the same crown.
    hair += joints[HEAD] + centre - (0, 0, radii[2] * (outfit.hair_size - 1))
    # What hangs below the neck lies on the back, not inside it.
    lying = ramp(hair[:, 2], joints[HEAD, 2], joints[SHOULDER, 2] - 0.08)
    hair[:, 1] += lying * max(_back(trunk, joints) - 0.025 - joints[HEAD, 1] - centre[1], 0)
    return [(hair, HEAD, HAIR)]


def bag_parts(trunk: np.ndarray, joints: np.ndarray, outfit: Outfit) -> list[Part]:
    block, outwards = BLOCK * outfit.bag_size, (1, -1)[outfit.bag_side]
    if outfit.bag == "backpack":
        centre = np.array([0, _back(trunk, joints) + 0.04, joints[SHOULDER, 2] - 0.21])
        return [(block * (0.15, 0.1, 0.21) + centre, CHEST, BAG)]
    if outfit.bag == "shoulder":
        hip = trunk[abs(trunk[:, 2] - joints[HIP, 2]) < 0.1, 0].max()
        return [(block * (0.055, 0.15, 0.12) + (outwards * (hip + 0.02), 0.04, joints[HIP, 2]), PELVIS, BAG)]
    if outfit.bag == "hand":  # placed from the wrist
        wrist = WRIST + outfit.bag_side
        return [(block * (0.06, 0.17, 0.14) + (outwards * 0.03, 0, -0.11 - 0.14 * outfit.bag_size), wrist, BAG)]
    return []


def straps(rest: np.ndarray, joints: np.ndarray, outfit: Outfit) -> np.ndarray:
    """(V,): metres inside the edge of the bag's straps, for points on the trunk."""
    x, drop = rest[:, 0], joints[SHOULDER, 2] - rest[:, 2]
    if outfit.bag == "backpack":
        return np.minimum(0.024 - abs(abs(x) - 0.11 - 0.9 * np.maximum(drop, 0) ** 2), 0.25 - drop)
    if outfit.bag == "shoulder":  # across the chest, from the other shoulder
        return np.minimum(0.022 - abs((1, -1)[outfit.bag_side] * x + 0.07 - 0.65 * drop), 0.45 - drop)
    return np.full(len(rest), -1.0)
