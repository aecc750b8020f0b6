"""The two forms that scores take: a stored matrix, or vectors that give its rows on demand."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import NamedTuple

import numpy as np

BLOCK_PAIRS = 4_000_000
IN_CACHE = 1 / 6  # the size of block for light work, which would otherwise wait for memory
Blocks = Iterator[tuple[slice, np.ndarray]]  # rows of the matrix, and a writable float32 copy of them


class Stored(NamedTuple):
    """Some rows of a matrix, which selections share."""

    matrix: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> Stored:
        """All the rows of a float32 matrix."""
        return cls(matrix, np.arange(len(matrix)))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), *self.matrix.shape[1:]

    def blocks(self, size: float = 1) -> Blocks:
        for span in spans(len(self.rows), self.matrix.shape[1], size):
            yield span, self.matrix[self.rows[span]]

    def take(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Stored:
        if columns is None:
            return Stored(self.matrix, self.rows[rows])
        return Stored.of(self.matrix[np.ix_(self.rows[rows], columns)])

    def whole(self) -> np.ndarray:
        return self.matrix if np.array_equal(self.rows, np.arange(len(self.matrix))) else self.matrix[self.rows]


class Products(NamedTuple):
    """Dot products of float32 vectors, shaped (probes, d) and (gallery, d)."""

    probes: np.ndarray
    gallery: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.probes), len(self.gallery)

    def blocks(self, size: float = 1) -> Blocks:
        # A float32 sum depends on where a vector sits in its block, which would break ties between equal vectors.
        for batch in spans(len(self.probes), len(self.gallery), 8):  # fewer rows would wait on reading the gallery
            probes = self.probes[batch].astype(np.float64)
            rows = np.empty((len(probes), len(self.gallery)), dtype=np.float32)
            for tile in spans(len(self.gallery), max(probes.shape)):
                rows[:, tile] = probes @ self.gallery[tile].astype(np.float64).T
            for span in spans(len(rows), len(self.gallery), size):
                yield slice(batch.start + span.start, batch.start + span.stop), rows[span]

    def take(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Products:
        return Products(self.probes[rows], self.gallery if columns is None else self.gallery[columns])

    def whole(self) -> np.ndarray:
        matrix = np.empty(self.shape, dtype=np.float32)
        for span, block in self.blocks():
            matrix[span] = block
        return matrix


Source = Stored | Products


def as_array(values: object) -> np.ndarray:
    """An array from an array, nested lists or a CPU tensor of any precision."""
    if hasattr(values, "detach"):
        values = values.detach().float().numpy()
    return np.asarray(values)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1, as float32. Zero rows stay zero."""
    units = np.empty_like(vectors, dtype=np.float32)
    for span in spans(*vectors.shape):
        rows = vectors[span].astype(np.float64)
        length = np.linalg.norm(rows, axis=1, keepdims=True)
        units[span] = rows / np.where(length > 0, length, 1)
    return units


def spans(rows: int, columns: int, size: float = 1) -> Iterator[slice]:
    """The rows of a matrix, in blocks of `size` times the usual."""
    step = max(1, int(size * max(1, BLOCK_PAIRS // max(columns, 1))))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def on_two_threads(work: Callable[[slice, np.ndarray], object], blocks: Blocks) -> None:
    """Work on each block, in the thread that made it and so has it in its cache."""
    lock = Lock()

    def take() -> tuple[slice, np.ndarray] | None:
        with lock:
            return next(blocks, None)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: [work(*block) for block in iter(take, None)], range(2)))
