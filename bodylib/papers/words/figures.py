"""Figures of ratings and of predicted words."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.cluster.hierarchy import leaves_list, linkage

from bodylib.views.theme import BLUE, CHANCE, GREY, ORANGE, PINK, panels


def per_word_figure(table: pd.DataFrame, title: str, *, label: str, ceiling: str) -> Figure:
    """`table` has word, value, low, high and ceiling. The two labels name the value and the ceiling."""
    table = table.sort_values("value", na_position="first")
    figure, (axes,) = panels(title, size=(7.5, 1.2 + 0.19 * len(table)))
    axes.hlines(table["word"], table["low"], table["high"], color=PINK, alpha=0.6, linewidth=2.5)
    axes.plot(table["value"], table["word"], "o", color=PINK, markersize=5, label=label)
    axes.plot(table["ceiling"], table["word"], "|", color="black", markersize=8, markeredgewidth=1.5, label=ceiling)
    axes.axvline(0, **CHANCE)
    axes.margins(y=0.02)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def raters_needed_figure(curves: pd.DataFrame, title: str, *, target: float) -> Figure:
    """`curves` has word, raters and reliability."""
    figure, (axes,) = panels(title, size=(6.5, 3.6))
    wide = curves.pivot(index="raters", columns="word", values="reliability")
    axes.plot(wide, color=BLUE, alpha=0.25, linewidth=1)[0].set_label("each word")
    axes.plot(wide.median(axis=1), color=BLUE, linewidth=2.5, label="median")
    axes.axhline(target, color=GREY, linestyle="--", linewidth=1, label=f"reliability {target}")
    axes.set(xlabel="raters a person", ylabel="reliability of their mean", ylim=(-0.02, 1), xlim=(1, len(wide)))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def raters_figure(raters: pd.DataFrame, title: str) -> Figure:
    figure, (axes,) = panels(title, size=(6.5, 3.6))
    for outlying, group in raters.groupby("outlying"):
        colour, marker, label = (ORANGE, "X", "outlying") if outlying else (BLUE, "o", "others")
        axes.scatter(group["bias"], group["correlation"], color=colour, marker=marker, label=label, alpha=0.6)
    axes.set(xlabel="bias, in points of the scale", ylabel="correlation with the other raters")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _heatmap(table: pd.DataFrame, label: str, **options: object) -> None:
    bar = {"label": label, "shrink": 0.6}
    sns.heatmap(table, cmap="RdBu_r", vmin=-1, vmax=1, yticklabels=True, cbar_kws=bar, **options)


def correlation_figure(correlations: pd.DataFrame, title: str) -> Figure:
    """A words x words table, ordered so that words which go together sit together."""
    order = leaves_list(linkage(correlations.fillna(0), optimal_ordering=True)) if len(correlations) > 1 else [0]
    figure, (axes,) = panels(title, size=(8, 6.6))
    _heatmap(correlations.iloc[order, order], "correlation", ax=axes, xticklabels=True, square=True)
    axes.set(xlabel="", ylabel="")
    return figure


def components_figure(loadings: pd.DataFrame, explained: pd.Series, title: str) -> Figure:
    figure, (shares, words) = panels(title, 2, size=(4.8, 1.2 + 0.17 * max(len(loadings), 12)))
    shares.bar(explained.index[:10].str.removeprefix("PC"), explained.iloc[:10], color=BLUE)
    shares.set(xlabel="component", ylabel="share of the variance")
    shares.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _heatmap(loadings.iloc[:, :5].sort_values("PC1"), "loading", ax=words)
    words.set(ylabel="")
    return figure


def bottleneck_figure(kept: pd.DataFrame, title: str) -> Figure:
    """`kept` has a row for each number of dimensions, and a column a curve."""
    figure, (axes,) = panels(title, size=(6.5, 3.6))
    for (name, curve), colour in zip(kept.items(), [GREY, PINK], strict=True):
        axes.plot(curve, ".-", color=colour, label=name)
    axes.set(xlabel="dimensions", ylabel="share of the variance kept", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure
