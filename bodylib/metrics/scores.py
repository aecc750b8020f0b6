"""Similarities of probes to a gallery, with the tables and curves that describe them."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bodylib.errors import InputError
from bodylib.metrics import archive
from bodylib.metrics.bootstrap import band, draw, interval
from bodylib.metrics.columns import checked, flag, groups, names, stacked, text
from bodylib.metrics.curves import true_rate_at
from bodylib.metrics.evaluation import METRICS, OPEN_SET, Evaluation
from bodylib.metrics.frozen import Frozen, read_only
from bodylib.metrics.pairs import BETWEEN, Rule, check_labels, check_rules, find_pairs, require_mates, rule_names
from bodylib.metrics.pooling import merged
from bodylib.metrics.sources import IN_CACHE, Products, Source, Stored, as_array, on_two_threads, spans, unit_length


class Scores(Frozen):
    """A probes x gallery matrix in which higher is more alike, and who is who.

    `probes` and `gallery` have an `identity` column, and optionally `id` (a unique name), `distractor` (nobody's
    mate) and `failed` (never matched; its scores may be NaN). A probe ignores its own person's entries that share
    any `exclude` column with it, or differ in any `require` column.

    Scores never change: `select` and `replace` make others. To build a new measure, use `source`, which gives the
    matrix in blocks, and `evaluation`, which knows the pairs and keeps what the passes over them found.

    >>> probes = pd.DataFrame({"identity": ["a", "b"], "camera": [0, 0]})
    >>> gallery = pd.DataFrame({"identity": ["a", "a", "b"], "camera": [0, 1, 1]})
    >>> scores = Scores([[0.9, 0.7, 0.8], [0.9, 0.7, 0.8]], probes, gallery, exclude=["camera"])
    >>> scores.ranks.tolist(), scores.value("mAP")
    ([2.0, 2.0], 0.5)
    """

    def __init__(
        self, matrix: ArrayLike, probes: pd.DataFrame, gallery: pd.DataFrame, *, exclude: Rule = (), require: Rule = ()
    ) -> None:
        given = np.atleast_1d(as_array(matrix))
        values = np.empty(given.shape, dtype=np.float32)
        self._set(Stored.of(values.view()), probes, gallery, exclude, require)  # only the view becomes read-only
        work = self.evaluation
        check_labels(probes, gallery, self.exclude + self.require)
        require_mates(work.pairs)
        broken = np.empty(len(values), dtype=bool)

        def copy(span: slice, rows: np.ndarray) -> None:
            values[span] = rows
            finite = np.isfinite(values[span])
            broken[span] = not finite.all() and ~((finite | work.failed_entries).all(axis=1) | work.failed[span])

        on_two_threads(copy, ((span, given[span]) for span in spans(len(probes), len(gallery), IN_CACHE)))
        if broken.any():
            raise InputError(f"A score is NaN or infinite for probe {names(probes, broken)}; mend it or mark it failed")

    @classmethod
    def from_embeddings(
        cls,
        probe_vectors: ArrayLike,
        gallery_vectors: ArrayLike,
        probes: pd.DataFrame,
        gallery: pd.DataFrame,
        *,
        exclude: Rule = (),
        require: Rule = (),
    ) -> Scores:
        """Cosines of (probes, d) and (gallery, d) vectors, made in blocks when needed. A zero vector scores 0."""
        check_rules(probes, gallery, exclude=exclude, require=require)
        units = []
        for side, given, table in (("probe", probe_vectors, probes), ("gallery", gallery_vectors, gallery)):
            vectors = as_array(given)
            if vectors.ndim != 2 or len(vectors) != len(table) or not vectors.size:
                raise InputError(f"The {side} vectors are {vectors.shape}, but should be ({len(table)}, features)")
            if (failed := flag(table, "failed")).any():
                vectors = np.where(failed[:, None], 0, vectors)
            if (broken := ~np.isfinite(vectors).all(axis=1)).any():
                raise InputError(f"The vector is NaN or infinite for {side} {names(table, broken)}")
            units.append(unit_length(vectors))
        if units[0].shape[1] != units[1].shape[1]:
            raise InputError(f"Probe vectors have {units[0].shape[1]} features, gallery vectors {units[1].shape[1]}")
        return cls.from_source(Products(*units), probes, gallery, exclude=exclude, require=require)

    @classmethod
    def from_source(
        cls, source: Source, probes: pd.DataFrame, gallery: pd.DataFrame, *, exclude: Rule = (), require: Rule = ()
    ) -> Scores:
        """From scores that are known to be sound. Their arrays are not copied, and become read-only.

        The rules may leave no mates, as they can in a selection of probes, and spellings are not checked.
        """
        scores = cls.__new__(cls)
        scores._set(source, probes, gallery, exclude, require)
        return scores

    def replace(
        self, *, source: Source | None = None, probes: pd.DataFrame | None = None, gallery: pd.DataFrame | None = None
    ) -> Scores:
        """`from_source` under the same rules, with whatever is not given taken from these scores."""
        probes = self.probes if probes is None else probes
        gallery = self.gallery if gallery is None else gallery
        return self.from_source(source or self.source, probes, gallery, exclude=self.exclude, require=self.require)

    @property
    def probes(self) -> pd.DataFrame:
        """The probes' table. Writing to it changes only that copy."""
        return self._probes.copy(deep=False)

    @property
    def gallery(self) -> pd.DataFrame:
        """The gallery's table. Writing to it changes only that copy."""
        return self._gallery.copy(deep=False)

    @property
    def has_ids(self) -> bool:
        """Whether every probe and entry has an `id`, by which another system's scores can be paired with these."""
        return "id" in self.probes and "id" in self.gallery

    @cached_property
    def matrix(self) -> np.ndarray:
        """All scores: float32, (probes, gallery), read-only. No metric needs it."""
        return read_only(self.source.whole())

    @property
    def ranks(self) -> np.ndarray:
        """The rank of each probe's first mate. Ties count against it; inf if failed, NaN if it has no mate."""
        return self.evaluation.searches.rank.copy()

    def value(self, metric: str) -> float:
        """One metric, or NaN if the data cannot support it. Any rank or rate may be named; "CMC" is the mean of
        ranks 1, 10 and 20."""
        return self.evaluation.value(metric)

    def summary(self, by: str | None = None, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
        """Rows of metric, value, low, high, probes, gallery, chance and note, for each value of `by` if given.

        `low` and `high` bound a 95% interval from resampling the probes' people. `note` gives the reason for a NaN.
        """
        if by is not None:
            parts = [(key, self.select(mask).summary(None, resamples, seed)) for key, mask in groups(self.probes, by)]
            return stacked(parts, self.probes[by])
        work, rows = self.evaluation, []
        weights = draw(len(work.people), resamples, seed)
        for metric in METRICS:
            value = work.value(metric)
            ends = interval(value, work.resampled(metric, weights), work.mated_people)
            sizes = int(work.basis(metric).sum()), len(self.gallery)
            rows.append((metric, value, *ends, *sizes, work.chance(metric), work.obstacle(metric)))
        return pd.DataFrame(rows, columns=["metric", "value", "low", "high", "probes", "gallery", "chance", "note"])

    def cmc(self, resamples: int = 0, max_rank: int | None = None, *, seed: int = 0) -> pd.DataFrame:
        """Rows of rank, rate and chance (and low, high): the share of mated probes with a mate by each rank."""
        if max_rank is not None and max_rank < 1:
            raise InputError(f"max_rank must be 1 or more, not {max_rank}")
        work, ranks = self.evaluation, np.arange(1, (max_rank or len(self.gallery)) + 1)
        table = pd.DataFrame({"rank": ranks, "rate": np.nan, "chance": np.nan})
        if not work.mated.any():
            return table.assign(low=np.nan, high=np.nan) if resamples else table
        table["rate"] = np.sort(self.ranks[work.mated]).searchsorted(ranks, side="right") / work.mated.sum()
        table["chance"] = work.chance_cmc(len(ranks))
        if resamples:
            # The curve moves only at ranks that some probe has, and those are far fewer than a large gallery's.
            rates, steps, step = np.unique(table["rate"], return_index=True, return_inverse=True)
            resampled = work.resampled_cmc(ranks[steps], draw(len(work.people), resamples, seed))
            table["low"], table["high"] = band(rates, resampled, work.mated_people)[:, step]
        return table

    def roc(self, resamples: int = 0, *, seed: int = 0) -> pd.DataFrame:
        """Rows of far, tar (and low, high): the best TAR within each FAR, log-spaced from one false accept to all."""
        far, tar, low, high = self._trade_off("TAR@FAR=", int(self.evaluation.non_mates.sum()), resamples, seed)
        return pd.DataFrame({"far": far, "tar": tar} | ({"low": low, "high": high} if resamples else {}))

    def open_set(self, resamples: int = 0, *, seed: int = 0) -> pd.DataFrame:
        """Rows of fpir, fnir (and low, high); none without both unmated and mated probes.

        FPIR is the share of unmated probes whose top score is accepted. FNIR is the share of mated probes whose mate
        is rejected or not at rank 1.
        """
        fpir, hit, low, high = self._trade_off(OPEN_SET, self.evaluation.strangers.sum(), resamples, seed)
        return pd.DataFrame({"fpir": fpir, "fnir": 1 - hit} | ({"low": 1 - high, "high": 1 - low} if resamples else {}))

    def at_threshold(self, t: float) -> dict[str, float]:
        """FAR, TAR, FPIR and FNIR when scores of `t` or more are accepted. A rate of nothing is NaN."""
        if np.isnan(t):
            raise InputError("The threshold is NaN")
        work = self.evaluation
        return {rate: work.share(*work.decisions(rate, t)).item() for rate in ("FAR", "TAR", "FPIR", "FNIR")}

    def counts(self) -> dict[str, int | str]:
        """Sizes. Each probe is mated, unmated or ignored (a rule removed all its mates); failed cuts across these."""
        work = self.evaluation
        enrolled = text(self.gallery["identity"])[~flag(self.gallery, "distractor")]
        return {
            "probes": len(self.probes),
            "mated": int(work.mated.sum()),
            "unmated": int(work.unmated.sum()),
            "ignored": int((~work.mated & ~work.unmated).sum()),
            "failed": int(work.failed.sum()),
            "people": len(work.people),
            "gallery": len(self.gallery),
            "gallery people": len(set(enrolled)),
            "ranks among": "people" if len(set(text(self.gallery["identity"]))) == len(self.gallery) else "entries",
        }

    def removed(self) -> dict[str, int]:
        """How many same-person pairs each rule ignores, as in `{"exclude=camera": 12}`. Two rules can share a pair."""
        return {rule: int(ignored.sum()) for rule, ignored in self.evaluation.pairs.removed.items()}

    def by_person(self) -> Scores:
        """Each gallery person's best entry, among those the probe does not ignore. Distractors stay apart.

        The rules are spent in the result: a probe that they left without a mate has `mates_ignored` set.
        """
        work, identity, distractor = self.evaluation, text(self.gallery["identity"]), flag(self.gallery, "distractor")
        if work.pairs.absent.any() and work.failed_entries.any():
            raise InputError("Several galleries with failed entries cannot be merged by person")
        group = pd.factorize(np.where(distractor, -1 - np.arange(len(identity)), pd.factorize(identity)[0]))[0]
        order = np.argsort(group, kind="stable")
        starts = group[order].searchsorted(np.arange(group.max() + 1))
        matrix = np.empty((len(self.probes), len(starts)), dtype=np.float32)
        own, pairs = np.empty(len(work.pairs.kept), dtype=np.float32), work.pairs
        for span, block in work.non_mated_blocks(own):
            matrix[span] = np.maximum.reduceat(block[:, order], starts, axis=1)
        used = pairs.kept | pairs.absent | ~work.mated[pairs.probe]  # an absent entry holds the lowest score
        np.maximum.at(matrix, (pairs.probe[used], group[pairs.entry[used]]), own[used])
        probes, gallery = self.probes.copy(), merged(self.gallery, group)
        own_name = text(self.gallery["id"]) if "id" in self.gallery else np.arange(len(identity)).astype(str)
        gallery["id"] = np.where(distractor, np.char.add("distractor ", own_name), identity)[order[starts]]
        if "absent_from" in gallery:  # a person is absent only where all their entries are
            lacking = pd.Series([set(own.split(BETWEEN)) for own in text(self.gallery["absent_from"])]).groupby(group)
            gallery["absent_from"] = [BETWEEN.join(sorted(set.intersection(*own))) for _, own in lacking]
        if (ignored := ~work.mated & ~work.unmated).any():
            probes["mates_ignored"] = ignored
        if work.failed_entries.any():
            gallery["failed"] = np.bincount(group, weights=~work.failed_entries) == 0
            # A probe whose only usable entries failed has no score for a person who has other, sound entries.
            probes["failed"] = work.failed | (np.isinf(matrix) & ~gallery["failed"].to_numpy()).any(axis=1)
        matrix[np.isinf(matrix)] = np.nan
        return Scores.from_source(Stored.of(matrix), probes, gallery)

    def select(self, probe_mask: ArrayLike) -> Scores:
        """The probes where the mask is true, against the whole gallery.

        Selections are remembered, so that tables, comparisons and figures share each group's passes.
        """
        mask = np.asarray(probe_mask)
        if mask.dtype != bool or mask.shape != (len(self.probes),):
            raise InputError(f"The mask must be true or false for each of the {len(self.probes):,} probes")
        if mask.all():
            return self
        if (key := mask.tobytes()) not in self._selections:
            rows = np.flatnonzero(mask)
            self._selections[key] = self.replace(source=self.source.take(rows), probes=self.probes.iloc[rows])
        return self._selections[key]

    def save(self, path: str | Path) -> None:
        """Write an .npz file for `read_scores`, with the vectors or the matrix, whichever is smaller."""
        source = self.source
        pairs = len(self.probes) * len(self.gallery)
        if isinstance(source, Products) and source.probes.size + source.gallery.size < pairs:
            arrays = {"probe_vectors": source.probes, "gallery_vectors": source.gallery}
        else:
            arrays = {"matrix": source.whole()}
        archive.write(path, arrays, self.probes, self.gallery, self.exclude, self.require)

    def __repr__(self) -> str:
        sizes = f"{len(self.probes):,} probes x {len(self.gallery):,} gallery entries"
        return f"Scores({sizes}, exclude={self.exclude}, require={self.require})"

    def _set(self, source: Source, probes: pd.DataFrame, gallery: pd.DataFrame, exclude: Rule, require: Rule) -> None:
        self._probes, self._gallery = checked(probes, "probe"), checked(gallery, "gallery")
        self.exclude, self.require = rule_names(exclude), rule_names(require)
        pairs = find_pairs(self._probes, self._gallery, self.exclude, self.require)
        if source.shape != (len(probes), len(gallery)):
            raise InputError(f"The matrix is {source.shape}, but probes x gallery is {(len(probes), len(gallery))}")
        self.source, self.evaluation = source, Evaluation(source, self._probes, self._gallery, pairs)
        self._selections: dict[bytes, Scores] = {}

    def _trade_off(self, kind: str, negatives: int, resamples: int, seed: int) -> np.ndarray:
        """False rates, true rates, and the lower and upper ends of the latter's band: (4, points)."""
        work = self.evaluation
        if not negatives or not work.mated.any():
            return np.empty((4, 0))
        decades = [10.0**-power for power in range(1, len(str(negatives)))]
        targets = np.unique(np.concatenate([np.geomspace(1 / negatives, 1, 300), decades]))
        rates = true_rate_at(*work.curve(kind), targets)[0]
        if not resamples:
            return np.vstack([targets, rates, np.full((2, len(targets)), np.nan)])
        resampled = true_rate_at(*work.curve(kind, draw(len(work.people), resamples, seed)), targets)
        return np.vstack([targets, rates, band(rates, resampled, work.mated_people)])
