"""Percentile intervals from resampling people."""

import numpy as np

from bodylib.errors import InputError


def draw(people: int, resamples: int, seed: int) -> np.ndarray:
    """How often each person is drawn, with replacement, in each resample: (resamples, people)."""
    if resamples < 0:
        raise InputError(f"resamples must be 0 or more, not {resamples}")
    drawn = np.random.default_rng(seed).integers(people, size=(resamples, people))
    drawn += people * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def interval(
    value: float, resampled: np.ndarray, people: int, *, level: float = 0.95, lowest: float = 0.0
) -> tuple[float, float]:
    """The percentile interval of a quantity between `lowest` and 1, stretched if need be to hold `value`.

    When all resamples agree, as at 0% or 100%, the bootstrap cannot see the people who would differ. Their share
    could be 1 - tail ** (1 / people), the Clopper-Pearson limit, and the interval lets them take any value.

    >>> [round(end, 3) for end in interval(1.0, np.ones(1000), people=20)]
    [0.832, 1.0]
    """
    resampled = resampled[~np.isnan(resampled)]
    if np.isnan(value) or not resampled.size:
        return np.nan, np.nan
    tail = (1 - level) / 2
    low, high = np.quantile(resampled, [tail, 1 - tail])
    if high - low < 1e-12 or not lowest + 1e-12 < value < 1 - 1e-12:
        unseen = 1 - tail ** (1 / people)
        low, high = min(low, value - unseen * (value - lowest)), max(high, value + unseen * (1 - value))
    return float(max(min(low, value), lowest)), float(min(max(high, value), 1.0))


def band(values: np.ndarray, resampled: np.ndarray, people: int) -> np.ndarray:
    """The 95% interval at each point of a curve: (2, points), from resamples shaped (resamples, points)."""
    ends = [interval(value, column, people) for value, column in zip(values, resampled.T, strict=True)]
    return np.array(ends).reshape(-1, 2).T
