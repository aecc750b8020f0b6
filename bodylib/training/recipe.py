"""The settings of one training run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch.optim import SGD, Adam, AdamW

from bodylib.errors import InputError

OPTIMISERS: dict[str, Any] = {
    "adam": Adam,
    "adamw": partial(AdamW, weight_decay=0.05),
    "sgd": partial(SGD, momentum=0.9),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`layers` are the groups of a `Trunk` that learn, or None for all of it; the head always does."""

    epochs: int
    batch: int = 64
    rate: float = 5e-5
    backbone_rate: float | None = None  # in place of `rate`, for the backbone; 0 freezes it
    weight_decay: float | None = None  # by default 0.05 for adamw, and 0 for the others
    optimiser: str = "adam"
    schedule: str = "constant"
    layers: Sequence[str] | None = None
    augment: bool = True
    degrees: float = 10.0
    shift: float = 0.0  # of a picture's height
    recolour: float = 0.0  # the share of pictures
    erase: float = 0.0  # likewise
    patience: int = 5  # epochs with no better validation score before a constant schedule stops
    choose_epoch: bool = True  # on validation; otherwise every epoch runs, and the last is kept
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "batch", "rate", "patience"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above zero, not {getattr(self, name)}.")
        for name in ("backbone_rate", "weight_decay"):
            if not isinstance(value := getattr(self, name) or 0, int | float) or not value >= 0:
                raise InputError(f"{name} must be a number, 0 or more, not {value!r}.")
        if self.schedule not in ("constant", "cosine"):
            raise InputError(f"The schedule is constant or cosine, not {self.schedule!r}.")
        if self.optimiser not in OPTIMISERS:
            raise InputError(f"The optimiser is adam, adamw or sgd, not {self.optimiser!r}.")

    def rate_at(self, progress: float) -> float:
        """The learning rate, `progress` of the way through. The cosine schedule warms up over the first tenth."""
        if self.schedule == "constant":
            return self.rate
        return self.rate * min(1, 10 * progress) * (1 + math.cos(math.pi * progress)) / 2
