"""`bodylib table`: several runs as one table, with a row a method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bodylib.commands.evaluate import print_tables
from bodylib.errors import InputError, listing
from bodylib.formats.scores.reading import read_scores
from bodylib.formats.tables import write_table
from bodylib.metrics import Scores
from bodylib.metrics.fusion import aligned
from bodylib.metrics.seeds import over_seeds
from bodylib.study import folders, records
from bodylib.study.chapter import Chapter, file_name
from bodylib.study.findings import COLUMNS
from bodylib.views.text import percent

FREE = {"seed", "split_seed", "profile", "resamples", "device", "show_pictures"}  # may differ within one method


def tabulate(runs: Sequence[str], *, baseline: str, protocol: str, resamples: int, out: Path | None) -> Path:
    """Print the tables, and return the report's folder. Each of `runs` is FOLDER or NAME=FOLDER."""
    named = [("", run) if Path(run).is_dir() or "=" not in run else run.split("=", 1) for run in runs]
    paths = [Path(folder) for _, folder in named]
    found = [records.read_run(path) for path in paths]
    if empty := [str(path) for path, run in zip(paths, found, strict=True) if not records.data_of(run)]:
        raise InputError(f"{empty[0]} is not the folder of a study or of a test of models.")
    data = records.data_of(found[0])
    protocol, groups = protocol or data["protocols"][0], dict[str, dict[Path, Any]]()
    for (name, _), path, run in zip(named, paths, found, strict=True):
        groups.setdefault(name, {})[path] = run
    methods = {
        method: each for name, group in groups.items() for method, each in _methods(name, group, protocol).items()
    }
    if baseline not in methods:
        raise InputError(f"The baseline must be one of: {listing(list(methods), most=50)}.")
    for path, scores in (pair for each in methods.values() for pair in each.items()):
        try:
            aligned(next(iter(methods[baseline].values())), scores)
        except InputError as error:
            raise InputError(
                f"{path} has another test than the baseline's; give each run one split_seed. {error}"
            ) from None

    results = over_seeds(
        {name: list(each.values()) for name, each in methods.items()}, baseline, COLUMNS, resamples=resamples
    )
    folder = (out or folders.default_folder(file_name(f"table-{data['dataset']}"), paths)).resolve()
    with folders.staged(folder, kind="table", inputs=paths) as staging:
        settings = {"runs": [f"{name}={Path(path).name}" for name, path in named], "baseline": baseline}
        report = Chapter("table", "Results", staging, settings | {"protocol": protocol, "resamples": resamples})
        _keep(report, results, baseline, f"test people of {data['identity']}, protocol {protocol}")
        report.finish(subject=f"{len(paths)} runs on {data['identity']}")
    print_tables(report)
    return folder


def _methods(name: str, runs: dict[Path, Any], protocol: str) -> dict[str, dict[Path, Scores]]:
    """The models of runs that share a name, which must be seeds of one recipe."""
    methods: dict[str, dict[Path, Scores]] = {}
    settings = {path: _settings(run) for path, run in runs.items()}
    (first, usual), *others = settings.items()
    for at, (path, own) in enumerate(others, 1):
        if differing := sorted({key[1] for key in own.keys() & usual.keys() if own[key] != usual[key]} - FREE):
            raise InputError(f"{path} and {first} differ in {listing(differing)}. Name them apart, as NAME=FOLDER.")
        if any(_seeds(own) == _seeds(earlier) for earlier in list(settings.values())[:at]):
            raise InputError(f"{path} repeats the seed of another run, so it adds nothing to the spread. Leave it out.")
    for path, run in runs.items():
        entries = {model: entry["scores"] for model, entry in records.tested_models(run).items()}
        files = {model: path / stored[protocol] for model, stored in entries.items() if protocol in stored}
        if not files or not all(file.exists() for file in files.values()):
            raise InputError(f"{path} has no stored scores under protocol {protocol}.")
        for model, file in files.items():
            methods.setdefault(f"{name}: {model}" if name else model, {})[path] = read_scores(file)
    return methods


def _settings(run: dict[str, Any]) -> dict[tuple[str, str], Any]:
    """By notebook and name."""
    each = run["notebooks"].items()
    return {(notebook, name): value for notebook, record in each for name, value in record["parameters"].items()}


def _seeds(settings: dict[tuple[str, str], Any]) -> set[Any]:
    return {value for (_, name), value in settings.items() if name == "seed"}


def _keep(report: Chapter, results: pd.DataFrame, baseline: str, source: str) -> None:
    write_table(results, report.write("tables/seeds.csv"))
    means, gaps = dict[str, dict[str, Any]](), dict[str, dict[str, Any]]()
    for row in results.itertuples():
        spread = "" if pd.isna(row.deviation) else f" ± {percent(row.deviation)}"
        means.setdefault(row.method, {"seeds": row.seeds})[row.metric] = percent(row.mean) + spread
        if row.method != baseline:
            gaps.setdefault(row.method, {})[row.metric] = percent(row.difference, row.low, row.high, sign="+")
    captions = {
        "means": (means, f"Mean ± standard deviation over seeds, %: {source}"),
        "differences": (gaps, f"Minus {baseline}, in points (95% interval): {source}"),
    }
    for name, (cells, caption) in captions.items():
        if cells:
            report.table(
                name, pd.DataFrame.from_dict(cells, orient="index").rename_axis("method"), caption, headline=True
            )
    report.note(
        "Intervals",
        "They resample the test people, and take these trainings as given. tables/seeds.csv has the numbers.",
    )
