"""Everything a person changes between outfits: clothes, hair, head and skin tone. No body is consulted."""

import colorsys
from dataclasses import dataclass

import numpy as np

LAYERS = SKIN, TROUSERS, SKIRT, TOP, SHOES, HAIR, COAT, BAG = range(8)  # a later layer hides an earlier one
SKIN_TONES = np.array([(0.92, 0.75, 0.65), (0.76, 0.56, 0.42), (0.33, 0.22, 0.16)])
HAIR_COLOURS = np.array([(0.07, 0.06, 0.06), (0.2, 0.13, 0.08), (0.38, 0.24, 0.13), (0.7, 0.56, 0.33), (0.6, 0.6, 0.6)])

_V, _U = np.mgrid[:16, :16]
# Plain, hoops, thin hoops, stripes, plaid and dots: how much of the second colour each point of a tile takes.
WEAVES = np.array(
    [0 * _U, _V < 8, _V < 3, _U < 5, ((_U < 7) * 1.0 + (_V < 7)) / 2, np.hypot(_U - 7.5, _V - 7.5) < 4], dtype=float
)


@dataclass(frozen=True)
class Outfit:
    cloth: np.ndarray  # (8, T, T, 3), a repeating RGB tile for each layer
    repeat: float  # metres between tiles
    sleeve: float  # share of the arm that is covered
    hem: float  # where the top ends, in metres above the hip joints
    skirt: float  # length as a share of the leg, 0 for trousers alone
    top_looseness: float  # 0 to 1
    leg_looseness: float
    folds: np.ndarray  # (4, 3) wave vectors, in radians a metre
    head: np.ndarray  # (3,) radii
    hair: float  # 0 is cropped and 1 reaches the nape
    # The rest is set by `wardrobe.add_realism`.
    padding: float = 0.0  # further metres between the body and the top
    coat: float = 0.0  # where it ends, in metres below the hip joints, 0 for none
    opening: float = 0.0  # half the gap down the coat's front, in metres
    bag: str = ""
    bag_size: float = 1.0
    bag_side: int = 0  # 0 is left and 1 is right
    hairstyle: str = ""
    hair_size: float = 1.0


def dye(rng: np.random.Generator, *, neutral: float, brightest: float) -> tuple[float, float, float]:
    saturation = rng.uniform(0, 0.12) if rng.random() < neutral else rng.uniform(0.25, 0.8)
    # Hues skip the oranges, which would pass for bare skin.
    return colorsys.hsv_to_rgb(rng.uniform(0.13, 1), saturation, rng.uniform(0.12, brightest))


def draw_outfit(rng: np.random.Generator) -> Outfit:
    colours = np.zeros((len(LAYERS), 3))
    tone = rng.uniform(0, 2)
    colours[SKIN] = [np.interp(tone, range(3), channel) for channel in SKIN_TONES.T]
    denim = np.array([0.5, 0.67, 1.0]) * rng.uniform(0.2, 0.65)
    colours[TROUSERS] = denim if rng.random() < 0.3 else dye(rng, neutral=0.5, brightest=0.6)
    colours[SKIRT] = dye(rng, neutral=0.3, brightest=0.8)
    colours[TOP] = dye(rng, neutral=0.3, brightest=0.95)
    colours[SHOES] = dye(rng, neutral=0.75, brightest=0.8)
    colours[HAIR] = HAIR_COLOURS[rng.choice(5, p=[0.35, 0.3, 0.15, 0.12, 0.08])]
    cloth = np.tile(colours[:, None, None], (1, 16, 16, 1))
    for layer in (SKIRT, TOP):
        weave = WEAVES[rng.choice(6, p=[0.55, 0.1, 0.08, 0.09, 0.12, 0.06])]
        cloth[layer] += weave[..., None] * (dye(rng, neutral=0.6, brightest=0.95) - colours[layer])
    return Outfit(
        cloth=cloth,
        repeat=rng.uniform(0.06, 0.14),
        sleeve=(0.33, 0.7, 0.97)[rng.choice(3, p=[0.4, 0.1, 0.5])],
        hem=rng.uniform(-0.09, 0.05),
        skirt=rng.uniform(0.45, 0.7) if rng.random() < 0.15 else 0.0,
        top_looseness=rng.random(),
        leg_looseness=rng.random(),
        folds=rng.normal(size=(4, 3)) * (45, 45, 30),
        head=np.array([0.077, 0.096, 0.116]) * rng.uniform(0.95, 1.05, 3),
        hair=rng.random(),
    )
