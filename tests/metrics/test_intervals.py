"""Run this file as a script to print the coverage table of docs/reference/metrics.md."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bodylib.metrics import METRICS, Scores, compare, curves
from bodylib.metrics.bootstrap import band, draw, interval
from bodylib.papers.words.claims import judge_claims

CHECKED = ["rank-1", "rank-5", "mAP", "AUC", "EER", "TAR@FAR=0.01"]


def correlated(rng, people, *, each=6, signal=2.0, ease=None, entries=40, uneven=False):
    """Scores in which each person is easy or hard in all their probes; `ease` may be shared between models."""
    ease = rng.normal(size=people) if ease is None else ease
    person = np.repeat(np.arange(people), rng.geometric(1 / each, people) if uneven else each)
    matrix = rng.normal(size=(len(person), entries))
    matrix[np.arange(len(person)), person % entries] += signal + ease[person]
    # People beyond the gallery's size reuse its names, which matters only to intervals.
    return Scores(matrix, pd.DataFrame({"identity": person % entries}), pd.DataFrame({"identity": range(entries)}))


def enrolled(rng, people, *, each=6):
    """Cosines to a gallery of the sampled people themselves, so that look-alikes spoil each other's probes."""
    bodies, person = rng.normal(size=(people, 16)), np.repeat(np.arange(people), each)
    vectors = rng.normal(bodies[person], 0.9), rng.normal(bodies, 0.6)
    return Scores.from_embeddings(*vectors, *(pd.DataFrame({"identity": who}) for who in (person, range(people))))


def coverage(make, people):
    """The true value of each checked metric, and the share of 1,000 studies whose interval holds it."""
    rng = np.random.default_rng(0)
    population = make(rng, 2000 if make is enrolled else 20_000, each=1)
    truth = np.array([population.value(metric) for metric in CHECKED])
    tables = pd.concat(make(rng, people).summary(resamples=200, seed=seed) for seed in range(1000)).set_index("metric")
    value, low, high = (np.array([tables.loc[m, column] for m in CHECKED]).T for column in ("value", "low", "high"))
    if make is enrolled:  # ranks depend on the gallery's size, so their truth is the mean over galleries of this size
        truth[:3] = value.mean(axis=0)[:3]
    return truth, ((low <= truth) & (truth <= high)).mean(axis=0)


def equal_models(rng, count, people, **options):
    """Models that are equally good, and largely agree on who is hard."""
    shared = rng.normal(size=people)
    return [correlated(rng, people, ease=shared + 0.5 * rng.normal(size=people), **options) for _ in range(count)]


def false_differences(people, **options):
    """For each checked metric, the share of 500 studies in which `compare` tells two equal models apart."""
    rng = np.random.default_rng(0)
    tables = pd.concat(compare(*equal_models(rng, 2, people, **options), resamples=200, seed=s) for s in range(500))
    return ((tables["low"] > 0) | (tables["high"] < 0)).groupby(tables["metric"].to_numpy()).mean()[CHECKED].to_numpy()


def repeated(scores, times):
    rows = np.repeat(np.arange(len(scores.probes)), times)
    probes = scores.probes.iloc[rows].drop(columns="id", errors="ignore")
    return Scores(scores.matrix[rows], probes, scores.gallery, exclude=scores.exclude)


@pytest.mark.parametrize("levels", [None, 2])
@pytest.mark.parametrize(("thresholds", "tolerance"), [(10_000, 1e-12), (curves.THRESHOLDS, 0.01)])
def test_a_resample_equals_starting_again_on_the_people_drawn(messy, monkeypatch, levels, thresholds, tolerance):
    monkeypatch.setattr(curves, "THRESHOLDS", thresholds)
    scores = messy(1, levels=levels, probes=600, gallery=100)
    work = scores.evaluation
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


def test_many_independent_trials_give_wilsons_interval_and_a_small_difference_gives_students():
    weights, hits = draw(400, 5000, seed=0), np.arange(400) < 12
    expected = stats.binomtest(12, 400).proportion_ci(method="wilson")
    assert interval(0.03, weights @ hits / 400, 400) == pytest.approx(expected, abs=5e-4)
    gaps = np.linspace(-0.1, 0.1, 8)
    found = interval(0.0, draw(8, 5000, seed=0) @ gaps / 8, 8, level=0.99, lowest=-1)
    assert found == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval(0.99), rel=0.03)


def test_one_person_rules_nothing_out():
    probes, gallery = pd.DataFrame({"identity": ["a"] * 50}), pd.DataFrame({"identity": ["a", "b"]})
    right, wrong = (Scores([row] * 50, probes, gallery) for row in ([1, 0], [0, 1]))
    for table in (right.summary().dropna(), wrong.cmc(100), right.roc(100)):
        assert set(table["low"]) == {0} and set(table["high"]) == {1}
    assert compare(right, wrong).iloc[0, 1:].tolist() == [1, -1, 1]


def test_a_band_skips_missing_resamples_and_stays_narrow_beside_an_extreme():
    spread = np.tile([0, 0.04], 50)
    resampled = np.column_stack([spread, spread, spread, np.full(100, np.nan)])
    values = np.array([0, 1e-6, np.nan, 0.5])
    low, high = band(values, np.vstack([resampled, np.full((30, 4), np.nan)]), 200)
    np.testing.assert_allclose([low, high], band(values, resampled, 200))
    assert np.isnan([low[2:], high[2:]]).all() and (high[:2] > 0.04).all() and (high[:2] < 0.1).all()


@pytest.mark.parametrize("people", [15, 30])
def test_intervals_cover_the_truth_when_probes_are_correlated(people):
    _, covered = coverage(correlated, people)
    assert covered.min() >= 0.92 and covered.max() <= 0.98  # each has a standard error of 0.007


def test_compare_tells_equal_models_apart_one_time_in_twenty():
    alarms = false_differences(15)
    assert alarms.min() >= 0.02 and alarms.max() <= 0.08  # each has a standard error of 0.01
    assert 0.035 <= alarms.mean() <= 0.065


def test_compare_sees_a_gap_that_separate_intervals_hide():
    rng = np.random.default_rng(0)
    ease = 3 * rng.normal(size=40)  # people differ far more than the models do
    better, worse = (correlated(rng, 40, ease=ease, signal=signal, each=12) for signal in (2.5, 2.0))
    assert compare(better, worse).set_index("metric").loc["AUC", "low"] > 0
    assert better.summary()["low"][5] < worse.summary()["high"][5]


def test_claims_have_the_intervals_of_compare_at_a_shared_error_rate():
    lcrim, nlcrim, fused = equal_models(np.random.default_rng(0), 3, 40)
    claims, parts = judge_claims(lcrim, nlcrim, fused, resamples=2000)
    assert claims["verdict"].tolist() == ["undecided", *["not testable"] * 4]
    expected = compare(fused, lcrim, resamples=2000, level=1 - 0.05 / 4).set_index("metric").loc[["CMC", "AUC"]]
    np.testing.assert_allclose(parts.loc[[0, 2], list(expected)], expected, atol=1e-12)


def test_three_equal_models_seldom_get_any_verdict():
    rng, decided = np.random.default_rng(0), []
    conditions = np.tile(["close range", "UAV", "100-300 m", "370-600 m"], 30)
    for seed in range(100):
        models = [
            Scores(s.matrix, s.probes.assign(condition=conditions), s.gallery) for s in equal_models(rng, 3, 15, each=8)
        ]
        parts = judge_claims(*models, resamples=1000, seed=seed)[1]
        verdicts = parts["verdict"][~parts["part"].str.contains("100%")]  # that part is false here, and no comparison
        assert "not testable" not in set(verdicts)
        decided.append((verdicts != "undecided").any())
    assert sum(decided) <= stats.binom.ppf(0.95, 100, 0.05)


if __name__ == "__main__":
    np.set_printoptions(precision=1, suppress=True)
    print(*CHECKED)
    for name, make, people in [
        ("middling", correlated, 15),
        ("middling", correlated, 30),
        ("middling", partial(correlated, entries=100), 100),
        ("uneven", partial(correlated, uneven=True), 20),
        ("enrolled", enrolled, 20),
        ("weak", partial(correlated, signal=-0.65), 20),
        ("strong", partial(correlated, signal=4.6), 15),
        ("strong", partial(correlated, signal=4.6), 40),
    ]:
        truth, covered = coverage(make, people)
        print(f"{name}, {people} people: truth {100 * truth}, covered {100 * covered}", flush=True)
    for name, signal in (("middling", 2.0), ("strong", 4.6)):
        print(f"{name}, 15 people: equal models told apart {100 * false_differences(15, signal=signal)}")
