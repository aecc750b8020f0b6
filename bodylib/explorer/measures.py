"""What the explorer shows, worked out by `Scores` and remembered, so that a control pays only for what it changes."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from bodylib.explorer.subsets import MAX_RANK, panel_masks, probe_names, stored, thinned
from bodylib.metrics import Scores, fuse, standardised
from bodylib.metrics.evaluation import METRICS, parse
from bodylib.metrics.tables import unused

QUICK_RESAMPLES = 200
ROC = METRICS[6:10]
VIEWS = {"CMC": METRICS[:6], "ROC": ROC, "DET": ROC, "open-set": METRICS[10:], "histograms": ROC[:2]}


@dataclass(frozen=True)
class Choice:
    """The state of the controls."""

    view: str
    models: tuple[str, ...]
    by: str
    groups: tuple[str, ...]
    ranks: tuple[int, int]
    size: int
    weight: float
    threshold: float
    bands: bool


class Measures:
    """The models, and the fusion of a `pair` of them in the same order, which are z-scored first unless `raw`."""

    def __init__(
        self, models: dict[str, Scores], label: str, *, pair: tuple[str, ...], raw: bool, seed: int, resamples: int
    ) -> None:
        self.label, self.pair, self.raw, self.seed, self.resamples = label, pair, raw, seed, resamples
        self.fused = unused("fused", models) if pair else None
        self.given = models | ({self.fused: models[pair[0]]} if self.fused else {})  # for their tables
        self.largest = max(len(scores.gallery) for scores in models.values())
        self.last_rank = min(self.largest, MAX_RANK)
        self.masks = cache(lambda name, by: panel_masks(self.given[name].probes, by))
        self.names = cache(lambda name: probe_names(self.given[name].probes))
        self._stored = cache(lambda name: stored(models[name]))
        self._scaled = cache(lambda name: self._stored(name) if raw else standardised(self._stored(name)))
        pairs = max(len(scores.probes) * len(scores.gallery) for scores in models.values())
        self._whole = lru_cache(len(self.given) + 1 + min(10**7 // pairs, 50))(self._make)  # each is a matrix
        self._measured, self.span = lru_cache(2000)(self._measure), cache(self._span)

    def scores(self, name: str, choice: Choice) -> Scores:
        return self._whole(*self._key(name, choice))

    def results(
        self, choice: Choice, *, final: bool = False
    ) -> tuple[dict[str, dict[str, pd.DataFrame]], pd.DataFrame]:
        """Each group's curve for each model, and the table's rows. If `final`, every metric has its interval."""
        curves: dict[str, dict[str, pd.DataFrame]] = {}
        view, rows = choice.view.replace("DET", "ROC"), []
        last = max(choice.ranks[1], 20) if view == "CMC" else 0
        for group in choice.groups:
            for name in (name for name in choice.models if group in self.masks(name, choice.by)):
                key = self._key(name, choice), choice.by, group
                curve, found, sizes = self._measured(key, view, last, self.draws(choice, final), final)
                rates = self._part(*key).at_threshold(choice.threshold).items()
                found = found + [{"metric": rate, "value": value} for rate, value in rates]
                rows += [{"group": group, "model": name, **sizes, **row} for row in found]
                curves.setdefault(group, {})[name] = curve
        return curves, pd.DataFrame(rows)

    def draws(self, choice: Choice, final: bool) -> int:
        if not choice.bands:
            return 0
        return self.resamples if final or choice.view == "CMC" else min(self.resamples, QUICK_RESAMPLES)

    def _key(self, name: str, choice: Choice) -> tuple[str, float | None, int | None]:
        smaller = choice.size < len(self.given[name].gallery)
        return name, choice.weight if name == self.fused else None, choice.size if smaller else None

    def _make(self, name: str, weight: float | None, size: int | None) -> Scores:
        if size:
            whole = self._whole(name, weight, None) if name == self.fused else self._stored(name)
            return thinned(whole, size, self.seed)
        return self._stored(name) if weight is None else fuse(*map(self._scaled, self.pair), weight=weight)

    def _part(self, key: tuple[str, float | None, int | None], by: str, group: str) -> Scores:
        return self._whole(*key).select(self.masks(key[0], by)[group])

    def _span(self, name: str) -> tuple[float, float]:
        """The least and greatest score, at any weight."""
        ends = []
        for scores in map(self._scaled, self.pair) if name == self.fused else [self._stored(name)]:
            work = scores.evaluation
            failures = work.failed.any() or work.failed_entries.any()
            sound = scores.matrix[np.ix_(~work.failed, ~work.failed_entries)] if failures else scores.matrix
            ends += [float(sound.min()), float(sound.max())]
        return min(ends), max(ends)

    def _measure(self, key: tuple, view: str, last: int, draws: int, final: bool) -> tuple[pd.DataFrame, list, dict]:
        scores, (name, _, size) = self._part(*key), key[0]
        work = scores.evaluation
        if view == "histograms":
            edges = np.histogram_bin_edges([], 60, self.span(name))
            others = sum(np.histogram(block, 60, self.span(name))[0] for _, block in work.non_mated_blocks())
            mated = np.histogram(work.searches.mated, 60, self.span(name))[0]
            shares = {"mated": mated / (work.mates.sum() or 1), "non-mated": others / (work.non_mates.sum() or 1)}
            curve = pd.DataFrame({"score": (edges[1:] + edges[:-1]) / 2} | shares)
        elif view == "CMC":
            curve = scores.cmc(draws, last)
        elif view == "ROC":
            curve = (curve := scores.roc(draws)).assign(chance=curve["far"])
        else:
            curve = (curve := scores.open_set(draws)).assign(chance=1 - curve["fpir"] * work.chance("rank-1"))
        curve = curve if "low" in curve else curve.assign(low=np.nan, high=np.nan)
        # A metric that is a point of the curve takes its interval from the band, at no cost.
        points = dict(zip(curve.iloc[:, 0].tolist(), zip(curve["low"], curve["high"], strict=True), strict=True))
        exact = {row.metric: (row.low, row.high) for row in scores.summary(None, draws).itertuples()} if final else {}
        rows = []
        for metric in VIEWS[view]:
            low, high = exact.get(metric) or points.get(parse(metric)[1], (np.nan, np.nan))
            facts = {"low": low, "high": high, "chance": work.chance(metric), "note": work.obstacle(metric)}
            rows.append({"metric": metric, "value": scores.value(metric)} | facts)
        counts = {"probes": len(scores.probes), "mated": int(work.mated.sum()), "people": len(work.people)}
        return curve, rows, counts | {"gallery": size or len(scores.gallery)}
