"""Running a trained model over crops."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from bodylib import workers
from bodylib.errors import InputError
from bodylib.models.network import Network, name_of
from bodylib.training.hardware import Hardware


def embed(model: nn.Module, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """float32 (crops, units): each crop's "embedding", or a `Network`'s "features" before it or "output" after."""
    return embed_read(model, lambda own: [crops[own]], len(crops), hardware, layer=layer)


def embed_read(
    model: nn.Module, read: Callable[[slice], Iterable[np.ndarray]], count: int, hardware: Hardware, *, layer: str
) -> np.ndarray:
    """As `embed`, for `count` crops of which `read` gives any span, in chunks. A worker reads only its own share."""
    if layer != "embedding" and not (isinstance(model, Network) and layer in ("features", "output")):
        raise InputError(f"layer is embedding, or for bodylib's own networks features or output, not {layer!r}.")
    own, parts = workers.share(count), []
    progress = {"total": own.stop - own.start, "disable": workers.rank() > 0}
    bar = tqdm(desc=f"Embedding with {name_of(model)}", delay=5, leave=False, **progress)
    with hardware.lent(model), torch.no_grad(), hardware.autocast(), bar:
        # A worker with no crop of its own still needs the number of units.
        for crops in read(slice(own.start, max(own.stop, own.start + 1))):
            # A CPU is quickest while a batch's activations fit in its cache.
            batch = max(1, (2**18 if hardware.device == "cpu" else 2**23) // math.prod(crops.shape[1:3]))
            for some in np.split(crops, range(batch, len(crops), batch)):
                parts.append(_layer(model, hardware.pictures(some), layer))
                bar.update(len(some))
    return workers.gathered(torch.cat(parts)[: own.stop - own.start], count).cpu().numpy()


def _layer(model: Any, pictures: Tensor, layer: str) -> Tensor:
    vectors = model.trunk(pictures) if layer == "features" else model(pictures)
    if not (isinstance(vectors, Tensor) and vectors.ndim == 2 and len(vectors) == len(pictures)):
        found = tuple(vectors.shape) if isinstance(vectors, Tensor) else f"a {type(vectors).__name__}"
        raise InputError(f"In evaluation mode, a model must give a tensor of (batch, units). This one gives {found}.")
    with torch.autocast(pictures.device.type, enabled=False):
        return model.decode(vectors) if layer == "output" else vectors.to(torch.float32, copy=True)


def search(model: Any, probes: np.ndarray, gallery: np.ndarray | torch.Tensor, hardware: Hardware) -> np.ndarray:
    """A pairwise network's `logits`, float32 (probes, gallery), from embeddings: only its last layer runs."""
    ours, theirs = (torch.as_tensor(vectors, device=hardware.device) for vectors in (probes, gallery))
    logits = torch.empty(len(ours), len(theirs), device=hardware.device)
    # Every pair's differences are held at once, so a CPU takes no more pairs than its cache does.
    down = min(len(ours), 8 if hardware.device == "cpu" else 128)
    across = (2**8 if hardware.device == "cpu" else 2**15) // down
    with hardware.lent(model), torch.no_grad():
        for left, top in product(range(0, len(theirs), across), range(0, len(ours), down)):
            rows, columns = slice(top, top + down), slice(left, left + across)
            logits[rows, columns] = model.logits(ours[rows], theirs[columns])
    return logits.cpu().numpy()
