"""The report: a first page in HTML and Markdown, `results.csv`, and a page for each notebook. None needs a network."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, select_autoescape

from bodylib.files import replacing
from bodylib.fingerprint import fingerprint
from bodylib.metrics import read_scores
from bodylib.study import records
from bodylib.study.settings import declared, departures
from bodylib.tables import numbers, read_table, write_table
from bodylib.views.explorer.page import page_curves
from bodylib.views.text import literal, metric_table

RESULTS = "notebook dataset protocol model condition metric value low high probes gallery chance".split()  # noqa: SIM905
HEADLINE = ["rank-1", "rank-10", "rank-20", "mAP", "AUC"]
FINAL = "04_fusion_analysis"
WIDGET = "application/vnd.jupyter.widget-view+json"
CLAIMS = (
    "The words paper's claims. Verdicts come from paired intervals, on this data and these settings. "
    "They cannot confirm or refute the authors' findings on BRIAR"
)


def _render(template: str, path: Path, **facts: Any) -> None:
    loader = PackageLoader("bodylib.study")
    templates = Environment(loader=loader, autoescape=select_autoescape(), trim_blocks=True, lstrip_blocks=True)
    templates.filters["literal"] = literal
    with replacing(path) as scratch:
        scratch.write_text(templates.get_template(template).render(**facts) + "\n", encoding="utf-8")


def write_report(folder: Path) -> None:
    """Write the first page and `results.csv` from the notebooks' records. Those that are out of date are left out."""
    run = records.read_run(folder)
    stale = records.out_of_date(run)
    sound = {name: record for name, record in run["notebooks"].items() if name not in stale}
    tables = [read_results(path) for name in sound if (path := folder / "tables" / f"{name}.csv").exists()]
    results = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=RESULTS)
    write_table(results, folder / "results.csv")

    ran = [record for record in sound.values() if "left_out" not in record]
    settings = {name: value for record in ran for name, value in record["parameters"].items()}
    evaluation, data = sound.get(records.EVALUATION), sound.get("00_data", {}).get("data", {}).get("identity", "")
    facts = {
        "study": evaluation is None,
        "title": evaluation["subject"] if evaluation else f"Recognising people by body shape: {data}".rstrip(": "),
        "profile": settings.get("profile", ""),
        "notes": {topic: text for record in sound.values() for topic, text in record["notes"].items()},
        "departures": pd.DataFrame(
            [
                [", ".join(cell) if isinstance(cell, list) else str(cell) for cell in row]
                for row in ([] if evaluation else departures(settings))
            ],
            columns=["setting", "this run", "paper profile"],
        ),
        "sections": [section for name in sound if (section := _section(folder, name, sound[name], results))],
        "notebooks": sound,
        "pages": [name for name in sound if (folder / f"{name}.html").exists()],
        "stale": stale,
    }
    facts["explorer"] = _write_explorer(folder, run, evaluation["subject"] if evaluation else data, settings)
    _render("index.html", folder / "index.html", **facts)
    _render("summary.md", folder / "README.md", **facts)
    pages = ["index.html", "README.md", "results.csv", "explorer.html", *(f"{name}.html" for name in run["notebooks"])]
    run["pages"] = {name: records.digest(folder / name) for name in pages if (folder / name).exists()}
    records.write_run(folder, run)


def score_files(folder: Path, run: dict[str, Any]) -> dict[str, Path]:
    """Each model's scores on the run's main protocol, unless they are out of date."""
    stale = records.out_of_date(run)
    return {
        record.get("models", {}).get(name, Path(name).stem): folder / name
        for notebook, record in run["notebooks"].items()
        for name in record["wrote"]
        if notebook not in stale and Path(name).parent == Path("scores") and name.endswith(".npz")
    }


def _write_explorer(folder: Path, run: dict[str, Any], data: str, settings: dict[str, Any]) -> bool:
    """Write `explorer.html` if its scores have changed, and say whether the report has one."""
    path = folder / "explorer.html"
    found = {name: file for name, file in score_files(folder, run).items() if file.exists()}
    resamples, by = settings.get("resamples", 1000), settings.get("by")
    stamp = fingerprint(data, resamples, by, list(found), [records.digest(file) for file in found.values()])
    if path.exists() and stamp.encode() in path.read_bytes():
        return True
    path.unlink(missing_ok=True)
    curves = page_curves({name: read_scores(file) for name, file in found.items()}, by=by, resamples=resamples)
    if curves["colours"]:
        scripts = [files("bokeh") / f"server/static/js/{name}.min.js" for name in ("bokeh", "bokeh-api")]
        bokeh = "\n".join(script.read_text(encoding="utf-8") for script in scripts)
        _render("explorer.html", path, data=data, resamples=resamples, stamp=stamp, curves=curves, bokeh=bokeh)
    return path.exists()


def _section(folder: Path, name: str, record: dict[str, Any], results: pd.DataFrame) -> dict[str, Any] | None:
    """A notebook's headline tables and figures, each by its caption."""
    tables = {caption: pd.DataFrame(**table) for caption, table in record.get("tables", {}).items()}
    if name == FINAL:
        headline = results[(results["notebook"] == FINAL) & results["metric"].isin(HEADLINE)]
        protocol = headline["protocol"].iloc[0]
        headline = headline[headline["model"].isin(["LCRIM", "NLCRIM", "fused"]) & (headline["protocol"] == protocol)]
        caption = f"The test people, protocol {protocol}, % (95% interval from resampling people)"
        tables[caption] = metric_table(headline).reset_index()
        tables[CLAIMS] = read_table(folder / "tables" / "claims.csv", required=["claim"])
    figures = {path: figure["caption"] for path, figure in record["figures"].items() if figure["headline"]}
    return {"title": record["title"], "tables": tables, "figures": figures} if tables or figures else None


def read_results(path: Path) -> pd.DataFrame:
    table = read_table(path, required=RESULTS)
    table = table.assign(**{column: numbers(table, column, path) for column in RESULTS[6:]})
    return table.astype({"probes": "Int64", "gallery": "Int64"})


def write_page(folder: Path, name: str, notebook: Any) -> None:
    """An executed notebook as a page. Widgets go, and so does printed text, with its progress bars and paths."""
    from nbconvert import HTMLExporter
    from pygments.formatters import HtmlFormatter

    record = records.read_run(folder)["notebooks"][name]
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            changed = [f"{k} = {v!r}" for k, v in record["parameters"].items() if v != declared(name)[k]]
            cell.source = "\n".join(["# This run changes:", *changed]) if changed else "# This run changes none."
        if cell.cell_type == "code":
            cell.outputs = [
                out for out in cell.outputs if out.output_type != "stream" and WIDGET not in out.get("data", {})
            ]
    notebook.metadata.pop("widgets", None)
    exporter = HTMLExporter(
        template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True, exclude_anchor_links=True
    )
    body, _ = exporter.from_notebook_node(notebook)
    colours = HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".highlight")
    _render("page.html", folder / f"{name}.html", title=record["title"], body=body, colours=colours)
