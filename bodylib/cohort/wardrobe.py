"""Coats, bags and hairstyles, added to an outfit. No body is consulted."""

from dataclasses import replace

import numpy as np

from bodylib.cohort.outfits import BAG, COAT, Outfit, dye
from bodylib.cohort.realism import Streams
from bodylib.cohort.textures import draw_cloth

BAGS = {"": 0.5, "backpack": 0.22, "shoulder": 0.16, "hand": 0.12}
HAIRSTYLES = {"": 0.35, "bob": 0.15, "long": 0.2, "bun": 0.1, "ponytail": 0.1, "curly": 0.1}  # "" is short


def _choose(rng: np.random.Generator, chances: dict[str, float]) -> str:
    return str(rng.choice(list(chances), p=list(chances.values())))


def _coat(outfit: Outfit, rng: np.random.Generator) -> Outfit:
    kind = _choose(rng, {"": 0.5, "coat": 0.22, "long coat": 0.13, "loose": 0.15})
    if kind == "loose":
        hem = rng.uniform(-0.16, -0.06)
        return replace(outfit, hem=hem, padding=rng.uniform(0.015, 0.03), leg_looseness=rng.uniform(1.5, 2.2))
    if kind:
        length = rng.uniform(0.3, 0.55) if kind == "long coat" else rng.uniform(0.06, 0.2)
        opening = rng.uniform(0.03, 0.08) if rng.random() < 0.5 else 0.0
        return replace(outfit, coat=length, opening=opening, sleeve=0.97, padding=rng.uniform(0.012, 0.035))
    return outfit


def add_realism(outfit: Outfit, streams: Streams) -> Outfit:
    cloth = outfit.cloth.copy()
    if rng := streams.get("coats"):
        cloth[COAT] = dye(rng, neutral=0.5, brightest=0.7)
        outfit = _coat(outfit, rng)
    if rng := streams.get("bags"):
        cloth[BAG] = dye(rng, neutral=0.5, brightest=0.6)
        outfit = replace(outfit, bag=_choose(rng, BAGS), bag_size=rng.uniform(0.8, 1.2), bag_side=int(rng.integers(2)))
    if rng := streams.get("hair"):
        outfit = replace(outfit, hairstyle=_choose(rng, HAIRSTYLES), hair_size=rng.uniform(0.85, 1.2))
    if rng := streams.get("textures"):
        return replace(outfit, cloth=draw_cloth(rng, cloth), repeat=1.0)
    return replace(outfit, cloth=cloth)
