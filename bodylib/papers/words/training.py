"""The words paper's two trainings, as notebooks 02 and 03 run them and as the controls in 09 repeat them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from bodylib.cache.stages import Trained, load_crops, train
from bodylib.data.trials import Trial
from bodylib.models.backbone import Trunk
from bodylib.models.network import Network
from bodylib.papers.words.networks import IdentityNet
from bodylib.papers.words.validation import validate_identity, validate_words
from bodylib.training.losses import identity_loss, word_loss
from bodylib.training.recipe import Recipe


def train_core(
    model: Network,
    rows: dict[str, pd.DataFrame],
    targets: pd.DataFrame,
    *,
    size: Sequence[int],
    recipe: Recipe,
    **options: Any,
) -> Trained:
    """`rows` has the "train" people's pictures, and "validation" ones to choose an epoch. `targets`: people x words."""

    def examples(name: str) -> dict[str, Any]:
        return {"crops": load_crops(rows[name], size), "targets": targets.loc[rows[name]["identity"]].to_numpy()}

    validate = partial(validate_words, **examples("validation")) if recipe.choose_epoch else None
    return train(model, **examples("train"), loss=word_loss, recipe=recipe, validate=validate, **options)


def train_transfer(
    trunk: Trunk,
    rows: dict[str, pd.DataFrame],
    validation: Trial | None,
    *,
    size: Sequence[int],
    recipe: Recipe,
    **options: Any,
) -> Trained:
    """A fresh head on the trunk learns to name the people in `rows`, from "train" pictures.

    After each epoch, it is measured on any `validation` people, and on the "held-out" pictures.
    """
    classes, people = pd.factorize(rows["train"]["identity"], sort=True)
    validate = validation and partial(
        validate_identity,
        trial=validation,
        crops=load_crops(validation.rows, size),
        held_out=load_crops(rows["held-out"], size),
        classes=people.get_indexer(rows["held-out"]["identity"]),
    )
    model, crops = IdentityNet(trunk, people, seed=recipe.seed), load_crops(rows["train"], size)
    return train(model, crops, classes, loss=identity_loss, recipe=recipe, validate=validate, **options)
