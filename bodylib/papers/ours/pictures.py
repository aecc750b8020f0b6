"""The pictures that our model learns from."""

from typing import NamedTuple

import pandas as pd

from bodylib.data.ratings import average_ratings
from bodylib.papers.controls.painting import painted, possible


class Pictures(NamedTuple):
    """Rows of a manifest. The LDAs learn from the `sample` of the training rows."""

    training: pd.DataFrame
    sample: pd.DataFrame
    validation: pd.DataFrame
    rated: pd.DataFrame

    def painted(self, part: str) -> Pictures:
        """With only that part of each. Rated pictures that cannot be painted in that way are left out."""
        rated = self.rated if part in possible(self.rated) else self.rated[:0]
        return Pictures(*(painted(rows, part) for rows in self._replace(rated=rated)))


def rated_like(manifest: pd.DataFrame, rated: pd.DataFrame, answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rated rows, and people x standardised words. There are none if just one of the two manifests is synthetic."""
    means = average_ratings(answers)
    means, rated = means[means.index.isin(rated["identity"])], rated[rated["identity"].isin(means.index)]
    ratings = (means - means.mean()) / means.std().where(means.std() > 0, 1)
    if rated.attrs["card"]["synthetic"] != manifest.attrs["card"]["synthetic"]:
        return rated[:0], ratings[[]]
    return rated, ratings
