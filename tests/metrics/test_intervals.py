import numpy as np
import pandas as pd
import pytest

from bodylib.metrics import METRICS, Scores, compare, curves
from bodylib.metrics.bootstrap import draw


def repeated(scores, times):
    rows = np.repeat(np.arange(len(scores.probes)), times)
    probes = scores.probes.iloc[rows].drop(columns="id", errors="ignore")
    return Scores(scores.matrix[rows], probes, scores.gallery, exclude=scores.exclude)


@pytest.mark.parametrize("levels", [None, 2])
@pytest.mark.parametrize(("thresholds", "tolerance"), [(10_000, 1e-12), (curves.THRESHOLDS, 0.01)])
def test_a_resample_equals_starting_again_on_the_people_drawn(messy, monkeypatch, levels, thresholds, tolerance):
    monkeypatch.setattr(curves, "THRESHOLDS", thresholds)
    scores = messy(1, levels=levels, probes=600, gallery=100)
    work = scores._evaluation
    weights = draw(len(work.people), 4, seed=0)
    again = [repeated(scores, row[work.person].astype(int)) for row in weights]
    for metric in (*METRICS[:-1], "FNIR@FPIR=0.05", "CMC"):
        np.testing.assert_allclose(work.resampled(metric, weights), [s.value(metric) for s in again], atol=tolerance)


def test_copying_every_probe_does_not_narrow_an_interval(messy):
    scores = messy(0, probes=400)
    once, tenfold = (s.summary(resamples=300)[["value", "low", "high"]] for s in (scores, repeated(scores, 10)))
    assert once.notna().all(axis=None)
    np.testing.assert_allclose(tenfold, once, atol=0.002)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_interval_at_either_extreme_has_width(sign):
    table = pd.DataFrame({"identity": range(40)})
    scores = Scores(sign * np.eye(40), table, table)
    for form in (scores, repeated(scores, 10)):
        for frame in (form.summary()[:-1], form.cmc(100), form.roc(100)):
            np.testing.assert_allclose(frame["high"] - frame["low"], 1 - 0.025 ** (1 / 40))


def test_bands_agree_with_the_summary(messy):
    scores = messy(2, probes=500, gallery=100)
    table = scores.summary(resamples=200).set_index("metric")[["value", "low", "high"]]
    np.testing.assert_allclose(scores.cmc(200).set_index("rank").loc[5, ["rate", "low", "high"]], table.loc["rank-5"])
    np.testing.assert_allclose(scores.roc(200).set_index("far").loc[0.01], table.loc["TAR@FAR=0.01"])
    np.testing.assert_allclose(scores.open_set(200).set_index("fpir").loc[0.01], table.loc["FNIR@FPIR=0.01"])
    assert scores.summary(resamples=0)[["low", "high"]].isna().all(axis=None)
    assert not scores.summary(resamples=200, seed=1).equals(scores.summary(resamples=200))


def test_intervals_cover_the_truth_when_probes_are_correlated(correlated):
    rng, chosen = np.random.default_rng(0), ["rank-1", "rank-5", "mAP", "AUC", "EER", "TAR@FAR=0.01"]
    population = correlated(rng, people=20_000, each=1)
    truth = np.array([population.value(metric) for metric in chosen])
    tables = [correlated(rng).summary(resamples=200).set_index("metric").loc[chosen] for _ in range(100)]
    coverage = np.mean([(table["low"] <= truth) & (truth <= table["high"]) for table in tables], axis=0)
    assert coverage.min() >= 0.87 and coverage.mean() <= 0.98


def test_compare_rarely_tells_equal_models_apart_and_sees_a_real_gap(correlated):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(60):
        shared = rng.normal(size=40)
        a, b = (correlated(rng, ease=shared + 0.5 * rng.normal(size=40)) for _ in range(2))
        table = compare(a, b, resamples=200).dropna()
        alarms.append((table["low"] > 0) | (table["high"] < 0))
    assert 0.01 <= np.mean(alarms) <= 0.10
    # People differ far more than the models do, so only a paired interval shows this gap.
    better, worse = (correlated(rng, ease=3 * shared, signal=signal, each=12) for signal in (2.5, 2.0))
    assert compare(better, worse).set_index("metric").loc["AUC", "low"] > 0
    assert better.summary()["low"][5] < worse.summary()["high"][5]
