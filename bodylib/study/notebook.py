"""A notebook's side of its run: its settings, what it shows, and finishing without losing earlier work."""

import os
import shutil
import warnings
from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import HTML, display
from matplotlib.figure import Figure

from bodylib.errors import InputError
from bodylib.files import relative
from bodylib.study import cache_use, cells, folders, records
from bodylib.study.chapter import Chapter
from bodylib.study.settings import check_names, for_notebook, notebooks, recorded
from bodylib.training.history import board_folder
from bodylib.views.text import display_html, say, show


class Notebook(Chapter):
    """Open with the notebook's name and its `globals()`. Where the file has since been renamed, its name counts."""

    def __init__(self, notebook: str, namespace: dict[str, Any]) -> None:
        self.namespace, (own, injected) = namespace, cells.parameters(namespace)
        self._headless = injected is not None
        self._source = _find(notebook, namespace, headless=self._headless)
        notebook = self._source.stem if self._source else notebook
        if injected:  # papermill takes any name without complaint, and any text
            check_names(injected, own)
            namespace |= for_notebook({name: namespace[name] for name in injected}, own, ours=notebook in notebooks())
        home = Path.cwd().parent if Path(next(iter(notebooks().values())).name).exists() else Path.cwd()
        folder = Path(namespace.get("run_dir") or home / "reports" / "quick").resolve()
        folders.check_writable(folder)
        super().__init__(notebook, cells.title_of(self._source) if self._source else notebook, folder, {})
        self.record["given"] = [name for name in injected or {} if name in own and name != "run_dir"]
        self.record["paths"] = [name for name in self.record["given"] if Path(str(namespace[name])).is_absolute()]
        self._histories: dict[str, Path] = {}
        self._ran: set[str] = set()  # the cells that have run without error since this one
        self._keep: bool | None = None  # until it has finished

        last = namespace.get("_notebook")  # the imports cell may be run again
        same = last and (last.notebook, last.folder) == (notebook, folder)
        self._earlier: list[Notebook] = [*last._earlier, last] if last and same else []
        namespace["_notebook"] = self
        if shell := get_ipython():
            shell.events.register("post_run_cell", self._after_cell)

    def settings(self) -> dict[str, Any]:
        """As they are now, since a user may change one and run only some cells again."""
        names = [name for name in cells.parameters(self.namespace)[0] if name in self.namespace and name != "run_dir"]
        return {name: recorded(name, self.namespace[name]) for name in names}

    def figure(self, name: str, figure: Figure, caption: str, *, headline: bool = False) -> None:
        super().figure(name, figure, caption, headline=headline)
        picture = b64encode(self.write(f"figures/{name}.png").read_bytes()).decode()
        markup = (
            f'<img src="data:image/png;base64,{picture}" alt="{escape(caption)}"><br><small>{escape(caption)}</small>'
        )
        display_html(markup, caption, figure=self.own(f"figures/{name}.png"), caption=caption)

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
            show(table, caption, index=index, file=self.table_file(name))

    def history(self, name: str) -> Path:
        """Where a training writes its epochs as it goes. When the notebook finishes, the file moves to `history/`."""
        live = folders.home(self.folder) / folders.IN_PROGRESS / Path(self.own(f"history/{self.stem(name)}.csv")).name
        self._histories[self._made(f"history/{live.name}")] = live
        return live

    def finish(self, **facts: Any) -> None:
        """Put its files in the run. If only some of its cells have been run, its earlier files stay too."""
        keep = not (self._headless or not self._source or cells.body(self._source) <= self._ran)
        if keep:
            self._check_fresh(records.read_run(self.folder))
            for earlier in self._earlier:
                if earlier.unsaved:
                    earlier.save(keep=True)
            self._check_fresh(records.read_run(self.folder))
        self.record |= facts
        self.save(keep=keep)
        self._keep, self._earlier = keep, []
        if not self._headless:
            link = relative(self.folder / "index.html", Path.cwd())
            display(HTML(f'The report is <a href="{quote(link)}">{escape(link)}</a>.'))

    def save(self, *, keep: bool) -> None:
        if self._source and self._source != notebooks().get(self.notebook):  # so that `bodylib report` finds its prose
            path = relative(self._source, folders.home(self.folder))
            self.write(f"sources/{self.notebook}.txt").write_text(path, encoding="utf-8")
        written = {name: live for name, live in self._histories.items() if live.exists()}
        for name, live in written.items():
            (Path(self._scratch.name) / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(live, Path(self._scratch.name) / name)
        super().save(keep=keep)
        cache_use.register(folders.home(self.folder), self.notebook, keep=keep)
        for live in written.values():
            live.unlink()
            shutil.rmtree(board_folder(live), ignore_errors=True)  # its files are named for this machine
            if not any(live.parent.iterdir()):
                live.parent.rmdir()

    def leave_out(self, reason: str) -> NoReturn:
        """End a notebook that the data cannot support. The report gives the reason in its place."""
        say(f"This notebook is left out. {reason}")
        self.write(f"{self.notebook}-left-out.txt").write_text(reason + "\n", encoding="utf-8")
        super().finish(left_out=reason)
        warnings.filterwarnings("ignore", "To exit")  # IPython's advice on SystemExit
        raise SystemExit(0)  # which papermill takes for success

    def stop_watching(self) -> None:
        """Its kernel goes on to another notebook."""
        if shell := get_ipython():
            shell.events.unregister("post_run_cell", self._after_cell)

    def _check_fresh(self, run: dict[str, Any]) -> None:
        if self.notebook in records.out_of_date(run):
            raise InputError("What this notebook reads has changed since it last ran. Save it, and run all its cells.")

    def _after_cell(self, result: Any) -> None:
        if self.namespace["_notebook"] is not self or not result:
            return
        source = result.info.raw_cell.strip()
        self._ran = self._ran | {source} if result.success else self._ran - {source}
        if self._keep is not None and self.unsaved:  # such as a figure after `finish`
            self.save(keep=self._keep)


def _find(notebook: str, namespace: dict[str, Any], *, headless: bool) -> Path | None:
    """The notebook's file: as `bodylib run` or JupyterLab names it, or else by the name that it gives."""
    named = os.environ.get("BODYLIB_NOTEBOOK") if headless else namespace.get("__session__")
    for path in (named, f"{notebook}.ipynb", notebooks().get(notebook)):
        if path and Path(path).suffix == ".ipynb" and Path(path).is_file():
            return Path(path).resolve()
    if "In" in namespace and not headless:
        raise InputError(f"There is no {notebook}.ipynb here. Give Run the name of this notebook's file.")
    return None
