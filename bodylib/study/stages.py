"""The costly steps as the notebooks call them. Each runs once, and comes from the stage cache after that."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bodylib.data.crops import digests, write_crops
from bodylib.models.network import Network
from bodylib.models.saving import load_model
from bodylib.study.cache import stage
from bodylib.training.hardware import Hardware, on_team
from bodylib.training.stored import write_embeddings, write_model, write_searches


def load_crops(rows: pd.DataFrame, size: Sequence[int], *, stretch: bool = False) -> np.ndarray:
    """The rows' crops, memory-mapped: uint8 (rows, height, width, 3)."""
    pictures = rows.filter(["path", "x", "y", "width", "height"]).assign(digest=digests(rows))
    folder = stage(write_crops, together=True, rows=pictures, size=size, stretch=stretch)
    return np.load(folder / "crops.npy", mmap_mode="r")


@dataclass(frozen=True)
class Trained:
    folder: Path

    @property
    def model(self) -> Network:
        return load_model(self.folder / "model.safetensors")

    @property
    def history(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "history.csv")


def train(model: Network, crops: np.ndarray, targets: np.ndarray, *, hardware: Hardware, **options: Any) -> Trained:
    """`fit` a copy of the model, or resume doing so. Given its trunk's features for `crops`, only its head learns."""
    options |= {"model": model, "crops": crops, "targets": targets}
    return Trained(on_team(hardware, stage, write_model, together=True, **options))


def embeddings(model: Network, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """As `embed`."""
    folder = on_team(hardware, stage, write_embeddings, together=True, model=model, crops=crops, layer=layer)
    return np.load(folder / "vectors.npy")


def searches(model: Network, probes: np.ndarray, gallery: np.ndarray, hardware: Hardware) -> np.ndarray:
    """As `search`."""
    return np.load(stage(write_searches, model=model, probes=probes, gallery=gallery, hardware=hardware) / "logits.npy")
