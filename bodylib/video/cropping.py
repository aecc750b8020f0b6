"""The costly work on frames that have been chosen: finding people in them, and cutting them out. Both are cached."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from tqdm import tqdm

from bodylib import workers
from bodylib.cache.store import USED, Unkeyed, cache_folder, stage, versions
from bodylib.data.columns import BOX
from bodylib.data.crops import PADDING, corners
from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.fingerprint import fingerprint
from bodylib.formats.images import open_image
from bodylib.training.hardware import Hardware
from bodylib.video.decoding import is_video, read_frames
from bodylib.video.detection import find_people
from bodylib.video.tracks import SIGHTING, describe

BATCH = 16  # frames that a GPU takes at once. A CPU is quickest with one
MAX_SIDE = 1024  # of a stored crop


def _pictures(path: str, numbers: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    if is_video(pd.Series([path])).item():
        return read_frames(path, numbers)
    return ((0, open_image(path)) for _ in set(numbers))


def sightings(looks: pd.DataFrame, *, hardware: Hardware, **settings: Any) -> pd.DataFrame:
    """`looks` with a row for each person in each. A frame's result is stored at once, under its file's content."""
    weights = [(file.name, file.stat().st_mtime_ns) for file in sorted(Path(settings["name"]).glob("*.safetensors"))]
    code = [_pictures, find_people, describe, versions(["av", "pillow", "torch", "transformers"])]
    folder = cache_folder() / f"detections-{fingerprint(code, settings, weights, hardware)}"
    USED.add(folder.name)
    looks = looks.assign(stored=[folder / each.digest / f"{each.number}.npy" for each in looks.itertuples()])
    mine = looks.drop_duplicates("stored")
    mine = mine.iloc[workers.share(len(mine))]
    fresh = mine[~mine["stored"].map(Path.exists).astype(bool)]
    with tqdm(total=len(fresh), desc="Detecting", unit=" frames", delay=2) as bar:
        for path, own in fresh.set_index("number").groupby("path")["stored"]:
            for batch in batched(_pictures(path, own.index), 1 if hardware.device == "cpu" else BATCH, strict=False):
                people = find_people([image for _, image in batch], hardware=hardware, **settings)
                for (number, image), boxes in zip(batch, people, strict=True):
                    with replacing(own[number]) as scratch:
                        np.save(scratch, describe(image, boxes))
                bar.update(len(batch))
    workers.exchange()
    found = [np.load(file) for file in looks["stored"]]
    repeated = looks.drop(columns=BOX).loc[looks.index.repeat([len(each) for each in found])]
    return repeated.reset_index(drop=True).join(pd.DataFrame(np.concatenate(found), columns=SIGHTING))


def cropped(looks: pd.DataFrame) -> pd.DataFrame:
    """`looks` with the paths of their crops, less those whose sidecar puts them outside the frame."""
    paths = pd.Series("", looks.index)
    crop = partial(stage, write_frames, decoder=versions(["av"]))
    files = list(looks.groupby(["path", "digest"]))
    start = workers.share(len(files)).start  # each cuts its own share, and then finds the rest in the cache
    for (path, digest), own in tqdm(files[start:] + files[:start], desc="Cropping", unit=" files", delay=2):
        folder = crop(path=Unkeyed(path), digest=digest, cuts=own[["number", *BOX]].to_numpy(float))
        paths[own.index] = [str(folder / f"{at}.png") for at in range(len(own))]
    inside = paths.map(lambda name: Path(name).exists()).astype(bool)
    for row in looks[~inside & looks["boxes"].isna()].itertuples():
        raise InputError(f"{row.source}, row {row.line}: the box lies outside the frames of {row.path}.")
    return looks.assign(path=paths)[inside]


def write_frames(folder: Path, *, path: str, cuts: np.ndarray, **key: Any) -> None:
    """Write a PNG for each of the (crops, 5) `cuts`: a frame's number and a box, or NaN for all of the frame."""
    places = pd.Series(cuts[:, 0]).groupby(cuts[:, 0].astype(int)).indices
    for number, image in _pictures(path, places):
        for at in places[number]:
            box = np.where(np.isnan(cuts[at, 1:]), (0, 0, *image.size), cuts[at, 1:])
            if inside := corners(box, image):
                left, top, right, bottom = inside
                shown = np.array([(right - left) * image.info.get("stretch", 1), bottom - top])
                width, height = np.maximum(1, np.round(shown * min(1, MAX_SIDE / shown.max()))).astype(int)
                crop = image.crop(inside).resize((width, height))
                crop.save(folder / f"{at}.png", compress_level=1, icc_profile=None)


def write_blank(folder: Path) -> None:
    Image.new("RGB", (64, 128), PADDING).save(folder / "blank.png")
