"""Two models on the same probes and gallery: fusing them, and telling them apart."""

import warnings

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.metrics.bootstrap import draw, interval
from bodylib.metrics.columns import flag, groups, names, stacked, text
from bodylib.metrics.evaluation import METRICS
from bodylib.metrics.rounding import LARGEST
from bodylib.metrics.scores import Scores
from bodylib.metrics.sources import Products, Stored

FAR_OUT = 30  # interquartile ranges
SAMPLE = 1_000_000  # scores from which to take quartiles


def fuse(a: Scores, b: Scores, *, weight: float = 0.5) -> Scores:
    """`weight` times a's scores plus the rest times b's, in a's order. What failed in either has failed in the result.

    Scores are not rescaled first, so the two should be of one kind, such as cosines, or `standardised`.

    >>> probes, gallery = pd.DataFrame({"identity": ["a"]}), pd.DataFrame({"identity": ["a", "b"]})
    >>> fuse(Scores([[1, 0]], probes, gallery), Scores([[0, 0.5]], probes, gallery)).matrix.tolist()
    [[0.5, 0.25]]
    """
    if not 0 <= weight <= 1:
        raise InputError(f"weight must be between 0 and 1, not {weight}")
    b = aligned(a, b)
    probes, gallery = (
        ours.assign(failed=flag(ours, "failed") | flag(theirs, "failed")) if "failed" in theirs else ours
        for ours, theirs in ((a.probes, b.probes), (a.gallery, b.gallery))
    )
    first, second = a.source, b.source
    if isinstance(first, Products) and isinstance(second, Products):
        # A weighted sum of dot products is one dot product of the vectors joined. Weighting only the probes' side
        # needs no square roots, and at 0.5 it is exact.
        left = np.hstack([first.probes * np.float32(weight), second.probes * np.float32(1 - weight)])
        joined = Products(left, np.hstack([first.gallery, second.gallery]))
        return a.replace(source=joined, probes=probes, gallery=gallery)
    matrix = np.empty((len(probes), len(gallery)), dtype=np.float32)
    for (span, ours), (_, theirs) in zip(first.blocks(), second.blocks(), strict=True):
        matrix[span] = weight * ours.astype(np.float64) + (1 - weight) * theirs.astype(np.float64)
    return a.replace(source=Stored.of(matrix), probes=probes, gallery=gallery)


def standardised(scores: Scores) -> Scores:
    """Z-scores over all the pairs that did not fail. No identity is looked at.

    Far-out scores, such as a code of -9999, are kept out of the mean and spread. They would flatten the rest.
    """
    source, moments, far_out = scores.source, [], 0
    low, high = _fences(scores)
    usable, entries, pairs = ~scores.evaluation.failed, ~scores.evaluation.failed_entries, scores.evaluation.pairs
    probe, entry = pairs.probe[pairs.absent], pairs.entry[pairs.absent]
    for span, block in source.blocks():
        real, here = usable[span, None] & entries, slice(*probe.searchsorted([span.start, span.stop]))
        real[probe[here] - span.start, entry[here]] = False
        values = block[real].astype(np.float64)
        if (outside := (values < low) | (values > high)).any():
            values, far_out = values[~outside], far_out + int(outside.sum())
        if values.size:
            moments.append((values.size, values.mean(), values.var()))
    if far_out:
        said = f"{far_out:,} scores lie far from the rest, and were left out of the mean and spread of the z-scores."
        warnings.warn(f"{said} If they are p-values or likelihood ratios, fuse their logarithms.", stacklevel=2)
    sizes, means, variances = np.array(moments or [(1, 0, 0)]).T
    mean = np.average(means, weights=sizes)
    spread = np.sqrt(np.average(variances + (means - mean) ** 2, weights=sizes)) or np.float64(1)
    if isinstance(source, Products):  # one more feature carries the shift, so that no matrix is built
        left = np.pad(source.probes, ((0, 0), (0, 1)), constant_values=-mean) / spread
        source = Products(left.astype(np.float32), np.pad(source.gallery, ((0, 0), (0, 1)), constant_values=1))
    else:
        blocks = (np.clip((block - mean) / spread, -LARGEST, LARGEST) for _, block in source.blocks())
        source = Stored.of(np.vstack([block.astype(np.float32) for block in blocks]))
    return scores.replace(source=source)


def _fences(scores: Scores) -> tuple[float, float]:
    """The range outside which a score is far out. Quartiles are of distinct values, so a common code counts once."""
    rows, entries = np.flatnonzero(~scores.evaluation.failed), ~scores.evaluation.failed_entries
    sample = scores.source.take(rows[:: 1 + len(rows) * len(entries) // SAMPLE]).whole()[:, entries]
    if len(distinct := np.unique(sample[np.isfinite(sample)]).astype(np.float64)) < 5:
        return -np.inf, np.inf
    lower, upper = np.quantile(distinct, [0.25, 0.75])
    return lower - FAR_OUT * (upper - lower), upper + FAR_OUT * (upper - lower)


def compare(
    a: Scores, b: Scores, *, by: str | None = None, resamples: int = 1000, level: float = 0.95, seed: int = 0
) -> pd.DataFrame:
    """Rows of metric, difference (a minus b), low and high, for each value of a's probe column `by` if given.

    Both models are measured on the same resampled people, so what they find hard in common cancels.
    The last row, "CMC", is the mean of ranks 1, 10 and 20. For EER and FNIR, a negative difference favours a.
    """
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level}")
    b = aligned(a, b)
    if by is not None:
        parts = [
            (key, compare(a.select(mask), b.select(mask), resamples=resamples, level=level, seed=seed))
            for key, mask in groups(a.probes, by)
        ]
        return stacked(parts, a.probes[by])
    first, second, rows = a.evaluation, b.evaluation, []
    weights = draw(len(first.people), resamples, seed)
    # Agreeing on everyone so far leaves room to differ on others, unless these are one model's scores twice.
    twins = all(np.array_equal(*pair, equal_nan=True) for pair in zip(first.searches, second.searches, strict=True))
    for metric in (*METRICS, "CMC"):
        difference = first.value(metric) - second.value(metric)
        resampled = first.resampled(metric, weights) - second.resampled(metric, weights)
        low, high = interval(difference, resampled, first.mated_people, level=level, lowest=-1)
        if twins and difference == 0 and resamples and not np.nansum(np.abs(resampled)):
            low = high = 0.0
        rows.append((metric, difference, low, high))
    return pd.DataFrame(rows, columns=["metric", "difference", "low", "high"])


def aligned(a: Scores, b: Scores) -> Scores:
    """`b` in a's order, matched by `id` where both have it. The two must agree on who is whose mate."""
    if a.probes.empty or b.probes.empty:
        raise InputError("Lists of scores name no probes, so they cannot be paired")
    if (set(a.exclude), set(a.require)) != (set(b.exclude), set(b.require)):
        raise InputError(f"The two sets of scores follow different rules: {a} and {b}")
    rows, columns = _order(a.probes, b.probes, "probes"), _order(a.gallery, b.gallery, "gallery entries")
    if (np.diff(rows) < 0).any() or (np.diff(columns) < 0).any():
        b = b.replace(source=b.source.take(rows, columns), probes=b.probes.iloc[rows], gallery=b.gallery.iloc[columns])
    if not np.array_equal(a.evaluation.pairs.kept, b.evaluation.pairs.kept):
        raise InputError(f"The two sets of scores ignore different mates: check {listing(a.exclude + a.require)}")
    return b


def _order(ours: pd.DataFrame, theirs: pd.DataFrame, side: str) -> np.ndarray:
    order, sizes = np.arange(len(ours)), f"The two sets of scores have {len(ours):,} and {len(theirs):,} {side}"
    if "id" in ours and "id" in theirs:
        first, second = pd.Index(text(ours["id"])), pd.Index(text(theirs["id"]))
        if lone := list(first.symmetric_difference(second)):
            raise InputError(f"{sizes}. Only one set of scores has the {side} {listing(lone)}")
        order = second.get_indexer(first)
    if len(ours) != len(theirs):
        raise InputError(sizes)
    differs = text(ours["identity"]) != text(theirs["identity"])[order]
    differs |= flag(ours, "distractor") != flag(theirs, "distractor")[order]
    if differs.any():
        raise InputError(f"The two sets of scores disagree on the identity of {side} {names(ours, differs)}")
    return order
