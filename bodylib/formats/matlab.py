"""Arrays in MATLAB v7.3 files, which are HDF5 with every array's axes reversed.

A key is the way to an array, in steps between dots: a field's name, or indexes (from 0, in HDF5's order) joined by
underscores. `labeled.0_2.4_17` is `labeled{3, 1}{18, 5}`. A picture's manifest path is `<file>.mat#<key>`.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bodylib.errors import InputError

MAX_VALUES = 240_000_000
INSIDE = re.compile(r"(.+\.mat)#([\w.]+\.[0-9_]+)", re.IGNORECASE)


def read_array(file: str, key: str) -> np.ndarray:
    """The array at `key`, with its axes in MATLAB's order."""
    return _look(file, key, lambda node: _values(node).T)


def array_shape(file: str, key: str) -> tuple[int, ...]:
    """Its shape in MATLAB's order, without reading it. An empty array is stored as a short vector."""
    return _look(file, key, lambda node: node.shape[::-1])


def _look(file: str, key: str, take: Callable[[Any], Any]) -> Any:
    try:
        status = Path(file).stat()
        return take(_node(file, (status.st_mtime_ns, status.st_size), key))
    except OSError as error:
        problem = error.strerror if error.errno else "it is cut off, or not a MATLAB v7.3 file"
        raise InputError(f"Cannot read {file}: {problem}.") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{file} has no readable array {key}: {error}.") from error


def _values(node: Any, index: tuple[int, ...] = ()) -> Any:
    if math.prod(node.shape[len(index) :]) > MAX_VALUES:
        raise ValueError(f"it is over the limit of {MAX_VALUES:,} values")
    return node[index]


@lru_cache(maxsize=32)
def _node(file: str, version: tuple[int, int], key: str) -> Any:
    """Cached, so that the file stays open and its chunks unpacked. h5py has a lock of its own for threads."""
    import h5py

    if not key:
        # A chunk can span many pictures; this cache holds all of RAiD's.
        return h5py.File(file, rdcc_nbytes=2**28, rdcc_nslots=100_003, locking=False)
    before, _, step = key.rpartition(".")
    parent = _node(file, version, before)
    if isinstance(parent, h5py.Group):
        return parent[step]
    found = _values(parent, tuple(map(int, step.split("_"))))
    return _node(file, version, "")[found] if isinstance(found, h5py.Reference) else found
