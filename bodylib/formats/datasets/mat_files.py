"""CUHK03 and RAiD, whose pictures stay inside their MATLAB files."""

from itertools import product
from pathlib import Path

import pandas as pd

from bodylib.data.omissions import without
from bodylib.data.splits import shuffled
from bodylib.errors import InputError
from bodylib.formats.datasets.people import MARKET, by_split
from bodylib.formats.datasets.tree import LayoutError, find, only, search
from bodylib.formats.matlab import array_shape, read_array


def cuhk03(root: Path, *, variant: str = "", test_set: int = 1) -> pd.DataFrame:
    """The original file, under one of its 20 test sets, or the 767/700 folders.

    `variant` is labeled or detected. By default it is labeled, unless only the detected folders are there.
    """
    variant = variant.lower().replace("labelled", "labeled")
    if variant not in ("", "labeled", "detected"):
        raise InputError(f"variant is labeled or detected, not {variant!r}.")
    homes = search(root, MARKET)
    variant = variant or ("detected" if [home[0].parent.name.lower() for home in homes] == ["detected"] else "labeled")
    other = "labeled" if variant == "detected" else "detected"
    found = search(root, ["cuhk-03.mat"]) + [home for home in homes if home[0].parent.name.lower() != other]
    paths = only(found, root, [f"cuhk-03.mat or the {variant} folders"])
    if len(paths) == 1:
        table, card = _cuhk03_file(str(paths[0]), variant, test_set), "cuhk03"
    elif test_set != 1:
        raise InputError(f"test_set chooses among the splits of cuhk-03.mat; {paths[0].parent} has one split.")
    else:
        table, card = by_split(paths, r"(\d+)_c(\d+)_\d+\.", ["identity", "camera"]), "cuhk03-np"
    table.attrs["variant"] = card if variant == "labeled" else f"{card}-detected"
    return table


def _cuhk03_file(file: str, variant: str, test_set: int) -> pd.DataFrame:
    """A person is a row of a camera pair's cells. Their first five slots are one view, and the rest the other."""
    if not (sets := array_shape(file, "testsets")[0]) >= test_set >= 1:
        raise InputError(f"test_set is from 1 to {sets}, not {test_set}.")
    tested = {tuple(person) for person in read_array(file, f"testsets.0_{test_set - 1}").tolist()}
    rows = []
    for pair in range(array_shape(file, variant)[0]):
        for person, slot in product(range(array_shape(file, f"{variant}.0_{pair}")[0]), range(10)):
            if len(array_shape(file, key := f"{variant}.0_{pair}.{slot}_{person}")) == 3:
                split = ("probe", "gallery")[slot // 5] if (pair + 1, person + 1) in tested else "train"
                rows.append((f"{file}#{key}", f"{pair + 1}-{person + 1:03}", split, str(slot // 5 + 1)))
    return pd.DataFrame(rows, columns=["path", "identity", "split", "camera"])


def raid(root: Path, *, seed: int = 0) -> pd.DataFrame:
    """The people seen by every camera, of whom half train. Camera 1 gives the probes, and the others the gallery."""
    file = str(find(root, ["RAiD_4Cams.mat"])[0])
    people, cameras = (read_array(file, f"dataset.{key}").ravel().astype(int) for key in ("personID", "cam"))
    if not len(people) == len(cameras) == array_shape(file, "dataset.images")[-1]:
        raise LayoutError(f"{file} does not give one personID and one cam for each of its images.")
    paths = [f"{file}#dataset.images.{number}" for number in range(len(people))]
    table = pd.DataFrame({"path": paths, "identity": people.astype(str), "camera": cameras.astype(str)})
    partly_seen = table.groupby("identity")["camera"].transform("nunique") < len(set(cameras))
    table = without(table, partly_seen, "Pictures of people whom some camera missed").reset_index(drop=True)
    order = shuffled(table["identity"], seed, "raid")
    tested = table["identity"].isin(order[: len(order) // 2])
    table["split"] = (table["camera"] == "1").map({True: "probe", False: "gallery"}).where(tested, "train")
    table.attrs["counts"] = {"all": len(paths)}
    return table
