"""Ranks and average precisions, and what random scores would give."""

from functools import lru_cache

import numpy as np
from scipy.special import digamma, gammaln


def outscoring(mated: np.ndarray, row: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mated scores, rising within each `row` of non-mated scores, and how many of those are at least as high.

    >>> outscoring(np.array([0.9, 0.5]), np.array([0, 0]), np.array([[0.8, 0.1, 0.5]]))
    (array([0.5, 0.9]), array([2, 0]))
    """
    mated, misses, edges = mated[np.lexsort((mated, row))], np.empty(len(mated), int), np.arange(len(block) + 1)
    worst = np.full(len(block), np.inf, block.dtype)
    np.minimum.at(worst, row, mated)
    cells = np.flatnonzero(block >= worst[:, None])  # few, for a good model: the rest need no sorting
    rivals = np.split(block.take(cells), cells.searchsorted(edges[1:-1] * block.shape[1]))
    ends = row.searchsorted(edges).tolist()
    for own, start, stop in zip(rivals, ends[:-1], ends[1:], strict=True):
        own.sort()
        misses[start:stop] = len(own) - own.searchsorted(mated[start:stop])
    return mated, misses


def rank_and_precision(mated: np.ndarray, misses: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each probe's first-mate rank, and the sum of the precisions at its mates; inf and 0 if it has none.

    Probe i has `mated[starts[i] : starts[i + 1]]`, rising, and `misses` holds their `outscoring`. The rank is 1 plus
    the misses of the best mate. A precision is the share of mates among the entries that score at least as high, as in
    scikit-learn. So a tie counts against the mate.

    >>> rank_and_precision(np.array([0.7, 0.9, 0.5]), np.array([1, 0, 3]), np.array([0, 2, 3]))  # hit, miss, hit; a tie
    (array([1., 4.]), array([1.66666667, 0.25      ]))
    """
    sizes, place = np.diff(starts), np.arange(len(mated))
    first_tied = np.maximum.accumulate(place * (mated != np.roll(mated, 1)))
    hits = np.repeat(starts[1:], sizes) - np.maximum(first_tied, np.repeat(starts[:-1], sizes))
    # A leading zero gives every probe a term, and makes `reduceat` round as `sum` does.
    sums = np.add.reduceat(np.insert(hits / (hits + misses), starts[:-1], 0), starts[:-1] + np.arange(len(sizes)))
    return np.where(sizes > 0, np.append(0, misses)[starts[1:]] + 1, np.inf), sums


def inverse_penalty(misses: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each probe's INP (Ye et al., 2021): its number of mates over the rank of the hardest; 0 if it has none.

    The arguments are those of `rank_and_precision`. Every non-mate that ties with that mate comes before it.

    >>> inverse_penalty(np.array([2, 0, 3]), np.array([0, 2, 3])).tolist()  # hit, miss, miss, hit; three misses, hit
    [0.5, 0.25]
    """
    sizes = np.diff(starts)
    return sizes / np.maximum(sizes + np.append(misses, 0)[starts[:-1]], 1)


def chance_cmc(mates: np.ndarray, entries: np.ndarray, max_rank: int) -> np.ndarray:
    """The expected CMC at ranks 1 to `max_rank`, when each probe's `entries`, mates included, are shuffled.

    With m mates among n entries, the first k hold none with probability C(n - m, k) / C(n, k).

    >>> chance_cmc(np.array([2]), np.array([5]), 6).round(2).tolist()
    [0.4, 0.7, 0.9, 1.0, 1.0, 1.0]
    """

    @lru_cache(maxsize=1)
    def unmet(m: int, n: int) -> np.ndarray:
        left = np.arange(n + 1, max(m, n - max_rank - 32), -1.0)
        return np.cumprod(np.append(1, 1 - m / left[1:]))

    missed, width = np.zeros(max_rank), entries.max(initial=0) + 1
    for kind, count in zip(*np.unique((mates * width + entries)[mates > 0], return_counts=True), strict=True):
        m, n = divmod(int(kind), int(width))
        # n entries are what a few more leave after as many misses, so near sizes share one product.
        curve = unmet(m, n + -n % 32)[-n % 32 :][: max_rank + 1]
        missed[: len(curve) - 1] += curve[1:] * (count / curve[0])
    return ((mates > 0).sum() - missed) / len(mates)


def chance_precision(mates: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Each probe's expected average precision when its entries are shuffled.

    A mate at rank k has (k - 1)(m - 1)/(n - 1) other mates ahead of it on average, and every k is equally likely.

    >>> chance_precision(np.array([1]), np.array([2])).round(2).tolist()
    [0.75]
    """
    harmonic = digamma(entries + 1) + np.euler_gamma
    others = (mates - 1) / np.maximum(entries - 1, 1)
    return np.where(mates > 0, (harmonic + others * (entries - harmonic)) / np.maximum(entries, 1), 0.0)


def chance_penalty(mates: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Each probe's expected INP when its entries are shuffled.

    The last of m mates among n entries has rank r with probability C(r - 1, m - 1) / C(n, m).

    >>> chance_penalty(np.array([1, 2]), np.array([2, 3])).round(3).tolist()
    [0.75, 0.778]
    """
    expected = np.zeros(len(mates))
    for m in np.unique(mates[mates > 0]):
        n = entries[mates == m]
        r = np.arange(m, n.max() + 1)
        sums = np.logaddexp.accumulate(gammaln(r) - gammaln(r - m + 1) - np.log(r))  # one pass serves every n
        expected[mates == m] = m**2 * np.exp(sums[n - m] + gammaln(n - m + 1) - gammaln(n + 1))
    return expected
