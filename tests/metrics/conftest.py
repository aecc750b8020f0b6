import numpy as np
import pandas as pd
import pytest

from bodylib.metrics import Scores, sources


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of a few rows, so that small matrices cross block boundaries."""
    monkeypatch.setattr(sources, "BLOCK_PAIRS", 200)


@pytest.fixture
def messy():
    """Scores with strangers, distractors, ignored mates and failures, and with ties if `levels` is given."""

    def make(seed, *, levels=None, probes=150, gallery=50, failures=True):
        rng = np.random.default_rng(seed)

        def table(size, people, prefix):
            columns = {"identity": rng.integers(people, size=size).astype(str), "camera": rng.integers(3, size=size)}
            columns["id"] = [f"{prefix}{i}" for i in range(size)]
            columns["distractor"] = rng.random(size) < 0.1
            return pd.DataFrame(columns | {"failed": (rng.random(size) < 0.08) & failures})

        left, right = table(probes, 30, "p"), table(gallery, 20, "g")
        same = left["identity"].to_numpy()[:, None] == right["identity"].to_numpy()
        matrix = rng.normal(size=same.shape) + 1.5 * same
        matrix = np.round(matrix * levels) / levels if levels else matrix
        matrix[left["failed"]] = matrix[:, right["failed"]] = np.nan
        return Scores(matrix, left, right, exclude=["camera"])

    return make
