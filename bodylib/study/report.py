"""The report's first page, in HTML and Markdown, with `results.csv` and the explorer. None needs a network."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, select_autoescape

from bodylib.explorer.page import page_curves
from bodylib.files import replacing
from bodylib.fingerprint import fingerprint
from bodylib.formats.scores.reading import read_scores
from bodylib.formats.tables import numbers, read_table, write_table
from bodylib.study import findings, records
from bodylib.study.settings import STUDY, departures, notebooks
from bodylib.views.latex import latex_table
from bodylib.views.text import html_table, literal
from bodylib.views.theme import COLOURS

RESULTS = "notebook dataset protocol model condition metric value low high probes gallery chance".split()  # noqa: SIM905


def render(template: str, path: Path, **facts: Any) -> None:
    loader = PackageLoader("bodylib.study")
    templates = Environment(loader=loader, autoescape=select_autoescape(), trim_blocks=True, lstrip_blocks=True)
    templates.filters["literal"], templates.globals["html_table"] = literal, html_table
    with replacing(path) as scratch:
        scratch.write_text(templates.get_template(template).render(**facts) + "\n", encoding="utf-8")


def read_results(path: Path) -> pd.DataFrame:
    table = read_table(path, required=RESULTS)
    table = table.assign(**{column: numbers(table, column, path) for column in RESULTS[6:]})
    return table.astype({"probes": "Int64", "gallery": "Int64"})


def write_report(folder: Path, *, explorer: bool = True) -> None:
    """Write the first page and `results.csv` from the notebooks' records. Those that are out of date are left out."""
    run = records.read_run(folder)
    sound, data = _sound(run), records.data_of(run).get("identity", "")
    write_table(results := _results(folder, run), folder / "results.csv")
    subject = next((record["subject"] for name, record in sound.items() if name in records.COMMANDS), "")
    ours = [record["parameters"] for name, record in sound.items() if name in notebooks() and "left_out" not in record]
    settings = {name: value for record in sound.values() for name, value in record["parameters"].items() if subject}
    settings |= {name: value for own in ours for name, value in own.items()}
    if explorer:
        _write_explorer(folder, run, subject or data, settings)

    changed = [[_text(cell) for cell in row] for own in ours for row in departures(own)]
    models, tables = records.tested_models(run), first_tables(folder)
    notes = [] if subject else [("Profile", settings.get("profile", ""))]
    notes += [note for record in sound.values() for note in record["notes"].items()]
    limiting = [note for note in notes if tables and findings.is_limit(*note)]
    figures = {name: figure["caption"] for record in sound.values() for name, figure in record["figures"].items()}
    first = [] if subject else [file for name in STUDY["figure"] if (file := f"figures/{name}.png") in figures][:1]
    facts = {
        "study": not subject,
        "title": subject or f"Recognising people by body shape: {data}".rstrip(": "),
        "warnings": _warnings(run),
        "question": STUDY["question"],
        "answer": " ".join(findings.answer(results, models, records.data_of(run).get("protocols", [None])[0])),
        "tables": list(tables.items()),
        "figure": next(((file, figures[file]) for file in first), None),
        "limits": findings.limits(data, models) + [text for _, text in limiting],
        "terms": STUDY["terms"].items(),
        "explained": [] if subject else findings.explained(models).items(),
        "sections": [_section(folder, name, record, but=first) for name, record in sound.items()],
        "notes": [note for note in notes if note not in limiting],
        "departures": pd.DataFrame(changed, columns=["setting", "this run", "paper profile"]).drop_duplicates(),
        "explorer": (folder / "explorer.html").exists(),
    }
    render("index.html", folder / "index.html", **facts)
    render("summary.md", folder / "README.md", **facts)
    (folder / "models.tex").unlink(missing_ok=True)
    if tables:
        latex = [latex_table(table, caption) for caption, table in tables.items()]
        (folder / "models.tex").write_text("\n".join(latex), encoding="utf-8")
    run["pages"] = {name: records.digest(folder / name) for name in records.pages_of(run) if (folder / name).exists()}
    records.write_run(folder, run)


def first_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """All the run's models on the test people: a table for each protocol, by its caption."""
    run, tables = records.read_run(folder), {}
    results, data, models = _results(folder, run), records.data_of(run), records.tested_models(run)
    for protocol in data.get("protocols", []):
        if len(rows := findings.overall(results, models, protocol)):
            caption = f"Test people, {data['identity']}, protocol {protocol}, % (95% interval)"
            tables[caption] = findings.models_table(rows, models)
    return tables


def _sound(run: dict[str, Any]) -> dict[str, Any]:
    stale = records.out_of_date(run)
    return {name: record for name, record in run["notebooks"].items() if name not in stale}


def _results(folder: Path, run: dict[str, Any]) -> pd.DataFrame:
    names = [f"tables/{name}.csv" for name, record in _sound(run).items() if f"tables/{name}.csv" in record["wrote"]]
    tables = [read_results(folder / name) for name in names]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=RESULTS)


def _warnings(run: dict[str, Any]) -> list[str]:
    said = []
    if stale := records.out_of_date(run):
        said.append(f"Left out until they are run again, as their inputs have changed: {', '.join(stale)}.")
    if edited := [name for name, record in _sound(run).items() if record.get("code changed")]:
        said.append(f"These notebooks' code has changed since they ran, and is shown as it ran: {', '.join(edited)}.")
    lacking = records.lacking(run)
    for name, record in _sound(run).items():
        if name in lacking:
            said.append(f"{name} lacks {', '.join(lacking[name])} until it is run again.")
        if other := record.get("other settings"):
            values = {f"{setting} = {value}" for used in other.values() for setting, value in used.items()}
            said.append(f"Parts of {name} were made with {', '.join(sorted(values))}. run.json says which.")
    return said


def _text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _section(folder: Path, name: str, record: dict[str, Any], *, but: list[str]) -> dict[str, Any]:
    """A notebook's page, its headline tables by caption, and its headline figures by file."""
    tables = {
        caption: (pd.DataFrame(table["data"], columns=table["columns"]), table.get("file"))
        for caption, table in record["tables"].items()
    }
    figures = {file: one["caption"] for file, one in record["figures"].items() if one["headline"] and file not in but}
    page = f"{name}.html" if (folder / f"{name}.html").exists() else None
    return {
        "title": record["title"],
        "left_out": record.get("left_out"),
        "page": page,
        "tables": tables,
        "figures": figures,
    }


def _write_explorer(folder: Path, run: dict[str, Any], data: str, settings: dict[str, Any]) -> None:
    """Write `explorer.html` if it or its scores have changed. Where a run came without them, it stays as it is."""
    path, found = folder / "explorer.html", records.score_files(folder, run)
    if not all(file.exists() for file in found.values()):
        return
    resamples, by = settings.get("resamples", 1000), settings.get("by")
    template = (files("bodylib.study") / "templates/explorer.html").read_text(encoding="utf-8")
    stamp = fingerprint(template, data, resamples, by, list(found), [records.digest(file) for file in found.values()])
    if path.exists() and stamp.encode() in path.read_bytes():
        return
    path.unlink(missing_ok=True)
    COLOURS.update(STUDY["colours"])
    curves = page_curves({name: read_scores(file) for name, file in found.items()}, by=by, resamples=resamples)
    if curves["colours"]:
        scripts = [files("bokeh") / f"server/static/js/{name}.min.js" for name in ("bokeh", "bokeh-api")]
        bokeh = "\n".join(script.read_text(encoding="utf-8") for script in scripts)
        render("explorer.html", path, data=data, resamples=resamples, stamp=stamp, curves=curves, bokeh=bokeh)
