"""How many scores each threshold accepts, in one pass and with no sorting of the scores."""

from collections.abc import Iterable

import numpy as np
from numba import njit

CELLS = 2  # of the lookup grid, for each threshold


def accepted(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]], every: np.ndarray, fixed: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Counts at the points of a curve: (1, points) for `every` threshold, and (people, points) for the `fixed` ones.

    Both rise, and `fixed` are some of `every`. `blocks` yields each row's person and the rows of scores, and `sizes`
    has each person's number of scores. A score of -inf is never accepted.

    >>> thresholds, block = np.float32([0.5]), np.float32([[0.1, 0.5, 0.5, 0.9, -np.inf]])
    >>> accepted([(np.array([0]), block)], thresholds, thresholds, np.array([5]))[0].tolist()
    [[0, 1, 3, 4]]
    """
    # A score's place is the number of thresholds below it, plus the number that are not above it.
    places, marks = np.arange(2 * len(every) + 1), 2 * every.searchsorted(fixed) + 1
    coarse = (marks.searchsorted(places, "left") + marks.searchsorted(places, "right")).astype(np.uint32)
    pooled = np.zeros((1, len(places) + 1), np.int64)
    personal = np.zeros((len(sizes), 2 * len(fixed) + 2), np.min_scalar_type(int(sizes.max(initial=0))))
    # The grid leaves out the far ends, or one failure score of -1e38 would put all the rest in one cell.
    low, high = every[[len(every) // 200, -1 - len(every) // 200]].tolist() if len(every) else (0.0, 0.0)
    cells = CELLS * len(every) + 1
    scale, thresholds = cells / ((high - low) or 1), np.append(every, np.inf).astype(np.float32)
    starts = _starts(thresholds[:-1], low, scale, cells)
    for people, block in blocks:
        # Each further type or layout would be compiled again.
        people, block = people.astype(np.int64), np.require(block, np.float32, ["C", "W"])
        _count(people, block, thresholds, starts, low, scale, cells, coarse, pooled[0], personal)
    pooled, personal = (counts[:, ::-1] for counts in (pooled, personal))  # from the highest threshold down
    return pooled.cumsum(axis=1), personal.cumsum(axis=1, dtype=personal.dtype)


@njit(cache=True, inline="always")
def _cell(score: float, low: float, scale: float, cells: int) -> int:
    """It never falls as the score rises, so only the thresholds in a score's own cell need comparing."""
    return int(min(max((score - low) * scale, 0.0), cells - 1.0))


@njit(cache=True)
def _starts(thresholds: np.ndarray, low: float, scale: float, cells: int) -> np.ndarray:
    """How many thresholds lie before each cell, and in all."""
    starts = np.zeros(cells + 1, np.uint32)
    for threshold in thresholds:
        starts[_cell(threshold, low, scale, cells) + 1] += 1
    for cell in range(cells):
        starts[cell + 1] += starts[cell]
    return starts


@njit(cache=True, nogil=True)
def _count(
    people: np.ndarray,
    block: np.ndarray,
    thresholds: np.ndarray,
    starts: np.ndarray,
    low: float,
    scale: float,
    cells: int,
    coarse: np.ndarray,
    pooled: np.ndarray,
    personal: np.ndarray,
) -> None:
    for row in range(len(block)):
        own = personal[people[row]]
        for score in block[row]:
            if score > -np.inf:
                cell = _cell(score, low, scale, cells)
                below, end = np.int64(starts[cell]), np.int64(starts[cell + 1])
                while end - below > 1:
                    middle = (below + end) // 2
                    below, end = (middle, end) if thresholds[middle] < score else (below, middle)
                below += thresholds[below] < score
                place = 2 * below + (thresholds[below] == score)
                pooled[place] += 1
                own[coarse[place]] += 1
