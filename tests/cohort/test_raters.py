import pandas as pd
import pytest

from bodylib.cohort import OPINION_WORDS, WORDS


@pytest.fixture(scope="module")
def ratings(cohort):
    return pd.read_csv(cohort / "ratings.csv")


def test_each_rated_person_has_11_to_20_raters(cohort, ratings):
    raters = ratings.groupby("identity").rater.nunique()
    assert (raters.min(), raters.max()) == (11, 20) and raters.sum() == len(ratings)
    assert set(raters.index) == set(pd.read_csv(cohort / "rated.csv").identity)


def test_answers_are_1_to_5_or_skipped(cohort):
    text = pd.read_csv(cohort / "ratings.csv", dtype=str, keep_default_na=False)
    assert list(text) == ["identity", "rater", *WORDS] and len(WORDS) == 30
    assert set(text[list(WORDS)].to_numpy().ravel()) == {"", "1", "2", "3", "4", "5"}


def test_raters_agree_on_all_but_the_opinion_words(ratings):
    first, second = (ratings.iloc[half::2].groupby("identity")[list(WORDS)].mean() for half in (0, 1))
    agreement = first.corrwith(second)
    assert OPINION_WORDS == ("attractive", "sexy")
    assert agreement[list(OPINION_WORDS)].abs().max() < 0.3
    assert agreement.drop(list(OPINION_WORDS)).min() > 0.6


def test_words_follow_the_measurements(cohort, ratings):
    means = ratings.groupby("identity")[list(WORDS)].mean()
    sizes = pd.read_csv(cohort / "measurements.csv", index_col="identity")
    assert means.tall.corr(sizes.stature) > 0.85 and means.skinny.corr(sizes.bmi) < -0.85
    assert sizes.corrwith(means.sexy).abs().max() < 0.35


def test_careless_raters_stand_out(cohort, ratings):
    words = ratings[list(WORDS)]
    consensus = words.groupby(ratings.identity).transform("mean")
    agreement = words.corrwith(consensus, axis=1).groupby(ratings.rater).mean()
    careless = pd.read_csv(cohort / "raters.csv").query("careless").rater
    assert set(agreement.nsmallest(3).index) == set(careless)
