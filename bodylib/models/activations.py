"""Where in a picture a network's trunk responds."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from bodylib.models.network import Trunk


def activation_maps(trunk: Trunk, pictures: Tensor) -> Tensor:
    """(batch, height, width), from 0 to 1: the energy of a ResNet's `layer3`, which is twice as fine as the last."""
    resnet: Any = trunk.eval().net
    with torch.no_grad():
        (maps,) = resnet.forward_intermediates((pictures - trunk.mean) / trunk.std, [3], intermediates_only=True)
    energy = F.interpolate(maps.square().sum(1, keepdim=True), pictures.shape[2:], mode="bilinear")[:, 0]
    energy -= energy.amin((1, 2), keepdim=True)
    return energy / energy.amax((1, 2), keepdim=True).clamp(min=1e-12)
