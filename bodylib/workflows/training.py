"""Training any model with any loss on a manifest."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from bodylib.cache.stages import crops_for, train_in_place
from bodylib.data.cards import protocol_of
from bodylib.data.checks import check_data
from bodylib.data.frames import spread_frames
from bodylib.errors import InputError, listing
from bodylib.models.backbone import seeded
from bodylib.models.saving import size_of
from bodylib.training.batches import person_batches
from bodylib.training.embedding import embed
from bodylib.training.hardware import choose_hardware
from bodylib.training.losses import ClassifierLoss, LabelledLoss
from bodylib.training.recipe import Recipe
from bodylib.video.recordings import to_pictures
from bodylib.workflows.inputs import TEST_SHARE, Manifest, mark_trained, split_manifest

DEFAULTS: dict[str, Any] = {
    "epochs": 10,
    "rate": 3e-4,
    "optimiser": "adamw",
    "schedule": "cosine",
    "degrees": 0.0,
    "shift": 0.04,
}


def train_model(
    model: nn.Module,
    manifest: Manifest,
    *,
    loss: Callable[..., Any] | None = None,
    size: Sequence[int] | None = None,
    columns: Sequence[str] = (),
    per_person: int = 4,
    frames: int = 5,
    test_share: float = TEST_SHARE,
    history: str | Path | None = None,
    device: str = "auto",
    amp: bool = True,
    **recipe: Any,
) -> Any:
    """Train `model`, and `loss` if it has weights, in place on the manifest's training split. Returns the model.

    The model takes floats from 0 to 1, (batch, 3, height, width). `loss(embeddings, people)` is also given each of the
    `columns` by name, as class numbers. Cross entropy, the default, gets a linear classifier if it needs one.
    Batches hold `per_person` pictures of each person, and a clip gives `frames`. `recipe` are the settings of `Recipe`,
    and `history` is a CSV file that gains a row with each epoch. The last epoch is kept.
    """
    known = [field.name for field in fields(Recipe) if field.name not in ("choose_epoch", "patience")]
    if unknown := sorted(recipe.keys() - known):
        raise InputError(f"train_model has no setting {listing(unknown)}. A recipe has: {listing(known, most=20)}.")
    settings, size = Recipe(**DEFAULTS | recipe, choose_epoch=False), size_of(model, size)
    hardware, table = choose_hardware(device, amp=amp), split_manifest(manifest, test_share=test_share)
    protocol = protocol_of(table.attrs["card"])
    check_data(table := protocol.select(table), protocol, tested=False)
    rows = table[(table["split"] == "train") & ~table["distractor"]]
    if rows["identity"].nunique() < 2:
        raise InputError("Training needs two or more people whose split is train.")
    rows = to_pictures(rows, frames=frames, seed=settings.seed, device=device)
    rows = spread_frames(rows, count=frames, seed=settings.seed)

    crops, targets = crops_for(model, rows, size), _classes(rows, columns)
    units = embed(model, crops[:2], hardware).shape[1]  # which also tries the model out
    loss = nn.CrossEntropyLoss(label_smoothing=0.1) if loss is None else loss
    if isinstance(loss, nn.CrossEntropyLoss):
        with seeded(settings.seed):
            loss = ClassifierLoss(loss, units, rows["identity"].nunique())
    batches = partial(person_batches, each=per_person, pictures=len(rows))
    options = {"batches": batches, "recipe": settings, "hardware": hardware, "layer": "embedding"}
    train_in_place(model, crops, targets, loss=LabelledLoss(loss, columns), history=history, **options)
    mark_trained(model, rows, size)
    return model


def _classes(rows: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """(rows, 1 + columns): each row's person and its other labels, numbered from 0 in sorted order."""
    if isinstance(columns, str) or set(columns) - set(rows):
        raise InputError(f"columns is a list from {listing(list(rows), most=30)}, not {columns!r}.")
    classes = []
    for column in ["identity", *columns]:
        if len(blank := rows[rows[column].isna()]):
            raise InputError(f"{blank['source'].iloc[0]}, row {listing(list(blank['line']))}: {column} is empty.")
        local = column in ("outfit", "clip")  # two people's outfit 1 are not the same clothes
        classes.append(rows.groupby(["identity", column] if local else column).ngroup())
    return np.column_stack(classes)
