"""The explorer's figure and table."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtr, ndtri

from bodylib.explorer.measures import Choice
from bodylib.views.curves import band, rising
from bodylib.views.text import percent
from bodylib.views.theme import CHANCE, GREY, colours, panels

AXES = {
    "CMC": ("rank", "mate found"),
    "ROC": ("false accept rate", "true accept rate"),
    "DET": ("false accept rate", "false reject rate"),
    "open-set": ("strangers accepted (FPIR)", "mates missed (FNIR)"),
    "histograms": ("score", "share of mated (filled) and non-mated (dashed) pairs"),
}
ACROSS = 6  # entries in a row of the legend
DEVIATES = {"value": "function", "functions": (lambda rate: ndtri(np.clip(rate, 1e-9, 1 - 1e-9)), ndtr)}


def blank(view: str, count: int) -> Figure:
    """Empty panels, to be drawn on many times. Their places are fixed, as a layout engine would triple the time."""
    figure, all_axes = panels("", count, size=(10 / min(count, 3), 2.55 if count > 3 else 4.2), share=True)
    plt.close(figure)
    figure.set_layout_engine(None)
    inch = 1 / figure.get_figheight()
    figure.subplots_adjust(0.08, 0.85 * inch, 0.975, 1 - 0.9 * inch, 0.17, 0.33)
    figure.texts[0].set(y=1 - 0.08 * inch, size=12)
    figure.text(0.53, 0.42 * inch, AXES[view][0], ha="center", size=11)
    figure.text(0.006, 0.5, AXES[view][1], va="center", rotation=90, size=11)
    figure.text(0.53, 0.05 * inch, "", ha="center", va="bottom", size=8, color=GREY)
    for axes in all_axes:
        if view == "DET":
            axes.set_xscale(**DEVIATES), axes.set_yscale(**DEVIATES)  # type: ignore[arg-type,func-returns-value]
            axes.set(xticks=[0.001, 0.1, 0.5, 0.9], yticks=[0.001, 0.01, 0.1, 0.5, 0.9, 0.99])
            axes.set(xlim=(1e-4, 0.99), ylim=(5e-4, 0.999))
        elif view in ("ROC", "open-set"):
            axes.set(xscale="log", xticks=[1e-4, 1e-3, 0.01, 0.1, 1], xlim=(1e-4 if view == "ROC" else 1e-3, 1))
        if view not in ("CMC", "histograms"):
            axes.xaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
        axes.minorticks_off()
        axes.tick_params(pad=0, labelsize=10.5)
        axes.xaxis.set_label_coords(0, 0), axes.yaxis.set_label_coords(0, 0)  # type: ignore[func-returns-value]
    return figure


def draw(figure: Figure, choice: Choice, curves: dict, results: pd.DataFrame, among: list[str], note: str) -> None:
    """Replace what a `blank` figure holds. A dot, or a line in the histograms, marks the threshold."""
    view, colour, lines = choice.view, colours(among), {}
    rows = {(row.group, row.model, row.metric): row for row in results.itertuples()}
    for axes, (group, models) in zip(figure.axes, curves.items(), strict=True):
        for artist in [*axes.lines, *axes.collections, *figure.legends]:
            artist.remove()
        for model, curve in models.items():
            x, y = curve.columns[:2]
            far, tar, fpir, fnir = (rows[group, model, rate].value for rate in ("FAR", "TAR", "FPIR", "FNIR"))
            if view == "histograms":
                curve = curve.assign(low=0, high=curve[y])
            elif view != "open-set":
                curve = rising(curve)
            if view == "DET":
                curve, tar = (1 - curve).assign(far=curve[x]), 1 - tar
            band(axes, curve, x, y, model, among)
            lines[model] = axes.lines[-1]
            if view == "histograms":
                axes.plot(curve[x], curve["non-mated"], "--", color=colour[model], linewidth=1)
                axes.axvline(choice.threshold, color=GREY, linewidth=1)
                continue
            (lines[None],) = axes.plot(curve[x], curve["chance"], **CHANCE)
            if view != "CMC":
                axes.plot(*((fpir, fnir) if view == "open-set" else (far, tar)), "o", color=colour[model], mec="white")
        sizes = {f"{row.mated:,} mated probes" for row in (rows[group, m, "FAR"] for m in models)}
        axes.set_title(f"{group} ({sizes.pop()})" if len(sizes) == 1 else group, y=1, size=11)
        if view == "CMC":
            first, last = choice.ranks[0], max(choice.ranks[1], choice.ranks[0] + 1)
            ticks = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(first, last)
            later = [tick for tick in ticks if first + (last - first) / 10 < tick <= last]
            axes.set(xticks=[first, *later], xlim=(first, last))
    if view == "histograms":
        drawn = pd.concat(curve for models in curves.values() for curve in models.values())
        for axes in figure.axes:
            axes.set_xlim(drawn["score"].min(), drawn["score"].max())
        axes.set_ylim(0, 1.05 * drawn[["mated", "non-mated"]].max(axis=None) or 1)
    elif view != "DET":
        axes.set_ylim(0, 1.01)
    axes.yaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    handles = [lines[key] for key in sorted(lines, key=lambda key: key is None)]
    place = 1 - 0.48 / figure.get_figheight()
    crowded: dict[str, Any] = {"fontsize": 9, "labelspacing": 0.1} if len(handles) > ACROSS else {"fontsize": 11}
    across = min(len(handles), ACROSS)
    figure.legend(handles=handles, loc="center", bbox_to_anchor=(0.5, place), ncols=across, frameon=False, **crowded)
    figure.texts[-1].set_text(textwrap.fill(note, 170))


def wide(results: pd.DataFrame) -> pd.DataFrame:
    """Rows of results as text: a row for each group and model, and a column a metric."""
    rows: dict[tuple, dict[str, str]] = {}
    for row in results.itertuples():
        counts = {count: f"{getattr(row, count):,}" for count in ("probes", "mated", "people", "gallery")}
        cells = rows.setdefault((row.group, row.model), {"group": row.group, "model": row.model} | counts)
        cells[row.metric] = percent(row.value, row.low, row.high)
    return pd.DataFrame(rows.values())
