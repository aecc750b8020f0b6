"""A model with its loss: one training step, and the weights that it moves."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from bodylib import workers
from bodylib.errors import InputError
from bodylib.models.backbone import Trunk
from bodylib.training.augment import augment
from bodylib.training.hardware import Hardware
from bodylib.training.recipe import OPTIMISERS, Recipe


class Learner(nn.Module):
    """The loss is given the model's "embedding", or a `Network`'s "output". If it is a module, it learns too."""

    def __init__(self, model: Any, loss: Callable[..., Tensor], recipe: Recipe, hardware: Hardware, layer: str) -> None:
        super().__init__()
        self.model, self.loss, self.recipe, self.hardware, self.layer = model, loss, recipe, hardware, layer

    def forward(self, pictures: Tensor, draws: Tensor, targets: Tensor) -> Tensor:
        """From this worker's share of the pictures and the whole batch's targets. The loss sees the whole batch."""
        pictures = augment(pictures, draws, self.recipe)
        with self.hardware.autocast():
            output = self.model(pictures)
        output = tree_map_only(Tensor, lambda own: workers.gathered(own.float(), len(targets)), output)
        return self.loss(self.model.decode(output) if self.layer == "output" else output, targets)

    def train(self, mode: bool = True) -> Learner:
        """A frozen BatchNorm layer keeps its statistics too."""
        super().train(mode)
        for module in self.modules():
            own = list(module.parameters(recurse=False))
            if own and hasattr(module, "running_mean") and not any(weight.requires_grad for weight in own):
                module.training = False
        return self

    def optimiser(self) -> torch.optim.Optimizer:
        """Freeze what the recipe freezes, and optimise the rest. A group's `share` is its rate over the recipe's."""
        recipe = self.recipe
        trunks = [module for module in self.model.modules() if isinstance(module, Trunk)]
        if recipe.layers is not None and not trunks:
            raise InputError("layers are the groups of a Trunk, and this model has none. Use requires_grad_(False).")
        for trunk in trunks:
            for weight in [] if recipe.layers is None else trunk.outside(recipe.layers):
                weight.requires_grad_(False)
        backbone, share = set(), 1.0
        if recipe.backbone_rate is not None:
            backbone, share = self._backbone(), recipe.backbone_rate / recipe.rate
            for weight in backbone if share == 0 else ():
                weight.requires_grad_(False)
        weights = [weight for weight in self.parameters() if weight.requires_grad]
        if not weights:
            raise InputError("Nothing can learn: every weight of the model and of the loss is frozen.")
        groups = [
            {"params": [weight for weight in weights if weight not in backbone], "share": 1.0},
            {"params": [weight for weight in weights if weight in backbone], "share": share},
        ]
        decay = {} if recipe.weight_decay is None else {"weight_decay": recipe.weight_decay}
        # If float16's first step overflows, fused SGD is left with momentum that it never wrote.
        fused = (recipe.optimiser, self.hardware.precision) != ("sgd", "float16")
        return OPTIMISERS[recipe.optimiser](groups, recipe.rate, fused=fused, **decay)

    def _backbone(self) -> set[nn.Parameter]:
        parts = [
            module
            for name, module in self.model.named_modules()
            if hasattr(module, "pretrained_cfg") or name in ("backbone", "trunk")
        ]
        if not parts:
            raise InputError("backbone_rate needs a backbone: one of timm's, or a part of the model named backbone.")
        return {weight for part in parts for weight in part.parameters()}
