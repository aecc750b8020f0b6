"""Other systems' NumPy files: a matrix or embeddings, with tables that say whose each row and column is."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables import flags, read_table
from bodylib.metrics.pairs import find_pairs
from bodylib.metrics.rounding import similarities
from bodylib.metrics.scores import Scores

MAX_BYTES = 16_000_000_000
MATRICES = ("scores", "score", "matrix", "similarities", "similarity", "distances", "distance", "distmat", "arr_0")


def load(path: Path, *, names_only: bool = False) -> dict[str, np.ndarray]:
    """The arrays of an .npz by name, or that of an .npy as `arr_0`. Other files have none."""
    if path.suffix.lower() not in (".npy", ".npz"):
        return {}
    try:
        with path.open("rb") as stream:
            packed = zipfile.ZipFile(stream).filelist if path.suffix.lower() == ".npz" else None
            if max(path.stat().st_size, sum(part.file_size for part in packed or [])) > MAX_BYTES:
                raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
            if not packed:
                return {"arr_0": np.empty(0) if names_only else np.lib.format.read_array(stream, allow_pickle=False)}
            file = np.lib.npyio.NpzFile(stream, allow_pickle=False)
            return {name: np.empty(0) if names_only else np.asarray(file[name]) for name in file}
    except (OSError, EOFError, ValueError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        hint = ". Pickles are never loaded: save names as np.array(names, dtype=str)" if "pickle" in str(error) else ""
        raise InputError(f"{path} cannot be read: {error}{hint}") from error


def numeric(array: np.ndarray, dimensions: int) -> np.ndarray:
    if array.dtype.kind not in "fiub" or array.ndim != dimensions or not array.size:
        raise InputError(f"numbers in {dimensions} dimensions are needed, not {array.dtype} shaped {array.shape}")
    return array


def side_table(arrays: dict[str, np.ndarray], side: str, path: str | Path | None) -> pd.DataFrame:
    """The probes or gallery entries: from a table, or from the arrays `probe`, `probe_identity` and so on."""
    if (f"{side}_identity" in arrays) == (path is not None):
        option = "--probes" if side == "probe" else "--gallery"
        raise InputError(f"give either a table with {option}, or an array `{side}_identity` in an .npz")
    if path is not None:
        table = read_table(path, required=["identity"])
        marks = {name: flags(table, name, path) for name in ("failed", "distractor") if name in table}
        table = table.mask(table == "").assign(**marks)
    else:
        own = {name: array for name, array in arrays.items() if name.split("_")[0] == side and array.ndim == 1}
        if f"{side}_identity" not in own or len({len(array) for array in own.values()}) != 1:
            raise InputError(f"the arrays `{side}_*` must be flat and of one length, with a value for each row")
        own = {name: np.char.decode(a, errors="replace") if a.dtype.kind == "S" else a for name, a in own.items()}
        table = pd.DataFrame({name.removeprefix(f"{side}_"): array.tolist() for name, array in own.items()})
    return table if "id" in table else table.rename(columns={side: "id"})


def from_arrays(
    arrays: dict[str, np.ndarray], probes: pd.DataFrame, gallery: pd.DataFrame, *, rows: str | None, distances: bool
) -> Scores:
    """Embeddings if there are `gallery_vectors`; otherwise a matrix, whose `rows` are the probes or the gallery."""
    found = [name for name in arrays if name in (*MATRICES, "probe_vectors")]
    if len(found) != 1 or (found == ["probe_vectors"] and "gallery_vectors" not in arrays):
        wanted = "one array named scores or distances, or probe_vectors and gallery_vectors"
        raise InputError(f"there should be {wanted}. Found {listing(list(arrays))}")
    values = numeric(arrays[found[0]], 2)
    if "gallery_vectors" in arrays:
        if distances or rows or found[0] not in ("probe_vectors", "arr_0"):
            raise InputError("embeddings are compared by their cosines, and take no matrix, --distances or --rows")
        return Scores.from_embeddings(values, numeric(arrays["gallery_vectors"], 2), probes, gallery)
    shape = len(probes), len(gallery)
    if rows not in ("probes", "gallery"):
        # Only the user can tell which way round a square matrix is: both ways give a plausible table.
        if rows or (values.shape == shape[::-1] and not np.array_equal(values, values.T, equal_nan=True)):
            raise InputError("the matrix is square or transposed. Say what its rows are: --rows probes, or gallery")
    elif rows == "gallery":
        values = values.T
    if values.shape != shape:
        hint = "For embeddings, give --gallery-vectors"
        raise InputError(f"the matrix is {values.shape}, but the tables make probes x gallery {shape}. {hint}")
    return from_matrix(values, probes, gallery, distances=distances or found[0].startswith("dist"))


def from_matrix(values: np.ndarray, probes: pd.DataFrame, gallery: pd.DataFrame, *, distances: bool) -> Scores:
    pairs = find_pairs(probes, gallery, (), ())
    return Scores(similarities(values, values[pairs.probe, pairs.entry], distances=distances), probes, gallery)
