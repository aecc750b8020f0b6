"""The names that the field gives to columns and arrays, and telling the user of those that were not read."""

import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables import column_name

MATRICES = ("scores", "score", "matrix", "similarities", "similarity", "distances", "distance", "distmat", "arr_0")
SIDES = {"q": "probe", "query": "probe", "probe": "probe", "g": "gallery", "gallery": "gallery"}
PARTS = {
    **dict.fromkeys(("pid", "pids", "label", "labels"), "identity"),
    **dict.fromkeys(("cam", "cams", "camid", "camids"), "camera"),
    **dict.fromkeys(("f", "feat", "feats", "features"), "vectors"),
}


def usual(names: Collection[str]) -> dict[str, str]:
    """Our name for each, as `probe_identity` for `q_pids`. Files in our terms, and names that are taken, stay."""
    has_matrix = any(name in MATRICES for name in names)
    parts = {theirs: part for theirs, part in PARTS.items() if not (has_matrix and part == "vectors")}
    ours: dict[str, str] = {}
    for name in names:
        side, _, part = column_name(name).partition("_")
        foreign = side in SIDES and not (side == SIDES[side] and f"{side}_identity" in names)
        new = f"{SIDES[side]}_{parts.get(part, part)}".rstrip("_") if foreign else name
        ours[name] = name if new in names or new in ours.values() else new
    return ours


def pass_over(names: Sequence[str], kind: str, path: Path) -> None:
    """Say which columns or arrays were not read. Those that would change who counts as what stop the reading."""
    if weighty := [name for name in names if re.fullmatch(r"(is_|probe_|gallery_)?(failed|distractor|junk)s?", name)]:
        raise InputError(
            f"{path}: {weighty[0]} would be passed over, and could change the result. Choose rows with --keep or, "
            f"where pairs are named, say whose it is: --column probe_failed={weighty[0]}, or gallery_distractor."
        )
    if names:
        remedy = "To use one, name it with --column, as in probe_condition=NAME."
        warnings.warn(f"{path.name}: passed over the {kind} {listing(names)}. {remedy}", stacklevel=2)


def told(table: pd.DataFrame) -> pd.DataFrame:
    """The table, after a warning of whatever its reading left out."""
    for sentence in table.attrs.pop("passed over", []):
        warnings.warn(sentence, stacklevel=2)
    return table


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before the errors of code that does not know it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
