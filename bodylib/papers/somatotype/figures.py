"""The grid: contact sheets of it, and results as a matrix of training views by test views."""

from collections.abc import Iterator

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from bodylib.cache.stages import load_crops
from bodylib.data.manifest import label
from bodylib.papers.somatotype.enrolment import some_people
from bodylib.views.pictures import contact_sheet
from bodylib.views.text import percent
from bodylib.views.theme import colours, panels


def grid_sheets(grid: pd.DataFrame, *, seed: int) -> Iterator[tuple[str, Figure, str]]:
    """Name, sheet and caption: three people in every outfit and then, if the poses have no views, in every pose."""
    few = some_people(grid, 3, seed=seed).sort_values(["identity", "outfit", "pose"])
    sheets = {"grid-outfits": (few[few["pose"] == few["pose"].min()], "outfit", "One pose in every outfit")}
    posed, poses = few[few["outfit"] == few["outfit"].min()], [] if "view" in grid else sorted(set(grid["pose"]))
    for start in range(0, len(poses), 18):
        rows = posed[posed["pose"].isin(poses[start : start + 18])]
        sheets[f"poses-{start + 1}"] = rows, "pose", f"Poses from {poses[start]}"
    for name, (rows, column, heading) in sheets.items():
        title = f"{heading}: the grid of {label(grid)}"
        yield name, contact_sheet(load_crops(rows, (128, 64)), rows[column], title, rows=rows["identity"]), f"{title}."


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
