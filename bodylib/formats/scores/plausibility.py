"""Mistakes that give a plausible but wrong table."""

from pathlib import Path

import numpy as np

from bodylib.errors import InputError
from bodylib.metrics.columns import names, text
from bodylib.metrics.scores import Scores
from bodylib.metrics.sources import Products

LEAVE_OUT = "Leave those pairs out with --exclude id, having given an item one `id` on both sides, or --exclude camera."


def check_plausible(scores: Scores, path: str | Path) -> None:
    if reason := doubt(scores):
        raise InputError(f"{path}: {reason} If the scores are right as they are, give --insist.")


def doubt(scores: Scores) -> str:
    """Why the scores look reversed, or as if probes were in the gallery; or ""."""
    work = scores.evaluation
    if work.obstacle("AUC"):
        return ""
    # Three of Mann and Whitney's standard errors, counting a person's mated scores as one.
    mated, others, auc = work.mated_people, float(work.non_mates.sum()), work.value("AUC")
    if auc < work.chance("AUC") * (1 - 6 * np.sqrt((mated + others + 1) / (12 * mated * others))):
        return (
            f"the scores look reversed, with an AUC of {auc:.1%}. Give --distances for the files, and only "
            "those, in which lower is more alike; and check which scores are the mated ones."
        )
    if scores.probes.empty:
        return ""
    if (copied := _copied(scores)).size:
        return f"the gallery has a copy of the vector of probe {names(scores.probes, copied)}. {LEAVE_OUT}"
    return f"each probe seems to find itself in the gallery. {LEAVE_OUT}" if _self_compared(scores) else ""


def _copied(scores: Scores) -> np.ndarray:
    """The probes whose embedding is that of a mate which the rules keep."""
    work, source = scores.evaluation, scores.source
    if not isinstance(source, Products):
        return np.empty(0, dtype=int)
    close = np.flatnonzero(work.pairs.kept)[np.abs(work.searches.mated - 1) < 1e-5]
    probe, entry = work.pairs.probe[close], work.pairs.entry[close]
    return np.unique(probe[np.abs(source.probes[probe] - source.gallery[entry]).max(axis=1) < 1e-6])


def _self_compared(scores: Scores) -> bool:
    """Whether the pairs that share an id, or else a position, are symmetric or always come first."""
    work = scores.evaluation
    probe, entry = work.pairs.probe[work.pairs.kept], work.pairs.entry[work.pairs.kept]
    named = np.zeros(len(probe), dtype=bool)
    if scores.has_ids:
        named = text(scores.probes["id"])[probe] == text(scores.gallery["id"])[entry]
    itself = named if named.any() else probe == entry
    if itself.sum() < 3:
        return False
    # Normalised rows are not symmetric, but a probe still tops its own. A good system's one mate may do so too.
    first = (work.searches.mated[itself] == work.searches.top[probe[itself]]).all()
    if first and (named.any() or (work.mates[probe[itself]] > 1).sum() >= 10):
        return True
    corner = scores.source.take(probe[itself][:200], entry[itself][:200]).whole()
    return not itself.all() and bool(np.abs(corner - corner.T).max() < 1e-3 * np.ptp(corner))
