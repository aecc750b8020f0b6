"""A trial is a gallery and its probes under a protocol: the validation people's, or the test people's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.data.frames import every_nth_frame, spread_frames
from bodylib.data.splits import assign_splits, shuffled
from bodylib.errors import InputError
from bodylib.metrics import Scores, check_rules, templates
from bodylib.metrics.columns import flag, names, text
from bodylib.metrics.galleries import Galleries
from bodylib.metrics.pairs import BETWEEN, find_pairs


@dataclass(frozen=True)
class Trial:
    rows: pd.DataFrame  # a row a picture to embed
    protocol: Protocol

    @classmethod
    def of(cls, manifest: pd.DataFrame, protocol: Protocol, people: str, *, step: int = 6) -> Trial:
        """The "validation" or "test" people's trial. Templates take every `step`th frame of a clip."""
        prefix = {"validation": "validation ", "test": ""}[people]
        units = {f"{prefix}gallery": protocol.gallery, f"{prefix}probe": protocol.probe}
        sides = [(manifest[manifest["split"] == split], unit) for split, unit in units.items()]
        rows = pd.concat([side if unit == "image" else every_nth_frame(side, step=step) for side, unit in sides])
        return cls(rows.drop(columns="line").reset_index(drop=True), protocol)

    @classmethod
    def between(cls, probes: pd.DataFrame, gallery: pd.DataFrame, protocol: Protocol) -> Trial:
        rows = pd.concat([gallery.assign(split="gallery"), probes.assign(split="probe")], ignore_index=True)
        return cls(rows, protocol)

    def cache_key(self) -> tuple[Any, ...]:
        """What its scores depend on. Ids hold paths, so only which rows share a recording counts."""
        rules = self.protocol
        read = {"identity", "split", "distractor", "failed", *rules.exclude, *rules.require, rules.each}
        rows = self.rows.filter(read | ({"id", "recording"} if rules.draws else set()))  # draws go by name
        clips = pd.factorize(self.rows["recording"])[0]
        return rows.sort_index(axis=1), clips, replace(rules, name="", rows={}, enrolled=False)

    def of_pictures(self) -> Trial:
        """The same pictures and rules, with nothing pooled."""
        return Trial(self.rows, replace(self.protocol, gallery="image", probe="image"))

    def within(self, pairs: int) -> Trial | None:
        """With few enough frames of each clip to make no more pairs of pictures than this; None if one is too many."""
        pooled = np.where(self.probing, self.protocol.probe, self.protocol.gallery) != "image"
        clips, trial = self.rows[pooled], self
        longest = max(clips["recording"].value_counts(), default=1)
        while math.prod(map(len, trial.sides())) > pairs:
            if not (longest := longest * 3 // 4):
                return None
            kept = self.rows.index[~pooled].union(spread_frames(clips, count=longest, seed=0).index)
            trial = Trial(self.rows.loc[kept], self.protocol)
        return trial

    def sides(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The probes' rows and the gallery's."""
        return self.rows[self.probing], self.rows[~self.probing]

    @property
    def probing(self) -> np.ndarray:
        return self.rows["split"].astype(str).str.endswith("probe").to_numpy()

    def _templates(self, vectors: np.ndarray) -> Sequence:
        probe = self.probing
        probe_vectors, probes = templates(vectors[probe], self.rows[probe], unit=self.protocol.probe)
        gallery_vectors, gallery = templates(vectors[~probe], self.rows[~probe], unit=self.protocol.gallery)
        return probe_vectors, gallery_vectors, probes, gallery

    def _galleries(self, probes: pd.DataFrame, gallery: pd.DataFrame) -> Galleries | None:
        """The galleries of these templates that are searched apart, if the protocol has several."""
        rules, searched = self.protocol, {}
        if not (rules.each or rules.draws):
            return None
        if rules.each:
            ours, theirs = text(probes[rules.each]), text(gallery[rules.each])
            for table, values in ((probes, ours), (gallery, theirs)):
                if (unfit := (values == "") | (np.char.find(values, BETWEEN) >= 0)).any():
                    problem = f"is missing, varies within the template or holds {BETWEEN}"
                    raise InputError(f"Under {rules.name}, `{rules.each}` {problem}, for {names(table, unfit)}.")
            for value in np.unique(theirs):
                if (ours != value).any():
                    searched[f"{rules.each} {value}"] = np.flatnonzero(ours != value), np.flatnonzero(theirs == value)
        for draw in range(1, rules.draws + 1):
            order = pd.Index(gallery["id"]).get_indexer(pd.Index(shuffled(gallery["id"], draw, "draw")))
            stays = flag(gallery, "distractor")[order]  # each is an entry of its own, in every draw
            repeats = pd.DataFrame({"identity": text(gallery["identity"])[order], "stays": stays}).duplicated()
            searched[f"draw {draw}"] = np.arange(len(probes)), np.sort(order[stays | ~repeats.to_numpy()])
        if not searched:
            raise InputError(f"Under {rules.name}, the gallery has no {rules.each} but the probes' own.")
        return Galleries.of(searched, probes, gallery, [*rules.exclude, *rules.require])

    def check(self) -> dict[str, int]:
        """How many of a person's own pairs there are ("all"), how many each rule removes, and how many are "kept".

        Raises if the protocol leaves no probe a mate. It takes no model, so it can come before training.
        """
        *_, probes, gallery = self._templates(np.empty((len(self.rows), 0), np.float32))
        exclude, require = self.protocol.exclude, self.protocol.require
        if several := self._galleries(probes, gallery):
            probes, gallery = several.probes, several.gallery
        check_rules(probes, gallery, exclude=exclude, require=require)
        pairs = find_pairs(probes, gallery, exclude, require)
        if not pairs.kept.any():
            raise InputError(f"No probe has a mate in the gallery under protocol {self.protocol.name}.")
        counts = {"all": int((~pairs.absent).sum())}
        for rule, ignored in pairs.removed.items():
            kind, _, column = rule.partition("=")
            counts[f"{'the same' if kind == 'exclude' else 'another'} {column}"] = int(ignored.sum())
        return counts | {"kept": int(pairs.kept.sum())}

    def scores(self, vectors: np.ndarray, match: Callable[..., Scores] = Scores.from_embeddings) -> Scores:
        """Cosines, or another `match`, between the templates that `vectors` (rows, units) make."""
        rules = {"exclude": self.protocol.exclude, "require": self.protocol.require}
        left, right, probes, gallery = self._templates(vectors)
        if not (several := self._galleries(probes, gallery)):
            return match(left, right, probes, gallery, **rules)
        # Each gallery is matched alone, so that re-ranking sees no entries of another.
        matrix = several.matrix(lambda p, g: match(left[p], right[g], probes.iloc[p], gallery.iloc[g]).matrix)
        return Scores(matrix, several.probes, several.gallery, **rules)

    def best_scores(self, matrix: np.ndarray) -> Scores:
        """From scores of (probe pictures, gallery pictures): an entry's best, averaged over a probe's frames."""
        probe_rows, gallery_rows = self.sides()
        best, gallery = templates(matrix.T, gallery_rows, unit=self.protocol.gallery, best=True)
        pooled, probes = templates(best.T, probe_rows, unit=self.protocol.probe)
        if several := self._galleries(probes, gallery):
            matrix = several.matrix(lambda p, g: pooled[np.ix_(p, g)])
            pooled, probes, gallery = matrix, several.probes, several.gallery
        return Scores(pooled, probes, gallery, exclude=self.protocol.exclude, require=self.protocol.require)


def same_clothes(manifest: pd.DataFrame, people: str, *, step: int, seed: int) -> Trial | None:
    """The "validation" or "test" people's gallery recordings, half as probes; None unless each has one known outfit."""
    enrolled = manifest[manifest["split"] == {"validation": "validation gallery", "test": "gallery"}[people]]
    enrolled = enrolled[~enrolled["distractor"]].drop(columns="split")
    each = enrolled.groupby("identity")
    if "outfit" not in enrolled or (each["outfit"].nunique() != 1).any() or (each["recording"].nunique() < 2).all():
        return None
    return Trial.of(assign_splits(enrolled, Protocol(), test_share=1, seed=seed), Protocol(), "test", step=step)
