"""Another system's numbers as float32 similarities, with every metric as it was before rounding."""

import warnings

import numpy as np

LARGEST = 1e37  # leaves room to move scores apart below float32's limit


def similarities(values: np.ndarray, mated: np.ndarray, *, distances: bool) -> np.ndarray:
    """Rows of `values` as float32, negated if they are distances. `mated` holds those of the same-person pairs.

    Metrics depend only on how scores compare with the mated ones. So where rounding would tie a score with a mated
    one, it moves by the few steps of float32 that keep them apart.

    >>> tiny = np.array([[1e-70, 1e-60, 1e-50, 0.5]])
    >>> np.diff(similarities(tiny, tiny[0, 1:2], distances=False)) > 0
    array([[ True,  True,  True]])
    """
    sign, marks = np.float32(-1 if distances else 1), np.unique(mated[np.isfinite(mated)])
    if np.can_cast(values.dtype, np.float32) or not marks.size:
        return sign * values.astype(np.float32)
    low, high, offset = np.nanmin(values).item(), np.nanmax(values).item(), 0
    if 0 < high - low < 1e-4 * abs(low):  # float32 would leave few steps between them, and fusion needs the gaps
        warnings.warn(f"{low} was taken off every score, as they differ only in their last digits.", stacklevel=2)
        offset = low

    def rounded(scores: np.ndarray) -> np.ndarray:
        return np.clip(scores - offset, -LARGEST, LARGEST).astype(np.float32)

    # Neighbouring floats have neighbouring bits. Marks are kept two steps apart, so that other scores fit between.
    near, room = rounded(marks), 2 * np.arange(len(marks))
    steps = np.maximum.accumulate(np.copysign(np.abs(near).view(np.int32), near) - room) + room
    under, at, over = (np.copysign(np.abs(s).astype(np.int32).view(np.float32), s) for s in steps + [[-1], [0], [1]])
    least, most, result = np.r_[-np.inf, over], np.r_[under, np.inf], np.empty(values.shape, dtype=np.float32)
    for row, out in zip(values, result, strict=True):
        gap = marks.searchsorted(row)
        out[:] = np.clip(rounded(row), least[gap], most[gap])
        np.copyto(out, at.take(gap, mode="clip"), where=row == marks.take(gap, mode="clip"))
        np.copyto(out, row, where=~np.isfinite(row))
    return sign * result
