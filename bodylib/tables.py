"""Reading and writing the CSV files that users edit: manifests, ratings and scores."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.files import replacing

MAX_BYTES = 1_000_000_000
HEADER_LINES = 50
# Apostrophes count too, or text that starts with '= would lose its own on the way back.
_FORMULA = re.compile(r"[\s']*[=+\-@]")
_NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def read_table(path: str | Path, *, required: Sequence[str]) -> pd.DataFrame:
    """A UTF-8 file with commas, semicolons or tabs as a frame of stripped text, indexed by line number.

    The header is the first of the top `HEADER_LINES` lines to hold the `required` names; names come out in lower
    case with underscores for spaces. Empty rows, repeats of the header, empty unnamed columns and an unnamed first
    column (the row labels of R and pandas) are left out. Files over `MAX_BYTES` are refused.
    """
    stream = io.StringIO(_text(path), newline="")
    top = list(islice(stream, HEADER_LINES))
    start, delimiter = _find_header(top, required, path)
    rows = _rows(chain(top[start:], stream), delimiter, start + 1, path)
    header_line, header = next(rows)
    names = [_name(cell) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path}, row {header_line}: more than one column is named {listing(repeated)}.")

    lines, widths, cells = [], [], []
    for line, row in rows:
        if row != header:
            lines.append(line)
            widths.append(len(row))
            cells.extend(row)
    if not lines:
        raise InputError(f"{path} has a header in row {header_line} but no rows below it.")
    # A delimiter that ends every row is harmless; one row of its own length has cells in the wrong columns.
    if len(set(widths)) > 1 or any(names[widths[0] :]):
        line, width = next((line, width) for line, width in zip(lines, widths, strict=True) if width != len(header))
        raise InputError(
            f"{path}, row {line}: {width} cells, but the header has {len(header)}. "
            f"Give every row a cell for each column, and put quotes round text that holds {delimiter!r}."
        )

    grid = np.array(cells, dtype=object).reshape(len(lines), -1)
    names += [""] * (widths[0] - len(names))
    for position in range(1, widths[0]):
        if not names[position] and (filled := np.flatnonzero(grid[:, position] != "")).size:
            raise InputError(
                f"{path}, row {lines[filled[0]]}: {grid[filled[0], position]!r} is in column {position + 1}, "
                "which has no name in the header."
            )
    return pd.DataFrame({name: grid[:, at] for at, name in enumerate(names) if name}, index=lines, dtype=str)


def numbers(table: pd.DataFrame, column: str, path: str | Path) -> pd.Series:
    """A column of `read_table` as finite floats, NaN where empty. The decimal mark is a point or a comma.

    1,234 is read only where the column's other cells show that commas are its decimal mark, and 1.234 only where
    the column has no commas: otherwise either could be over a thousand.
    """
    text = table[column].str.replace("\N{MINUS SIGN}", "-", regex=False)
    filled = text != ""
    _refuse(filled & ~text.str.fullmatch(_NUMBER), table, column, path, "is not a number; write one or leave it empty")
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
    text = table[column].str.lower()
    true = text.isin(["true", "yes", "1", "1.0"])
    false = text.isin(["false", "no", "0", "0.0", ""])
    _refuse(~(true | false), table, column, path, "is not one of true, false, yes, no, 1 and 0")
    return true


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a UTF-8 CSV without the index, atomically.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes.
    """
    safe = frame.rename(columns=_escape)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, np.array([_escape(cell) for cell in frame.iloc[:, position]], dtype=object))
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n", compression=None)


def _text(path: str | Path) -> str:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a table.")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in a spreadsheet).") from error


def _find_header(top: list[str], required: Sequence[str], path: str | Path) -> tuple[int, str]:
    """The header's position among the `top` lines, and the delimiter that splits it into the most names."""
    nearest: tuple[tuple[int, int], int, list[str]] | None = None
    for start in range(len(top)):
        if top[start].lower().lstrip('"').startswith("sep="):
            continue
        splits = {}
        for delimiter in ",;\t":
            try:
                cells = next(csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            splits[delimiter] = [name for cell in cells if (name := _name(_unescape(cell.strip())))]
        for delimiter, names in sorted(splits.items(), key=lambda split: -len(split[1])):
            if not any(name.strip(",;") for name in names):
                continue
            found = len(set(required) & set(names))
            if found == len(set(required)):
                return start, delimiter
            if nearest is None or (found, len(names)) > nearest[0]:
                nearest = (found, len(names)), start, names
    if nearest is None:
        raise InputError(f"{path} is empty, or has no header in its first {HEADER_LINES} lines.")
    _, start, names = nearest
    raise InputError(
        f"{path}, row {start + 1}: no column named {listing([name for name in required if name not in names])}. "
        f"Found {listing([name[:40] for name in names])}. Columns are separated by commas, semicolons or tabs."
    )


def _rows(lines: Iterator[str], delimiter: str, first: int, path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    # Strict, or a quote left open would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if joined := "".join(cells):
                yield line, list(map(_unescape, cells)) if "'" in joined else cells
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: {error}. Check that its quotes open and close whole cells.") from error


def _name(cell: str) -> str:
    return "_".join(cell.lower().split())


def _escape(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The csv module can leave a lone carriage return unquoted, which would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text


def _unescape(cell: str) -> str:
    return cell[1:].lstrip() if cell.startswith("'") and _FORMULA.match(cell) else cell


def _refuse(bad: pd.Series, table: pd.DataFrame, column: str, path: str | Path, problem: str) -> None:
    if bad.any():
        cells = table.loc[bad, column]
        others = f" Also in rows {listing(cells.index[1:])}." if len(cells) > 1 else ""
        raise InputError(f"{path}, row {cells.index[0]}, column {column}: {cells.iloc[0][:80]!r} {problem}.{others}")
