"""Ratings of people on body words: a row an answer, with identity, rater, word and rating."""

import pandas as pd

from bodylib.errors import InputError
from bodylib.metrics.spelling import check_spelling


def average_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    """People (sorted) x words: the mean over raters of each rater's mean answer, NaN where nobody rated."""
    by_rater = ratings.groupby(["identity", "word", "rater"])["rating"].mean()
    means = by_rater.groupby(["identity", "word"]).mean()
    return means.unstack("word").reindex(columns=list(ratings["word"].unique()))


def pictured(ratings: pd.DataFrame, rated: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The rated people who have no pictures, and the pictured who have no ratings. Raises if nobody has both."""
    check_spelling("identity", {"the ratings": ratings["identity"], "the rated data": rated["identity"]})
    with_ratings, with_pictures = set(ratings["identity"]), set(rated["identity"])
    if not with_ratings & with_pictures:
        raise InputError(
            f"Nobody has both ratings and pictures: the ratings name people like {min(with_ratings)!r}, "
            f"and the rated data like {min(with_pictures)!r}."
        )
    return sorted(with_ratings - with_pictures), sorted(with_pictures - with_ratings)
