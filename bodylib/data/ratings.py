"""Ratings of people on body words, and their means."""

import unicodedata
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.tables import numbers, read_table


def read_ratings(path: str | Path) -> pd.DataFrame:
    """A row an answer: identity, rater, word, rating. Skipped answers are dropped.

    The file has identity, rater, and either word and rating columns or a numeric column a word. Words come out in
    lower case with spaces. Rows are grouped by word, in the order in which the file first names them.
    """
    table = read_table(path, required=["identity", "rater"])
    for column in ("identity", "rater"):
        _require_filled(table, column, path)
    if {"word", "rating"} <= set(table.columns):
        table = table.assign(rating=numbers(table, "rating", path))
        _require_filled(table.dropna(), "word", path)
        words = {word: _word(word) for word in table["word"].unique()}
        answers = table[["identity", "rater", "word", "rating"]].assign(word=table["word"].map(words))
    else:
        columns = table.columns.drop(["identity", "rater"])
        if columns.empty or "word" in columns:
            raise InputError(f"{path} needs a numeric column for each word, or columns named word and rating.")
        keys = table[["identity", "rater"]]
        answers = pd.concat(keys.assign(word=_word(name), rating=numbers(table, name, path)) for name in columns)
    # Grouped before the skipped answers go, so that skipping the first one does not move its word.
    answers = answers.iloc[answers["word"].factorize()[0].argsort(kind="stable")].dropna()
    if answers.empty:
        raise InputError(f"{path} holds no ratings: every answer is empty.")
    return answers.reset_index(drop=True)


def average_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    """People (sorted) x words: the mean over raters of each rater's mean answer, NaN where nobody rated."""
    by_rater = ratings.groupby(["identity", "word", "rater"], observed=True)["rating"].mean()
    means = by_rater.groupby(["identity", "word"], observed=True).mean()
    return means.unstack("word").reindex(columns=list(ratings["word"].unique()))


def read_means(path: str | Path) -> pd.DataFrame:
    """The people x words table of `average_ratings`, from its CSV file."""
    table = read_table(path, required=["identity"])
    means = {_word(name): numbers(table, name, path) for name in table.columns.drop("identity")}
    return pd.DataFrame(means).set_index(table["identity"])


def _word(name: str) -> str:
    """One spelling for a word however it was typed, so that its answers are not split between two columns."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().replace("_", " ").split()).rstrip(" .,;:")


def _require_filled(table: pd.DataFrame, column: str, path: str | Path) -> None:
    if len(rows := table.index[table[column] == ""]):
        raise InputError(f"{path}, row {listing(rows)}: the {column} is empty.")
