from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score

from bodylib import Scores
from bodylib.metrics.decisions import fit_threshold, identification, log_odds, verification
from bodylib.papers.somatotype.factors import body_or_clothes


def people(names):
    return pd.DataFrame({"identity": list(names)})


def random_scores(seed, decimals):
    rng = np.random.default_rng(seed)
    probes, gallery = rng.integers(12, size=40), rng.integers(9, size=30)
    same = probes[:, None] == gallery
    matrix = (rng.normal(size=same.shape) + 2 * same).round(decimals).astype(np.float32)
    return Scores(matrix, people(probes), people(gallery)), matrix, same


def values(table):
    return dict(zip(table["metric"], table["value"], strict=True))


@pytest.mark.parametrize(("seed", "decimals"), list(product(range(3), [0, 4])))
def test_accuracy_and_pair_ap_are_scikit_learns_on_balanced_pairs(seed, decimals):
    scores, matrix, same = random_scores(seed, decimals)
    table, weights = verification(scores, {"t": 1.0}, resamples=200), np.where(same, 1 / same.sum(), 1 / (~same).sum())
    found = values(table)
    assert found["accuracy@t"] == pytest.approx(balanced_accuracy_score(same.ravel(), matrix.ravel() >= 1))
    expected = average_precision_score(same.ravel(), matrix.ravel(), sample_weight=weights.ravel())
    assert found["pair-AP"] == pytest.approx(expected)
    assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()
    found |= values(identification(scores, {"t": 1.0}, resamples=0))
    assert {rate: found[f"{rate}@t"] for rate in ("FAR", "TAR", "FPIR", "FNIR")} == pytest.approx(
        scores.at_threshold(1)
    )


@pytest.mark.parametrize(("seed", "decimals"), list(product(range(3), [0, 4])))
def test_no_threshold_beats_the_fitted_one(seed, decimals):
    scores, matrix, _ = random_scores(seed, decimals)
    rates = pd.DataFrame([scores.at_threshold(t) for t in [*np.unique(matrix), np.inf]])
    best = scores.at_threshold(fit_threshold(scores))
    assert best["TAR"] - best["FAR"] == pytest.approx((rates["TAR"] - rates["FAR"]).max())
    best = scores.at_threshold(fit_threshold(scores, open_set=True))
    assert best["FPIR"] + best["FNIR"] == pytest.approx((rates["FPIR"] + rates["FNIR"]).min())


def test_a_collapsed_network_is_at_chance():
    scores = Scores(np.ones((4, 3)), people("abcz"), people("abc"))
    found = values(verification(scores, {"t": 0.7, "fitted": fit_threshold(scores)}, resamples=0))
    assert found["pair-AP"] == found["accuracy@t"] == found["accuracy@fitted"] == 0.5


def test_with_no_strangers_there_is_no_threshold_and_the_table_says_so():
    scores = Scores(np.eye(3), people("abc"), people("abc"))
    table = identification(scores, {"0.7": 0.7, "fitted": fit_threshold(scores, open_set=True)}, resamples=10)
    assert table["value"].isna().tolist() == [False, True, True, True]
    assert list(table["note"]) == ["", "no unmated probes", "no threshold could be fitted", "no unmated probes"]


def test_log_odds_are_those_of_the_softmax_and_stay_distinct():
    logits = np.random.default_rng(0).normal(size=(5, 7)) * 3
    np.testing.assert_allclose(expit(log_odds(logits)), softmax(logits, axis=1))
    np.testing.assert_allclose(log_odds(np.array([[20, 0], [30, 0], [900, 0]], np.float32))[:, 0], [20, 30, 900])


def test_body_or_clothes_agrees_with_a_walk_over_the_pairs():
    rows = pd.DataFrame(product("ab", "xyz", range(3)), columns=["identity", "garment", "pose"])
    matrix, cells = np.random.default_rng(0).integers(4, size=(18, 18)), {}
    for a, b in combinations(rows.itertuples(), 2):
        if a.pose != b.pose:
            cells.setdefault((a.identity != b.identity, a.garment != b.garment), []).append(matrix[a.Index, b.Index])
    table = body_or_clothes(matrix, rows)
    expected = [[np.mean(cells[key]), np.std(cells[key]), len(cells[key])] for key in sorted(cells)]
    np.testing.assert_allclose(table[["mean", "deviation", "pairs"]], expected)
    body, clothes = cells[False, True], cells[True, False]
    assert table["body wins"][0] == pytest.approx(roc_auc_score([1] * len(body) + [0] * len(clothes), body + clothes))
