"""Several models' results in one table, overall and by condition."""

from collections.abc import Collection
from itertools import count
from typing import Any

import pandas as pd

from bodylib.metrics.columns import groups
from bodylib.metrics.scores import Scores


def by_condition(scores: Scores, by: str = "condition") -> dict[str, Scores]:
    """All the probes, then those of each value of the column `by` if there are several."""
    parts, named = groups(scores.probes, by) if by in scores.probes else [], {"all": scores}
    for value, mask in parts if len(parts) > 1 else []:
        named[unused("unknown" if pd.isna(value) else str(value), named)] = scores.select(mask)
    return named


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


def stack(tables: dict[Any, pd.DataFrame], column: str = "protocol") -> pd.DataFrame:
    """One table under another, with a column for their names."""
    return pd.concat([table.assign(**{column: name}) for name, table in tables.items()], ignore_index=True)
