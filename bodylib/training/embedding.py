"""Running a trained network over crops."""

import numpy as np
import torch
from tqdm import tqdm

from bodylib.models.words import Network
from bodylib.training.hardware import Hardware


def embed(model: Network, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """float32 (crops, units): the trunk's "features", the "embedding" or the "output" for each crop."""
    model.to(hardware.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    # A CPU is quickest while a batch's activations fit in its cache.
    batch = max(1, (2**18 if hardware.device == "cpu" else 2**23) // (crops.shape[1] * crops.shape[2]))
    parts = []
    with torch.no_grad(), hardware.autocast():
        for start in tqdm(range(0, len(crops), batch), "Embedding", unit=" batches", delay=5, leave=False):
            parts.append(model(hardware.pictures(crops[start : start + batch]))[layer])
    return torch.cat(parts).cpu().numpy()
