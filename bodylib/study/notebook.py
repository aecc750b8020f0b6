"""A notebook's view of its run: checked settings, the files that earlier notebooks left, and its own."""

import json
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.study import records
from bodylib.study.cache import cache_folder
from bodylib.study.report import RESULTS, write_report
from bodylib.study.settings import assigned, checked, declared, notebooks
from bodylib.tables import write_table
from bodylib.views.text import say, show

PATHS = ("data", "ratings", "rated_data", "somaset", "somaset_views")  # recorded by their names alone


class Run:
    """Open with the notebook's `globals()`, in which its settings are checked and given their proper types.

    What the notebook writes waits in a scratch folder until `finish`, so a notebook that stops early changes nothing.
    """

    def __init__(self, notebook: str, namespace: dict[str, Any]) -> None:
        for cell in namespace.get("In", []):
            if cell.startswith("# Parameters\n"):  # papermill's, which takes any name without complaint
                checked({name: namespace[name] for name in assigned(cell)})
        settings = checked({name: namespace[name] for name in declared(notebook)})
        namespace.update(settings)
        home = Path.cwd().parent if Path(f"{notebook}.ipynb").exists() else Path.cwd()
        self.notebook, self.folder = notebook, Path(settings.pop("run_dir") or home / "reports" / "quick")
        records.check_writable(self.folder)
        for name in settings.keys() & PATHS:
            given = settings[name]
            settings[name] = [Path(path).name for path in given] if isinstance(given, list) else Path(given).name
        self.record: dict[str, Any] = {"parameters": settings, "read": {}, "notes": {}, "figures": {}}
        self._scratch = tempfile.TemporaryDirectory()
        self._results: list[pd.DataFrame] = []
        self._started = time.perf_counter()

    def read(self, name: str, *, made_by: str) -> Path:
        """The path of a file that an earlier notebook wrote."""
        run, path = records.read_run(self.folder), self.folder / name
        if name not in run["notebooks"].get(made_by, {}).get("wrote", {}) or not path.exists():
            raise InputError(f"{name} is not in {self.folder} yet. Run {made_by}.ipynb first: it makes that file.")
        if made_by in (stale := records.out_of_date(run)):
            raise InputError(f"{name} is out of date, as an earlier notebook has changed. Rerun from {stale[0]}.ipynb.")
        if (found := records.digest(path)) != run["notebooks"][made_by]["wrote"][name]:
            raise InputError(f"{path} was edited after it was made. Run {made_by}.ipynb again.")
        self.record["read"][name] = found
        return path

    def write(self, name: str) -> Path:
        """Where to write one of this notebook's files."""
        path = Path(self._scratch.name) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def point(self, name: str, cached: Path, **facts: Any) -> None:
        """Leave the name of a folder in the cache. Models and paths to pictures stay there, out of the report."""
        self.write(name).write_text(json.dumps({"cache": cached.name} | facts, indent=1) + "\n", encoding="utf-8")

    def follow(self, name: str, *, made_by: str) -> tuple[Path, dict[str, Any]]:
        """The cached folder, and the facts, that an earlier notebook left with `point`."""
        facts = json.loads(self.read(name, made_by=made_by).read_bytes())
        cached = cache_folder() / facts.pop("cache")
        if not cached.exists():
            raise InputError(f"What {name} names is not in this machine's cache. Run {made_by}.ipynb again.")
        return cached, facts

    def figure(self, name: str, figure: Figure, caption: str, *, headline: bool = False, kind: str = "png") -> None:
        """Show a figure and keep it. Headline figures go on the report's first page."""
        name = f"figures/{name}.{kind}"
        path = self.write(name)
        figure.savefig(path, dpi=110)
        plt.close(figure)
        display(Image(path.read_bytes(), alt=caption))
        self.record["figures"][name] = {"caption": caption, "headline": headline}

    def headline(self, table: pd.DataFrame, caption: str) -> None:
        """Show a table of text, and put it on the report's first page."""
        show(table, caption)
        flat = table.reset_index().fillna("–").astype(str)
        self.record.setdefault("tables", {})[caption] = {"columns": list(flat), "data": flat.to_numpy().tolist()}

    def leave_out(self, reason: str) -> NoReturn:
        """End a notebook that the data cannot support. The report gives the reason in its place."""
        say(f"This notebook is left out. {reason}")
        self.finish(left_out=reason)
        raise SystemExit(0)  # which papermill takes for success

    def note(self, topic: str, text: str) -> None:
        """Something that a reader must know before the results. The report opens with these."""
        self.record["notes"][topic] = text

    def results(self, table: pd.DataFrame) -> None:
        """Add rows to `results.csv`."""
        self._results.append(table.assign(notebook=self.notebook).reindex(columns=RESULTS))

    def finish(self, **facts: Any) -> None:
        """Move the notebook's files into the run, and bring the report's first page up to date."""
        if self._results:
            rows = pd.concat(self._results).drop_duplicates(RESULTS[:6], keep="last")  # a cell may be run twice
            write_table(rows.astype({"probes": "Int64", "gallery": "Int64"}), self.write(f"tables/{self.notebook}.csv"))
        scratch = Path(self._scratch.name)
        files = {path.relative_to(scratch).as_posix(): path for path in sorted(scratch.rglob("*")) if path.is_file()}
        run = records.read_run(self.folder)
        records.forget(self.folder, run, self.notebook)
        records.write_run(self.folder, run)
        for name, path in files.items():
            with replacing(self.folder / name) as target:
                shutil.copyfile(path, target)
        first_cell = json.loads(notebooks()[self.notebook].read_bytes())["cells"][0]
        run["notebooks"][self.notebook] = {
            "title": "".join(first_cell["source"]).splitlines()[0].lstrip("# "),
            **self.record,
            "wrote": {name: records.digest(path) for name, path in files.items()},
            "seconds": round(time.perf_counter() - self._started, 1),
            **facts,
            **records.environment(),
        }
        records.write_run(self.folder, run)
        write_report(self.folder)
