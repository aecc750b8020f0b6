"""One part of a report, with or without a notebook: its files, figures, tables and results."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from bodylib.files import replacing
from bodylib.study import folders, records
from bodylib.study.report import RESULTS, write_report
from bodylib.tables import write_table
from bodylib.views.latex import latex_table


class Chapter:
    """What it writes waits in a scratch folder until `finish`, so one that stops early changes nothing."""

    def __init__(self, notebook: str, title: str, folder: Path, settings: dict[str, Any]) -> None:
        self.notebook, self.title, self.folder = notebook, title, folder
        self.record: dict[str, Any] = {"parameters": settings, "read": {}, "notes": {}, "figures": {}}
        self._scratch = tempfile.TemporaryDirectory()
        self._results: list[pd.DataFrame] = []
        self._started = time.perf_counter()

    def write(self, name: str) -> Path:
        """Where to write one of its files."""
        path = Path(self._scratch.name) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def files(self) -> dict[str, Path]:
        """What it has written so far, by name."""
        scratch = Path(self._scratch.name)
        return {path.relative_to(scratch).as_posix(): path for path in sorted(scratch.rglob("*")) if path.is_file()}

    def figure(self, name: str, figure: Figure, caption: str, *, headline: bool = False) -> None:
        """Keep a figure as PNG and PDF. Headline figures go on the report's first page."""
        figure.savefig(self.write(f"figures/{name}.png"), dpi=110)
        with plt.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
            figure.savefig(self.write(f"figures/{name}.pdf"), metadata={"CreationDate": None})
        plt.close(figure)
        self.record["figures"][f"figures/{name}.png"] = {"caption": caption, "headline": headline}

    def table(
        self, name: str, table: pd.DataFrame, caption: str, *, headline: bool = False, index: bool = True
    ) -> None:
        """Keep a table as CSV and LaTeX. Headline tables go on the report's first page."""
        flat = (table.reset_index() if index else table).rename(columns=str)
        write_table(flat, self.write(f"tables/{name}.csv"))
        text = flat.astype(object).map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else str(cell))
        text = text.mask(flat.isna(), "–")
        self.write(f"tables/{name}.tex").write_text(latex_table(text, caption), encoding="utf-8")
        if headline:
            self.record.setdefault("tables", {})[caption] = {"columns": list(text), "data": text.to_numpy().tolist()}

    def note(self, topic: str, text: str) -> None:
        """Something that a reader must know before the results. The report opens with these."""
        self.record["notes"][topic] = text

    def results(self, table: pd.DataFrame) -> None:
        """Add rows to `results.csv`."""
        self._results.append(table.assign(notebook=self.notebook).reindex(columns=RESULTS))

    def finish(self, **facts: Any) -> None:
        """Move the files into the run, and bring the report's first page up to date."""
        if self._results:
            rows = pd.concat(self._results).drop_duplicates(RESULTS[:6], keep="last")  # a cell may be run twice
            write_table(rows.astype({"probes": "Int64", "gallery": "Int64"}), self.write(f"tables/{self.notebook}.csv"))
        with folders.staged(self.folder, evaluation=self.notebook == records.EVALUATION) as folder:
            files, run = self.files(), records.read_run(folder)
            records.forget(folder, run, self.notebook)
            for name, path in files.items():
                with replacing(folder / name) as target:
                    shutil.copyfile(path, target)
            run["notebooks"][self.notebook] = {
                "title": self.title,
                **self.record,
                "wrote": {name: records.digest(path) for name, path in files.items()},
                "seconds": round(time.perf_counter() - self._started, 1),
                **facts,
                **records.environment(),
            }
            records.write_run(folder, run)
            write_report(folder)
