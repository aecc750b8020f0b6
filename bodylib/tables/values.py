"""A table's text as numbers and as yes or no."""

from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing

NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_GROUPED = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def numbers(table: pd.DataFrame, column: str, path: str | Path) -> pd.Series:
    """A column of `read_table` as finite floats, NaN where empty. The decimal mark is a point or a comma.

    1,234 is read only where the column's other cells show that commas are its decimal mark, and 1.234 only where
    the column has no commas: otherwise either could be over a thousand.
    """
    text = table[column].str.replace("\N{MINUS SIGN}", "-", regex=False)
    filled = text != ""
    _refuse(filled & ~text.str.fullmatch(NUMBER), table, column, path, "is not a number; write one or leave it empty")
    comma = text.str.contains(",", regex=False)
    if comma.any():
        doubtful = text.str.fullmatch(_GROUPED)
        if (comma & ~doubtful).any() and not text.str.contains(".", regex=False).any():
            doubtful &= False
        _refuse(doubtful, table, column, path, "is ambiguous; use decimal points throughout, and no thousands marks")
        text = text.str.replace(",", ".", regex=False)
    values = text.where(filled, "nan").astype(float)
    _refuse(np.isinf(values), table, column, path, "is too large")
    return values


def flags(table: pd.DataFrame, column: str, path: str | Path) -> pd.Series:
    """A column of `read_table` as booleans: true/false, yes/no or 1/0 in any case; empty is False."""
    truth = table[column].str.lower().map(TRUTH | {"1.0": True, "0.0": False, "": False})
    _refuse(truth.isna(), table, column, path, "is not one of true, false, yes, no, 1 and 0")
    return truth.astype(bool)


def _refuse(bad: pd.Series, table: pd.DataFrame, column: str, path: str | Path, problem: str) -> None:
    if bad.any():
        cells = table.loc[bad, column]
        others = f" Also in rows {listing(cells.index[1:])}." if len(cells) > 1 else ""
        raise InputError(f"{path}, row {cells.index[0]}, column {column}: {cells.iloc[0][:80]!r} {problem}.{others}")
