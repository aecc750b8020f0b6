"""The one rule for labels that are compared across tables or splits: a label has one spelling."""

import re
from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.metrics.columns import text


def check_spelling(column: str, places: Mapping[str, pd.Series]) -> None:
    """Refuse values that differ only in case, spacing, leading zeros or `.0`, from one named place to another.

    Two such values are taken as meant if one place has both, as a table may hold the people `007` and `7`.

    >>> check_spelling("camera", {"the probes": pd.Series(["1.0"]), "the gallery": pd.Series(["01"])})
    Traceback (most recent call last):
    bodylib.errors.InputError: camera is spelled in two ways: '1.0' in the probes and '01' in the gallery. Use one.
    """
    held = {place: set(text(values).tolist()) - {""} for place, values in places.items()}
    spellings: dict[str, dict[str, list[str]]] = {}
    # Each clash has a value outside the largest place, so most of a large gallery needs only a rough look.
    others = sorted(held.values(), key=len)[:-1]
    suspects = {_rough(value) for values in others for value in values}
    for place, values in held.items():
        for value in sorted(value for value in values if _rough(value) in suspects):
            spellings.setdefault(bare(value), {}).setdefault(value, []).append(place)
    clashes = [
        f"{a!r} in {found[a][0]} and {b!r} in {found[b][0]}"
        for found in spellings.values()
        for a, b in combinations(found, 2)
        if not set(found[a]) & set(found[b])
    ]
    if clashes:
        raise InputError(f"{column} is spelled in two ways: {listing(clashes, separator='; ')}. Use one.")


def _rough(value: str) -> str:
    """Quicker than `bare`, and equal wherever that is."""
    return "".join(value.casefold().split()).replace("0", "").replace(".", "")


def bare(value: str) -> str:
    """What two spellings of one label have in common."""
    return re.sub(r"\s|(?<![\d.])0+(?=\d)|(?<=\d)\.0+$", "", value.casefold())


def check_numbering(column: str, probes: pd.Series, gallery: pd.Series) -> None:
    """Refuse bare numbers on one side where the other has only the likes of `c1`, as a rule could never match them."""
    ours, theirs = (set(map(bare, text(side.drop_duplicates()).tolist())) - {""} for side in (probes, gallery))
    for numbers, marked in (ours, theirs), (theirs, ours):
        if all(map(str.isdigit, numbers)) and not numbers & marked:
            for value in sorted(marked):
                if (number := re.sub(r"^\D+", "", value)) in numbers:
                    raise InputError(f"{column} is spelled in two ways: {value!r} and {number!r}. Use one.")
