"""The user's own set: a folder a person, perhaps inside folders of splits, and with subfolders of their own."""

import warnings
from collections import Counter
from pathlib import Path

import pandas as pd

from bodylib.data.columns import SPLIT_WORDS, alike, alike_advice
from bodylib.errors import InputError, listing
from bodylib.formats.datasets.tree import PICTURES, LayoutError, files, left_out, other_files
from bodylib.formats.tables.text import column_name
from bodylib.video.decoding import VIDEOS


def folders(root: Path, *, levels: str = "") -> pd.DataFrame:
    """`levels` names the column that each level of folders fills, as in "outfit,camera" or "site,identity,day".

    Unless it names `identity`, its levels are those inside a person's folder. By default, the first is a `session`.
    """
    passed: Counter[str] = Counter()
    found = list(files(root, {*PICTURES, *VIDEOS}, passed))
    other_files(root, passed)
    names = [column_name(name) for name in levels.split(",") if name.strip()]
    if len(set(names)) < len(names) or "path" in names:
        raise InputError(f"levels must name each level once, and none path, as in outfit,camera. It is {levels!r}.")
    if "identity" not in names:
        names = [*_above_people(root, {above[0] for _, above, _ in found if above}), "identity", *names]
    person = names.index("identity")
    placed = [(path, above) for path, above, _ in found if len(above) > person]
    if not placed:
        raise LayoutError(f"{root} has no pictures to list.")
    left_out("as in no person's folder", [name for _, above, name in found if len(above) <= person])

    depth = max(len(above) for _, above in placed)
    guessed = not levels and depth > len(names)
    if guessed:
        names.append("session")
    elif depth < len(names):
        raise InputError(f"levels gives the folders {'/'.join(names)}, but no picture in {root} lies that deep.")
    table = pd.DataFrame([dict(zip(names, above, strict=False)) | {"path": path} for path, above in placed], dtype=str)
    table = table[["path", *names]]
    if depth > len(names):
        table["subfolder"] = ["/".join(above[person + 1 :]) or "." for _, above in placed]
    if len(twins := alike(table["identity"])):
        raise InputError(f"{root}: the folders {alike_advice(twins)}.")
    if guessed:
        table["session"] = table["session"].fillna(".")
        _warn_of_sessions(table)
    return table.assign(split=_splits(root, table["split"])) if "split" in table else table


def _above_people(root: Path, top: set[str]) -> list[str]:
    splits = {name for name in top if name.lower() in SPLIT_WORDS}
    if splits and splits != top:
        raise InputError(
            f"{root} has folders of splits, {listing(sorted(splits))}, beside {listing(sorted(top - splits))}. "
            "Move one kind away. If all are people, start levels with identity, as in -p levels identity."
        )
    return ["split"] if splits else []


def _warn_of_sessions(table: pd.DataFrame) -> None:
    if table["identity"].nunique() == 1 and table["session"].nunique() > 1:
        said = f"{table['identity'].iloc[0]} is read as one person. If it holds the people's folders, scan it."
    else:
        said = (
            f"Subfolders such as {listing(table['session'].unique(), most=3)} are read as sessions, so outfits are "
            "unknown. If they are something else, name each level, as in -p levels outfit,camera."
        )
    warnings.warn(said, stacklevel=4)


def _splits(root: Path, names: pd.Series) -> pd.Series:
    """Validation folders train too, as a study draws its own validation people."""
    meanings = {"gallery": "gallery", "probe": "probe", "query": "probe", "train": "train", "training": "train"}
    validation = dict.fromkeys(["val", "valid", "validation"], "train")
    held = set(names.str.lower())
    if held & {"probe", "query"} and "gallery" not in held:
        meanings |= {"test": "gallery", "testing": "gallery"}
    splits = names.str.lower().map(meanings | validation)
    if splits.isna().any():
        raise InputError(
            f"{root}: the folder {listing(names[splits.isna()].unique())} is not one of train, val, gallery and query. "
            "Divide it into gallery and query, or have the whole split drawn with -p levels own_split,identity."
        )
    if held & validation.keys():
        warnings.warn("The validation folder is listed as train: a study draws its own validation.", stacklevel=4)
    return splits
