"""Re-ranking against a slow twin that follows the definition with sets."""

import numpy as np
import pandas as pd
import pytest

from bodylib.errors import InputError
from bodylib.metrics import Scores, rerank


def slow(left, right, neighbours=20, expansion=6, weight=0.3):
    points = np.vstack([left, right])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    distance = ((points[:, None] - points) ** 2).sum(axis=2)
    distance /= distance.max(axis=1, keepdims=True)
    order = distance.argsort(axis=1)

    def reciprocal(p, k):
        return {q for q in order[p, : k + 1] if p in order[q, : k + 1]}

    codes = np.zeros_like(distance)
    for p in range(len(points)):
        own = reciprocal(p, neighbours)
        halves = [reciprocal(q, round(neighbours / 2)) for q in own]
        members = list(own.union(*(half for half in halves if 3 * len(half & own) >= 2 * len(half))))
        codes[p, members] = np.exp(-distance[p, members]) / np.exp(-distance[p, members]).sum()
    ours, theirs = np.split(codes[order[:, :expansion]].mean(axis=1), [len(left)])
    jaccard = 1 - np.minimum(ours[:, None], theirs).sum(axis=2) / np.maximum(ours[:, None], theirs).sum(axis=2)
    return 1 - ((1 - weight) * jaccard + weight * distance[: len(left), len(left) :])


def clusters(probes, gallery, people=8):
    rng = np.random.default_rng(0)
    bodies = rng.normal(size=(people, 24))
    tables = [pd.DataFrame({"identity": np.arange(n) % people, "camera": np.arange(n) % 3}) for n in (probes, gallery)]
    return *(bodies[t["identity"]] + 1.1 * rng.normal(size=(len(t), 24)) for t in tables), *tables


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("sizes", [(25, 90), (3, 4), (1, 1)])
@pytest.mark.parametrize("options", [{}, {"neighbours": 5, "expansion": 1}, {"neighbours": 1, "weight": 0}])
def test_against_sets(sizes, options):
    given = clusters(*sizes)
    np.testing.assert_allclose(rerank(*given, **options).matrix, slow(*given[:2], **options), atol=1e-6)


def test_clusters_gain_and_the_rules_hold():
    given = clusters(40, 200)
    plain, scores = Scores.from_embeddings(*given, exclude=["camera"]), rerank(*given, exclude=["camera"])
    assert scores.exclude == ("camera",)
    assert scores.value("mAP") > plain.value("mAP") + 0.05
    np.testing.assert_array_equal(rerank(*given, exclude=["camera"], weight=1).ranks, plain.ranks)


def test_failures_are_nobodys_neighbours():
    left, right, probes, gallery = clusters(25, 90)
    lost, gone = np.arange(25) % 4 == 0, np.arange(90) % 7 == 0
    right[gone] = np.nan
    scores = rerank(left, right, probes.assign(failed=lost), gallery.assign(failed=gone))
    np.testing.assert_allclose(scores.matrix[~lost][:, ~gone], slow(left[~lost], right[~gone]), atol=1e-6)
    assert np.isinf(scores.ranks[lost]).all()
    assert rerank(left, right, probes.assign(failed=True), gallery.assign(failed=gone)).value("mAP") == 0


def test_duplicates_tie_and_order_is_irrelevant():
    left, right, probes, gallery = clusters(25, 90)
    picks = np.random.default_rng(0).permutation(np.r_[np.arange(90), np.zeros(40, int)])
    scores = rerank(left, right[picks], probes, gallery.iloc[picks])
    np.testing.assert_array_equal(scores.matrix, rerank(left, right, probes, gallery).matrix[:, picks])
    for constant in (0, 1):
        assert rerank(0 * left + constant, 0 * right + constant, probes, gallery).value("AUC") == 0.5


@pytest.mark.parametrize("options", [{"neighbours": 0}, {"expansion": 2.5}, {"neighbours": 201}, {"weight": 1.5}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        rerank(*clusters(3, 4), **options)
