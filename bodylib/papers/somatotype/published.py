"""The somatotype paper's published figures, set beside a run's with a word on how the two differ."""

import re

import pandas as pd

from bodylib.data.cards import read_card
from bodylib.errors import listing
from bodylib.files import shipped
from bodylib.views.text import percent

REAL_SETS = ["cuhk03", "raid", "market1501", "rgbd-id"]


def where_to_get(dataset: str) -> str:
    if dataset == "unified":
        return "It is drawn from the others."
    return read_card(shipped("data_manifests") / f"{dataset}.yml")["source"]


def beside(ours: dict[str, tuple[pd.DataFrame, str]], names: list[str], columns: dict[str, str]) -> pd.DataFrame:
    """For each of the paper's `names`, a row of its figures and a row of ours, in percent.

    `ours` has, for those that were run, rows of results and a sentence on how data and protocol compare.
    `columns` pairs the paper's columns, such as "siamese mAP", with the metric of ours to put under each.
    """
    paper = pd.read_csv(shipped("data_manifests") / "somatotype-paper.csv", index_col="dataset", dtype=str)
    rows = {}
    for name in names:
        rows[name, "the paper's"] = [*paper.loc[name, list(columns)].fillna("–"), ""]
        if name not in ours:
            rows[name, "this run's"] = [*"–" * len(columns), f"Not run. {where_to_get(name)}"]
            continue
        results, remark = ours[name]
        found = results.query("condition == 'all'").set_index(["model", "metric"])[["value", "low", "high"]]
        cells = [percent(*found.loc[(column.split()[0], metric)]) for column, metric in columns.items()]
        rows[name, "this run's"] = [*cells, remark]
    # What the paper calls mAP is not ours, so neither row may pass for it.
    headings = [
        f'{name.split()[0]} "mAP"; ours is pair AP' if kind == "pair-AP" else name for name, kind in columns.items()
    ]
    index = pd.MultiIndex.from_tuples(rows, names=["data", "whose"])
    return pd.DataFrame(rows.values(), index, [*headings, "how they compare"])


def real_sets(results: pd.DataFrame, sources: list[str], columns: dict[str, str]) -> pd.DataFrame:
    """`beside`, for the four real sets and the Unified set, which this run drew from `sources`."""
    ours = {}
    remarks = {
        "enrolled-random": "The paper does not say which pictures it held back; these are drawn at random.",
        "enrolled-given": "The split is the dataset's own.",
    }
    for protocol, remark in remarks.items():
        for dataset, rows in results[results["protocol"] == protocol].groupby("dataset"):
            variant = f"Another release of it, {dataset}" if str(dataset).startswith("cuhk03-") else "The same dataset"
            ours[re.sub("^cuhk03-.*", "cuhk03", dataset)] = rows, f"{variant}, with this run's settings. {remark}"
    same = set(sources) == set(REAL_SETS)
    remark = "The same four sources, drawn anew." if same else f"Not comparable: this one is from {listing(sources)}."
    if sources:
        ours["unified"] = results[results["protocol"] == "unified"], remark
    return beside(ours, [*REAL_SETS, "unified"], columns)
