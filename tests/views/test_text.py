import pandas as pd
import pytest

from bodylib.errors import InputError
from bodylib.views.text import metric_table

RESULTS = pd.DataFrame({"protocol": ["changed", "general"], "value": [0.213, 0.562], "chance": [0.01, 0.02]})
RESULTS = RESULTS.assign(model="a", condition="all", metric="rank-1", low=None, high=None)


def test_two_results_never_share_a_cell():
    with pytest.raises(InputError, match=r"one cell \(all, a, rank-1\)"):
        metric_table(RESULTS)
    assert list(metric_table(RESULTS, by="protocol")["rank-1"]) == ["21.3", "1.0", "56.2", "2.0"]


def test_models_on_different_galleries_each_keep_their_chance():
    assert metric_table(RESULTS.assign(model=["a", "b"])).loc[("all", "chance"), "rank-1"] == "1.0 / 2.0"
