"""What all the networks share. Each takes pictures as floats from 0 to 255, (batch, 3, height, width)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import timm
import torch
from timm.models import InceptionV3, ResNet
from torch import Tensor, nn

from bodylib.errors import InputError, listing

GROUPS = {"stem": ["conv1", "bn1"], **{f"layer{n}": [f"layer{n}"] for n in (1, 2, 3, 4)}}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Trunk(nn.Module):
    """A timm ResNet or Inception V3 up to its average pool. A failed download raises: it never starts at random."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: str, *, pretrained: bool = True, seed: int = 0) -> None:
        super().__init__()
        try:
            with seeded(seed):
                net: Any = timm.create_model(backbone, pretrained=pretrained, num_classes=0)
        except (OSError, RuntimeError) as error:
            raise InputError(f"timm could not give the model and weights of {backbone}: {error}") from error
        if not isinstance(net, ResNet | InceptionV3):
            raise InputError(f"{backbone!r} is neither a ResNet nor Inception V3.")
        self.backbone, self.net, self.features = backbone, net, int(net.num_features)
        config: Any = net.pretrained_cfg
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(config[name]).view(3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.pool(self.net.forward_features((pictures - self.mean) / self.std))

    def pool(self, maps: Tensor) -> Tensor:
        return maps.mean((2, 3), dtype=torch.float32)

    def outside(self, groups: Sequence[str]) -> list[nn.Module]:
        """The modules of every layer group but the named ones."""
        if not isinstance(self.net, ResNet):
            raise InputError(f"{self.backbone!r} is not a ResNet, and the paper's layer groups are a ResNet's.")
        if unknown := sorted(set(groups) - set(GROUPS)):
            raise InputError(f"Unknown layer groups: {listing(unknown)}. There are: {listing(list(GROUPS))}.")
        return [getattr(self.net, name) for group in GROUPS if group not in groups for name in GROUPS[group]]


class Network(nn.Module):
    """A trunk, an encoder whose output is the embedding, and a decoder with one output a label."""

    encoder: nn.Module
    decoder: nn.Module
    size: tuple[int, ...] = ()  # the (height, width) of its pictures, once that is settled
    stretch = False  # whether they are stretched to that size, or padded

    def __init__(self, trunk: Any, labels: Sequence[str]) -> None:
        super().__init__()
        self.trunk, self.labels = trunk, list(labels)

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        return self.head(self.trunk(pictures))

    def head(self, features: Tensor) -> dict[str, Tensor]:
        with torch.autocast(features.device.type, enabled=False):  # heads are cheap, and scores need the digits
            embedding = self.encoder(features.float())
            return {"features": features, "embedding": embedding, "output": self.decode(embedding)}

    def decode(self, embedding: Tensor) -> Tensor:
        return self.decoder(embedding)

    def part(self, *names: str) -> "Network":
        """A network of only these of "trunk", "encoder" and "decoder". It shares their weights."""
        part = Network(nn.Identity(), self.labels if "decoder" in names else [])
        for name in ("trunk", "encoder", "decoder"):
            setattr(part, name, getattr(self, name) if name in names else nn.Identity())
        return part
