"""What a model's training took, to stand beside its results."""

from dataclasses import dataclass, replace

import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The efforts of a model's stages add up."""

    people: int = 0  # of the training people; 0 if that is not known
    samples: int = 0  # pictures, counted each time that they are seen
    seconds: float = 0.0
    underfitted: bool = False

    @classmethod
    def of(cls, history: pd.DataFrame, *, people: int = 0, guessing: float = float("inf")) -> Effort:
        """From a training's history. It is underfitted if the kept epoch's loss is over half that of `guessing`."""
        loss = history.loc[history["chosen"], "training loss"].item()
        samples, seconds = int(history["samples"].sum()), float(history["seconds"].sum())
        return cls(people=int(people), samples=samples, seconds=seconds, underfitted=bool(loss > guessing / 2))

    def __add__(self, other: Effort) -> Effort:
        return Effort(
            people=max(self.people, other.people),
            samples=self.samples + other.samples,
            seconds=self.seconds + other.seconds,
            underfitted=self.underfitted or other.underfitted,
        )

    def cost(self) -> Effort:
        """Of a stage whose result was dropped, and so cannot have left the model underfitted."""
        return replace(self, underfitted=False)

    def cells(self) -> dict[str, str]:
        """For a row of a table."""
        return {
            "people": "–" if self.samples and not self.people else f"{self.people:,}",
            "samples seen": f"{self.samples:,}",
            "minutes": f"{self.seconds / 60:.1f}",
            "caution": "underfitted" if self.underfitted else "",
        }
