import numpy as np
import pandas as pd
import pytest

from bodylib import Scores, read_scores
from bodylib.errors import InputError
from bodylib.metrics import check_rules
from bodylib.metrics.sources import Stored
from bodylib.metrics.spelling import check_spelling

MATRIX = np.array([[0.99, 0.5, 0.1, 0.7], [0.1, 0.7, 0.99, 0.5]])
GALLERY = pd.DataFrame({"identity": ["1", "1", "2", "2"], "camera": ["1", "2", "1", "2"], "view": list("abbb")})


def probes(camera="1", identity=("1", "2")):
    return pd.DataFrame({"identity": identity, "camera": camera, "view": "b"})


@pytest.mark.parametrize(
    ("a", "b"), [("1.0", "1"), ("098", "98"), ("ann", "Ann"), ("anna ", "anna"), ("c01", "C1"), ("98.0", "098")]
)
def test_two_spellings_in_two_places_are_refused(a, b):
    places = {"train": pd.Series([a, "x"]), "other": pd.Series(["y"]), "test": pd.Series([b, "x", None])}
    with pytest.raises(InputError, match=f"outfit is spelled in two ways: '{a}' in train and '{b}' in test"):
        check_spelling("outfit", places)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(["007", "7", "a"], ["7", "b"]), ([1.0], ["1"]), (["10", "1.05"], ["1", "1.5"]), (["", "a"], [None, "b"])],
)
def test_other_values_pass(ours, theirs):
    check_spelling("identity", {"here": pd.Series(ours), "there": pd.Series(theirs)})


@pytest.mark.parametrize("camera", ["1.0", "01", "c1", "Cam 01"])
@pytest.mark.parametrize("rule", ["exclude", "require"])
def test_a_rule_never_misses_by_spelling(camera, rule):
    for make in (
        lambda *tables, **rules: Scores(MATRIX, *tables, **rules),
        lambda *tables, **rules: Scores.from_embeddings(np.eye(2), MATRIX.T, *tables, **rules),
        check_rules,
    ):
        with pytest.raises(InputError, match="camera is spelled in two ways"):
            make(probes(camera), GALLERY, **{rule: ["camera"]})


def test_identities_have_one_spelling_and_junk_is_nobody():
    with pytest.raises(InputError, match="identity is spelled in two ways: '01' in the probes and '1' in the gallery"):
        Scores(MATRIX, probes(identity=["01", "2"]), GALLERY)
    with pytest.raises(InputError, match="-1 marks junk.*distractor"):
        Scores(MATRIX, probes(identity=[-1, 2]), GALLERY)


def test_each_rule_counts_the_pairs_that_it_removes():
    scores = Scores(MATRIX, probes(), GALLERY, exclude=["camera"], require=["view"])
    assert scores.removed() == {"exclude=camera": 2, "require=view": 1} and scores.value("rank-1") == 0
    assert scores.select(np.array([False, True])).removed() == {"exclude=camera": 1, "require=view": 0}
    assert Scores(MATRIX, probes("3"), GALLERY, exclude=["camera"]).removed() == {"exclude=camera": 0}


def test_selections_and_stored_scores_are_not_checked_again(tmp_path):
    scores = Scores(MATRIX, probes(identity=["01", "1"]), GALLERY)
    assert scores.select(np.array([True, False])).counts()["unmated"] == 1
    old = Scores.from_source(Stored.of(np.float32(MATRIX)), probes(identity=["01", "-1"]), GALLERY)
    old.save(tmp_path / "old.npz")
    assert read_scores(tmp_path / "old.npz").by_person().matrix.shape == (2, 2)
