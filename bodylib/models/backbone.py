"""Any of timm's backbones, as a function from pictures to features."""

import difflib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import timm
import torch
from timm.layers import to_2tuple
from timm.models import group_parameters
from torch import Tensor, nn
from torch.nn import functional as F

from bodylib.errors import InputError, listing

GROUPS = ("stem", "layer1", "layer2", "layer3", "layer4")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def check_backbone(name: str) -> Any:
    """timm's description of the backbone's weights. It needs no network, and refuses a name that timm lacks."""
    try:
        if config := timm.get_pretrained_cfg(name):
            return config
    except RuntimeError:  # a known architecture, with unknown weights
        pass
    near = difflib.get_close_matches(name, timm.list_pretrained(), n=3, cutoff=0.5)
    hint = f"Did you mean {listing(near, separator=' or ')}?" if near else "See timm.list_pretrained()."
    raise InputError(f"timm has no backbone {name!r}. {hint}")


class Trunk(nn.Module):
    """A timm backbone up to its own pooling: floats from 0 to 1, (batch, 3, height, width) -> (batch, features).

    A transformer is built for one `size`, (height, width), and pictures are padded to whole patches. Other backbones
    take any size. A failed download raises: it never starts at random.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: str, *, size: Sequence[int] = (), pretrained: bool = True, seed: int = 0) -> None:
        super().__init__()
        config = check_backbone(backbone)
        self.backbone, self.built_for, self.padding = backbone, tuple[int, ...](), (0, 0, 0, 0)
        options: dict[str, Any] = {}
        if config.fixed_input_size:
            self.built_for = tuple(size or config.input_size[1:])
            with torch.device("meta"):  # which builds no weights
                patches = getattr(timm.create_model(backbone), "patch_embed", None)
            patch = max(to_2tuple(getattr(patches, "patch_size", 1)))
            down, across = (-side % patch for side in self.built_for)
            self.padding = across // 2, math.ceil(across / 2), down // 2, math.ceil(down / 2)
            options["img_size"] = self.built_for[0] + down, self.built_for[1] + across
        # In levels of 0 to 255, as saved models have them.
        self.register_buffer("mean", 255 * torch.tensor(config.mean, dtype=torch.float32).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(config.std, dtype=torch.float32).view(3, 1, 1))
        try:
            with seeded(seed):
                net: Any = timm.create_model(backbone, pretrained=pretrained, num_classes=0, **options)
        except (OSError, RuntimeError, AssertionError) as error:
            raise InputError(f"timm could not give the model and weights of {backbone}: {error}") from error
        self.net, self.features = net.to(memory_format=torch.channels_last), int(net.head_hidden_size)
        if size:
            self.check_size(size)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.net(self._prepared(pictures)).float()

    def maps(self, pictures: Tensor, stage: int = -1) -> Tensor:
        """(batch, channels, rows, columns): the output of a stage, or of a transformer's block."""
        if not hasattr(self.net, "forward_intermediates"):
            return self.net.forward_features(self._prepared(pictures))
        return self.net.forward_intermediates(self._prepared(pictures), [stage], norm=True, intermediates_only=True)[0]

    def deep_maps(self, pictures: Tensor) -> list[Tensor]:
        """As `maps`: those from half-way, from three quarters of the way and from the end, where timm gives them."""
        if not hasattr(self.net, "forward_intermediates"):
            return [self.maps(pictures)]
        stages = sorted({math.ceil(len(self.net.feature_info) * quarters / 4) - 1 for quarters in (2, 3, 4)})
        return self.net.forward_intermediates(self._prepared(pictures), stages, norm=True, intermediates_only=True)

    def outside(self, groups: Sequence[str]) -> list[nn.Parameter]:
        """The weights of every layer group but the named ones.

        `layer1` to `layer4` are a ResNet's. In general, they are the four quarters of timm's stages or blocks.
        """
        if unknown := sorted(set(groups) - set(GROUPS)):
            raise InputError(f"Unknown layer groups: {listing(unknown)}. There are: {listing(GROUPS)}.")
        parts = list(group_parameters(self.net, self.net.group_matcher(coarse=True), return_values=True).values())
        quarter = max(1, (len(parts) - 1) // 4)
        names = [GROUPS[min(math.ceil(number / quarter), 4)] for number in range(len(parts))]
        return [weight for name, part in zip(names, parts, strict=True) if name not in groups for weight in part]

    def _prepared(self, pictures: Tensor) -> Tensor:
        if self.built_for and pictures.shape[2:] != self.built_for:
            sizes = f"is built for pictures of {self.built_for}, not {tuple(pictures.shape[2:])}"
            raise InputError(f"This {self.backbone} {sizes}. Give the size when you make or load it.")
        normalised = (255 * pictures - self.mean) / self.std
        padded = F.pad(normalised, self.padding) if any(self.padding) else normalised
        return padded.contiguous(memory_format=torch.channels_last)

    def check_size(self, size: Sequence[int]) -> None:
        try:
            with torch.no_grad():
                self.net.eval()(self._prepared(torch.zeros(1, 3, *size)))
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"{self.backbone} cannot take pictures of {size[0]} x {size[1]}: {error}") from error
        self.net.train()
