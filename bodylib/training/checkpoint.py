"""The state of training at the end of an epoch, from which it resumes exactly."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from bodylib.models.saving import load_tensors, save_tensors


@dataclass
class Checkpoint:
    path: Path | None  # None keeps nothing
    model: nn.Module
    optimiser: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights of the best epoch so far
    history: list[dict[str, float]] = field(default_factory=list)

    def save(self) -> None:
        if not self.path:
            return
        groups = {"model": self.model.state_dict(), "best": self.best} | self.optimiser.state_dict()["state"]
        tensors = {f"{group}/{name}": tensor for group, held in groups.items() for name, tensor in held.items()}
        save_tensors(self.path, tensors, {"history": self.history, "scaler": self.scaler.state_dict()})

    def restore(self) -> None:
        if not (self.path and self.path.exists()):
            return
        tensors, facts = load_tensors(self.path)
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        self.model.load_state_dict(groups.pop("model"))
        self.best, self.history = groups.pop("best"), facts["history"]
        # The fused optimiser walks raw memory, so its moments must be laid out as their weights are.
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]
        state = {
            int(number): {
                name: tensor if name == "step" else torch.empty_like(weights[int(number)]).copy_(tensor)
                for name, tensor in held.items()
            }
            for number, held in groups.items()
        }
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        self.scaler.load_state_dict(facts["scaler"])
