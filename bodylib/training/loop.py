"""The training loop, for every network and device."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from tqdm import tqdm

from bodylib import workers
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.models.network import Network
from bodylib.training.augment import augment, draw
from bodylib.training.batches import picture_batches
from bodylib.training.checkpoint import Checkpoint
from bodylib.training.hardware import Hardware
from bodylib.training.recipe import OPTIMISERS, Recipe
from bodylib.training.sharing import average_gradients, shared_features

Validate = Callable[[Network, Hardware], dict[str, float]]


def fit(
    model: Network,
    crops: np.ndarray,
    targets: np.ndarray,
    *,
    loss: Callable[[Any, Tensor], Tensor],
    recipe: Recipe,
    hardware: Hardware,
    folder: Path,
    validate: Validate | None = None,
    batches: Callable[[np.ndarray, int, torch.Generator], list[Tensor]] = picture_batches,
) -> pd.DataFrame:
    """Train `model` in place on crops (count, height, width, 3), and return a row of history for each epoch.

    A model with no trunk takes features (count, units) instead. Where the recipe chooses an epoch, the first figure
    that `validate` returns decides (higher is better), and the model is left with that epoch's weights. The checkpoint
    in `folder` is named for the weights, data and settings that it began from, so only the same run resumes it.
    Workers share each batch between them, and must see the same `folder`.
    """
    if recipe.choose_epoch and validate is None:
        raise ValueError("An epoch cannot be chosen without `validate`.")
    if hardware.device == "cpu" and crops.ndim == 4 and crops.shape[2] <= 16:
        # oneDNN's bfloat16 gradient holds garbage for a strided convolution of a map one pixel wide.
        hardware = Hardware("cpu", "float32")
    path = folder / f"{fingerprint(model, crops, targets, loss, batches, recipe, hardware)}.checkpoint"
    frozen = [] if recipe.layers is None else model.trunk.outside(recipe.layers)
    model.to(hardware.device, memory_format=torch.channels_last).requires_grad_()  # type: ignore[call-overload]
    for module in frozen:
        module.requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = OPTIMISERS[recipe.optimiser](weights, recipe.rate, fused=True)
    scaler = torch.amp.GradScaler("cuda", enabled=hardware.precision == "float16")
    state = Checkpoint(path, model, optimiser, scaler)
    if path.exists():
        state.restore()

    def forward(pictures: Tensor, draws: Tensor, answers: Tensor) -> Tensor:
        pictures = augment(pictures, draws, recipe)
        with hardware.autocast():
            features = shared_features(model.trunk, pictures, len(answers))
        return loss(model.head(features)["output"], answers)

    held, answers = hardware.hold(crops), torch.tensor(targets, device=hardware.device)
    sizes = [len(rows) for rows in batches(targets, recipe.batch, torch.Generator())]
    if min(sizes) < workers.count():
        raise InputError(f"{workers.count()} workers cannot share a batch of {min(sizes)}.")
    steps, usual, done = len(sizes), statistics.mode(sizes), len(state.history)
    fast = hardware.compiled(forward, recipe.epochs * sizes.count(usual))  # each further size would compile again
    progress = {"total": recipe.epochs * steps, "initial": done * steps, "disable": workers.rank() > 0}
    with tqdm(desc="Training", unit=" steps", mininterval=1, **progress) as bar:
        for epoch in range(done, recipe.epochs):
            if recipe.schedule == "constant" and epoch and epoch - _chosen(state, recipe) >= recipe.patience:
                break
            started = time.perf_counter()
            # Each epoch has a seed of its own, so a resumed run draws what an unbroken one would.
            generator = torch.Generator().manual_seed(int(np.random.default_rng([recipe.seed, epoch]).integers(2**32)))
            order = batches(targets, recipe.batch, generator)
            order_on_device = torch.cat(order).to(hardware.device).split([len(rows) for rows in order])
            model.train()
            for module in frozen:
                module.eval()  # BatchNorm keeps its statistics
            total = torch.zeros((), device=hardware.device)
            for step, rows in enumerate(order_on_device):
                own = workers.share(len(rows))
                pictures = held[rows[own]] if isinstance(held, Tensor) else held[order[step][own].numpy()]
                draws = hardware.move(draw(len(rows), recipe, generator)[own])
                error = (fast if len(rows) == usual else forward)(hardware.pictures(pictures), draws, answers[rows])
                optimiser.param_groups[0]["lr"] = recipe.rate_at((epoch + (step + 0.5) / steps) / recipe.epochs)
                scaler.scale(error).backward()
                average_gradients(weights)
                scaler.step(optimiser)
                scaler.update()
                optimiser.zero_grad()
                total += error.detach() * len(rows)
                # Looking makes a GPU wait, so look now and then.
                if step % 50 == 0 and not total.isfinite():
                    break
                bar.update()
            if not all(tensor.isfinite().all() for tensor in (total, *model.state_dict().values())):
                raise FloatingPointError(
                    f"The loss or weights are not finite in epoch {epoch + 1}. Earlier epochs stay saved; "
                    "try a lower rate."
                )
            seconds = time.perf_counter() - started
            figures = validate(model, hardware) if validate else {}
            figures["training loss"] = total.item() / sum(map(len, order))
            state.history.append(figures | {"seconds": seconds})
            if _chosen(state, recipe) == epoch + 1:
                state.best = {name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()}
            if workers.rank() == 0:
                state.save()
            bar.set_postfix(figures)

    model.load_state_dict(state.best)
    history = pd.DataFrame(state.history)
    history.insert(0, "epoch", history.index + 1)
    return history.assign(chosen=history["epoch"] == _chosen(state, recipe))


def _chosen(state: Checkpoint, recipe: Recipe) -> int:
    """The epoch to keep, counted from 1: the last, or the best. In a tie, the earliest is best."""
    if not recipe.choose_epoch:
        return len(state.history)
    return int(np.nanargmax([next(iter(figures.values())) for figures in state.history])) + 1
