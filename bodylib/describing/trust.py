"""Which of a model's words can be trusted: those that are true of rendered people, and stay with real ones."""

from typing import Any

import numpy as np
import pandas as pd

from bodylib.cache.store import stage
from bodylib.cohort import OPINION_WORDS, render_cohort
from bodylib.cohort.words import true_words
from bodylib.data.manifest import join_manifests
from bodylib.data.ratings import average_ratings
from bodylib.describing.image_text import ImageText
from bodylib.describing.raters import model_ratings, split_looks
from bodylib.training.hardware import Hardware

ENOUGH = 0.5  # the correlation that a word needs
TRUTH = "true of renders (synthetic)"
VALIDATION, TEST, TRAINING = 2, 3, 4  # seeds of rendered people. Further training sets take the next ones


def rendered_people(people: int, *, outfits: int, seed: int, **options: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A still of each of their outfits, and people x true words, in standard deviations among them."""
    options |= dict.fromkeys(["train_people", "test_people", "distractors", "unmated"], 0)
    folder = stage(render_cohort, seed=seed, rated_people=people, rated_outfits=outfits, rated_stills=1, **options)
    bodies = pd.read_csv(folder / "measurements.csv", index_col="identity").select_dtypes("number")
    return join_manifests([folder / "rated.csv"]), true_words(bodies, bodies).drop(columns=list(OPINION_WORDS))


def sexes(rows: pd.DataFrame, model: ImageText, hardware: Hardware) -> pd.Series:
    """Each person's `sex`. If the rows have no such column, it is model-labelled from all their pictures."""
    if "sex" in rows:
        return rows.groupby("identity")["sex"].first()
    features = model.features(rows, hardware)
    return (features.groupby(rows["identity"]).mean() @ model.phrases(["female", "male"])).idxmax(axis=1)


def correlations(first: pd.DataFrame, second: pd.DataFrame, groups: pd.Series | None = None) -> pd.DataFrame:
    """A row a word of two people x words tables: Pearson's r as `value`, with Fisher's 95% interval.

    With `groups`, each group's mean is taken off first, so that telling the groups apart earns nothing.
    """
    rows = {}
    for word in first.columns.intersection(second.columns, sort=False):
        pairs = pd.DataFrame({"a": first[word], "b": second[word], "group": 0 if groups is None else groups}).dropna()
        centred = pairs[["a", "b"]] - pairs.groupby("group").transform("mean")
        freedom = len(pairs) - pairs["group"].nunique() - 2
        if freedom > 0:
            z = np.arctanh(np.clip(centred.corr().loc["a", "b"], -1 + 1e-12, 1 - 1e-12))
            rows[word] = np.tanh(z + np.array([0, -1.96, 1.96]) / np.sqrt(freedom))
        else:
            rows[word] = np.full(3, np.nan)
    return pd.DataFrame.from_dict(rows, "index", columns=["value", "low", "high"]).rename_axis("word").reset_index()


def check(name: str, first: pd.DataFrame, second: pd.DataFrame, sex: pd.Series | None) -> pd.DataFrame:
    """Rows of check, people, word, value, low and high: the `correlations` over "all", and "within each sex"."""
    tables = {(name, "all"): correlations(first, second)}
    if sex is not None:
        tables[name, "within each sex"] = correlations(first, second, sex)
    return pd.concat(tables, names=["check", "people"]).reset_index(["check", "people"]).reset_index(drop=True)


def rater_checks(
    model: ImageText, ratings: pd.DataFrame, rated: pd.DataFrame | None, hardware: Hardware, *, people: int
) -> pd.DataFrame:
    """Two `check`s on a model's ratings: the truth of so many rendered `people`, and one look against the other.

    `rated` are a few pictures of each rated person, which give their sex.
    """
    renders, truth = rendered_people(people, outfits=2, seed=VALIDATION)
    across, first, second = split_looks(ratings)
    judged = average_ratings(model_ratings(model, renders.assign(look="both"), list(first), hardware))
    true = check(TRUTH, judged, truth, sexes(renders, model, hardware))
    steady = check(f"across {across}s", first, second, None if rated is None else sexes(rated, model, hardware))
    return pd.concat([true, steady], ignore_index=True)


def trusted(checks: pd.DataFrame) -> list[str]:
    """The words that reach `ENOUGH` in every check, and within each sex are above zero by their whole interval."""
    passed = (checks["value"] >= ENOUGH).where(checks["people"] == "all", checks["low"] > 0)
    counts = passed.groupby(checks["word"], sort=False).sum()
    return list(counts.index[counts == checks.groupby(["check", "people"]).ngroups])
