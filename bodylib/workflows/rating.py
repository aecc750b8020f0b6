"""Ratings with no raters: an image-text model's, of any manifest's people."""

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from bodylib.data.manifest import join_manifests
from bodylib.describing.image_text import SIGLIP, ImageText
from bodylib.describing.raters import model_ratings, two_looks
from bodylib.training.hardware import choose_hardware
from bodylib.video.recordings import to_pictures
from bodylib.workflows.inputs import Manifest


def rate_people(
    manifest: Manifest,
    words: Sequence[str] = (),
    *,
    model: str = SIGLIP,
    pictures: int = 4,
    everyone: bool = False,
    device: str = "auto",
    **video: Any,
) -> pd.DataFrame:
    """Model-labelled ratings, as `read_ratings` gives them. Each person gets two looks of so many `pictures`.

    The people of a manifest's gallery and probes are left out, unless it is to rate `everyone`.
    """
    rows = join_manifests([manifest])
    if "split" in rows and not everyone:
        tested = rows["identity"].isin(rows.loc[rows["split"].isin(["gallery", "probe"]), "identity"])
        if count := rows.loc[tested, "identity"].nunique():
            warnings.warn(f"{count:,} test people are not rated, as no model may learn from them.", stacklevel=2)
        rows = rows[~tested]
    rows = to_pictures(rows.assign(split="train"), device=device, **video)
    looks = two_looks(rows, pictures=pictures)
    return model_ratings(ImageText(model), looks, words, choose_hardware(device))
