"""One look for every figure, and one colour for each model."""

import math
import textwrap
from collections.abc import Collection
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#666666"
SKY, AMBER = "#56B4E9", "#E69F00"
COLOURS: dict[str, str] = {}  # for models that have one colour in every figure
# For any other model: the rest of that set first, then some of Paul Tol's muted set.
SPARE = [BLUE, ORANGE, PINK, SKY, AMBER, "#000000", GREEN, "#332288", "#882255", "#999933"]
CHANCE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.2, "label": "chance"}


def colours(models: Collection[str]) -> dict[str, str]:
    """A different colour for each model. Those in `COLOURS` keep theirs."""
    own = {model: COLOURS[model] for model in models if model in COLOURS}
    spare = [colour for colour in SPARE if colour not in own.values()]
    spare += sns.color_palette("cividis", len(models)).as_hex()
    return own | dict(zip([model for model in models if model not in own], spare, strict=False))


def panels(
    title: str, count: int = 1, *, size: tuple[float, float] = (3.7, 3.1), share: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of this size in inches, three to a row."""
    # With parse_math off, a user's `$x_1$` stays text.
    sns.set_theme(style="whitegrid", font_scale=0.9, rc={"text.parse_math": False, "grid.color": "#e8e8e8"})
    columns, rows = min(count, 3), math.ceil(count / 3)
    inches = max(size[0] * columns, 6), size[1] * rows + 0.4
    figure, axes = plt.subplots(rows, columns, figsize=inches, sharey=share, squeeze=False, layout="constrained")
    # Matplotlib's own wrapping takes no notice of parse_math.
    figure.suptitle(textwrap.fill(title, int(10.5 * inches[0])), fontweight="bold", fontsize=11)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, list(axes.flat[:count])


def legend_entries(figure: Figure) -> dict[str, Any]:
    """Each label of any panel, once, with chance last."""
    found = {line.get_label(): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
    return {"handles": sorted(found.values(), key=lambda line: line.get_label() == "chance")}


def legend_below(figure: Figure) -> None:
    """Inside a panel, it would hide some curve."""
    entries = legend_entries(figure)
    longest = max((len(line.get_label()) for line in entries["handles"]), default=0)
    across = max(1, int(figure.get_figwidth() / (0.7 + 0.075 * longest)))
    figure.legend(**entries, loc="outside lower center", ncols=across, frameon=False)
