"""Intervals from resampling people."""

import numpy as np
from scipy.special import stdtrit

from bodylib.errors import InputError
from bodylib.metrics.sources import spans


def draw(people: int, resamples: int, seed: int) -> np.ndarray:
    """How often each person is drawn, with replacement, in each resample: bytes, (resamples, people)."""
    if resamples < 0:
        raise InputError(f"resamples must be 0 or more, not {resamples}")
    rng, weights = np.random.default_rng(seed), np.empty((resamples, people), np.uint8)
    for span in spans(resamples, people):
        drawn = rng.integers(people, size=weights[span].shape)
        drawn += people * np.arange(len(drawn))[:, None]
        weights[span] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return weights


def totals(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`weights @ values` in float64, from (resamples, people) and (people, ...), a block of people at a time."""
    found = np.zeros((len(weights), *values.shape[1:]))
    for span in spans(len(values), max(len(weights), values[:1].size)):
        found += weights[:, span].astype(np.float64) @ values[span].astype(np.float64)
    return found


def interval(
    value: float, resampled: np.ndarray, people: int, *, level: float = 0.95, lowest: float = 0.0
) -> tuple[float, float]:
    """`band` for one value, from its resamples.

    >>> [round(end, 3) for end in interval(1.0, np.ones(1000), people=20)]
    [0.832, 1.0]
    """
    low, high = band(np.array([value]), resampled[:, None], people, level=level, lowest=lowest)[:, 0]
    return float(low), float(high)


def band(
    values: np.ndarray, resampled: np.ndarray, people: int, *, level: float = 0.95, lowest: float = 0.0
) -> np.ndarray:
    """The interval of each quantity between `lowest` and 1: (2, points), from resamples shaped (resamples, points).

    It is Wilson's interval for as many independent trials as would vary as the resamples do, with Student's t in place
    of z. The resamples' own percentiles are too narrow with few people, and lean too little away from 0% and 100%.
    One person shows nothing of how people vary, and gets the whole range. Fewer than two resamples give NaN.
    """
    usable = (~np.isnan(resampled)).sum(axis=0)
    known = (usable > 1) & ~np.isnan(values)
    if people < 2:
        return np.where(known, [[lowest], [1.0]], np.nan)
    centred = resampled - np.nansum(resampled, axis=0) / np.maximum(usable, 1)
    variance = np.nansum(centred**2, axis=0) / np.maximum(usable - 1, 1)
    tail, span, values = (1 - level) / 2, 1 - lowest, np.clip(values, lowest, 1)
    blind = (variance < 1e-24) | (values < lowest + 1e-12) | (values > 1 - 1e-12)

    # A small sample often lacks the rare person who fails outright, so the variance allows for half of one.
    allowance = ~blind * np.abs(values) * (1 - np.abs(values)) / (2 * people) ** 2
    error = np.sqrt(variance * people / (people - 1) + allowance) / span
    share = (values - lowest) / span
    # A refitted threshold can move a rate by more than its distance from 0 or 1; that must not count as no trials.
    per_trial = np.maximum(share * (1 - share), np.maximum(error, 1e-300))
    pull = (stdtrit(people - 1, tail) * error) ** 2 / per_trial  # t squared over the number of trials
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = lowest + span * (share + pull / 2 + [-reach, reach]) / (1 + pull)

    # When all resamples agree, as at 0% or 100%, they cannot show the people who would differ. Their share could be
    # the Clopper-Pearson limit, and they could take any value.
    unseen = blind * (1 - tail ** (1 / people))
    ends = np.minimum(low, values - unseen * (values - lowest)), np.maximum(high, values + unseen * (1 - values))
    return np.where(known, np.clip(ends, lowest, 1), np.nan)
