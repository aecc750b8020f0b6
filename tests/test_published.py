"""The committed reports: they open in this release, and the manual quotes them rightly."""

import re

import nbformat
import pandas as pd
import pytest

from bodylib import read_scores
from bodylib.describing.describer import SHIPPED
from bodylib.files import PACKAGE
from bodylib.papers.controls import protocol_name
from bodylib.study import records
from bodylib.study.pages import with_outputs
from bodylib.study.records import PRIVATE, digest, out_of_date, read_run
from bodylib.views.text import percent

ROOT = PACKAGE.parent
MODELS = ["LCRIM", "NLCRIM", "fused", "inception", "siamese", "ours"]
RUNS = {"full": MODELS, "market1501": MODELS, "prcc": ["untrained", *MODELS, "fused + LDA"]}


def overall(run):
    results = pd.read_csv(ROOT / "reports" / run / "results.csv")
    main = results.query("notebook == '04_fusion_analysis'")["protocol"].iloc[0]
    results = results[results["protocol"].isin([main, "unseen"]) & (results["condition"] == "all")]
    return results.drop_duplicates(["model", "metric"]).set_index(["model", "metric"])


@pytest.mark.parametrize("name", [*RUNS, "casia-b"])
def test_a_published_run_is_whole_and_unedited(name):
    folder = ROOT / "reports" / name
    run = read_run(folder)
    assert run["published"] and not out_of_date(run)
    written = {file: found for record in run["notebooks"].values() for file, found in record["wrote"].items()}
    assert not any((folder / file).exists() for file in written if file.startswith(PRIVATE))
    shared = [file for file in written if not file.startswith(PRIVATE)]
    kept = [file for file in shared if name == "full" or not file.startswith(("scores/", "unified.csv"))]
    assert kept and all(digest(folder / file) == written[file] for file in kept)


@pytest.mark.parametrize("model", MODELS)
def test_the_stored_scores_give_the_published_results(model):
    found = read_scores(ROOT / "reports" / "full" / "scores" / f"{model}.npz").summary().set_index("metric")
    found = found.drop("mINP")  # which this run predates
    columns = ["value", "low", "high", "chance"]
    pd.testing.assert_frame_equal(found[columns], overall("full").sort_index().loc[model].loc[found.index, columns])


@pytest.mark.parametrize("run", RUNS)
def test_the_readme_and_the_manual_quote_the_published_results(run):
    page, results = (ROOT / ("README.md" if run == "prcc" else "docs/results.md")).read_text("utf-8"), overall(run)
    for model in RUNS[run]:
        cells = [percent(*results.loc[(model, k), ["value", "low", "high"]]) for k in ("rank-1", "rank-10", "mAP")]
        assert f"| {model} | {' | '.join(cells)} |" in page


def test_the_readmes_opening_has_the_published_figures():
    opening = " ".join((ROOT / "README.md").read_text(encoding="utf-8").partition("![")[0].split())
    results = pd.read_csv(ROOT / "reports/prcc/results.csv").query("model == 'ours' and metric == 'rank-1'")
    first = results[results["condition"] == "all"].set_index("protocol")["value"]
    assert (
        f"first for {first['changed-clothes']:.0%}" in opening and f"so for {first['control-body-only']:.0%}" in opening
    )


def test_the_manual_quotes_what_carries_identity():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8").splitlines()
    results = (
        pd.read_csv(ROOT / "reports/prcc/results.csv").query("metric == 'rank-1'").set_index(["protocol", "model"])
    )
    models = records.tested_models(read_run(ROOT / "reports/prcc"))
    for part in ["whole picture", "feet only", "head only", "outline only", "body only"]:
        _, ours, _, *others = (
            next(line for line in page if line.startswith(f"| {part.capitalize()} |"))
            .replace("| |", "|  |")
            .split(" | ")
        )
        for name, cell in zip(["ours", "LCRIM", "LCRIM + LDA", "colour histogram"], [ours, *others], strict=True):
            found = results.sort_index().loc[[(protocol_name(part), name)], ["value", "low", "high"]].iloc[0]
            star = " *" if part in models.get(name, {}).get("retrained", []) else ""
            assert cell.removesuffix(" |") == percent(*found) + star


def test_the_manual_quotes_the_silhouettes_and_the_kinds_of_words():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    results = pd.read_csv(ROOT / "reports/casia-b/results.csv").query("condition == 'all' and metric == 'rank-1'")
    results = results.drop_duplicates(["model", "protocol"]).set_index(["model", "protocol"])
    for model in ["untrained", *MODELS[:3], "fused + LDA", "ours"]:
        rows = results.loc[model].loc[["normal", "bag", "changed-clothes"], ["value", "low", "high"]]
        assert f"| {model} | {' | '.join(percent(*row) for row in rows.to_numpy())} |" in page
    results = pd.read_csv(ROOT / "reports/prcc/results.csv").query("protocol == 'which-words'")
    assert results["model"].nunique() == 4
    for name, rows in results.set_index("metric").groupby("model"):
        rank, mean_ap = (percent(*rows.loc[metric, ["value", "low", "high"]]) for metric in ("rank-1", "mAP"))
        assert f"| {name.capitalize()} | {rank} | {mean_ap} |" in page


def test_the_describer_that_ships_is_the_published_one():
    assert digest(SHIPPED) == digest(ROOT / "reports/prcc/describer.safetensors")


@pytest.mark.parametrize("name", ["prcc", "casia-b"])  # the others predate the keeping of executed notebooks
def test_a_page_has_its_notebooks_present_code_or_says_that_it_has_not(name):
    """After changing a notebook's code, run it again, or run `bodylib report FOLDER --publish`."""
    folder = ROOT / "reports" / name
    first_page, kept = (folder / "index.html").read_text(encoding="utf-8"), list(folder.glob("notebooks/*.ipynb"))
    named = "".join(re.findall("is shown as it ran: (.*)", first_page))
    assert kept
    for executed in kept:
        changed = with_outputs(nbformat.read(ROOT / "notebooks" / executed.name, 4), nbformat.read(executed, 4)) is None
        page = (folder / f"{executed.stem}.html").read_text(encoding="utf-8")
        assert changed == ("This page is out of date" in page) == (executed.stem in named), executed.name
