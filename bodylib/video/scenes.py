"""Telling stills of whole scenes from crops. A detector needs the first, and would call everyone in a crop cut off."""

from contextlib import suppress

import numpy as np
import pandas as pd

from bodylib.data.crops import boxes
from bodylib.errors import InputError
from bodylib.formats.images import open_image
from bodylib.video.decoding import is_video

SAMPLE = 25


def whole_scenes(rows: pd.DataFrame) -> pd.Series:
    """Which rows are stills with no box, from a source most of whose such stills are shaped like a camera's frame.

    A source is judged as a whole, since any set of crops has a few of people who sit or bend.
    """
    bare = ~is_video(rows["path"]) & np.isnan(boxes(rows)[:, 0]) & rows.reindex(columns=["boxes"])["boxes"].isna()
    sources = [source for source, paths in rows[bare].groupby("source")["path"] if _mostly_scenes(sorted(set(paths)))]
    return bare & rows["source"].isin(sources)


def _mostly_scenes(paths: list[str]) -> bool:
    votes = []
    for path in paths[:: max(1, len(paths) // SAMPLE)]:
        with suppress(InputError):  # the checks list every bad file
            width, height = open_image(path).size
            # An upright phone's frame is as tall as 16:9, but unlike most crops it is large.
            votes.append(width > height or (width >= 360 and height < 1.9 * width))
    return sum(votes) > len(votes) / 2
