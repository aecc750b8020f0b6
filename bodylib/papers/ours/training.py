"""Fine-tuning a backbone to name people and, where some have been rated, to describe them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor, nn
from torch.nn import functional as F

from bodylib.cache.stages import Trained, load_crops, train
from bodylib.models.backbone import Trunk, seeded
from bodylib.models.network import Network
from bodylib.training.batches import person_batches
from bodylib.training.losses import word_loss
from bodylib.training.recipe import Recipe

WORDS = 3  # the weight of their loss


def labelled(rows: pd.DataFrame, rated: pd.DataFrame, ratings: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Both sets of rows, and float32 targets (rows, 1 + words): a class number, then ratings or NaN.

    `ratings` is people x words. Two manifests' people stay apart, whatever their names; but where the rated rows were
    drawn from the training rows, each person is one class.
    """
    both = pd.concat([rows, rated], ignore_index=True)
    is_rated = both.index >= len(rows)
    drawn = "line" in both and both.duplicated(["source", "line", "id", "identity"])[is_rated].any()
    classes = both.groupby("identity" if drawn else [is_rated, "identity"]).ngroup()
    words = np.vstack([np.full((len(rows), ratings.shape[1]), np.nan), ratings.loc[rated["identity"]]])
    return both, np.column_stack([classes, words]).astype(np.float32)


def joint_loss(output: Tensor, targets: Tensor) -> Tensor:
    """`output` (batch, people + words) are logits, then predicted ratings."""
    words = targets.shape[1] - 1
    logits, described = output.split([output.shape[1] - words, words], 1)
    naming = F.cross_entropy(logits, targets[:, 0].long(), label_smoothing=0.1)
    return naming + WORDS * word_loss(described, targets[:, 1:])


def guessing_loss(targets: np.ndarray) -> float:
    """The `joint_loss` of a network that knows nothing, as ratings are standardised."""
    return float(np.log(targets[:, 0].max() + 1)) + (WORDS if np.isfinite(targets[:, 1:]).any() else 0)


def with_head(trunk: Trunk, rows: pd.DataFrame, targets: np.ndarray, *, seed: int) -> Network:
    """The trunk under a linear layer, with an output for each of the `labelled` people and words."""
    model = Network(trunk, rows["identity"].groupby(targets[:, 0]).first())
    with seeded(seed):
        model.decoder = nn.Linear(trunk.features, len(model.labels) + targets.shape[1] - 1, bias=False)
        nn.init.normal_(model.decoder.weight, std=0.01)
    return model


def fine_tune(
    trunk: Trunk,
    rows: pd.DataFrame,
    targets: np.ndarray,
    *,
    size: Sequence[int],
    epoch_size: int,
    recipe: Recipe,
    **options: Any,
) -> Trained:
    """A copy of the trunk, `with_head`, learns from so many of the `labelled` pictures in each epoch."""
    model = with_head(trunk, rows, targets, seed=recipe.seed)
    batches = partial(person_batches, each=1, pictures=epoch_size)
    return train(model, load_crops(rows, size), targets, loss=joint_loss, batches=batches, recipe=recipe, **options)
