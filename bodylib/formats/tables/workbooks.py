"""Excel workbooks as rows of cells."""

import re
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from bodylib.errors import InputError, listing
from bodylib.formats.tables.text import HEADER_LINES, Required, find_header, unescape

MAX_UNPACKED, MAX_CELLS = 200_000_000, 10_000_000  # of a workbook


def workbook_rows(path: str | Path, required: Required) -> list[tuple[int, list[str]]]:
    """As `text_rows`, from the header down, for the one visible sheet that has the header."""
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
                    found.append((sheet, find_header(lines, required, f"{path}, sheet {sheet.title}")[0] + 1))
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
    return text.removesuffix(" 00:00:00") if cell.data_type == "d" else unescape(text.strip())
