"""One file of ratings as a row a cell, whichever of its columns hold the people and the words."""

import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.surveys.scales import plain, split_answer
from bodylib.formats.tables import Layout, NoHeader, column_name, read_table, read_text
from bodylib.formats.tables.text import HEADER_LINES, find_header, text_rows
from bodylib.formats.tables.workbooks import workbook_rows

KEYS = ["identity", "rater", "word"]


def read_cells(
    path: Path, layout: Layout, pattern: str, labels: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The cells that may be answers, the table that they came from, and what was passed over.

    A cell has a row, column, identity, rater, word and text. Its text is split into a number and a label.
    """
    splitters = _splitters(pattern)
    in_names = splitters[0].groupindex if pattern else {}
    required = [layout.theirs(key) for key in ("identity", "rater") if key not in in_names]
    try:
        table = read_table(path, required=required)
    except NoHeader as error:
        remedy = "Give other names in `columns`, and a `pattern` if the columns' names hold the people."
        raise NoHeader(f"{error} {remedy}") from None
    said = list(table.attrs["passed over"])
    # Under its header, Qualtrics puts a row of questions and a row of import ids. They go before `keep` counts rows.
    extra = table.head(2).map(lambda cell: bool(re.match(r"""Start Date$|\{["']ImportId""", cell))).any(axis=1)
    if extra.any():
        said.append(f"{path.name}: passed over Qualtrics' header rows, down to row {extra[extra].index[-1]}.")
        table = table[table.index > extra[extra].index[-1]]
    table = layout.apply(table, path)
    said += table.attrs["passed over"]
    if both := [key for key in in_names if key in table]:
        raise InputError(f"{path} has a column for the {listing(both)}, so `pattern` cannot name that too.")

    free = [name for name in table if name not in [*KEYS, *map(column_name, layout.keep)]]
    if pattern:
        # Names of people keep their case and spaces, which `read_table` takes from a header.
        written = {column_name(cell): cell for cell in _header(path, required)}
        held = {name: parts for name in free if (parts := _split(written.get(name, name), splitters, path))}
        if not held:
            found = listing([written.get(name, name) for name in free])
            raise InputError(f"{path}: `pattern` {pattern!r} fits none of the columns {found}.")
    elif "word" in table:
        held = {"rating": {}} if "rating" in table else {}
    else:
        held = {name: {"word": name} for name in free}
    if not held or ("word" not in table and "word" not in next(iter(held.values()))):
        raise InputError(
            f"{path} needs a column for each word, or columns named word and rating (`columns` gives their names), "
            "or a `pattern` that finds the words in the columns' names."
        )

    keys = table.filter(KEYS)
    cells = pd.concat(keys.assign(**parts, column=name, text=table[name]) for name, parts in held.items())
    cells = cells.reset_index(names="row").assign(delimiter=table.attrs["delimiter"])
    cells["word"] = cells["word"].map({word: plain(word) for word in cells["word"].unique()})
    for key in ("identity", "rater"):
        cells[key] = cells[key].map({name: unicodedata.normalize("NFC", name) for name in cells[key].unique()})
    split = {text: split_answer(text, labels) for text in cells["text"].unique()}
    cells = cells.join(pd.DataFrame(list(split.values()), list(split), ["number", "label"], dtype=str), on="text")
    return cells.assign(given=(cells["number"] != "") | (cells["label"] != "")), table, said


def _splitters(pattern: str) -> list[re.Pattern[str]]:
    """A regular expression as it is; a template as two, which put a split as early and as late as it can go."""
    if "(?P<" in pattern:
        forms = [pattern]
    else:
        parts = re.split(r"\{(\w+)\}", pattern)  # text and names in turn
        forms = [
            "".join(f"(?P<{part}>{run})" if at % 2 else re.escape(part) for at, part in enumerate(parts))
            for run in (".+?", ".+")
        ]
    try:
        splitters = [re.compile(form, re.IGNORECASE) for form in forms]
    except re.error as error:
        raise InputError(f"`pattern` {pattern!r} cannot be read: {error}.") from None
    if pattern and not set() < set(splitters[0].groupindex) <= {"identity", "word"}:
        raise InputError(f"`pattern` names identity, word or both, as in '{{identity}}_{{word}}', not {pattern!r}.")
    return splitters


def _split(name: str, splitters: list[re.Pattern[str]], path: Path) -> dict[str, str]:
    found = [match.groupdict("") for splitter in splitters if (match := splitter.fullmatch(name))]
    if found and found[0] != found[-1]:
        raise InputError(
            f"{path}: `pattern` splits the column {name!r} in more than one way. "
            "Give a regular expression, such as '(?P<identity>[^_]+)_(?P<word>.+)'."
        )
    return {key: part.strip() for key, part in found[0].items()} if found else {}


def _header(path: Path, required: list[str]) -> list[str]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return workbook_rows(path, required)[0][1]
    top = list(islice(io.StringIO(read_text(path), newline=""), HEADER_LINES))
    start, delimiter = find_header(top, required, path)
    return next(text_rows(iter(top[start:]), delimiter, start + 1, path))[1]
