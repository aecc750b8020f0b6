"""The words paper's networks. Each takes pictures as floats from 0 to 255, (batch, 3, height, width)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import timm
import torch
from timm.models import ResNet
from torch import Tensor, nn

from bodylib.errors import InputError, listing

GROUPS = {"stem": ["conv1", "bn1"], **{f"layer{n}": [f"layer{n}"] for n in (1, 2, 3, 4)}}


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Trunk(nn.Module):
    """A timm ResNet up to its average pool. A download that fails raises: there is no silent random start."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: str, *, pretrained: bool = True, seed: int = 0) -> None:
        super().__init__()
        try:
            with _seeded(seed):
                resnet: Any = timm.create_model(backbone, pretrained=pretrained, num_classes=0)
        except (OSError, RuntimeError) as error:
            raise InputError(f"timm could not give the model and weights of {backbone}: {error}") from error
        if not isinstance(resnet, ResNet):
            raise InputError(f"{backbone!r} is not a ResNet, and the paper's layer groups are a ResNet's.")
        self.backbone, self.resnet, self.features = backbone, resnet, int(resnet.num_features)
        config: Any = resnet.pretrained_cfg
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(config[name]).view(3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        maps = self.resnet.forward_features((pictures - self.mean) / self.std)
        return maps.mean((2, 3), dtype=torch.float32)

    def outside(self, groups: Sequence[str]) -> list[nn.Module]:
        """The modules of every layer group but the named ones."""
        if unknown := sorted(set(groups) - set(GROUPS)):
            raise InputError(f"Unknown layer groups: {listing(unknown)}. There are: {listing(list(GROUPS))}.")
        return [getattr(self.resnet, name) for group in GROUPS if group not in groups for name in GROUPS[group]]


def _dense(*sizes: int) -> nn.Sequential:
    """Linear layers of these sizes, each followed by a PReLU."""
    return nn.Sequential(*(layer for a, b in pairwise(sizes) for layer in (nn.Linear(a, b), nn.PReLU())))


class Network(nn.Module):
    """A trunk, an encoder whose output is the embedding, and a decoder with one output a label."""

    encoder: nn.Sequential
    decoder: nn.Sequential

    def __init__(self, trunk: Trunk, labels: Sequence[str]) -> None:
        super().__init__()
        self.trunk, self.labels = trunk, list(labels)

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        features = self.trunk(pictures)
        with torch.autocast(features.device.type, enabled=False):  # heads are cheap, and scores need the digits
            embedding = self.encoder(features)
            return {"features": features, "embedding": embedding, "output": self.decoder(embedding)}


class WordNet(Network):
    """The linguistic core: trunk-512-64-16, then 16-24-words. It outputs standardised mean ratings."""

    def __init__(self, trunk: Trunk, labels: Sequence[str], *, seed: int = 0) -> None:
        super().__init__(trunk, labels)
        with _seeded(seed):
            self.encoder = _dense(trunk.features, 512, 64, 16)
            self.decoder = _dense(16, 24, len(labels))[:-1]


class IdentityNet(Network):
    """LCRIM on a linguistic core's trunk, NLCRIM on a plain one: trunk-512, PReLU, 512-people."""

    def __init__(self, trunk: Trunk, labels: Sequence[str], *, seed: int = 0) -> None:
        super().__init__(trunk, labels)
        with _seeded(seed):
            self.encoder = _dense(trunk.features, 512)
            self.decoder = _dense(512, len(labels))[:-1]
