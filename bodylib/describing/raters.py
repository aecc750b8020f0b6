"""An image-text model as a rater. It looks at each person twice, so that its two answers can be compared."""

import re
from collections.abc import Sequence

import pandas as pd

from bodylib.cohort import OPINION_WORDS, WORDS
from bodylib.data.ratings import average_ratings
from bodylib.data.splits import shuffled
from bodylib.describing.image_text import ImageText
from bodylib.errors import InputError
from bodylib.formats.surveys.scales import plain
from bodylib.metrics.columns import flag
from bodylib.training.hardware import Hardware

BODY_WORDS = [word for word in WORDS if word not in OPINION_WORDS]
RATER = re.compile(r"model-labelled by (.+), (\w+) ([12])")


def two_looks(rows: pd.DataFrame, *, pictures: int, seed: int = 0) -> pd.DataFrame:
    """Up to so many `pictures` of each person for each `look`, such as "outfit 1" and "outfit 2".

    The looks share no outfit; where outfits do not vary, no session, camera or recording. Someone with only one has
    only the first look.
    """
    if pictures < 1:
        raise InputError(f"A look takes 1 picture or more, not {pictures}.")
    rows = rows[~rows["distractor"] & ~flag(rows, "failed")]
    people = rows.groupby("identity")
    varied = [name for name in rows.filter(["outfit", "session", "camera"]) if people[name].nunique().median() > 1]
    column, looks = [*varied, "recording"][0], []
    for person, own in rows.dropna(subset=column).groupby("identity"):
        values = own[column].astype(str)
        order = shuffled(values, seed, person)
        for number, half in enumerate([order[::2], order[1::2]], 1):
            seen = own[values.isin(half)]
            chosen = seen[seen["id"].isin(shuffled(seen["id"], seed, "look")[:pictures])]
            looks.append(chosen.assign(look=f"{column} {number}"))
    if not looks:
        raise InputError("There is nobody to rate.")
    chosen = pd.concat(looks, ignore_index=True)
    chosen.attrs = rows.attrs
    return chosen


def model_ratings(model: ImageText, looks: pd.DataFrame, words: Sequence[str], hardware: Hardware) -> pd.DataFrame:
    """Rows of identity, rater, word and rating, as `read_ratings` gives them. Each look is a rater.

    A rating is 3 for the mean of these people, and a point is a standard deviation among them, from 1 to 5.
    With no `words`, they are the `BODY_WORDS`.
    """
    if isinstance(words, str) or not all(words := list(dict.fromkeys(map(plain, words))) or BODY_WORDS):
        raise InputError("Give a list of words, none of them empty.")
    if looks["identity"].nunique() < 3:
        raise InputError("Ratings say how people compare, so it takes three people or more.")
    rater = (f"model-labelled by {model.name}, " + looks["look"]).rename("rater")
    features = model.features(looks, hardware).groupby([looks["identity"], rater]).mean()
    scores = (features @ model.directions(words)).astype(float)
    ratings = (3 + (scores - scores.mean()) / scores.std()).clip(1, 5).round(2)
    return ratings.melt(var_name="word", value_name="rating", ignore_index=False).reset_index()


def labelling_model(ratings: pd.DataFrame) -> str:
    """The name of the model among the raters, or "" if they are all people."""
    return next((found[1] for rater in ratings["rater"].unique() if (found := RATER.fullmatch(rater))), "")


def split_looks(ratings: pd.DataFrame) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    """What a model's two looks differ in, such as "outfit", and each one's people x words."""
    looks = ratings["rater"].str.extract(RATER)
    first, second = (average_ratings(ratings[looks[2] == number]) for number in "12")
    return looks[1].dropna().iloc[0], first, second.reindex(columns=first.columns)
