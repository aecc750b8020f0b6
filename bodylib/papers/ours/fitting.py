"""Fitting a branch to a manifest's people."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from bodylib.cache.stages import crops_for, timed_embeddings
from bodylib.cache.store import stage
from bodylib.metrics import templates
from bodylib.metrics.columns import flag
from bodylib.models.saving import load_tensors, save_tensors
from bodylib.papers.ours.discriminants import Examples, fit_projection
from bodylib.papers.ours.network import PartNet
from bodylib.papers.ours.stripes import Stripes
from bodylib.training.effort import Effort
from bodylib.training.hardware import Hardware


class Fitted(NamedTuple):
    model: PartNet
    shrinkage: float
    effort: Effort


def occasion(rows: pd.DataFrame) -> str:
    """The column across which people must be matched: the first that varies within most of them."""
    for column in rows.filter(["outfit", "camera", "view", "session"]):
        if (rows.groupby("identity")[column].nunique() > 1).mean() > 0.5:
            return column
    return "id"


def fit_branch(
    stripes: Stripes,
    rows: pd.DataFrame,
    hardware: Hardware,
    *,
    size: Sequence[int] | None = None,
    stretch: bool = False,
    validation: pd.DataFrame | None = None,
) -> Fitted:
    """An LDA for each part, from the mean features of the recordings in `rows`, and the parts' weights.

    The weights come from folds of those people. If the backbone has trained on them, folds would flatter it: give the
    `validation` people's rows. `size` is that of the model's pictures, if it is not the branch's own.
    """
    model, examples, effort = PartNet([stripes], size=size or stripes.size, stretch=stretch).eval(), [], Effort()
    for table in [rows] if validation is None else [rows, validation]:
        features, seconds = timed_embeddings(stripes, crops_for(model, table), hardware)
        examples.append(_examples(features, table))
        effort += Effort(seconds=seconds)
    folder = stage(_write_projection, examples=examples, widths=model.encoder.widths)
    tensors, facts = load_tensors(folder / "projection.safetensors")
    model.encoder.load_state_dict(tensors)
    effort += Effort(people=rows["identity"].nunique(), samples=len(rows), seconds=facts["seconds"])
    return Fitted(model, facts["shrinkage"], effort)


def _examples(features: np.ndarray, rows: pd.DataFrame) -> Examples:
    """A clip is matched by its mean, so LDA must learn how means vary, not frames."""
    several = (rows.groupby("identity")["recording"].nunique() > 1).any()
    features, table = templates(features, rows, unit="clip" if several else "image")
    sound = ~flag(table, "failed")
    people = pd.factorize(table["identity"][sound], sort=True)[0]
    occasions = pd.factorize(table[occasion(table)][sound])[0]
    return Examples(*map(torch.tensor, (features[sound], people, occasions)))


def _write_projection(folder: Path, *, examples: list[Examples], widths: list[int]) -> None:
    started, (taught, *checked) = time.perf_counter(), examples
    projection, shrinkage = fit_projection(taught, widths, checked[0] if checked else None)
    facts = {"shrinkage": shrinkage, "seconds": time.perf_counter() - started}
    save_tensors(folder / "projection.safetensors", projection.state_dict(), facts)
