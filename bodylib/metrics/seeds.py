"""Several trainings of each method, on one set of test people."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bodylib.metrics.bootstrap import draw, interval
from bodylib.metrics.fusion import aligned
from bodylib.metrics.scores import Scores


def over_seeds(
    methods: dict[str, Sequence[Scores]], baseline: str, metrics: Sequence[str], *, resamples: int
) -> pd.DataFrame:
    """Rows of method, metric, seeds, mean, deviation, and the mean's difference from the baseline's with low and high.

    The deviation is the sample standard deviation over the seeds. The interval resamples people, the same ones for
    every training, so it takes these trainings as given.
    """
    first, rows = methods[baseline][0], []
    weights = draw(len(first.evaluation.people), resamples, 0)
    works = {name: [aligned(first, scores).evaluation for scores in each] for name, each in methods.items()}
    for metric in metrics:
        values = {name: pd.Series([work.value(metric) for work in each]) for name, each in works.items()}
        drawn = {name: np.mean([work.resampled(metric, weights) for work in each], 0) for name, each in works.items()}
        for name, own in values.items():
            gap = own.mean() - values[baseline].mean()
            ends = interval(gap, drawn[name] - drawn[baseline], first.evaluation.mated_people, lowest=-1)
            rows.append(
                (name, metric, len(own), own.mean(), own.std(), *([np.nan] * 3 if name == baseline else [gap, *ends]))
            )
    return pd.DataFrame(rows, columns=["method", "metric", "seeds", "mean", "deviation", "difference", "low", "high"])
