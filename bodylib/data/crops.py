"""Crops: each picture decoded once, cut to its box, padded to shape and stored as bytes."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from PIL import Image, ImageOps
from tqdm import tqdm

from bodylib import workers
from bodylib.errors import InputError
from bodylib.formats.images import open_image, picture_bytes
from bodylib.formats.matlab import INSIDE
from bodylib.video.decoding import is_video

PADDING = (124, 116, 104)  # ImageNet's mean colour, which the networks see as zero
SETTLED = 2 * 10**9  # nanoseconds. A disk's clock is coarse, so a newer file may change and keep its times
OPENED = ["path", "mask", "boxes", "start", "stop", "unit", "x", "y", "width", "height"]  # say what a row shows


def boxes(rows: pd.DataFrame) -> np.ndarray:
    """(rows, 4): x, y, width and height, or NaN where the picture is already a crop."""
    found = rows.reindex(columns=["x", "y", "width", "height"]).to_numpy(float)
    return np.where(np.isnan(found).any(axis=1, keepdims=True), np.nan, found)


def each_row(work: Callable[[pd.DataFrame], Iterator[Any]], rows: pd.DataFrame, label: str) -> list[Any]:
    """What `work` yields for each row. It runs in parallel, on chunks that hold all of a file's rows together."""
    rows = rows.reindex(columns=OPENED)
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
    sidecar: they stand for the part, its box and the sidecar. A process reads a file again only if it has changed.
    """
    rows = rows.reindex(columns=OPENED).reset_index(drop=True)
    settled, known = time.time_ns() - SETTLED, _known_digests()
    status = np.array([[_status(path) for path in pair] for pair in rows[["path", "boxes"]].to_numpy()], np.uint64)
    keys = pd.util.hash_pandas_object(rows.join(pd.DataFrame(status.reshape(-1, 8))), index=False)
    found = pd.Series([known.get(key) for key in keys], dtype=object)
    if (new := found.isna().to_numpy()).any():
        found[new] = each_row(_digests, rows[new], "Hashing")
        lasting = new & (found != "") & (status[:, :, :2].max(axis=(1, 2)) < settled)
        known |= zip(keys[lasting], found[lasting], strict=True)
    return list(found)


@cache
def _known_digests() -> dict[int, str]:
    return {}


def _status(path: object) -> tuple[int, int, int, int]:
    """A file's two times, its size and its place on the disk; zeros if there is no such file."""
    if isinstance(path, str | Path):
        with suppress(OSError):
            found = os.stat(inside[1] if (inside := INSIDE.fullmatch(str(path))) else path)  # noqa: PTH116
            return max(found.st_mtime_ns, 0), found.st_ctime_ns, found.st_size, found.st_ino % 2**64
    return 0, 0, 0, 0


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
        except OSError, InputError:
            yield ""
            continue
        if video:
            rest += np.array([row.start, row.stop, row.unit == "seconds", *box]).tobytes()
        else:
            whole.update(box.tobytes())
        yield whole.hexdigest()[:32] + (hashlib.sha256(rest).hexdigest()[:16] if rest else "")


def stamp(paths: Iterable[str]) -> str:
    """A hash of the files' sizes, times and places on the disk. While it stays the same, so do their `digests`."""
    return hashlib.sha256(np.array([_status(path) for path in sorted(set(paths))], np.uint64)).hexdigest()[:32]


def corners(box: np.ndarray, image: Image.Image) -> tuple[float, float, float, float] | None:
    """The left, top, right and bottom of what lies inside both the box and the picture, if anything does."""
    left, top, right, bottom = np.clip(np.round([*box[:2], *(box[:2] + box[2:])]), 0, image.size * 2)
    return (left, top, right, bottom) if right > left and bottom > top else None


def cut_out(path: str, box: np.ndarray) -> Image.Image:
    """The part of the picture that lies inside the box."""
    image = open_image(path)
    if np.isnan(box[0]):
        return image
    if not (inside := corners(box, image)):
        raise InputError(f"{path}: the box lies outside the picture, which is {image.width} x {image.height}.")
    return image.crop(inside)


def fit_into(image: Image.Image, size: Sequence[int], *, stretch: bool = False) -> np.ndarray:
    """(height, width, 3): the image scaled to fit, centred and padded; or, with `stretch`, resized to fill."""
    height, width = size
    if stretch:
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    # A sliver would round to no pixels at all.
    if min(image.width * height / image.height, image.height * width / image.width) < 1:
        image = ImageOps.expand(image, max(image.size) // min(size) + 1, PADDING)
    return np.asarray(ImageOps.pad(image, (width, height), Image.Resampling.BILINEAR, PADDING))


def read_crops(rows: pd.DataFrame, size: Sequence[int], *, stretch: bool = False) -> Iterator[np.ndarray]:
    """The rows' crops in order, a thousand or so at a time: uint8, (rows, height, width, 3)."""
    paths, places = list(rows["path"]), boxes(rows)

    def fill(crops: np.ndarray, start: int) -> None:
        for row in range(len(crops)):
            crops[row] = fit_into(cut_out(paths[start + row], places[start + row]), size, stretch=stretch)

    with ThreadPoolExecutor(min(cpu_count(), 8)) as pool:
        for start in range(0, len(paths), 1024):
            crops = np.empty((min(1024, len(paths) - start), *size, 3), np.uint8)
            list(pool.map(fill, np.split(crops, range(32, len(crops), 32)), range(start, len(paths), 32)))
            yield crops


def write_crops(folder: Path, *, rows: pd.DataFrame, size: Sequence[int], stretch: bool = False) -> None:
    """Write `crops.npy`. Each worker has a file of its own at first, as a network disk may mix up writes to one."""
    own, first = rows.iloc[workers.share(len(rows))], workers.rank() == 0
    parts = [folder / "crops.npy", *(folder / f"{rank}.part" for rank in range(1, workers.count()))]
    with parts[workers.rank()].open("wb") as file:
        if first:
            header = {"descr": "|u1", "fortran_order": False, "shape": (len(rows), *map(int, size), 3)}
            np.lib.format.write_array_header_1_0(file, header)
        with tqdm(total=len(own), desc="Cropping", unit=" pictures", delay=2, disable=not first) as bar:
            for crops in read_crops(own, size, stretch=stretch):
                file.write(crops.data)
                bar.update(len(crops))
    workers.exchange()
    for part in parts[1:] if first else []:
        with part.open("rb") as source, parts[0].open("ab") as file:
            shutil.copyfileobj(source, file)
        part.unlink()
