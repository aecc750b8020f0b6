"""Running a trained network over crops."""

import math
from itertools import product

import numpy as np
import torch
from tqdm import tqdm

from bodylib.models.network import Network
from bodylib.models.somatotype import Siamese
from bodylib.training.hardware import Hardware


def embed(model: Network, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """float32 (crops, units): the trunk's "features", the "embedding" or the "output" for each crop."""
    model.to(hardware.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    # A CPU is quickest while a batch's activations fit in its cache.
    batch = max(1, (2**18 if hardware.device == "cpu" else 2**23) // math.prod(crops.shape[1:3]))
    parts = []
    with torch.no_grad(), hardware.autocast():
        for start in tqdm(range(0, len(crops), batch), "Embedding", unit=" batches", delay=5, leave=False):
            parts.append(model(hardware.pictures(crops[start : start + batch]))[layer])
    return torch.cat(parts).float().cpu().numpy()


def search(model: Siamese, probes: np.ndarray, gallery: np.ndarray | torch.Tensor, hardware: Hardware) -> np.ndarray:
    """The pairwise network's logits, float32 (probes, gallery), from embeddings: only its last layer runs."""
    model.to(hardware.device)
    ours, theirs = (torch.as_tensor(vectors, device=hardware.device) for vectors in (probes, gallery))
    logits = torch.empty(len(ours), len(theirs), device=hardware.device)
    # Every pair's differences are held at once, so a CPU takes no more pairs than its cache does.
    down = min(len(ours), 8 if hardware.device == "cpu" else 128)
    across = (2**8 if hardware.device == "cpu" else 2**15) // down
    with torch.no_grad():
        for left, top in product(range(0, len(theirs), across), range(0, len(ours), down)):
            rows, columns = slice(top, top + down), slice(left, left + across)
            logits[rows, columns] = model.logits(ours[rows], theirs[columns])
    return logits.cpu().numpy()
