"""Augmentation of a whole batch of pictures (batch, 3, height, width) at once, on its device.

Each function takes `draws` from 0 to 1, a row a picture. They come from the CPU, so one seed serves every device.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from bodylib.training.recipe import Recipe

GREY = 115 / 255


def draw(count: int, recipe: Recipe, generator: torch.Generator) -> Tensor:
    return torch.rand(count, 19 if recipe.shift or recipe.recolour or recipe.erase else 2, generator=generator)


def augment(pictures: Tensor, draws: Tensor, recipe: Recipe) -> Tensor:
    if not recipe.augment:
        return pictures
    pictures = move(pictures, draws[:, :4], degrees=recipe.degrees, shift=recipe.shift)
    if recipe.recolour:
        pictures = recolour(pictures, draws[:, 4:14], share=recipe.recolour)
    if recipe.erase:
        pictures = erase(pictures, draws[:, 14:], share=recipe.erase)
    return pictures


def move(pictures: Tensor, draws: Tensor, *, degrees: float, shift: float = 0) -> Tensor:
    """Mirror half, turn each by up to `degrees`, and slide it by up to `shift` of its height, across and down."""
    count, _, height, width = pictures.shape
    mirror = torch.where(draws[:, 0] < 0.5, -1.0, 1.0)
    angle = torch.deg2rad((2 * draws[:, 1] - 1) * degrees)
    cos, sin = angle.cos(), angle.sin()
    # The grid runs from -1 to 1 along both sides: without the aspect ratio, a turn would shear the body.
    across, down = 2 * shift * (2 * draws[:, -2:].T - 1)
    upper, lower = [mirror * cos, -mirror * sin * height / width, across * height / width], [sin * width / height, cos]
    turn = torch.stack([*upper, *lower, down], 1).view(count, 2, 3)
    grid = F.affine_grid(turn, list(pictures.shape), align_corners=False)
    return F.grid_sample(pictures, grid, padding_mode="border", align_corners=False)


def recolour(pictures: Tensor, draws: Tensor, *, share: float) -> Tensor:
    """Shuffle the channels of a share of them, then change each by up to 15% and by up to 10 levels."""
    order, gain, offset = draws[:, 1:, None, None].chunk(3, 1)
    changed = pictures.take_along_dim(order.argsort(1), 1) * (0.85 + 0.3 * gain) + (20 * offset - 10) / 255
    return torch.where(draws[:, :1, None, None] < share, changed.clamp(0, 1), pictures)


def erase(pictures: Tensor, draws: Tensor, *, share: float) -> Tensor:
    """Cover a share of them with a grey box, of 15% to 70% of each side."""
    inside = []
    for side, (length, place) in zip(pictures.shape[2:], draws[:, 1:].T.reshape(2, 2, -1, 1), strict=True):
        length = 0.15 + 0.55 * length
        along = (torch.arange(side, device=pictures.device) + 0.5) / side - place * (1 - length)
        inside.append((along >= 0) & (along < length) & (draws[:, :1] < share))
    return torch.where(inside[0][:, None, :, None] & inside[1][:, None, None, :], GREY, pictures)
