"""What distance does to a picture: fewer pixels, turbulence, haze and noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from bodylib.cohort.scenes import clouds
from bodylib.data.conditions import CLOSE, FAR, MIDDLE, UAV

# Metres from the camera in each condition.
DISTANCES = {CLOSE: (4, 6, 10, 20, 50), UAV: (30, 45, 60), MIDDLE: (100, 200, 270, 300), FAR: (370, 400, 490, 500, 600)}
FOCAL_PIXELS = {"ground": 20_000, "uav": 3_000}  # focal length over pixel pitch, at full zoom
AIRLIGHT = np.array([0.72, 0.75, 0.79], np.float32)


@dataclass(frozen=True)
class Optics:
    pixel: float  # metres that one sensor pixel covers at the person
    blur: float  # metres, the standard deviation of the blur from turbulence
    transmission: float  # share of the person's light that haze lets through
    noise: float  # standard deviation, where white is 1


def optics_at(distance: float, platform: str, *, turbulence: float = 1.0, visibility: float = 10_000) -> Optics:
    """Blur grows as distance to the power 8/5 (Kolmogorov turbulence), and haze follows Koschmieder's law."""
    return Optics(
        pixel=distance / FOCAL_PIXELS[platform],
        blur=0.006 * turbulence * (distance / 300) ** 1.6,
        transmission=float(np.exp(-3.912 * distance / visibility)),
        noise=(1.5 + distance / 200) / 255,
    )


def distance_table() -> pd.DataFrame:
    """The model at each distance, on a middling day, for a person 1.7 m tall."""
    rows = []
    for condition, distances in DISTANCES.items():
        for distance in distances:
            o = optics_at(distance, "uav" if condition == UAV else "ground")
            rows.append((condition, distance, round(1.7 / o.pixel), 1000 * o.blur, o.transmission, 255 * o.noise))
    columns = ["condition", "distance_m", "pixels_on_target", "blur_mm", "transmission", "noise_levels"]
    return pd.DataFrame(rows, columns=columns).round(2)


def _shimmer(picture: np.ndarray, rng: np.random.Generator, pixels: float) -> np.ndarray:
    """Move each part of the picture by a smooth random field with this standard deviation."""
    rows, columns = picture.shape[:2]
    y = np.clip(np.arange(rows)[:, None] + pixels * clouds(rng, (12, 6), (rows, columns)), 0, rows - 1)
    x = np.clip(np.arange(columns) + pixels * clouds(rng, (12, 6), (rows, columns)), 0, columns - 1)
    # The nearest pixel will do, since the blur that follows is wider than the rounding.
    return picture.reshape(-1, 3).take((np.rint(y) * columns + np.rint(x)).astype(int), axis=0)


def degrade(picture: np.ndarray, optics: Optics, rng: np.random.Generator, *, scale: float) -> Image.Image:
    """The camera's record of an ideal (H, W, 3) picture that has `scale` pixels a metre."""
    size, blur = picture.shape[1::-1], optics.blur * scale
    if blur > 0.3:
        picture = ndimage.gaussian_filter(_shimmer(picture, rng, 0.5 * blur), (blur, blur, 0), truncate=3)
    picture = optics.transmission * picture + (1 - optics.transmission) * AIRLIGHT
    image = _to_image(picture)
    sensor = min(1 / (optics.pixel * scale), 1)
    image = image.resize((max(round(size[0] * sensor), 1), round(size[1] * sensor)), Image.Resampling.BILINEAR)
    grain = optics.noise * rng.standard_normal((image.height, image.width, 1), dtype=np.float32)
    return _to_image(np.asarray(image) / np.float32(255) + grain).resize(size, Image.Resampling.BICUBIC)


def _to_image(picture: np.ndarray) -> Image.Image:
    return Image.fromarray(np.clip(255 * picture + 0.5, 0, 255).astype(np.uint8))
