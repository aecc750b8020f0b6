"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import argparse
import shutil
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bodylib import __version__
from bodylib.errors import InputError
from bodylib.files import shipped


def _run(arguments: argparse.Namespace) -> None:
    from bodylib.study.runner import NotebookError, run_study
    from bodylib.study.settings import PATHS

    files = {name: getattr(arguments, name) for name in PATHS if getattr(arguments, name)}
    try:
        folder = run_study(
            arguments.notebooks,
            profile=arguments.profile,
            out=arguments.out,
            settings=dict(arguments.settings) | files,
            publish=arguments.publish,
        )
    except NotebookError as error:
        sys.exit(f"bodylib: {error}")
    print(f"The report is {folder / 'index.html'}")


def _scan(arguments: argparse.Namespace) -> None:
    from bodylib.data.cards import card_path
    from bodylib.data.manifest import write_manifest
    from bodylib.formats.datasets import scan

    out = arguments.out
    if card_path(out) == out:
        raise InputError(f"{out} is the name that the card needs. End the manifest's name in .csv.")
    if not arguments.force and (taken := next((path for path in (out, card_path(out)) if path.exists()), None)):
        raise InputError(f"{taken} exists, and may hold your edits. Choose another name, or replace it with --force.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        manifest = scan(arguments.kind, arguments.folder, **dict(arguments.options))
    for warning in caught:
        print(f"bodylib: {warning.message}", file=sys.stderr)
    write_manifest(manifest, out)
    people = manifest.loc[~manifest["distractor"], "identity"].nunique()
    rows = f"{len(manifest):,} pictures or videos"
    print(f"Wrote {out} and its card, {card_path(out).name}: {rows} of {people:,} people.")


def _evaluate(arguments: argparse.Namespace) -> None:
    from bodylib.commands.evaluate import evaluate

    folder = evaluate(**vars(arguments))
    print(f"The report is {folder / 'index.html'}")


def _test(arguments: argparse.Namespace) -> None:
    from bodylib.commands.test import report_on_models

    print(f"The report is {report_on_models(**vars(arguments)) / 'index.html'}")


def _table(arguments: argparse.Namespace) -> None:
    from bodylib.commands.table import tabulate

    print(f"The report is {tabulate(**vars(arguments)) / 'index.html'}")


def _describe(arguments: argparse.Namespace) -> None:
    from bodylib.commands.describe import print_words

    print_words(**vars(arguments))


def _rate(arguments: argparse.Namespace) -> None:
    from bodylib.commands.describe import write_ratings

    write_ratings(**vars(arguments))


def _search(arguments: argparse.Namespace) -> None:
    from bodylib.commands.search import search

    print(f"The sheet is {search(**vars(arguments))}")


def _report(arguments: argparse.Namespace) -> None:
    from bodylib.study.pages import render_again

    render_again(**vars(arguments))
    print(f"The report is {arguments.folder / 'index.html'}")


def _cache(arguments: argparse.Namespace) -> None:
    from bodylib.study.cache_use import show_cache

    show_cache(clear=arguments.clear)


def _settings(arguments: argparse.Namespace) -> None:
    from bodylib.study.cells import read_cells
    from bodylib.study.plan import find_notebook
    from bodylib.study.settings import notebooks

    for path in map(find_notebook, arguments.notebooks or sorted(notebooks())):
        print(f"== {path.stem}", *read_cells(path, "code", "parameters"), "", sep="\n")


def _notebooks(arguments: argparse.Namespace) -> None:
    if arguments.folder.exists():
        raise InputError(f"{arguments.folder} exists already. Name a new folder.")
    shutil.copytree(shipped("notebooks"), arguments.folder)
    print(f"Open them with: jupyter lab {arguments.folder}")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="bodylib", description="A study of recognising people by body shape.")
    parser.add_argument("--version", action="version", version=f"bodylib {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run the notebooks and write a report")
    run.set_defaults(command=_run)
    run.add_argument(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="paths, or the study's names or numbers (default: all)"
    )
    run.add_argument("--profile", help="quick (the default), full, paper, or a YAML file")
    run.add_argument("--out", type=Path, metavar="FOLDER", help="default: reports/PROFILE, or reports/MANIFEST-PROFILE")
    pairs: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}
    run.add_argument("-p", dest="settings", **pairs, help="change a setting")
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    run.add_argument("--data", **several, metavar="MANIFEST", help="identity data, in place of the cohort's")
    run.add_argument("--ratings", **several, metavar="FILE", help="ratings for the core, in place of the cohort's")
    run.add_argument("--rated-data", **several, metavar="MANIFEST", help="pictures of the rated people")
    run.add_argument("--unified-data", **several, metavar="MANIFEST", help="sources of the Unified set")
    run.add_argument("--unified-list", metavar="FILE", help="a unified.csv to rebuild from those sources")
    run.add_argument("--somaset", metavar="MANIFEST", help="SOMAset's manifest, for the notebooks that use it")
    run.add_argument("--somaset-views", metavar="FILE", help="the view of each of SOMAset's poses")
    run.add_argument("--publish", action="store_true", help="mark the run as published, or replace one that is")

    scan = commands.add_parser("scan", help="write the manifest of a dataset's folder")
    scan.set_defaults(command=_scan)
    datasets = "market1501, cuhk03, raid, rgbd-id, somaset, briar, mevid, prcc, ltcc, vc-clothes, ccvid or casia-b"
    scan.add_argument("kind", metavar="KIND", help=f"folders (one folder a person), {datasets}")
    scan.add_argument("folder", type=Path, metavar="FOLDER")
    scan.add_argument("-o", "--out", type=Path, required=True, metavar="MANIFEST")
    scan.add_argument("-p", dest="options", **pairs, help="an option of the dataset's reader")
    scan.add_argument("--force", action="store_true", help="replace an existing manifest and card")

    each = "--probes to --true-pairs take one value for all the files, or one for each, with - for none."
    judge = commands.add_parser("evaluate", help="report on any system's scores; compare and fuse several", epilog=each)
    judge.set_defaults(command=_evaluate)
    judge.add_argument(
        "paths", nargs="+", type=Path, metavar="SCORES", help="a table of pairs, .npy, .npz, .mat or text"
    )
    for option, value, meaning in [
        ("--probes", "TABLE", "who the probes of a matrix or of embeddings are: identity, id and any other columns"),
        ("--gallery", "TABLE", "the same for the gallery"),
        ("--rows", "SIDE", "probes or gallery: what the rows of a square or transposed matrix are"),
        ("--gallery-vectors", "FILE", "the gallery's embeddings; SCORES are then the probes'"),
        ("--non-mated", "FILE", "a list of non-mated scores; SCORES then lists the mated ones"),
        ("--true-pairs", "FILE", "PyEER's mated pairs; SCORES then has lines of probe, gallery and score"),
        ("--exclude", "COLUMN", "a probe ignores its mates that share this column"),
        ("--require", "COLUMN", "a probe ignores its mates that differ in this column"),
        ("--column", "OURS=THEIRS", "the files' name for a column or array of ours, or its number in plain text"),
        ("--missing", "CODE", "a value that means no score"),
        ("--keep", "COLUMN=VALUE", "read only the rows that have this value"),
    ]:
        judge.add_argument(option, **several, default=[], metavar=value, help=meaning)
    judge.add_argument(
        "--distances",
        nargs="*",
        action="extend",
        type=Path,
        metavar="SCORES",
        help="lower is more alike in these files, or in all",
    )
    judge.add_argument("--insist", action="store_true", help="accept scores that look reversed or self-compared")
    judge.add_argument("--by", metavar="COLUMN", help="break results down by this (default: condition, if present)")
    judge.add_argument("--resamples", type=int, default=1000, metavar="N", help="for intervals (default: 1000)")
    judge.add_argument("--out", type=Path, metavar="FOLDER", help="default: reports/evaluate-NAMES")

    test = commands.add_parser("test", help="report on trained models, under every protocol of a manifest")
    test.set_defaults(command=_test)
    test.add_argument("models", nargs="+", metavar="MODEL", help="a saved model, timm:NAME, or embeddings in an .npy")
    test.add_argument("--data", type=Path, required=True, metavar="MANIFEST")
    test.add_argument("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="default: as saved, or 224 112")
    test.add_argument(
        "--test-share", type=float, default=0.33, metavar="SHARE", help="of the people, if no split is given"
    )
    test.add_argument("--resamples", type=int, default=1000, metavar="N", help="for intervals (default: 1000)")
    test.add_argument("--out", type=Path, metavar="FOLDER", help="default: reports/test-MANIFEST-NAMES")

    table = commands.add_parser("table", help="several runs as one table, with means over seeds")
    table.set_defaults(command=_table)
    table.add_argument("runs", nargs="+", metavar="RUN", help="FOLDER, or NAME=FOLDER; runs of one name are seeds")
    table.add_argument("--baseline", required=True, metavar="METHOD", help='a model, or "NAME: model"')
    table.add_argument("--protocol", default="", help="default: the runs' first")
    table.add_argument("--resamples", type=int, default=1000, metavar="N", help="for intervals (default: 1000)")
    table.add_argument("--out", type=Path, metavar="FOLDER", help="default: reports/table-DATASET")

    describe = commands.add_parser("describe", help="body words for pictures and videos, with no training")
    describe.set_defaults(command=_describe)
    describe.add_argument("files", nargs="+", metavar="FILE")
    describe.add_argument("--words", **several, default=[], metavar="WORD", help="default: those that passed checks")
    describe.add_argument("-o", "--out", type=Path, metavar="TABLE", help="write a CSV file too")

    rate = commands.add_parser("rate", help="write model-labelled ratings of a manifest's people")
    rate.set_defaults(command=_rate)
    rate.add_argument("manifest", type=Path, metavar="MANIFEST")
    rate.add_argument("-o", "--out", type=Path, required=True, metavar="RATINGS")
    rate.add_argument("--words", **several, default=[], metavar="WORD", help="default: the study's 28 body words")
    rate.add_argument("--model", default=argparse.SUPPRESS, help="an image-text model's name on the hub, or its folder")
    rate.add_argument("--pictures", type=int, default=4, metavar="N", help="for each of two looks (default: 4)")
    rate.add_argument("--everyone", action="store_true", help="rate the manifest's test people too; not for training")

    search = commands.add_parser("search", help="rank a gallery for one probe, and show why, for error analysis")
    search.set_defaults(command=_search)
    search.add_argument("model", metavar="MODEL", help="a saved model, or timm:NAME")
    search.add_argument("probe", type=Path, metavar="PROBE", help="a picture or a video")
    search.add_argument("gallery", type=Path, metavar="GALLERY", help="a manifest, or a folder of people's folders")
    search.add_argument("--top", type=int, default=10, metavar="N", help="entries to show (default: 10)")
    search.add_argument("--show-pictures", action="store_true", help="put the pictures on the sheet")
    search.add_argument("-o", "--out", type=Path, metavar="SHEET", help="default: reports/search-PROBE-N.html")

    for command in (describe, search):
        command.add_argument("--detect", default="scenes", help="where to find the person: videos, scenes, all or none")
    for command in (describe, rate):
        command.add_argument("--force", action="store_true", help="replace an existing file")
    for command in (test, describe, rate, search):
        command.add_argument("--device", default="auto", help="auto, cpu, cuda, mps, or all for every GPU")

    report = commands.add_parser("report", help="write a run's pages again, with the notebooks' present prose")
    report.set_defaults(command=_report)
    report.add_argument("folder", type=Path, metavar="FOLDER")
    report.add_argument("--forget", **several, default=[], metavar="NOTEBOOK", help="remove it, and its models, first")
    report.add_argument("--publish", action="store_true", help="allow this for a published run")

    settings = commands.add_parser("settings", help="list the notebooks' settings, with their defaults")
    settings.set_defaults(command=_settings)
    settings.add_argument("notebooks", nargs="*", metavar="NOTEBOOK")

    cache = commands.add_parser("cache", help="show the cache's size")
    cache.set_defaults(command=_cache)
    cache.add_argument("--clear", action="store_true", help="remove what no run needs")

    copy = commands.add_parser("notebooks", help="copy the notebooks out, to open them in JupyterLab")
    copy.set_defaults(command=_notebooks)
    copy.add_argument("folder", type=Path, nargs="?", default=Path("notebooks"), metavar="FOLDER")

    arguments = parser.parse_args(argv)
    try:
        vars(arguments).pop("command")(arguments)
    except (InputError, OSError) as error:
        sys.exit(f"bodylib: {error}")
    except KeyboardInterrupt:
        sys.exit("bodylib: interrupted. The last report is as it was, and the same command resumes.")
