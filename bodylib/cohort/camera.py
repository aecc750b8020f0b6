"""Taking the pictures of one recording."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from bodylib.cohort.figure import Figure
from bodylib.cohort.geometry import normals_and_volume, rotation
from bodylib.cohort.mishaps import draw_box, draw_obstacle, reframe
from bodylib.cohort.optics import degrade, optics_at
from bodylib.cohort.plans import Shot
from bodylib.cohort.raster import rasterise
from bodylib.cohort.realism import Streams
from bodylib.cohort.scenes import draw_scene, illuminate
from bodylib.cohort.textures import draw_backdrop

FRAME_RATE = 30


def _frame(seen: np.ndarray, rng: np.random.Generator, *, distance: float, height: int) -> tuple[np.ndarray, float]:
    """Project (N, 3) points and crop as a detector would. Returns columns, rows and depths, and pixels a metre."""
    shrink = distance / (distance + seen[:, 1])
    flat = np.stack([seen[:, 0] * shrink, -seen[:, 2] * shrink])
    low, high, size = flat.min(1), flat.max(1), np.array([height / 2, height])
    scale = float((size / (high - low)).min() / rng.uniform(1.04, 1.12))
    centre = size / 2 + height * rng.uniform(-0.015, 0.015, 2)
    return np.column_stack([*(scale * flat + (centre - scale * (low + high) / 2)[:, None]), seen[:, 1]]), scale


def _shadow(screen: np.ndarray, *, pitch: float, height: int) -> np.ndarray:
    """(H, H/2): the light left on the ground around the feet."""
    across = (np.arange(height // 2) - screen[:, 0].mean()) / (0.2 * height)
    depth = 0.025 + 0.12 * np.sin(np.radians(pitch))
    down = (np.arange(height) - screen[:, 1].max() + 0.7 * depth * height) / (depth * height)
    return (1 - 0.4 * np.outer(np.exp(-(down**2)), np.exp(-(across**2)))).astype(np.float32)


def film(
    figure: Figure, shot: Shot, rng: np.random.Generator, streams: Streams, *, height: int
) -> Iterator[tuple[Image.Image, Image.Image]]:
    """The picture and the mask of each of the shot's frames. A mask is the outline before the air disturbs it."""
    scene = draw_scene(rng, height=height, pitch=shot.pitch)
    optics = optics_at(
        shot.distance, shot.platform, turbulence=np.exp(rng.uniform(-0.35, 0.35)), visibility=rng.uniform(5e3, 15e3)
    )
    backdrop = scene.backdrop
    if "textures" in streams:
        backdrop = draw_backdrop(streams["textures"], height=height, pitch=shot.pitch) * scene.exposure
    obstacle = draw_obstacle(streams["occlusion"], height=height) if "occlusion" in streams else None
    box = draw_box(streams["boxes"]) if "boxes" in streams else None
    view = rotation(0, shot.pitch) @ rotation(2, shot.yaw)
    for frame in shot.frames:
        seconds = frame / FRAME_RATE
        vertices, cover, weave = figure.at(shot.gait, seconds)
        seen = (vertices - (0, 0, 1)) @ view.T
        screen, scale = _frame(seen, rng, distance=shot.distance, height=height)
        if box is not None:
            screen, zoom = reframe(screen, box + streams["boxes"].normal(0, 0.008, 3), height=height)
            scale *= zoom
        light = illuminate(scene, normals_and_volume(seen, figure.faces)[0])
        colour, coverage = rasterise(screen, figure.faces, light, cover, weave, figure.outfit.cloth, height)
        pan = int(0.7 * height * seconds * np.sin(np.radians(shot.yaw)))
        columns = pan + np.arange(height // 2)
        behind = backdrop.take(columns, axis=1, mode="wrap")
        picture = colour + behind * ((1 - coverage) * _shadow(screen, pitch=shot.pitch, height=height))[..., None]
        if obstacle is not None:
            front = obstacle.take(columns, axis=1, mode="wrap")
            picture += front[..., 3:] * (front[..., :3] * scene.exposure - picture)
            coverage *= 1 - front[..., 3]
        yield degrade(picture, optics, rng, scale=scale), Image.fromarray((coverage >= 0.5) * np.uint8(255))
