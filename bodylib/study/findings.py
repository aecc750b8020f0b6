"""What a report's first page says of a run. Every figure in it is one row of `results.csv`."""

from typing import Any

import pandas as pd

from bodylib.errors import listing
from bodylib.study.settings import STUDY, notebooks
from bodylib.training.effort import Effort
from bodylib.views.text import metric_table, percent

COLUMNS = ["rank-1", "rank-5", "rank-10", "mAP", "AUC"]
Models = dict[str, dict[str, Any]]  # as `records.tested_models` gives them


def overall(results: pd.DataFrame, models: Models, protocol: str) -> pd.DataFrame:
    """Each model's rows for all the probes: from the notebook that added it, or else the first that reports it."""
    results = results[(results["protocol"] == protocol) & (results["condition"] == "all")]
    chosen = [results[:0]]
    for name, entry in models.items():
        if len(rows := results[results["model"] == name]):
            source = entry["notebook"] if entry["notebook"] in set(rows["notebook"]) else rows["notebook"].iloc[0]
            chosen.append(rows[rows["notebook"] == source])
    return pd.concat(chosen)


def models_table(rows: pd.DataFrame, models: Models) -> pd.DataFrame:
    """With what each model's training took. A rank that takes in the whole gallery is left out."""
    trivial = {f"rank-{rank}" for rank in (5, 10) if rank >= rows["gallery"].max()}
    known = {name: Effort(**entry["effort"]).cells() for name, entry in models.items() if entry.get("effort")}
    table = metric_table(rows[rows["metric"].isin(set(COLUMNS) - trivial)]).loc["all"]
    table = table.join(pd.DataFrame.from_dict(known, orient="index")).fillna("")
    return table.loc[:, (table != "").any()].reset_index()


def answer(results: pd.DataFrame, models: Models, protocol: str) -> list[str]:
    """The best model at rank 1, beside the next, the baseline and chance; and what is left to it by the body alone."""

    def first_ranks(protocol: str) -> pd.DataFrame:
        rows = overall(results, models, protocol).query("metric == 'rank-1'").dropna(subset="value")
        return rows.set_index("model").sort_values("value", ascending=False, kind="stable")

    if (ranks := first_ranks(protocol)).empty:
        return []
    name, best = ranks.index[0], ranks.iloc[0]
    said = [
        f"{'The highest score is from ' + name + ', which' if len(ranks) > 1 else 'The model ' + name} puts the right "
        f"person first for {_share(best)} of {best['probes']:,} probes, in a gallery of {best['gallery']:,} entries. "
        f"Chance is {percent(best['chance'])}%."
    ]
    if best["low"] <= best["chance"]:
        return [*said, "That is not clearly above chance."]
    if len(ranks) > 1 and ranks.index[1] != "untrained":
        said.append(f"Next comes {ranks.index[1]}, with {_share(ranks.iloc[1])}.")
    if "untrained" in ranks.index[1:]:
        said.append(f"An untrained network scores {_share(ranks.loc['untrained'])}.")
    whole, body = first_ranks("control-whole-picture"), first_ranks("control-body-only")
    if name in whole.index and name in body.index:
        when = (
            "in training and in the test" if "body only" in models[name].get("retrained", []) else "in the test alone"
        )
        said.append(
            f"With head and feet painted out {when}, {name} scores {_share(body.loc[name])} on "
            f"{body.loc[name, 'probes']:,} probes, where whole pictures give {_share(whole.loc[name])}."
        )
    return said


def _share(row: pd.Series) -> str:
    interval = "" if pd.isna(row["low"]) else f" ({percent(row['low'])} to {percent(row['high'])})"
    return f"{percent(row['value'])}%{interval}"


def is_limit(topic: str, note: str) -> bool:
    return topic in STUDY["limits"] and not note.count("(") == note.count("(passed)") > 0


def limits(data: str, models: Models) -> list[str]:
    """Those that no notebook's note gives."""
    said = ["Intervals are 95% ones, from resampling the test people. They leave out the luck of training."]
    if "(synthetic)" in data:
        said.insert(0, "The people are synthetic. This shows how the methods behave, not how they do on real people.")
    if short := [name for name, entry in models.items() if (entry.get("effort") or {}).get("underfitted")]:
        said.append(f"Underfitted, so longer training may do better: {listing(short, most=len(short))}.")
    return said


def explained(models: Models) -> dict[str, str]:
    """What each of the study's models in the run is, then the papers that those cite."""
    names = [name for name, entry in models.items() if entry["notebook"] in notebooks()]
    found = {
        name: text
        for name, text in STUDY["models"].items()
        if any(own.endswith(f" {name}") or own == name for own in names)
    }
    return found | {mark: paper for mark, paper in STUDY["papers"].items() if mark in "".join(found.values())}
