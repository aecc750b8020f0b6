"""How far raters agree on words, and how well a model predicts their means.

`ratings` has a row an answer: identity, rater, word, rating. A rater's repeated answers are averaged first.
Intervals are 95% ones, over people. The percentiles of resamples alone are too narrow in a small study.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import fdtri, stdtrit

from bodylib.errors import InputError, listing
from bodylib.metrics.bootstrap import draw

TARGET_RELIABILITY = 0.8
FEWEST_PEOPLE = 5  # for an interval
FEWEST_ANSWERS = 10  # for a rater to be judged
FEWEST_RATERS = 5  # for there to be a typical rater
OUTLYING_DEVIATIONS = 3.5


def agreement(ratings: pd.DataFrame, *, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
    """A row a word: people, raters (mean a person), icc and reliability with their intervals, raters_needed, ceiling.

    `icc` is the one-way, single-rater ICC(1,1) = (MSB - MSW) / (MSB + (n0 - 1) MSW), where a people with n_i raters
    each and N answers in all have n0 = (N - sum(n_i^2) / N) / (a - 1). `reliability` is ICC(1,k), the share of the
    variance of people's means that is not noise: Spearman-Brown at the harmonic mean of n_i, as the noise in a mean
    goes with 1 / n_i. `raters_needed` is the fewest that give a reliability of 0.8, NaN unless icc_low is above 0.
    An interval spans both the F test's, which assumes normal answers, and the percentiles of resampled people.
    `ceiling` is the best R² that a model can expect of the means; see `_ceiling`.
    """
    answers = _answers(ratings)
    words = list(ratings["word"].unique())
    # Centred, so that a constant word is exactly 0 and sums of squares lose no digits.
    centred = answers - answers.groupby("word").transform("median")
    cells = centred.groupby(["identity", "word"])
    counts, means, variances = (
        table.unstack("word").reindex(columns=words) for table in (cells.count(), cells.mean(), cells.var(ddof=0))
    )
    terms = [counts.notna(), counts, counts**2, counts * means, counts * means**2, counts * variances]
    people = counts.count().to_numpy()
    icc, draws = _bootstrap(_icc, terms, people, resamples, seed)
    percentiles, by_f = draws.quantile([0.025, 0.975]).to_numpy(float), _f_interval(icc, counts)
    low, high = np.minimum(percentiles[0], by_f[0]), np.maximum(percentiles[1], by_f[1])
    harmonic = (1 / (1 / counts).mean()).to_numpy()
    credible = np.where((low > 0) & (icc > 0), icc, np.nan)
    needed = TARGET_RELIABILITY / (1 - TARGET_RELIABILITY) * (1 - credible) / credible
    return pd.DataFrame(
        {
            "word": words,
            "people": people,
            "raters": counts.mean().to_numpy(),
            "icc": icc,
            "icc_low": low,
            "icc_high": high,
            "reliability": _spearman_brown(icc, harmonic),
            "reliability_low": _spearman_brown(low, harmonic),
            "reliability_high": _spearman_brown(high, harmonic),
            "raters_needed": np.maximum(np.ceil(needed.round(9)), 1),
            "ceiling": np.where(np.isnan(icc), np.nan, centred.groupby("word").apply(_ceiling).reindex(words)),
        }
    )


def reliability_by_raters(ratings: pd.DataFrame, *, most: int = 30) -> pd.DataFrame:
    """Rows of word, raters (1 to `most`) and the reliability that a mean of so many would have, by Spearman-Brown."""
    rows = agreement(ratings, resamples=0)[["word", "icc"]]
    rows = rows.merge(pd.DataFrame({"raters": range(1, most + 1)}), how="cross")
    return rows.assign(reliability=_spearman_brown(rows["icc"], rows["raters"])).drop(columns="icc")


def rater_outliers(ratings: pd.DataFrame) -> pd.DataFrame:
    """A row a rater: people rated, bias, correlation and outlying.

    Each answer is set against the other raters' mean for that person and word. `bias` is the mean difference;
    `correlation` is Pearson's, after each word's mean is taken from both. Among raters with 10 or more such answers,
    one is `outlying` who gave a single answer throughout or, given 5 such raters, whose bias is 3.5 deviations from
    the median or whose Fisher-transformed correlation is 3.5 below it. A deviation is 1.4826 MAD across raters or
    the rater's own standard error, whichever is larger.
    """
    answers = _answers(ratings)
    cells = answers.groupby(["identity", "word"])
    others = (cells.transform("sum") - answers) / (cells.transform("count") - 1).replace(0, np.nan)
    centre = answers.groupby("word").transform("mean")
    pairs = pd.DataFrame({"own": answers - centre, "others": others - centre}).dropna()

    by_rater = answers.reset_index().groupby("rater")
    constant = by_rater["rating"].nunique() == 1
    offsets = (answers - others).groupby("rater")
    count, bias = offsets.count(), offsets.mean()
    correlations = {rater: _correlation(own["own"], own["others"]) for rater, own in pairs.groupby("rater")}
    correlation = pd.Series(correlations, dtype=float).reindex(bias.index).mask(constant)

    judged = count >= FEWEST_ANSWERS
    outlying = judged & constant
    if judged.sum() >= FEWEST_RATERS:
        fisher = np.arctanh(correlation.clip(-0.999, 0.999))
        outlying |= _deviations(bias.where(judged), offsets.sem()).abs() > OUTLYING_DEVIATIONS
        outlying |= _deviations(fisher.where(judged), (count.where(judged) - 3) ** -0.5) < -OUTLYING_DEVIATIONS
    columns = {"people": by_rater["identity"].nunique(), "bias": bias, "correlation": correlation, "outlying": outlying}
    return pd.DataFrame(columns).reset_index()


def word_components(means: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Principal components of standardised people x words `means`: loadings (words x PC1...) and variance shares.

    A loading is the correlation of a word with a component, and each component's largest is positive. Two words are
    correlated over the people who have both (0 if under three); a constant word has loadings of 0.
    """
    varying = means.loc[:, means.max() - means.min() > 1e-12 * means.abs().max()]
    variances, vectors = np.linalg.eigh(varying.corr(min_periods=3).fillna(0))
    kept = np.flatnonzero(variances > 1e-9)[::-1]
    if not kept.size:
        raise InputError("Components need a word whose mean rating varies over three or more people.")
    loadings = vectors[:, kept] * np.sqrt(variances[kept])
    # Rounded, so that of two equal loadings the first word's sets the sign on every machine.
    largest = np.abs(loadings).round(9).argmax(axis=0)
    loadings *= np.sign(loadings[largest, range(kept.size)])
    names = [f"PC{number}" for number in range(1, kept.size + 1)]
    return (
        pd.DataFrame(loadings, index=varying.columns, columns=names).reindex(means.columns, fill_value=0.0),
        pd.Series(variances[kept] / variances[kept].sum(), index=names, name="explained"),
    )


def word_accuracy(
    predicted: pd.DataFrame, observed: pd.DataFrame, *, baseline: pd.Series, resamples: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """A row a word: r2 with its interval (low, high), and Pearson's correlation.

    The frames are people x words; the people and words that both name are scored, where observed is not NaN.
    r2 = 1 - sum((predicted - observed)^2) / sum((baseline - observed)^2), with `baseline` the training people's
    mean for each word: 0 is no better than that mean, and it is NaN where the baseline makes no error.
    The interval is Student's on log(1 - r2), with the standard error from resampled people.
    """
    if not (predicted.index.is_unique and observed.index.is_unique):
        raise InputError("Predicted and observed ratings need one row a person; average a person's pictures first.")
    people = observed.index.intersection(predicted.index).sort_values()
    words = observed.columns.intersection(predicted.columns, sort=False)
    if people.empty or words.empty:
        raise InputError("Predicted and observed ratings have no people, or no words, in common.")
    if len(absent := words.difference(baseline.index)):
        raise InputError(f"The baseline has no mean for {listing(absent)}.")
    predicted, observed = predicted.loc[people, words].astype(float), observed.loc[people, words].astype(float)
    if len(failed := people[(observed.notna() & ~np.isfinite(predicted)).any(axis=1)]):
        raise InputError(f"The predictions for {listing(failed)} are not all finite.")
    terms = [(predicted - observed) ** 2, (observed - baseline[words]) ** 2]
    count = observed.count().to_numpy()
    r2, draws = _bootstrap(_r2, terms, count, resamples, seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.log((1 - draws).clip(lower=1e-12)).std().to_numpy(float) * np.sqrt(count / (count - 1))
    low, high = 1 - (1 - r2) * np.exp(stdtrit(count - 1, [[0.975], [0.025]]) * error)
    correlation = [_correlation(predicted[word][observed[word].notna()], observed[word].dropna()) for word in words]
    return pd.DataFrame({"word": list(words), "r2": r2, "low": low, "high": high, "correlation": correlation})


def _answers(ratings: pd.DataFrame) -> pd.Series:
    return ratings.groupby(["identity", "word", "rater"])["rating"].mean().dropna()


def _icc(totals: np.ndarray) -> np.ndarray:
    people, answers, squared_counts, total, squared_means, within_squares = totals
    between = (squared_means - total**2 / answers) / np.where(people > 1, people - 1, np.nan)
    within = within_squares / (answers - people)
    n0 = (answers - squared_counts / answers) / (people - 1)
    return (between - within) / (between + (n0 - 1) * within)


def _f_interval(icc: np.ndarray, counts: pd.DataFrame) -> np.ndarray:
    """Low and high, as in Shrout and Fleiss (1979). `counts` is people x words."""
    people, answers = counts.count().to_numpy(), counts.sum().to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        n0 = (answers - (counts**2).sum().to_numpy() / answers) / (people - 1)
        within_to_between = (1 - icc) / (1 + (n0 - 1) * icc) * fdtri(people - 1, answers - people, [[0.975], [0.025]])
        return (1 - within_to_between) / (1 + (n0 - 1) * within_to_between)


def _ceiling(answers: pd.Series) -> float:
    """One word's reliability, where a rater's steady leniency is noise only so far as people have different raters.

    That is ICC(3,k) if the same raters rate everyone, and ICC(1,k) if none rates two people. The variances of
    people, raters and error are by Henderson's first method, which sets three sums of squares to their expectations.
    """
    people, raters = answers.groupby("identity"), answers.groupby("rater")
    n, each, total = people.size(), raters.size(), len(answers)
    if len(n) < 2:
        return np.nan
    squares = [
        ((answers - mean) ** 2).sum() for mean in (people.transform("mean"), raters.transform("mean"), answers.mean())
    ]
    expected = [
        [0, total - len(n), total - len(n)],
        [total - len(each), 0, total - len(each)],
        [total - (n**2).sum() / total, total - (each**2).sum() / total, total - 1],
    ]
    person, rater, error = np.linalg.lstsq(np.array(expected), np.array(squares))[0]
    # The part of the raters' variance that two people's means have in common, on average over pairs.
    weights = (1 / people.transform("size")).groupby("rater").sum()
    shared = ((weights**2).sum() - (1 / n).sum()) / (len(n) * (len(n) - 1))
    noise = max((rater + error) * (1 / n).mean() - shared * rater, 0)
    return float(person / (person + noise)) if person > 0 else 0.0


def _spearman_brown(icc: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """k icc / (1 + (k - 1) icc). A negative icc counts as 0, since the formula has a pole below it."""
    icc = np.maximum(icc, 0)
    return raters * icc / (1 + (raters - 1) * icc)


def _r2(totals: np.ndarray) -> np.ndarray:
    error, baseline_error = totals
    return 1 - error / np.where(baseline_error > 1e-20, baseline_error, np.nan)


def _bootstrap(
    statistic: Callable[[np.ndarray], np.ndarray],
    terms: list[pd.DataFrame],
    people: np.ndarray,
    resamples: int,
    seed: int,
) -> tuple[np.ndarray, pd.DataFrame]:
    """A `statistic` of the column totals of people x words `terms`, and its resamples: NaN for too few `people`."""
    stack = np.nan_to_num(np.stack([term.to_numpy(float) for term in terms]))
    with np.errstate(divide="ignore", invalid="ignore"):
        value = statistic(stack.sum(axis=1))
        draws = np.array([statistic(weights @ stack) for weights in draw(stack.shape[1], resamples, seed)])
    usable = (people >= FEWEST_PEOPLE) & ~np.isnan(value)
    return value, pd.DataFrame(np.where(usable, draws.reshape(resamples, value.size), np.nan))


def _correlation(a: pd.Series, b: pd.Series) -> float:
    """Pearson's r; NaN for under three pairs, or where a side varies by no more than rounding."""
    if len(a) < 3 or any(np.ptp(side) <= 1e-12 * side.abs().max() for side in (a, b)):
        return np.nan
    return float(np.corrcoef(a, b)[0, 1])


def _deviations(values: pd.Series, errors: pd.Series) -> pd.Series:
    """Robust z-scores. The standard `errors` are a floor, so that few answers alone do not make a rater stand out."""
    offsets = values - values.median()
    return offsets / errors.clip(lower=max(1e-9, 1.4826 * offsets.abs().median()))
