"""Scores share what they have worked out, so none of it can be overwritten."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import bodylib
from bodylib.errors import InputError
from bodylib.metrics import Scores
from bodylib.metrics.score_lists import ScoreLists
from bodylib.metrics.sources import Stored

PACKAGE = Path(bodylib.__file__).parent


def arrays(value):
    if isinstance(value, tuple):
        return [array for item in value for array in arrays(item)]
    return [value] if isinstance(value, np.ndarray) else []


@pytest.fixture(params=["matrix", "vectors", "lists"])
def scores(request, messy):
    like, rng = messy(0), np.random.default_rng(0)
    if request.param == "vectors":
        return Scores.from_embeddings(rng.random((150, 3)), rng.random((50, 3)), like.probes, like.gallery)
    return like if request.param == "matrix" else ScoreLists(rng.random(20), rng.random(30))


def test_attributes_cannot_be_assigned(scores):
    for name in ("probes", "gallery", "exclude", "require", "source", "evaluation", "matrix", "ranks"):
        with pytest.raises(AttributeError, match=f"{name} is read-only"):
            setattr(scores, name, None)
    for name in ("non_mates", "searches", "verification"):
        with pytest.raises(AttributeError, match=f"{name} is read-only"):
            setattr(scores.evaluation, name, None)


def test_every_array_of_the_evaluation_is_read_only(scores):
    scores.summary(resamples=2)
    scores.open_set()
    held = arrays(tuple(vars(scores.evaluation).values()))
    assert len(held) > 10 and not any(array.flags.writeable for array in held)


def test_the_callers_matrix_and_tables_stay_apart_from_the_scores(messy):
    like = messy(0)
    matrix, probes = like.matrix.copy(), like.probes
    scores = Scores(matrix, probes, like.gallery)
    matrix[:] = 0
    for table in (probes, scores.probes, scores.gallery):
        table.loc[0, "identity"] = "someone else"
        table["new"] = 1
    np.testing.assert_array_equal(scores.matrix, like.matrix)
    assert scores.probes.equals(messy(0).probes) and scores.gallery.equals(messy(0).gallery)


def test_selections_are_remembered_and_survive_a_pickle(messy):
    scores = messy(0)
    mask = scores.probes["camera"] == 1
    assert scores.select(mask) is scores.select(list(mask)) and scores.select(mask | ~mask) is scores
    value = scores.select(mask).value("mAP")
    assert pickle.loads(pickle.dumps(scores)).select(mask).value("mAP") == value


def test_replace_keeps_the_rules_and_checks_the_shape(messy):
    scores = messy(0)
    doubled = scores.replace(source=Stored.of(2 * scores.matrix), probes=scores.probes.drop(columns="id"))
    np.testing.assert_array_equal(doubled.ranks, scores.ranks)
    assert doubled.exclude == ("camera",) and scores.has_ids and not doubled.has_ids
    with pytest.raises(InputError, match=r"is \(150, 50\), but probes x gallery is \(3, 50\)"):
        scores.replace(probes=scores.probes[:3])


def test_no_other_module_uses_a_private_name_of_scores(messy):
    private = "|".join(name for name in dir(messy(0)) if re.match("_[a-z]", name))
    users = [path for path in PACKAGE.rglob("*.py") if re.search(rf"\.({private})\b", path.read_text(encoding="utf-8"))]
    assert users == [PACKAGE / "metrics" / "scores.py"]
