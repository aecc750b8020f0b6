import numpy as np
import pytest

from bodylib.metrics import sources
from bodylib.metrics.bootstrap import draw, totals
from bodylib.metrics.counting import accepted

SCORES = {
    "spread": lambda rng, size: rng.normal(size=size),
    "tied": lambda rng, size: rng.integers(-2, 3, size) * 1.0,
    "constant": lambda rng, size: np.zeros(size),
    "far out": lambda rng, size: rng.choice([-3.4e38, 3.4e38, -np.inf, -0.0, *rng.normal(size=900)], size),
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-42,
}


def slowly(scores, thresholds):
    steps = [count for t in thresholds[::-1] for count in ((scores > t).sum(), (scores >= t).sum())]
    return [0, *steps, (scores > -np.inf).sum()]


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("count", [0, 1, 600])
def test_the_counts_are_their_slow_twins(kind, count):
    rng = np.random.default_rng(0)
    block, people = np.float32(SCORES[kind](rng, (6, 300))), np.array([0, 2, 2, 0, 2, 3])
    every = np.unique(rng.choice(block[block > -np.inf], count))
    sizes = 300 * np.bincount(people)
    pooled, personal = accepted([(people[:4], block[:4]), (people[4:], block[4:])], every, every[::7], sizes)
    assert pooled.tolist() == [slowly(block, every)]
    assert personal.tolist() == [slowly(block[people == person], every[::7]) for person in range(4)]


def test_the_size_of_a_block_changes_neither_the_draw_nor_its_totals(monkeypatch):
    whole, counts = draw(301, 9, seed=0), np.full((301, 2), 255, np.uint8)
    monkeypatch.setattr(sources, "BLOCK_PAIRS", 400)
    assert (draw(301, 9, seed=0) == whole).all() and (totals(whole, counts) == 301 * 255).all()
