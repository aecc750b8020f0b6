import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from bodylib import Scores
from bodylib.views.curves import cmc_figure, open_set_figure, roc_figure, trend_figure


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("draw", [cmc_figure, roc_figure, open_set_figure])
@pytest.mark.parametrize(("resamples", "bands"), [(0, 0), (20, 1)])
def test_a_curve_has_a_band_only_with_resamples(draw, resamples, bands):
    probes = pd.DataFrame({"identity": np.arange(40) % 10, "condition": ["near"] * 20 + ["far"] * 20})
    scores = Scores(np.random.default_rng(0).random((40, 7)), probes, pd.DataFrame({"identity": range(7)}))
    for axes in draw({"a": scores}, "", resamples=resamples).axes:
        assert len(axes.lines[0].get_xdata()) > 1 and len(axes.collections) == bands


def test_a_cmcs_band_never_falls_as_it_reaches_100_percent():
    people = pd.DataFrame({"identity": range(20)})
    matrix = np.eye(20).repeat(10, axis=0)
    matrix[0, 1] = 2  # the one miss at rank 1
    scores = Scores(matrix, people.loc[people.index.repeat(10)], people)
    assert scores.cmc(200)["low"][1] < scores.cmc(200)["low"][0]
    (axes,) = cmc_figure({"a": scores}, "", resamples=200).axes
    edge = pd.DataFrame(axes.collections[0].get_paths()[0].vertices).groupby(0)[1].min()
    assert edge.is_monotonic_increasing and edge[1] == pytest.approx(scores.cmc(200)["low"][0])


@pytest.mark.parametrize("ends", [{}, {"low": np.nan, "high": np.nan}])
def test_a_trend_needs_no_intervals_and_gives_each_model_a_colour(ends):
    sweep = pd.DataFrame({"model": list("aabb"), "frames": [1, 2, 1, 2], "value": 0.5, "metric": "mAP", "chance": 0.1})
    (axes,) = trend_figure(sweep.assign(**ends), "frames", "frames", "").axes
    assert not any(len(path.vertices) for band in axes.collections for path in band.get_paths())
    assert axes.lines[0].get_color() != axes.lines[1].get_color()
