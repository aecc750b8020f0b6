import json
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from bodylib import Scores, compare, read_scores
from bodylib.cli import main
from bodylib.errors import InputError
from bodylib.formats.scores import several_files
from bodylib.formats.tables import read_table
from bodylib.study import folders, records
from bodylib.study.report import RESULTS
from bodylib.views.curves import roc_figure
from bodylib.views.theme import COLOURS, colours

PROBES = pd.DataFrame({"id": [f"p{i}" for i in range(40)], "identity": [f"<i>{i % 20}" for i in range(40)]})
GALLERY = pd.DataFrame({"id": [f"g{i}" for i in range(18)], "identity": [f"<i>{i}" for i in range(18)]})
SAME = PROBES["identity"].to_numpy()[:, None] == GALLERY["identity"].to_numpy()
A, B, C = np.random.default_rng(0).normal(size=(3, *SAME.shape)) + 1.5 * SAME


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, values, *, probes=PROBES, column="score", seed=0):
    pairs = probes.add_prefix("probe_").merge(GALLERY.add_prefix("gallery_"), how="cross")
    pairs = pairs.rename(columns={"probe_id": "probe", "gallery_id": "gallery"}).assign(**{column: values.ravel()})
    Path(path).parent.mkdir(exist_ok=True)
    pairs.sample(frac=1, random_state=seed).to_csv(path, index=False)
    return str(path)


def evaluate(*arguments, out="out"):
    main(["evaluate", *arguments, "--resamples", "20", "--out", out])
    table = read_table(Path(out) / "results.csv", required=RESULTS)
    assert list(table) == RESULTS
    return pd.to_numeric(table.set_index(["model", "condition", "metric"])["value"])


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def z(values):
    return (values - values.mean()) / values.std()


def test_several_files_are_matched_by_id_fused_and_reported_with_names_as_text(tmp_path, capsys):
    probes = PROBES.assign(condition=["<b>"] * 20 + ["$x_1$"] * 20)
    Scores(A, PROBES, GALLERY).save("=1+1.npz")
    second = write(tmp_path / "<b>.csv", 7000 - 1000 * B, probes=probes, column="distance")
    np.save("$\\x_1$.npy", 3 - C[::-1])
    PROBES[::-1].to_csv("p.csv", index=False)
    GALLERY.to_csv("g.csv", index=False)
    tables = "--probes", str(tmp_path / "p.csv"), "--gallery", "g.csv"
    found = evaluate("=1+1.npz", second, "$\\x_1$.npy", *tables, "--distances", "$\\x_1$.npy")

    truth = {"=1+1": A, "<b>": B, "$\\x_1$": C, "fused": z(A) + z(B) + z(C)}
    truth = {name: Scores(values, probes, GALLERY) for name, values in truth.items()}
    for name, scores in truth.items():
        assert found[name, "all", "AUC"] == pytest.approx(scores.value("AUC"))
        assert found[name, "$x_1$", "mAP"] == pytest.approx(scores.select(np.arange(40) >= 20).value("mAP"))
    assert read_scores("out/scores/fused.npz").value("mAP") == pytest.approx(truth["fused"].value("mAP"))
    gaps = pd.read_csv("out/tables/differences.csv").query("model == 'fused' and minus == '<b>' and condition == 'all'")
    expected = compare(truth["fused"], truth["<b>"], resamples=20)
    np.testing.assert_allclose(gaps[["difference", "low", "high"]], expected.iloc[:, 1:], atol=1e-9)

    printed, page = capsys.readouterr().out, Path("out/index.html").read_text(encoding="utf-8")
    assert f"{100 * truth['fused'].value('AUC'):.1f} (" in printed and "too few for a rate" in printed
    assert "z-scores" in page and "<td>&lt;b&gt;</td>" in page and "<td><b>" not in page
    assert ",'=1+1," in Path("out/results.csv").read_text()
    assert {path.name for path in Path("out/figures").iterdir()} == {
        f"{name}.{kind}" for name in ("cmc", "roc", "open-set") for kind in ("png", "pdf")
    }
    summary = Path("out/README.md").read_text(encoding="utf-8")
    assert "<b>" not in summary and "$x_1$" not in summary
    assert not any(word in (page + summary).lower() for word in ("profile", "paper", "notebook"))
    assert not any(str(tmp_path).encode() in data for data in contents("out").values())


def test_the_fusion_ignores_scale_direction_and_row_order():
    def fusion(values, **options):
        models = {"a": read_scores(write("a.csv", A)), "b": read_scores(write("b.csv", values, **options))}
        return several_files.fused(several_files.matched(models, "condition")).matrix.argsort(axis=1)

    for values, options in [(1000 * B, {"seed": 1}), (5 - B, {"column": "distance", "seed": 2})]:
        np.testing.assert_array_equal(fusion(values, **options), fusion(B, seed=3))


def test_files_without_ids_are_measured_but_not_paired(capsys):
    identities = {"probe_identity": list(PROBES["identity"]), "gallery_identity": list(GALLERY["identity"])}
    np.savez("bare.npz", scores=A, probe_view=["back", "side"] * 20, **identities)
    np.savetxt("mated.txt", A[SAME])
    np.savetxt("others.txt", A[~SAME])
    found = evaluate("bare.npz", "mated.txt", "--non-mated", "-", "others.txt", "--by", "view")
    assert found["mated", "all", "EER"] == pytest.approx(found["bare", "all", "EER"])
    assert found["bare", "side", "mAP"] == pytest.approx(Scores(A[1::2], PROBES[1::2], GALLERY).value("mAP"))
    assert np.isnan(found["mated", "all", "rank-1"]) and "fused" not in found
    printed = capsys.readouterr().out
    assert "bare, mated: neither compared nor fused" in printed and "scores as independent" in printed


def test_mistakes_stop_with_their_cause_and_write_no_report():
    write("a.csv", A, probes=PROBES.assign(condition="near"))
    Scores(-A, PROBES, GALLERY).save("reversed.npz")
    for arguments, message in [
        (["a.csv", write("short.csv", B[1:], probes=PROBES[1:])], "a and short.*Only one.*p0"),
        (["a.csv", write("far.csv", B, probes=PROBES.assign(condition="far"))], "disagree on the condition"),
        (["reversed.npz"], "reversed.npz.*look reversed"),
        (["a.csv", "--distances"], "look reversed"),
        (["a.csv", "--distances", "b.csv"], "b.csv, which is not among"),
        (["a.csv", "--by", "view"], "no column `view`"),
        (["a.csv", "--exclude", "camera"], "exclude=camera"),
        (["a.csv", "--non-mated", "x", "y"], "one for each"),
        (["absent.csv"], "absent.csv"),
    ]:
        with pytest.raises(SystemExit, match=message):
            evaluate(*arguments)
        assert not Path("out").exists()


def test_only_an_earlier_evaluation_is_replaced():
    evaluate(write("a.csv", -A), "--insist")
    assert "AUC is under chance" in Path("out/index.html").read_text(encoding="utf-8")
    run = records.read_run(Path("out"))
    for name, change in {"study": {"notebooks": {"00_data": {"wrote": {}}}}, "published": {"published": True}}.items():
        shutil.copytree("out", name)
        Path(name, "run.json").write_text(json.dumps(run | change))
    write("thesis/b.csv", B)
    Path("out/scores/b.npz").write_text("mine")
    for file, folder, message in [
        ("thesis/b.csv", "study", "holds a study"),
        ("thesis/b.csv", "published", "published run"),
        ("thesis/b.csv", "thesis", "not a run's"),
        ("out/scores/a.npz", "out", "in the folder that the report replaces"),
    ]:
        before = contents(folder)
        with pytest.raises(SystemExit, match=message):
            evaluate(file, out=folder)
        assert contents(folder) == before
    with pytest.raises(InputError, match="holds an evaluation"):
        folders.check_writable(Path("out"))
    evaluate(write("c.csv", C))
    assert {path.name for path in Path("out/scores").iterdir()} == {"b.npz", "c.npz"}
    evaluate("thesis/b.csv")
    assert Path("out/scores/b.yours-1.npz").read_text() == "mine"


def test_scores_of_the_same_name_from_another_folder_get_their_own_report():
    for path in (write("one/a.csv", A), write("two/a.csv", B), "one/a.csv"):
        main(["evaluate", str(path), "--resamples", "2"])
    assert sorted(path.name for path in Path("reports").iterdir()) == ["evaluate-a", "evaluate-a-2"]
    assert read_scores("reports/evaluate-a-2/scores/a.npz").value("AUC") == Scores(B, PROBES, GALLERY).value("AUC")


def test_names_and_colours_are_distinct():
    paths = [Path(name) for name in ("x/s.csv", "y/s.csv", "z/y/s.npy", "chance.csv", "LCRIM.npz", "_new.csv")]
    names = several_files.model_names(paths)
    assert names == ["x/s", "y/s", "y/s (2)", "chance (2)", "LCRIM", "_new"]
    assert several_files.model_names([Path(run, "scores/ours.npz") for run in "ab"]) == ["a/ours", "b/ours"]
    chosen = colours([*map(str, range(20)), *COLOURS])
    assert len(set(chosen.values())) == 20 + len(COLOURS) and chosen.items() >= COLOURS.items()
    figure = roc_figure(dict.fromkeys(names, Scores(A, PROBES, GALLERY)), "", resamples=2)
    (legend,) = figure.legends
    plt.close(figure)
    assert [label.get_text().strip() for label in legend.get_texts()] == [*names, "chance"]
    assert len({line.get_color() for line in legend.get_lines()}) == 7


def test_it_needs_neither_torch_nor_a_kernel():
    script = "import sys, bodylib.commands.evaluate; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "papermill", "ipykernel", "nbconvert"} & set(loaded)


def test_other_names_codes_and_rows_are_options_and_what_is_left_out_is_shown(capsys):
    probes, gallery = PROBES.assign(camera=[1, 2] * 20), GALLERY.assign(camera=1)
    Scores(A, probes, gallery).save("ours.npz")
    pairs = probes.add_prefix("probe_").merge(gallery.add_prefix("gallery_"), how="cross").assign(sim=B.ravel())
    pairs.loc[1, "sim"] = -99
    pd.concat([pairs.assign(fold="test", ms=3), pairs.assign(fold="dev", ms=4)]).to_csv("theirs.csv", index=False)
    options = "--column", "probe=probe_id", "gallery=gallery_id", "score=sim", "--keep", "fold=test", "--missing", "-99"
    found = evaluate("ours.npz", "theirs.csv", *options, "--exclude", "camera")
    values = B.copy()
    values[0, 1] = -99
    assert found["theirs", "all", "AUC"] == pytest.approx(
        Scores(values, probes, gallery, exclude="camera").value("AUC")
    )
    printed = capsys.readouterr().out
    for said in "720 rows whose fold is not test", "1 cells coded -99", "the columns ms", "exclude=camera removed 18":
        assert said in printed
    for arguments, message in [
        (["--column", "score"], "OURS=THEIRS"),
        (["--keep", "camera=1"], "stored scores take no"),
    ]:
        with pytest.raises(SystemExit, match=message):
            evaluate("ours.npz", *arguments)
