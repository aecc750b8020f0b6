"""Which frames of a clip are used, and which recordings where there are too many."""

import numpy as np
import pandas as pd

from bodylib.errors import InputError


def _frame_numbers(rows: pd.DataFrame) -> pd.Series:
    """The `frame` column; in a clip that lacks any number, the order of the rows."""
    frame = rows.reindex(columns=["frame"])["frame"]
    return frame.mask(frame.isna().groupby(rows["recording"]).transform("any"), rows.groupby("recording").cumcount())


def spread_frames(rows: pd.DataFrame, *, count: int, seed: int) -> pd.DataFrame:
    """For training: one random frame from each of `count` equal parts of a clip. A shorter clip gives all."""
    if count < 1:
        raise InputError(f"A clip must give 1 frame or more, not {count}.")
    clips = _frame_numbers(rows).groupby(rows["recording"])
    part = (clips.rank(method="first") - 1) * count // clips.transform("size")
    draw = pd.util.hash_pandas_object(rows["id"] + f"#{seed}", index=False)
    return rows[rows.index.isin(draw.groupby([rows["recording"], part]).idxmin())]


def every_nth_frame(rows: pd.DataFrame, *, step: int) -> pd.DataFrame:
    """For templates: the first frame in each run of `step` frame numbers, counted from the clip's first.

    >>> rows = pd.DataFrame({"recording": "walk", "frame": range(13)})
    >>> list(every_nth_frame(rows, step=6)["frame"])
    [0, 6, 12]
    """
    if step < 1:
        raise InputError(f"The step between frames must be 1 or more, not {step}.")
    frame = _frame_numbers(rows)
    window = np.floor((frame - frame.groupby(rows["recording"]).transform("min")) / step)
    return rows[rows.index.isin(frame.groupby([rows["recording"], window]).idxmin())]


def fewer_recordings(rows: pd.DataFrame, pictures: int, *, by: list[str], least: int, seed: int) -> pd.DataFrame:
    """Whole recordings, drawn evenly from the groups of `by`, up to so many `pictures`; 0 means all.

    Each group keeps at `least` so many, even if that makes more.
    """
    if not pictures or len(rows) <= pictures:
        return rows
    draw = pd.util.hash_pandas_object(rows["recording"] + f"#{seed}", index=False)
    turn = draw.groupby([rows[column] for column in by], observed=True).rank(method="dense")
    return rows[turn <= max(least, np.sort(turn)[pictures] - 1)]
