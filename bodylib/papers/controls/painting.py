"""Pictures with something painted out, to learn what a network goes by.

A mask is a picture of the same size that is black around the person.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import maximum_filter

from bodylib.cache.store import Unkeyed, stage
from bodylib.data.columns import BOX
from bodylib.data.crops import PADDING, boxes, cut_out, digests, each_row
from bodylib.errors import InputError, listing

WHOLE = "whole picture"
CHIN, ANKLES = 0.16, 0.8  # down a standing adult, with room for the hair and for the far foot of a walker
GRID = (32, 64)  # on which masks are laid over each other


def possible(rows: pd.DataFrame) -> list[str]:
    """What these rows can be painted down to."""
    found = ["head only", "feet only", "body only"]
    if has(rows, "outline") or has(rows, "mask"):
        found.append("outline only")
    return [*found, "background only"] if has(rows, "mask") else found


def has(rows: pd.DataFrame, column: str) -> bool:
    return column in rows and bool(rows[column].notna().all())


def painted(rows: pd.DataFrame, part: str) -> pd.DataFrame:
    """The same rows, with the paths of pictures that show only that part. Any model can train or be tested on them."""
    if part == WHOLE or rows.empty:
        return rows
    if part not in possible(rows):
        raise InputError(f"These pictures cannot be painted down to {part!r}. There are: {listing(possible(rows))}.")
    if part == "outline only" and has(rows, "outline"):
        return rows.assign(path=rows["outline"])
    given = rows.reset_index(drop=True).assign(mask=list(rows["mask"]) if has(rows, "mask") else None)
    masks = digests(given.assign(path=given["mask"])) if has(rows, "mask") else []
    folder = stage(_write_painted, rows=Unkeyed(given), pictures=[digests(given), masks], part=part)
    paths = [str(folder / f"{number}.png") for number in range(len(rows))]
    return rows.drop(columns=[*BOX, "mask", "outline"], errors="ignore").assign(path=paths)


def person_in(mask: np.ndarray) -> np.ndarray:
    """Masks come as 0 and 255, as 0 and 1, and in colour, so the person is whatever is over half the brightest."""
    level = mask.max(-1) * (mask != PADDING).any(-1)
    return level > level.max() // 2


def paint(picture: np.ndarray, person: np.ndarray, part: str) -> np.ndarray:
    """From (height, width, 3) and where the `person` is. Head, body and feet are bands right across the picture."""
    if part == "outline only":
        return np.where(person, 40, 215).astype(np.uint8)
    if part == "background only":
        kept = ~maximum_filter(person, 1 + len(person) // 32)
    else:
        filled = person.any(1)
        top, bottom = filled.argmax(), len(filled) - filled[::-1].argmax()
        down = (np.arange(len(filled))[:, None] - top) / (bottom - top)
        kept = {"head only": down < CHIN, "body only": (down >= CHIN) & (down < ANKLES), "feet only": down >= ANKLES}[
            part
        ]
    return np.where(kept[..., None], picture, np.array(PADDING, np.uint8))


def _write_painted(folder: Path, *, rows: pd.DataFrame, pictures: list[list[str]], part: str) -> None:
    # A hole cut to the person would still show their outline, so everyone loses the place where anyone stands.
    places = each_row(_places, rows, "Reading masks") if part == "background only" else [np.zeros(GRID[::-1])]
    anyone = Image.fromarray(np.mean(places, 0) > 0.02)
    each_row(partial(_paint_rows, folder=folder, part=part, anyone=anyone), rows, "Painting")


def _places(rows: pd.DataFrame) -> Iterator[np.ndarray]:
    for mask, box in zip(rows["mask"], boxes(rows), strict=True):
        yield person_in(np.asarray(cut_out(mask, box).resize(GRID, Image.Resampling.NEAREST)))


def _paint_rows(rows: pd.DataFrame, *, folder: Path, part: str, anyone: Image.Image) -> Iterator[None]:
    for number, path, mask, box in zip(rows.index, rows["path"], rows["mask"], boxes(rows), strict=True):
        image = cut_out(path, box)
        image.thumbnail((512, 512))
        person = np.ones((image.height, image.width), bool)  # with no mask, they fill the picture
        if isinstance(mask, str):
            person = person_in(np.asarray(cut_out(mask, box).resize(image.size, Image.Resampling.NEAREST)))
        altered = paint(np.asarray(image), person | np.asarray(anyone.resize(image.size)), part)
        Image.fromarray(altered).save(folder / f"{number}.png", compress_level=1)
        yield None
