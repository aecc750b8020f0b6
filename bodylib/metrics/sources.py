"""The two forms that scores take: a stored matrix, or vectors that give its rows on demand."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

BLOCK_PAIRS = 4_000_000
Blocks = Iterator[tuple[slice, np.ndarray]]  # rows of the matrix, and a writable float32 copy of them


@dataclass(frozen=True)
class Stored:
    """Some rows of a matrix, which selections share."""

    matrix: np.ndarray
    rows: np.ndarray

    def blocks(self) -> Blocks:
        for span in _spans(len(self.rows), self.matrix.shape[1]):
            yield span, self.matrix[self.rows[span]]

    def take(self, rows: np.ndarray, columns: np.ndarray | None = None) -> "Stored":
        if columns is None:
            return Stored(self.matrix, self.rows[rows])
        return Stored(self.matrix[np.ix_(self.rows[rows], columns)], np.arange(len(rows)))

    def whole(self) -> np.ndarray:
        return self.matrix if np.array_equal(self.rows, np.arange(len(self.matrix))) else self.matrix[self.rows]


@dataclass(frozen=True)
class Products:
    """Dot products of float32 vectors, shaped (probes, d) and (gallery, d)."""

    probes: np.ndarray
    gallery: np.ndarray

    def blocks(self) -> Blocks:
        # A float32 sum depends on where a vector sits in its block, which would break ties between equal vectors.
        gallery = self.gallery.astype(np.float64).T
        for span in _spans(len(self.probes), len(self.gallery)):
            yield span, (self.probes[span].astype(np.float64) @ gallery).astype(np.float32)

    def take(self, rows: np.ndarray, columns: np.ndarray | None = None) -> "Products":
        return Products(self.probes[rows], self.gallery if columns is None else self.gallery[columns])

    def whole(self) -> np.ndarray:
        matrix = np.empty((len(self.probes), len(self.gallery)), dtype=np.float32)
        for span, block in self.blocks():
            matrix[span] = block
        return matrix


def as_array(values: object) -> np.ndarray:
    """An array from an array, nested lists or a CPU tensor of any precision."""
    if hasattr(values, "detach"):
        values = values.detach().float().numpy()
    return np.asarray(values)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1, as float32. Zero rows stay zero."""
    vectors = vectors.astype(np.float64)
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors /= np.where(length > 0, length, 1)
    return vectors.astype(np.float32)


def _spans(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, BLOCK_PAIRS // columns)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
