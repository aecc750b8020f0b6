"""Who is recorded, in which outfit and from where."""

from dataclasses import dataclass, field, replace

from bodylib.cohort.gait import Gait, draw_gait
from bodylib.cohort.optics import DISTANCES
from bodylib.cohort.streams import stream
from bodylib.data.conditions import CLOSE, CONDITIONS, UAV

TRAIN_OUTFITS = 6
FRAME_STEP = 6


@dataclass(frozen=True)
class Shot:
    """A still or a clip. Yaw 0 faces the camera, and pitch is how far the camera looks down, both in degrees."""

    name: str
    outfit: str
    gait: Gait
    yaw: float
    pitch: float
    distance: int
    platform: str
    frames: range
    is_clip: bool
    labels: dict[str, object] = field(default_factory=dict)  # further manifest columns

    @property
    def view(self) -> str:
        turned = min(self.yaw, 360 - self.yaw)
        return "front" if turned <= 45 else "back" if turned >= 135 else "side"


def _shot(key: tuple, outfit: int, name: str, condition: str, *, frames: int = 0, posed: bool = False) -> Shot:
    """A clip, or with no frames a still. In a posed still the person stands before a level camera."""
    rng = stream(*key, outfit, name)
    raised = condition == CLOSE and not posed and rng.random() < 0.5
    pitches = (25, 50) if condition == UAV else (8, 25) if raised else (0, 5)
    return Shot(
        name=f"{outfit}_{name}",
        outfit=str(outfit),
        gait=draw_gait(rng, walking=frames > 0 or (not posed and rng.random() < 0.6)),
        yaw=float(rng.integers(360)),
        pitch=round(rng.uniform(*pitches), 1),
        distance=int(rng.choice(DISTANCES[condition][:3] if posed else DISTANCES[condition])),
        platform="uav" if condition == UAV else "ground",
        frames=range(0, FRAME_STEP * max(frames, 1), FRAME_STEP),
        is_clip=frames > 0,
    )


def _around(key: tuple, outfit: int, stills: int) -> list[Shot]:
    """Posed stills at equal steps around the body."""
    shots = [_shot(key, outfit, f"still{i}", CLOSE, posed=True) for i in range(stills)]
    return [replace(shot, yaw=(shots[0].yaw + 360 * i // stills) % 360) for i, shot in enumerate(shots)]


def _labelled(shots: list[Shot], **labels: object) -> list[Shot]:
    return [replace(shot, labels=labels) for shot in shots]


def rated_shots(key: tuple, *, outfits: int, stills: int) -> list[Shot]:
    """`key`, here and below, is the person's (seed, group, number)."""
    shots = []
    for outfit in range(outfits):
        for i in range(stills):
            condition = CONDITIONS[stream(*key, outfit, i).choice(4, p=[0.7, 0.1, 0.12, 0.08])]
            shots.append(_shot(key, outfit, f"still{i}", condition))
    return _labelled(shots, distractor="false")


def train_shots(key: tuple, *, stills: int, clips: int, frames: int) -> list[Shot]:
    shots = []
    for outfit in range(TRAIN_OUTFITS):
        shots += _around(key, outfit, stills)
        # Conditions take turns. Each pair of a woman and a man starts one further on, so the totals are even.
        turns = [CONDITIONS[(key[-1] // 2 + outfit + i) % 4] for i in range(clips)]
        shots += [_shot(key, outfit, f"clip{i}", condition, frames=frames) for i, condition in enumerate(turns)]
    return _labelled(shots, split="train", distractor="false")


def gallery_shots(key: tuple, *, stills: int, clips: int, frames: int, distractor: bool) -> list[Shot]:
    shots = _around(key, 0, stills) + [_shot(key, 0, f"clip{i}", CLOSE, frames=frames) for i in range(clips)]
    # A distractor's recordings are never merged, so with several they would fill several places in the gallery.
    return _labelled(shots[-1:] if distractor else shots, split="gallery", distractor=str(distractor).lower())


def probe_shots(key: tuple, *, clips: int, frames: int) -> list[Shot]:
    shots = [_shot(key, 1 + i, "clip0", CONDITIONS[i % 4], frames=frames) for i in range(4 * clips)]
    return _labelled(shots, split="probe", distractor="false")


def grid_shots(seed: int, *, outfits: int, poses: int) -> list[Shot]:
    """Every garment in every pose, the same for everyone. The poses take front, side and back in turn."""
    shots = []
    for pose in range(poses):
        rng = stream(seed, "yaw", pose)
        yaw = float(((0, rng.choice((90, 270)), 180)[pose % 3] + rng.integers(-40, 41)) % 360)
        shot = replace(_shot((seed, "pose"), 0, str(pose), CLOSE), yaw=yaw)
        for outfit in range(outfits):
            labels: dict[str, object] = {"garment": f"garment-{outfit}", "pose": pose}
            shots.append(replace(shot, name=f"{outfit}_pose{pose}", outfit=str(outfit), labels=labels))
    return sorted(shots, key=lambda shot: int(shot.outfit))
