"""Re-ranking with k-reciprocal encoding (Zhong et al., 2017). docs/reference/metrics.md gives the definition."""

from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from bodylib.errors import InputError
from bodylib.metrics.pairs import Rule
from bodylib.metrics.scores import Scores
from bodylib.metrics.sources import Products, Stored, spans


def rerank(
    probe_vectors: ArrayLike,
    gallery_vectors: ArrayLike,
    probes: pd.DataFrame,
    gallery: pd.DataFrame,
    *,
    exclude: Rule = (),
    require: Rule = (),
    neighbours: int = 20,
    expansion: int = 6,
    weight: float = 0.3,
) -> Scores:
    """As `Scores.from_embeddings`, but pairs that share neighbours, among the probes too, score higher.

    `neighbours`, `expansion` and `weight` are the method's k1, k2 and lambda. Equal vectors count as one.
    """
    if not all(isinstance(k, int | np.integer) and 1 <= k <= 200 for k in (neighbours, expansion)):
        raise InputError(f"neighbours and expansion must be whole numbers from 1 to 200, not {neighbours}, {expansion}")
    if not 0 <= weight <= 1:
        raise InputError(f"weight must be between 0 and 1, not {weight}")
    plain = Scores.from_embeddings(probe_vectors, gallery_vectors, probes, gallery, exclude=exclude, require=require)
    rows, columns = np.flatnonzero(~plain.evaluation.failed), np.flatnonzero(~plain.evaluation.failed_entries)
    if not (rows.size and columns.size):
        return plain
    source = cast(Products, plain.source).take(rows, columns)
    vectors, place = np.unique(np.vstack([source.probes, source.gallery]), axis=0, return_inverse=True)
    codes, farthest = _encode(vectors, neighbours, expansion)
    ours, theirs = np.split(place.ravel(), [len(rows)])
    holders, matrix = codes[theirs].T.tocsr(), np.full((len(probes), len(gallery)), np.nan, dtype=np.float32)
    for span, block in source.blocks():
        for row, own, cosines in zip(rows[span], ours[span], block, strict=True):
            code = slice(*codes.indptr[own : own + 2])
            held = holders[codes.indices[code]]
            least = np.minimum(held.data, np.repeat(codes.data[code], np.diff(held.indptr)))
            shared = np.bincount(held.indices, least, len(columns))  # a code sums to 1, so the maxima sum to 2 - this
            matrix[row, columns] = (1 - weight) * shared / (2 - shared) + weight * (1 - (1 - cosines) / farthest[own])
    return plain.replace(source=Stored.of(matrix))


def _encode(vectors: np.ndarray, neighbours: int, expansion: int) -> tuple[csr_array, np.ndarray]:
    """Each vector's weights on its expanded reciprocal neighbours, and its cosine distance from the farthest vector."""
    size, depth = len(vectors), min(max(neighbours + 1, expansion), len(vectors))
    nearest, farthest = np.empty((size, depth), dtype=int), np.empty(size)
    for span in spans(size, size, 4):
        block = vectors[span] @ vectors.T  # float32 will do, as these are distinct and sorted
        farthest[span] = np.maximum(1 - block.min(axis=1), 1e-6)
        for own, row in enumerate(block, span.start):
            row[own] = np.inf  # each is its own first neighbour
            near = np.flatnonzero(row >= np.partition(row, -depth)[-depth])
            nearest[own] = near[np.argsort(-row[near], kind="stable")[:depth]]

    def first(k: int) -> csr_array:
        near = nearest[:, :k]
        return csr_array((np.ones(near.size), near.flatten(), np.arange(size + 1) * near.shape[1]), (size, size))

    whole, half = (near * near.T for near in (first(neighbours + 1), first(round(neighbours / 2) + 1)))
    joins = ((whole @ half) * whole).tocsr()  # for each reciprocal neighbour, how much of its own half set is shared
    joins.data = 1.0 * (3 * joins.data >= 2 * half.sum(axis=1)[joins.indices])
    codes = (whole + joins @ half).tocoo()
    for span in spans(codes.nnz, vectors.shape[1]):
        cosines = np.einsum("ij,ij->i", vectors[codes.row[span]], vectors[codes.col[span]], dtype=np.float64)
        codes.data[span] = np.exp((cosines - 1) / farthest[codes.row[span]] * (codes.row[span] != codes.col[span]))
    return first(expansion) @ (codes / codes.sum(axis=1)[:, None]).tocsr() / min(expansion, size), farthest
