"""Some of the probes, or some of the gallery."""

import numpy as np
import pandas as pd

from bodylib.metrics import Scores
from bodylib.metrics.columns import groups, text
from bodylib.metrics.sources import Stored
from bodylib.metrics.tables import unused

MAX_RANK = 200


def masks(probes: pd.DataFrame, by: str) -> dict[str, np.ndarray]:
    """All the probes, then those of each value of the column, if they have it."""
    named, found = {"all": np.ones(len(probes), bool)}, groups(probes, by) if by in probes else []
    for value, (_, mask) in zip(text(pd.Series([value for value, _ in found])).tolist(), found, strict=True):
        named[unused(f"{value} m" if value and by == "distance_m" else value or "unknown", named)] = mask
    return named


def probe_names(probes: pd.DataFrame) -> pd.Index:
    rows = [f"{identity}, row {row}" for row, identity in enumerate(text(probes["identity"]))]
    return pd.Index(text(probes["id"]) if "id" in probes else rows)


def stored(scores: Scores, matrix: np.ndarray | None = None) -> Scores:
    """The scores as a matrix, so that vectors are multiplied once; or this matrix in their place.

    Only the columns that metrics read are kept, which makes every later selection and fusion quicker.
    """
    source = Stored(scores._source.whole() if matrix is None else matrix, np.arange(len(scores.probes)))
    read = list({"identity", "distractor", "failed", "mates_ignored", *scores.exclude, *scores.require})
    return Scores._of(source, scores.probes.filter(read), scores.gallery.filter(read), scores.exclude, scores.require)


def thinned(scores: Scores, size: int, seed: int) -> Scores:
    """Each probe against its own person's entries, and a seeded draw of non-mates that brings them to `size`.

    The others score -inf, so measure the result through `part`. A probe's non-mates are a stretch of the shuffled
    gallery, from a start of its own: a larger size only adds to them, and models with the same tables get the same.
    """
    work, rng, whole = scores._evaluation, np.random.default_rng(seed), scores.matrix
    order = rng.permutation(np.flatnonzero(~work.failed_entries))
    starts, place = rng.integers(len(order) or 1, size=len(whole)), np.full(whole.shape[1], np.inf, np.float32)
    place[order] = np.arange(len(order))
    own = np.split(work.pairs.entry, work.pairs.probe.searchsorted(np.arange(1, len(whole))))
    matrix, wanted = np.empty_like(whole), _non_mates(scores, size)
    for probe, start in enumerate(starts.tolist()):
        along = place - start
        along += (along < 0) * np.float32(len(order))
        passed = np.sort(along[own[probe]]) - np.arange(len(own[probe])) < wanted[probe]
        # Arithmetic, as picking by a random mask is several times slower.
        np.subtract(np.float32(wanted[probe] + passed.sum() - 0.5), along, out=along)
        np.fmin(whole[probe], along * np.float32(np.inf), out=matrix[probe])
    cells = work.pairs.probe, work.pairs.entry
    matrix[cells] = whole[cells]
    return stored(scores, matrix)


def part(scores: Scores, mask: np.ndarray, size: int | None) -> Scores:
    """Some probes' scores. If they were `thinned` to a size, chance and false accepts count only what is left."""
    chosen = scores._group(mask)
    if size:
        chosen._evaluation.non_mates = _non_mates(chosen, size)
    return chosen


def _non_mates(scores: Scores, size: int) -> np.ndarray:
    work = scores._evaluation
    return np.minimum(work.non_mates, np.maximum(size - np.bincount(work.pairs.probe, minlength=len(work.person)), 1))
