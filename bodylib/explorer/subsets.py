"""Some of the probes, or some of the gallery."""

import numpy as np
import pandas as pd
from numba import njit

from bodylib.metrics import Scores
from bodylib.metrics.columns import spelled, text
from bodylib.metrics.sources import Stored, on_two_threads, spans
from bodylib.metrics.tables import masks

MAX_RANK = 200


def panel_masks(probes: pd.DataFrame, by: str) -> dict[str, np.ndarray]:
    """The probes of each panel, by its title."""
    unit = " m" if by == "distance_m" else ""
    return masks(probes, by, lambda value: "unknown" if value == "" else spelled(value) + unit)


def probe_names(probes: pd.DataFrame) -> pd.Index:
    rows = [f"{identity}, row {row}" for row, identity in enumerate(text(probes["identity"]))]
    return pd.Index(text(probes["id"]) if "id" in probes else rows)


def stored(scores: Scores) -> Scores:
    """The scores as a matrix, so that vectors are multiplied once.

    Only the columns that metrics read are kept, which makes every later selection and fusion quicker.
    """
    marks = "identity", "distractor", "failed", "mates_ignored", "searched", "absent_from"
    read = list({*marks, *scores.exclude, *scores.require})
    probes, gallery = scores.probes.filter(read), scores.gallery.filter(read)
    return scores.replace(source=Stored.of(scores.source.whole()), probes=probes, gallery=gallery)


def thinned(scores: Scores, size: int, seed: int) -> Scores:
    """Each probe against its own person's entries, and a seeded draw of non-mates that brings them to `size`.

    The others score -inf, and are `non_mates_dropped`, so that chance and false accepts count only what is left.
    A probe's non-mates are a stretch of the shuffled gallery, from a start of its own: a larger size only adds to
    them, and models with the same tables get the same.
    """
    work, rng, whole = scores.evaluation, np.random.default_rng(seed), scores.matrix
    order = rng.permutation(np.flatnonzero(~work.failed_entries))
    starts = rng.integers(len(order) or 1, size=len(whole))
    room = np.maximum(size - np.bincount(work.pairs.probe[~work.pairs.absent], minlength=len(whole)), 1)
    matrix, wanted = np.empty_like(whole), np.minimum(work.non_mates, room)
    edges = work.pairs.probe.searchsorted(np.arange(len(whole) + 1))

    def thin(span: slice, rows: np.ndarray) -> None:
        _thin(rows, matrix[span], order, starts[span], wanted[span], work.pairs.entry, edges[span.start :])

    on_two_threads(thin, ((span, whole[span]) for span in spans(*whole.shape)))
    probes = scores.probes.assign(non_mates_dropped=work.non_mates - wanted)
    return scores.replace(source=Stored.of(matrix), probes=probes)


@njit(cache=True, nogil=True)
def _thin(
    rows: np.ndarray,
    thinned: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    wanted: np.ndarray,
    entries: np.ndarray,
    edges: np.ndarray,
) -> None:
    """Row i keeps its own `entries[edges[i] : edges[i + 1]]`, and `wanted[i]` others along `order` from its start."""
    own = np.zeros(rows.shape[1], np.bool_)
    for row in range(len(rows)):
        scores, kept, mine = rows[row], thinned[row], entries[edges[row] : edges[row + 1]]
        kept[:], own[mine] = -np.inf, True
        kept[mine], at, left = scores[mine], starts[row], wanted[row]
        while left > 0:
            kept[order[at]] = scores[order[at]]
            left -= not own[order[at]]
            at = at + 1 if at + 1 < len(order) else 0
        own[mine] = False
