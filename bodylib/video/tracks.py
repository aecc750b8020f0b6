"""Following people from frame to frame, and choosing the one whom a clip is of."""

import numpy as np
import pandas as pd
from PIL import Image

from bodylib.data.columns import BOX

COLOURS = [f"{part} {colour}" for part in ("chest", "hips", "legs") for colour in "rgb"]
SIGHTING = [*BOX, "cut", *COLOURS]
MAX_CHANGE = 50  # of 255, in the colour of a part of one person between two sightings
MAX_MOVE = 1.5  # heights between two sightings. With long enough between them, anyone could be anywhere
LEAD = 3  # the chosen track fills more than this many times the area of any other


def describe(image: Image.Image, boxes: np.ndarray) -> np.ndarray:
    """(boxes, 14) `SIGHTING`s: each detected box, whether the picture's edge cuts it off, and its mean colours."""
    rows = []
    for x, y, width, height in boxes:
        left, top, right, bottom = np.clip([x, y, x + width, y + height] / np.array(image.size * 2), 0, 1)
        # A whole person's hair often touches the top. What else hangs from there, such as an arm, is short or wide.
        upright = bottom > 0.75 and height > 1.5 * width * image.info.get("stretch", 1)
        cut = min(left, 1 - right, 1 - bottom) < 0.02 or (top < 0.02 and not upright)
        middle = image.crop((x + width / 3, y + height * 0.15, x + width * 2 / 3 + 1, y + height * 0.9 + 1))
        rows.append([x, y, width, height, cut, *middle.resize((1, 3), Image.Resampling.BOX).tobytes()])
    return np.array(rows, float).reshape(-1, len(SIGHTING))


def follow(found: pd.DataFrame, *, spacing: float) -> pd.DataFrame | None:
    """The uncut rows of the one track that stands out; no rows if nobody is whole, and None if the choice is unclear.

    `found` has a frame and a box for each sighting, and perhaps `track`, `cut` and `COLOURS`. A track reaches twice the
    usual `spacing` of frames. Cut-off people compete too, or a bystander could stand in for one.
    """
    whole = found.get("cut", pd.Series(0, found.index)) == 0
    if not whole.any():
        return found[whole]
    track = found["track"] if "track" in found else pd.Series(_link(found, spacing), found.index)
    area, frames = (found["width"] * found["height"]).groupby(track).sum(), track.value_counts()
    best = area.idxmax()
    # Area alone would choose someone who passes close to the camera.
    if (LEAD * area.drop(best) >= area[best]).any() or frames[best] < 0.8 * frames.max():
        return None
    return found[whole & (track == best)]


def _link(found: pd.DataFrame, spacing: float) -> np.ndarray:
    """A track number for each sighting. Where in doubt a track ends, so that none holds two people."""
    frame, box = found["frame"].to_numpy(), found[BOX].to_numpy(float)
    centre, height = box[:, :2] + box[:, 2:] / 2, box[:, 3]
    cut = found.reindex(columns=["cut"])["cut"].to_numpy(float)
    colours = found.reindex(columns=COLOURS).to_numpy(float, copy=True).reshape(-1, 3, 3)
    colours[cut == 1] = np.nan
    track, ends = np.arange(len(found)), np.empty(0, int)
    for now, new in sorted(found.groupby("frame").indices.items()):
        old = ends[now - frame[ends] <= 2 * np.fmax(spacing, 6)][:, None]
        moved = np.linalg.norm(centre[old] - centre[new], axis=-1) / np.maximum(height[old], height[new])
        cost = moved + abs(np.log(height[old] / height[new]))
        recoloured = abs(colours[old] - colours[new]).mean(axis=-1).max(axis=-1) > MAX_CHANGE
        # A walker filmed at ten frames a second moves about a tenth of their height in each.
        near = (cost < np.minimum(0.3 + 0.1 * (now - frame[old]), MAX_MOVE)) & ~recoloured
        cost = np.where(near, cost, np.inf)
        # A link must cost clearly less than any other that either of its ends could make.
        for_old = cost <= 2 * cost.min(axis=1, keepdims=True) + 0.1
        for_new = cost <= 2 * cost.min(axis=0, initial=np.inf) + 0.1
        sure = near & for_old & for_new & (for_old.sum(axis=1, keepdims=True) == 1) & (for_new.sum(axis=0) == 1)
        before, after = old[sure.nonzero()[0], 0], new[sure.nonzero()[1]]
        track[after] = track[before]
        colours[after] = np.where(np.isnan(colours[after]), colours[before], colours[after])
        ended = sure.any(axis=1) | (near & ~sure.any(axis=0)).any(axis=1)
        ends = np.concatenate([old[~ended, 0], new])
    return track
