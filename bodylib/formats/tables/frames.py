"""Whole tables, from a file and to one."""

import io
from collections import Counter
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.files import replacing
from bodylib.formats.tables.layout import Layout
from bodylib.formats.tables.text import HEADER_LINES, Required, column_name, escape, find_header, read_text, text_rows
from bodylib.formats.tables.workbooks import workbook_rows


def read_table(path: str | Path, *, required: Required, layout: Layout | None = None) -> pd.DataFrame:
    """An .xlsx workbook, or text with commas, semicolons or tabs, as a frame of stripped text indexed by line number.

    The header is the first of the top `HEADER_LINES` lines to hold the `required` names; names come out in lower
    case with underscores for spaces. Empty rows, repeats of the header, empty unnamed columns and an unnamed first
    column (the row labels of R and pandas) are left out. Files over `MAX_BYTES` are refused.
    A `layout` puts other people's tables in our terms. `attrs["passed over"]` says what was left out, in sentences.
    """
    layout = layout or Layout()
    required = [layout.theirs(n) if isinstance(n, str) else tuple(map(layout.theirs, n)) for n in required]
    if Path(path).suffix.lower() in (".xlsx", ".xlsm"):
        rows, delimiter = iter(workbook_rows(path, required)), ","
    else:
        stream = io.StringIO(read_text(path), newline="")
        top = list(islice(stream, HEADER_LINES))
        start, delimiter = find_header(top, required, path)
        rows = text_rows(chain(top[start:], stream), delimiter, start + 1, path)
    header_line, header = next(rows)
    names = [column_name(cell) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path}, row {header_line}: more than one column is named {listing(repeated)}.")

    lines, widths, cells, repeats = [], [], [], []
    for line, row in rows:
        if row == header:
            repeats.append(line)
        else:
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
    table = layout.apply(table, path)
    left_out = {
        f"{header_line - 1} lines above the header": header_line > 1,
        f"repeats of the header in rows {listing(repeats)}": bool(repeats),
        "the first column, which has no name": not names[0] and grid[:, 0].any(),
    }
    table.attrs["passed over"] += [f"{Path(path).name}: passed over {what}." for what, so in left_out.items() if so]
    table.attrs["delimiter"] = delimiter
    # An accent is stored in one of two ways, which must not make two people. Paths stay as the disk has them.
    people = [name for name in table if name.endswith(("identity", "rater"))]
    return table.assign(**{name: table[name].str.normalize("NFC") for name in people})


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a UTF-8 CSV without the index, atomically.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes.
    """
    safe = frame.rename(columns=escape)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, np.array([escape(cell) for cell in frame.iloc[:, position]], dtype=object))
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n", compression=None)
