"""The committed reports: they open in this release, and the manual quotes them rightly."""

import re

import pandas as pd
import pytest

from bodylib import read_scores
from bodylib.describing.describer import SHIPPED
from bodylib.files import PACKAGE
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
def test_the_readme_quotes_the_published_results(run):
    readme, results = (ROOT / "README.md").read_text(encoding="utf-8"), overall(run)
    for model in RUNS[run]:
        cells = [percent(*results.loc[(model, k), ["value", "low", "high"]]) for k in ("rank-1", "rank-10", "mAP")]
        assert f"| {model} | {' | '.join(cells)} |" in readme


def test_the_manual_quotes_what_carries_identity():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8").splitlines()
    table = pd.read_csv(ROOT / "reports/prcc/tables/parts-rank-1.csv", index_col="model")
    for part, cells in table.loc[["ours", "LCRIM", "LCRIM + LDA", "colour histogram"]].items():
        _, ours, _, *others = next(line for line in page if line.startswith(f"| {part.capitalize()} |")).split("|")[
            1:-1
        ]
        assert [cell.strip() for cell in (ours, *others)] == list(cells)


def test_the_manual_quotes_the_silhouettes_and_the_kinds_of_words():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    results = pd.read_csv(ROOT / "reports/casia-b/results.csv").query("condition == 'all' and metric == 'rank-1'")
    results = results.drop_duplicates(["model", "protocol"]).set_index(["model", "protocol"])
    for model in ["untrained", *MODELS[:3], "fused + LDA", "ours"]:
        rows = results.loc[model].loc[["normal", "bag", "changed-clothes"], ["value", "low", "high"]]
        assert f"| {model} | {' | '.join(percent(*row) for row in rows.to_numpy())} |" in page
    for name, rank, _, mean_ap, _ in pd.read_csv(ROOT / "reports/prcc/tables/which-words.csv").to_numpy()[:-1]:
        assert f"| {name.capitalize()} | {rank} | {mean_ap} |" in page


def test_the_describer_that_ships_is_the_published_one():
    assert digest(SHIPPED) == digest(ROOT / "reports/prcc/describer.safetensors")


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *(ROOT / "reports" / run / "README.md" for run in RUNS)]:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
