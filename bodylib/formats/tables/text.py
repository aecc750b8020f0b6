"""Delimited text as rows of cells, and the escaping that keeps a spreadsheet from running them."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from bodylib.errors import InputError, listing

MAX_BYTES = 1_000_000_000
HEADER_LINES = 50
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
# Apostrophes count too, or text that starts with '= would lose its own on the way back.
_FORMULA = re.compile(r"[\s']*[=+\-@]")
Required = Sequence[str | tuple[str, ...]]  # names of columns; any one name of a tuple will do


class NoHeader(InputError):
    """No line of the file has the required names."""


def read_text(path: str | Path) -> str:
    """A file in UTF-8, UTF-16 or Windows' cp1252, with each line ended by a newline."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a table.")
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if data.startswith(_OLD_WORKBOOK):
        raise InputError(f"{path} is an old .xls workbook. Save it as .xlsx, or as 'CSV UTF-8'.")
    # Tables are not prose. Judged by a sample of one byte, an encoding wins by decoding the file, not by its looks.
    match = from_bytes(
        data, cp_isolation=ENCODINGS, steps=1, chunk_size=1, threshold=100, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text that can be read. Save it as UTF-8 ('CSV UTF-8') or as .xlsx.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def find_header(top: list[str], required: Required, path: str | Path) -> tuple[int, str]:
    """The header's position among the `top` lines, and the delimiter that splits it into the most names."""
    choices = [(name,) if isinstance(name, str) else name for name in required]
    nearest: tuple[tuple[int, int], int, list[str], list[str]] | None = None
    for start in range(len(top)):
        if top[start].lower().lstrip('"').startswith("sep="):
            continue
        splits = {}
        for delimiter in ",;\t":
            try:
                cells = next(csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            splits[delimiter] = [name for cell in cells if (name := column_name(unescape(cell.strip())))]
        for delimiter, names in sorted(splits.items(), key=lambda split: -len(split[1])):
            if not any(name.strip(",;") for name in names):
                continue
            absent = [" or ".join(choice) for choice in choices if not set(choice) & set(names)]
            if not absent:
                return start, delimiter
            if nearest is None or (-len(absent), len(names)) > nearest[0]:
                nearest = (-len(absent), len(names)), start, names, absent
    if nearest is None:
        raise NoHeader(f"{path} is empty, or has no header in its first {HEADER_LINES} lines.")
    _, start, names, absent = nearest
    raise NoHeader(
        f"{path}, row {start + 1}: no column named {listing(absent)}. "
        f"Found {listing([name[:40] for name in names])}. Columns are separated by commas, semicolons or tabs."
    )


def text_rows(lines: Iterator[str], delimiter: str, first: int, path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    # Strict, or a quote left open would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if joined := "".join(cells):
                yield line, list(map(unescape, cells)) if "'" in joined else cells
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: {error}. Check that its quotes open and close whole cells.") from error


def column_name(cell: str) -> str:
    return "_".join(cell.lower().split())


def escape(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The csv module can leave a lone carriage return unquoted, which would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:].lstrip() if cell.startswith("'") and _FORMULA.match(cell) else cell
