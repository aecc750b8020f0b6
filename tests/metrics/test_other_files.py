"""Score files as other programs write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from bodylib import Scores, read_scores
from bodylib.errors import InputError
from bodylib.formats.scores.plausibility import check_plausible

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DISTANCES = np.array([[0.1, 0.8, 0.9], [0.1, 0.2, 0.9]])  # the second probe's mate comes second
IDS = {"probe_identity": [0, 1], "gallery_identity": [0, 1, 2]}
HEADER = "probe,probe_identity,gallery,gallery_identity,score"
PAIRS = ["p,a,g,a,0.9", "p,a,h,b,0.2", "q,b,g,a,0.8", "q,b,h,b,0.3"]


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(*lines, name="s.csv"):
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    return name


def npz(**arrays):
    np.savez("s.npz", **arrays)
    return "s.npz"


def test_columns_go_by_other_names_or_by_number():
    named = {"probe": "Template", "probe_identity": "subject", "gallery": "ref", "gallery_identity": "ref subject"}
    bob = text("template,subject,ref,ref_subject,score", *PAIRS)
    with pytest.raises(InputError, match="no column named probe, probe_identity, gallery_identity.*--column"):
        read_scores(bob)
    assert read_scores(bob, columns=named).ranks.tolist() == [1, 2]
    assert read_scores(text(HEADER.replace("probe", "query"), *PAIRS)).ranks.tolist() == [1, 2]
    four = text("a a a/1 0.9", "b a a/1 0.2", "a b b/1 0.8", "b b b/1 0.3")
    with pytest.raises(InputError, match="by number"):
        read_scores(four)
    numbered = {"gallery_identity": 1, "probe_identity": 2, "probe": 3, "score": 4}
    assert read_scores(four, columns=numbered).ranks.tolist() == [1, 2]


def test_arrays_go_by_the_names_of_the_field_or_by_those_given():
    file = npz(distmat=DISTANCES, q_pids=[0, 1], g_pids=[0, 1, 2], q_camids=[0, 0], g_camids=[0, 1, 1])
    assert read_scores(file).ranks.tolist() == [1, 2]
    assert read_scores(file, exclude=["camera"]).removed() == {"exclude=camera": 1}
    np.testing.assert_array_equal(read_scores(file, keep={"g_camids": 1}).ranks, [np.nan, 1])
    file = npz(D=DISTANCES, who=[[0, 1]], whom=[[0], [1], [2]], seconds=[3])
    columns = {"distances": "D", "probe_identity": "who", "gallery_identity": "whom"}
    with pytest.warns(UserWarning, match="passed over the arrays seconds"):
        assert read_scores(file, columns=columns).ranks.tolist() == [1, 2]
    for options, message in [({"columns": columns | {"probe_camera": "c"}}, "no array named c"), ({}, "--column")]:
        with pytest.raises(InputError, match=message):
            read_scores(file, **options)
    assert "cam" in read_scores(npz(distmat=DISTANCES, probe_cam=[1, 2], **IDS)).probes


def test_the_tables_of_a_matrix_take_a_layout():
    tables = {"probes": text("pid", "0", "1"), "gallery": text("pid,set", "0,a", "1,b", "2,b", name="g.csv")}
    options = {"columns": {"identity": "pid"}, **tables}
    with pytest.warns(UserWarning, match="1 rows whose gallery_set is not b"):
        np.testing.assert_array_equal(
            read_scores(npz(distmat=DISTANCES), keep={"set": "b"}, **options).ranks, [np.nan, 1]
        )
    with pytest.raises(InputError, match="--keep names fold"):
        read_scores("s.npz", keep={"fold": 1}, **options)


def test_matlab_files():
    vectors = {"query_f": [[1, 0.1], [1, 0.5]], "gallery_f": [[1, 0], [0, 1], [1, 0.2]]}
    savemat("r.mat", {**vectors, "query_label": [0, 1], "gallery_label": [0, 1, -1], "query_cam": [1, 1]})
    scores = read_scores("r.mat")
    assert scores.ranks.tolist() == [1, 2] and list(scores.probes) == ["identity", "camera"]
    cells = np.array(["ann", "bo"], dtype=object)
    savemat("r.mat", {"distmat": DISTANCES, "probe_identity": cells, "gallery_identity": ["ann", "bo", "cy"]})
    assert read_scores("r.mat").ranks.tolist() == [1, 2]
    with pytest.raises(InputError, match="bad.mat cannot be read"):
        read_scores(text("not MATLAB", name="bad.mat"))


def test_junk_is_left_out_and_counted_unless_it_is_a_distractor():
    arrays = {
        "distmat": DISTANCES[:, [0, 0, 1]] - [0.05, 0, 0],
        "probe_identity": [0, -1],
        "gallery_identity": [-1, 0, 1],
    }
    with pytest.warns(UserWarning, match="1 gallery rows whose identity is -1"):
        assert read_scores(npz(**arrays)).ranks.tolist() == [1]
    assert read_scores(npz(**arrays, gallery_distractor=[True, False, False])).ranks.tolist() == [2]
    assert read_scores(text(HEADER, "p,a,j,-1,1", "q,b,j,-1,1", *PAIRS)).ranks.tolist() == [1, 2]


@pytest.mark.parametrize(("code", "sign"), [(-3.4e38, 1), (99, 1), (-1, -1), (np.nan, 1)])
def test_a_code_for_no_score_fails_or_ranks_last(code, sign):
    values = np.float32(sign * np.array([[0.5, 0, 0.1], [0, 0, 0], [0.1, 0.2, 0]]))
    values[values == 0] = code
    file = npz(scores=values, probe_identity=[0, 1, 2], gallery_identity=[0, 1, 2])
    with pytest.warns(UserWarning, match="5 pairs have no score"):
        scores = read_scores(file, missing=[str(code)], rows="probes", distances=sign < 0)
    assert scores.ranks.tolist() == [1, np.inf, 3]


def test_probes_that_are_in_the_gallery_are_caught():
    vectors, identity = np.random.default_rng(0).normal(size=(24, 8)), np.arange(24) // 3
    copies = {"probe_vectors": vectors[::3], "probe_identity": identity[::3], "probe_camera": [0] * 8}
    gallery = {"gallery_vectors": vectors, "gallery_identity": identity, "gallery_camera": np.arange(24) % 3}
    with pytest.warns(UserWarning, match="copy of the vector"):
        scores = read_scores(npz(**copies, **gallery))
    with pytest.raises(InputError, match="copy of the vector.*--exclude camera.*--insist"):
        check_plausible(scores, "s.npz")
    check_plausible(read_scores("s.npz", exclude=["camera"]), "s.npz")

    alone, several = pd.DataFrame({"identity": range(24)}), pd.DataFrame({"identity": identity})
    with pytest.raises(InputError, match="copy of the vector"):
        check_plausible(Scores.from_embeddings(vectors, vectors, alone, alone), "s.npy")
    rows = np.exp(5 * Scores.from_embeddings(vectors, vectors, alone, alone).matrix)
    rows /= rows.sum(axis=1, keepdims=True)
    for table in alone.assign(id=range(24)), several:
        with pytest.raises(InputError, match="find itself"):
            check_plausible(Scores(rows, table, table), "s.npy")
    check_plausible(Scores(rows, alone, alone), "s.npy")  # a perfect system


@pytest.mark.parametrize(
    ("mated", "others", "message", "field", "auc"),
    [
        (["1,87", "2,91"], ["1,12", "2,35"], "one number or two", 2, 1),
        (["a b 40 1", "c d 12 1"], ["a d 30 0", "c b 35 0"], "looks like a label", 3, 0.5),
    ],
)
def test_a_list_whose_score_is_in_doubt_needs_its_number(mated, others, message, field, auc):
    files = {"path": text(*mated), "non_mated": text(*others, name="others.csv")}
    with pytest.raises(InputError, match=f"s.csv, row 1.*{message}.*--column score="):
        read_scores(**files)
    assert read_scores(**files, columns={"score": field}).value("AUC") == auc


def test_scores_that_may_group_thousands_are_refused():
    with pytest.raises(InputError, match="row 2, column score: '1.200' is ambiguous"):
        read_scores(text(HEADER.replace(",", ";"), "p;a;g;a;1.200", "p;a;h;b;950"))


def test_nan_in_a_list_is_a_failure():
    scores = read_scores(text("0.9", "nan", "0.8"), non_mated=text("0.1", "NaN", "0.2", name="others.txt"))
    assert scores.value("AUC") == pytest.approx(2 / 3) and "2 failed" in str(scores)
    assert scores.evaluation.chance("AUC") == pytest.approx(1 / 3)


def test_labelled_pairs_give_a_roc():
    assert read_scores(text("label,score", "1,0.9", "0,0.2", "impostor,0.85", "Target,0.8")).value("AUC") == 0.75
    for lines, message in [
        (["label,score", "1,0.9", ",0.2"], "row 3: there is no label"),
        (["label,score", "1,0.9", "1,0.2"], "both mated and non-mated"),
        ([f"{HEADER},label", *(f"{pair},1" for pair in PAIRS)], "row 3.*label that its identities deny"),
    ]:
        with pytest.raises(InputError, match=f"s.csv.*{message}"):
            read_scores(text(*lines))


def test_trials_that_lack_pairs_have_the_roc_and_intervals_of_their_people(messy):
    whole = messy(0)
    pairs = whole.probes.add_prefix("probe_").merge(whole.gallery.add_prefix("gallery_"), how="cross")
    pairs = pairs.rename(columns={"probe_id": "probe", "gallery_id": "gallery"}).assign(score=whole.matrix.ravel())
    spare = pairs["score"].isna() & (pairs["probe_identity"] != pairs["gallery_identity"])  # these count for nothing
    listed = pairs[~spare]
    listed.to_csv("s.csv", index=False)
    lacking = listed["probe"].nunique() * listed["gallery"].nunique() - len(listed)
    with pytest.warns(UserWarning, match=f"lacks {lacking:,} pairs.*no ranks"):
        scores = read_scores("s.csv", exclude=["camera"])
    assert scores.removed() == whole.removed() and np.isnan(scores.value("rank-1"))
    ours, theirs = (each.summary().set_index("metric").loc[["AUC", "EER"]] for each in (scores, whole))
    np.testing.assert_allclose(ours[["value", "chance"]], theirs[["value", "chance"]])
    np.testing.assert_allclose(ours["high"] - ours["low"], theirs["high"] - theirs["low"], rtol=0.1)
    scores.save("s.npz")
    pd.testing.assert_frame_equal(read_scores("s.npz").summary(), scores.summary())

    pairs.dropna().sort_values("score", ascending=False).groupby("probe").head(5).to_csv("s.csv", index=False)
    with pytest.raises(InputError, match="best 5 matches"):
        read_scores("s.csv")


def test_a_column_that_is_not_read_is_told_or_stops_the_reading():
    with pytest.warns(UserWarning, match="passed over the columns condition"):
        read_scores(text(f"{HEADER},condition", *(f"{pair},far" for pair in PAIRS)))
    file = text(f"{HEADER},failed", *(f"{pair},{pair[0] == 'q'}" for pair in PAIRS))
    with pytest.raises(InputError, match="failed would be passed over.*--column probe_failed=failed"):
        read_scores(file)
    assert read_scores(file, columns={"probe_failed": "failed"}).ranks.tolist() == [1, np.inf]
