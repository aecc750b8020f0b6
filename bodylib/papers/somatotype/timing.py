"""How long the somatotype networks take over one query."""

import copy
import timeit

import numpy as np
import pandas as pd
import torch

from bodylib.cache.environment import processor
from bodylib.models.network import Network
from bodylib.papers.somatotype.networks import Siamese
from bodylib.training.embedding import embed, search
from bodylib.training.hardware import Hardware


def machine(hardware: Hardware) -> str:
    return f"{processor()}, {hardware.describe()}, {torch.get_num_threads()} threads"


def query_times(
    inception: Network, siamese: Siamese, queries: dict[str, np.ndarray], gallery: np.ndarray, hardware: Hardware
) -> pd.DataFrame:
    """Rows of network, task, and the median, least and most seconds of nine runs after a warm-up.

    `queries` has one crop (1, height, width, 3) for each network, and `gallery` the Siamese embeddings to search.
    Each task ends with its answer in a NumPy array, so a GPU has finished by then.
    """
    inception, siamese = copy.deepcopy(inception).to(hardware.device), copy.deepcopy(siamese).to(hardware.device)
    query, held = queries["siamese"], hardware.hold(gallery)

    def verify() -> np.ndarray:
        both = embed(siamese, np.concatenate([query, query]), hardware)
        return search(siamese, both[:1], both[1:], hardware)

    tasks = {
        ("inception", "identify, or verify"): lambda: embed(inception, queries["inception"], hardware, layer="output"),
        ("siamese", "verify a pair"): verify,
        ("siamese", "enrol a picture"): lambda: embed(siamese, query, hardware),
        ("siamese", f"identify among {len(gallery):,} enrolled pictures"): lambda: search(
            siamese, embed(siamese, query, hardware), held, hardware
        ),
    }
    seconds = {names: timeit.repeat(task, number=1, repeat=10)[1:] for names, task in tasks.items()}
    rows = [(*names, np.median(runs), min(runs), max(runs)) for names, runs in seconds.items()]
    rows.append(("siamese", "the same, pair by pair (estimated)", len(gallery) * rows[1][2], np.nan, np.nan))
    return pd.DataFrame(rows, columns=["network", "task", "seconds", "least", "most"])
