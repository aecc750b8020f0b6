"""The five claims of Myers et al. (2023), "Recognizing People by Body Shape Using Deep Networks of Images and Words",
tested on the scores at hand."""

from collections.abc import Sequence
from functools import cache
from math import log2
from typing import NamedTuple

import numpy as np
import pandas as pd

from bodylib.data.conditions import CLOSE, CONDITIONS, FAR, MIDDLE, UAV
from bodylib.metrics.bootstrap import draw, interval
from bodylib.metrics.columns import text
from bodylib.metrics.fusion import aligned
from bodylib.metrics.scores import Scores

ALL = "all"
SINGLES, MODELS = ("LCRIM", "NLCRIM"), ("LCRIM", "NLCRIM", "fused")
ERROR_RATE = 0.05  # of any wrong interval among all the comparisons
STATEMENTS = {
    1: "Overall, fusion beats both models, on the CMC and on the ROC.",
    2: "On the CMC, LCRIM beats NLCRIM at close range; NLCRIM beats LCRIM in the other three conditions.",
    3: "On the CMC, fusion beats both at close range and from the UAV (100% by rank 10), "
    "and at 100-300 m only beyond rank 10.",
    4: "370-600 m is the hardest condition, and there NLCRIM beats fusion on the CMC.",
    5: "On the ROC, fusion is best at close range and at 100-300 m; from the UAV, NLCRIM is.",
}


class Mean(NamedTuple):
    """The mean of some metrics over some models, in one condition."""

    models: tuple[str, ...]
    metrics: tuple[str, ...]
    condition: str


class Part(NamedTuple):
    """Some one of `higher` exceeds `lower`; or, with no `lower`, reaches 100%."""

    claim: int
    words: str
    higher: list[Mean]
    lower: Mean | None


def _beats(claim: int, winner: str, losers: Sequence[str], metric: str, *conditions: str) -> list[Part]:
    return [
        Part(claim, f"{winner} > {loser}, {metric}, {c}", [Mean((winner,), (metric,), c)], Mean((loser,), (metric,), c))
        for c in conditions
        for loser in losers
    ]


PARTS = [
    *_beats(1, "fused", SINGLES, "CMC", ALL),
    *_beats(1, "fused", SINGLES, "AUC", ALL),
    *_beats(2, "LCRIM", ["NLCRIM"], "CMC", CLOSE),
    *_beats(2, "NLCRIM", ["LCRIM"], "CMC", UAV, MIDDLE, FAR),
    *_beats(3, "fused", SINGLES, "CMC", CLOSE, UAV),
    Part(3, f"fused reaches 100%, rank-10, {UAV}", [Mean(("fused",), ("rank-10",), UAV)], None),
    *_beats(3, "fused", SINGLES, "rank-20", MIDDLE),
    Part(
        3,
        f"the better single model > fused, ranks 1 and 10, {MIDDLE}",
        [Mean((model,), ("rank-1", "rank-10"), MIDDLE) for model in SINGLES],
        Mean(("fused",), ("rank-1", "rank-10"), MIDDLE),
    ),
    *(
        Part(4, f"{c} > {FAR}, CMC, mean of the models", [Mean(MODELS, ("CMC",), c)], Mean(MODELS, ("CMC",), FAR))
        for c in (CLOSE, UAV, MIDDLE)
    ),
    *_beats(4, "NLCRIM", ["fused"], "CMC", FAR),
    *_beats(5, "fused", SINGLES, "AUC", CLOSE, MIDDLE),
    *_beats(5, "NLCRIM", ["LCRIM", "fused"], "AUC", UAV),
]


def judge_claims(
    lcrim: Scores, nlcrim: Scores, fused: Scores, *, resamples: int = 10_000, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The claims (claim, statement, verdict) and their parts (claim, part, difference, low, high, verdict).

    A part is supported if its interval lies above 0, contradicted if below, and otherwise undecided; it is not
    testable if `probes["condition"]` lacks what it needs. All intervals come from the same resampled people, and share
    an error rate of 5% (Bonferroni). At least 1,000 resamples are drawn.
    A claim is contradicted if any part is; otherwise it has the weakest verdict among its parts.
    """
    models = {"LCRIM": lcrim, "NLCRIM": aligned(lcrim, nlcrim), "fused": aligned(lcrim, fused)}
    labels = text(lcrim.probes["condition"]) if "condition" in lcrim.probes else np.full(len(lcrim.probes), "")
    masks = {ALL: np.ones(len(labels), dtype=bool)} | {c: labels == c for c in CONDITIONS}
    work = {(m, c): models[m].select(mask).evaluation for m in MODELS for c, mask in masks.items() if mask.any()}

    def terms(part: Part) -> list[tuple[str, str, str]]:
        means = [*part.higher, *([part.lower] if part.lower else [])]
        return [(model, metric, mean.condition) for mean in means for model in mean.models for metric in mean.metrics]

    testable = [p for p in PARTS if all((m, c) in work and not work[m, c].obstacle(k) for m, k, c in terms(p))]
    tail = ERROR_RATE / max(1, sum(len(part.higher) for part in testable)) / 2
    everyone = lcrim.evaluation.people
    weights = draw(len(everyone), max(resamples, 1000), seed)

    @cache
    def measure(mean: Mean) -> np.ndarray:
        """The value, followed by its resamples."""
        found = [work[model, mean.condition] for model in mean.models]
        theirs = weights[:, everyone.searchsorted(found[0].people)]
        return np.mean([np.append(w.value(k), w.resampled(k, theirs)) for w in found for k in mean.metrics], axis=0)

    def judge(part: Part) -> tuple[float, float, float, str]:
        if part not in testable:
            return np.nan, np.nan, np.nan, "not testable"
        people = min(work[model, condition].mated_people for model, _, condition in terms(part))
        gaps = [measure(mean) - (measure(part.lower) if part.lower else 1) for mean in part.higher]
        ends = [(gap[0], *interval(gap[0], gap[1:], people, level=1 - 2 * tail, lowest=-1)) for gap in gaps]
        difference, low, high = np.max(ends, axis=0)
        holds = low > 1e-12 if part.lower else difference == 0
        verdict = "supported" if holds else "contradicted" if high < -1e-12 else "undecided"
        # With fewer people than this, even all of them agreeing is likelier by chance than the level allows.
        return difference, low, high if part.lower else min(high, 0), verdict if people >= -log2(tail) else "undecided"

    rows = [(part.claim, part.words, *judge(part)) for part in PARTS]
    parts = pd.DataFrame(rows, columns=["claim", "part", "difference", "low", "high", "verdict"])
    precedence = ["contradicted", "not testable", "undecided", "supported"]
    verdicts = parts.groupby("claim")["verdict"].agg(lambda found: min(found, key=precedence.index))
    claims = pd.DataFrame(
        {"claim": list(STATEMENTS), "statement": list(STATEMENTS.values()), "verdict": list(verdicts)}
    )
    return claims, parts
