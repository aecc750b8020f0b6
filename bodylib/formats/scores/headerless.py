"""Text files with no header, as PyEER has them: lists of scores, and `probe gallery score` with its true pairs."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables import numbers, read_table, read_text

_HEADER = re.compile(r'(?im)(?:^|[,;\t])[ "]*(score|distance)[ "]*(?:$|[,;\t])')


def read_list(path: Path) -> tuple[np.ndarray, bool]:
    """The last field of each line or else a table's `score` or `distance` column, and whether it was `distance`."""
    text = read_text(path)
    if column := max((name.lower() for name in _HEADER.findall(text[:5000])), default=""):
        table = read_table(path, required=[column])
    else:
        column, table = "score", _fields(text, path)
        if table.shape[1] > 1 and (len(table) == 1 or re.fullmatch(r"-?\d*[.,]\d[\de+-]*[,;]?", table.iloc[0, -2])):
            raise InputError(f"{path}, row {table.index[0]}: there seem to be several scores. Give one a line.")
        table = table.rename(columns={table.columns[-1]: column})
    for line, label in table.iloc[-5:, 0].items():
        if re.fullmatch(r"(?i)(total|sum|mean|average):?", label):
            raise InputError(f"{path}, row {line}: {label!r} is not a pair's score. Remove that row.")
    values = numbers(table, column, path)
    if values.hasnans:
        raise InputError(f"{path}, row {values.isna().idxmax()}: there is no {column}.")
    return values.to_numpy(), column == "distance"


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


def _fields(text: str, path: Path, width: int = 0) -> pd.DataFrame:
    """Lines split at spaces and tabs, indexed by line number. All have `width` fields, or as many as the first."""
    lines, cells = [], []
    for line, row in enumerate(map(str.split, text.splitlines()), 1):
        if row and not row[0].startswith("#"):
            if len(row) != (width := width or len(row)):
                raise InputError(f"{path}, row {line}: {len(row)} fields, not {width}. Start any title with #.")
            lines.append(line)
            cells.extend(row)
    if not lines:
        raise InputError(f"{path} is empty.")
    return pd.DataFrame(np.array(cells, dtype=object).reshape(-1, width), index=lines, dtype=str)
