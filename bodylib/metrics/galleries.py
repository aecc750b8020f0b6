"""Several galleries that are searched apart, such as one for each view, as one `Scores`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bodylib.metrics.columns import flag, text
from bodylib.metrics.pairs import BETWEEN, Rule
from bodylib.metrics.pooling import merged

Searched = dict[str, tuple[np.ndarray, np.ndarray]]  # for each gallery's name, its probes' positions and its entries'


@dataclass(frozen=True)
class Galleries:
    """A row for each probe and gallery that it searches, and a column for each person's first entry, second, and so on.

    So a mean over rows is a mean over searches. A row names its gallery in `searched`, and a column names the
    galleries that have no such entry in `absent_from`.
    """

    searched: Searched
    probes: pd.DataFrame
    gallery: pd.DataFrame
    columns: list[np.ndarray]  # for each gallery, the column of each of its entries

    @classmethod
    def of(cls, searched: Searched, probes: pd.DataFrame, gallery: pd.DataFrame, rules: Rule) -> Galleries:
        """From the tables of all probes and entries. `rules` are the columns of `exclude` and `require`."""
        rows = pd.concat([probes.iloc[own].assign(searched=name) for name, (own, _) in searched.items()])
        rows["id"] = rows["id"] + " in " + rows["searched"]
        entries = pd.concat([gallery.iloc[own].assign(searched=name) for name, (_, own) in searched.items()])
        entries = entries.reset_index(drop=True)
        # Entries share a column only if every metric treats them alike.
        alike = [text(entries[column]) for column in ("identity", *rules)]
        alike += [flag(entries, "distractor"), flag(entries, "failed")]
        place = entries["id"].groupby([*alike, entries["searched"]]).rank(method="first")
        column = entries.groupby([*alike, place]).ngroup().to_numpy()
        table = merged(entries.drop(columns="searched"), column)
        table["id"] = table["identity"] + " #" + (table.groupby("identity").cumcount() + 1).astype(str)
        present = entries["searched"].groupby(column).agg(set)
        table["absent_from"] = [BETWEEN.join(name for name in searched if name not in own) for own in present]
        columns = [column[entries["searched"] == name] for name in searched]
        return cls(searched, rows.reset_index(drop=True), table, columns)

    def matrix(self, score: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """`score` gives the scores of some probes and entries, by position. An absent entry gets the lowest score."""
        parts = [score(*positions) for positions in self.searched.values()]
        lowest = min(part.min(where=np.isfinite(part), initial=0) for part in parts)
        matrix, start = np.full((len(self.probes), len(self.gallery)), lowest, np.float32), 0
        for part, columns in zip(parts, self.columns, strict=True):
            matrix[start : start + len(part), columns] = part
            start += len(part)
        return matrix
