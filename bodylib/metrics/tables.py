"""Several models' results in one table, overall and by condition."""

from collections.abc import Callable, Collection
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from bodylib.metrics.columns import groups
from bodylib.metrics.scores import Scores


def masks(probes: pd.DataFrame, by: str, label: Callable[[Any], str] = str) -> dict[str, np.ndarray]:
    """All the probes, then those of each value of the column `by` if they have it, under the value's `label`."""
    named = {"all": np.ones(len(probes), bool)}
    for value, mask in groups(probes, by) if by in probes else []:
        named[unused("unknown" if pd.isna(value) else label(value), named)] = mask
    return named


def by_condition(scores: Scores, by: str = "condition") -> dict[str, Scores]:
    """All the probes, then those of each value of the column `by` if there are several."""
    named = masks(scores.probes, by)
    return {name: scores.select(mask) for name, mask in named.items()} if len(named) > 2 else {"all": scores}


def unused(name: str, taken: Collection[str]) -> str:
    """The name, with a number after it if it is taken."""
    return next(new for n in count(1) if (new := name if n == 1 else f"{name} ({n})") not in taken)


def summarise(
    models: dict[str, Scores], *, resamples: int, conditions: bool = False, by: str = "condition"
) -> pd.DataFrame:
    """Each model's `summary`, with columns for the model and the condition."""
    tables = [
        part.summary(resamples=resamples).assign(model=model, condition=condition)
        for model, scores in models.items()
        for condition, part in (by_condition(scores, by) if conditions else {"all": scores}).items()
    ]
    return pd.concat(tables, ignore_index=True)


def stack(tables: dict[Any, pd.DataFrame], column: str | list[str] = "protocol") -> pd.DataFrame:
    """One table under another, with a column for their names; or several, for names that are tuples."""
    named = {
        name: {column: name} if isinstance(column, str) else dict(zip(column, name, strict=True)) for name in tables
    }
    return pd.concat([table.assign(**named[name]) for name, table in tables.items()], ignore_index=True)
