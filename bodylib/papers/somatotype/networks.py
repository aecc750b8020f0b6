"""The somatotype paper's networks. As in the paper, their pictures are stretched to size."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from bodylib.errors import InputError
from bodylib.models.backbone import Trunk, seeded
from bodylib.models.network import Network


class Classifier(Network):
    """The identification network: Inception V3 with a new last layer. Its embedding is the pooled features."""

    stretch = True

    def __init__(self, trunk: Trunk, labels: Sequence[str], *, size: Sequence[int], seed: int = 0) -> None:
        super().__init__(trunk, labels)
        self.size = tuple(size)
        with seeded(seed):
            self.decoder = nn.Linear(trunk.features, len(labels))

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Self:
        return cls(Trunk(facts["backbone"], size=facts["size"], pretrained=False), facts["labels"], size=facts["size"])


class Siamese(Network):
    """The verification network: 64@10x10, 128@7x7 and 128@4x4, each pooled, then 256@4x4 and 4,096 sigmoid units.

    Both pictures of a pair pass through these same layers, so each can be embedded once and on its own.
    """

    stretch = True

    def __init__(self, *, size: Sequence[int] = (105, 105), seed: int = 0) -> None:
        if min(size) < 65:
            raise InputError(f"The Siamese network needs at least 65 pixels a side, not {size[0]} x {size[1]}.")
        height, width = ((((side - 9) // 2 - 6) // 2 - 3) // 2 - 3 for side in size)
        with seeded(seed):
            layers: list[nn.Module] = [_Centre()]
            for before, after, kernel in [(3, 64, 10), (64, 128, 7), (128, 128, 4), (128, 256, 4)]:
                layers += [nn.Conv2d(before, after, kernel), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
            super().__init__(nn.Sequential(*layers[:-1], nn.Flatten()), [])
            self.size = tuple(size)
            self.encoder = nn.Sequential(nn.Linear(256 * height * width, 4096), nn.Sigmoid())
            self.decoder = nn.Linear(4096, 1)
            for layer in [*self.trunk, *self.encoder]:
                if isinstance(layer, nn.Conv2d | nn.Linear):
                    nn.init.kaiming_normal_(layer.weight)
        # It starts as the paper's equation, minus the L1 distance, with a scale and a shift. From random signs it
        # learns next to nothing where most mates are in other clothes.
        nn.init.constant_(self.decoder.weight, -0.005)
        nn.init.constant_(self.decoder.bias, 2)
        self.trunk.to(memory_format=torch.channels_last)

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Self:
        return cls(size=facts["size"])

    def logits(self, first: Tensor, second: Tensor) -> Tensor:
        """(a, b) from embeddings (a, units) and (b, units). A logit's sigmoid is the paper's similarity."""
        return self.decoder((first[:, None] - second).abs_()).squeeze(2)

    def decode(self, embedding: Tensor) -> Tensor:
        """In training, the batch's first half against its second. A picture on its own has no output."""
        return self.logits(*embedding.chunk(2)) if self.training else torch.empty(len(embedding), 0)


class _Centre(nn.Module):
    def forward(self, pictures: Tensor) -> Tensor:
        return (255 * pictures / 64 - 2).contiguous(memory_format=torch.channels_last)
