"""Differences and error rates, as dots with their intervals."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bodylib.views.theme import GREY, colours, legend_below, panels


def _dot_figure(table: pd.DataFrame, title: str, label: str, value: str, *, spacing: float) -> Figure:
    """A panel a metric. Each row is a dot and its interval, on a line for each `label`, at least `spacing` apart."""
    colour = colours(list(table["model"].unique()))
    dots = table.groupby(label, sort=False)["model"].nunique()
    room = (0.11 * (dots + 1)).clip(lower=spacing)  # in inches, so that a line with many models is taller
    middles = room.cumsum() - room / 2
    figure, all_axes = panels(title, table["metric"].nunique(), size=(4, 1.4 + room.sum()), share=True)
    for axes, (metric, rows) in zip(all_axes, table.reset_index().groupby("metric", sort=False), strict=True):
        heights = rows[label].map(middles) + 0.11 * (rows.groupby(label).cumcount() - (rows[label].map(dots) - 1) / 2)
        for model, own in rows.groupby("model", sort=False):
            axes.hlines(heights[own.index], own["low"], own["high"], color=colour[model])
            axes.plot(own[value], heights[own.index], "o", color=colour[model], markersize=4.5, label=model)
        axes.set_yticks(middles, middles.index)
        axes.set(title=metric, ylim=(room.sum(), 0))
    legend_below(figure)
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


def correlations_figure(checks: pd.DataFrame, title: str) -> Figure:
    """`checks` has check, people, word, value, low and high. The words are in order of their mean value."""
    order = checks.groupby("word")["value"].transform("mean").sort_values(ascending=False, kind="stable").index
    table = checks.loc[order].rename(columns={"check": "metric", "people": "model"})
    figure = _dot_figure(table, title, "word", "value", spacing=0.2)
    for axes in figure.axes:
        axes.axvline(0, color=GREY, linewidth=1, zorder=1.9)
        axes.set(xlabel="Pearson's r", xlim=(None, 1))
    return figure
