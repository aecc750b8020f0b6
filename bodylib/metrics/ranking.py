"""Rank and average precision of one probe, and what random scores would give."""

import numpy as np
from scipy.special import digamma


def rank_and_precision(mated: np.ndarray, non_mated: np.ndarray) -> tuple[float, float]:
    """One probe's first-mate rank and average precision, from its scores in rising order.

    The rank is 1 plus the number of non-mates that score at least as high as the best mate. Average precision is the
    mean, over the mates, of the share of mates among the entries that score at least as high, as in scikit-learn.
    So a tie counts against the mate. A mate at -inf is never found: its precision is 0 and its rank infinite.

    >>> rank, precision = rank_and_precision(np.array([0.7, 0.9]), np.array([0.8]))  # hit, miss, hit
    >>> rank, round(precision, 4)
    (1.0, 0.8333)
    >>> rank_and_precision(np.array([0.5]), np.array([0.5, 0.5, 0.5]))
    (4.0, 0.25)
    """
    found = mated[mated > -np.inf]
    if not found.size:
        return np.inf, 0.0
    misses = len(non_mated) - non_mated.searchsorted(found)
    hits = len(found) - found.searchsorted(found)
    return float(misses[-1] + 1), float((hits / (hits + misses)).sum() / len(mated))


def chance_cmc(mates: np.ndarray, entries: np.ndarray, max_rank: int) -> np.ndarray:
    """The expected CMC at ranks 1 to `max_rank`, when each probe's `entries`, mates included, are shuffled.

    With m mates among n entries, the first k hold none with probability C(n - m, k) / C(n, k).

    >>> chance_cmc(np.array([2]), np.array([5]), 6).round(2).tolist()
    [0.4, 0.7, 0.9, 1.0, 1.0, 1.0]
    """
    drawn, total = np.arange(max_rank), np.zeros(max_rank)
    kinds, counts = np.unique(np.column_stack([mates, entries])[mates > 0], axis=0, return_counts=True)
    for (m, n), count in zip(kinds, counts, strict=True):
        total += count * (1 - np.cumprod(np.maximum(n - m - drawn, 0) / np.maximum(n - drawn, 1)))
    return total / len(mates)


def chance_precision(mates: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Each probe's expected average precision when its entries are shuffled.

    A mate at rank k has (k - 1)(m - 1)/(n - 1) other mates ahead of it on average, and every k is equally likely.

    >>> chance_precision(np.array([1]), np.array([2])).round(2).tolist()
    [0.75]
    """
    harmonic = digamma(entries + 1) + np.euler_gamma
    others = (mates - 1) / np.maximum(entries - 1, 1)
    return np.where(mates > 0, (harmonic + others * (entries - harmonic)) / np.maximum(entries, 1), 0.0)
