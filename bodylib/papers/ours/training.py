"""Our recipe as a set of ideas, each of which can be left out."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from timm.models import ResNet
from torch import Tensor
from torch.nn import functional as F

from bodylib.cache.stages import Trained, load_crops, train
from bodylib.errors import InputError, listing
from bodylib.models.backbone import Trunk
from bodylib.papers.ours.network import BodyNet, StripedTrunk
from bodylib.training.batches import person_batches
from bodylib.training.losses import triplet_loss, word_loss
from bodylib.training.recipe import Recipe

IDEAS = {
    "rated": "the rated people, as further people to name",
    "neck": "a BatchNorm neck",
    "triplet": "runs of four pictures a person, and a triplet loss",
    "stripes": "pooling in four stripes",
    "recolour": "shuffled colour channels",
    "stride": "a last stride of 1",
    "erase": "random erasing",
    "words": "the words as a second loss, on the rated people",
    "core": "starting from the linguistic core",
}
CHANGED_CLOTHES = ["rated", "words"]
SAME_CLOTHES = ["neck", "triplet", "stripes", "erase", "stride"]


def known(ideas: Collection[str]) -> list[str]:
    if unknown := sorted(set(ideas) - set(IDEAS)):
        raise InputError(f"Unknown ideas: {listing(unknown)}. There are: {listing(list(IDEAS), most=len(IDEAS))}.")
    return list(dict.fromkeys(ideas))


def usual_ideas(rows: pd.DataFrame, start: Trunk, *, pictures: int) -> list[str]:
    """Those that suit the training rows' outfits and the length of training; none if the outfits are not known."""
    if "outfit" not in rows or rows["outfit"].isna().all():
        return []
    if rows.groupby("identity")["outfit"].nunique().median() > 1:
        return CHANGED_CLOTHES
    possible = [idea for idea in SAME_CLOTHES if idea != "stride" or isinstance(start.net, ResNet)]
    return possible if pictures >= 100_000 else []


def lessons(
    ideas: Collection[str], rows: pd.DataFrame, rated: pd.DataFrame, ratings: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows to learn from, and float32 targets (rows, 1 + words): a class number, then ratings or NaN.

    `ratings` is people x words. The two manifests' people stay apart, whatever their names.
    """
    rated = rated if {"rated", "words"} & set(known(ideas)) else rated[:0]
    ratings = ratings if "words" in ideas else ratings[[]]
    both = pd.concat([rows, rated], ignore_index=True)
    classes = both.groupby([both.index >= len(rows), "identity"]).ngroup()
    words = np.vstack([np.full((len(rows), ratings.shape[1]), np.nan), ratings.loc[rated["identity"]]])
    return both, np.column_stack([classes, words]).astype(np.float32)


def joint_loss(output: tuple[Tensor, Tensor, Tensor], targets: Tensor, *, triplet: float, words: float) -> Tensor:
    """`targets` (batch, 1 + words) are a class number, then ratings or NaN."""
    (logits, described, units), people = output, targets[:, 0].long()
    naming = F.cross_entropy(logits, people, label_smoothing=0.1)
    return naming + triplet * triplet_loss(units, people) + words * word_loss(described, targets[:, 1:])


def train_ours(
    ideas: Collection[str],
    rows: pd.DataFrame,
    targets: np.ndarray,
    *,
    start: Trunk,
    size: Sequence[int],
    pictures: int,
    recipe: Recipe,
    **options: Any,
) -> Trained:
    """Train from the weights of `start`, on so many `pictures` in all of the `lessons`."""
    shape = {"stripes": 4 if "stripes" in ideas else 1, "last_stride": 1 if "stride" in ideas else 2}
    trunk = StripedTrunk(start.backbone, size=size, pretrained=False, **shape)
    trunk.load_state_dict(start.state_dict())
    people = rows["identity"].groupby(targets[:, 0]).first()
    return train(
        BodyNet(trunk, people, words=targets.shape[1] - 1, neck="neck" in ideas, seed=recipe.seed),
        load_crops(rows, size),
        targets,
        loss=partial(joint_loss, triplet=float("triplet" in ideas), words=3.0),
        batches=partial(person_batches, each=4 if "triplet" in ideas else 1, pictures=-(-pictures // recipe.epochs)),
        recipe=replace(recipe, recolour=0.8 * ("recolour" in ideas), erase=0.5 * ("erase" in ideas)),
        **options,
    )


def whitening_sample(targets: np.ndarray, *, seed: int, most: int = 6000) -> np.ndarray:
    """Row numbers, in runs of eight a person so that each person's spread shows."""
    size, generator = min(most, max(16, len(targets))), torch.Generator().manual_seed(seed)
    return person_batches(targets, size, generator, each=8, pictures=1)[0].unique().numpy()
