"""What spoils a real crop: something in the way, and a detector's imperfect box."""

import numpy as np

from bodylib.cohort.scenes import GROUNDS, WALLS
from bodylib.cohort.textures import pink_noise


def draw_obstacle(rng: np.random.Generator, *, height: int) -> np.ndarray | None:
    """(H, H, 4) colour and opacity, which pans as the backdrop does, or None if the view is clear."""
    if rng.random() > 0.3:
        return None
    y, x = np.ogrid[:height, :height]
    down, across = y / height, abs(x / height - rng.uniform(0.13, 0.37))
    grain, top = pink_noise(rng, height), rng.uniform(0.55, 0.8)
    # How far inside each shape a pixel is. Only the thin post reaches the upper half, so nobody is wholly hidden.
    wall = down - top - rng.uniform(-0.15, 0.15) * across
    crate = np.minimum(down - top, rng.uniform(0.1, 0.2) - across)
    bush = 1 - top - np.hypot(across, down - 1) + 0.02 * grain
    post = rng.uniform(0.01, 0.025) - across
    inside, roughness = ((wall, 0.1), (crate, 0.08), (bush, 0.3), (post, 0.08))[rng.integers(4)]
    colours = GROUNDS[2:3] if inside is bush else WALLS
    colour = colours[rng.integers(len(colours))] * rng.uniform(0.5, 1)
    opacity = np.broadcast_to(np.clip(inside * height + 0.5, 0, 1), grain.shape)
    return np.dstack([colour * (1 + roughness * grain.T)[..., None], opacity]).astype(np.float32)


def draw_box(rng: np.random.Generator) -> np.ndarray:
    """(3,): how far a detector moves the box right, its top up and its bottom down, as shares of its height."""
    box = rng.normal(0, (0.03, 0.025, 0.025))
    kind = rng.choice(["near", "loose", "cut"], p=[0.5, 0.3, 0.2])
    if kind == "loose":
        box[1:] += rng.uniform(0.03, 0.18, 2)
    if kind == "cut":
        box[1:] -= rng.uniform((0, 0.08), (0.08, 0.28))
    return box


def reframe(screen: np.ndarray, box: np.ndarray, *, height: int) -> tuple[np.ndarray, float]:
    """(N, 3) columns, rows and depths as they fall in the moved box, and how much it magnifies them."""
    right, up, down = box
    zoom = 1 / (1 + up + down)
    columns = zoom * (screen[:, 0] - height * (0.25 + right)) + height / 4
    return np.column_stack([columns, zoom * (screen[:, 1] + height * up), screen[:, 2]]), zoom
