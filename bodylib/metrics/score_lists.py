"""Lists of mated and non-mated scores. They say nothing of probes or people, so they support verification alone."""

from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.metrics import curves
from bodylib.metrics.evaluation import OPEN_SET, RANKING, Evaluation, parse
from bodylib.metrics.frozen import read_only
from bodylib.metrics.rounding import similarities
from bodylib.metrics.scores import Scores

HANDS = 1000
NO_PROBES = "lists of scores name no probes"


class _Dealt(Evaluation):
    """Scores dealt at random into hands, which are resampled in place of people, at a cost that no list can raise."""

    def __init__(self, mated: np.ndarray, non_mated: np.ndarray) -> None:
        hands, rng = min(len(mated), len(non_mated), HANDS), np.random.default_rng(0)
        self.people, self.mated, self.strangers = np.arange(hands), np.ones(hands, bool), np.zeros(hands, bool)
        self.mated_people, owner = len(mated), np.arange(len(mated)) % hands
        self.mates = self.scored_mates = np.bincount(owner)
        self.non_mates = np.bincount(np.arange(len(non_mated)) % hands)
        mated, others = rng.permutation(np.sort(mated)), rng.permutation(np.sort(non_mated))
        block = np.pad(others, (0, -len(others) % hands), constant_values=-np.inf).reshape(-1, hands).T
        tallies = curves.tally(mated, owner, [(self.people, block)], self.non_mates)
        vars(self)["verification"] = read_only(tallies)  # where the cached property looks first

    def obstacle(self, metric: str) -> str:
        return NO_PROBES if parse(metric)[0] in (*RANKING, OPEN_SET) else super().obstacle(metric)


class ScoreLists(Scores):
    """Has `summary`, `value`, `roc` and `save`. Intervals take the scores to be independent of each other."""

    def __init__(self, mated: np.ndarray, non_mated: np.ndarray, *, distances: bool = False) -> None:
        both = similarities(np.concatenate([mated, non_mated])[None], mated, distances=distances)[0]
        self.mated, self.non_mated = np.split(both, [len(mated)])
        self.exclude = self.require = ()
        self.evaluation = _Dealt(self.mated, self.non_mated)

    def summary(self, by: str | None = None, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
        return super().summary(by, resamples, seed).assign(probes=np.nan, gallery=np.nan)

    def removed(self) -> dict[str, int]:
        return {}

    def save(self, path: str | Path) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, mated=self.mated, non_mated=self.non_mated)

    def __repr__(self) -> str:
        return f"{len(self.mated):,} mated and {len(self.non_mated):,} non-mated scores"

    def _unsupported(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError(f"Only summary, value, roc and save work here: {NO_PROBES}")

    probes = gallery = property(lambda _: pd.DataFrame())
    cmc = counts = select = replace = by_person = at_threshold = _unsupported
    matrix = ranks = source = property(_unsupported)
