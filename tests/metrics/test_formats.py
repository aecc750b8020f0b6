import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from bodylib.errors import InputError
from bodylib.formats.scores import arrays
from bodylib.formats.scores.plausibility import check_plausible
from bodylib.formats.scores.reading import read_scores
from bodylib.metrics import Scores, fuse, standardised
from bodylib.metrics.score_lists import ScoreLists
from bodylib.metrics.tables import by_condition

PYEER = Path(__file__).parents[3] / "shared" / "data" / "scores"
needs_pyeer = pytest.mark.skipif(not PYEER.is_dir(), reason="PyEER's example scores are not in ../shared/data/scores")
PROBES = pd.DataFrame({"id": [f"p{i}" for i in range(40)], "identity": [f"{i % 20:03}" for i in range(40)]})
GALLERY = pd.DataFrame({"id": [f"g{i}" for i in range(25)], "identity": [f"{i:03}" for i in range(25)]})
SAME = PROBES["identity"].to_numpy()[:, None] == GALLERY["identity"].to_numpy()
MATRIX = np.random.default_rng(0).normal(size=SAME.shape) + 1.5 * SAME


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PROBES.to_csv("p.csv", index=False)
    GALLERY.to_csv("g.csv", index=False)


def matrix(values, **options):
    np.save("m.npy", values)
    return read_scores("m.npy", **{"probes": "p.csv", "gallery": "g.csv"} | options)


def long(values, column="score", **options):
    pairs = PROBES.add_prefix("probe_").merge(GALLERY.add_prefix("gallery_"), how="cross")
    pairs = pairs.rename(columns={"probe_id": "probe", "gallery_id": "gallery"})
    pairs.assign(**{column: values.ravel()}).to_csv("s.csv", index=False)
    return read_scores("s.csv", **options)


def lists(mated, non_mated, **options):
    Path("a.txt").write_text(mated, encoding="utf-8")
    Path("b.txt").write_text(non_mated, encoding="utf-8")
    return read_scores("a.txt", non_mated="b.txt", **options)


def assert_measures(scores, values=MATRIX):
    assert scores.ranks.tolist() == (values >= values[SAME][:, None]).sum(axis=1).tolist()
    order = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    assert scores.value("AUC") == pytest.approx(roc_auc_score(SAME.ravel(), order.ravel()), abs=1e-12)
    assert scores.value("mAP") == pytest.approx(np.mean(list(map(average_precision_score, SAME, order, strict=True))))


@needs_pyeer
@pytest.mark.parametrize(
    ("name", "auc", "low", "high"), [("exp1", 0.965005, 0.080808, 0.080917), ("exp2", 0.992590, 0.043935, 0.044444)]
)
def test_pyeer_lists_match_the_reference(name, auc, low, high):
    scores = read_scores(PYEER / f"{name}_true.txt", non_mated=PYEER / f"{name}_false.txt")
    assert scores.value("AUC") == pytest.approx(auc, abs=1e-6)
    assert low - 1e-6 <= scores.value("EER") <= high + 1e-6


@needs_pyeer
def test_pyeer_searches_match_the_reference():
    scores = read_scores(PYEER / "exp1_scores.txt", true_pairs=PYEER / "exp1_tp.txt")
    assert scores.matrix.shape == (85, 257)
    assert [round(scores.value(f"rank-{k}"), 4) for k in (1, 5, 10, 20)] == [0.2471, 0.3412, 0.4, 0.4706]


def test_true_pairs_give_several_mates_and_strangers_and_must_make_people():
    rows = {"p": [9, 1, 5], "q": [2, 3, 1], "r": [4, 4, 4]}
    Path("s.txt").write_text("".join(f"{p} {g} {s}\n" for p in rows for g, s in zip("abc", rows[p], strict=True)))

    def read(pairs):
        Path("t.txt").write_text(pairs)
        return read_scores("s.txt", true_pairs="t.txt")

    scores = read("p a\np b\nq c\n")
    np.testing.assert_array_equal(scores.ranks, [1, 3, np.nan])
    assert scores.value("mAP") == pytest.approx((5 / 6 + 1 / 3) / 2)
    for pairs, message in [("p a\np b\nq b\n", "share all.*q b"), ("p a\nq z\n", "row 2.*no gallery z")]:
        with pytest.raises(InputError, match=f"t.txt.*{message}"):
            read(pairs)


def test_every_form_of_one_matrix_gives_its_metrics():
    ids = {"probe": PROBES["id"], "probe_identity": PROBES["identity"], "gallery_identity": GALLERY["identity"]}
    np.savez("d.npz", distances=9 - MATRIX, **{name: column.to_numpy(dtype="S") for name, column in ids.items()})
    for scores in [
        matrix(MATRIX),
        matrix(MATRIX.T, rows="gallery"),
        matrix(9 - MATRIX, distances=True),
        long(MATRIX),
        long(9 - MATRIX, "distance"),
        long(9 - MATRIX, "distance", distances=True),
        read_scores("d.npz"),
    ]:
        assert_measures(scores)
        pd.testing.assert_frame_equal(scores.probes, PROBES)
    whole = np.round(10 * (5 - MATRIX)).astype(np.uint8)
    assert_measures(matrix(whole, distances=True), -whole.astype(int))


def test_an_accent_names_one_person_however_it_is_encoded():
    for name, old, new in ("p.csv", "003", "Zoe\u0308"), ("g.csv", "003", "Zo\u00eb"):
        Path(name).write_text(Path(name).read_text().replace(old, new), encoding="utf-8")
    assert_measures(matrix(MATRIX))


def test_embeddings_are_compared_by_cosine():
    rng = np.random.default_rng(0)
    right = rng.normal(size=(25, 8))
    left = right[SAME.argmax(axis=1)] + rng.normal(size=(40, 8))
    np.save("g.npy", right)
    np.savez("both.npz", probe_vectors=left, gallery_vectors=right)
    for scores in matrix(left, gallery_vectors="g.npy"), read_scores("both.npz", probes="p.csv", gallery="g.csv"):
        assert_measures(scores, left @ right.T / np.linalg.norm(right, axis=1) / np.linalg.norm(left, axis=1)[:, None])


@pytest.mark.filterwarnings("ignore:.*taken off")
@pytest.mark.parametrize(
    "values",
    [
        1e9 + np.round(5 * MATRIX),
        2**60 + np.round(5 * MATRIX).astype(np.int64),
        10.0 ** (30 * MATRIX - 150),
        -(10.0 ** (-30 * MATRIX - 150)),
        10.0 ** (50 * MATRIX),
        1 / (1 + np.exp(-8 * MATRIX - 5)),
    ],
)
def test_scores_that_float32_would_merge_keep_their_order_and_ties(values):
    assert_measures(matrix(values), values)
    assert_measures(matrix(-values, distances=True), values)
    assert ScoreLists(values[SAME], values[~SAME]).value("AUC") == pytest.approx(matrix(values).value("AUC"), abs=1e-12)


def test_ordinary_scores_are_only_rounded_and_a_shift_is_told():
    np.testing.assert_array_equal(long(MATRIX).matrix, MATRIX.astype(np.float32))
    with pytest.warns(UserWarning, match="taken off"):
        np.testing.assert_allclose(long(1e9 + MATRIX).matrix, MATRIX - MATRIX.min(), atol=1e-6)


def test_reversed_scores_are_read_and_fail_the_check():
    for read in matrix, long:
        for values, options in [(-MATRIX, {}), (MATRIX, {"distances": True})]:
            with pytest.raises(InputError, match="reversed.*--distances.*--insist"):
                check_plausible(read(values, **options), "m.npy")
        assert_measures(read(-MATRIX), -MATRIX)
    check_plausible(random := matrix(1.5 * SAME - MATRIX), "m.npy")
    assert 0.4 < random.value("AUC") < 0.6  # chance is not reversed


def test_square_transposed_and_self_compared_matrices_are_not_guessed_at():
    square = {"gallery": "p.csv"}
    vectors = np.random.default_rng(0).normal(size=(40, 8))
    for values, options, message in [
        (MATRIX.T, {}, "--rows"),
        (MATRIX, {"rows": "gallery"}, r"\(25, 40\).*\(40, 25\)"),
        (MATRIX, {"rows": "columns"}, "--rows"),
        (MATRIX @ SAME.T, square, "--rows"),
        (vectors @ vectors.T, square, "find itself.*--exclude id"),
    ]:
        with pytest.raises(InputError, match=f"m.npy.*{message}"):
            check_plausible(matrix(values, **options), "m.npy")
    assert matrix(vectors @ vectors.T, exclude=["id"], **square).value("rank-1") < 0.2


def test_unsound_arrays_and_needless_options_are_refused(monkeypatch):
    for values, options, message in [
        (MATRIX.astype(object), {}, "Pickles are never loaded"),
        (MATRIX.astype(str), {}, "numbers in 2 dimensions"),
        (np.where(np.arange(40)[:, None] == 3, np.inf, MATRIX), {}, "infinite for probe p3"),
        (np.where(SAME, np.nan, MATRIX), {}, "NaN"),
        (MATRIX, {"probes": None}, "--probes"),
        (MATRIX, {"true_pairs": "p.csv"}, "text file"),
    ]:
        with pytest.raises(InputError, match=f"m.npy.*{message}"):
            matrix(values, **options)
    with pytest.raises(InputError, match="p.csv.*--non-mated or --true-pairs"):
        read_scores("p.csv")
    with pytest.raises(InputError, match="s.csv.*go with an .npy"):
        long(MATRIX, probes="p.csv")
    np.savez("tall.npz", scores=MATRIX, probe_identity=np.zeros((40, 2)), probe=np.arange(40))
    with pytest.raises(InputError, match="tall.npz.*must be flat"):
        read_scores("tall.npz", gallery="g.csv")
    np.savez_compressed("big.npz", scores=np.zeros(10_000))
    monkeypatch.setattr(arrays, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="big.npz.*limit"):
        read_scores("big.npz")


@pytest.mark.parametrize(
    "mated",
    [
        ".9\n.7\n.6\n.5",
        "\ufeff# a title\r\n0,9\r\n\r\n0,7\r\n0,6\r\n0,5\r\n",
        "a.png b.png 0.9\na c 0.7\nd\te\t0.6\n1 2 0.5\n",
        "Results\nPair;Score;Note\n1;0,9;\n2;0,7;\n3;0,6;\n4;0,5;x\n",
    ],
)
def test_lists_support_verification_alone(mated):
    scores = lists(mated, "0.8\n0.3\n0.2\n0.1\n")
    table = scores.summary().set_index("metric")
    assert (table.loc["AUC", "value"], table.loc["AUC", "chance"], scores.value("TAR@FAR=0.25")) == (13 / 16, 0.5, 1)
    assert np.isnan(table.loc["rank-1", "value"]) and "no probes" in table.loc["rank-1", "note"]
    scores.save("lists.npz")
    pd.testing.assert_frame_equal(read_scores("lists.npz").summary(), scores.summary())
    for call in scores.cmc, lambda: scores.matrix, lambda: fuse(scores, scores):
        with pytest.raises(InputError, match="no probes"):
            call()


@pytest.mark.parametrize(
    ("mated", "message"),
    [
        ("0.9\nnone\n", "row 2.*not a number"),
        ("Run 2024\n0.9\n", "row 2.*fields"),
        ("9 8 7\n", "several scores"),
        ("0.9 0.8\n0.7 0.6\n", "several scores"),
        ("\n", "empty"),
        ("pair,score\na,0.9\nb,0.7\nTotal,1.6\n", "row 4: 'Total'"),
    ],
)
def test_faults_in_a_list_name_the_file_and_row(mated, message):
    with pytest.raises(InputError, match=f"a.txt.*{message}"):
        lists(mated, "0.1\n0.2\n")


def test_intervals_of_lists_are_binomial_whatever_the_order_and_memory_is_linear():
    rng = np.random.default_rng(0)
    mated, others = rng.normal(2, size=5_000), rng.normal(size=200_000)
    tracemalloc.start()
    table = ScoreLists(mated, others).summary().set_index("metric")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # a matrix of the two would take 4 GB
    shares = np.sort(others).searchsorted(mated) / len(others)
    width = table.loc["AUC", "high"] - table.loc["AUC", "low"]
    assert width == pytest.approx(2 * 1.96 * shares.std() / np.sqrt(len(mated)), rel=0.15)
    pd.testing.assert_frame_equal(ScoreLists(mated[::-1], np.sort(others)).summary().set_index("metric"), table)


def test_z_scores_leave_out_failures_and_need_no_matrix(messy, small_blocks):
    like, rng = messy(0), np.random.default_rng(0)
    cosines = Scores.from_embeddings(rng.random((150, 4)), rng.random((50, 4)), like.probes, like.gallery)
    for scores in like, cosines:
        sound, result = ~np.isnan(like.matrix), standardised(scores)
        values = scores.matrix[sound].astype(float)
        np.testing.assert_allclose(result.matrix[sound], (values - values.mean()) / values.std(), atol=1e-5)
        assert type(result.source) is type(scores.source)


def test_a_condition_named_all_does_not_replace_the_whole():
    parts = by_condition(Scores(MATRIX, PROBES.assign(view=["all"] * 10 + ["side"] * 30), GALLERY), "view")
    assert {name: len(part.probes) for name, part in parts.items()} == {"all": 40, "all (2)": 10, "side": 30}
