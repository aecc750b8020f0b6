"""Protocols with several galleries, against loops that search each gallery alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bodylib import Scores, compare, fuse, read_scores
from bodylib.data.cards import Protocol
from bodylib.data.trials import Trial
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.metrics import rerank, standardised, unit_length

VIEWS, DRAWS = Protocol(gallery="clip", each="view"), Protocol(gallery="image", probe="image", draws=4)


@pytest.fixture
def walks():
    """Rows and unit vectors. A fifth of the walks are missing, and so is person a's whole gallery in view 2."""
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([list("abcdef"), range(5), list("012")], names=["identity", "walk", "view"])
    rows = rows.to_frame(index=False).query("not (identity == 'a' and view == '2' and walk < 3)")
    rows = rows[rng.random(len(rows)) > 0.2].reset_index(drop=True)
    rows["id"] = rows["recording"] = rows["identity"] + rows["walk"].astype(str) + rows["view"]
    rows["split"] = np.where(rows["walk"] < 3, "gallery", "probe")
    vectors = rng.normal(size=(6, 8))[pd.factorize(rows["identity"])[0]] + 1.5 * rng.normal(size=(len(rows), 8))
    return rows, unit_length(vectors)


def apart(rows, vectors, match=Scores.from_embeddings, **rules):
    for view in "012":
        probes = rows[(rows["split"] == "probe") & (rows["view"] != view)]
        gallery = rows[(rows["split"] == "gallery") & (rows["view"] == view)]
        yield match(vectors[probes.index], vectors[gallery.index], probes, gallery, **rules)


def assert_pools(scores, parts):
    np.testing.assert_array_equal(scores.ranks, np.concatenate([part.ranks for part in parts]))
    mated = [part.counts()["mated"] for part in parts]
    for metric in ("rank-1", "rank-5", "mAP", "mINP"):
        for measure in (Scores.value, lambda each, name: each.evaluation.chance(name)):
            expected = np.average([measure(part, metric) for part in parts], weights=mated)
            assert measure(scores, metric) == pytest.approx(expected)
    assert scores.counts()["unmated"] == sum(part.counts()["unmated"] for part in parts) > 0
    pairs = [part.evaluation.non_mates.sum() for part in parts]
    expected = np.average([part.at_threshold(0)["FAR"] for part in parts], weights=pairs)
    assert scores.at_threshold(0)["FAR"] == pytest.approx(expected)


@pytest.mark.parametrize("messy", [False, True])
def test_each_view_is_searched_apart(walks, messy, tmp_path):
    (rows, vectors), rng = walks, np.random.default_rng(1)
    exclude = ["camera"] if messy else []
    if messy:
        rows["camera"] = rng.integers(3, size=len(rows))
        rows["failed"], rows["distractor"] = rng.random((2, len(rows))) < 0.08
    trial, parts = Trial(rows, replace(VIEWS, exclude=exclude)), list(apart(rows, vectors, exclude=exclude))
    scores = trial.scores(vectors)
    scores.save(tmp_path / "s.npz")
    best = trial.best_scores(vectors[trial.probing] @ vectors[~trial.probing].T)
    for found in (scores, read_scores(tmp_path / "s.npz"), best):
        assert_pools(found, parts)
    assert trial.check()["kept"] == sum(part.evaluation.mates.sum() for part in parts)
    assert trial.check()["all"] == sum(len(part.evaluation.pairs.kept) for part in parts)
    if messy:
        with pytest.raises(InputError, match="failed entries"):
            scores.by_person()
    else:
        assert_pools(scores.by_person(), [part.by_person() for part in parts])


def test_reranking_sees_one_gallery_at_a_time(walks):
    rows, vectors = walks
    assert_pools(Trial(rows, VIEWS).scores(vectors, rerank), list(apart(rows, vectors, rerank)))


def test_fusing_and_comparing_pair_the_same_searches_in_any_order_of_rows(walks):
    rows, vectors = walks
    other = unit_length(vectors[:, :3])
    a, b = Trial(rows, VIEWS).scores(vectors), Trial(rows[::-1], VIEWS).scores(other[::-1])
    parts = [fuse(*pair) for pair in zip(apart(rows, vectors), apart(rows, other), strict=True)]
    assert_pools(fuse(a, b), parts)
    assert compare(a, b, resamples=0)["difference"][0] == pytest.approx(a.value("rank-1") - b.value("rank-1"))
    real = np.concatenate([part.matrix.ravel() for part in apart(rows, vectors)])
    np.testing.assert_allclose(standardised(a).matrix, (a.matrix - real.mean()) / real.std(), atol=1e-5)


def test_each_draw_takes_one_picture_a_person_and_every_distractor(walks):
    rows, vectors = walks
    rows["distractor"] = rows["identity"] == "f"
    trial = Trial(rows, DRAWS)
    probes, gallery = trial.sides()
    # Each entry's score is its position, so the matrix shows what was drawn.
    drawn = trial.best_scores(np.tile(np.arange(len(gallery)), (len(probes), 1))).matrix[:: len(probes)].astype(int)
    assert len(np.unique(drawn, axis=0)) == 4
    parts = []
    for entries in map(gallery.take, drawn):
        assert sorted(entries["identity"]) == [*"abcde", *"f" * gallery["distractor"].sum()]
        parts.append(Scores.from_embeddings(vectors[probes.index], vectors[entries.index], probes, entries))
    scores = trial.scores(vectors)
    assert_pools(scores, parts)
    assert Trial(rows[::-1], DRAWS).scores(vectors[::-1]).value("mAP") == pytest.approx(scores.value("mAP"))


def test_the_cache_tells_galleries_apart(walks):
    rows, _ = walks
    rules = [VIEWS, replace(VIEWS, each=""), DRAWS, replace(DRAWS, draws=5)]
    trials = [Trial(rows, each) for each in rules]
    trials += [Trial(rows.assign(view=rows["walk"]), VIEWS), Trial(rows.assign(id=rows["id"] + "x"), DRAWS)]
    assert len({fingerprint(trial) for trial in trials}) == 6


@pytest.mark.parametrize(("view", "said"), [(None, "is missing"), ("0|1", "holds"), ("0", "no view but")])
def test_views_that_make_no_galleries_are_refused(walks, view, said):
    with pytest.raises(InputError, match=said):
        Trial(walks[0].assign(view=view), VIEWS).check()


@pytest.mark.parametrize("keys", [{"each": ["view"]}, {"draws": True}, {"draws": 2}, {"gallery": "person"}])
def test_unsound_keys_are_refused(keys):
    with pytest.raises(ValueError, match="each"):
        replace(VIEWS, **keys)
