"""Other systems' NumPy and MATLAB files: a matrix or embeddings, with tables that say whose each row and column is."""

import warnings
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.scores import names
from bodylib.formats.tables import Layout, column_name, flags, read_table
from bodylib.metrics.columns import flag, text
from bodylib.metrics.pairs import JUNK, find_pairs, junk
from bodylib.metrics.rounding import similarities
from bodylib.metrics.scores import Scores

MAX_BYTES = 16_000_000_000
SIDES = ("probe", "gallery")


def load(path: Path, *, names_only: bool = False) -> dict[str, np.ndarray]:
    """The arrays of an .npz or .mat by name, or that of an .npy as `arr_0`. Other files have none."""
    if path.suffix.lower() == ".mat":
        return _load_matlab(path, names_only)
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


def _load_matlab(path: Path, names_only: bool) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, whosmat

    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
        if 8 * sum(np.prod(shape, dtype=float) for shape in shapes.values()) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
        held = {} if names_only else loadmat(path)
    except Exception as error:  # a damaged file can make the reader raise anything
        reason = "save it in MATLAB with -v7" if isinstance(error, NotImplementedError) else error
        raise InputError(f"{path} cannot be read: {reason}") from error
    return {name: np.asarray(held.get(name, ())) for name in shapes}


def numeric(array: np.ndarray, dimensions: int) -> np.ndarray:
    array = _flat(array) if dimensions == 1 else array
    if array.dtype.kind not in "fiub" or array.ndim != dimensions or not array.size:
        raise InputError(f"numbers in {dimensions} dimensions are needed, not {array.dtype} shaped {array.shape}")
    return array


def renamed(arrays: dict[str, np.ndarray], layout: Layout) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The arrays under our names, and those of the layout's columns that are no array's."""
    found = {column_name(name): name for name in arrays}
    given = {found[name]: ours for ours in layout.columns if (name := layout.theirs(column_name(ours))) in found}
    rest = {ours: theirs for ours, theirs in layout.columns.items() if ours not in given.values()}
    held = {given.get(name, f"own_{name}" if name in given.values() else name): a for name, a in arrays.items()}
    return {new: held[name] for name, new in names.usual(held).items()}, rest


def coded(values: np.ndarray, layout: Layout) -> np.ndarray:
    """The values, with NaN for the layout's codes of no score."""
    if not layout.missing:
        return values
    codes = pd.to_numeric(pd.Series(layout.missing), errors="coerce").to_numpy(dtype=float)
    with np.errstate(over="ignore"):
        return np.where(
            np.isin(values, codes.astype(values.dtype) if values.dtype.kind == "f" else codes), np.nan, values
        )


def side_arrays(arrays: dict[str, np.ndarray], side: str) -> dict[str, np.ndarray]:
    own = {name: _flat(a) for name, a in arrays.items() if name.split("_")[0] == side and name != f"{side}_vectors"}
    return {name: array for name, array in own.items() if array.ndim == 1}


def side_table(
    arrays: dict[str, np.ndarray], side: str, path: str | Path | None, columns: dict[str, str]
) -> pd.DataFrame:
    """The probes or gallery entries: from a table, or from the arrays `probe`, `probe_identity` and so on."""
    other = "gallery" if side == "probe" else "probe"
    columns = {_within(ours, side): theirs for ours, theirs in columns.items() if ours.split("_")[0] != other}
    if path is None and columns:
        raise InputError(f"there is no array named {listing(list(columns.values()))}. Found {listing(list(arrays))}")
    if path is None and f"{side}_identity" not in arrays:
        option = "--probes" if side == "probe" else "--gallery"
        raise InputError(
            f"give either a table with {option}, or an array `{side}_identity`, which --column can name. "
            f"Found {listing(list(arrays))}"
        )
    if path is not None:
        table = names.told(read_table(path, required=["identity"], layout=Layout(columns=columns)))
        marks = {name: flags(table, name, path) for name in ("failed", "distractor") if name in table}
        table = table.mask(table == "").assign(**marks)
    else:
        own = side_arrays(arrays, side)
        if f"{side}_identity" not in own or len({len(array) for array in own.values()}) != 1:
            shapes = listing([f"{name} {array.shape}" for name, array in arrays.items()])
            raise InputError(f"the arrays `{side}_*` must be flat and of one length. Found {shapes}")
        table = pd.DataFrame({name.removeprefix(f"{side}_"): _cells(array) for name, array in own.items()})
    return table if "id" in table else table.rename(columns={side: "id"})


def chosen(sides: list[pd.DataFrame], layout: Layout, path: Path) -> list[np.ndarray]:
    """Which probes and which gallery entries count: those that the layout keeps, less the junk."""
    masks = [without_junk(table, side, path) for side, table in zip(SIDES, sides, strict=True)]
    ours = {layout.theirs(column_name(name)): column_name(name) for name in layout.columns}
    for theirs, values in layout.keep.items():
        name = ours.get(column_name(theirs)) or names.usual([column_name(theirs)])[column_name(theirs)]
        if not any(_within(name, side) in table for side, table in zip(SIDES, sides, strict=True)):
            raise InputError(f"--keep names {theirs}, which neither the probes nor the gallery have")
        for side, table, mask in zip(SIDES, sides, masks, strict=True):
            if (column := _within(name, side)) in table:
                cells = pd.DataFrame({f"{side}_{column}": text(table[column])}, dtype=str)
                kept = names.told(Layout(keep={f"{side}_{column}": values}).apply(cells, path))
                mask &= cells.index.isin(kept.index)
    return masks


def without_junk(table: pd.DataFrame, side: str, path: Path) -> np.ndarray:
    if (unknown := junk(table)).any():
        said = f"{path.name}: passed over {unknown.sum():,} {side} rows whose identity is {JUNK}, the mark of junk."
        warnings.warn(f"{said} To keep them as nobody's mate, mark them as `distractor`.", stacklevel=2)
    return ~unknown


def from_arrays(
    arrays: dict[str, np.ndarray],
    sides: list[pd.DataFrame],
    path: Path,
    layout: Layout,
    rows: str | None,
    distances: bool,
) -> Scores:
    """Embeddings if there are `gallery_vectors`; otherwise a matrix, whose `rows` are the probes or the gallery."""
    found = [name for name in arrays if name in (*names.MATRICES, "probe_vectors")]
    if len(found) != 1 or (found == ["probe_vectors"] and "gallery_vectors" not in arrays):
        wanted = "one array named scores or distances, or probe_vectors and gallery_vectors; --column can name them"
        raise InputError(f"there should be {wanted}. Found {listing(list(arrays))}")
    values, shape = numeric(arrays[found[0]], 2), tuple(map(len, sides))
    left, right = chosen(sides, layout, path)
    probes, gallery = sides[0][left], sides[1][right]
    if "gallery_vectors" in arrays:
        if distances or rows or layout.missing or found[0] not in ("probe_vectors", "arr_0"):
            raise InputError("embeddings are compared by cosine, and take no matrix, --distances, --rows or --missing")
        others = numeric(arrays["gallery_vectors"], 2)
        if (len(values), len(others)) != shape:
            raise InputError(f"the vectors are {values.shape} and {others.shape}, but the tables have {shape} rows")
        return Scores.from_embeddings(values[left], others[right], probes, gallery)
    if rows not in ("probes", "gallery"):
        # Only the user can tell which way round a square matrix is: both ways give a plausible table.
        if rows or (values.shape == shape[::-1] and not np.array_equal(values, values.T, equal_nan=True)):
            raise InputError("the matrix is square or transposed. Say what its rows are: --rows probes, or gallery")
    elif rows == "gallery":
        values = values.T
    if values.shape != shape:
        hint = "For embeddings, give --gallery-vectors"
        raise InputError(f"the matrix is {values.shape}, but the tables make probes x gallery {shape}. {hint}")
    if not (left.all() and right.all()):
        values = values[np.ix_(left, right)]
    distances = distances or found[0].startswith("dist")
    return from_matrix(coded(values, layout), probes, gallery, distances=distances, gaps=bool(layout.missing))


def from_matrix(
    values: np.ndarray, probes: pd.DataFrame, gallery: pd.DataFrame, *, distances: bool, gaps: bool
) -> Scores:
    """With `gaps`, a row or column of NaN has failed, and any other NaN scores under all the rest."""
    pairs = find_pairs(probes, gallery, (), ())
    matrix = similarities(values, values[pairs.probe, pairs.entry], distances=distances)
    if gaps:
        absent = np.isnan(matrix)
        probes = probes.assign(failed=flag(probes, "failed") | absent.all(axis=1))
        gallery = gallery.assign(failed=flag(gallery, "failed") | absent.all(axis=0))
        matrix[absent] = np.nextafter(matrix.min(where=~absent, initial=np.inf), np.float32(-np.inf))
        said = f"{absent.sum():,} pairs have no score. A probe or entry with none has failed; the others rank last."
        warnings.warn(said, stacklevel=2)
    return Scores(matrix, probes, gallery)


def _within(name: str, side: str) -> str:
    """What the table of one side calls `probe_camera`, or `probe`."""
    return "id" if name == side else name.removeprefix(f"{side}_")


def _flat(array: np.ndarray) -> np.ndarray:
    """MATLAB has no flat arrays, but single rows and columns."""
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def _cells(array: np.ndarray) -> list:
    if array.dtype.kind == "O":  # MATLAB's cells, each an array of its own
        return [cell.item() if cell.size == 1 else None for cell in map(np.asarray, array)]
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="replace")
    return (np.char.strip(array) if array.dtype.kind == "U" else array).tolist()
