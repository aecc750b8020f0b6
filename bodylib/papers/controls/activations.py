"""Where in a picture a network's trunk responds."""

import numpy as np
import torch
from matplotlib import colormaps
from torch.nn import functional as F

from bodylib.models.backbone import Trunk


def activation_maps(trunk: Trunk, crops: np.ndarray) -> np.ndarray:
    """(crops, height, width), from 0 to 1: the energy of the last stage but one, which is finer than the last."""
    pictures = torch.tensor(crops, device=trunk.mean.device).permute(0, 3, 1, 2) / 255
    with torch.no_grad():
        maps = trunk.eval().maps(pictures, -2)
    energy = F.interpolate(maps.square().sum(1, keepdim=True), pictures.shape[2:], mode="bilinear")[:, 0]
    energy -= energy.amin((1, 2), keepdim=True)
    return (energy / energy.amax((1, 2), keepdim=True).clamp(min=1e-12)).cpu().numpy()


def heat(crops: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Maps (count, height, width) from 0 to 1, laid in colour over their crops in grey."""
    return (0.4 * crops.mean(3, keepdims=True) + 0.6 * colormaps["inferno"](maps, bytes=True)[..., :3]).astype(np.uint8)
