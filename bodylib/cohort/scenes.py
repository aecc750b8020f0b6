"""Backgrounds and light, drawn afresh for every recording."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

# Asphalt, concrete, grass, dry grass and earth; then brick, plaster, stone, glass, leaves and sky.
GROUNDS = np.array([(80, 80, 85), (160, 157, 150), (85, 115, 62), (150, 140, 95), (125, 100, 78)]) / 255
WALLS = np.array([(145, 90, 72), (205, 195, 172), (135, 135, 135), (75, 95, 115), (55, 85, 50), (175, 195, 220)]) / 255


@dataclass(frozen=True)
class Scene:
    backdrop: np.ndarray  # (H, H, 3), twice as wide as a picture so that a clip can pan
    sun: np.ndarray  # (3,) unit vector in the camera's frame: right, away, up
    direct: np.ndarray  # (3,) RGB
    ambient: np.ndarray  # (3,) RGB
    exposure: np.ndarray  # (3,) RGB, already applied to the rest


def clouds(rng: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """Smooth noise of about unit variance: `cells` random values spread over `size` pixels, both rows by columns."""
    coarse = Image.fromarray(rng.standard_normal(cells, dtype=np.float32))
    return np.asarray(coarse.resize(size[::-1], Image.Resampling.BICUBIC))


def draw_scene(rng: np.random.Generator, *, height: int, pitch: float) -> Scene:
    """Walls and trees above the ground. The more the camera looks down, the more of the picture is ground."""
    backdrop = np.empty((height, height, 3), np.float32)
    backdrop[:] = WALLS[rng.integers(len(WALLS))]
    blocks = rng.integers(3, 12)
    colours = WALLS[rng.integers(len(WALLS), size=blocks)] * rng.uniform(0.6, 1.2, (blocks, 1))
    boxes = (height * rng.uniform((0, 0, 0.05, 0.03), (0.6, 0.95, 0.6, 0.35), (blocks, 4))).astype(int)
    for (top, left, rows, columns), colour in zip(boxes, colours, strict=True):
        backdrop[top : top + rows, left : left + columns] = colour
    horizon = int(height * max(rng.uniform(0.5, 0.8) - pitch / 35, 0))
    for start in (horizon, rng.integers(horizon, 2 * height)):  # sometimes a kerb or a verge
        backdrop[start:] = GROUNDS[rng.integers(len(GROUNDS))] * rng.uniform(0.85, 1.15, 3) ** 0.5
    size = (height, height)
    grain = rng.uniform(0.04, 0.14) * clouds(rng, (7, 5), size) + rng.uniform(0.02, 0.08) * clouds(rng, (40, 24), size)

    warmth = 1 + rng.normal(0, 0.04) * np.array([1, 0, -1])
    exposure, sunshine = rng.uniform(0.8, 1.15) * warmth, rng.uniform(0.3, 0.65)
    sun = np.array([rng.uniform(-1, 1), rng.uniform(-1, 0.1), rng.uniform(0.3, 1)])
    backdrop *= (1 + grain)[..., None] * exposure.astype(np.float32)
    direct, ambient = sunshine * exposure, (1 - 0.6 * sunshine) * exposure
    return Scene(backdrop, sun / np.linalg.norm(sun), direct, ambient, exposure.astype(np.float32))


def illuminate(scene: Scene, normals: np.ndarray) -> np.ndarray:
    """(N, 3) light from the sun and the sky on surfaces with these (N, 3) normals, in the camera's frame."""
    sky = 0.62 + normals @ (0, -0.25, 0.25)
    return np.column_stack([np.maximum(normals @ scene.sun, 0), sky]) @ np.stack([scene.direct, scene.ambient])
