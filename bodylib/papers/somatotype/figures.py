"""Results as a matrix of training views by test views."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from bodylib.views.text import percent
from bodylib.views.theme import colours, panels


def views_figure(results: pd.DataFrame, title: str) -> Figure:
    """A matrix for each model, from rows of results whose protocol is the training view and condition the test's."""
    figure, all_axes = panels(title, results["model"].nunique(), size=(5.5, 3.3))
    cells = [percent(row.value, row.low, row.high).replace(" (", "\n(") for row in results.itertuples()]
    for axes, (model, rows) in zip(all_axes, results.assign(cell=cells).groupby("model"), strict=True):
        grid = rows.pivot(index="protocol", columns="condition").loc[rows["protocol"].unique()]
        values, labels = (grid[column][rows["condition"].unique()] for column in ("value", "cell"))
        shades = sns.light_palette(colours([model])[model], as_cmap=True)
        sns.heatmap(values, vmin=0, vmax=1, cmap=shades, annot=labels, fmt="", cbar=False, linewidths=2, ax=axes)
        axes.set(title=f"{model}, % (chance {percent(rows['chance'].mean())})", xlabel="tested on", ylabel="")
        axes.tick_params(axis="y", rotation=0)
    return figure
