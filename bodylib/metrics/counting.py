"""How many scores each threshold accepts, in one pass and with no sorting of the scores."""

from collections.abc import Iterable

import numpy as np
from numba import njit

CELLS = 4  # of the lookup grid, for each threshold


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
    low, high = _extent(every) if len(every) else (0.0, 0.0)
    cells = CELLS * len(every) + 1
    scale, thresholds = cells / ((high - low) or 1), np.append(every, [np.inf] * 3).astype(np.float32)
    starts = _starts(thresholds[:-3], low, scale, cells)
    for people, block in blocks:
        # Each further type or layout would be compiled again.
        people, block = people.astype(np.int64), np.require(block, np.float32, ["C", "W"])
        _count(people, block, thresholds, starts, low, scale, cells, coarse, pooled[0], personal)
    pooled, personal = (counts[:, ::-1] for counts in (pooled, personal))  # from the highest threshold down
    return pooled.cumsum(axis=1), personal.cumsum(axis=1, dtype=personal.dtype)


def _extent(rising: np.ndarray) -> tuple[float, float]:
    """Of the grid. It leaves out far outliers, or one failure score of -1e38 would put all the rest in one cell."""
    least, low, high, most = rising[[0, len(rising) // 200, -1 - len(rising) // 200, -1]].tolist()
    return max(least, 2 * low - high), min(most, 2 * high - low)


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
    # Three short loops let the processor overlap its lookups, where one long loop would wait on each.
    found, places = np.empty(block.shape[1], np.uint32), np.empty(block.shape[1], np.uint32)
    for row in range(len(block)):
        scores, own = block[row], personal[people[row]]
        for at in range(len(scores)):
            found[at] = _cell(scores[at], low, scale, cells)
        for at in range(len(scores)):
            score, below, end = scores[at], starts[found[at]], starts[found[at] + 1]
            while end - below > 2:
                middle = np.uint32((below + end) // 2)
                below, end = (middle, end) if thresholds[middle] < score else (below, middle)
            first, second, third = thresholds[below], thresholds[below + 1], thresholds[below + 2]
            lower = np.uint32(first < score) + np.uint32(second < score)
            tied = (first == score) | (second == score) | (third == score)
            places[at] = 2 * (below + lower) + tied
        for at in range(len(scores)):
            if scores[at] > -np.inf:
                pooled[places[at]] += 1
                own[coarse[places[at]]] += 1
