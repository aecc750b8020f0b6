"""Each notebook's page: the outputs that the run keeps, under the notebook's present prose."""

import ast
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from jinja2 import PackageLoader
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from bodylib.errors import InputError, listing
from bodylib.files import shipped
from bodylib.study import cells, folders, records
from bodylib.study.report import render, write_report
from bodylib.views.text import literal

WIDGET = "application/vnd.jupyter.widget-view+json"


def keep_executed(folder: Path, name: str, notebook: Any, changed: dict[str, Any]) -> None:
    """Widgets go, and so does printed text, with its progress bars and paths. Kept figures become links."""
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.get("tags", [])}
        if _injected(cell):
            lines = [f"{setting} = {value!r}" for setting, value in changed.items()]
            cell.source = "\n".join(["# This run changes:", *lines]) if lines else "# This run changes none."
        if cell.cell_type == "code":
            cell.outputs = [
                out for out in cell.outputs if out.output_type != "stream" and WIDGET not in out.get("data", {})
            ]
            for out in cell.outputs:
                if file := out.get("metadata", {}).get("figure"):
                    out.data = {"text/markdown": f"![](../{quote(file)})\n\n{literal(out.metadata.caption)}"}
    notebook.metadata = {
        key: value for key, value in notebook.metadata.items() if key in ("kernelspec", "language_info")
    }
    (folder / "notebooks").mkdir(exist_ok=True)
    nbformat.write(notebook, folder / records.page_files(name)[1])


def source_of(folder: Path, run: dict[str, Any], name: str) -> Path | None:
    """The notebook's file today: where it was, or else the one of its name that comes with bodylib."""
    places, pointer = [shipped("notebooks") / f"{name}.ipynb"], f"sources/{name}.txt"
    if pointer in run["notebooks"][name]["wrote"] and (folder / pointer).exists():
        places.insert(0, folders.home(folder) / (folder / pointer).read_text(encoding="utf-8"))
    return next(filter(Path.is_file, places), None)


def _write_page(folder: Path, name: str) -> None:
    """If the notebook's code has changed since it ran, the page shows it as it ran, and says so."""
    run, (page, stored) = records.read_run(folder), records.page_files(name)
    record, shown = run["notebooks"][name], nbformat.read(folder / stored, 4)
    if source := source_of(folder, run, name):
        merged = with_outputs(nbformat.read(source, 4), shown)
        record["code changed"] = merged is None
        if merged:
            shown, record["title"] = merged, cells.title_of(source)
        records.write_run(folder, run)
    exporter = HTMLExporter(
        template_name="basic",
        template_file="cells.html",
        extra_loaders=[PackageLoader("bodylib.study")],
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    colours = HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".highlight")
    paged = [other for other in run["notebooks"] if (folder / records.page_files(other)[1]).exists()]
    ways = [None, *((f"{other}.html", run["notebooks"][other]["title"]) for other in paged), None]
    before, _, after = ways[paged.index(name) :][:3]
    body = exporter.from_notebook_node(shown)[0]
    render("page.html", folder / page, record=record, body=body, colours=colours, before=before, after=after)


def write_pages(folder: Path) -> None:
    """Each names its neighbours, so all are written when any is."""
    for name in records.read_run(folder)["notebooks"]:
        if (folder / records.page_files(name)[1]).exists():
            _write_page(folder, name)


def render_again(folder: Path, *, publish: bool = False, forget: list[str]) -> None:
    """`bodylib report`: write every page again, running nothing. Notebooks to `forget` leave the run first."""
    if not (folder / "run.json").exists():
        raise InputError(f"{folder} is not a run's folder.")
    kind = records.kind_of(next(iter(records.read_run(folder)["notebooks"]), ""))
    with folders.staged(folder.resolve(), publish=publish, kind=kind) as staging:
        run = records.read_run(staging)
        for name in (Path(name).stem for name in forget):
            if name not in run["notebooks"]:
                raise InputError(
                    f"{folder} has no notebook {name!r}. It has: {listing(list(run['notebooks']), most=30)}."
                )
            records.forget(staging, run, name)
        records.write_run(staging, run)
        write_pages(staging)
        write_report(staging)


def _injected(cell: Any) -> bool:
    return "injected-parameters" in cell.metadata.get("tags", [])


def with_outputs(present: Any, executed: Any) -> Any:
    """The present notebook with the executed one's outputs, or None if their code differs by more than comments."""
    now, then = (
        [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip() and not _injected(cell)]
        for notebook in (present, executed)
    )
    if [_code(cell) for cell in now] != [_code(cell) for cell in then]:
        return None
    for cell, ran in zip(now, then, strict=True):
        cell.outputs = ran.outputs
    present.cells = [cell for cell in present.cells if not _injected(cell)]
    after = next(at for at, cell in enumerate(present.cells, 1) if "parameters" in cell.metadata.get("tags", []))
    present.cells[after:after] = filter(_injected, executed.cells)
    present.metadata.pop("widgets", None)
    return present


def _code(cell: Any) -> list[str]:
    return [ast.dump(statement) for statement in cells.parsed(cell.source)]
