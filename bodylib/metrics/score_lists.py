"""Lists of mated and non-mated scores. They hold no whole searches, so they support verification alone."""

from collections.abc import Mapping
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
NO_PROBES = "lists of scores have no probes that met a whole gallery"


class _Dealt(Evaluation):
    """Scores in hands, which are resampled: a hand a person, or else dealt at random into a bounded number."""

    def __init__(self, mated: np.ndarray, non_mated: np.ndarray, people: np.ndarray | None) -> None:
        mated, scored = np.where(np.isnan(mated), -np.inf, mated), ~np.isnan(non_mated)
        others = non_mated[scored]
        if people is None:
            hands, rng = min(len(mated), len(others), HANDS), np.random.default_rng(0)
            owner, other_owner = np.arange(len(mated)) % hands, np.arange(len(others)) % hands
            mated, others = rng.permutation(np.sort(mated)), rng.permutation(np.sort(others))
            self.mated_people = len(mated)
        else:
            hands, owner, other_owner = people.max() + 1, people[: len(mated)], people[len(mated) :][scored]
            self.mated_people = len(np.unique(owner))
        self.mates, self.scored_mates, self.non_mates = (
            np.bincount(which, minlength=hands) for which in (owner, owner[mated > -np.inf], other_owner)
        )
        self.people, self.mated, self.strangers = np.arange(hands), self.mates > 0, np.zeros(hands, bool)
        rows = np.split(others[np.argsort(other_owner, kind="stable")], self.non_mates.cumsum()[:-1])
        # Hands of one size make one block.
        alike = (np.flatnonzero(self.non_mates == size) for size in np.unique(self.non_mates))
        blocks = ((group, np.stack([rows[hand] for hand in group])) for group in alike)
        tallies = curves.tally(mated, owner, blocks, self.non_mates)
        vars(self)["verification"] = read_only(tallies)  # where the cached property looks first

    def obstacle(self, metric: str) -> str:
        return NO_PROBES if parse(metric)[0] in (*RANKING, OPEN_SET) else super().obstacle(metric)


class ScoreLists(Scores):
    """Has `summary`, `value`, `roc` and `save`. NaN is a failure: rejected if it is mated, and otherwise left out.

    `people` numbers the probe's person from 0, for each mated score and then each non-mated one. Without it, intervals
    take the scores to be independent. `removed` has the counts of the rules that were applied to the lists.
    """

    def __init__(
        self,
        mated: np.ndarray,
        non_mated: np.ndarray,
        *,
        distances: bool = False,
        people: np.ndarray | None = None,
        removed: Mapping[str, int] | None = None,
    ) -> None:
        if np.isnan(mated).all() or np.isnan(non_mated).all():
            raise InputError("there must be both mated and non-mated scores")
        both = similarities(np.concatenate([mated, non_mated])[None], mated, distances=distances)[0]
        self.mated, self.non_mated = np.split(both, [len(mated)])
        self.exclude = self.require = ()
        self.people, self._removed = people, dict(removed or {})
        self.evaluation = _Dealt(self.mated, self.non_mated, people)

    def summary(self, by: str | None = None, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
        return super().summary(by, resamples, seed).assign(probes=np.nan, gallery=np.nan)

    def removed(self) -> dict[str, int]:
        return dict(self._removed)

    def save(self, path: str | Path) -> None:
        people: dict[str, Any] = {} if self.people is None else {"people": self.people}
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, mated=self.mated, non_mated=self.non_mated, **people)

    def __repr__(self) -> str:
        sizes = f"{len(self.mated):,} mated and {len(self.non_mated):,} non-mated scores"
        failed = np.isnan(self.mated).sum() + np.isnan(self.non_mated).sum()
        return f"{sizes}, of which {failed:,} failed" if failed else sizes

    def _unsupported(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError(f"Only summary, value, roc and save work here: {NO_PROBES}")

    probes = gallery = property(lambda _: pd.DataFrame())
    cmc = counts = select = replace = by_person = at_threshold = _unsupported
    matrix = ranks = source = property(_unsupported)
