"""A network in three parts. Like any model here, it takes floats from 0 to 1 and gives embeddings."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from bodylib.models.backbone import Trunk


class Network(nn.Module):
    """A trunk, an encoder whose output is the embedding, and a decoder with one output a label."""

    size: tuple[int, ...] = ()  # the (height, width) of its pictures, once that is settled
    stretch = False  # whether they are stretched to that size, or padded

    def __init__(self, trunk: Any, labels: Sequence[str] = ()) -> None:
        super().__init__()
        self.trunk, self.labels = trunk, list(labels)
        self.encoder: Any = nn.Identity()
        self.decoder: Any = nn.Identity()

    def forward(self, pictures: Tensor) -> Tensor:
        return self.encode(self.trunk(pictures))

    def encode(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):  # heads are cheap, and scores need the digits
            return self.encoder(features.float())

    def decode(self, embedding: Tensor) -> Any:
        return self.decoder(embedding)

    def part(self, *names: str) -> Network:
        """A network of only these of "trunk", "encoder" and "decoder". It shares their weights."""
        part = Network(nn.Identity(), self.labels if "decoder" in names else [])
        for name in names:
            setattr(part, name, getattr(self, name))
        return part

    def facts(self) -> dict[str, Any]:
        """What `from_facts` needs, besides the size."""
        return {"backbone": getattr(self.trunk, "backbone", ""), "labels": self.labels}

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Self:
        """The same architecture, with random weights."""
        return cls(Trunk(facts["backbone"], size=facts["size"], pretrained=False), facts["labels"])


def stretches(model: nn.Module) -> bool:
    """Whether any model's pictures are stretched to its size. A user's own are padded."""
    return isinstance(model, Network) and model.stretch


def name_of(model: nn.Module) -> str:
    """For a progress bar: its backbones, or else its class."""
    backbones = [part.backbone.partition(".")[0] for part in model.modules() if isinstance(part, Trunk)]
    return " and ".join(dict.fromkeys(backbones)) or type(model).__name__
