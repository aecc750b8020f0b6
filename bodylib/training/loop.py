"""The training loop, for every model and device."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from tqdm import tqdm

from bodylib import workers
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint_if_known
from bodylib.models.network import name_of
from bodylib.training.augment import draw
from bodylib.training.batches import picture_batches
from bodylib.training.checkpoint import Checkpoint
from bodylib.training.hardware import Hardware
from bodylib.training.history import tensorboard, write_history
from bodylib.training.learner import Learner
from bodylib.training.recipe import Recipe


def fit(
    model: nn.Module,
    crops: np.ndarray,
    targets: np.ndarray,
    *,
    loss: Callable[[Any, Tensor], Tensor],
    recipe: Recipe,
    hardware: Hardware,
    folder: Path,
    validate: Callable[[Any, Hardware], dict[str, float]] | None = None,
    batches: Callable[[np.ndarray, int, torch.Generator], list[Tensor]] = picture_batches,
    layer: str = "output",
    history: str | Path | None = None,
) -> pd.DataFrame:
    """Train `model` and `loss` in place on crops (count, height, width, 3), and return a row for each epoch.

    A model with no trunk takes features (count, units) instead. Where the recipe chooses an epoch, the first figure
    that `validate` returns decides (higher is better), and the model is left with that epoch's weights. The checkpoint
    in `folder` is named for the weights, data and settings that it began from, so only the same run resumes it; a
    run with code that we cannot vouch for never does. The `history` file has the rows so far.
    Workers share each batch between them, and must see the same `folder`.
    """
    if recipe.choose_epoch and validate is None:
        raise ValueError("An epoch cannot be chosen without `validate`.")
    if hardware.device == "cpu" and crops.ndim == 4 and crops.shape[2] <= 16:
        # oneDNN's bfloat16 gradient holds garbage for a strided convolution of a map one pixel wide.
        hardware = Hardware("cpu", "float32")
    sizes = [len(rows) for rows in batches(targets, recipe.batch, torch.Generator())]
    if min(sizes) < workers.count():
        raise InputError(f"{workers.count()} workers cannot share a batch of {min(sizes)}.")
    learner = Learner(model, loss, recipe, hardware, layer)
    key = fingerprint_if_known(learner, crops, targets, batches)

    with hardware.lent(learner), hardware.own_random_numbers():
        optimiser = learner.optimiser()
        scaler = torch.amp.GradScaler("cuda", enabled=hardware.precision == "float16")
        state = Checkpoint(folder / f"{key}.checkpoint" if key else None, learner, optimiser, scaler)
        state.restore()
        held, answers = hardware.hold(crops), torch.tensor(targets, device=hardware.device)
        steps, usual, done = len(sizes), statistics.mode(sizes), len(state.history)
        plain = hardware.shared(learner)
        fast = hardware.compiled(plain, recipe.epochs * sizes.count(usual))  # each further size would compile again
        progress = {"total": recipe.epochs * steps, "initial": done * steps, "disable": workers.rank() > 0}
        name = Path(history).stem if history else name_of(model)
        board = tensorboard(history if workers.rank() == 0 else None, start=done * steps + 1)
        with tqdm(desc=f"Training {name}", unit=" steps", mininterval=1, **progress) as bar, board as log:
            for epoch in range(done, recipe.epochs):
                if recipe.schedule == "constant" and epoch and epoch - _chosen(state, recipe) >= recipe.patience:
                    break
                started = time.perf_counter()
                # Each epoch has a seed of its own, so a resumed run draws what an unbroken one would.
                seed = int(np.random.default_rng([recipe.seed, epoch]).integers(2**32))
                generator = torch.Generator().manual_seed(seed)
                torch.manual_seed(seed + 1 + workers.rank())  # for dropout
                order = batches(targets, recipe.batch, generator)
                order_on_device = torch.cat(order).to(hardware.device).split([len(rows) for rows in order])
                plain.train()
                total = torch.zeros((), device=hardware.device)
                for step, rows in enumerate(order_on_device):
                    own = workers.share(len(rows))
                    pictures = held[rows[own]] if isinstance(held, Tensor) else held[order[step][own].numpy()]
                    draws = hardware.move(draw(len(rows), recipe, generator)[own])
                    error = (fast if len(rows) == usual else plain)(hardware.pictures(pictures), draws, answers[rows])
                    rate = recipe.rate_at((epoch + (step + 0.5) / steps) / recipe.epochs)
                    for group in optimiser.param_groups:
                        group["lr"] = rate * group["share"]
                    scaler.scale(error).backward()
                    scaler.step(optimiser)
                    scaler.update()
                    total += error.detach() * len(rows)
                    optimiser.zero_grad()
                    # Looking makes a GPU wait, so look now and then.
                    if step % 50 == 0:
                        if not total.isfinite():
                            break
                        log({"loss of a batch": error.item(), "learning rate": rate}, epoch * steps + step + 1)
                    bar.update()
                if not all(tensor.isfinite().all() for tensor in (total, *learner.parameters())):
                    raise FloatingPointError(
                        f"The loss or weights are not finite in epoch {epoch + 1}. Earlier epochs stay saved; "
                        "try a lower rate."
                    )
                workers.agree_on(learner.buffers())  # BatchNorm's statistics, which on a CPU are each worker's own
                seconds = time.perf_counter() - started
                figures = validate(model, hardware) if validate else {}
                samples = sum(map(len, order))
                figures["training loss"] = total.item() / samples
                state.history.append(figures | {"samples": samples, "seconds": seconds})
                if _chosen(state, recipe) == epoch + 1:
                    state.best = {name: tensor.to("cpu", copy=True) for name, tensor in learner.state_dict().items()}
                if workers.rank() == 0:
                    state.save()
                    write_history(_history(state, recipe), history)
                log(figures, (epoch + 1) * steps)
                bar.set_postfix(figures)
        learner.load_state_dict(state.best)
    return _history(state, recipe)


def _history(state: Checkpoint, recipe: Recipe) -> pd.DataFrame:
    table = pd.DataFrame(state.history)
    table.insert(0, "epoch", table.index + 1)
    return table.assign(chosen=table["epoch"] == _chosen(state, recipe))


def _chosen(state: Checkpoint, recipe: Recipe) -> int:
    """The epoch to keep, counted from 1: the last, or the best. In a tie, the earliest is best."""
    if not recipe.choose_epoch:
        return len(state.history)
    return int(np.nanargmax([next(iter(figures.values())) for figures in state.history])) + 1
