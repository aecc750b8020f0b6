"""The explorer's numbers are those of `Scores`. An error in a control's callback is raised where the test sets it."""

import json
import re
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib import Scores, fuse, read_scores
from bodylib.commands.evaluate import evaluate
from bodylib.data.cards import Protocol
from bodylib.errors import InputError
from bodylib.explorer.probe import ranked
from bodylib.explorer.subsets import thinned
from bodylib.files import shipped
from bodylib.metrics import standardised
from bodylib.study import pages, report
from bodylib.study.explore import explore

FULL = shipped("reports") / "full"


def system(seed, people=12):
    """Ties, a rule, strangers, and a failure on each side."""
    rng = np.random.default_rng(seed)
    probes = pd.DataFrame({"identity": [f"<b>who{n % (people + 2)}" for n in range(42)], "camera": np.arange(42) % 3})
    probes = probes.assign(condition=["all", "<u>$x^$"] * 21, failed=probes.index == 5)
    gallery = pd.DataFrame({"identity": [f"<b>who{n // 2}" for n in range(2 * people)], "camera": [0, 1] * people})
    gallery["failed"] = gallery.index == 3
    mates = probes["identity"].to_numpy()[:, None] == gallery["identity"].to_numpy()
    tables = (table.assign(id=[f"{side}{n}" for n in table.index]) for side, table in (("p", probes), ("g", gallery)))
    return Scores((rng.normal(size=mates.shape) + 1.5 * mates).round(1), *tables, exclude=["camera"])


def move(explorer, **values):
    for name, value in values.items():
        explorer.controls[name].value = value


def test_it_opens_on_the_published_scores_and_follows_its_controls():
    explorer = explore()
    a, b, fused = (read_scores(FULL / "scores" / f"{name}.npz") for name in ("LCRIM", "NLCRIM", "fused"))
    rows = explorer.results.set_index(["group", "model", "metric"])
    published = fused.summary("condition").set_index(["condition", "metric"])
    columns = ["value", "low", "high", "chance"]
    assert list(rows.loc[("UAV", "fused", "rank-10"), columns]) == pytest.approx(
        list(published.loc[("UAV", "rank-10"), columns])
    )
    assert re.search(rb"all \(960 mated probes\).*cohort \(synthetic\)", explorer.picture.value, re.DOTALL)

    move(explorer, models=("fused",), by="distance_m", groups=("200 m",), weight=0.8, threshold=0.6)
    wanted = fuse(a, b, weight=0.8).select((a.probes["distance_m"] == 200).to_numpy())
    curves = {"CMC": wanted.cmc(0, 20)["rate"], "ROC": wanted.roc()["tar"], "DET": 1 - wanted.roc()["tar"]}
    for view, curve in (curves | {"open-set": wanted.open_set()["fnir"]}).items():
        move(explorer, view=view)
        figure, results, _ = explorer.figure()
        np.testing.assert_allclose(figure.axes[0].lines[0].get_ydata(), curve)
        rates = wanted.at_threshold(0.6)
        np.testing.assert_allclose(
            results["value"], [rates[m] if m in rates else wanted.value(m) for m in results["metric"]]
        )
        assert f"<td>{100 * rates['TAR']:.1f}</td>" in explorer.table.value
    move(explorer, view="histograms")
    for line, mates in zip(explorer.figure()[0].axes[0].lines, (True, False), strict=False):
        same = wanted.probes["identity"].to_numpy()[:, None] == wanted.gallery["identity"].to_numpy()
        assert line.get_ydata().sum() == pytest.approx(1)
        assert line.get_xdata() @ line.get_ydata() == pytest.approx(wanted.matrix[same == mates].mean(), abs=0.003)


@pytest.mark.parametrize("size", [2, 7, 23])
def test_a_smaller_gallery_keeps_the_mates_and_is_measured_as_one(size):
    scores = system(0)
    small, larger = thinned(scores, size, 0), thinned(scores, size + 1, 0)
    assert (np.isfinite(larger.matrix) >= np.isfinite(small.matrix)).all()
    for probe in (0, 1, 4, 12):
        kept, mask = np.isfinite(small.matrix[probe]), scores.probes.index == probe
        own = (scores.gallery["identity"] == scores.probes["identity"][probe]).to_numpy()
        assert kept[own].all() and kept.sum() == max(size, own.sum() + 1)
        alone = Scores(scores.matrix[mask][:, kept], scores.probes[mask], scores.gallery[kept], exclude=["camera"])
        found = small.select(mask)
        np.testing.assert_allclose(*(one.summary(resamples=0)[["value", "chance"]] for one in (found, alone)))
        assert found.at_threshold(0.2) == pytest.approx(alone.at_threshold(0.2), nan_ok=True)


def test_the_ranked_gallery_agrees_with_the_ranks():
    scores = system(0)
    first = [next((rank for rank, *_, mate in ranked(scores, probe) if mate), np.nan) for probe in range(42)]
    np.testing.assert_array_equal(first, np.where(np.isinf(scores.ranks), np.nan, scores.ranks))


def test_unlike_models_hostile_names_and_the_lists_of_what_fusion_changed(tmp_path):
    a, b = system(0), system(1)
    backwards = Scores(b.matrix[::-1], b.probes[::-1], b.gallery, exclude=["camera"])
    other = Scores(np.eye(3), *[pd.DataFrame({"identity": list("xyz")})] * 2)
    explorer = explore({"other": other, "<i>a": a, "_$b^$": backwards}, label="$y^$", out=tmp_path, resamples=20)
    move(explorer, models=("other", "<i>a", "fused"), weight=0.3)
    assert list(explorer.results["group"].unique()) == ["all", "<u>$x^$", "all (2)"]
    move(explorer, list=("<i>a", "missed"))
    missed = a.probes.assign(rank=a.ranks).set_index("id")["rank"]
    listed = missed[list(explorer.controls["probe"].options)]
    assert listed.tolist() == sorted(missed[missed > 1], reverse=True) and listed.nunique() > 1
    assert explorer.controls["probe"].value == listed.index[0]
    fused = fuse(standardised(a), standardised(b), weight=0.3)
    for verb, changed in {
        "rescued": (fused.ranks == 1) & (a.ranks > 1),
        "broke": (fused.ranks > 1) & (a.ranks == 1),
    }.items():
        move(explorer, list=("<i>a", verb))
        assert changed.any() and explorer.controls["probe"].options == tuple(a.probes["id"][changed])
    shown = explorer.table.value + explorer.listed.value + explorer.gallery.value + str(explorer.picture.value, "utf-8")
    assert "&lt;b&gt;who" in shown and "$x^$" in shown and not re.search("<i>a|<u>|<b>who", shown)

    move(explorer, view="ROC", size=5, bands=False)
    assert explorer.results["low"].isna().all() and set(explorer.results["gallery"]) == {3, 5}
    move(explorer, size=24, bands=True)
    for _ in range(2):
        explorer.controls["save"].click()
    assert sorted(path.name for path in tmp_path.glob("ROC-2/*")) == [
        "figure.pdf",
        "figure.png",
        "table.csv",
        "table.tex",
    ]
    saved = pd.read_csv(tmp_path / "ROC-1" / "table.csv").set_index(["group", "model", "metric"])
    wanted = fused.summary(resamples=20).set_index("metric").loc["AUC", ["value", "low", "high"]]
    assert list(saved.loc[("all", "fused", "AUC"), wanted.index]) == pytest.approx(list(wanted))
    explorer.out = tmp_path / "ROC-1" / "table.csv"  # which is no folder
    explorer.controls["save"].click()
    assert "Not saved" in explorer.status.value and explorer.picture.layout.visibility == "visible"
    move(explorer, models=())
    explorer.controls["save"].click()
    assert explorer.results.empty and "Choose a model" in explorer.table.value and "Not saved" in explorer.status.value


def test_a_failed_redraw_is_raised_and_leaves_no_old_numbers(monkeypatch):
    explorer = explore({"a": system(0)}, resamples=20)
    monkeypatch.setattr(Scores, "roc", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        move(explorer, view="ROC")
    assert "<table" not in explorer.table.value and explorer.picture.layout.visibility == "hidden"


def test_portraits_belong_to_their_entries_and_real_people_wait_for_a_click(tmp_path, monkeypatch):
    from bodylib.data.trials import Trial
    from bodylib.explorer import portraits
    from bodylib.study.chapter import Chapter

    rows = pd.DataFrame({"identity": list("abbaab"), "split": ["probe", "gallery"] * 3, "recording": list("uvwxuv")})
    trial, person = Trial(rows.assign(id=rows.index), Protocol()), (rows["identity"] == "b").to_numpy(int)
    vectors = np.array([[4, 3, 2, 1], [1, 2, 3, 4]])[person]
    monkeypatch.setattr(
        portraits,
        "crops_for",
        lambda *_: np.full((16, 8, 3), 255, np.uint8) * person.astype(np.uint8)[:, None, None, None],
    )
    run = Chapter("03", "", tmp_path, {})
    run.vectors = lambda *_, layer: vectors
    portraits.save_portraits(run, trial, type("Core", (), {"labels": ["<s>tall", "lean", "wide", "short"]}))
    trial.scores(vectors).save(run.write("scores/model.npz"))
    folder = run.write("scores/model.npz").parent
    explorer = explore(folder, resamples=20)
    assert "<img" not in explorer.gallery.value
    move(explorer, pictures=True)
    words = re.findall("<i>(.*?)</i>", explorer.gallery.value)
    assert words == ["&lt;s&gt;tall, lean, wide"] * 2 + ["short, wide, lean"]
    with Image.open(folder / "portraits.jpg") as sheet:  # probes a and b, then entries b and a
        assert [sheet.getpixel((24 + 48 * n, 48))[0] > 128 for n in range(4)] == [False, True, True, False]


def test_an_evaluation_gets_a_page_of_curves_and_opens_in_the_explorer(tmp_path, monkeypatch):
    for seed, name in enumerate("ab"):
        system(seed).save(tmp_path / f"{name}.npz")
    folder = evaluate([tmp_path / "a.npz", tmp_path / "b.npz"], out=tmp_path / "out", resamples=20)
    fused, page = read_scores(folder / "scores" / "fused.npz"), (folder / "explorer.html").read_text(encoding="utf-8")
    curves = json.loads(re.search(r"const \{ colours, panels \} = (.*), colour =", page)[1])
    assert [panel["group"] for panel in curves["panels"]] == ["all", "<u>$x^$", "all (2)"]
    pd.testing.assert_frame_equal(
        pd.DataFrame(curves["panels"][0]["models"][2]["curve"])[list(fused.cmc(20))], fused.cmc(20), atol=1e-6
    )
    assert not re.search(rf"who\d|<u>\$|{re.escape(str(tmp_path))}", page)
    assert all("explorer.html" in (folder / name).read_text(encoding="utf-8") for name in ("index.html", "README.md"))
    rows = explore(folder, resamples=20).results.query("group == 'all' and metric == 'mAP'").set_index("model")
    assert list(rows.index) == ["a", "b", "fused"] and rows["value"]["fused"] == pytest.approx(fused.value("mAP"))

    monkeypatch.setattr(report, "page_curves", None)  # the same scores are not measured twice
    report.write_report(folder)
    shutil.rmtree(folder / "scores")  # a run may be shared without them
    report.write_report(folder)
    assert (folder / "explorer.html").read_text(encoding="utf-8") == page


def test_a_kept_notebook_holds_no_widgets(tmp_path):
    view = nbformat.v4.new_output("display_data", {pages.WIDGET: {"model_id": "x"}, "text/plain": "Explorer()"})
    state = {"widgets": {"application/vnd.jupyter.widget-state+json": {"state": {"x": {}}}}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("e", outputs=[view])], metadata=state)
    pages.keep_executed(tmp_path, "05", notebook, {})
    assert not re.search(r"widget|Explorer\(", (tmp_path / "notebooks/05.ipynb").read_text(encoding="utf-8"))


def test_a_folder_without_scores_is_refused(tmp_path):
    with pytest.raises(InputError, match="no scores"):
        explore(tmp_path)
