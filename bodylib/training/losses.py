"""What the networks minimise."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class LabelledLoss(nn.Module):
    """Calls `loss(output, people, column=classes...)`, from targets (batch, 1 + columns)."""

    def __init__(self, loss: Callable[..., Tensor], columns: Sequence[str]) -> None:
        super().__init__()
        self.loss, self.columns = loss, list(columns)

    def forward(self, output: Tensor, targets: Tensor) -> Tensor:
        people, *labels = targets.T.contiguous()
        return self.loss(output, people, **dict(zip(self.columns, labels, strict=True)))


class ClassifierLoss(nn.Module):
    """A loss on logits. Unless the model gives one for each person, a linear layer makes them from its embedding."""

    def __init__(self, loss: nn.Module, units: int, people: int) -> None:
        super().__init__()
        self.loss, self.classifier = loss, nn.Linear(units, people)

    def forward(self, output: Tensor, people: Tensor) -> Tensor:
        are_logits = output.shape[1] == self.classifier.out_features
        return self.loss(output if are_logits else self.classifier(output), people)


def word_loss(output: Tensor, ratings: Tensor) -> Tensor:
    """Mean squared error over (batch, words), skipping the words that nobody rated a person on (NaN)."""
    rated = ~ratings.isnan()
    return ((output - ratings.nan_to_num()) * rated).square().sum() / rated.sum().clamp(min=1)


def identity_loss(output: Tensor, people: Tensor) -> Tensor:
    """Cross entropy of logits (batch, people) against class numbers (batch,)."""
    return F.cross_entropy(output, people)


def pair_loss(logits: Tensor, people: Tensor) -> Tensor:
    """Binary cross entropy over one mated and one non-mated pair for each row of logits (half, half).

    `people` (2 * half,) are those of `pair_batches`, so the diagonal is mated. A row's non-mate is the next
    picture along that shows someone else.
    """
    first, second = people.chunk(2)
    rows = torch.arange(len(first), device=people.device)[:, None]
    along = (rows + rows.T) % len(first)
    other = along.gather(1, (second[along] != first[:, None]).int().argmax(1, keepdim=True))
    columns = torch.cat([rows, other], 1)
    return F.binary_cross_entropy_with_logits(logits[rows, columns], (second[columns] == first[:, None]).float())
