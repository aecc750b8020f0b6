"""Our network: branches of stripes, a linear map for each part, and a weight for each part's cosine."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bodylib.models.network import Network
from bodylib.papers.ours.stripes import Stripes

DIRECTIONS = 96  # of each part's embedding


class Branches(nn.ModuleList):
    def forward(self, pictures: Tensor) -> Tensor:
        return torch.cat([branch(pictures) for branch in self], 1)


class Projection(nn.Module):
    """Features -> (batch, parts * DIRECTIONS). The cosine of two is the weighted mean of their parts' cosines."""

    weights: Tensor

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.widths = list(widths)
        self.maps = nn.ModuleList(nn.Linear(width, DIRECTIONS) for width in widths)
        self.register_buffer("weights", torch.ones(len(widths)) / len(widths))

    def forward(self, features: Tensor) -> Tensor:
        each = zip(self.maps, features.split(self.widths, 1), strict=True)
        parts = torch.stack([linear(part) for linear, part in each], 1)
        return (F.normalize(parts, dim=2) * self.weights.sqrt()[:, None]).flatten(1)


class PartNet(Network):
    def __init__(self, branches: Sequence[Stripes], *, size: Sequence[int], stretch: bool = False) -> None:
        super().__init__(Branches(branches))
        self.size, self.stretch = tuple(size), stretch
        self.encoder = Projection([int(width) for branch in branches for width in branch.parts["features"]])

    @property
    def parts(self) -> pd.DataFrame:
        """A row a part, with its backbone and its weight."""
        tables = [branch.parts.assign(backbone=branch.facts()["backbone"]) for branch in self.trunk]
        return pd.concat(tables, ignore_index=True).assign(weight=self.encoder.weights.numpy())

    def facts(self) -> dict[str, Any]:
        return {"branches": [branch.facts() for branch in self.trunk], "stretch": self.stretch}

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Self:
        branches = [Stripes.of(**branch, pretrained=False) for branch in facts["branches"]]
        return cls(branches, size=facts["size"], stretch=facts["stretch"])


def reweighted(vectors: np.ndarray, weights: pd.Series, new: pd.Series) -> np.ndarray:
    """A `PartNet`'s embeddings, as they would be with `new` weights for its parts."""
    scale = np.sqrt(new / weights).to_numpy(np.float32)
    return vectors * scale.repeat(DIRECTIONS)


def blend(shares: Sequence[tuple[PartNet, float]]) -> PartNet:
    """One network whose cosine is a weighted mean of theirs. One with no share is left out, and so costs no time."""
    models, amounts = zip(*[(copy.deepcopy(model), share) for model, share in shares if share > 0], strict=True)
    blended = PartNet([branch for model in models for branch in model.trunk], size=models[0].size)
    blended.encoder.maps = nn.ModuleList(linear for model in models for linear in model.encoder.maps)
    weights = [share * model.encoder.weights for model, share in zip(models, amounts, strict=True)]
    blended.encoder.weights = torch.cat(weights)
    return blended.eval()
