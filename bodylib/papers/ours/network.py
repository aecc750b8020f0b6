"""Our network. With none of its options, it is a backbone and a linear classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from timm.models import ResNet
from torch import Tensor, nn
from torch.nn import functional as F

from bodylib.errors import InputError
from bodylib.models.backbone import Trunk, seeded
from bodylib.models.network import Network

UNITS = 512  # of the embedding that stripes are projected to


class StripedTrunk(Trunk):
    """A backbone whose last map is pooled in horizontal stripes, so that its features keep what lies where."""

    def __init__(self, backbone: str, *, stripes: int = 1, last_stride: int = 2, **options: Any) -> None:
        super().__init__(backbone, **options)
        if last_stride == 1 and not isinstance(self.net, ResNet):
            raise InputError(f"A last stride of 1 needs a ResNet, which {backbone} is not.")
        self.stripes, self.last_stride = stripes, last_stride
        if stripes > 1:
            self.features = stripes * self.net.feature_info[-1]["num_chs"]
        if last_stride == 1:
            for layer in self.net.get_submodule("layer4").modules():
                if isinstance(layer, nn.Conv2d):
                    layer.stride = (1, 1)
                elif isinstance(layer, nn.AvgPool2d):  # the shortcut of timm's "d" and "t" ResNets
                    layer.kernel_size = layer.stride = 1

    def forward(self, pictures: Tensor) -> Tensor:
        if self.stripes == 1:
            return super().forward(pictures)
        # Not adaptive_avg_pool2d, whose gradient on a GPU differs from run to run.
        rows, count = self.maps(pictures).mean(3, dtype=torch.float32), self.stripes
        edges = [(at * rows.shape[2] // count, -(-(at + 1) * rows.shape[2] // count)) for at in range(count)]
        return torch.cat([rows[:, :, top:bottom].mean(2) for top, bottom in edges], 1)


class Whitening(nn.Module):
    """A linear map, fitted after training, that plays down the directions in which one person's pictures vary."""

    centre: Tensor
    matrix: Tensor

    def __init__(self, units: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(units))
        self.register_buffer("matrix", torch.eye(units))

    @classmethod
    def fitted(cls, embeddings: np.ndarray, classes: np.ndarray, *, caution: float, keep: int = 0) -> Whitening:
        """From (pictures, units) and their classes. `caution` times the mean variance is added to each variance.

        Given `keep`, only so many directions remain: those in which the people then differ most.
        """
        vectors, people = torch.tensor(embeddings).double(), torch.tensor(classes).unique(return_inverse=True)[1]
        sums = vectors.new_zeros(int(people.max()) + 1, vectors.shape[1]).index_add_(0, people, vectors)
        means = sums / people.bincount()[:, None]
        deviations = vectors - means[people]
        variances, axes = torch.linalg.eigh(deviations.T @ deviations / len(vectors))
        whitening = cls(vectors.shape[1])
        if variances.mean() > 0:  # someone has two pictures that differ
            matrix = axes / (variances + caution * variances.mean()).sqrt()
            if keep:
                telling = torch.linalg.svd((means - means.mean(0)) @ matrix, full_matrices=False).Vh[:keep]
                matrix = matrix @ telling.T @ telling
            whitening.centre.copy_(vectors.mean(0))
            whitening.matrix.copy_(matrix)
        return whitening.eval()

    def of(self, embeddings: np.ndarray) -> np.ndarray:
        return self(torch.tensor(embeddings)).numpy()

    def forward(self, vectors: Tensor) -> Tensor:
        return vectors if self.training else (vectors - self.centre) @ self.matrix


class BodyNet(Network):
    """A trunk, a projection if it has stripes, a BatchNorm neck and whitening; then heads for people and for words."""

    def __init__(
        self,
        trunk: StripedTrunk,
        labels: Sequence[str],
        *,
        words: int = 0,
        neck: bool = True,
        mirror: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__(trunk, labels)
        self.words, self.neck, self.mirror = words, neck, mirror
        units = trunk.features if trunk.stripes == 1 else UNITS
        with seeded(seed):
            layers: list[nn.Module] = [] if trunk.stripes == 1 else [nn.Linear(trunk.features, units, bias=False)]
            self.encoder = nn.Sequential(*layers, *[nn.BatchNorm1d(units, affine=False)] * neck, Whitening(units))
            self.decoder = nn.Linear(units, len(labels) + words, bias=False)
            nn.init.normal_(self.decoder.weight, std=0.01)

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.trunk(pictures)
        return self.encode((features + self.trunk(pictures.flip(3))) / 2 if self.mirror else features)

    def decode(self, embedding: Tensor) -> Any:
        """In training: logits, words and the unit embedding. Whitening leaves the heads nothing to say after it."""
        if not self.training:
            return torch.empty(len(embedding), 0)
        return *self.decoder(embedding).split([len(self.labels), self.words], 1), F.normalize(embedding)

    def facts(self) -> dict[str, Any]:
        trunk = {"stripes": self.trunk.stripes, "last_stride": self.trunk.last_stride}
        head = {"words": self.words, "neck": self.neck, "mirror": self.mirror}
        return super().facts() | {"trunk": trunk, "head": head}

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Self:
        trunk = StripedTrunk(facts["backbone"], size=facts["size"], pretrained=False, **facts["trunk"])
        return cls(trunk, facts["labels"], **facts["head"])
