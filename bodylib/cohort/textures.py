"""Cloth and backgrounds that look more like real ones, made from noise and plain shapes."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy import fft

from bodylib.cohort.outfits import BAG, COAT, HAIR, SHOES, SKIRT, TOP, TROUSERS, WEAVES, dye
from bodylib.cohort.scenes import GROUNDS, WALLS, clouds

TILE = 96  # points along a metre of cloth
# Black, charcoal, navy, denim, grey, khaki, white, olive and wine.
EVERYDAY = np.array([
    (28, 28, 32), (62, 62, 68), (36, 44, 76), (72, 98, 136), (135, 135, 140),
    (140, 135, 108), (228, 228, 224), (76, 84, 58), (110, 38, 50),
]) / 255  # fmt: skip
ON_LEGS = (0.3, 0.14, 0.16, 0.22, 0.07, 0.05, 0.02, 0.03, 0.01)
ELSEWHERE = (0.24, 0.1, 0.13, 0.07, 0.13, 0.04, 0.17, 0.06, 0.06)


@cache
def _amplitudes(size: int, slope: float, stretch: float) -> np.ndarray:
    frequency = np.hypot(stretch * fft.fftfreq(size)[:, None], fft.rfftfreq(size), dtype=np.float32)
    frequency[0, 0] = np.inf
    return frequency**-slope


def pink_noise(rng: np.random.Generator, size: int, *, slope: float = 1.0, stretch: float = 1.0) -> np.ndarray:
    """(size, size) noise of unit variance that tiles. Its amplitude falls as 1/f**slope, as natural pictures' does."""
    phase = 2 * np.pi * rng.random((size, size // 2 + 1), dtype=np.float32)
    noise = fft.irfft2(_amplitudes(size, slope, stretch) * (np.cos(phase) + 1j * np.sin(phase)), (size, size))
    return noise / noise.std()


def _colour(rng: np.random.Generator, chances: tuple[float, ...] = ELSEWHERE, *, bright: float = 0.2) -> np.ndarray:
    if rng.random() < bright:
        return 0.1 + 0.75 * np.array(dye(rng, neutral=0, brightest=0.95))  # faded by washing
    return EVERYDAY[rng.multinomial(1, chances).argmax()] * rng.uniform(0.85, 1.1)


def _print(rng: np.random.Generator, noise: np.ndarray) -> np.ndarray:
    """(TILE, TILE): how much of a second colour each point takes."""
    v, u = np.ogrid[:TILE, :TILE]
    kind = rng.choice(["plain", "woven", "all over", "chest"], p=[0.5, 0.18, 0.1, 0.22])
    if kind == "woven":
        step = rng.integers(8, 18) * 16 / TILE
        return 0.7 * WEAVES[rng.integers(1, len(WEAVES))][(v * step).astype(int) % 16, (u * step).astype(int) % 16]
    if kind == "all over":
        return np.clip(2 * noise - 0.5, 0, 0.8)
    if kind == "chest":  # the tile wraps, so the chest is at row 0.25 and the breastbone at column 0.5
        inside = (abs(v / TILE - rng.uniform(0.2, 0.3)) < rng.uniform(0.03, 0.1)) & (abs(u / TILE - 0.5) < 0.1)
        return np.where(inside & (noise > -0.3), 0.9, 0)
    return np.zeros((TILE, TILE))


def draw_cloth(rng: np.random.Generator, plain: np.ndarray) -> np.ndarray:
    """(layers, TILE, TILE, 3): a square metre of each layer. Skin and hair keep their colours in `plain`."""
    cloth = plain[:, :1, :1].repeat(TILE, axis=2).repeat(TILE, axis=1)
    grain, folds = pink_noise(rng, TILE, slope=0.7), pink_noise(rng, TILE, slope=1.5, stretch=2.5)
    creases = 0.8 - abs(folds)  # a fold is a sharp ridge between soft hollows
    for layer in (TROUSERS, SKIRT, TOP, SHOES, COAT, BAG):
        colour = _colour(rng, ON_LEGS, bright=0.04) if layer == TROUSERS else _colour(rng)
        if layer in (SKIRT, TOP):
            colour = colour + _print(rng, grain.T)[..., None] * (_colour(rng, bright=0.4) - colour)
        shade = rng.uniform(0.05, 0.14) * creases + rng.uniform(0.01, 0.05) * grain
        # Dark cloth shows its folds by their sheen, hence the part that does not scale with the colour.
        cloth[layer] = colour + (colour + 0.12) * np.roll(shade, rng.integers(TILE), axis=0)[..., None]
    cloth[HAIR] *= 1 + 0.15 * creases[..., None]
    return cloth


def _paint(colour: np.ndarray) -> tuple[int, ...]:
    return tuple(min(int(255 * channel), 255) for channel in colour)


def draw_backdrop(rng: np.random.Generator, *, height: int, pitch: float) -> np.ndarray:
    """(H, H, 3): walls with windows or bricks, a floor, clutter and foliage, in even light."""
    image = Image.new("RGB", (height, height))
    pen, horizon = ImageDraw.Draw(image), height * max(rng.uniform(0.35, 0.75) - pitch / 45, 0)
    for left in (0, *np.sort(rng.uniform(0, height, 2))):
        wall = (WALLS[rng.integers(len(WALLS))] + rng.uniform(0.2, 0.9)) / 2
        pen.rectangle((left, 0, height, height), _paint(wall))
        (across, down), pane = height * rng.uniform(0.06, 0.3, 2), _paint(wall * rng.uniform(0.4, 1.2))
        wide, tall = rng.uniform(0.5, 0.95, 2) * (across, down)
        for x in np.arange(left + 2, height, across):
            for y in np.arange(-down / 2, horizon, down):
                pen.rectangle((x, y, x + wide, y + tall), pane)
    floor = (GROUNDS[rng.integers(len(GROUNDS))] + rng.uniform(0.3, 0.8)) / 2
    pen.rectangle((0, horizon, height, height), _paint(floor))
    joint, slant = _paint(floor * rng.uniform(0.7, 1.2)), height * rng.uniform(-0.5, 0.5)
    for step in np.linspace(0, 1, rng.integers(10)):  # the joints of paving, which widen towards the camera
        y = horizon + step**2 * (height - horizon)
        pen.line((0, y, height, y), joint)
        pen.line((step * height, horizon, (2 * step - 0.5) * height + slant, height), joint)
    # Overlapping things of every size, most of them small, are what gives real scenes their edges.
    for x, y, wide, tall in height * rng.random((rng.integers(20), 4)) ** (1, 1, 3, 2) * (1, 0.3, 0.25, 0.3):
        base = horizon + y - 0.15 * height
        shape = pen.rectangle if rng.random() < 0.7 else pen.ellipse
        shape((x, base - tall, x + wide + 1, base), _paint(0.7 * _colour(rng) + 0.3 * floor))
    backdrop = np.asarray(image) / np.float32(255)
    grain, patches = pink_noise(rng, height), clouds(rng, (6, 6), (height, height))
    if rng.random() < 0.4:
        leaves = patches + 0.5 * grain > 8 * (np.arange(height)[:, None] - horizon) / height + rng.uniform(0.5, 2.5)
        green = rng.uniform((0.18, 0.26, 0.14), (0.28, 0.33, 0.2))
        backdrop[leaves] = green * np.exp(0.35 * grain.T[leaves] + rng.normal(0, 0.15, leaves.sum()))[:, None]
    return backdrop * (1 + rng.uniform(0.03, 0.1) * grain + rng.uniform(0.03, 0.12) * patches.T)[..., None]
