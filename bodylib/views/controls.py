"""Figures of the controls."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bodylib.views.theme import GREY, colours, panels


def _dots(axes: Axes, rows: pd.DataFrame, label: str, value: str, models: pd.Series) -> None:
    """A dot and its interval for each row, on a line for each `label`, the first on top."""
    lines, colour = pd.Index(rows[label].unique()), colours(list(models.unique()))
    nudge = (rows.groupby(label).cumcount() - (rows.groupby(label)[label].transform("size") - 1) / 2) * 0.25
    for model, own in rows.groupby("model", sort=False):
        heights = lines.get_indexer(own[label]) + nudge[own.index]
        axes.hlines(heights, own["low"], own["high"], color=colour[model])
        axes.plot(own[value], heights, "o", color=colour[model], markersize=4.5, label=model)
    axes.set_yticks(range(len(lines)), lines)
    axes.set_ylim(len(lines) - 0.5, -0.5)


def differences_figure(gaps: pd.DataFrame, title: str) -> Figure:
    """`gaps` has control, model, metric, difference, low and high."""
    size = (4, 1.1 + 0.36 * gaps["control"].nunique())
    figure, all_axes = panels(title, gaps["metric"].nunique(), size=size, share=True)
    for axes, (metric, rows) in zip(all_axes, gaps.reset_index().groupby("metric", sort=False), strict=True):
        axes.axvline(0, color=GREY, linewidth=1)
        _dots(axes, rows, "control", "difference", gaps["model"])
        axes.xaxis.set_major_formatter(lambda gap, _: f"{100 * gap:+g}" if gap else "0")
        axes.set(title=metric, xlabel="difference, in points")
    all_axes[0].legend()
    return figure


def errors_figure(errors: pd.DataFrame, title: str) -> Figure:
    """`errors` has group, model, metric, value, low and high."""
    size = (4, 1.1 + 0.3 * errors["group"].nunique())
    figure, all_axes = panels(title, errors["metric"].nunique(), size=size, share=True)
    for axes, (metric, rows) in zip(all_axes, errors.reset_index().groupby("metric", sort=False), strict=True):
        _dots(axes, rows, "group", "value", errors["model"])
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(title=metric, xlim=(0, None))
    all_axes[0].legend()
    return figure


def heat(crops: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Maps (count, height, width) from 0 to 1, laid in colour over their crops in grey."""
    return (0.4 * crops.mean(3, keepdims=True) + 0.6 * colormaps["inferno"](maps, bytes=True)[..., :3]).astype(np.uint8)
