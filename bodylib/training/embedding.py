"""Running a trained network over crops."""

import math
from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
import torch
from tqdm import tqdm

from bodylib import workers
from bodylib.models.network import Network
from bodylib.models.somatotype import Siamese
from bodylib.training.hardware import Hardware
from bodylib.training.sharing import gathered


def embed(model: Network, crops: np.ndarray, hardware: Hardware, *, layer: str = "embedding") -> np.ndarray:
    """float32 (crops, units): the trunk's "features", the "embedding" or the "output" for each crop."""
    return embed_read(model, lambda own: [crops[own]], len(crops), hardware, layer=layer)


def embed_read(
    model: Network, read: Callable[[slice], Iterable[np.ndarray]], count: int, hardware: Hardware, *, layer: str
) -> np.ndarray:
    """As `embed`, for `count` crops of which `read` gives any span, in chunks. A worker reads only its own share."""
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    own, parts = workers.share(count), []
    progress = {"total": own.stop - own.start, "disable": workers.rank() > 0}
    with (
        hardware.lent(model),
        torch.no_grad(),
        hardware.autocast(),
        tqdm(desc="Embedding", delay=5, leave=False, **progress) as bar,
    ):
        # A worker with no crop of its own still needs the number of units.
        for crops in read(slice(own.start, max(own.stop, own.start + 1))):
            # A CPU is quickest while a batch's activations fit in its cache.
            batch = max(1, (2**18 if hardware.device == "cpu" else 2**23) // math.prod(crops.shape[1:3]))
            for some in np.split(crops, range(batch, len(crops), batch)):
                parts.append(model(hardware.pictures(some))[layer])
                bar.update(len(some))
    vectors = torch.cat(parts)[: own.stop - own.start].float()
    return (vectors if workers.count() == 1 else gathered(vectors, own.start, count)).cpu().numpy()


def search(model: Siamese, probes: np.ndarray, gallery: np.ndarray | torch.Tensor, hardware: Hardware) -> np.ndarray:
    """The pairwise network's logits, float32 (probes, gallery), from embeddings: only its last layer runs."""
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
