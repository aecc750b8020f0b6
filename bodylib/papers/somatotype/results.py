"""The somatotype networks' decisions, as rows of `results.csv`."""

import pandas as pd
from scipy.special import logit

from bodylib.metrics import Scores, stack, summarise, verification

THRESHOLD = {"0.7": float(logit(0.7))}  # the paper's for both networks, by its name and as log-odds


def as_results(tables: dict[str, pd.DataFrame], model: str, dataset: str) -> pd.DataFrame:
    """A model's rows, from a table for each protocol. The Unified set is a dataset of its own."""
    rows = stack(tables).assign(model=model)
    rows["dataset"] = ["unified" if name.startswith("unified") else dataset for name in rows["protocol"]]
    return rows if "condition" in rows else rows.assign(condition="all")


def grid_results(ranked: dict[str, Scores], pairs: dict[str, Scores], *, resamples: int) -> pd.DataFrame:
    """Ranks from each model's `ranked` scores; accuracy at 0.7, AUC and EER from its scores of `pairs`."""
    decided = {name: verification(scores, THRESHOLD, resamples=resamples) for name, scores in pairs.items()}
    tables = [
        summarise(ranked, resamples=resamples).query("metric.str.match('rank|mAP')"),
        summarise(pairs, resamples=resamples).query("metric in ['AUC', 'EER']"),
        stack(decided, "model").assign(condition="all"),
    ]
    return pd.concat(tables)
