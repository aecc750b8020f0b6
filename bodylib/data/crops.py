"""Crops: each picture decoded once, cut to its box, padded to shape and stored as bytes."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from tqdm import tqdm

from bodylib.data.images import open_image
from bodylib.errors import InputError

PADDING = (124, 116, 104)  # ImageNet's mean colour, which the networks see as zero


def boxes(rows: pd.DataFrame) -> np.ndarray:
    """(rows, 4): x, y, width and height, or NaN where the picture is already a crop."""
    found = rows.reindex(columns=["x", "y", "width", "height"]).to_numpy(float)
    return np.where(np.isnan(found).any(axis=1, keepdims=True), np.nan, found)


def digests(rows: pd.DataFrame) -> list[str]:
    """A hash of each row's file and box; empty where the file cannot be read."""

    def digest(path: str, box: np.ndarray) -> str:
        try:
            return hashlib.sha256(Path(path).read_bytes() + box.tobytes()).hexdigest()[:32]
        except OSError:
            return ""

    return [digest(path, box) for path, box in zip(rows["path"], boxes(rows), strict=True)]


def cut_out(path: str, box: np.ndarray) -> Image.Image:
    """The part of the picture that lies inside the box."""
    image = open_image(path)
    if np.isnan(box[0]):
        return image
    left, top, right, bottom = np.clip(np.round([*box[:2], *(box[:2] + box[2:])]), 0, image.size * 2)
    if right <= left or bottom <= top:
        raise InputError(f"{path}: the box lies outside the picture, which is {image.width} x {image.height}.")
    return image.crop((left, top, right, bottom))


def fit_into(image: Image.Image, size: Sequence[int], *, stretch: bool = False) -> np.ndarray:
    """(height, width, 3): the image scaled to fit, centred and padded; or, with `stretch`, resized to fill."""
    height, width = size
    if stretch:
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    # A sliver would round to no pixels at all.
    if min(image.width * height / image.height, image.height * width / image.width) < 1:
        image = ImageOps.expand(image, max(image.size) // min(size) + 1, PADDING)
    return np.asarray(ImageOps.pad(image, (width, height), Image.Resampling.BILINEAR, PADDING))


def write_crops(folder: Path, *, rows: pd.DataFrame, size: Sequence[int], stretch: bool = False) -> None:
    """Write `crops.npy`: uint8, (rows, height, width, 3)."""
    crops = np.lib.format.open_memmap(folder / "crops.npy", "w+", np.uint8, (len(rows), *size, 3))
    paths, corners = list(rows["path"]), boxes(rows)

    def fill(start: int) -> int:
        chunk = range(start, min(start + 256, len(paths)))
        for row in chunk:
            crops[row] = fit_into(cut_out(paths[row], corners[row]), size, stretch=stretch)
        return len(chunk)

    with ThreadPoolExecutor() as pool, tqdm(total=len(rows), desc="Cropping", unit=" pictures", delay=2) as bar:
        for done in pool.map(fill, range(0, len(rows), 256)):
            bar.update(done)
    crops.flush()
