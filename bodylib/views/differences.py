"""Differences and error rates, as dots with their intervals."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bodylib.views.theme import GREY, colours, panels


def _dot_figure(table: pd.DataFrame, title: str, label: str, value: str, *, spacing: float) -> Figure:
    """A panel a metric. Each row is a dot and its interval, on a line for each `label`, `spacing` inches apart."""
    colour = colours(list(table["model"].unique()))
    size = 4, 1.4 + max(spacing, 0.11 * len(colour)) * table[label].nunique()
    figure, all_axes = panels(title, table["metric"].nunique(), size=size, share=True)
    for axes, (metric, rows) in zip(all_axes, table.reset_index().groupby("metric", sort=False), strict=True):
        lines = pd.Index(rows[label].unique())
        dots = rows.groupby(label)[label].transform("size")
        nudge = (rows.groupby(label).cumcount() - (dots - 1) / 2) * min(0.25, 0.75 / dots.max())
        for model, own in rows.groupby("model", sort=False):
            heights = lines.get_indexer(own[label]) + nudge[own.index]
            axes.hlines(heights, own["low"], own["high"], color=colour[model])
            axes.plot(own[value], heights, "o", color=colour[model], markersize=4.5, label=model)
        axes.set_yticks(range(len(lines)), lines)
        axes.set(title=metric, ylim=(len(lines) - 0.5, -0.5))
    handles, names = all_axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=min(len(names), 7), frameon=False)
    return figure


def differences_figure(gaps: pd.DataFrame, title: str) -> Figure:
    """`gaps` has control, model, metric, difference, low and high."""
    figure = _dot_figure(gaps, title, "control", "difference", spacing=0.36)
    for axes in figure.axes:
        axes.axvline(0, color=GREY, linewidth=1, zorder=1.9)  # under the dots
        axes.xaxis.set_major_formatter(lambda gap, _: f"{100 * gap:+g}" if gap else "0")
        axes.set_xlabel("difference, in points")
    return figure


def errors_figure(errors: pd.DataFrame, title: str) -> Figure:
    """`errors` has group, model, metric, value, low and high."""
    figure = _dot_figure(errors, title, "group", "value", spacing=0.3)
    for axes in figure.axes:
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xlim(0, None)
    return figure
