"""Two mistakes that give a plausible but wrong table."""

from pathlib import Path

import numpy as np

from bodylib.errors import InputError
from bodylib.metrics.columns import text
from bodylib.metrics.scores import Scores

INSIST = "If the scores are right as they are, give --insist."


def check_plausible(scores: Scores, path: str | Path) -> None:
    """Refuse scores that look reversed, and a set that was compared with itself."""
    work = scores.evaluation
    if work.obstacle("AUC"):
        return
    # Three of Mann and Whitney's standard errors, counting a person's mated scores as one.
    mated, others, auc = work.mated_people, float(work.non_mates.sum()), work.value("AUC")
    if auc < work.chance("AUC") * (1 - 6 * np.sqrt((mated + others + 1) / (12 * mated * others))):
        raise InputError(
            f"{path}: the scores look reversed, with an AUC of {auc:.1%}. Give --distances for the files, and only "
            f"those, in which lower is more alike; and check which scores are the mated ones. {INSIST}"
        )
    if scores.probes.empty:
        return
    probe, entry = work.pairs.probe[work.pairs.kept], work.pairs.entry[work.pairs.kept]
    itself = probe == entry
    if scores.has_ids:
        named = text(scores.probes["id"])[probe] == text(scores.gallery["id"])[entry]
        itself = named if named.any() else itself
    if 2 < itself.sum() < len(itself):
        corner = scores.source.take(probe[itself][:200], entry[itself][:200]).whole()
        if (spread := np.ptp(corner)) > 0 and np.abs(corner - corner.T).max() < 1e-3 * spread:
            raise InputError(
                f"{path}: the scores are symmetric, so each probe seems to find itself in the gallery. "
                f"Give an item the same `id` on both sides, and leave those pairs out with --exclude id. {INSIST}"
            )
