"""Trade-off curves from counts: the ROC, and the open-set curve, which has the same form.

A curve has a point for "nothing accepted", two for each threshold from the highest down (scores above it; scores at
or above it), and a last for "everything accepted". With every mated score as a threshold, these are all the corners
of the exact ROC. Arrays are (curves, points), so that one call handles all resamples.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bodylib.metrics.bootstrap import totals
from bodylib.metrics.counting import accepted

THRESHOLDS = 256  # kept for each person, for resampling
SLACK = 1 + 1e-12  # so that rounding cannot put 1 in 100 above a target of 0.01
Curves = tuple[np.ndarray, np.ndarray]  # false and true accept rates


class Tally(NamedTuple):
    """Non-mated and mated pairs accepted at each point of a curve, and how many there are: a row a person, or one."""

    false: np.ndarray
    true: np.ndarray
    mated: np.ndarray

    def curves(self, weights: np.ndarray) -> Curves:
        """One curve for each row of weights; NaN where a row has no pairs of a kind."""
        false = totals(weights, self.false)
        with np.errstate(invalid="ignore"):
            return false / false[:, -1:], totals(weights, self.true) / totals(weights, self.mated)[:, None]


def tally(
    mated: np.ndarray, owner: np.ndarray, blocks: Iterable[tuple[np.ndarray, np.ndarray]], non_mated: np.ndarray
) -> tuple[Tally, Tally]:
    """Count once for the exact curve, and once a person at a fixed set of thresholds.

    `owner` is the person of each `mated` score. `blocks` yields each row's person and the rows of non-mated scores,
    and `non_mated` has each person's number of those. A score of -inf is never accepted.
    """
    found = np.sort(mated[mated > -np.inf])
    every = fixed = np.unique(found)
    if len(every) > THRESHOLDS:
        # Quantiles crowd toward both ends, where a good or a poor model's errors are decided.
        shares = (1 - np.cos(np.linspace(0, np.pi, THRESHOLDS))) / 2
        fixed = np.unique(found[np.round(shares * (len(found) - 1)).astype(int)])
    sizes = np.bincount(owner, minlength=len(non_mated))
    false, own_false = accepted(blocks, every, fixed, non_mated)
    false[0, -1], own_false[:, -1] = non_mated.sum(), non_mated
    true, own_true = accepted([(owner, mated[:, None])], every, fixed, sizes)
    return Tally(false, true, np.array([len(mated)])), Tally(own_false, own_true, sizes)


def area(far: np.ndarray, tar: np.ndarray) -> np.ndarray:
    """AUC: the chance that a mated pair outscores a non-mated one, with half credit for a tie.

    >>> area(np.array([[0, 0.25, 1]]), np.array([[0, 1, 1]])).tolist()
    [0.875]
    """
    return 1 - (np.diff(far) * (2 - tar[:, 1:] - tar[:, :-1])).sum(axis=1) / 2


def equal_error(far: np.ndarray, tar: np.ndarray) -> np.ndarray:
    """EER: where the ROC, its points joined by straight lines, has FAR = 1 - TAR.

    >>> equal_error(np.array([[0, 0.25, 1]]), np.array([[0, 1, 1]])).tolist()
    [0.2]
    """
    gap = far + tar - 1
    row, after = np.arange(len(far)), (gap >= 0).argmax(axis=1)
    share = gap[row, after - 1] / (gap[row, after - 1] - gap[row, after])
    return far[row, after - 1] + share * (far[row, after] - far[row, after - 1])


def true_rate_at(far: np.ndarray, tar: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The best TAR of any threshold whose FAR does not exceed the target, shaped (curves, targets).

    Tied scores are accepted or rejected together.

    >>> true_rate_at(np.array([[0, 0, 0.25, 1]]), np.array([[0, 0, 1, 1]]), np.array([0.2, 0.25])).tolist()
    [[0.0, 1.0]]
    """
    row = np.arange(len(far))[:, None]
    last = np.array([rates.searchsorted(targets * SLACK, side="right") - 1 for rates in far])
    after = np.minimum(last + 1, far.shape[1] - 1)
    # An even point starts the stretch between two thresholds. That is flat on an exact curve; at fixed thresholds it
    # hides many small steps, for which a straight line stands in. An odd point starts a tie, which cannot be split.
    run = far[row, after] - far[row, last]
    share = np.divide(targets - far[row, last], run, out=np.zeros(run.shape), where=(last % 2 == 0) & (run > 0))
    rates = tar[row, last] + share * (tar[row, after] - tar[row, last])
    return np.where(np.isnan(far[:, -1:]), np.nan, rates)
