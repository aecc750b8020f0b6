"""Contact sheets of what the controls see, and of where in a picture a network's trunk responds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure
from torch.nn import functional as F

from bodylib.cache.stages import crops_for, load_crops
from bodylib.models.backbone import Trunk
from bodylib.models.network import Network
from bodylib.papers.controls.painting import painted
from bodylib.views.pictures import contact_sheet


def painted_sheet(rows: pd.DataFrame, parts: Sequence[str], title: str) -> Figure:
    """A line of the sheet for each part."""
    return _sheet({part: load_crops(painted(rows, part), (128, 64)) for part in parts}, title)


def activation_sheet(rows: pd.DataFrame, models: dict[str, Network], title: str) -> Figure:
    """The pictures, then a line of maps for each model. All must take pictures of one size."""
    crops = crops_for(next(iter(models.values())), rows)
    maps = {name: heat(crops, activation_maps(model.trunk, crops)) for name, model in models.items()}
    return _sheet({"picture": crops} | maps, title)


def _sheet(lines: dict[str, np.ndarray], title: str) -> Figure:
    names = [name for name, crops in lines.items() for _ in crops]
    return contact_sheet(np.concatenate(list(lines.values())), names, title, rows=names, once=True)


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
