"""Random streams that are found by name, so that nothing depends on the order of the work."""

import hashlib

import numpy as np


def stream(*names: object) -> np.random.Generator:
    """The generator named by a path such as (seed, "rated-0007", "outfit", 3)."""
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))
