"""Reading and writing the tables that users edit: manifests, ratings and scores."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.files import replacing

MAX_BYTES = 1_000_000_000
MAX_UNPACKED, MAX_CELLS = 200_000_000, 10_000_000  # of a workbook
HEADER_LINES = 50
# Apostrophes count too, or text that starts with '= would lose its own on the way back.
_FORMULA = re.compile(r"[\s']*[=+\-@]")
NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def read_table(path: str | Path, *, required: Sequence[str]) -> pd.DataFrame:
    """An .xlsx workbook, or UTF-8 with commas, semicolons or tabs, as a frame of stripped text indexed by line number.

    The header is the first of the top `HEADER_LINES` lines to hold the `required` names; names come out in lower
    case with underscores for spaces. Empty rows, repeats of the header, empty unnamed columns and an unnamed first
    column (the row labels of R and pandas) are left out. Files over `MAX_BYTES` are refused.
    """
    if Path(path).suffix.lower() in (".xlsx", ".xlsm"):
        rows, delimiter = iter(_workbook_rows(path, required)), ","
    else:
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
    table = pd.DataFrame({name: grid[:, at] for at, name in enumerate(names) if name}, index=lines, dtype=str)
    # An accent is stored in one of two ways, which must not make two people. Paths stay as the disk has them.
    people = [name for name in table if name.endswith(("identity", "rater"))]
    return table.assign(**{name: table[name].str.normalize("NFC") for name in people})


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
        fault = "is an old .xls workbook" if Path(path).suffix.lower() == ".xls" else "is not UTF-8 text"
        raise InputError(f"{path} {fault}. Save it as UTF-8 ('CSV UTF-8' in a spreadsheet) or as .xlsx.") from error


def _workbook_rows(path: str | Path, required: Sequence[str]) -> list[tuple[int, list[str]]]:
    """As `_rows`, from the header down, for the one visible sheet that has the header."""
    from openpyxl import load_workbook

    try:
        with Path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
                raise InputError(f"{path} unpacks to over the limit of {MAX_UNPACKED:,} bytes. Save it as CSV.")
            book, found, faults = load_workbook(file, read_only=True, data_only=True, keep_links=False), [], []
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs understate them, which would cut rows off
                top = [[_cell(cell).replace('"', '""') for cell in row] for row in islice(sheet.rows, HEADER_LINES)]
                lines = [",".join(f'"{cell}"' for cell in row) for row in top]
                try:
                    found.append((sheet, _find_header(lines, required, f"{path}, sheet {sheet.title}")[0] + 1))
                except InputError as fault:
                    faults.append(fault)
            if len(found) != 1:
                several = f"{path} has the table in sheets {listing([each.title for each, _ in found])}."
                raise InputError(f"{several} Save each as a file." if found else listing(faults, most=3, separator=" "))
            return _sheet_rows(*found[0], b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"), path)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part makes zip, XML or its own code raise
        reason = getattr(error, "strerror", None) or "it is damaged, has a password, or is not an .xlsx workbook"
        raise InputError(f"Cannot read {path}: {reason}.") from error


def _sheet_rows(sheet: Any, header: int, uncalculated: bool, path: str | Path) -> list[tuple[int, list[str]]]:
    from openpyxl.xml.functions import iterparse

    # Streaming, openpyxl gives merged cells and formulas without a result as empty. Only the XML tells them apart.
    for _, node in iterparse(sheet._get_source()):
        tag, fault = node.tag.rpartition("}")[2], ""
        if tag == "mergeCell":
            fault = "the cells are merged. Unmerge them and fill each"
        elif tag == "c" and node.get("t") == "e":
            fault = "the cell holds an error. Mend or empty it"
        elif tag == "c" and node.find(node.tag[:-1] + "f") is not None:
            stored = node.findtext(node.tag[:-1] + "v")  # XlsxWriter stores 0 for every formula
            if (not stored and node.get("t") != "str") or (stored == "0" and uncalculated):
                fault = "the formula has no stored value. Recalculate and save the workbook in a spreadsheet"
        elif tag == "row":
            node.clear()
        if fault and (line := int(re.findall(r"\d+", cells := node.get("ref") or node.get("r"))[-1])) >= header:
            raise InputError(f"{path}, row {line} ({cells}): {fault}.")
    rows, widest = [], 1
    for line, row in enumerate(sheet.iter_rows(min_row=header), header):
        if line * (widest := max(widest, len(row))) > MAX_CELLS:
            raise InputError(f"{path}, row {line}: the sheet is over the limit of {MAX_CELLS:,} cells. Save it as CSV.")
        if any(texts := [_cell(cell) for cell in row]):
            rows.append((line, texts))
    return [(line, texts + [""] * (widest - len(texts))) for line, texts in rows]


def _cell(cell: Any) -> str:
    """Whole numbers have no point, and keep the zeros of a format such as 000. Dates are in ISO form."""
    value = cell.value
    if type(value) in (int, float) and value % 1 == 0 and abs(value) < 1e16:
        return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    text = "" if value is None else str(value)
    return text.removesuffix(" 00:00:00") if cell.data_type == "d" else _unescape(text.strip())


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
