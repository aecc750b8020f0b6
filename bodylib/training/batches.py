"""An epoch's batches, as row numbers. `targets` has a row for each picture."""

import math

import numpy as np
import torch
from torch import Tensor

from bodylib.errors import InputError


def _cut(order: Tensor, batch: int) -> list[Tensor]:
    """Batches of nearly equal size: a last batch of one picture would upset BatchNorm."""
    steps = math.ceil(len(order) / batch)
    return [order[step * len(order) // steps : (step + 1) * len(order) // steps] for step in range(steps)]


def picture_batches(targets: np.ndarray, batch: int, generator: torch.Generator) -> list[Tensor]:
    """Every picture once."""
    return _cut(torch.randperm(len(targets), generator=generator), batch)


def pair_batches(targets: np.ndarray, batch: int, generator: torch.Generator) -> list[Tensor]:
    """Every picture once in a batch's first half, with another of its person at the same place in the second.

    `pair_loss` finds each a non-mate in that second half too, so `batch` pictures make `batch` pairs.
    Someone with a single picture has no mated pair, and is left out.
    """
    people = torch.tensor(targets)
    mate = torch.empty(len(people), dtype=torch.long)
    for own in _by_person(people, generator):
        mate[own] = own.roll(1)
    anchors = torch.randperm(len(people), generator=generator)
    anchors = anchors[mate[anchors] != anchors]
    if len(people[anchors].unique()) < 2 or batch < 4:
        raise InputError("Pairs need two people with two training pictures each, and batches of four or more.")
    return [torch.cat([first, mate[first]]) for first in _cut(anchors, batch // 2)]


def person_batches(
    targets: np.ndarray, batch: int, generator: torch.Generator, *, each: int, pictures: int
) -> list[Tensor]:
    """About so many `pictures`, in runs of `each` of one person. `targets[:, 0]` are the people.

    Every picture comes before any comes again, except that a person's last run is filled up with their first pictures.
    """
    if batch < 2 * each:
        raise InputError(f"A batch needs two runs of {each} pictures, so {batch} is too small.")
    people, batch = torch.tensor(targets[:, 0]), batch - batch % each
    wanted, passes = batch * math.ceil(pictures / batch), list[Tensor]()
    while sum(map(len, passes)) < wanted:
        filled = [own.repeat(each)[: each * math.ceil(len(own) / each)] for own in _by_person(people, generator)]
        runs = torch.cat(filled).view(-1, each)
        passes.append(runs[torch.randperm(len(runs), generator=generator)].flatten())
    return list(torch.cat(passes)[:wanted].split(batch))


def _by_person(people: Tensor, generator: torch.Generator) -> list[Tensor]:
    """Each person's rows, shuffled."""
    order = torch.randperm(len(people), generator=generator)
    order = order[people[order].argsort(stable=True)]
    return list(order.split(people[order].unique_consecutive(return_counts=True)[1].tolist()))
