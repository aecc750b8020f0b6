"""Curves of identification, verification and learning."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from bodylib.metrics import Scores
from bodylib.metrics.tables import by_condition
from bodylib.views.theme import CHANCE, COLOURS, GREY, panels


def _band(axes: Axes, curve: pd.DataFrame, x: str, y: str, model: str) -> None:
    axes.plot(curve[x], curve[y], color=COLOURS[model], label=model)
    axes.fill_between(curve[x], curve["low"], curve["high"], color=COLOURS[model], alpha=0.16, linewidth=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _log_percent(axes: Axes, least: float) -> None:
    axes.set(xscale="log", xlim=(least, 1))
    axes.xaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _by_condition(models: dict[str, Scores], title: str, draw: Callable[[Axes, dict[str, Scores]], None]) -> Figure:
    parts = {model: by_condition(scores) for model, scores in models.items()}
    conditions = next(iter(parts.values()))
    figure, all_axes = panels(title, len(conditions), share=True, size=(3.7, 3.1 if len(conditions) > 1 else 4))
    for axes, (condition, scores) in zip(all_axes, conditions.items(), strict=True):
        draw(axes, {model: parts[model][condition] for model in models})
        axes.set(title=f"{condition} ({scores.counts()['mated']:,} mated probes)", ylim=(0, 1.01))
    spare = len(conditions) > 3 and len(conditions) % 3
    if spare:
        figure.legend(*all_axes[0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.85, 0.27))
    else:
        all_axes[0].legend()
    return figure


def cmc_figure(models: dict[str, Scores], title: str, *, resamples: int, max_rank: int = 50) -> Figure:
    def draw(axes: Axes, group: dict[str, Scores]) -> None:
        for model, scores in group.items():
            curve = scores.cmc(resamples, max(2, min(max_rank, len(scores.gallery))))
            _band(axes, curve, "rank", "rate", model)
        axes.plot(curve["rank"], curve["chance"], **CHANCE)
        ticks = [rank for rank in (1, 5, 10, 20, 30, 40, 50) if rank <= len(curve)]
        axes.set(xlabel="rank", ylabel="mate found", xlim=(1, len(curve)), xticks=ticks)

    return _by_condition(models, title, draw)


def roc_figure(models: dict[str, Scores], title: str, *, resamples: int) -> Figure:
    def draw(axes: Axes, group: dict[str, Scores]) -> None:
        for model, scores in group.items():
            _band(axes, scores.roc(resamples), "far", "tar", model)
        rates = np.geomspace(1e-4, 1)
        axes.plot(rates, rates, **CHANCE)
        axes.set(xlabel="false accept rate", ylabel="true accept rate")
        _log_percent(axes, 1e-4)

    return _by_condition(models, title, draw)


def open_set_figure(models: dict[str, Scores], title: str, *, resamples: int) -> Figure:
    figure, (axes,) = panels(title, size=(6, 3.8))
    for model, scores in models.items():
        curve = scores.open_set(resamples)
        _band(axes, curve, "fpir", "fnir", model)
    axes.plot(curve["fpir"], 1 - curve["fpir"] * scores.cmc(max_rank=1)["chance"].item(), **CHANCE)
    axes.set(xlabel="strangers accepted (FPIR)", ylabel="mates missed (FNIR)")
    _log_percent(axes, min(curve["fpir"].min(), 0.1))
    axes.legend()
    return figure


def sweep_figure(sweep: pd.DataFrame, title: str, *, chosen: float) -> Figure:
    """`sweep` has weight, metric, value, low and high."""
    figure, all_axes = panels(title, sweep["metric"].nunique())
    for axes, (metric, rows) in zip(all_axes, sweep.groupby("metric", sort=False), strict=True):
        _band(axes, rows, "weight", "value", "fused")
        axes.axhline(rows["chance"].iloc[0], **CHANCE)
        axes.axvline(chosen, color=GREY, linestyle="--", linewidth=1, label="chosen")
        axes.set(title=metric, xlabel="weight of LCRIM")
    all_axes[0].legend()
    return figure


def learning_figure(histories: dict[str, pd.DataFrame], title: str) -> Figure:
    """A panel for each figure in the histories. A large dot marks the chosen epoch."""
    measures = next(iter(histories.values())).columns.drop(["epoch", "seconds", "chosen"])
    figure, all_axes = panels(title, len(measures))
    for axes, measure in zip(all_axes, measures, strict=True):
        for model, history in histories.items():
            axes.plot(history["epoch"], history[measure], ".-", color=COLOURS[model], label=model)
            axes.plot(*history.loc[history["chosen"], ["epoch", measure]].iloc[0], "o", color=COLOURS[model], ms=9)
        axes.set(title=measure, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if measure.endswith(("mAP", "accuracy")):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    all_axes[0].legend()
    return figure
