"""Readers: from a dataset's folder, as its owners lay it out, to a manifest."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from bodylib.data.cards import read_card
from bodylib.errors import InputError, listing
from bodylib.files import shipped

PICTURES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}


def scan(kind: str, root: str | Path) -> pd.DataFrame:
    """The manifest of the dataset in `root`. Warns if its counts are not those of the dataset's card."""
    kind = kind.lower()
    if kind not in READERS:
        raise InputError(f"There is no reader for {kind!r}. There are: {listing(list(READERS))}.")
    root = Path(root).resolve()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    manifest = READERS[kind](root)
    card = read_card(shipped("data_manifests") / f"{kind}.yml") or {"dataset": root.name}
    card["root"] = str(root)
    for split, expected in card.get("counts", {}).items():
        if (found := (manifest["split"] == split).sum()) != expected:
            warnings.warn(f"{split} has {found:,} pictures, and the whole of {kind} has {expected:,}.", stacklevel=2)
    manifest.attrs["card"] = card
    return manifest


def _pictures(paths: Iterable[Path], root: Path) -> list[Path]:
    """The pictures among `paths`, less hidden files and what macOS adds to archives."""
    return sorted(
        path
        for path in paths
        if path.suffix.lower() in PICTURES
        and not any(part.startswith((".", "__MACOSX")) for part in path.parts[len(root.parts) :])
    )


def folders(root: Path) -> pd.DataFrame:
    """One folder a person, named for them, with their pictures at any depth. A subfolder is a `session`."""
    rows = [
        (str(path), person.name, path.parent.relative_to(person).as_posix(), False)
        for person in sorted(root.iterdir())
        if person.is_dir()
        for path in _pictures(person.rglob("*"), root)
    ]
    if not rows:
        raise InputError(f"{root} should hold one folder a person, as in {root.name}/anna/001.jpg.")
    if loose := _pictures(root.iterdir(), root):
        warnings.warn(f"Left out, as in no person's folder: {listing([p.name for p in loose])}.", stacklevel=3)
    manifest = pd.DataFrame(rows, columns=["path", "identity", "session", "distractor"])
    return manifest.drop(columns="session") if (manifest["session"] == ".").all() else manifest


def market1501(root: Path) -> pd.DataFrame:
    """`0810_c4s4_037210_01.jpg` is person 0810 from camera 4. Person -1 is junk and 0000 a distractor."""
    splits = {"bounding_box_train": "train", "bounding_box_test": "gallery", "query": "probe"}
    candidates = [root, *sorted(root.glob("[!._]*")), *sorted(root.glob("[!._]*/[!._]*/"))]
    home = next((folder for folder in candidates if all((folder / name).is_dir() for name in splits)), None)
    if home is None:
        raise InputError(f"{root} should hold Market-1501's folders: {listing(list(splits))}.")
    rows = []
    for name, split in splits.items():
        for path in _pictures((home / name).iterdir(), home):
            if not (match := re.match(r"(-1|\d{4})_c(\d)s\d", path.name)):
                raise InputError(f"{path} is not named as Market-1501's pictures are (0810_c4s4_037210_01.jpg).")
            person, camera = match.groups()
            if person != "-1":
                rows.append((str(path), person, split, camera, person == "0000"))
    if not rows:
        raise InputError(f"{home} has Market-1501's folders, but no pictures in them.")
    return pd.DataFrame(rows, columns=["path", "identity", "split", "camera", "distractor"])


READERS = {"folders": folders, "market1501": market1501}
