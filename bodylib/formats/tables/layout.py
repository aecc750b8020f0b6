"""Other people's names: which column is which, which codes mean no answer, and which rows to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables.text import column_name


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a table that was not written for bodylib. Manifests, ratings and scores all take these three.

    `columns` maps our names to the file's, as in `{"identity": "subject"}`. A cell that holds one of the `missing`
    codes is empty. `keep` maps the file's columns to the values that a row must have, as in `{"type": ["body"]}`.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[object] = ()
    keep: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (isinstance(self.columns, Mapping) and isinstance(self.keep, Mapping)):
            raise InputError("columns and keep each map names to values, as in {identity: subject}.")

    def theirs(self, name: str) -> str:
        """What the file calls one of our columns."""
        return next((column_name(str(v)) for k, v in self.columns.items() if column_name(k) == name), name)

    def apply(self, table: pd.DataFrame, path: str | Path) -> pd.DataFrame:
        """A table of text in our terms. `attrs["passed over"]` has a sentence for whatever this removed."""
        names = {self.theirs(column_name(ours)): column_name(ours) for ours in self.columns}
        if absent := [name for name in [*names, *map(column_name, self.keep)] if name not in table]:
            raise InputError(f"{path} has no column named {listing(absent)}. Found {listing(list(table), most=30)}.")
        said = []
        for column, values in self.keep.items():
            kept = _among(table[column_name(column)], values)
            if not kept.any():
                found = listing(list(table[column_name(column)].unique()))
                raise InputError(f"{path}: no row has {column} {listing(_texts(values))}. Found {found}.")
            said.append(f"{(~kept).sum():,} rows whose {column} is not {listing(_texts(values), separator=' or ')}")
            table = table[kept]
        displaced = {name: f"own_{name}" for name in names.values() if name in table and name not in names}
        table = table.rename(columns=displaced | names)
        if self.missing:
            # A person or a file may really be called 99.
            answers = [name for name in table if not name.endswith(("identity", "rater", "path", "probe", "gallery"))]
            coded = table[answers].apply(_among, values=self.missing).reindex(columns=list(table), fill_value=False)
            said.append(f"{coded.to_numpy().sum():,} cells coded {listing(_texts(self.missing), separator=' or ')}")
            table = table.mask(coded, "")
        table.attrs["passed over"] = [f"{Path(path).name}: passed over {what}." for what in said]
        return table


def _texts(values: object) -> list[str]:
    return [str(value) for value in (values if isinstance(values, list | tuple | set) else [values])]


def _among(cells: pd.Series, values: object) -> pd.Series:
    """In any letter case, and with 99.0 the same as 99."""
    wanted = pd.Series(_texts(values), dtype=str)
    as_numbers = pd.to_numeric(cells, errors="coerce").isin(pd.to_numeric(wanted, errors="coerce").dropna())
    return cells.str.casefold().isin(wanted.str.casefold()) | as_numbers
