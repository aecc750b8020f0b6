"""Which frames of a clip are used. Stills are always kept."""

import numpy as np
import pandas as pd

from bodylib.data.video import is_video


def _clips(rows: pd.DataFrame) -> pd.Series:
    """Each row's recording, as a number. Videos that share a `clip` are sampled one by one."""
    known = rows.reindex(columns=["path", "start", "stop"])
    videos = known.where(is_video(known["path"]), axis=0).assign(recording=rows["recording"])
    return videos.groupby(list(videos), dropna=False, sort=False).ngroup()


def _frame_numbers(rows: pd.DataFrame, clip: pd.Series) -> pd.Series:
    """The `frame` column; in a clip that lacks any number, the order of the rows."""
    frame = rows.reindex(columns=["frame"])["frame"]
    return frame.mask(frame.isna().groupby(clip).transform("any"), rows.groupby(clip).cumcount())


def spread_frames(rows: pd.DataFrame, *, count: int, seed: int) -> pd.DataFrame:
    """For training: one random frame from each of `count` equal parts of a clip. A shorter clip gives all."""
    clip = _clips(rows)
    clips = _frame_numbers(rows, clip).groupby(clip)
    part = (clips.rank(method="first") - 1) * count // clips.transform("size")
    draw = pd.util.hash_pandas_object(rows["id"] + f"#{seed}", index=False)
    return rows[rows.index.isin(draw.groupby([clip, part]).idxmin())]


def every_nth_frame(rows: pd.DataFrame, *, step: int) -> pd.DataFrame:
    """For templates: the first frame in each run of `step` frame numbers, counted from the clip's first.

    >>> rows = pd.DataFrame({"recording": "walk", "frame": range(13)})
    >>> list(every_nth_frame(rows, step=6)["frame"])
    [0, 6, 12]
    """
    clip = _clips(rows)
    frame = _frame_numbers(rows, clip)
    window = np.floor((frame - frame.groupby(clip).transform("min")) / step)
    return rows[rows.index.isin(frame.groupby([clip, window]).idxmin())]
