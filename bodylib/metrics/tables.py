"""Several models' results in one table, overall and by condition."""

import pandas as pd

from bodylib.metrics.columns import groups
from bodylib.metrics.scores import Scores


def by_condition(scores: Scores) -> dict[str, Scores]:
    """All the probes, then those of each condition if there are several."""
    parts = list(groups(scores.probes, "condition")) if "condition" in scores.probes else []
    named = {"unknown" if pd.isna(name) else str(name): scores._group(mask) for name, mask in parts}
    return {"all": scores} | (named if len(named) > 1 else {})


def summarise(models: dict[str, Scores], *, resamples: int, conditions: bool = False) -> pd.DataFrame:
    """Each model's `summary`, with columns for the model and the condition."""
    tables = [
        part.summary(resamples=resamples).assign(model=model, condition=condition)
        for model, scores in models.items()
        for condition, part in (by_condition(scores) if conditions else {"all": scores}).items()
    ]
    return pd.concat(tables, ignore_index=True)
