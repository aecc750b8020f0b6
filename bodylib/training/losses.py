"""What the networks minimise."""

from torch import Tensor
from torch.nn import functional as F


def word_loss(output: Tensor, ratings: Tensor) -> Tensor:
    """Mean squared error over (batch, words), skipping the words that nobody rated a person on (NaN)."""
    rated = ~ratings.isnan()
    return ((output - ratings.nan_to_num()) * rated).square().sum() / rated.sum().clamp(min=1)


def identity_loss(output: Tensor, people: Tensor) -> Tensor:
    """Cross entropy of logits (batch, people) against class numbers (batch,)."""
    return F.cross_entropy(output, people)
