"""Results with all but one part of the picture painted out. Rows have part, model, retrained, and one metric."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from bodylib.views.text import metric_table
from bodylib.views.theme import CHANCE, GREY, colours, panels


def parts_table(results: pd.DataFrame) -> pd.DataFrame:
    """A row a model and a column a part. A star marks those that were retrained."""
    cells = metric_table(results, by="part").iloc[:, 0].copy()
    for part, model in results.loc[results["retrained"], ["part", "model"]].to_numpy():
        cells[part, model] += " *"
    return cells.unstack("part", sort=False)


def parts_figure(results: pd.DataFrame, title: str) -> Figure:
    """A panel a part, and in each a line a model."""
    models = pd.Index(results["model"].unique())
    colour, size = colours(list(models)), (3.3, 0.9 + 0.22 * len(models))
    figure, all_axes = panels(title, results["part"].nunique(), size=size, share=True)
    for axes, (part, rows) in zip(all_axes, results.groupby("part", sort=False), strict=True):
        for row, height in zip(rows.itertuples(), models.get_indexer(rows["model"]), strict=True):
            hollow = not row.retrained and axes is not all_axes[0]
            axes.hlines(height, row.low, row.high, color=colour[row.model])
            axes.plot(row.value, height, "o", color=colour[row.model], markerfacecolor="white" if hollow else None)
        axes.axvline(rows["chance"].iloc[0], **CHANCE)
        axes.set_yticks(range(len(models)), models)
        highest = np.nanmax(results[["value", "high"]])
        axes.set(title=part, xlabel=rows["metric"].iloc[0], xlim=(0, 1.05 * highest), ylim=(len(models) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    dot: dict[str, Any] = {"color": GREY, "marker": "o", "linestyle": ""}
    key = [Line2D([], [], label="whole, or retrained on such pictures", **dot), Line2D([], [], **CHANCE)]
    key.insert(1, Line2D([], [], label="painted in the test alone", markerfacecolor="white", **dot))
    figure.legend(handles=key, loc="outside lower center", ncols=3, frameon=False)
    return figure
