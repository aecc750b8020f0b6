import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from bodylib.errors import InputError
from bodylib.metrics.agreement import agreement, rater_outliers, reliability_by_raters, word_accuracy, word_components

pytestmark = pytest.mark.filterwarnings("error")

# Shrout and Fleiss (1979): six targets by four judges, with ICC(1,1) = .17 and ICC(1,4) = .44.
SHROUT_FLEISS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def long(values):
    """People x raters (x words) as a row an answer."""
    values = np.atleast_3d(np.asarray(values, float))
    index = pd.MultiIndex.from_product(map(range, values.shape), names=["identity", "rater", "word"])
    return pd.Series(values.ravel(), index, name="rating").dropna().reset_index()


def panel(people, raters, words=1, *, signal=1.0):
    rng = np.random.default_rng(0)
    return signal * rng.normal(size=(people, 1, words)) + rng.normal(size=(people, raters, words))


def slow_icc(groups):
    sizes = np.array([len(group) for group in groups])
    f = stats.f_oneway(*groups).statistic
    n0 = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(groups) - 1)
    return (f - 1) / (f + n0 - 1)


def test_shrout_and_fleiss():
    row = agreement(long(SHROUT_FLEISS)).iloc[0]
    assert (row.people, row.raters, round(row.icc, 2), round(row.reliability, 2)) == (6, 4, 0.17, 0.44)
    assert row.icc_low < 0 and np.isnan(row.raters_needed)
    curve = reliability_by_raters(long(SHROUT_FLEISS), most=4)
    assert curve.round(2).to_numpy().tolist() == [[0, 1, 0.17], [0, 2, 0.28], [0, 3, 0.37], [0, 4, 0.44]]


def test_unbalanced_icc_and_its_interval_match_a_slow_twin():
    values = np.where(np.arange(6) <= np.arange(30)[:, None] % 6, panel(30, 6)[..., 0], np.nan)
    groups = [row[~np.isnan(row)] for row in values]
    row = agreement(long(values), resamples=50, seed=3).iloc[0]
    rng = np.random.default_rng(3)
    draws = [slow_icc([groups[person] for person in rng.integers(30, size=30)]) for _ in range(50)]
    assert (row.icc, row.raters) == pytest.approx((slow_icc(groups), 3.5))
    f, n0 = stats.f_oneway(*groups).statistic / stats.f.ppf([0.975, 0.025], 29, 75), (105 - 455 / 105) / 29
    ends = [*np.quantile(draws, [0.025, 0.975]), *((f - 1) / (f + n0 - 1))]
    assert [row.icc_low, row.icc_high] == pytest.approx([min(ends), max(ends)])


@pytest.mark.parametrize("people", [5, 15])
def test_intervals_hold_the_truth_in_small_studies(people):
    agreed = agreement(long(panel(people, 5, 500)), resamples=300)
    assert ((agreed.icc_low <= 0.5) & (agreed.icc_high >= 0.5)).mean() > 0.93
    truth, noise = np.random.default_rng(0).normal(size=(2, people, 500))
    scored = word_accuracy(pd.DataFrame(truth), pd.DataFrame(truth + noise), baseline=pd.Series(0, range(500)))
    assert ((scored.low <= 0.5) & (scored.high >= 0.5)).mean() > 0.92


def test_reliability_is_the_true_share_of_variance_when_raters_are_uneven():
    values = panel(4000, 9)
    values[::2, 1:] = np.nan
    row = agreement(long(values), resamples=100).iloc[0]
    assert row.reliability == pytest.approx(1 / (1 + (1 + 1 / 9) / 2), abs=0.02)
    assert row.reliability_low < row.reliability < row.reliability_high


def test_the_ceiling_is_icc_3k_for_one_panel_and_icc_1k_for_a_new_panel_each():
    ratings = long(SHROUT_FLEISS)
    assert agreement(ratings, resamples=0)["ceiling"][0] == pytest.approx(0.91, abs=0.005)
    row = agreement(ratings.assign(rater=range(24))[1:], resamples=0).iloc[0]
    assert row.ceiling == pytest.approx(row.reliability)


@pytest.mark.parametrize("share", [1, 0.7, 0.3])
def test_the_ceiling_is_what_a_perfect_model_reaches_when_raters_are_lenient(share):
    rng = np.random.default_rng(0)
    truth, leniency = rng.normal(size=(30_000, 1)), np.linspace(-3, 3, 10)
    values = truth + leniency + rng.normal(size=(30_000, 10))
    ratings = long(np.where(rng.random(values.shape) < share, values, np.nan))
    means = ratings.groupby("identity")["rating"].mean()
    reached = np.corrcoef(means, truth[means.index, 0])[0, 1] ** 2
    assert agreement(ratings, resamples=0)["ceiling"][0] == pytest.approx(reached, abs=0.015)


def test_raters_needed_is_where_the_curve_reaches_the_target():
    ratings = long(panel(200, 8, signal=0.6))
    curve = reliability_by_raters(ratings)
    assert agreement(ratings, resamples=100).raters_needed[0] == curve.raters[curve.reliability >= 0.8].min()


def test_repeats_row_order_and_scale_change_nothing():
    ratings = long(panel(20, 4))
    repeated = pd.concat([ratings, ratings[ratings.rater == 0]]).sample(frac=1, random_state=0)
    repeated["rating"] = 1e6 + 10 * repeated["rating"]
    pd.testing.assert_frame_equal(agreement(repeated, resamples=50), agreement(ratings, resamples=50))


@pytest.mark.parametrize("values", [np.full((7, 3), 0.1), panel(7, 1), panel(1, 7)])
def test_a_constant_word_one_rater_or_one_person_has_no_icc(values):
    assert agreement(long(values), resamples=20).loc[0, "icc":].isna().all()


def test_perfect_and_negative_agreement():
    perfect = agreement(long([[person] * 3 for person in range(8)]), resamples=50).iloc[0]
    assert (perfect.icc, perfect.reliability, perfect.raters_needed) == (1, 1, 1)
    opposed = long([[1, 5], [5, 1], [2, 4]])
    row = agreement(opposed).iloc[0]
    assert row.icc == -1 and np.isnan(row.icc_low)
    assert (reliability_by_raters(opposed).reliability == 0).all()


def test_bias_and_correlation_match_a_slow_twin():
    values = panel(12, 4, 3) + [0, 10, 20]
    others, centre = values[:, 1:].mean(axis=1), values.mean(axis=(0, 1))
    row = rater_outliers(long(values)).iloc[0]
    assert (row.people, row.bias) == pytest.approx((12, (values[:, 0] - others).mean()))
    assert row.correlation == pytest.approx(stats.pearsonr((values[:, 0] - centre).flat, (others - centre).flat)[0])


def test_planted_raters_are_the_only_outliers():
    values = panel(60, 20, 5)
    values[:, 0] = np.random.default_rng(1).normal(size=(60, 5))  # knows the words' means, and nothing of the people
    values[:, 1] *= -1
    values[:, 2] += 2
    values += np.arange(5)
    values[:, 3:5] = 2
    values[1:, 4] = np.nan  # too few answers to judge
    table = rater_outliers(long(values))
    assert list(table.rater[table.outlying]) == [0, 1, 2, 3]
    assert abs(table.correlation[0]) < 0.15


@pytest.mark.parametrize("values", [panel(20, 1), np.tile(np.arange(20)[:, None] / 10, 7)])
def test_lone_and_identical_raters_are_not_outliers(values):
    assert list(rater_outliers(long(values)).outlying) == [False] * values.shape[1]


def test_components_match_scikit_learn():
    rng = np.random.default_rng(0)
    means = pd.DataFrame(rng.normal(size=(40, 4)) @ rng.normal(size=(4, 4)), columns=list("abcd"))
    loadings, explained = word_components(means)
    pca = PCA().fit(stats.zscore(means.to_numpy(), ddof=1))
    np.testing.assert_allclose(explained, pca.explained_variance_ratio_)
    np.testing.assert_allclose(loadings, pca.components_.T * np.sqrt(pca.explained_variance_))


def test_components_with_gaps_and_constant_words():
    means = pd.DataFrame({"flat": 0.1, "tall": [1, 2, 3, 4, np.nan], "short": [5, 4, 3, 2, 1], "unrated": np.nan})
    loadings, explained = word_components(means)
    assert loadings["PC1"].to_dict() == pytest.approx({"flat": 0, "tall": 1, "short": -1, "unrated": 0})
    assert explained.to_dict() == {"PC1": 1}
    with pytest.raises(InputError, match="varies"):
        word_components(means[["flat"]])


def test_accuracy_aligns_by_label_and_uses_the_training_mean():
    observed = pd.DataFrame({"tall": [1, 2, 3, np.nan], "lean": [1, 3, 1, 3]}, index=list("abcd"))
    predicted = pd.DataFrame({"lean": 2, "tall": [9, 4, 3, 2]}, index=list("dcba"))
    table = word_accuracy(predicted, observed, baseline=pd.Series({"lean": 2, "tall": 0}))
    assert list(table.word) == ["tall", "lean"]
    np.testing.assert_allclose(table[["r2", "correlation"]], [[1 - 3 / 14, 1], [0, np.nan]])


def test_accuracy_interval_matches_a_slow_twin():
    observed, predicted = panel(30, 2)[..., 0].T
    row = word_accuracy(pd.DataFrame(predicted), pd.DataFrame(observed), baseline=pd.Series([0.5]), resamples=50).iloc[
        0
    ]
    rng = np.random.default_rng(0)
    picks = [rng.integers(30, size=30) for _ in range(50)]
    draws = [1 - ((predicted - observed)[pick] ** 2).sum() / ((0.5 - observed[pick]) ** 2).sum() for pick in picks]
    error = np.log(1 - np.array(draws)).std(ddof=1) * np.sqrt(30 / 29)
    ends = stats.t.interval(0.95, 29, np.log(1 - row.r2), error)
    assert [row.high, row.low] == pytest.approx(1 - np.exp(ends))


@pytest.mark.parametrize(
    ("values", "people", "word", "message"),
    [
        ([1, np.nan], "ab", "tall", "for b are not all finite"),
        ([1, 2], "aa", "tall", "one row a person"),
        ([1, 2], "xy", "tall", "in common"),
        ([1, 2], "ab", "lean", "no mean for tall"),
    ],
)
def test_accuracy_refuses_what_it_cannot_score(values, people, word, message):
    observed = pd.DataFrame({"tall": [1, 2]}, index=list("ab"))
    with pytest.raises(InputError, match=message):
        word_accuracy(pd.DataFrame({"tall": values}, index=list(people)), observed, baseline=pd.Series({word: 0}))
