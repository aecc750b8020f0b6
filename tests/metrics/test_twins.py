"""Each metric against a slow, obvious twin, and against scikit-learn."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve
from sklearn.metrics.pairwise import cosine_similarity

from bodylib.metrics import METRICS, Scores

pytestmark = pytest.mark.usefixtures("small_blocks")


def searches(scores):
    """For each probe: its mated scores, its non-mated scores, and whether it is a stranger."""
    gallery = list(scores.gallery.itertuples())
    for probe, row in zip(scores.probes.itertuples(), scores.matrix.tolist(), strict=True):
        mated, others, stranger = [], [], True
        for entry, score in zip(gallery, row, strict=True):
            failed = probe.failed or entry.failed
            if probe.identity == entry.identity and not probe.distractor and not entry.distractor:
                stranger = False
                if probe.camera != entry.camera:
                    mated.append(-np.inf if failed else score)
            elif not failed:
                others.append(score)
        yield mated, others, stranger


def slow_rank(mated, others):
    if not mated:
        return np.nan
    return 1 + sum(score >= max(mated) for score in others) if max(mated) > -np.inf else np.inf


def slow_precision(mated, others):
    found = [s for s in mated if s > -np.inf]
    return sum(sum(m >= s for m in mated) / sum(m >= s for m in mated + others) for s in found) / len(mated)


def slow_penalty(mated, others):
    return len(mated) / sum(s >= min(mated) for s in mated + others) if min(mated) > -np.inf else 0


def slow_curve(positive, negative):
    positive, negative = np.array(positive), np.array(negative)
    thresholds = [np.inf, *sorted({*positive, *negative} - {-np.inf}, reverse=True)]
    return (np.array([(side >= t).sum() / len(side) for t in thresholds]) for side in (negative, positive))


@pytest.mark.parametrize("levels", [None, 2])
@pytest.mark.parametrize("seed", range(3))
def test_everything_against_loops(messy, seed, levels):
    scores = messy(seed, levels=levels)
    found = list(searches(scores))
    ranks = np.array([slow_rank(mated, others) for mated, others, _ in found])
    np.testing.assert_array_equal(scores.ranks, ranks)
    cmc = np.array([np.mean(ranks[~np.isnan(ranks)] <= k) for k in range(1, 51)])
    np.testing.assert_allclose(scores.cmc()["rate"], cmc)
    positive, negative = (np.concatenate([search[side] for search in found]) for side in (0, 1))
    far, tar = slow_curve(positive, negative)
    named = [max(mated) if slow_rank(mated, others) == 1 else -np.inf for mated, others, _ in found if mated]
    tops = [max(others) for _, others, stranger in found if stranger and others]
    fpir, hit = slow_curve(named, tops)
    expected = {f"rank-{k}": cmc[k - 1] for k in (1, 5, 10, 20)} | {
        "CMC": cmc[[0, 9, 19]].mean(),
        "mAP": np.mean([slow_precision(mated, others) for mated, others, _ in found if mated]),
        "mINP": np.mean([slow_penalty(mated, others) for mated, others, _ in found if mated]),
        "AUC": np.mean((positive[:, None] > negative) + 0.5 * (positive[:, None] == negative)),
        "EER": np.interp(1, far + tar, far),
        "TAR@FAR=0.01": tar[far <= 0.01].max(),
        "TAR@FAR=0.001": tar[far <= 0.001].max(),
        "FNIR@FPIR=0.1": 1 - hit[fpir <= 0.1].max(),
    }
    assert {metric: scores.value(metric) for metric in expected} == pytest.approx(expected, abs=1e-12)
    roc, open_set = scores.roc(), scores.open_set()
    np.testing.assert_allclose(roc["tar"], [tar[far <= t + 1e-14].max() for t in roc["far"]], atol=1e-12)
    np.testing.assert_allclose(open_set["fnir"], [1 - hit[fpir <= t + 1e-14].max() for t in open_set["fpir"]])
    sides = {"FAR": negative >= 2, "TAR": positive >= 2, "FPIR": np.array(tops) >= 2, "FNIR": np.array(named) < 2}
    assert scores.at_threshold(2) == pytest.approx({name: side.mean() for name, side in sides.items()})


@pytest.mark.parametrize("levels", [None, 2])
def test_against_scikit_learn(messy, levels):
    scores = messy(5, levels=levels, probes=400, failures=False)
    rows = [([1] * len(mated) + [0] * len(others), mated + others) for mated, others, _ in searches(scores)]
    labels, values = (np.concatenate([row[side] for row in rows]) for side in (0, 1))
    far, tar, _ = roc_curve(labels, values, drop_intermediate=False)
    assert scores.value("mAP") == pytest.approx(np.mean([average_precision_score(*row) for row in rows if 1 in row[0]]))
    assert scores.value("AUC") == pytest.approx(roc_auc_score(labels, values), abs=1e-12)
    assert scores.value("TAR@FAR=0.01") == pytest.approx(tar[far <= 0.01].max(), abs=1e-12)


def test_rescaling_and_reordering_change_nothing(messy):
    scores, rng = messy(0, levels=16), np.random.default_rng(0)
    rows, columns = rng.permutation(150), rng.permutation(50)
    tables = scores.probes.iloc[rows], scores.gallery.iloc[columns]
    other = Scores(np.exp(scores.matrix[rows][:, columns]) * 40 - 7, *tables, exclude=["camera"])
    pd.testing.assert_frame_equal(other.summary(resamples=50), scores.summary(resamples=50))


def test_embeddings_give_cosines(messy):
    like, rng = messy(0, failures=False), np.random.default_rng(0)
    left, right = rng.normal(size=(150, 9)), rng.normal(size=(50, 9)) * 1e4
    scores = Scores.from_embeddings(left, right, like.probes, like.gallery, exclude=["camera"])
    assert scores.matrix.dtype == np.float32
    np.testing.assert_allclose(scores.matrix, cosine_similarity(left, right), atol=2e-7)
    stored = Scores(scores.matrix, like.probes, like.gallery, exclude=["camera"])
    pd.testing.assert_frame_equal(scores.summary(resamples=20), stored.summary(resamples=20), check_exact=True)


@pytest.mark.parametrize("lost", [0, 1])
def test_chance_is_the_mean_over_every_ordering(lost):
    gallery = pd.DataFrame({"identity": list("aaaabc"), "camera": [0, 1, 1, 1, 1, 1], "failed": [0, 0, 0, lost, 0, 0]})
    matrix = list(permutations(range(6)))
    scores = Scores(matrix, pd.DataFrame({"identity": "a", "camera": [0] * len(matrix)}), gallery, exclude=["camera"])
    table = scores.summary(resamples=0)[:7]
    np.testing.assert_allclose(table["chance"], table["value"])
    np.testing.assert_allclose(scores.cmc()["chance"], scores.cmc()["rate"])


@pytest.mark.parametrize("seed", range(3))
def test_by_person_takes_the_best_entry_that_is_not_ignored(messy, seed):
    scores = messy(seed)
    entries = list(scores.gallery.itertuples())
    expected = []
    for probe, row, rank in zip(scores.probes.itertuples(), scores.matrix, scores.ranks, strict=True):
        best = {}
        for entry, score in zip(entries, row, strict=True):
            key = entry.id if entry.distractor else entry.identity
            if not entry.failed and (key, entry.camera) != (probe.identity, probe.camera):
                best[key] = max(best.get(key, -np.inf), score)
        expected.append(sum(s >= best[probe.identity] for s in best.values()) if np.isfinite(rank) else rank)
    np.testing.assert_array_equal(scores.by_person().ranks, expected)


@pytest.mark.parametrize(
    ("values", "order"),
    [
        (["cam10", "cam2", None], ["cam2", "cam10", "missing"]),
        ([100.0, 20.0, -3.0], [-3, 20, 100]),
        (pd.Categorical(["a", "z", "m"], categories=["z", "unused", "a", "m"]), ["z", "a", "m"]),
    ],
)
def test_breakdowns_are_ordered_and_lose_no_probe(messy, values, order):
    like = messy(0)
    probes = like.probes.assign(kind=pd.Series(values).repeat(50).array)
    scores = Scores(like.matrix, probes, like.gallery, exclude=["camera"])
    table = scores.summary(by="kind", resamples=20)
    assert ["missing" if pd.isna(key) else key for key in table["kind"][:: len(METRICS)]] == order
    assert table.loc[table["metric"] == "mAP", "probes"].sum() == scores.counts()["mated"]
    rows = probes["kind"] == order[0]
    alone = Scores(like.matrix[rows], probes[rows], like.gallery, exclude=["camera"])
    pd.testing.assert_frame_equal(table.drop(columns="kind")[: len(METRICS)], alone.summary(resamples=20))
