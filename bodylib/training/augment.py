"""Augmentation of a whole batch at once, on its device."""

import torch
from torch import Tensor
from torch.nn import functional as F


def augment(pictures: Tensor, draws: Tensor, *, degrees: float) -> Tensor:
    """Mirror half of the pictures (batch, 3, height, width), and turn each by up to `degrees` either way.

    `draws` (batch, 2) are from 0 to 1. They come from the CPU, so that one seed gives the same on every device.
    """
    count, _, height, width = pictures.shape
    mirror = torch.where(draws[:, 0] < 0.5, -1.0, 1.0)
    angle = torch.deg2rad((2 * draws[:, 1] - 1) * degrees)
    cos, sin, zero = angle.cos(), angle.sin(), torch.zeros_like(angle)
    # The grid runs from -1 to 1 along both sides: without the aspect ratio, a turn would shear the body.
    turn = torch.stack([mirror * cos, -mirror * sin * height / width, zero, sin * width / height, cos, zero], 1)
    grid = F.affine_grid(turn.view(count, 2, 3), list(pictures.shape), align_corners=False)
    pictures = F.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
    return pictures.contiguous(memory_format=torch.channels_last)
