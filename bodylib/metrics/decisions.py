"""Decisions at a threshold: accept a claim, or declare a person unknown."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bodylib.metrics.bootstrap import draw, interval
from bodylib.metrics.evaluation import OPEN_SET
from bodylib.metrics.scores import Scores


def log_odds(logits: np.ndarray) -> np.ndarray:
    """log(p / (1 - p)) for the softmax p of each row. It orders as p does, but confident scores stay distinct.

    >>> log_odds(np.log([[7.0, 2.0, 1.0]])).round(3).tolist(), log_odds(np.array([[0.0, 60.0]])).tolist()
    ([[0.847, -1.386, -2.197]], [[-60.0, 60.0]])
    """
    logits = logits.astype(np.float64)
    top = np.arange(logits.shape[1]) == logits.argmax(1)[:, None]
    log_p = logits - logsumexp(logits, axis=1, keepdims=True)
    rest = logsumexp(np.where(top, -np.inf, log_p), axis=1, keepdims=True)
    return log_p - np.where(top, rest, np.log1p(-np.exp(np.where(top, -np.inf, log_p))))


def fit_threshold(scores: Scores, *, open_set: bool = False) -> float:
    """The lowest score to accept that makes FAR + FRR least; or FPIR + FNIR, for the `open_set`.

    It is infinite if accepting nothing is as good as any, and NaN if the scores lack either kind of case.
    """
    work = scores.evaluation
    if not (work.mated.any() and (work.strangers if open_set else work.non_mates).any()):
        return np.nan
    false, true = work.curve(OPEN_SET if open_set else "AUC")
    mated = work.named if open_set else work.searches.mated
    thresholds = np.append(np.inf, np.unique(mated[mated > -np.inf])[::-1])
    return float(thresholds[(true - false)[0, :-1:2].argmax()])


def verification(scores: Scores, thresholds: dict[str, float], *, resamples: int) -> pd.DataFrame:
    """Rows as in `Scores.summary`: pair AP, and accuracy, TAR and FAR at each named threshold.

    Mated and non-mated pairs weigh the same in all, so accuracy and pair AP are those of an endless draw of
    balanced pairs, and 0.5 is chance. Pair AP ranks all the pairs in one list; mAP ranks each probe's own.

    >>> people = pd.DataFrame({"identity": ["a", "b"]})
    >>> table = verification(Scores([[0.9, 0.8], [0.1, 0.6]], people, people), {"0.7": 0.7}, resamples=0)
    >>> dict(zip(table["metric"], table["value"].round(3)))
    {'pair-AP': 0.833, 'accuracy@0.7': 0.5, 'TAR@0.7': 0.5, 'FAR@0.7': 0.5}
    """
    work = scores.evaluation
    row = partial(_row, scores, "AUC", resamples)
    rows = [row("pair-AP", lambda weights: _precision(*work.curve("AUC", weights)), chance=0.5)]
    for name, threshold in thresholds.items():
        tar, far = (partial(work.share, *work.decisions(rate, threshold)) for rate in ("TAR", "FAR"))
        rows.append(row(f"accuracy@{name}", lambda w, tar=tar, far=far: (tar(w) + 1 - far(w)) / 2, chance=0.5))
        rows += [row(f"TAR@{name}", tar), row(f"FAR@{name}", far)]
    return pd.DataFrame(rows)


def identification(scores: Scores, thresholds: dict[str, float], *, resamples: int) -> pd.DataFrame:
    """Rows as in `Scores.summary`, at each named threshold: FNIR (known people who are called unknown, or misnamed)
    and FPIR (unknown people who are given a name)."""
    work, rows = scores.evaluation, []
    for name, threshold in thresholds.items():
        for rate in ("FNIR", "FPIR"):
            errors, cases = work.decisions(rate, threshold)
            measure = partial(work.share, errors, cases)
            rows.append(_row(scores, "mAP", resamples, f"{rate}@{name}", measure, cases=cases))
    return pd.DataFrame(rows)


def _precision(far: np.ndarray, tar: np.ndarray) -> np.ndarray:
    """Step AP from ROC curves. Tied pairs come in together, so a tie counts against the mate."""
    return (np.diff(tar) * tar[:, 1:] / np.maximum(tar + far, 1e-300)[:, 1:]).sum(axis=1)


def _row(
    scores: Scores,
    like: str,
    resamples: int,
    metric: str,
    measure: Callable[..., np.ndarray],
    *,
    chance: float = np.nan,
    cases: np.ndarray | None = None,
) -> dict[str, object]:
    """`measure` takes weights (resamples, people), or None for the exact value. It needs what `like` needs."""
    work = scores.evaluation
    cases = work.basis(like) if cases is None else cases
    value = low = high = np.nan
    if not (note := work.obstacle(like)):
        value = float(measure(None)[0])
        resampled = measure(draw(len(work.people), resamples, 0))
        low, high = interval(value, resampled, len(np.unique(work.person[cases])))
    if np.isnan(value) and not note:
        note = "no threshold could be fitted" if cases.any() else "no unmated probes"
    facts = {"probes": int(cases.sum()), "gallery": len(scores.gallery), "chance": chance}
    return {"metric": metric, "value": value, "low": low, "high": high, **facts, "note": note}
