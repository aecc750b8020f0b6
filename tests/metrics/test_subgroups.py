import numpy as np
import pandas as pd
import pytest

from bodylib import Scores
from bodylib.papers.controls.subgroups import errors_by, errors_by_likeness


def test_a_groups_errors_are_those_of_its_own_probes_at_the_shared_threshold():
    rng, people = np.random.default_rng(0), np.arange(240) // 4
    probes = pd.DataFrame({"identity": people, "build": np.where(people % 3, "slight", "heavy")})
    lift = np.where(probes["build"] == "heavy", 0.5, 3)[:, None] * (people[:, None] == np.arange(50))
    scores = Scores(rng.normal(size=lift.shape) + lift, probes, pd.DataFrame({"identity": range(50)}))
    found = errors_by(scores, "build", 1.5, resamples=300).set_index(["group", "metric"])
    for group in ("slight", "heavy"):
        own = scores.select((probes["build"] == group).to_numpy())
        rates = own.at_threshold(1.5)
        expected = {"FRR": 1 - rates["TAR"], "FAR": rates["FAR"], "rank-1 misses": 1 - own.value("rank-1")}
        assert found.loc[group, "value"].to_dict() == pytest.approx(expected)
    rejects, accepts = found.loc["heavy", "FRR"], found.loc["heavy", "FAR"]
    assert rejects["difference"] == pytest.approx(rejects["value"] - found.loc[("slight", "FRR"), "value"])
    assert rejects["difference low"] > 0.5 and accepts["difference low"] < 0 < accepts["difference high"]


def test_false_accepts_follow_likeness_only_for_a_model_of_the_body():
    rng, people = np.random.default_rng(0), pd.DataFrame({"identity": range(60)})
    bodies = pd.DataFrame(rng.normal(size=(60, 2)) * [1, 1000])
    unit = (bodies / bodies.std()).to_numpy()
    apart = np.linalg.norm(unit[:, None] - unit, axis=2)
    threshold = -np.quantile(apart[apart > 0], 0.3)
    found = errors_by_likeness(Scores(-apart, people, people), bodies[::-1], threshold, resamples=100)
    assert list(found["value"]) == pytest.approx([1, 0.5, 0, 0, 0], abs=0.01)
    blind = errors_by_likeness(Scores(rng.normal(size=(60, 60)), people, people), bodies, 0, resamples=100)
    assert list(blind["value"]) == pytest.approx([0.5] * 5, abs=0.06)
