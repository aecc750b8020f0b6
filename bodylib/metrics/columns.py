"""Reading the columns of a probe or gallery table, whatever their dtype."""

import re
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables import truth


def spelled(value: Any) -> str:
    """A value as text. 1, 1.0 and "1" become equal, as do two spellings of é; "007" and "7" do not."""
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return normalize("NFC", str(int(value) if whole else value))


def text(column: pd.Series) -> np.ndarray:
    """Each value as it is `spelled`, and "" where missing."""
    codes, values = pd.factorize(column)
    return np.array([*map(spelled, values.tolist()), ""])[codes]


def flag(table: pd.DataFrame, column: str) -> np.ndarray:
    """A yes-or-no column. It is false where empty, and throughout if the table lacks it."""
    if column not in table:
        return np.zeros(len(table), dtype=bool)
    words, codes = np.unique(text(table[column]), return_inverse=True)
    if unknown := [word for word in words if truth(word) is None]:
        raise InputError(f"`{column}` must be true or false, not {listing(unknown)}")
    return np.array([truth(word) for word in words], dtype=bool)[codes]


def names(table: pd.DataFrame, rows: np.ndarray) -> str:
    """What an error message calls these rows (positions, or a mask)."""
    if "id" in table:
        return listing(list(text(table["id"])[rows]))
    identity = text(table["identity"])
    return listing([f"row {row} (identity {identity[row] or 'missing'})" for row in np.arange(len(table))[rows]])


def checked(table: pd.DataFrame, side: str) -> pd.DataFrame:
    """A copy numbered from 0, in which every row has an identity and no id repeats."""
    if not isinstance(table, pd.DataFrame) or "identity" not in table:
        raise InputError(f"The {side} table must be a DataFrame with an `identity` column")
    if table.empty:
        raise InputError(f"The {side} table has no rows")
    if (nameless := text(table["identity"]) == "").any():
        raise InputError(f"The {side} table has no identity for {names(table, nameless)}")
    if "id" in table and (repeated := pd.Index(text(table["id"])).duplicated()).any():
        raise InputError(f"The {side} table repeats the id {names(table, repeated)}")
    return table.reset_index(drop=True)


def groups(probes: pd.DataFrame, by: str) -> list[tuple[Any, np.ndarray]]:
    """Each value of a column with its mask, in categorical or else natural order. Missing values come last."""
    if by not in probes:
        raise InputError(f"The probes have no column `{by}`; they have {listing(list(probes), most=30)}")
    column = probes[by]
    values = column.dropna().drop_duplicates()
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_numeric_dtype(column):
        order = list(values.sort_values())
    else:
        order = sorted(values, key=_natural)
    codes = pd.Index(order).get_indexer(column)
    found = [(value, codes == code) for code, value in enumerate(order)]
    return [*found, (np.nan, column.isna().to_numpy())] if column.hasnans else found


def stacked(frames: list[tuple[Any, pd.DataFrame]], column: pd.Series) -> pd.DataFrame:
    """Each group's frame under the last, after a first column that names the group."""
    table = pd.concat([frame for _, frame in frames], ignore_index=True)
    labels = [value for value, frame in frames for _ in range(len(frame))]
    table.insert(0, column.name, pd.Series(labels, dtype=column.dtype))
    return table


def _natural(value: object) -> list[str | float]:
    return [float(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+(?:\.\d+)?)", str(value)))]
