"""The costly steps. Each runs once, and comes from the stage cache after that."""

import copy
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from bodylib import workers
from bodylib.cache.store import ONCE, Unkeyed, stage
from bodylib.data.crops import digests, write_crops
from bodylib.data.trials import Trial
from bodylib.metrics import Scores
from bodylib.models.network import Network, stretches
from bodylib.models.saving import load_tensors, load_weights, save_model, save_tensors, size_of
from bodylib.training.embedding import embed, search
from bodylib.training.hardware import Hardware
from bodylib.training.history import write_history
from bodylib.training.launcher import on_team
from bodylib.training.loop import fit


def load_crops(rows: pd.DataFrame, size: Sequence[int], *, stretch: bool = False) -> np.ndarray:
    """The rows' crops, memory-mapped: uint8 (rows, height, width, 3)."""
    pictures = pd.DataFrame({"digest": digests(rows)})
    folder = stage(_write_crops, together=True, rows=Unkeyed(rows), pictures=pictures, size=size, stretch=stretch)
    return np.load(folder / "crops.npy", mmap_mode="r")


def crops_for(model: nn.Module, rows: pd.DataFrame, size: Sequence[int] | None = None) -> np.ndarray:
    """The rows' crops as the model takes them."""
    return load_crops(rows, size_of(model, size), stretch=stretches(model))


@dataclass(frozen=True)
class Trained:
    """`model` is a fresh copy each time, so that changing one leaves the result as it was."""

    folder: Path
    history: pd.DataFrame
    _model: nn.Module

    @property
    def model(self) -> Any:
        return copy.deepcopy(self._model)


def train(model: nn.Module, crops: np.ndarray, targets: np.ndarray, *, loss: Any, **options: Any) -> Trained:
    """`fit` a copy of the model, or resume doing so. Given its trunk's features for `crops`, only its head learns."""
    return train_in_place(copy.deepcopy(model), crops, targets, loss=copy.deepcopy(loss), **options)


def train_in_place(
    model: nn.Module,
    crops: np.ndarray,
    targets: np.ndarray,
    *,
    loss: Any,
    history: str | Path | None = None,
    **options: Any,
) -> Trained:
    options |= {"model": model, "loss": loss, "crops": crops, "targets": targets, "history": Unkeyed(history)}
    with _together(_write_model, **options) as folder:
        load_weights(folder / "model.safetensors", model)
        if isinstance(loss, nn.Module):
            loss.load_state_dict(load_tensors(folder / "loss.safetensors")[0])
        trained = Trained(folder, pd.read_csv(folder / "history.csv"), model)
    write_history(trained.history, history if workers.rank() == 0 else None)
    return trained


def embeddings(model: nn.Module, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """As `embed`."""
    return timed_embeddings(model, crops, hardware, layer=layer)[0]


def timed_embeddings(
    model: nn.Module, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding"
) -> tuple[np.ndarray, float]:
    """With the seconds that they took when they were first made."""
    with _together(_write_embeddings, model=model, crops=crops, hardware=hardware, layer=layer) as folder:
        return np.load(folder / "vectors.npy"), float(np.load(folder / "seconds.npy"))


def searches(model: Any, probes: np.ndarray, gallery: np.ndarray, hardware: Hardware) -> np.ndarray:
    """As `search`."""
    return np.load(stage(_write_logits, model=model, probes=probes, gallery=gallery, hardware=hardware) / "logits.npy")


def is_pairwise(model: Any) -> bool:
    return isinstance(model, Network) and hasattr(model, "logits")


def match(model: Any, trial: Trial, vectors: np.ndarray, hardware: Hardware) -> Scores:
    """The trial's scores from the model's embeddings of its rows: cosines, or a pairwise network's own logits."""
    if is_pairwise(model):
        return trial.best_scores(searches(model, vectors[trial.probing], vectors[~trial.probing], hardware))
    return trial.scores(vectors)


@contextmanager
def _together(function: Callable[..., None], **arguments: Any) -> Iterator[Path]:
    """The stage's folder, which goes afterwards if it can never be used again."""
    folder = stage(function, together=True, through=on_team, **arguments)
    yield folder
    if f"-{ONCE}" in folder.name:
        workers.exchange()
        shutil.rmtree(folder, ignore_errors=True)


def _write_crops(folder: Path, *, pictures: pd.DataFrame, **options: Any) -> None:
    write_crops(folder, **options)


def _write_model(folder: Path, *, model: Any, crops: np.ndarray, loss: Any, **options: Any) -> None:
    head_only = crops.ndim == 2
    history = fit(model.part("encoder", "decoder") if head_only else model, crops, loss=loss, folder=folder, **options)
    if workers.rank() == 0:
        write_history(history, folder / "history.csv")
        save_model(model, folder / "model.safetensors", size=None if head_only else crops.shape[1:3])
        if isinstance(loss, nn.Module):
            save_tensors(folder / "loss.safetensors", loss.state_dict(), {})
        for checkpoint in folder.glob("*.checkpoint"):
            checkpoint.unlink()


def _write_embeddings(folder: Path, **options: Any) -> None:
    started = time.perf_counter()
    vectors = embed(**options)
    if workers.rank() == 0:
        np.save(folder / "vectors.npy", vectors)
        np.save(folder / "seconds.npy", time.perf_counter() - started)


def _write_logits(folder: Path, **options: Any) -> None:
    np.save(folder / "logits.npy", search(**options))
