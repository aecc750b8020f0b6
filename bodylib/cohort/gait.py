"""Standing and walking."""

from dataclasses import dataclass

import numpy as np

from bodylib.cohort.geometry import rotation
from bodylib.cohort.mannequin import ANKLE, CHEST, COLLAR, ELBOW, HEAD, HIP, KNEE, NECK, PARENTS, SHOULDER, WRIST

X, Y, Z = range(3)


@dataclass(frozen=True)
class Gait:
    """One recording's way of moving. Angles are in degrees."""

    stride: float  # 0 stands still, 1 is an ordinary walk
    start: float  # phase at time 0
    cadence: float  # strides a second
    arm_swing: float
    arm_spread: float
    elbow: float
    lean: float
    stance: float  # metres from the midline to an ankle


def draw_gait(rng: np.random.Generator, *, walking: bool) -> Gait:
    return Gait(
        stride=rng.uniform(0.8, 1.1) * walking,
        start=rng.random(),
        cadence=rng.uniform(0.82, 1.02),
        arm_swing=rng.uniform(8, 22),
        arm_spread=rng.uniform(0, 5),
        elbow=rng.uniform(8, 25),
        lean=rng.uniform(-1, 4),
        stance=rng.uniform(0.07, 0.1) if walking else rng.uniform(0.09, 0.14),
    )


def _bump(phase: float, centre: float, width: float) -> float:
    return float(np.exp(-0.5 * (((phase - centre + 0.5) % 1 - 0.5) / width) ** 2))


def _hang(bone: np.ndarray, outwards: float) -> np.ndarray:
    """The turn that points a bone at the ground, and then `outwards` degrees towards +X."""
    x, y, z = bone
    sideways, forwards = np.degrees([np.arctan2(x, -z), np.arctan2(-y, np.hypot(x, z))])
    return rotation(Y, -outwards) @ rotation(X, forwards) @ rotation(Y, sideways)


def pose(joints: np.ndarray, gait: Gait, *, seconds: float, half_width: float) -> np.ndarray:
    """(18, 3, 4) affine maps from the rest pose. The arms hang clear of a trunk `half_width` metres each way."""
    phase = gait.start + gait.cadence * seconds
    twist = 4 * gait.stride * np.cos(2 * np.pi * phase)
    turns = np.tile(rotation(Z, -twist), (len(joints), 1, 1))
    turns[CHEST] = rotation(Z, twist) @ rotation(X, gait.lean)
    turns[NECK] = turns[HEAD] = rotation(X, gait.lean)
    spread = max(np.degrees(np.arctan2(half_width + 0.03 - joints[SHOULDER, X], 0.36)), 5) + gait.arm_spread
    closing = np.degrees(np.arctan2(joints[ANKLE, X] - gait.stance, joints[HIP, Z]))
    for side, sign in enumerate((1, -1)):
        p = phase + side / 2
        swing = np.cos(2 * np.pi * p)
        hip = gait.stride * (6 + 20 * swing + 7 * _bump(p, 0.8, 0.1))
        knee = gait.stride * (14 * _bump(p, 0.15, 0.07) + 58 * _bump(p, 0.72, 0.11))
        ankle = gait.stride * (14 * _bump(p, 0.62, 0.06) - 10 * _bump(p, 0.42, 0.1))
        arm = gait.stride * gait.arm_swing * swing + 3
        upper, lower = np.diff(joints[[SHOULDER + side, ELBOW + side, WRIST + side]], axis=0)
        turns[HIP + side] = rotation(X, -hip) @ rotation(Y, sign * closing)
        turns[KNEE + side] = rotation(X, knee - hip) @ rotation(Y, sign * closing)
        turns[ANKLE + side] = rotation(X, knee - hip + ankle) @ rotation(Z, sign * 6)
        turns[COLLAR + side] = turns[CHEST] @ rotation(Y, sign * 5)
        turns[SHOULDER + side] = rotation(X, arm) @ _hang(upper, sign * spread)
        turns[ELBOW + side] = rotation(X, arm + min(arm, 0) / 2 - gait.elbow) @ _hang(lower, sign * spread * 0.6)
        turns[WRIST + side] = turns[ELBOW + side]

    shifts = np.zeros_like(joints)
    for joint, parent in enumerate(PARENTS):
        shifts[joint] = shifts[parent] + (turns[parent] - turns[joint]) @ joints[joint]
    return np.concatenate([turns, shifts[..., None]], axis=2)
