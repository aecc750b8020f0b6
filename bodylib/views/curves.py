"""Curves of identification, verification and learning."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from bodylib.metrics import Scores
from bodylib.metrics.tables import by_condition
from bodylib.views.theme import CHANCE, GREY, colours, legend_below, legend_entries, panels

Models = Mapping[str, Scores | dict[str, Scores]]  # a panel for each condition, or for each of the named scores


def band(axes: Axes, curve: pd.DataFrame, x: str, y: str, model: str, among: Collection[str]) -> None:
    """A model's curve and its interval, if it has one, in the colour that it has `among` the figure's models."""
    colour = colours(among)[model]
    label = f" {model}" if model.startswith("_") else model  # which a legend would leave out
    axes.plot(curve[x], curve[y], color=colour, label=label)
    if "low" in curve:
        axes.fill_between(curve[x], curve["low"], curve["high"], color=colour, alpha=0.16, linewidth=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def rising(curve: pd.DataFrame) -> pd.DataFrame:
    """For drawing a rate that cannot fall: a limit at one point holds beyond it, or the band would widen at 100%."""
    if "low" not in curve:
        return curve
    return curve.assign(low=curve["low"].cummax(), high=curve["high"][::-1].cummin())


def _log_percent(axes: Axes, least: float) -> None:
    axes.set(xscale="log", xlim=(least, 1))
    axes.xaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _by_condition(models: Models, title: str, by: str, draw: Callable[[Axes, str, Scores], None]) -> Figure:
    conditions: dict[str, dict[str, Scores]] = {}
    for model, scores in models.items():
        for condition, part in (scores if isinstance(scores, dict) else by_condition(scores, by)).items():
            conditions.setdefault(condition, {})[model] = part
    figure, all_axes = panels(title, len(conditions), share=True, size=(3.7, 3.1 if len(conditions) > 1 else 4))
    for axes, (condition, group) in zip(all_axes, conditions.items(), strict=True):
        for model, scores in group.items():
            draw(axes, model, scores)
        mated, *others = {0 if scores.probes.empty else scores.counts()["mated"] for scores in group.values()}
        axes.set(title=f"{condition} ({mated:,} mated probes)" if mated and not others else condition, ylim=(0, 1.01))
    if len(conditions) in (4, 5):
        figure.legend(**legend_entries(figure), loc="center", bbox_to_anchor=(0.85, 0.27))
    else:
        legend_below(figure)
    return figure


def cmc_figure(models: Models, title: str, *, resamples: int, by: str = "condition") -> Figure:
    def draw(axes: Axes, model: str, scores: Scores) -> None:
        last = max(2, min(50, len(scores.gallery)), int(axes.get_xlim()[1]))
        curve = scores.cmc(resamples, last)
        band(axes, rising(curve), "rank", "rate", model, models)
        axes.plot(curve["rank"], curve["chance"], **CHANCE)
        ticks = [rank for rank in (1, 5, 10, 20, 30, 40, 50) if rank <= last]
        axes.set(xlabel="rank", ylabel="mate found", xlim=(1, last), xticks=ticks)

    ranked = {model: scores for model, scores in models.items() if isinstance(scores, dict) or len(scores.probes)}
    return _by_condition(ranked, title, by, draw)


def roc_figure(models: Models, title: str, *, resamples: int, by: str = "condition") -> Figure:
    def draw(axes: Axes, model: str, scores: Scores) -> None:
        band(axes, rising(scores.roc(resamples)), "far", "tar", model, models)
        rates = np.geomspace(1e-4, 1)
        axes.plot(rates, rates, **CHANCE)
        axes.set(xlabel="false accept rate", ylabel="true accept rate")
        _log_percent(axes, 1e-4)

    return _by_condition(models, title, by, draw)


def open_set_figure(models: dict[str, Scores], title: str, *, resamples: int) -> Figure:
    (figure, (axes,)), least = panels(title, size=(6, 3.8)), 0.1
    for model, scores in models.items():
        if len(curve := scores.open_set(resamples)):
            band(axes, curve, "fpir", "fnir", model, models)
            axes.plot(curve["fpir"], 1 - curve["fpir"] * scores.cmc(max_rank=1)["chance"].item(), **CHANCE)
            least = min(least, curve["fpir"].min())
    axes.set(xlabel="strangers accepted (FPIR)", ylabel="mates missed (FNIR)")
    _log_percent(axes, least)
    legend_below(figure)
    return figure


def trend_figure(sweep: pd.DataFrame, x: str, label: str, title: str, *, chosen: float | None = None) -> Figure:
    """A panel a metric and a curve a model, from rows of results. `x` has whole numbers, or a `chosen` one to mark."""
    figure, all_axes = panels(title, sweep["metric"].nunique())
    for axes, (metric, rows) in zip(all_axes, sweep.groupby("metric", sort=False), strict=True):
        for model, curve in rows.groupby("model"):
            band(axes, curve, x, "value", model, list(sweep["model"].unique()))
            axes.lines[-1].set_marker("o")  # or the line between few points would pass for many
        axes.axhline(rows["chance"].iloc[0], **CHANCE)
        axes.set(title=metric, xlabel=label)
        if chosen is None:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        else:
            axes.axvline(chosen, color=GREY, linestyle="--", linewidth=1, label="chosen")
    legend_below(figure)
    return figure


def learning_figure(histories: dict[str, pd.DataFrame], title: str, *, guessing: float | None = None) -> Figure:
    """A panel for each figure in the histories. A large dot marks the chosen epoch, and a line a `guessing` loss."""
    measures = next(iter(histories.values())).columns.difference(["epoch", "samples", "seconds", "chosen"], sort=False)
    (figure, all_axes), colour = panels(title, len(measures)), colours(histories)
    for axes, measure in zip(all_axes, measures, strict=True):
        for model, history in histories.items():
            axes.plot(history["epoch"], history[measure], ".-", color=colour[model], label=model)
            axes.plot(*history.loc[history["chosen"], ["epoch", measure]].iloc[0], "o", color=colour[model], ms=9)
        if guessing and measure.endswith("loss"):
            axes.axhline(guessing, **CHANCE)
        axes.set(title=measure, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if measure.endswith(("mAP", "accuracy")):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if measure.endswith(("mAP", "accuracy", "loss")) and axes.get_ylim()[0] > -axes.get_ylim()[1] / 10:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])  # or a loss that hardly fell would seem to plunge
    legend_below(figure)
    return figure
