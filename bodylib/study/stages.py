"""The costly steps as the notebooks call them. Each runs once, and comes from the stage cache after that."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bodylib.data.crops import digests, write_crops
from bodylib.models.saving import load_model, save_model
from bodylib.models.words import Network
from bodylib.study.cache import stage
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware
from bodylib.training.loop import fit


def load_crops(rows: pd.DataFrame, size: Sequence[int]) -> np.ndarray:
    """The rows' crops, memory-mapped: uint8 (rows, height, width, 3)."""
    pictures = rows.filter(["path", "x", "y", "width", "height"]).assign(digest=digests(rows))
    return np.load(stage(write_crops, rows=pictures, size=size) / "crops.npy", mmap_mode="r")


@dataclass(frozen=True)
class Trained:
    folder: Path

    @property
    def model(self) -> Network:
        return load_model(self.folder / "model.safetensors")

    @property
    def history(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "history.csv")


def train(model: Network, crops: np.ndarray, targets: np.ndarray, **options: Any) -> Trained:
    """`fit` a copy of the model, or resume doing so."""
    return Trained(stage(write_model, model=model, crops=crops, targets=targets, **options))


def write_model(folder: Path, *, model: Network, crops: np.ndarray, **options: Any) -> None:
    model = copy.deepcopy(model)
    fit(model, crops, folder=folder, **options).to_csv(folder / "history.csv", index=False)
    save_model(model, folder / "model.safetensors", size=crops.shape[1:3])
    for checkpoint in folder.glob("*.checkpoint"):
        checkpoint.unlink()


def embeddings(model: Network, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """As `embed`."""
    return np.load(stage(write_embeddings, model=model, crops=crops, hardware=hardware, layer=layer) / "vectors.npy")


def write_embeddings(folder: Path, **options: Any) -> None:
    np.save(folder / "vectors.npy", embed(**options))
