"""Linear discriminant analysis (LDA) for each part, and the parts' weights."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional as F

from bodylib.papers.ours.network import DIRECTIONS, Projection

SHRINKAGES = (0.02, 0.3)
NOISE = 0.3  # a direction is halved in variance where people differ by this much, as in PLDA
PAIRED = 600  # recordings in a fold, at most


class Examples(NamedTuple):
    """Features (count, units), with class numbers (count,). Only pairs from different `occasions` are compared."""

    features: Tensor
    people: Tensor
    occasions: Tensor

    def select(self, rows: Tensor | slice) -> Examples:
        return Examples(self.features[rows], self.people[rows], self.occasions[rows])


def lda(vectors: ArrayLike, classes: ArrayLike, *, shrinkage: float) -> tuple[Tensor, Tensor]:
    """A centre (units,) and a matrix (units, DIRECTIONS), whose columns are zero where there are too few people.

    The covariance within people is moved by `shrinkage` towards a multiple of the identity, and divided out. The
    directions in which people then differ most are kept, and those in which they differ little are played down.
    """
    features, people = torch.as_tensor(vectors).float(), torch.as_tensor(classes).unique(return_inverse=True)[1]
    eye = torch.eye(features.shape[1])
    sums = features.new_zeros(int(people.max()) + 1, features.shape[1]).index_add_(0, people, features)
    means = sums / people.bincount()[:, None]
    deviations = features - means[people]
    within = deviations.T @ deviations / len(features)
    spread = within.diagonal().mean()
    if spread <= 1e-9 * features.square().mean():  # a part that is painted out varies by rounding alone
        return features.mean(0), torch.zeros(features.shape[1], DIRECTIONS)
    factor = torch.linalg.cholesky((1 - shrinkage) * within + shrinkage * spread * eye)
    whitening = torch.linalg.solve_triangular(factor, eye, upper=False).T
    _, lengths, axes = torch.linalg.svd((means - means.mean(0)) @ whitening, full_matrices=False)
    between = lengths[:DIRECTIONS].square() / len(means)
    matrix = whitening @ axes[:DIRECTIONS].T * (between / (between + NOISE)).sqrt()
    return features.mean(0), F.pad(matrix, (0, DIRECTIONS - matrix.shape[1]))


def project(taught: Examples, widths: Sequence[int], *, shrinkage: float) -> Projection:
    """An LDA for each part, with equal weights."""
    projection = Projection(widths).requires_grad_(False)
    for linear, part in zip(projection.maps, taught.features.split(list(widths), 1), strict=True):
        centre, matrix = lda(part, taught.people, shrinkage=shrinkage)
        linear.load_state_dict({"weight": matrix.T, "bias": -centre @ matrix})
    return projection


def pair_loss(scores: Tensor, checked: Examples) -> Tensor:
    """From (count, count): the mean cross entropy of finding a mate among a probe's strangers."""
    apart, same = checked.occasions[:, None] != checked.occasions, checked.people[:, None] == checked.people
    strangers = scores.masked_fill(same | ~apart, -1e4).logsumexp(1, keepdim=True)
    losses = F.softplus(strangers - scores)[same & apart]
    return losses.sum() / max(len(losses), 1)


def part_weights(folds: Sequence[tuple[Projection, Examples]]) -> tuple[Tensor, float]:
    """The weights, which add up to 1, that best match people whom each projection never saw; and their loss."""
    cosines = []
    for projection, checked in folds:
        parts = F.normalize(projection(checked.features).unflatten(1, (-1, DIRECTIONS)), dim=2)
        cosines.append(torch.einsum("apd,bpd->abp", parts, parts).contiguous())
    logs = torch.full([cosines[0].shape[2]], -1.0, requires_grad=True)
    optimiser = torch.optim.LBFGS([logs], max_iter=30, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        weights = logs.clamp(max=5).exp()
        each = [pair_loss(pairs @ weights, checked) for pairs, (_, checked) in zip(cosines, folds, strict=True)]
        total = torch.stack(each).mean() + 1e-4 * weights.square().sum()  # or people who never err give no optimum
        total.backward()
        return total

    optimiser.step(loss)
    return logs.detach().clamp(max=5).softmax(0), loss().item()


def fit_projection(taught: Examples, widths: Sequence[int], checked: Examples | None) -> tuple[Projection, float]:
    """With its shrinkage. That and the weights are chosen on the `checked` people, or else over three folds."""
    if checked is None:
        count = min(3, len(taught.people.unique()) // 2)
        folds = [(taught.people % count != fold, taught.people % count == fold) for fold in range(count)]
        splits = [(taught.select(rest), taught.select(own)) for rest, own in folds] if count > 1 else [(taught, taught)]
    else:
        splits = [(taught, checked)]
    # Whole people stay, so that each keeps their mates.
    splits = [(rest, own.select(own.people.argsort(stable=True)[:PAIRED])) for rest, own in splits]
    found = {
        shrinkage: part_weights([(project(rest, widths, shrinkage=shrinkage), own) for rest, own in splits])
        for shrinkage in SHRINKAGES
    }
    best = min(found, key=lambda shrinkage: found[shrinkage][1])
    projection = project(taught, widths, shrinkage=best)
    projection.weights = found[best][0]
    return projection, best
