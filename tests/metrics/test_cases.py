"""Small inputs whose answers can be worked out by hand, and public score files with reference values."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bodylib import metrics, read_scores
from bodylib.errors import InputError
from bodylib.metrics import METRICS, Scores, check_rules

PUBLIC = Path(__file__).resolve().parents[3] / "shared" / "data" / "scores"
public = pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"PyEER's example score files are not in {PUBLIC}")


def people(identities, **columns):
    return pd.DataFrame({"identity": list(identities), **columns})


def pairs(mated, non_mated):
    return Scores([[*mated, *non_mated]], people("a"), people("a" * len(mated) + "b" * len(non_mated)))


def test_same_camera_mates_are_ignored_and_a_small_gallery_is_fine():
    gallery = people([1, 1, 2], camera=[0, 1, 1])
    scores = Scores([[0.9, 0.7, 0.8]] * 2, people([1, 2], camera=[0, 0]), gallery, exclude=["camera"])
    assert scores.cmc(max_rank=5)["rate"].tolist() == [0, 1, 1, 1, 1]
    assert scores.summary(resamples=0)["value"][:5].tolist() == [0, 1, 1, 1, 0.5]


def test_require_ignores_mates_that_differ():
    gallery = people("aab", outfit=["x", "y", "y"])
    assert Scores([[0.5, 0.9, 0.8]], people("a", outfit=["x"]), gallery, require="outfit").ranks.tolist() == [2]


def test_one_camera_under_the_camera_rule_is_an_error_that_names_it():
    table = people("ab", camera=[0, 0])
    with pytest.raises(InputError, match="exclude=camera"):
        check_rules(table, table, exclude=["camera"])
    with pytest.raises(InputError, match="exclude=camera"):
        Scores(np.eye(2), table, table, exclude=["camera"])
    with pytest.raises(InputError, match="require=view needs"):
        check_rules(table, table, require=["view"])


@pytest.mark.parametrize("gap", [None, np.nan, ""])
@pytest.mark.parametrize("rule", ["exclude", "require"])
def test_a_missing_value_never_decides_a_rule(gap, rule):
    probes, gallery = people("a", outfit=["x"]), people("aab", outfit=["x", "y", gap], id=["g0", "g1", "g2"])
    check_rules(probes, gallery, **{rule: ["outfit"]})  # b is nobody's mate
    with pytest.raises(InputError, match=f"{rule}=outfit.*g2"):
        check_rules(probes, gallery.assign(identity="a"), **{rule: ["outfit"]})


def test_values_match_across_dtypes_but_leading_zeros_matter():
    gallery = people(["7", "7", "007"], camera=[1.0, 2.0, np.nan])
    assert Scores([[0.9, 0.1, 0.5]], people([7], camera=["1"]), gallery, exclude=["camera"]).ranks.tolist() == [2]


def test_an_unmated_probe_is_counted_and_kept_for_the_open_set():
    scores = Scores([[0.9, 0.8]] * 2, people([1, 9]), people([1, 2]))
    table = scores.summary().set_index("metric")
    assert table.loc[["rank-1", "mAP"], ["value", "probes"]].to_numpy().tolist() == [[1, 1], [1, 1]]
    assert (scores.counts()["mated"], scores.counts()["unmated"], scores.at_threshold(0.5)["FPIR"]) == (1, 1, 1)


def test_a_probe_whose_mates_are_all_ignored_is_no_stranger():
    scores = Scores(np.eye(2), people("ab", camera=[0, 0]), people("ab", camera=[0, 1]), exclude=["camera"])
    for form in (scores, scores.by_person()):
        assert [form.counts()[key] for key in ("mated", "unmated", "ignored")] == [1, 0, 1]
        assert np.isnan(form.at_threshold(0)["FPIR"]) and form.open_set().empty
    assert scores.select([True, False]).summary()["note"].eq("no probe has a mate").all()


@pytest.mark.parametrize("gallery", ["abcd", "bcda"])
def test_ties_count_against_the_mate(gallery):
    scores = Scores([[0.5] * 4], people("a"), people(gallery))
    assert scores.cmc()["rate"].tolist() == [0, 0, 0, 1]
    assert [scores.value(metric) for metric in ("mAP", "AUC", "EER", "TAR@FAR=0.5")] == [0.25, 0.5, 0.5, 0]


def test_a_collapsed_network_ties_exactly():
    vector = np.random.default_rng(0).normal(size=515)
    scores = Scores.from_embeddings([vector] * 37, [vector] * 101, people(range(37)), people(range(101)))
    assert set(scores.ranks) == {101} and scores.value("AUC") == 0.5


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_score_names_the_probe_unless_it_failed(bad):
    probes, matrix = people("ab", id=["first", "second"]), [[1, 0], [bad, 1]]
    with pytest.raises(InputError, match="probe second"):
        Scores(matrix, probes, people("ab"))
    with pytest.raises(InputError, match="probe second"):
        Scores.from_embeddings(matrix, np.eye(2), probes, people("ab"))
    probes["failed"] = ["false", "true"]
    for scores in (
        Scores(matrix, probes, people("ab")),
        Scores.from_embeddings(matrix, np.eye(2), probes, people("ab")),
    ):
        assert scores.cmc(max_rank=30)["rate"].eq(0.5).all() and scores.counts()["failed"] == 1
        assert scores.value("mAP") == scores.value("AUC") == scores.at_threshold(-np.inf)["TAR"] == 0.5


def test_when_every_probe_failed_nothing_is_found():
    table = Scores(np.full((2, 2), np.nan), people("ab", failed=True), people("ab")).summary()
    assert table["value"][:6].eq(0).all() and table["note"][6:].ne("").all()


def test_hit_miss_hit():
    assert Scores([[0.9, 0.8, 0.7]], people("a"), people("aba")).value("mAP") == pytest.approx(5 / 6)


def test_ranks_among_entries_and_among_people():
    scores = Scores([[0.9, 0.8, 0.7]], people("A"), people("BBA"))
    assert (scores.ranks[0], scores.counts()["ranks among"]) == (3, "entries")
    assert (scores.by_person().ranks[0], scores.by_person().counts()["ranks among"]) == (2, "people")


def test_open_set_rates_at_a_threshold():
    scores = Scores([[0.9, 0.3], [0.7, 0.6], [0.5, 0.1], [0.2, 0.1]], people("ABxy"), people("AB"))
    assert scores.at_threshold(0.4) == {"FAR": 2 / 6, "TAR": 1, "FPIR": 0.5, "FNIR": 0.5}
    assert scores.at_threshold(0.9)["TAR"] == 0.5  # although 0.9 in float32 is under 0.9 in float64


def test_far_never_exceeds_its_target_and_tiny_targets_are_not_reported():
    scores = pairs([0.9, 0.7, 0.6, 0.5], [0.8, 0.3, 0.2, 0.1])
    assert scores.value("TAR@FAR=0.25") == 1 and np.isnan(scores.value("TAR@FAR=0.24"))
    assert scores.roc()["far"].min() == 0.25
    assert pairs([0.9, 0.5], [0.8, 0.7, 0.2, 0.1]).value("TAR@FAR=0.49") == 0.5
    table = pairs([0.985], np.arange(100) / 100).summary().set_index("metric")
    assert table.loc["TAR@FAR=0.01", "value"] == 1 and "too few" in table.loc["TAR@FAR=0.001", "note"]


@pytest.mark.parametrize(("non_mated", "eer"), [([0, 0, 0, 1], 0.2), ([1, 1, 1, 1], 0.5), ([0, 0, 0, 0], 0)])
def test_equal_error_rate(non_mated, eer):
    assert pairs([1, 1, 1, 1], non_mated).value("EER") == pytest.approx(eer)


def test_close_scores_stay_distinct():
    angles = np.arccos([0.9995, 0.9990])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    assert Scores.from_embeddings([[1, 0]], vectors, people("a"), people("ab")).value("rank-1") == 1
    assert pairs([30], [20]).value("rank-1") == 1


def test_a_zero_vector_scores_zero():
    scores = Scores.from_embeddings([[0, 0], [3, 4]], [[1, 0], [0, 0]], people("ab"), people("ab"))
    np.testing.assert_allclose(scores.matrix, [[0, 0], [0.6, 0]])


def test_tensors_are_accepted():
    torch = pytest.importorskip("torch")
    vectors = torch.eye(2, dtype=torch.bfloat16, requires_grad=True)
    assert Scores.from_embeddings(vectors, vectors, people("ab"), people("ab")).matrix.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(("gallery", "supported"), [("aa", 6), ("bc", 0)])
def test_one_class_gives_nan_with_a_reason(gallery, supported):
    scores = Scores([[0.2, 0.1]], people("a"), people(gallery))
    table = scores.summary()
    assert tuple(table["metric"]) == METRICS and table["value"].notna().sum() == supported
    assert table["value"].isna().equals(table["note"] != "") and table["value"].isna().equals(table["low"].isna())
    assert scores.roc(10).empty and list(scores.cmc(10)) == ["rank", "rate", "chance", "low", "high"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Scores(np.eye(3), people("ab"), people("ab")), r"\(3, 3\)"),
        (lambda: Scores(np.eye(2), people(["a", None]), people("ab")), "no identity for row 1"),
        (lambda: Scores(np.eye(2), people("ab", id="x"), people("ab")), "repeats the id x"),
        (lambda: Scores(np.eye(2), people("ab", failed="maybe"), people("ab")), "maybe"),
        (lambda: Scores.from_embeddings(np.eye(2), np.ones((2, 3)), people("ab"), people("ab")), "2 features"),
        (lambda: pairs([1], [0]).value("rank-0"), "Unknown metric"),
        (lambda: pairs([1], [0]).summary(by="view"), "no column `view`"),
        (lambda: pairs([1], [0]).select([0]), "true or false"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@public
@pytest.mark.parametrize(
    ("name", "auc", "eer"), [("exp1", 0.965005, (0.080808, 0.080917)), ("exp2", 0.992590, (0.043935, 0.044444))]
)
def test_public_verification_scores(name, auc, eer):
    scores = pairs(np.loadtxt(PUBLIC / f"{name}_true.txt"), np.loadtxt(PUBLIC / f"{name}_false.txt"))
    assert scores.value("AUC") == pytest.approx(auc, abs=5e-7)
    assert eer[0] <= round(scores.value("EER"), 6) <= eer[1]


@public
def test_public_identification_scores(tmp_path):
    table = pd.read_csv(PUBLIC / "exp1_scores.txt", sep=r"\s+", names=["probe", "gallery", "score"], dtype=str)
    mate = dict(np.loadtxt(PUBLIC / "exp1_tp.txt", dtype=str))
    table.assign(probe_identity=table["probe"].map(mate), gallery_identity=table["gallery"]).to_csv(tmp_path / "s.csv")
    values = read_scores(tmp_path / "s.csv").summary(resamples=0)["value"]
    assert values[:4].round(4).tolist() == [0.2471, 0.3412, 0.4000, 0.4706]


def test_docstring_examples():
    modules = [importlib.import_module(f"bodylib.metrics.{m.name}") for m in pkgutil.iter_modules(metrics.__path__)]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 10 and not any(result.failed for result in results)
