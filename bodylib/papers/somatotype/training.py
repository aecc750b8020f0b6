"""The somatotype paper's two networks as notebooks 06 to 08 train and score them. Each takes rows of a manifest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bodylib.cache.stages import Trained, crops_for, embeddings, is_pairwise, train
from bodylib.errors import listing
from bodylib.metrics import Scores, templates
from bodylib.metrics.decisions import log_odds
from bodylib.models.backbone import Trunk
from bodylib.models.network import Network
from bodylib.papers.somatotype.networks import Classifier, Siamese
from bodylib.papers.somatotype.trials import enrolled_trial, part
from bodylib.training.batches import pair_batches
from bodylib.training.effort import Effort
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware
from bodylib.training.losses import identity_loss, pair_loss
from bodylib.training.recipe import Recipe


def paper_recipe(**settings: Any) -> Recipe:
    """The paper neither augments nor validates: all layers learn, and the last epoch's weights are kept."""
    return Recipe(augment=False, choose_epoch=False, **settings)


def vectors(model: Network, rows: pd.DataFrame, hardware: Hardware) -> np.ndarray:
    """The rows' embeddings. The last layer plays no part, so classifiers that differ in it alone share them."""
    return embeddings(model.part("trunk", "encoder"), crops_for(model, rows), hardware)


def train_inception(
    rows: pd.DataFrame,
    trunk: Trunk,
    *,
    size: Sequence[int],
    head_only: bool,
    recipe: Recipe,
    hardware: Hardware,
    **options: Any,
) -> Trained:
    """A class for each person among the training rows."""
    taught = part(rows, "train")
    classes, people = pd.factorize(taught["identity"], sort=True)
    model = Classifier(trunk, people, size=size, seed=recipe.seed)
    inputs = vectors(model, taught, hardware) if head_only else crops_for(model, taught)
    return train(model, inputs, classes, loss=identity_loss, recipe=recipe, hardware=hardware, **options)


def train_siamese(rows: pd.DataFrame, *, size: Sequence[int], recipe: Recipe, **options: Any) -> Trained:
    taught, model = part(rows, "train"), Siamese(size=size, seed=recipe.seed)
    crops, people = crops_for(model, taught), pd.factorize(taught["identity"], sort=True)[0]
    return train(model, crops, people, loss=pair_loss, batches=pair_batches, recipe=recipe, **options)


def effort(trained: Trained, rows: pd.DataFrame) -> Effort:
    """Of either network's training on these rows."""
    people = part(rows, "train")["identity"].nunique()
    choices = 2 if is_pairwise(trained.model) else people
    return Effort.of(trained.history, people=people, guessing=np.log(choices))


def underfitted(network: str, trained: dict[str, Trained], splits: dict[str, pd.DataFrame]) -> str:
    """A sentence naming the trainings that have not fitted their split, or "" if there are none."""
    names = listing([name for name in trained if effort(trained[name], splits[name]).underfitted], most=len(trained))
    return names and f"{network} is underfitted, with a last loss over half that of guessing, under: {names}."


def class_scores(model: Network, probes: pd.DataFrame, hardware: Hardware) -> Scores:
    """The log-odds of the classifier's confidence in each person that it knows."""
    logits = embed(model.part("decoder"), vectors(model, probes, hardware), hardware, layer="output")
    people = pd.DataFrame({"identity": model.labels, "id": model.labels})
    return Scores(*templates(log_odds(logits), probes, unit="image"), people)


def untrained_scores(trunk: Trunk, rows: pd.DataFrame, *, size: Sequence[int], hardware: Hardware) -> Scores:
    """The baseline of an enrolled split: the cosine of a probe's features with the mean of each person's."""
    model = Classifier(trunk, ["anyone"], size=size)
    sides = [vectors(model, part(rows, split), hardware) for split in ("train", "probe")]
    return enrolled_trial(rows, "probe").scores(np.vstack(sides))
