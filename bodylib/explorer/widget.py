"""The controls, and what they redraw."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from html import escape
from itertools import count
from pathlib import Path

import ipywidgets as w
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bodylib.errors import InputError
from bodylib.explorer.figure import blank, draw, wide
from bodylib.explorer.measures import VIEWS, Choice, Measures
from bodylib.explorer.probe import Portraits, strip
from bodylib.formats.tables import write_table
from bodylib.views.latex import latex_table
from bodylib.views.text import html_table

MAX_PANELS = 24
WITHIN_WINDOW = {"max_height": "calc(100vh - 240px)", "overflow": "hidden auto"}
STYLE = """<style>
.explorer { --jp-widgets-inline-label-width: 68px; --jp-widgets-inline-width: 290px; --jp-widgets-readout-width: 52px; }
.explorer .widget-html-content { line-height: 1.4; min-width: 0; overflow-x: auto; }
.explorer > * { flex-shrink: 0; }
.explorer option:checked { background: #0072B233; }
.explorer table { border-collapse: collapse; width: 100%; font: 12px/1.4 system-ui; }
.explorer td small { white-space: nowrap; }
.explorer :is(th, td) { padding: 2px 4px; text-align: right; border-bottom: 1px solid #8883; }
.explorer :is(th, td):nth-child(-n+2) { text-align: left; }
.explorer .strip { display: flex; gap: 6px; margin: 6px 0; font-size: 11px; text-align: center; }
.explorer .strip div { flex: 0 1 92px; padding: 3px; border: 2px solid #8882; border-radius: 6px; overflow: hidden; }
.explorer .strip div > * { display: block; margin: auto; } .explorer .strip img { width: 60px; }
.explorer .strip .mate { border-color: #009E73; background: #009E7318; } .explorer .strip .probe { background: #8882; }
</style>"""


class Explorer(w.VBox):
    """`controls` has each control by name, and `results` the rows behind the table on screen."""

    def __init__(self, measures: Measures, portraits: Portraits | None, *, out: Path, remark: str = "") -> None:
        self.measures, self.portraits, self.out, self.remark = measures, portraits, out, remark
        given, pair, size = measures.given, measures.pair, measures.largest
        kinds = {name: column.nunique(dropna=False) for one in given.values() for name, column in one.probes.items()}
        columns = sorted(
            (name for name in kinds if kinds[name] > 1), key=lambda n: (n != "condition", n != "distance_m", kinds[n])
        )
        lists = {f"misses of {name}, worst first": (name, "missed") for name in given}
        lists |= {f"fusion {verb}, against {name}": (name, verb) for name in pair for verb in ("rescued", "broke")}
        first = (*pair, measures.fused) if pair else tuple(given)[:3]
        self.controls = c = {
            "view": w.Dropdown(description="View", options=list(VIEWS)),
            "models": w.SelectMultiple(description="Models", options=list(given), value=first, rows=len(given) + 1),
            "by": w.Dropdown(description="Panels by", options=columns or ["nothing"]),
            "groups": w.SelectMultiple(description="Panels", rows=7),
            "ranks": w.IntRangeSlider(value=(1, 20), description="Ranks", min=1, max=measures.last_rank),
            "size": w.IntSlider(size, description="Gallery", min=min(2, size), max=size, continuous_update=False),
            "weight": w.FloatSlider(0.5, description="Weight", max=1, step=0.05, disabled=not pair),
            "threshold": w.FloatSlider(description="Threshold", readout_format=".5g"),
            "bands": w.Checkbox(True, description="95% intervals"),
            "save": w.Button(description="Save figure and table", icon="download", layout={"width": "auto"}),
            "list": w.Dropdown(description="List", options={"all probes": ()} | lists, layout={"width": "340px"}),
            "probe": w.Dropdown(description="Probe", layout={"width": "400px"}),
            # Off until it is clicked, as papermill and nbconvert store the widgets of the notebooks that they run.
            "pictures": w.Checkbox(measures.label.endswith("(synthetic)"), description="Pictures and words"),
        }
        self.picture = w.Image(format="svg+xml", layout={"width": "100%", "max_width": "1050px"})
        self.status, self.table, self.listed, self.gallery = (w.HTML() for _ in range(4))
        side = w.VBox([*list(c.values())[:10], self.status], layout={"flex": "0 0 300px", "overflow": "hidden"})
        top = w.HBox([side, w.VBox([self.picture], layout={"flex": "1 1 0"})])
        pictures = [c["pictures"]] if portraits else []
        picker = w.HBox([c["list"], c["probe"], *pictures], layout={"margin": "14px 0 0"})
        # No taller than the window, or Run All would end far below the controls.
        super().__init__([w.HTML(STYLE), top, self.table, picker, self.listed, self.gallery], layout=WITHIN_WINDOW)
        for name in ("explorer", "tex2jax_ignore", "mathjax_ignore"):
            self.add_class(name)
        self._blank: Callable[..., Figure] = cache(blank)
        self._busy = False
        self._update("models", "by")
        for name in c.keys() - {"save"}:
            c[name].observe(lambda _, name=name: None if self._busy else self._update(name), "value")
        c["save"].on_click(lambda _: self._save_or_say())

    @property
    def choice(self) -> Choice:
        values = {field.name: self.controls[field.name].value for field in fields(Choice)}
        return Choice(**values | {"groups": values["groups"][:MAX_PANELS], "weight": round(values["weight"], 6)})

    def save(self) -> Path:
        """Write the figure and the table, with every interval from all the resamples, into a new folder."""
        if self.results.empty:
            raise InputError("There is nothing to save. Choose a model.")
        figure, results, note = self.figure(final=True)
        folder = next(path for n in count(1) if not (path := self.out / f"{self.choice.view}-{n}").exists())
        folder.mkdir(parents=True)
        with plt.rc_context({"pdf.fonttype": 42}):
            for kind in ("png", "pdf"):
                figure.savefig(folder / f"figure.{kind}", dpi=200)
        settings = {name: getattr(self.choice, name) for name in ("by", "weight", "threshold")}
        write_table(results.assign(data=self.measures.label, **settings), folder / "table.csv")
        caption = f"{self.measures.label}, %. {note}"
        (folder / "table.tex").write_text(latex_table(wide(results), caption), encoding="utf-8")
        return folder

    def _save_or_say(self) -> None:
        with self._working():
            try:
                self.status.value = f"Saved in <code>{escape(f'{self.out.name}/{self.save().name}')}</code>."
            except (InputError, OSError) as error:
                self.status.value = f"<b>Not saved.</b> {escape(str(error))}"

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Controls that move meanwhile redraw nothing. JupyterLab hides errors, which would leave old numbers up."""
        self._busy, self.status.value = True, ""
        try:
            yield
        except Exception as error:
            self._clear(f"That failed: {error!r}")
            raise
        finally:
            self._busy = False

    def _clear(self, reason: str) -> None:
        self.results, self.picture.layout.visibility = pd.DataFrame(), "hidden"
        self.table.value, self.listed.value, self.gallery.value = escape(reason), "", ""

    def _update(self, *changed: str) -> None:
        with self._working():
            c, measures, models = self.controls, self.measures, self.controls["models"].value
            if "by" in changed:
                found = list({group: None for name in measures.given for group in measures.masks(name, c["by"].value)})
                spread = np.unique(np.linspace(1, len(found) - 1, 5 if found[1:] else 0).round().astype(int))
                asked = changed == ("by",) or c["by"].value in ("condition", "distance_m")
                c["groups"].options = found
                c["groups"].value = ("all", *(found[n] for n in spread if asked))
            if "models" in changed and models:
                ends, slider = np.array([measures.span(name) for name in models]), c["threshold"]
                step = 10 ** np.floor(np.log10(np.ptp(ends) or 1) - 2)
                with slider.hold_trait_notifications():
                    slider.min, slider.max = np.floor(ends.min() / step) * step, np.ceil(ends.max() / step) * step
                    start = slider.value if changed[1:] == () else np.round(ends[0] @ [0.25, 0.75] / step) * step
                    # A typed value is rounded to the step, so that is fine.
                    slider.step, slider.value = step / 100, np.clip(start, slider.min, slider.max)
            if not any(group in measures.masks(name, c["by"].value) for name in models for group in c["groups"].value):
                return self._clear("Choose a model, and a panel in which it has probes.")
            if changed[0] not in ("list", "probe", "pictures"):
                self._show_results()
            return self._show_probe(from_the_top="list" in changed)

    def figure(self, *, final: bool = False) -> tuple[Figure, pd.DataFrame, str]:
        """The figure, the rows of the table, and a caption for both."""
        choice, measures = self.choice, self.measures
        curves, results = measures.results(choice, final=final)
        notes = [f"Threshold {choice.threshold:.6g}."]
        if measures.fused in choice.models:
            terms = f"{choice.weight:g} {measures.pair[0]} + {1 - choice.weight:g} {measures.pair[1]}"
            notes.append(f"{measures.fused} = {terms}{'' if measures.raw else ', as z-scores'}.")
        if choice.size < measures.largest:
            notes.append(
                f"Each probe meets its mates and random non-mates (seed {measures.seed}), {choice.size:,} in all."
            )
        if choice.bands and (final or choice.view != "histograms"):
            notes.append(f"95% intervals from {measures.draws(choice, final):,} resamples of people.")
        figure = self._blank(choice.view, len(curves))
        draw(figure, choice, curves, results, list(measures.given), " ".join(notes))
        title = f"{choice.view} by {choice.by}" if list(curves) != ["all"] else choice.view
        figure.texts[0].set_text(f"{title}: {measures.label}")
        return figure, results, " ".join(notes)

    def _show_results(self) -> None:
        (figure, self.results, note), svg = self.figure(), io.BytesIO()
        figure.texts[-1].set_text("")  # too small to read on a laptop, so it goes under the table
        with plt.rc_context({"svg.fonttype": "none"}):  # the browser draws the text, and the pixels
            figure.savefig(svg, format="svg")
        self.picture.value, self.picture.layout.visibility = svg.getvalue(), "visible"
        noted = self.results[self.results["note"].fillna("") != ""]
        reasons = [f"{row.metric} ({row.group}): {row.note}." for row in noted.itertuples()]
        said = ["% (95% interval). FAR, TAR, FPIR and FNIR are at the threshold.", note]
        said += [*dict.fromkeys(reasons), self.remark]
        if len(self.controls["groups"].value) > MAX_PANELS:
            said.append(f"Only the first {MAX_PANELS} panels are shown.")
        self.table.value = html_table(wide(self.results), index=False) + escape(" ".join(said))

    def _show_probe(self, *, from_the_top: bool) -> None:
        c, choice, measures = self.controls, self.choice, self.measures
        lead, listed = (c["list"].value or choice.models)[0], ""
        found, names = measures.masks(lead, choice.by), measures.names(lead)
        shown = np.any([found.get(group, ~found["all"]) for group in choice.groups], axis=0)
        order = np.arange(len(names))
        if "missed" in c["list"].value[1:]:
            ranks = measures.scores(lead, choice).ranks
            shown, order = shown & (ranks > choice.ranks[0]), np.argsort(-ranks, kind="stable")
            listed = f"At rank {choice.ranks[0]}, {lead} misses {shown.sum():,} of these panels' probes."
        elif c["list"].value:
            fused = measures.scores(str(measures.fused), choice).ranks
            before, after = (ranks <= choice.ranks[0] for ranks in (measures.scores(lead, choice).ranks, fused))
            kinds = {"rescued": shown & after & ~before, "broke": shown & before & ~after}
            shown, sizes = kinds[c["list"].value[1]], " and ".join(f"{k} {v.sum():,}" for k, v in kinds.items())
            listed = f"At rank {choice.ranks[0]}, against {lead}, fusion {sizes} of these panels' probes."
        kept, options = c["probe"].value, tuple(names[order[shown[order]]])
        if options != c["probe"].options:
            c["probe"].options = options
        c["probe"].value = kept if kept in options and not from_the_top else next(iter(options), None)
        probe, portraits = c["probe"].value, self.portraits if c["pictures"].value else None
        self.listed.value = escape(listed)
        self.gallery.value = "".join(
            strip(name, measures.scores(name, choice), given, measures.names(name).get_loc(probe), portraits)
            for name, given in measures.given.items()
            if name in choice.models and probe in measures.names(name)
        )
