"""Text files with no header: lists of scores, PyEER's searches with their true pairs, and columns given by number."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables import Layout, read_text

NAME_IT = "Say which field is the score, by its number: --column score=N"


def read_list(path: Path) -> pd.DataFrame:
    """The fields of each line, of which the last is the `score` unless it may be something else."""
    table = _fields(read_text(path), path)
    last, where = table.iloc[:, -1], f"{path}, row {table.index[0]}"
    if table.shape[1] > 1:
        if len(table) == 1 or re.fullmatch(r"-?\d*[.,]\d[\de+-]*[,;]?", table.iloc[0, -2]):
            raise InputError(f"{where}: there seem to be several scores. Give one a line. {NAME_IT}.")
        if last.nunique() == 1 or last.isin(["-1", "0", "1"]).all():
            raise InputError(f"{where}: the last field looks like a label. {NAME_IT}.")
    elif last.str.fullmatch(r"\d+,\d+").all() and not last.str.startswith("0,").all():
        remedy = "If one, write it with a decimal point; if two, give --column score=2"
        raise InputError(f"{where}: {last.iloc[0]!r} may be one number or two. {remedy}.")
    return table.rename(columns={last.name: "score"})


def read_numbered(path: Path, layout: Layout) -> pd.DataFrame:
    """Fields between spaces, commas or semicolons, which the layout names by their numbers from 1."""
    text = read_text(path)
    first = next((line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")), "")
    separator = ";" if ";" in first else None
    if not separator and "," in first and not re.search(r"[^,]\s", first):
        separator = ","
    return layout.apply(_fields(text, path, separator=separator), path)


def read_searches(path: Path, true_pairs: Path) -> pd.DataFrame:
    """The table of our long CSV. A person is named after their first gallery entry; a probe in no pair is unmated."""
    table, pairs = _fields(read_text(path), path, 3), _fields(read_text(true_pairs), true_pairs, 2).drop_duplicates()
    table.columns, pairs.columns = ["probe", "gallery", "score"], ["probe", "gallery"]
    person = pairs.groupby("probe")["gallery"].transform("min")
    for side in ("probe", "gallery"):
        if len(absent := pairs.loc[~pairs[side].isin(table[side]), side]):
            raise InputError(f"{true_pairs}, row {absent.index[0]}: {path} has no {side} {listing(list(absent))}.")
        known = table[side].map(person.groupby(pairs[side]).min())
        table[f"{side}_identity"] = known.fillna(f"unpaired {side} " + table[side])
    same = table.loc[table["probe_identity"] == table["gallery_identity"], ["probe", "gallery"]]
    if len(odd := pd.concat([same.drop_duplicates(), pairs]).drop_duplicates(keep=False)):
        raise InputError(
            f"{true_pairs}: probes that share a mate must share all their mates, and each mate needs a score. "
            f"Check the pairs {listing(list(odd['probe'] + ' ' + odd['gallery']))}."
        )
    return table


def _fields(text: str, path: Path, width: int = 0, separator: str | None = None) -> pd.DataFrame:
    """Split lines, indexed by line number, in columns named from 1. All have `width` fields, or the first's."""
    lines: list[int] = []
    cells: list[str] = []
    for line, whole in enumerate(map(str.strip, text.splitlines()), 1):
        if whole and not whole.startswith("#"):
            row = whole.split(separator)
            if len(row) != (width := width or len(row)):
                raise InputError(f"{path}, row {line}: {len(row)} fields, not {width}. Start any title with #.")
            lines.append(line)
            cells.extend(map(str.strip, row))
    if not lines:
        raise InputError(f"{path} is empty.")
    grid = np.array(cells, dtype=object).reshape(-1, width)
    table = pd.DataFrame(grid, index=lines, columns=[str(number + 1) for number in range(width)], dtype=str)
    table.attrs["delimiter"] = separator or " "
    return table
