"""The notebooks from end to end, on a small lab whose names are out to cause trouble."""

import json
import re
import shutil
import subprocess
import sys
from itertools import product
from urllib.parse import unquote

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest

from bodylib import embed_files, evaluate_model, load_model, read_manifest, read_scores
from bodylib.cli import main
from bodylib.data import Protocol, Trial, join_manifests
from bodylib.errors import InputError
from bodylib.papers.controls import painted, protocol_name
from bodylib.study import folders, runner
from bodylib.study.chapter import file_name
from bodylib.study.settings import notebooks
from bodylib.views.text import percent

MODELS = ["inception", "siamese"]


@pytest.fixture(autouse=True)
def own_cache(lab, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(lab / "cache"))


def contents(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith((".", "in-progress"))}


def records(folder):
    return json.loads((folder / "run.json").read_bytes())["notebooks"]


def test_the_results_are_those_of_the_stored_scores(report):
    results = pd.read_csv(report / "results.csv")
    assert " ".join(results) == "notebook dataset protocol model condition metric value low high probes gallery chance"
    for model in ("LCRIM", "NLCRIM", "fused"):
        scores = read_scores(report / "scores" / f"{model}.npz")
        assert list(scores.gallery["identity"]) == ["007", "7", "NA", "<b>", "=1+1", "$x_1$", "p0"]
        row = results.query("protocol == 'default' and model == @model and condition == 'all' and metric == 'mAP'")
        assert row[["value", "probes", "gallery"]].to_numpy().tolist() == [pytest.approx([scores.value("mAP"), 28, 7])]
        assert row["value"].item() > 1.3 * row["chance"].item()  # each person has a colour
    assert {"all", "UAV", "<u>$y^$|"} == set(results.query("protocol == 'default'")["condition"])
    assert list(records(report)) == sorted(notebooks())
    assert records(report)["03_identity_transfer"]["parameters"]["transfer_epochs"] == 3


def test_both_somatotype_networks_have_every_protocol(report):
    results = pd.read_csv(report / "results.csv").query("condition == 'all' and metric == 'mAP'")
    for protocol, model in product(["enrolled-random", "enrolled-by-recording", "unseen", "unified"], MODELS):
        scores = read_scores(report / "scores" / protocol.removeprefix("unseen") / f"{model}.npz")
        row = results.query("protocol == @protocol and model == @model").squeeze()
        assert row["value"] == pytest.approx(scores.value("mAP")) and row["value"] > row["chance"]
    assert "left out. It needs everyone in every outfit and pose" in (report / "index.html").read_text(encoding="utf-8")
    assert "Not run." in (report / "06_somatotype_identification.html").read_text(encoding="utf-8")


def test_ours_is_tested_beside_the_papers_and_its_saved_model_gives_its_scores(report, lab):
    results = pd.read_csv(report / "results.csv").query("condition == 'all' and metric == 'mAP'")
    found = results.query("notebook == '10_beyond_the_papers'").set_index(["protocol", "model"])["value"]
    scores = read_scores(report / "scores" / "ours.npz")
    assert found["default", "ours"] == pytest.approx(scores.value("mAP")) and ("re-ranked", "ours") in found
    table = pd.read_csv(report / "tables/ours.csv", index_col="model")
    rivals = [
        "untrained",
        "LCRIM",
        "NLCRIM",
        "fused",
        *MODELS,
        *(f"{m} + LDA" for m in ("LCRIM", "NLCRIM", "inception", "fused")),
    ]
    assert list(table.index) == [*rivals, "ours", "chance"]
    assert set(table["people"].dropna()) == {0, 12} and table.loc["NLCRIM", "samples seen"] == 360
    others = {name: read_scores(report / f"scores/{file_name(name)}.npz").value("mAP") for name in rivals}
    lead = pd.read_csv(report / "tables/ours-lead.csv", index_col="metric").loc["mAP"]
    assert others[lead["rival"]] == max(others.values())
    assert lead["difference"] == float(percent(scores.value("mAP") - max(others.values())))
    assert lead["difference low"] <= lead["difference"] <= lead["difference high"]

    paths = [lab / f"people/0-{outfit}-{frame}.png" for outfit, frame in [*product([0], range(4)), (1, 0), (1, 1)]]
    vectors = embed_files(load_model(report / "ours.json"), paths)
    entry, probe = vectors[:4].mean(0), vectors[4:].mean(0)
    assert entry @ probe / np.linalg.norm(entry) / np.linalg.norm(probe) == pytest.approx(scores.matrix[0, 0], abs=0.01)


def test_a_control_is_scored_by_the_retrained_copy_where_there_is_one(first_report):
    test = Trial.of(join_manifests([first_report / "split.csv"]), Protocol(), "test")
    for part, name in {"body only": "NLCRIM_body_only", "head only": "NLCRIM"}.items():
        vectors = embed_files(load_model(first_report / f"{name}.json"), list(painted(test.rows, part)["path"]))
        stored = read_scores(first_report / "scores" / protocol_name(part) / "NLCRIM.npz")
        np.testing.assert_allclose(test.scores(vectors).matrix, stored.matrix, atol=0.02)
    table = pd.read_csv(first_report / "tables/parts-rank-1.csv", index_col="model")
    plain = {"untrained", "siamese", "colour histogram", "chance"}
    assert set(table.index[table["body only mark"] != "*"]) == plain
    assert "head only mark" not in table and len(table) == 13


def test_our_recipe_needs_no_other_model(lab, tmp_path, data_flags):
    flags = [*data_flags(lab), "--profile", str(lab / "small.yml"), "-p", "ours_retrained", ""]
    main(["run", "10", *flags, "--out", str(tmp_path / "report")])
    assert list(pd.read_csv(tmp_path / "report/tables/ours.csv")["model"]) == ["untrained", "ours", "chance"]


def test_somaset_runs_by_a_parameter_and_gains_its_views_from_a_table(lab, tmp_path, draw):
    for person, outfit, pose in product(range(1, 5), range(1, 4), range(1, 10)):
        draw(tmp_path / f"somaset/{person:02}/{outfit:02}/{pose:04}.jpg", outfit)  # clothes are all there is to see
    main(["scan", "somaset", str(tmp_path / "somaset"), "-o", str(tmp_path / "grid.csv")])
    command = ["run", "08", "--somaset", str(tmp_path / "grid.csv"), "--out", str(out := tmp_path / "report")]
    main([*command, "--profile", str(lab / "small.yml")])
    assert set(pd.read_csv(out / "results.csv")["protocol"]) == {"grid-other-clothes"}
    assert (out / "figures/poses-1.png").exists() and len(pd.read_csv(out / "tables/views.csv")) == 9

    (tmp_path / "views.csv").write_text("pose,view\n1-3,f\n4-6,s\n7-9,b\n")
    more = ["-p", "somaset_shared_outfits", "1,2,3", "-p", "grid_outfit_counts", "2"]
    main([*command, "--somaset-views", str(tmp_path / "views.csv"), *more])
    results = pd.read_csv(out / "results.csv").query("metric == 'rank-1'")
    assert set(results["dataset"]) == {"somaset"} and len(results) == 3 * (2 + 3 * 4)
    assert (pd.read_csv(out / "tables/body-or-clothes-cells.csv")["body wins"] < 0.4).all()


def test_with_two_pictures_a_person_the_run_goes_on_and_says_what_it_left_out(lab, tmp_path, data_flags):
    few = pd.read_csv(lab / "people.csv", dtype=str, keep_default_na=False).query("frame == '0' and outfit != '2'")
    few.assign(path=[lab / path for path in few["path"]])[["path", "identity"]].to_csv(
        tmp_path / "few.csv", index=False
    )
    flags = ["--data", str(tmp_path / "few.csv"), *data_flags(lab)[2:], "--profile", str(lab / "small.yml")]
    main(["run", "06", "07", *flags, "--out", str(tmp_path / "report")])
    page = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert "There is no Unified set" in page and "left out. It needs two training people who each have three" in page
    assert set(pd.read_csv(tmp_path / "report" / "results.csv")["protocol"]) == {"enrolled-random", "unseen", "default"}


def test_an_enrolled_dataset_and_further_protocols_are_reported(lab, tmp_path, data_flags):
    rows = pd.read_csv(lab / "people.csv", dtype=str, keep_default_na=False).drop(columns="mask")
    rows = rows.assign(path=[lab / path for path in rows["path"]])
    rows.to_csv(tmp_path / "two.csv", index=False)
    (tmp_path / "two.yml").write_text("protocols: {both: {}, drone: {rows: {probe: {condition: [UAV]}}}}")
    rows.assign(split=np.where(rows["outfit"] == "2", "probe", "train")).to_csv(tmp_path / "known.csv", index=False)
    (tmp_path / "known.yml").write_text("protocols: {known: {enrolled: true, probe: image}}")

    def probes(name, *chosen):
        flags = ["--data", str(tmp_path / f"{name}.csv"), *data_flags(lab)[2:], "--profile", str(lab / "small.yml")]
        main(["run", "01", "02", "03", "04", *chosen, *flags, "--out", str(tmp_path / name)])
        results = pd.read_csv(tmp_path / name / "results.csv").query("condition == 'all' and metric == 'mAP'")
        return results.set_index(["protocol", "model"])["probes"].to_dict()

    assert probes("two").items() >= {("both", "fused"): 28, ("drone", "fused"): 14}.items()
    mine = pd.read_csv(tmp_path / "two/results.csv").query(
        "model == 'LCRIM' and condition == 'all' and metric == 'AUC'"
    )
    cells = {row.protocol: percent(row.value, row.low, row.high) for row in mine.itertuples()}
    summary = (tmp_path / "two/README.md").read_text(encoding="utf-8")
    for protocol, cell in cells.items():
        if protocol in ("both", "drone"):
            table = summary.partition(f"protocol {protocol}")[2]
            assert cell in next(line for line in table.splitlines() if line.startswith("| LCRIM |"))
    assert cells["both"] != cells["drone"]
    found = probes("known", "06", "07")
    assert found["known", "fused"] == found["enrolled-given", "siamese"] == 96 and ("unseen", "inception") not in found


def test_every_table_and_figure_comes_in_two_forms(report):
    files = contents(report)
    figures = [name for name in files if name.startswith("figures/") and name.endswith(".png")]
    assert len(figures) > 15 and all(files[name[:-3] + "pdf"].startswith(b"%PDF") for name in figures)
    tables = [name for name in files if name.startswith("tables/") and name.endswith(".tex")]
    assert len(tables) > 30 and all(name[:-3] + "csv" in files for name in tables)
    assert b"siamese & " in files["models.tex"]
    assert rb"\textless{}u\textgreater{}\$y\textasciicircum{}\$\textbar{} & LCRIM" in files["tables/identification.tex"]


def test_every_page_opens_with_no_network(report):
    for name in ["index", *(name for name, record in records(report).items() if "left_out" not in record)]:
        page = (report / f"{name}.html").read_text(encoding="utf-8")
        links = re.findall(r'(?:src|href)="([^"]*)"', page)
        assert "<script" not in page and all((report / unquote(link)).is_file() for link in links)
        assert "data:image" not in page
        if record := records(report).get(name):
            kept = [*record["figures"], *(file[:-3] + "pdf" for file in record["figures"])]
            assert set(links) >= {*kept, *(table["file"] for table in record["tables"].values())}
    page = (report / "04_fusion_analysis.html").read_text(encoding="utf-8")
    assert 'href="03_identity_transfer.html">←' in page and 'href="05_cmc_explorer.html"' in page


def test_the_first_page_gives_its_answer_before_its_table(report):
    opening, _, rest = (report / "README.md").read_text(encoding="utf-8").partition("\n|")
    results = pd.read_csv(report / "results.csv").query(
        "protocol == 'default' and condition == 'all' and metric == 'rank-1'"
    )
    assert len(opening.split()) < 250 and f"first for {percent(results['value'].max())}%" in opening
    assert rest.index("![") < rest.index("## Limits") < rest.index("Myers et al.") < rest.index("paper profile")


def test_each_models_notebook_takes_a_step_that_lowers_its_loss(first_report):
    pages = [path.read_text(encoding="utf-8") for path in sorted(first_report.glob("[01]*.html"))]
    steps = re.findall(r"<p>One step takes the loss from ([\d.]+) to ([\d.]+)\.</p>", "".join(pages))
    assert len(steps) == 5 and all(float(after) <= float(before) for before, after in steps)


def test_a_report_has_only_the_claims_that_its_data_can_test_and_flags_a_core_that_learned_nothing(first_report):
    assert "not testable" not in set(pd.read_csv(first_report / "tables/claims.csv")["verdict"])
    limits = (first_report / "README.md").read_text(encoding="utf-8").partition("## Limits")[2].partition("##")[0]
    assert "beats the mean on no word" in limits  # the lab's ratings are random


def test_a_report_holds_no_path_no_picture_and_no_markup_of_the_users(report, lab):
    files = contents(report)
    assert not [name for name in files if re.search("contact-sheet|figures/ablations|activation|jpg", name)]
    assert b"<img" not in files["00_data.html"]
    assert not [name for name, content in files.items() if str(lab.parent).encode() in content]
    assert not {"path", "mask"} & set(read_scores(report / "scores" / "LCRIM.npz").probes)
    for name in [name for name in files if name.endswith((".html", ".md"))]:
        assert not re.search(rb"<em>lab|<i>wide|<u>|<s>", files[name]), name
    assert b"&lt;em&gt;lab" in files["index.html"] and b",'=lean" in files["mean-ratings.csv"]


def test_test_people_choose_nothing(report, lab, tmp_path, draw, data_flags):
    changed = shutil.copytree(lab, tmp_path / "changed", ignore=shutil.ignore_patterns("cache", "reports"))
    for number, path in enumerate(sorted(changed.glob("people/[0-7]-*.png"))):
        draw(path, 1000 + number)
    before, files, thresholds = records(report), contents(report), []
    main(["run", "00", "--out", str(report), *data_flags(changed)])
    after = contents(report)
    assert after["scores/fused.npz"] != files["scores/fused.npz"]
    for name in ("figures/transfer-learning.png", "figures/fusion-weight.png", "scores/validation/LCRIM.npz"):
        assert after[name] == files[name]
    assert (
        after["models/ours.safetensors"] == files["models/ours.safetensors"]
        and after["scores/ours.npz"] != files["scores/ours.npz"]
    )
    assert records(report)["04_fusion_analysis"]["fusion weight"] == before["04_fusion_analysis"]["fusion weight"]
    assert records(report)["09_controls"]["thresholds"] == before["09_controls"]["thresholds"]
    for record in (before, records(report)):  # the Unified set has test people of its own, drawn from everyone
        del record["07_somatotype_verification"]["thresholds"]["unified"]
        thresholds.append(record["07_somatotype_verification"]["thresholds"])
    assert thresholds[0] == thresholds[1]


def test_one_notebook_reruns_in_place_with_its_settings_and_keeps_the_users_files(report):
    (report / "my notes.txt").write_text("mine")
    before = contents(report)
    main(["run", "04", "--out", str(report), "-p", "fusion_steps", "2"])
    after = contents(report)
    assert records(report)["04_fusion_analysis"]["parameters"] == {"seed": 0, "resamples": 50, "fusion_steps": 2}
    assert after["figures/fusion-weight.png"] != before["figures/fusion-weight.png"]
    assert all(after[name] == before[name] for name in ("my notes.txt", "03_identity_transfer.html", "figures/cmc.png"))


def test_with_no_cache_a_run_still_has_its_models_split_and_histories(first_report, tmp_path, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path / "empty"))
    split, validation = (read_manifest(first_report / f"{name}.csv") for name in ("split", "validation"))
    assert split.query("split == 'train'")["held_out"].value_counts().to_dict() == {"False": 120, "True": 24}
    assert validation["identity"].nunique() == 4 and not set(validation["identity"]) & set(split["identity"])
    for name, manifest, folder in [("siamese", split, "."), ("ours", split, "."), ("LCRIM", validation, "validation")]:
        scores = evaluate_model(load_model(first_report / f"{name}.json"), manifest)["default"]
        stored = read_scores(first_report / "scores" / folder / f"{name}.npz")
        np.testing.assert_allclose(scores.matrix, stored.matrix, atol=0.02)
    assert list(pd.read_csv(first_report / "history/LCRIM.csv")["epoch"]) == [1, 2, 3]
    assert not (first_report / "in-progress").exists()


def test_moving_the_data_or_adding_a_column_trains_nothing(report, lab, tmp_path, data_flags):
    moved = shutil.copytree(lab, tmp_path / "moved", ignore=shutil.ignore_patterns("cache", "reports"))
    people = pd.read_csv(moved / "people.csv", dtype=str, keep_default_na=False)
    people.assign(remark="new").to_csv(moved / "people.csv", index=False)
    before = set((lab / "cache").iterdir())
    main(["report", str(report), "--forget", *(name for name in notebooks() if name > "04")])
    main(["run", "00", "--out", str(report), *data_flags(moved)])
    assert "remark" in read_scores(report / "scores/LCRIM.npz").probes
    assert {path.name.partition("-")[0] for path in set((lab / "cache").iterdir()) - before} == {"_write_tables"}


def test_everything_of_ours_can_be_cached(first_report, lab):
    """What has code that the cache cannot vouch for gets a name of its own each time."""
    used = [json.loads(path.read_bytes()) for path in (lab / "cache/runs").iterdir()]
    names = [name for note in used if note["folder"] == str(first_report) for name in note["used"]]
    assert len(names) > 50 and not [name for name in names if "-once" in name]


def test_rerunning_the_data_notebook_never_swaps_in_the_cohort(report):
    with pytest.raises(SystemExit, match="made with --data"):
        main(["run", "00", "--out", str(report)])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("import sys; sys.exit(0)", "ended before it had written"),
        ("1 / 0", "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", "was killed, perhaps for lack of memory"),
        (
            "import errno, os; raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))",
            r"^bodylib: The disk filled up.*resumes\.$",
        ),
    ],
)
def test_a_notebook_that_stops_fails_the_run_and_leaves_the_report_whole(report, tmp_path, line, message):
    notebook = nbformat.read(notebooks()["04_fusion_analysis"], 4)
    notebook.cells.insert(7, nbformat.v4.new_code_cell(line))
    nbformat.write(notebook, edited := tmp_path / "04_fusion_analysis.ipynb")
    before = contents(report)
    with pytest.raises(SystemExit, match=message):
        main(["run", str(edited), "--out", str(report)])
    assert contents(report) == before


def test_a_killed_run_leaves_the_report_whole(report, lab, data_flags):
    before = contents(report)
    command = [sys.executable, "-m", "bodylib", "run", "--out", report, "--profile", lab / "small.yml"]
    with subprocess.Popen([*command, *data_flags(lab)], stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("== 01") for line in process.stderr)
        process.kill()
    assert contents(report) == before


def test_a_run_never_takes_a_published_folder_or_the_users_own(report, tmp_path, monkeypatch):
    main(["run", "04", "--out", str(report), "--publish"])
    assert not [name for name in contents(report) if name.endswith(("safetensors", ".yml"))]
    assert load_model(report / "LCRIM.json").size == (32, 16) and len(read_manifest(f"{report}-private/split.csv"))
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "README.md").write_text("mine")
    for folder, message in [(report, "is a published run"), (tmp_path / "thesis", "not a run's")]:
        before = contents(folder)
        with pytest.raises(SystemExit, match=message):
            main(["run", "--out", str(folder)])
        assert contents(folder) == before
    monkeypatch.chdir(tmp_path)
    shutil.copytree(report, "reports/full")
    assert folders.default_folder("full", []).name == "full-local"


def plain(notebook, folder, **settings):
    papermill.execute_notebook(notebooks()[notebook], None, {"run_dir": str(folder)} | settings, progress_bar=False)


def test_under_plain_papermill_a_missing_input_names_its_notebook(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="Run 03_identity_transfer.ipynb first"):
        plain("04_fusion_analysis", tmp_path / "empty")


def test_under_plain_papermill_a_misspelt_setting_is_refused(report):
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean resamples"):
        plain("04_fusion_analysis", report, resample=5)


def test_under_plain_papermill_what_a_change_outdates_leaves_the_report(report, lab):
    files = {"data": str(lab / "people.csv"), "rated_data": str(lab / "rated.csv"), "ratings": str(lab / "ratings.csv")}
    plain("00_data", report, validation_people="3", show_pictures="true", **files)
    assert (report / "figures" / "contact-sheet.png").exists()
    assert pd.read_csv(report / "results.csv").empty
    assert "Left out until they are run again" in (report / "index.html").read_text(encoding="utf-8")
    with pytest.raises(papermill.PapermillExecutionError, match="Rerun from 02_linguistic_core"):
        plain("04_fusion_analysis", report)


def test_ratings_without_pictures_are_refused(lab, tmp_path):
    with pytest.raises(InputError, match="give both ratings and rated_data"):
        runner.run_study(out=tmp_path / "run", settings={"ratings": str(lab / "ratings.csv")})
