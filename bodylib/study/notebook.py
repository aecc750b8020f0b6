"""A notebook's view of its run: checked settings, the files that earlier notebooks left, and its own."""

import json
import warnings
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from bodylib.errors import InputError
from bodylib.study import folders, records
from bodylib.study.cache import cache_folder
from bodylib.study.chapter import Chapter
from bodylib.study.settings import assigned, checked, declared, notebooks
from bodylib.views.text import say, show

# Settings that name files, which are recorded by their names alone.
PATHS = ("data", "ratings", "rated_data", "unified_data", "unified_list", "somaset", "somaset_views")


class Run(Chapter):
    """Open with the notebook's `globals()`, in which its settings are checked and given their proper types."""

    def __init__(self, notebook: str, namespace: dict[str, Any]) -> None:
        for cell in namespace.get("In", []):
            if cell.startswith("# Parameters\n"):  # papermill's, which takes any name without complaint
                checked({name: namespace[name] for name in assigned(cell)})
        settings = checked({name: namespace[name] for name in declared(notebook)})
        namespace.update(settings)
        home = Path.cwd().parent if Path(f"{notebook}.ipynb").exists() else Path.cwd()
        folder = Path(settings.pop("run_dir") or home / "reports" / "quick")
        folders.check_writable(folder)
        for name in settings.keys() & PATHS:
            given = settings[name]
            settings[name] = [Path(path).name for path in given] if isinstance(given, list) else Path(given).name
        if Path(settings.get("detector", "")).is_absolute():  # a folder of weights, in place of a name on the hub
            settings["detector"] = Path(settings["detector"]).name
        first_cell = json.loads(notebooks()[notebook].read_bytes())["cells"][0]
        super().__init__(notebook, "".join(first_cell["source"]).splitlines()[0].lstrip("# "), folder, settings)

    def has(self, name: str, *, made_by: str) -> bool:
        return name in records.read_run(self.folder)["notebooks"].get(made_by, {}).get("wrote", {})

    def read(self, name: str, *, made_by: str) -> Path:
        """The path of a file that an earlier notebook wrote."""
        run, path = records.read_run(self.folder), self.folder / name
        if not self.has(name, made_by=made_by) or not path.exists():
            raise InputError(f"{name} is not in {self.folder} yet. Run {made_by}.ipynb first: it makes that file.")
        if made_by in (stale := records.out_of_date(run)):
            raise InputError(f"{name} is out of date, as an earlier notebook has changed. Rerun from {stale[0]}.ipynb.")
        if (found := records.digest(path)) != run["notebooks"][made_by]["wrote"][name]:
            raise InputError(f"{path} was edited after it was made. Run {made_by}.ipynb again.")
        self.record["read"][name] = found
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

    def figure(self, name: str, figure: Figure, caption: str, *, headline: bool = False) -> None:
        super().figure(name, figure, caption, headline=headline)
        display(Image(self.write(f"figures/{name}.png").read_bytes(), alt=caption))

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        *,
        headline: bool = False,
        index: bool = True,
        shown: bool = True,
    ) -> None:
        super().table(name, table, caption, headline=headline, index=index)
        if shown:
            show(table, caption, index=index)

    def left_out(self, notebook: str) -> bool:
        """Whether an earlier notebook was left out. If it later runs, this one is out of date."""
        if found := self.has(f"{notebook}-left-out.txt", made_by=notebook):
            self.read(f"{notebook}-left-out.txt", made_by=notebook)
        return found

    def leave_out(self, reason: str) -> NoReturn:
        """End a notebook that the data cannot support. The report gives the reason in its place."""
        say(f"This notebook is left out. {reason}")
        self.write(f"{self.notebook}-left-out.txt").write_text(reason + "\n", encoding="utf-8")
        self.finish(left_out=reason)
        warnings.filterwarnings("ignore", "To exit")  # IPython's advice on SystemExit
        raise SystemExit(0)  # which papermill takes for success
