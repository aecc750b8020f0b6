"""Notebooks as researchers write, edit and run them, each in a fresh kernel."""

import json
import os
import shutil
import time

import nbformat
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel

from bodylib.cli import main
from bodylib.files import shipped
from bodylib.study.cells import read_cells
from bodylib.study.explore import explore
from bodylib.study.records import read_run
from bodylib.study.settings import notebooks

RATINGS, CORE, FUSION = "01_annotation_averaging", "02_linguistic_core", "04_fusion_analysis"


@pytest.fixture(autouse=True)
def own_cache(lab, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(lab / "cache"))


class Lab:
    """A kernel as JupyterLab starts one, on a saved copy of a notebook with lines added to its parameters cell."""

    def __init__(self, source, path, report, first="", last=""):
        notebook = nbformat.read(source, 4)
        cell = next(cell for cell in notebook.cells if cell.metadata.get("tags"))
        cell.source = f"{first}{cell.source}\nrun_dir = {str(report)!r}\n{last}"
        notebook.cells.insert(0, nbformat.v4.new_code_cell("%xmode Plain"))
        nbformat.write(notebook, path)
        self.cells = read_cells(path, "code")
        self.manager, self.client = start_new_kernel(cwd=path.parent, env=os.environ | {"JPY_SESSION_NAME": str(path)})

    def run(self, *cells):
        """What the cells show. An error is raised, with its message."""
        shown = []
        for cell in cells:
            reply = self.client.execute_interactive(cell, output_hook=lambda one: shown.append(str(one["content"])))
            if reply["content"]["status"] != "ok":
                raise RuntimeError(reply["content"].get("evalue"))
        return "\n".join(shown)


@pytest.fixture
def open_in_lab(report, tmp_path):
    opened = []

    def open_in_lab(notebook, name="", **edits):
        opened.append(Lab(notebooks()[notebook], tmp_path / f"{name or notebook}.ipynb", report, **edits))
        return opened[-1]

    yield open_in_lab
    for lab in opened:
        lab.client.stop_channels()
        lab.manager.shutdown_kernel(now=True)


def record(report, notebook):
    return read_run(report)["notebooks"][notebook]


def first_page(report):
    return (report / "README.md").read_text(encoding="utf-8")


def test_edited_parameters_and_cells_run_out_of_order_lose_nothing(open_in_lab, report):
    own = (
        "my_ranks = [1, 5]\nnothing = None\nduo = (1, 2)\nlookup = {'a': 1}\nlevel = 0.05 / 3\nlow = -0.2\nwidth = 6.5"
    )
    files, lab = set(record(report, FUSION)["wrote"]), open_in_lab(FUSION, first="# Parameters\n", last=own)
    results = pd.read_csv(report / "results.csv")
    lab.run(*lab.cells[:3], lab.cells[-1])  # the settings, the imports and the last cell
    assert set(record(report, FUSION)["wrote"]) > files and pd.read_csv(report / "results.csv").equals(results)
    assert "made with resamples = 50" in first_page(report)

    shown = lab.run(lab.cells[1].replace("resamples = 1000", "resamples = 20"), *lab.cells[2:])
    lab.run("assert (my_ranks, nothing, duo, lookup, low, width) == ([1, 5], None, (1, 2), {'a': 1}, -0.2, 6.5)")
    assert 'The report is <a href="report/index.html">' in shown and "<small>CMC curves on the test" in shown
    whole = record(report, FUSION)
    assert whole["title"].startswith("04. Fusion") and whole["parameters"]["level"] == 0.05 / 3
    assert "made with" not in first_page(report)

    lab.run(lab.cells[2], lab.cells[-1])
    assert record(report, FUSION)["wrote"] == whole["wrote"] and all((report / name).exists() for name in files)
    lab.run("import matplotlib.pyplot as plt; run.figure('late', plt.figure(), 'After the last cell.')")
    assert (report / "figures/late.png").exists()

    lab.run("resamples = 0", next(cell for cell in lab.cells if '"cmc"' in cell), lab.cells[-1])
    after = record(report, FUSION)
    assert after["parameters"]["resamples"] == 0 and "figures/cmc.png" not in after["other settings"]
    assert after["other settings"]["figures/roc.png"] == {"resamples": 20}
    lab.run(*lab.cells[2:])
    assert pd.read_csv(report / f"tables/{FUSION}.csv")["low"].isna().all()
    assert not (report / "figures/late.png").exists()


def test_a_duplicate_leaves_ours_untouched(open_in_lab, report):
    before, lab = record(report, FUSION), open_in_lab(FUSION, f"{FUSION}-Copy1", last="resamples = 10")
    lab.run(*lab.cells)
    assert record(report, FUSION) == before and f"fused ({FUSION}-Copy1)" in record(report, f"{FUSION}-Copy1")["models"]
    assert "Left out" not in first_page(report) and "controls lacks fused" in first_page(report)


def test_an_interrupted_training_loses_nothing_and_resumes(open_in_lab, report):
    small = "backbone, pretrained, height, width, core_epochs, resamples = 'test_resnet', False, 32, 16, 40, 10"
    before, lab = record(report, CORE)["wrote"], open_in_lab(CORE, last=small)
    training = next(at for at, cell in enumerate(lab.cells) if "train_core" in cell)
    lab.run(*lab.cells[:training])
    lab.client.execute(lab.cells[training])
    live = report / "in-progress/core.csv"
    while not live.exists():
        time.sleep(0.01)
    lab.manager.interrupt_kernel()
    assert lab.client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
    begun = pd.read_csv(live)
    assert len(begun) < 40 and record(report, CORE)["wrote"] == before

    lab.run(*lab.cells[training:])
    history = pd.read_csv(report / "history/core.csv")
    assert len(history) == 40 and list(history["seconds"][: len(begun)]) == pytest.approx(list(begun["seconds"]))
    assert "Left out until they are run again, as their inputs have changed: 03" in first_page(report)


def test_after_an_upstream_change_part_of_a_notebook_cannot_pass_for_all(open_in_lab, report, lab, tmp_path):
    notebook = open_in_lab(RATINGS, last="resamples = 10")
    notebook.run(*notebook.cells)
    pd.read_csv(lab / "ratings.csv")[6:].to_csv(tmp_path / "fewer.csv", index=False)
    files = {"data": [str(lab / "people.csv")], "rated_data": [str(lab / "rated.csv")], "ratings": ["fewer.csv"]}
    upstream = open_in_lab("00_data", last="\n".join(f"{name} = {paths}" for name, paths in files.items()))
    upstream.run(*upstream.cells)
    with pytest.raises(RuntimeError, match="has changed since it last ran"):
        notebook.run(notebook.cells[2], notebook.cells[-1])
    assert RATINGS in first_page(report).replace("\\", "").splitlines()[2]
    notebook.run(*notebook.cells[2:])
    assert RATINGS not in first_page(report).replace("\\", "").splitlines()[2]
    assert len(pd.read_csv(report / "mean-ratings.csv")) == 14


def test_ones_own_notebook_joins_the_run_and_its_prose_can_be_changed(report, tmp_path, monkeypatch):
    mine = shutil.copyfile(shipped("notebooks") / "template.ipynb", tmp_path / "my model.ipynb")
    main(["run", str(mine), "--out", str(report), "-p", "size", "[32, 16]", "-p", "dropout_rate", "0.25"])
    assert record(report, "my model")["parameters"].items() >= {("dropout_rate", 0.25)}
    assert record(report, "my model")["parameters"]["size"] == [32, 16]
    table = first_page(report).partition("\n\n![")[0]
    assert all(f"| {name} |" in table for name in ("LCRIM", "fused", "siamese", "ours", "small")) and "**" not in table
    assert "small" in set(pd.read_csv(report / "tables/controls.csv")["model"])
    assert '"small"' in (report / "explorer.html").read_text(encoding="utf-8")
    assert "small" in explore(report, resamples=10).controls["models"].options
    assert "scores/small.npz" in record(report, "05_cmc_explorer")["read"]
    assert (report / "models/small.safetensors").exists() and (report / "notebooks/my model.ipynb").exists()

    monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path / "empty"))
    for old, new, stale in [("# My model", "# Their model", False), ("16 * cosines", "8 * cosines", True)]:
        mine.write_text(mine.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        main(["report", str(report)])
        page = (report / "my model.html").read_text(encoding="utf-8")
        assert ("<h1>Their model" in page.replace(' id="Their-model"', "")) != stale and "Validation people" in page
        assert ("out of date" in page) == ("as it ran: my model." in first_page(report)) == stale
    main(["report", str(report), "--forget", "my model"])
    assert not (report / "models/small.safetensors").exists() and "| small |" not in first_page(report)


def test_the_template_runs_alone_and_follows_an_edit_to_its_settings(lab, tmp_path, data_flags):
    mine = shutil.copyfile(shipped("notebooks") / "template.ipynb", tmp_path / "mine.ipynb")
    main(["run", str(mine), *data_flags(lab), "--out", str(out := tmp_path / "run")])
    row = pd.read_csv(out / "results.csv").query("protocol == 'default' and condition == 'all' and metric == 'mAP'")
    assert row["value"].item() > 1.3 * row["chance"].item()
    mine.write_text(mine.read_text(encoding="utf-8").replace("epochs = 3", "epochs = 1"), encoding="utf-8")
    main(["run", str(mine), "09", "--out", str(out), "-p", "resamples", "10"])
    assert len(pd.read_csv(out / "history/small.csv")) == 1
    assert list(json.loads((out / "run.json").read_bytes())["notebooks"]) == ["00_data", "09_controls", "mine"]
