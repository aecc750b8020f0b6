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


@pytest.mark.parametrize("ends", [{}, {"low": np.nan, "high": np.nan}])
def test_a_trend_needs_no_intervals_and_gives_each_model_a_colour(ends):
    sweep = pd.DataFrame({"model": list("aabb"), "frames": [1, 2, 1, 2], "value": 0.5, "metric": "mAP", "chance": 0.1})
    (axes,) = trend_figure(sweep.assign(**ends), "frames", "frames", "").axes
    assert not any(len(path.vertices) for band in axes.collections for path in band.get_paths())
    assert axes.lines[0].get_color() != axes.lines[1].get_color()
