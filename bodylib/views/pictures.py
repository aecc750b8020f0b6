"""Contact sheets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bodylib.views.theme import panels


def contact_sheet(
    crops: np.ndarray, captions: Sequence[str], title: str, *, rows: Sequence[str], once: bool = False
) -> Figure:
    """Crops (count, height, width, 3), each over its caption. Those with the same label in `rows` share a row.

    With `once`, only the first of each row has its caption.
    """
    row = pd.Series(pd.factorize(pd.Series(rows))[0])
    column = row.groupby(row).cumcount()
    height = crops.shape[1] / crops.shape[2]  # in widths of a crop
    lefts, tops = 1.05 * column, 1.15 * height * row
    across, down = lefts.max() + 1, tops.max() + 1.15 * height
    figure, (axes,) = panels(title, size=(0.7 * across, 0.7 * down))
    for crop, caption, left, top in zip(crops, captions, lefts, tops, strict=True):
        axes.imshow(crop, extent=(left, left + 1, top + height, top))
        if not (once and left):
            axes.text(left + 0.5, top + 1.02 * height, caption, ha="center", va="top", fontsize=7)
    axes.set(xlim=(0, across), ylim=(down, 0))
    axes.axis("off")
    return figure
