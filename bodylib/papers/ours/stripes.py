"""A backbone's features, kept apart by place and by depth. Each such piece is a *part*."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bodylib.models.backbone import Trunk


class View(NamedTuple):
    """A region, in shares of the picture's sides. It is enlarged to the full width, and to a share of the height."""

    rows: tuple[float, float]
    columns: tuple[float, float]
    height: float
    stripes: int

    def size(self, whole: Sequence[int]) -> tuple[int, int]:
        return round(self.height * whole[0]), whole[1]

    def of(self, pictures: Tensor, whole: Sequence[int]) -> Tensor:
        top, bottom = (round(share * pictures.shape[2]) for share in self.rows)
        left, right = (round(share * pictures.shape[3]) for share in self.columns)
        region = pictures[:, :, top:bottom, left:right]
        if region.shape[2:] == self.size(whole):
            return region
        return F.interpolate(region, self.size(whole), mode="bicubic", antialias=True).clamp(0, 1)


VIEWS = {
    "whole": View(rows=(0, 1), columns=(0, 1), height=1, stripes=7),
    "head": View(rows=(0, 0.2), columns=(0.22, 0.78), height=3 / 8, stripes=2),
    "feet": View(rows=(0.82, 1), columns=(0.15, 0.85), height=1 / 4, stripes=1),
}


def pooled(maps: Tensor, stripes: int) -> list[Tensor]:
    """The means (batch, channels) of so many horizontal stripes of (batch, channels, rows, columns), from the top."""
    # Not adaptive_avg_pool2d, which MPS refuses unless the stripes divide the rows.
    rows = maps.mean(3, dtype=torch.float32)
    edges = [(at * rows.shape[2] // stripes, -(-(at + 1) * rows.shape[2] // stripes)) for at in range(stripes)]
    return [rows[:, :, top:bottom].mean(2) for top, bottom in edges]


class Stripes(nn.Module):
    """Pictures -> (batch, features): every stripe of three depths of each view, end to end.

    The whole view is seen at `size`. There is one trunk for all the `views`, or one for each.
    """

    def __init__(self, trunks: Sequence[Trunk], size: Sequence[int], views: Sequence[str] = ("whole",)) -> None:
        super().__init__()
        self.trunks: Any = nn.ModuleList(trunks).eval()
        self.size, self.views = tuple(size), list(views)
        with torch.no_grad():
            self._parts = [(*place, part.shape[1]) for place, part in self._each(torch.zeros(1, 3, *size))]

    @classmethod
    def of(cls, backbone: str, size: Sequence[int], views: Sequence[str] = tuple(VIEWS), **options: Any) -> Self:
        """With a timm backbone. A transformer is built for one size, so each view then has a copy of its own."""
        first, *others = (VIEWS[view].size(size) for view in views)
        trunks = [Trunk(backbone, size=first, **options)]
        for other in others:
            if trunks[0].built_for:
                trunks.append(Trunk(backbone, size=other, **options))
            else:
                trunks[0].check_size(other)
        return cls(trunks, size, views)

    @property
    def parts(self) -> pd.DataFrame:
        """A row a part, in the order of the features."""
        return pd.DataFrame(self._parts, columns=["view", "depth", "stripe", "features"])

    def forward(self, pictures: Tensor) -> Tensor:
        return torch.cat([part for _, part in self._each(pictures)], 1)

    def facts(self) -> dict[str, Any]:
        """The arguments of `of`."""
        return {"backbone": self.trunks[0].backbone, "size": self.size, "views": self.views}

    def _each(self, pictures: Tensor) -> Iterator[tuple[tuple[str, int, int], Tensor]]:
        for number, name in enumerate(self.views):
            view, trunk = VIEWS[name], self.trunks[number % len(self.trunks)]
            for depth, maps in enumerate(trunk.deep_maps(view.of(pictures, self.size)), 1):
                for stripe, part in enumerate(pooled(maps, min(view.stripes, maps.shape[2])), 1):
                    yield (name, depth, stripe), part
