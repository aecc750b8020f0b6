"""The open benchmarks in which people change clothes. An outfit's label is local to its person."""

import re
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.datasets.people import SPLITS, by_split
from bodylib.formats.datasets.tree import LayoutError, files, find, named, search
from bodylib.formats.tables import read_text

TRACKLETS = ["path", "identity", "split", "outfit", "camera", "clip", "frame"]
MANY_FRAMES = 2_000_000


def ltcc(root: Path) -> pd.DataFrame:
    """`103_1_c9_017008.png` is person 103 in their outfit 1, from camera 9."""
    return by_split(find(root, ["train", "test", "query"]), r"(\d+)_(\d+)_c0*(\d+)_", ["identity", "outfit", "camera"])


def vc_clothes(root: Path) -> pd.DataFrame:
    """`0001-02-03-04.jpg` is person 0001 from camera 2, in their outfit 03."""
    three = find(root, ["train", "gallery", "query"])
    return by_split(three, r"(\d+)[-_]0*(\d+)[-_](\d+)[-_]\d+", ["identity", "camera", "outfit"])


def prcc(root: Path, *, variant: str = "") -> pd.DataFrame:
    """Cameras A and B saw one outfit and C another. `val` trains too, as the study draws its own validation.

    `variant` is rgb or sketch: by default rgb, unless only the sketches are there. A photograph's sketch is its
    `outline`.
    """
    if (variant := variant.lower()) not in ("", "rgb", "sketch"):
        raise InputError(f"variant is rgb or sketch, not {variant!r}.")
    homes = {name: find(root, [name])[0] for name in ("rgb", "sketch") if search(root, [name])}
    homes = homes or {"sketch" if root.name.lower() == "sketch" else "rgb": root}
    if (variant := variant or next(iter(homes))) not in homes:
        raise LayoutError(f"Neither {root} nor a folder in it holds {variant}.")
    table = _prcc_pictures(homes[variant])
    if variant == "sketch":
        table.attrs["variant"] = "prcc-sketch"
    elif "sketch" in homes:
        outlines = str(homes["sketch"]) + table["path"].str.removeprefix(str(homes["rgb"]))
        drawn = outlines.isin([path for path, _, _ in files(homes["sketch"])])
        if not drawn.all():
            warnings.warn(f"{(~drawn).sum():,} pictures have no sketch, and so no outline.", stacklevel=3)
        table["outline"] = outlines.where(drawn)
    return table


def _prcc_pictures(home: Path) -> pd.DataFrame:
    train, test = find(home, ["train", "test"])
    training = [train, *(folder for folder in train.parent.iterdir() if folder.name.lower() == "val")]
    rows = [(*row, "train") for folder in training for row in named(folder, r"([ABC])_", depth=1)]
    for camera, folder in zip("ABC", find(test, ["A", "B", "C"]), strict=True):
        rows += [(*row, camera, "gallery" if camera == "A" else "probe") for row in named(folder, "", depth=1)]
    table = pd.DataFrame(rows, columns=["path", "identity", "camera", "split"], dtype=str)
    table["camera"] = table["camera"].str.upper()
    return table.assign(outfit=table["camera"].map({"A": "1", "B": "1", "C": "2"}))


def ccvid(root: Path) -> pd.DataFrame:
    """A tracklet is a folder, `session3/001_02`: camera 2, or 14 as it is in the third session."""
    rows, line = [], r"(session\d)[/\\](\d+_(\d+))/?\s+(\S+)\s+(\S+)"
    for split, file in zip(SPLITS, find(root, ["train.txt", "gallery.txt", "query.txt"]), strict=True):
        for where, (session, folder, camera, person, outfit) in _rows(file, line, "a folder, a person and an outfit"):
            if not (file.parent / session / folder).is_dir():
                raise LayoutError(f"{where}: there is no folder {file.parent / session / folder}.")
            labels = person, split, outfit, str(int(camera) + 12 * (session == "session3")), f"{session}/{folder}"
            rows += [(path, *labels, int(frame)) for path, frame in named(file.parent / session / folder, r"(\d+)\.")]
    return pd.DataFrame(rows, columns=TRACKLETS)


def mevid(root: Path, *, step: int = 0) -> pd.DataFrame:
    """Every `step`th frame of each tracklet. By default all, or over `MANY_FRAMES` the sixth that templates use."""
    if step < 0:
        raise InputError(f"step is 1 or more, not {step}.")
    parts = "train", "test"
    lists = find(root, [*(f"{p}_name.txt" for p in parts), *(f"track_{p}_info.txt" for p in parts), "query_IDX.txt"])
    names = [read_text(file).split() for file in lists[:2]]
    listed = sum(map(len, names))
    step = step or (6 if listed > MANY_FRAMES else 1)
    number = r"(-?\d+(?:\.\d*)?(?:e\+?\d\d?)?)"
    tracks = [_rows(file, r"\s+".join([number] * 5), "start, end, person, outfit and camera") for file in lists[2:4]]
    queries = {float(index) for _, (index,) in _rows(lists[4], number, "a number")}
    if not queries <= set(range(len(tracks[1]))):
        raise InputError(f"{lists[4]} should list rows of {lists[3].name}, from 0 to {len(tracks[1]) - 1}.")
    rows, empty = [], []
    for part, frames, tracklets in zip(parts, names, tracks, strict=True):
        (folder,) = find(root, [f"bbox_{part}"])
        folder = folder / folder.name if (folder / folder.name).is_dir() else folder
        for index, (where, cells) in enumerate(tracklets):
            start, end, person, outfit, camera = (int(float(cell)) for cell in cells)
            identity, clip = f"{person:04}", f"{part}-{index}"
            if end < start:
                empty.append(clip)
            elif start < 0 or end >= len(frames) or {frames[start][:4], frames[end][:4]} != {identity}:
                raise InputError(f"{where}: names {start} to {end} of {part}_name.txt are not of person {identity}.")
            split = "train" if part == "train" else "probe" if index in queries else "gallery"
            labels, home = (identity, split, str(outfit), str(camera), clip), str(folder / identity / "_")[:-1]
            rows += [(home + frames[at], *labels, at - start) for at in range(start, end + 1, step)]
    table = pd.DataFrame(rows, columns=TRACKLETS)
    table.attrs["counts"] = Counter(clip.partition("-")[0] for clip in table["clip"].unique())
    said = table.attrs["passed over"] = []
    if empty:
        said.append(f"Tracklets with no frames: {listing(empty)}.")
    if step > 1:
        said.append(f"Frames between those listed, as step is {step}: {listed - len(table):,}.")
    return table


def _rows(file: Path, pattern: str, expected: str) -> list[tuple[str, tuple[str, ...]]]:
    """Where each line that is not blank stands, and its groups."""
    rows = []
    for line, text in enumerate(read_text(file).splitlines(), 1):
        if found := re.fullmatch(pattern, text.strip()):
            rows.append((f"{file}, row {line}", found.groups()))
        elif text.strip():
            raise InputError(f"{file}, row {line}: {text[:80]!r} is not {expected}.")
    return rows
