"""The two passes over a score matrix, and the metrics that follow from what they keep."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bodylib.errors import InputError
from bodylib.metrics import curves, ranking
from bodylib.metrics.bootstrap import totals
from bodylib.metrics.columns import flag, text
from bodylib.metrics.frozen import Frozen, read_only
from bodylib.metrics.pairs import Pairs
from bodylib.metrics.sources import IN_CACHE, Blocks, Source, on_two_threads

METRICS = (
    *("rank-1", "rank-5", "rank-10", "rank-20", "mAP", "mINP"),
    *("AUC", "EER", "TAR@FAR=0.01", "TAR@FAR=0.001", "FNIR@FPIR=0.01"),
)
CMC_RANKS = np.array([1, 10, 20])
RANKING, OPEN_SET = ("rank-", "CMC", "mAP", "mINP"), "FNIR@FPIR="


def parse(metric: str) -> tuple[str, float]:
    """A metric's kind, and its rank or target rate."""
    if metric in ("CMC", "mAP", "mINP", "AUC", "EER"):
        return metric, np.nan
    if match := re.fullmatch(r"(rank-)([1-9]\d*)", metric) or re.fullmatch(r"(TAR@FAR=|FNIR@FPIR=)(0\.\d+)", metric):
        return match[1], float(match[2])
    raise InputError(f"Unknown metric {metric!r}; choose from {', '.join(METRICS)} or CMC")


def accepted(values: np.ndarray, threshold: float) -> np.ndarray:
    """Which scores reach the threshold, once it is rounded as they were. -inf never does. NaN if the threshold is."""
    if np.isnan(threshold):
        return np.full(values.shape, np.nan)
    return values >= np.maximum(np.float32(threshold), np.finfo(np.float32).min)


class Searches(NamedTuple):
    rank: np.ndarray  # of each probe's first mate
    precision: np.ndarray  # each probe's average precision
    inp: np.ndarray  # each probe's inverse negative penalty
    top: np.ndarray  # each probe's highest score
    mated: np.ndarray  # the score of each kept pair


class Evaluation(Frozen):
    """What one `Scores` has worked out so far. Arrays are read-only, with one value a probe unless they say otherwise.

    `person` is a probe's place in `people`. `mates` and `non_mates` count its pairs. `strangers` are the `unmated`
    probes that have a score.
    """

    def __init__(self, source: Source, probes: pd.DataFrame, gallery: pd.DataFrame, pairs: Pairs) -> None:
        self.source, self.pairs = source, pairs
        self.people, self.person = np.unique(text(probes["identity"]), return_inverse=True)
        self.failed, self.failed_entries = flag(probes, "failed"), flag(gallery, "failed")
        scored = ~self.failed[pairs.probe] & ~self.failed_entries[pairs.entry]
        self.found = pairs.kept & scored
        own, own_scored, self.mates, self.scored_mates = (
            np.bincount(pairs.probe[which], minlength=len(probes))
            for which in (~pairs.absent, scored, pairs.kept, self.found)
        )
        usable = np.where(self.failed, 0, np.count_nonzero(~self.failed_entries))
        self.non_mates = usable - own_scored - np.asarray(probes.get("non_mates_dropped", 0))
        self.mated, self.unmated = self.mates > 0, own == 0
        self.strangers = self.unmated & (self.non_mates > 0)
        self.mated_people = len(np.unique(self.person[self.mated]))

    def non_mated_blocks(self, own: np.ndarray | None = None, size: float = 1) -> Blocks:
        """Blocks with -inf for failed and same-person pairs. The scores of the latter go to `own`, if given."""
        for span, block in self.source.blocks(size):
            block[self.failed[span]] = block[:, self.failed_entries] = -np.inf
            here = slice(*self.pairs.probe.searchsorted([span.start, span.stop]))
            cells = self.pairs.probe[here] - span.start, self.pairs.entry[here]
            if own is not None:
                own[here] = block[cells]
            block[cells] = -np.inf
            yield span, block

    @cached_property
    def searches(self) -> Searches:
        """The first pass."""
        own, top = (np.empty(size, dtype=np.float32) for size in (len(self.found), len(self.person)))
        starts, found = np.append(0, self.scored_mates.cumsum()), np.flatnonzero(self.found)
        probe, rising, misses = self.pairs.probe[found], np.empty(len(found), np.float32), np.empty(len(found), int)

        def search(span: slice, block: np.ndarray) -> None:
            here, top[span] = slice(starts[span.start], starts[span.stop]), block.max(axis=1)
            rising[here], misses[here] = ranking.outscoring(own[found[here]], probe[here] - span.start, block)

        on_two_threads(search, self.non_mated_blocks(own, IN_CACHE))
        np.maximum.at(top, probe, rising)
        rank, sums = np.where(self.mated, ranking.rank_and_precision(rising, misses, starts), np.nan)
        inp = np.where(self.mated, self._complete(ranking.inverse_penalty(misses, starts)), np.nan)
        return read_only(Searches(rank, sums / self.mates, inp, top, own[self.pairs.kept]))

    @cached_property
    def verification(self) -> tuple[curves.Tally, curves.Tally]:
        """The second pass: the ROC's counts."""
        blocks = ((self.person[span], block) for span, block in self.non_mated_blocks())
        owner = self.person[self.pairs.probe[self.pairs.kept]]
        return read_only(curves.tally(self.searches.mated, owner, blocks, self.per_person(self.non_mates)))

    @cached_property
    def named(self) -> np.ndarray:
        """For each mated probe, the score with which it is rightly named at rank 1, or -inf."""
        return read_only(np.where(self.searches.rank == 1, self.searches.top, np.float32(-np.inf))[self.mated])

    @cached_property
    def identification(self) -> tuple[curves.Tally, curves.Tally]:
        """The open-set counts: strangers' top scores play the part of non-mated pairs."""
        block = self.person[self.strangers], self.searches.top[self.strangers, None]
        return read_only(curves.tally(self.named, self.person[self.mated], [block], self.per_person(self.strangers)))

    def per_person(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.person, weights=values, minlength=len(self.people))

    def share(self, counts: np.ndarray, cases: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """One sum over the probes as a share of another: (1,), or (resamples,) given weights (resamples, people)."""
        weights = np.ones((1, len(self.people))) if weights is None else weights
        with np.errstate(invalid="ignore"):
            return np.divide(*totals(weights, np.column_stack([self.per_person(counts), self.per_person(cases)])).T)

    def mean(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The mean over mated probes, shaped as a `share`."""
        return self.share(np.where(self.mated, values, 0), self.mated, weights)

    def decisions(self, rate: str, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """The counts and cases whose `share` is the FAR, TAR, FPIR or FNIR at this threshold."""
        if rate == "FAR":
            counts = [accepted(block, threshold).sum(axis=1) for _, block in self.non_mated_blocks()]
            return np.concatenate(counts), self.non_mates
        if rate == "TAR":
            probe = self.pairs.probe[self.pairs.kept]
            return np.bincount(probe, accepted(self.searches.mated, threshold), len(self.person)), self.mates
        if rate == "FPIR":
            return np.where(self.strangers, accepted(self.searches.top, threshold), 0), self.strangers
        if rate == "FNIR":
            missed = np.zeros(len(self.person))
            missed[self.mated] = 1 - accepted(self.named, threshold)
            return missed, self.mated
        raise InputError(f"Unknown rate {rate!r}; choose from FAR, TAR, FPIR and FNIR")

    def curve(self, kind: str, weights: np.ndarray | None = None) -> curves.Curves:
        """The exact curve behind this kind of metric or, given weights, its resamples."""
        exact, personal = self.identification if kind == OPEN_SET else self.verification
        return exact.curves(np.ones((1, 1))) if weights is None else personal.curves(weights)

    def obstacle(self, metric: str) -> str:
        """Why the data cannot support this metric, or ""."""
        kind, target = parse(metric)
        if not self.mated.any():
            return "no probe has a mate"
        if kind in RANKING:
            return ""
        count = self.strangers.sum() if kind == OPEN_SET else self.non_mates.sum()
        what = "unmated probes" if kind == OPEN_SET else "non-mated pairs"
        if not count:
            return f"no {what}"
        return f"{count:,} {what} are too few for a rate of {target:g}" if target * count * curves.SLACK < 1 else ""

    def value(self, metric: str) -> float:
        return np.nan if self.obstacle(metric) else float(self._measure(metric, None)[0])

    def resampled(self, metric: str, weights: np.ndarray) -> np.ndarray:
        """The metric under each row of weights, shaped (resamples, people)."""
        if self.obstacle(metric) or not len(weights):
            return np.full(len(weights), np.nan)
        # Fixed thresholds shift a curve a little. The shift is known on the whole sample, so it is taken off.
        shift = self._measure(metric, np.ones((1, len(self.people))))[0] - self.value(metric)
        chunks = np.split(weights, range(1000, len(weights), 1000))
        return np.concatenate([self._measure(metric, chunk) for chunk in chunks]) - shift

    def resampled_cmc(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The CMC at some rising ranks under each row of weights: (resamples, ranks)."""
        found = np.zeros((len(self.people), len(ranks) + 1))  # the last column is for the probes found later, or never
        np.add.at(found, (self.person[self.mated], ranks.searchsorted(self.searches.rank[self.mated])), 1)
        hits = totals(weights, found).cumsum(axis=1)
        with np.errstate(invalid="ignore"):
            return hits[:, :-1] / hits[:, -1:]

    def basis(self, metric: str) -> np.ndarray:
        """The probes that the metric rests on."""
        kind, _ = parse(metric)
        if kind in RANKING:
            return self.mated
        return self.mated | (self.strangers if kind == OPEN_SET else self.non_mates > 0)

    def chance_cmc(self, max_rank: int) -> np.ndarray:
        mates = self.scored_mates[self.mated]
        return ranking.chance_cmc(mates, mates + self.non_mates[self.mated], max_rank)

    def chance(self, metric: str) -> float:
        """The value under random scores, with failed probes still failing."""
        kind, number = parse(metric)
        if self.obstacle(metric):
            return np.nan
        if kind == "rank-":
            return float(self.chance_cmc(int(number))[-1])
        if kind == "mAP":
            precision = ranking.chance_precision(self.scored_mates, self.scored_mates + self.non_mates)
            return float(self.mean(precision * self.scored_mates / np.maximum(self.mates, 1))[0])
        if kind == "mINP":
            inp = ranking.chance_penalty(self.scored_mates, self.scored_mates + self.non_mates)
            return float(self.mean(self._complete(inp))[0])
        if kind == OPEN_SET:
            return float(1 - number * self.chance_cmc(1)[0])
        slope = self.scored_mates.sum() / self.mates.sum()  # of the random ROC
        return float({"AUC": slope / 2, "EER": 1 / (1 + slope), "TAR@FAR=": slope * number}[kind])

    def _complete(self, inp: np.ndarray) -> np.ndarray:
        """A mate that failed is never reached, which makes the INP 0."""
        return np.where(self.scored_mates == self.mates, inp, 0)

    def _measure(self, metric: str, weights: np.ndarray | None) -> np.ndarray:
        kind, number = parse(metric)
        if kind == "mAP":
            return self.mean(self.searches.precision, weights)
        if kind == "mINP":
            return self.mean(self.searches.inp, weights)
        if kind in RANKING:
            ranks = CMC_RANKS if kind == "CMC" else np.array([number])
            return self.mean((self.searches.rank[:, None] <= ranks).sum(axis=1), weights) / len(ranks)
        far, tar = self.curve(kind, weights)
        if kind == "AUC":
            return curves.area(far, tar)
        if kind == "EER":
            return curves.equal_error(far, tar)
        rate = curves.true_rate_at(far, tar, np.array([number]))[:, 0]
        return 1 - rate if kind == OPEN_SET else rate
