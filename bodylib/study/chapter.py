"""One part of a report, with or without a notebook: its files, figures, tables and results."""

import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from bodylib.cache.environment import environment
from bodylib.files import replacing
from bodylib.formats.tables import write_table
from bodylib.metrics import Scores
from bodylib.metrics.tables import unused
from bodylib.study import folders, records
from bodylib.study.report import RESULTS, read_results, write_report
from bodylib.study.settings import STUDY
from bodylib.views.latex import latex_table
from bodylib.views.text import as_numbers
from bodylib.views.theme import COLOURS

PARTS = ("read", "notes", "figures", "tables", "models")  # of a record


def file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:60]


class Chapter:
    """What it writes waits in a scratch folder until `finish`, so one that stops early changes nothing."""

    def __init__(self, notebook: str, title: str, folder: Path, settings: dict[str, Any]) -> None:
        self.notebook, self.title, self.folder, self._settings = notebook, title, folder, settings
        self.record: dict[str, Any] = {part: {} for part in PARTS}
        self.unsaved = False
        self._scratch = tempfile.TemporaryDirectory()
        self._results: list[pd.DataFrame] = []
        self._made_with: dict[str, dict[str, Any]] = {}  # the settings at the time of each output
        self._stems: dict[str, str] = {}
        self._started = time.perf_counter()
        COLOURS.update(STUDY["colours"])

    def settings(self) -> dict[str, Any]:
        return self._settings

    def others(self) -> dict[str, Any]:
        """The records of the run's other notebooks."""
        found = records.read_run(self.folder)["notebooks"]
        return {name: record for name, record in found.items() if name != self.notebook}

    def own(self, name: str) -> str:
        """The file's name in the run. If another notebook has taken it, this one's is added."""
        taken = {file.lower() for record in self.others().values() for file in record["wrote"]} | {"run.json"}
        path = PurePosixPath(name)
        return str(path.with_stem(f"{path.stem}-{file_name(self.notebook)}") if name.lower() in taken else path)

    def write(self, name: str) -> Path:
        """Where to write one of its files."""
        path = Path(self._scratch.name) / self._made(self.own(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def figure(self, name: str, figure: Figure, caption: str, *, headline: bool = False) -> None:
        """Keep a figure as PNG and PDF. Headline figures go on the report's first page."""
        figure.savefig(self.write(f"figures/{name}.png"), dpi=110)
        figure.set_layout_engine("none")  # the PDF keeps the layout that was just worked out
        with plt.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
            figure.savefig(self.write(f"figures/{name}.pdf"), metadata={"CreationDate": None})
        plt.close(figure)
        self.record["figures"][self.own(f"figures/{name}.png")] = {"caption": caption, "headline": headline}

    def table(
        self, name: str, table: pd.DataFrame, caption: str, *, headline: bool = False, index: bool = True
    ) -> None:
        """Keep a table as CSV and LaTeX. Headline tables go on the report's first page."""
        file = self.table_file(name)
        flat = (table.reset_index() if index else table).rename(columns=str)
        write_table(as_numbers(flat), self.write(file))
        text = flat.astype(object).map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else str(cell))
        text = text.mask(flat.isna(), "–")
        self.write(file.removesuffix("csv") + "tex").write_text(latex_table(text, caption), encoding="utf-8")
        if headline:
            self.record["tables"][caption] = {"columns": list(text), "data": text.to_numpy().tolist(), "file": file}

    def table_file(self, name: str) -> str:
        """Its name in the run. The notebook's own name is that of its results."""
        return self.own(f"tables/{name}-table.csv" if name == self.notebook else f"tables/{name}.csv")

    def note(self, topic: str, text: str) -> str:
        """Something that a reader must know, for the report's first page. It gives the text back, to `say`."""
        self.record["notes"][topic], self.unsaved = text, True
        return text

    def results(self, table: pd.DataFrame) -> None:
        """Add rows to `results.csv`. They replace any that it gave before for the same cells."""
        self._results.append(table.assign(notebook=self.notebook).reindex(columns=RESULTS))
        for name in _row_names(self._results[-1]):
            self._made(name)

    def stem(self, model: str) -> str:
        """The name of a model's files. Some disks tell no case apart."""
        taken = [stem.lower() for name, stem in self._stems.items() if name != model]
        stem = file_name(model)
        return self._stems.setdefault(model, unused(stem.lower(), taken) if stem.lower() in taken else stem)

    def keep_scores(self, model: str, by_protocol: dict[str, Scores], protocols: Sequence[str]) -> None:
        """Store a model's scores. Those under the first of the card's `protocols` go in `scores/` itself."""
        places = {name: f"protocol-{number}" for number, name in enumerate(protocols, 1)} | {protocols[0]: "."}
        stored = {}
        for protocol, scores in by_protocol.items():
            name = f"scores/{places.get(protocol, file_name(protocol))}/{self.stem(model)}.npz"
            stored[protocol] = self.own(str(PurePosixPath(name)))
            scores.save(self.write(stored[protocol]))
        self.record["models"].setdefault(model, {})["scores"] = stored

    def finish(self, **facts: Any) -> None:
        """Put its files in the run in place of its earlier ones, and bring the report's first page up to date."""
        self.record |= facts
        self.save(keep=False)

    def save(self, *, keep: bool) -> None:
        """With `keep`, what it wrote into the run before stays, unless it has been written again."""
        with folders.staged(self.folder, kind=records.kind_of(self.notebook)) as folder:
            run, table = records.read_run(folder), f"tables/{self.notebook}.csv"
            last = run["notebooks"].get(self.notebook, {})
            kept = last if keep else {}
            before = [read_results(folder / table)] if table in kept.get("wrote", {}) else []
            if self._results:
                rows = pd.concat(before + self._results).drop_duplicates(RESULTS[:6], keep="last")
                write_table(rows.astype({"probes": "Int64", "gallery": "Int64"}), self.write(table))

            scratch, wrote = Path(self._scratch.name), dict(kept.get("wrote", {}))
            for path in sorted(filter(Path.is_file, scratch.rglob("*"))):
                wrote[name := path.relative_to(scratch).as_posix()] = records.digest(path)
                with replacing(folder / name) as target:
                    shutil.copyfile(path, target)
            if (last.get("wrote"), last.get("parameters")) != (wrote, self.settings()):
                records.forget_page(folder, self.notebook)

            outputs = [*kept.get("wrote", {}), *(name for rows in before for name in _row_names(rows))]
            earlier = {name: kept["parameters"] | kept.get("other settings", {}).get(name, {}) for name in outputs}
            record = kept | self.record | {part: kept.get(part, {}) | self.record[part] for part in PARTS}
            record |= {"title": self.title, "parameters": self.settings(), "wrote": wrote}
            record |= {"other settings": _differences(earlier | self._made_with, self.settings())}
            record |= {"seconds": round(time.perf_counter() - self._started, 1)} | environment()
            run["notebooks"][self.notebook] = record
            records.write_run(folder, run)
            under_runner = folder == self.folder and self.notebook not in records.COMMANDS  # which writes it last
            write_report(folder, explorer=not under_runner)
        self.unsaved = False

    def _made(self, output: str) -> str:
        self._made_with[output], self.unsaved = self.settings(), True
        return output


def _row_names(results: pd.DataFrame) -> list[str]:
    return [f"{model} under {protocol}" for model, protocol in results[["model", "protocol"]].drop_duplicates().values]


def _differences(made_with: dict[str, dict[str, Any]], now: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """For each output that was made before a setting changed, the values that it was made with."""
    changed = {
        output: {name: value for name, value in used.items() if now.get(name, value) != value}
        for output, used in made_with.items()
    }
    return {output: values for output, values in changed.items() if values}
