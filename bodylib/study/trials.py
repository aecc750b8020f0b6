"""A trial is a gallery and its probes under a protocol: the validation people's, or the test people's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.data.frames import every_nth_frame
from bodylib.metrics import Scores, check_rules, templates


@dataclass(frozen=True)
class Trial:
    rows: pd.DataFrame  # a row a picture to embed
    protocol: Protocol

    @classmethod
    def of(cls, manifest: pd.DataFrame, protocol: Protocol, people: str, *, step: int = 6) -> "Trial":
        """The "validation" or "test" people's trial. Templates take every `step`th frame of a clip."""
        prefix = {"validation": "validation ", "test": ""}[people]
        units = {f"{prefix}gallery": protocol.gallery, f"{prefix}probe": protocol.probe}
        sides = [(manifest[manifest["split"] == split], unit) for split, unit in units.items()]
        rows = pd.concat([side if unit == "image" else every_nth_frame(side, step=step) for side, unit in sides])
        return cls(rows.drop(columns="line").reset_index(drop=True), protocol)

    def _templates(self, vectors: np.ndarray) -> Sequence:
        probe = self.rows["split"].astype(str).str.endswith("probe").to_numpy()
        probe_vectors, probes = templates(vectors[probe], self.rows[probe], unit=self.protocol.probe)
        gallery_vectors, gallery = templates(vectors[~probe], self.rows[~probe], unit=self.protocol.gallery)
        return probe_vectors, gallery_vectors, probes, gallery

    def check(self) -> None:
        """Raise if the protocol leaves no probe a mate. It takes no model, so it can come before training."""
        *_, probes, gallery = self._templates(np.empty((len(self.rows), 0), np.float32))
        check_rules(probes, gallery, exclude=self.protocol.exclude, require=self.protocol.require)

    def scores(self, vectors: np.ndarray) -> Scores:
        """Cosines between the templates that `vectors` (rows, units) make."""
        rules = {"exclude": self.protocol.exclude, "require": self.protocol.require}
        return Scores.from_embeddings(*self._templates(vectors), **rules)
