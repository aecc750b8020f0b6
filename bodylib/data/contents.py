"""What each row shows, found by decoding it, so that a copy is known whatever its name, tags or box."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial import KDTree

from bodylib.data.crops import OPENED, boxes, cut_out, digests, each_row
from bodylib.errors import InputError
from bodylib.metrics.columns import flag
from bodylib.video.decoding import frames_of, is_video

SKETCH = (4, 8)  # the width and height of the grey thumbnail by which near-copies are known
NEAR = 2  # grey levels. Saving a picture again, or resizing it, moves no cell of its thumbnail further


def examined(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with four more columns.

    `#problem` says why a file cannot be used. `#content` is a hash of a crop's pixels, or of a video's file and part,
    and `#sketch` a crop's thumbnail. `#take` is shared by one person's parts of a video that run together.
    A video's `digest`, where the table has one from `digests`, is not computed again.
    """
    same = rows.groupby(list(rows.filter(OPENED)), dropna=False, sort=False).ngroup()
    found = pd.DataFrame(
        each_row(_opened, rows[~same.duplicated()], "Checking"),
        columns=["#problem", "#content", "#sketch", "first", "last"],
    )
    found = found.iloc[same].set_axis(rows.index).astype({"#content": object})
    found.loc[flag(rows, "failed"), ["#content", "#sketch"]] = None
    videos = rows[found["first"] >= 0]
    if len(videos):
        known = "digest" in videos and videos["digest"].notna().all()
        digest = videos["digest"] if known else pd.Series(digests(videos), videos.index)
        found.loc[videos.index, "#content"] = digest
        parts = found.loc[videos.index].assign(own=videos.groupby([digest.str[:32], "name"]).ngroup())
        parts = parts.sort_values(["own", "first"])
        reached = parts.groupby("own")["last"].cummax().groupby(parts["own"]).shift()
        found["#take"] = (~(parts["first"] <= reached + 1)).cumsum()
    return rows.join(found.reindex(columns=["#problem", "#content", "#sketch", "#take"]))


def _opened(rows: pd.DataFrame) -> Iterator[tuple[str, str | None, bytes | None, int, int]]:
    """Each row's problem, a picture's hash and thumbnail, and a video's first and last frame; else -1."""
    for row, box, video in zip(rows.itertuples(), boxes(rows), is_video(rows["path"]), strict=True):
        problems = [f"{f} is missing." for f in (row.mask, row.boxes) if isinstance(f, str) and not Path(f).is_file()]
        frames, content, sketch = [-1], None, None
        try:
            if video:
                frames = list(frames_of(row.path, start=row.start, stop=row.stop, unit=row.unit)[[0, -1]])
            else:
                content, sketch = _summary(cut_out(row.path, box))
        except InputError as error:
            problems.insert(0, str(error))
        yield " ".join(problems), content, sketch, frames[0], frames[-1]


def _summary(crop: Image.Image) -> tuple[str | None, bytes | None]:
    if crop.getcolors(1):  # one colour shows nobody, and the black frames of two videos are no copies
        return None, None
    content = hashlib.sha256(str(crop.size).encode() + crop.tobytes()).hexdigest()[:32]
    return content, crop.convert("L").resize(SKETCH, Image.Resampling.BOX).tobytes()


def nearest(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """For each examined row, the `#content` of the one among `others` that it nearly copies, if there is one."""
    found = pd.Series(None, rows.index, object)
    rows, others = rows.dropna(subset="#sketch"), others.dropna(subset="#sketch")
    if len(rows) and len(others):
        distance, at = KDTree(_cells(others)).query(_cells(rows), p=np.inf, distance_upper_bound=NEAR + 0.5)
        near = np.isfinite(distance)
        found[rows.index[near]] = others["#content"].to_numpy()[np.asarray(at)[near]]
    return found


def _cells(rows: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(b"".join(rows["#sketch"]), np.uint8).reshape(len(rows), -1)
