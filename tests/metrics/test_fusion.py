import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

from bodylib.errors import InputError
from bodylib.metrics import METRICS, Scores, compare, fuse, standardised
from bodylib.metrics.sources import Products
from bodylib.papers.words.claims import judge_claims

CONDITIONS = ["close range", "UAV", "100-300 m", "370-600 m"]


def shuffled(scores):
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(len(scores.probes)), rng.permutation(len(scores.gallery))
    tables = scores.probes.iloc[rows], scores.gallery.iloc[columns]
    return Scores(scores.matrix[rows][:, columns], *tables, exclude=scores.exclude)


def test_the_mean_of_cosines_is_the_cosine_of_the_unit_vectors_joined(messy, small_blocks):
    like, rng = messy(0, failures=False), np.random.default_rng(0)
    first, second = ([rng.normal(size=(n, d)) * d for n in (150, 50)] for d in (4, 11))
    a, b = (Scores.from_embeddings(*vectors, like.probes, like.gallery) for vectors in (first, second))
    joined = [np.hstack([normalize(x), normalize(y)]) for x, y in zip(first, second, strict=True)]
    expected = Scores.from_embeddings(*joined, like.probes, like.gallery)
    assert isinstance(fuse(a, b).source, Products)
    np.testing.assert_allclose(fuse(a, b).matrix, expected.matrix, atol=2e-7)
    backwards = Scores.from_embeddings(second[0][::-1], second[1][::-1], like.probes[::-1], like.gallery[::-1])
    for other in (b, shuffled(b), backwards):
        np.testing.assert_allclose(fuse(a, other, weight=0.8).matrix, 0.8 * a.matrix + 0.2 * b.matrix, atol=2e-7)
    np.testing.assert_array_equal(fuse(a, b, weight=1).matrix, a.matrix)


def test_a_probe_that_failed_in_either_model_fails_in_the_fusion():
    table = pd.DataFrame({"identity": ["a", "b"]})
    sound, broken = Scores(np.eye(2), table, table), Scores(np.eye(2), table.assign(failed=[False, True]), table)
    assert fuse(sound, broken).ranks.tolist() == fuse(broken, sound).ranks.tolist() == [1, np.inf]


def test_scores_that_do_not_line_up_are_refused(messy):
    a = messy(0)

    def altered(**columns):
        return Scores(a.matrix, a.probes.assign(**columns), a.gallery, exclude=a.exclude)

    for b, message in [
        (altered(id="x" + a.probes["id"]), "Only one.*p0"),
        (altered(identity=a.probes["identity"].to_numpy()[::-1]), "identity"),
        (altered(camera=0), "different mates"),
        (a.select(np.arange(150) > 0), "150 and 149"),
        (Scores(a.matrix, a.probes, a.gallery), "different rules"),
    ]:
        for call in (fuse, compare):
            with pytest.raises(InputError, match=message):
                call(a, b)
    with pytest.raises(InputError, match="weight"):
        fuse(a, a, weight=1.5)


def test_compare_is_a_minus_b_in_any_row_order(messy):
    a = messy(0)
    b = Scores(a.matrix + np.random.default_rng(1).normal(size=(150, 50)), a.probes, a.gallery, exclude=a.exclude)
    table = compare(a, b, resamples=100)
    assert tuple(table["metric"]) == (*METRICS, "CMC")
    np.testing.assert_allclose(table["difference"], [a.value(metric) - b.value(metric) for metric in table["metric"]])
    np.testing.assert_allclose(compare(b, a, resamples=100)["low"], -table["high"], atol=1e-12)
    assert (compare(a, b, resamples=100, level=0.5)["low"] > table["low"])[:-2].all()
    by_camera = compare(a, shuffled(b), by="camera", resamples=100)
    alone = compare(*(s.select(s.probes["camera"] == 0) for s in (a, b)), resamples=100)
    pd.testing.assert_frame_equal(by_camera[by_camera["camera"] == 0].drop(columns="camera"), alone)


def test_only_a_model_against_itself_gives_an_interval_of_no_width():
    table = pd.DataFrame({"identity": range(3)})
    right, also_right, wrong = (Scores(scale * np.eye(3), table, table) for scale in (1, 2, -1))
    assert compare(right, right).iloc[0, 1:].tolist() == [0, 0, 0]
    assert compare(right, also_right)["low"][0] < 0 < compare(right, also_right)["high"][0]
    assert compare(right, wrong)["low"][0] < 0  # three people prove nothing


def with_ranks(ranks, *, people=40):
    """Scores in which every probe of a condition has the rank given for it."""
    probes = pd.DataFrame([(p, c) for c in ranks for p in range(people)], columns=["identity", "condition"])
    rows = [np.roll([0.5 - ranks[c], *range(-1, -50, -1)], p) for p, c in probes.itertuples(index=False)]
    scales = np.random.default_rng(0).uniform(0.9, 1.1, (len(rows), 1))  # so that people differ in AUC
    return Scores(rows * scales, probes, pd.DataFrame({"identity": range(50)}))


def judged(lcrim, nlcrim, fused, **options):
    models = [with_ranks(dict(zip(CONDITIONS, ranks, strict=False)), **options) for ranks in (lcrim, nlcrim, fused)]
    claims, parts = judge_claims(*models, resamples=0)
    return claims.set_index("claim")["verdict"], parts.set_index("part")


def test_claims_follow_the_data():
    claims, parts = judged([5, 30, 30, 45], [30, 15, 5, 15], [1, 1, 1, 40])
    assert claims.tolist() == ["supported", "supported", "contradicted", "supported", "contradicted"]
    assert parts.loc["fused > LCRIM, CMC, close range", "difference"] == pytest.approx(1 / 3)
    assert parts.loc["UAV > 370-600 m, CMC, mean of the models", "difference"] == pytest.approx(3 / 9)
    assert parts.loc["fused reaches 100%, rank-10, UAV", "verdict"] == "supported"
    assert parts.loc["fused > NLCRIM, rank-20, 100-300 m", "verdict"] == "undecided"
    assert parts.loc["the better single model > fused, ranks 1 and 10, 100-300 m", "verdict"] == "contradicted"

    claims, parts = judged([30, 30, 30, 1], [20, 12, 5, 5], [1, 20, 2, 1])
    assert claims.tolist()[1:] == ["contradicted", "contradicted", "contradicted", "supported"]
    assert parts.loc["fused reaches 100%, rank-10, UAV", "verdict"] == "contradicted"
    assert judged([5, 5, 1, 1], [5, 5, 30, 1], [1, 1, 15, 1])[1].loc[
        "the better single model > fused, ranks 1 and 10, 100-300 m", ["difference", "verdict"]
    ].tolist() == [1, "supported"]


def test_a_missing_condition_is_not_testable_and_a_few_people_decide_nothing():
    claims, _ = judged([5], [30], [1])
    assert claims.tolist() == ["supported", *["not testable"] * 4]
    assert set(judged([30] * 4, [30] * 4, [1] * 4, people=8)[1]["verdict"]) == {"undecided"}


@pytest.mark.parametrize(("code", "share"), [(-3.4e38, 0.002), (-9999, 0.3)])
def test_codes_for_failure_do_not_flatten_z_scores(code, share):
    rng, people = np.random.default_rng(0), pd.DataFrame({"identity": range(40)})
    good, poor = rng.normal(size=(2, 40, 40)) + [8 * np.eye(40), np.eye(40)]
    coded = (rng.random(good.shape) < share) & (np.eye(40) == 0)
    with pytest.warns(UserWarning, match=f"{coded.sum()} scores lie far"):
        scaled = standardised(Scores(np.where(coded, code, good / 100), people, people))
    np.testing.assert_allclose(
        scaled.matrix[~coded], (good[~coded] - good[~coded].mean()) / good[~coded].std(), atol=1e-5
    )
    assert fuse(scaled, standardised(Scores(poor, people, people))).value("rank-1") > 0.9
