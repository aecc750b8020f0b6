"""Text as numbers, as yes or no, and as the type of a setting."""

import ast
import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing

NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
TRUTH = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}
_GROUPED = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]*?)\s*(?:,|$)""")


def numbers(table: pd.DataFrame, column: str, path: str | Path) -> pd.Series:
    """A column of `read_table` as finite floats, NaN where empty. The decimal mark is a point or a comma.

    1,234 is read only where the column's other cells show that commas are its decimal mark, and 1.234 only where
    the column has no commas: otherwise either could be over a thousand. Where a point may well group thousands, as
    in a file with semicolons, 1.234 also needs another cell, such as 0.5, to show that it does not.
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
    elif (delimiter := table.attrs.get("delimiter", ",")) != ",":
        grouped = text.str.fullmatch(_GROUPED)
        shown = (text.str.contains(".", regex=False) & ~grouped).any()
        if not shown and (delimiter == ";" or text.str.fullmatch(r"[+-]?[0-9]{3}").any()):
            remedy = "is ambiguous; leave out thousands marks, or give decimals a fourth digit"
            _refuse(grouped, table, column, path, remedy)
    values = text.where(filled, "nan").astype(float)
    _refuse(np.isinf(values), table, column, path, "is too large")
    return values


def truth(word: str) -> bool | None:
    """What a cell says: true/false, yes/no or 1/0 in any case. Empty is False, and anything else None."""
    return TRUTH.get(word.lower()) if word else False


def flags(table: pd.DataFrame, column: str, path: str | Path) -> pd.Series:
    """A column of `read_table` as booleans, by `truth`."""
    values = table[column].map({word: truth(word) for word in table[column].unique()})
    _refuse(values.isna(), table, column, path, "is not one of true, false, yes, no, 1 and 0")
    return values.astype(bool)


def typed(name: str, value: object, default: object) -> object:
    """A setting's value in the type of its default. Command lines give text, and so does YAML for `5e-5`.

    A value that is not text keeps its type if that suits the default, and None suits any. With a default of None or
    a dict, text is read as a Python literal if it is one.

    >>> typed("rate", "5e-5", 0.1), typed("sizes", "[1, 2]", [8]), typed("names", "3, 007, '4'", [])
    (5e-05, [1, 2], [3, '007', '4'])
    """
    if value is None:
        return None
    if isinstance(default, list | tuple):
        return _typed_list(name, value, default)
    if isinstance(default, bool):
        if (answer := TRUTH.get(str(value).strip().lower())) is None:
            raise InputError(f"{name} must be true or false, not {value!r}.")
        return answer
    if isinstance(default, int | float):
        return _typed_number(name, value, whole=isinstance(default, int))
    if isinstance(default, str) and isinstance(value, int | float | np.number):
        return str(value)
    if isinstance(default, dict | None) and isinstance(value, str):
        with suppress(SyntaxError, TypeError, ValueError):
            return ast.literal_eval(value)
    return value


def _typed_number(name: str, value: object, *, whole: bool) -> float:
    number = value.item() if isinstance(value, np.generic) else value
    with suppress(ValueError, OverflowError):
        if isinstance(value, str):
            number = int(value) if whole else float(value)
        if isinstance(number, int | float) and not isinstance(number, bool) and math.isfinite(number):
            if not whole:
                return number
            if number % 1 == 0:
                return int(number)
    raise InputError(f"{name} must be {'a whole number' if whole else 'a number'}, not {value!r}.")


def _typed_list(name: str, value: object, default: list | tuple) -> list | tuple:
    """Items take the type of the default's first, if it has one."""
    if isinstance(value, str):
        text = value.strip()
        inside = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
        words = filter(None, _ITEM.findall(inside))
        return [typed(name, _unquoted(word), default[0]) if default else _guessed(word) for word in words]
    items = value if isinstance(value, list | tuple) else [value]
    return type(items)(typed(name, item, default[0]) for item in items) if default else items


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] + word[-1] in ("''", '""') else word


def _guessed(word: str) -> object:
    """A number only if that would be written the same: 007 and 1.10 may be names."""
    for kind in (int, float):
        with suppress(ValueError):
            if re.fullmatch(NUMBER, word) and str(kind(word)) == word:
                return kind(word)
    return _unquoted(word)


def _refuse(bad: pd.Series, table: pd.DataFrame, column: str, path: str | Path, problem: str) -> None:
    if bad.any():
        cells = table.loc[bad, column]
        others = f" Also in rows {listing(cells.index[1:])}." if len(cells) > 1 else ""
        raise InputError(f"{path}, row {cells.index[0]}, column {column}: {cells.iloc[0][:80]!r} {problem}.{others}")
