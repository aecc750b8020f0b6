"""The report: a first page in HTML and Markdown, `results.csv`, and a page for each notebook. None needs a network."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, select_autoescape

from bodylib.files import replacing
from bodylib.study import records
from bodylib.study.settings import declared, departures
from bodylib.tables import numbers, read_table, write_table
from bodylib.views.text import literal, metric_table

RESULTS = "notebook dataset protocol model condition metric value low high probes gallery chance".split()  # noqa: SIM905
HEADLINE = ["rank-1", "rank-10", "rank-20", "mAP", "AUC"]
FINAL = "04_fusion_analysis"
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
        "title": evaluation["subject"] if evaluation else f"Recognising people by body shape: {data}",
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
    _render("index.html", folder / "index.html", **facts)
    _render("summary.md", folder / "README.md", **facts)


def _section(folder: Path, name: str, record: dict[str, Any], results: pd.DataFrame) -> dict[str, Any] | None:
    """A notebook's headline tables and figures, each by its caption."""
    tables = {caption: pd.DataFrame(**table) for caption, table in record.get("tables", {}).items()}
    if name == FINAL:
        headline = results[(results["notebook"] == FINAL) & results["metric"].isin(HEADLINE)]
        headline = headline[headline["model"].isin(["LCRIM", "NLCRIM", "fused"])]
        tables["The test people, % (95% interval from resampling people)"] = metric_table(headline).reset_index()
        tables[CLAIMS] = read_table(folder / "tables" / "claims.csv", required=["claim"])
    figures = {path: figure["caption"] for path, figure in record["figures"].items() if figure["headline"]}
    return {"title": record["title"], "tables": tables, "figures": figures} if tables or figures else None


def read_results(path: Path) -> pd.DataFrame:
    table = read_table(path, required=RESULTS)
    table = table.assign(**{column: numbers(table, column, path) for column in RESULTS[6:]})
    return table.astype({"probes": "Int64", "gallery": "Int64"})


def write_page(folder: Path, name: str, notebook: Any) -> None:
    """An executed notebook as a page. Printed text goes, as it holds progress bars and this machine's paths."""
    from nbconvert import HTMLExporter
    from pygments.formatters import HtmlFormatter

    record = records.read_run(folder)["notebooks"][name]
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            changed = [f"{k} = {v!r}" for k, v in record["parameters"].items() if v != declared(name)[k]]
            cell.source = "\n".join(["# This run changes:", *changed]) if changed else "# This run changes none."
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.output_type != "stream"]
    exporter = HTMLExporter(
        template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True, exclude_anchor_links=True
    )
    body, _ = exporter.from_notebook_node(notebook)
    colours = HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".highlight")
    _render("page.html", folder / f"{name}.html", title=record["title"], body=body, colours=colours)
