"""Crops: each picture decoded once, cut to its box, padded to shape and stored as bytes."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from PIL import Image, ImageOps
from tqdm import tqdm

from bodylib.data.images import open_image, picture_bytes
from bodylib.data.video import is_video
from bodylib.errors import InputError

PADDING = (124, 116, 104)  # ImageNet's mean colour, which the networks see as zero


def boxes(rows: pd.DataFrame) -> np.ndarray:
    """(rows, 4): x, y, width and height, or NaN where the picture is already a crop."""
    found = rows.reindex(columns=["x", "y", "width", "height"]).to_numpy(float)
    return np.where(np.isnan(found).any(axis=1, keepdims=True), np.nan, found)


def each_row(work: Callable[[pd.DataFrame], Iterator[Any]], rows: pd.DataFrame, label: str) -> list[Any]:
    """What `work` yields for each row. It runs in parallel, on chunks that hold all of a file's rows together."""
    rows = rows.reindex(columns=["path", "mask", "boxes", "start", "stop", "unit", "x", "y", "width", "height"])
    file, jobs = pd.factorize(rows["path"])[0], min(cpu_count(), 16)
    order = np.argsort(file, kind="stable")
    chunks = rows.iloc[order].groupby(file[order] // min(4000, file.max(initial=0) // (8 * jobs) + 1))
    # Small pictures keep Python itself busy, but processes take a second to start.
    pool = Parallel(jobs, prefer="processes" if len(rows) > 20_000 else "threads", return_as="generator")
    done = pool(delayed(lambda chunk: list(work(chunk)))(chunk) for _, chunk in chunks)
    found = list(tqdm((each for chunk in done for each in chunk), total=len(rows), desc=label, unit=" rows", delay=2))
    return [found[at] for at in np.argsort(order)]


def digests(rows: pd.DataFrame) -> list[str]:
    """A hash of each row; empty where a file cannot be read.

    32 digits stand for a picture and its box, or for a whole video. 16 more follow for a video or a row with a
    sidecar: they stand for the part, its box and the sidecar.
    """
    return each_row(_digests, rows, "Hashing")


def _digests(rows: pd.DataFrame) -> Iterator[str]:
    @cache
    def hashed(path: str, stream: bool) -> Any:
        if not stream:
            return hashlib.sha256(picture_bytes(path))
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256")

    for row, box, video in zip(rows.itertuples(), boxes(rows), is_video(rows["path"]), strict=True):
        try:
            whole = hashed(row.path, video).copy()
            rest = hashed(row.boxes, True).digest() if isinstance(row.boxes, str) else b""
        except (OSError, InputError):
            yield ""
            continue
        if video:
            rest += np.array([row.start, row.stop, row.unit == "seconds", *box]).tobytes()
        else:
            whole.update(box.tobytes())
        yield whole.hexdigest()[:32] + (hashlib.sha256(rest).hexdigest()[:16] if rest else "")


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
