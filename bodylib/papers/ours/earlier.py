"""The network that release 0.3.0 saved as `ours`. It is here so that those files open and give their embeddings."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from bodylib.models.backbone import Trunk
from bodylib.models.network import Network
from bodylib.papers.ours.stripes import pooled

UNITS = 512  # of the embedding that stripes are projected to


class StripedTrunk(Trunk):
    def __init__(self, backbone: str, *, stripes: int = 1, last_stride: int = 2, **options: Any) -> None:
        super().__init__(backbone, **options)
        self.stripes, self.last_stride = stripes, last_stride
        if stripes > 1:
            self.features = stripes * self.net.feature_info[-1]["num_chs"]
        for layer in self.net.get_submodule("layer4").modules() if last_stride == 1 else ():
            if isinstance(layer, nn.Conv2d):
                layer.stride = (1, 1)
            elif isinstance(layer, nn.AvgPool2d):  # the shortcut of timm's "d" and "t" ResNets
                layer.kernel_size = layer.stride = 1

    def forward(self, pictures: Tensor) -> Tensor:
        if self.stripes == 1:
            return super().forward(pictures)
        return torch.cat(pooled(self.maps(pictures), self.stripes), 1)


class Whitening(nn.Module):
    centre: Tensor
    matrix: Tensor

    def __init__(self, units: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(units))
        self.register_buffer("matrix", torch.eye(units))

    def forward(self, vectors: Tensor) -> Tensor:
        return (vectors - self.centre) @ self.matrix


class BodyNet(Network):
    def __init__(self, trunk: StripedTrunk, labels: Sequence[str], *, words: int, neck: bool, mirror: bool) -> None:
        super().__init__(trunk, labels)
        self.words, self.neck, self.mirror = words, neck, mirror
        units = trunk.features if trunk.stripes == 1 else UNITS
        layers: list[nn.Module] = [] if trunk.stripes == 1 else [nn.Linear(trunk.features, units, bias=False)]
        if neck:
            layers.append(nn.BatchNorm1d(units, affine=False))
        self.encoder = nn.Sequential(*layers, Whitening(units))
        self.decoder = nn.Linear(units, len(labels) + words, bias=False)

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.trunk(pictures)
        return self.encode((features + self.trunk(pictures.flip(3))) / 2 if self.mirror else features)

    def decode(self, embedding: Tensor) -> Tensor:
        """Its heads were trained before the whitening, so they have nothing to say after it."""
        return torch.empty(len(embedding), 0)

    def facts(self) -> dict[str, Any]:
        trunk = {"stripes": self.trunk.stripes, "last_stride": self.trunk.last_stride}
        head = {"words": self.words, "neck": self.neck, "mirror": self.mirror}
        return super().facts() | {"trunk": trunk, "head": head}

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Self:
        trunk = StripedTrunk(facts["backbone"], size=facts["size"], pretrained=False, **facts["trunk"])
        return cls(trunk, facts["labels"], **facts["head"])
