"""Training, embedding and searching as stages, each of which fills a folder.

They stand apart from the code that reads data, since a stage's key covers every module that it reaches.
"""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from bodylib import workers
from bodylib.models.network import Network
from bodylib.models.saving import save_model
from bodylib.training.embedding import embed, search
from bodylib.training.loop import fit


def write_model(folder: Path, *, model: Network, crops: np.ndarray, **options: Any) -> None:
    model = copy.deepcopy(model)
    learner = model.part("encoder", "decoder") if crops.ndim == 2 else model
    history = fit(learner, crops, folder=folder, **options)
    if workers.rank() == 0:
        history.to_csv(folder / "history.csv", index=False)
        save_model(model, folder / "model.safetensors", size=model.size or crops.shape[1:3])
        for checkpoint in folder.glob("*.checkpoint"):
            checkpoint.unlink()


def write_network(folder: Path, *, model: Network) -> None:
    save_model(model, folder / "model.safetensors", size=model.size)


def write_embeddings(folder: Path, **options: Any) -> None:
    vectors = embed(**options)
    if workers.rank() == 0:
        np.save(folder / "vectors.npy", vectors)


def write_searches(folder: Path, **options: Any) -> None:
    np.save(folder / "logits.npy", search(**options))
