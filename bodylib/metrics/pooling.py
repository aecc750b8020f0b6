"""Averaging the features of pictures into templates."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from bodylib.errors import InputError
from bodylib.metrics.columns import checked, flag, names, text
from bodylib.metrics.sources import as_array


def templates(
    vectors: ArrayLike, rows: pd.DataFrame, *, unit: str, best: bool = False
) -> tuple[np.ndarray, pd.DataFrame]:
    """One float32 vector and one table row for each "image", "clip" or "person", in order of first appearance.

    `rows` has `identity`, `id` and `recording` for each of the (pictures, d) `vectors`. A clip is the mean of its
    frames' raw features. A person is the mean of their recordings, so a long clip counts as much as a still.
    Each recording of a distractor stays its own template. `failed` pictures are left out of a mean, and a template
    has failed if they all have. The table keeps what is constant within a template, but never the names of files.
    With `best`, each mean is a maximum instead, for vectors that are scores.

    >>> rows = pd.DataFrame({"identity": "a", "id": ["f0", "f6", "still"], "recording": ["walk", "walk", "still"]})
    >>> vectors, table = templates([[0.0], [2.0], [5.0]], rows, unit="person")
    >>> vectors.tolist(), table["id"].tolist()
    ([[3.0]], ['a'])
    """
    if unit not in ("image", "clip", "person"):
        raise InputError(f"unit must be image, clip or person, not {unit!r}")
    rows = checked(rows, "picture").drop(columns=["path", "mask", "outline", "boxes"], errors="ignore")
    features = as_array(vectors)
    if features.ndim != 2 or len(features) != len(rows):
        raise InputError(f"The vectors are {features.shape}, but should be ({len(rows)}, features)")
    needed = "id" if unit == "image" else "recording"
    if needed not in rows or (text(rows[needed]) == "").any():
        raise InputError(f"Templates by {unit} need `{needed}` for every picture")
    if unit == "image":
        return features.astype(np.float32), rows

    identity, recording, distractor = text(rows["identity"]), text(rows["recording"]), flag(rows, "distractor")
    clip = pd.factorize(recording)[0]
    first = np.unique(clip, return_index=True)[1]
    if (mixed := (identity != identity[first][clip]) | (distractor != distractor[first][clip])).any():
        raise InputError(f"A recording must show one person, but another is in {names(rows, mixed)}")
    pool = _maxima if best else _means
    features, sound = pool(features, clip, ~flag(rows, "failed"))
    group, label = clip, recording
    if unit == "person":
        group = pd.factorize(np.where(distractor, -1 - clip, pd.factorize(identity)[0]))[0]
        label = np.where(distractor, recording, identity)
        features, sound = pool(features, group[first], sound)
    table = merged(rows, group)
    table["id"] = label[np.unique(group, return_index=True)[1]]
    if "failed" in table:
        table["failed"] = ~sound
    return features.astype(np.float32), table


def merged(rows: pd.DataFrame, group: np.ndarray) -> pd.DataFrame:
    """One row for each group 0, 1, 2..., with NaN in the columns that vary within it."""
    first = np.unique(group, return_index=True)[1]
    table = rows.iloc[first].reset_index(drop=True)
    for column in rows:
        codes = pd.factorize(rows[column])[0]
        varies = np.bincount(group, weights=codes != codes[first][group]) > 0
        if varies.any():
            table[column] = table[column].mask(varies)
    return table


def _means(features: np.ndarray, group: np.ndarray, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each group's sound rows, and whether it has any."""
    sizes = np.bincount(group, weights=sound)
    members = csr_array((np.ones(sound.sum()), (group[sound], np.flatnonzero(sound))), shape=(len(sizes), len(group)))
    return members @ features.astype(np.float64) / np.maximum(sizes, 1)[:, None], sizes > 0


def _maxima(features: np.ndarray, group: np.ndarray, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    highest = pd.DataFrame(features[sound]).groupby(group[sound]).max().reindex(range(group.max() + 1), fill_value=0)
    return highest.to_numpy(), np.bincount(group, weights=sound) > 0
