"""Reading scores: a stored .npz, or a CSV with one row a pair."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.metrics import archive
from bodylib.metrics.columns import flag
from bodylib.metrics.pairs import check_rules
from bodylib.metrics.scores import Scores
from bodylib.metrics.sources import Products, Stored
from bodylib.tables import flags, numbers, read_table


def read_scores(path: str | Path, *, exclude: Sequence[str] = (), require: Sequence[str] = ()) -> Scores:
    """Read what `Scores.save` wrote, or a CSV of probe, probe_identity, gallery, gallery_identity and score.

    The CSV lists every pair once. Its other `probe_*` and `gallery_*` columns are kept, without the prefix.
    `exclude` and `require`, if either is given, replace the stored rules.
    """
    path = Path(path)
    source, probes, gallery, *rules = _read_npz(path) if path.suffix.lower() == ".npz" else _read_csv(path)
    try:
        if exclude or require:
            check_rules(probes, gallery, exclude=exclude, require=require)
            rules = [exclude, require]
        return Scores._of(source, probes, gallery, *rules)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


_Parts = tuple[Stored | Products, pd.DataFrame, pd.DataFrame, Sequence[str], Sequence[str]]


def _read_npz(path: Path) -> _Parts:
    arrays, probes, gallery, exclude, require = archive.read(path)
    source: Stored | Products
    if "matrix" in arrays:
        matrix = arrays["matrix"]
        source = Stored(matrix, np.arange(len(probes)))
        sound = matrix.shape == (len(probes), len(gallery)) and bool(
            ((np.isfinite(matrix) | flag(gallery, "failed")).all(axis=1) | flag(probes, "failed")).all()
        )
    else:
        source = Products(arrays["probe_vectors"], arrays["gallery_vectors"])
        width = source.probes.shape[-1:]
        sound = (source.probes.shape, source.gallery.shape) == ((len(probes), *width), (len(gallery), *width))
        sound = sound and all(np.isfinite(vectors).all() for vectors in arrays.values())
    if not sound:
        raise InputError(f"{path}: the scores are not finite, or do not match the probe and gallery tables")
    return source, probes, gallery, exclude, require


def _read_csv(path: Path) -> _Parts:
    table = read_table(path, required=["probe", "probe_identity", "gallery", "gallery_identity", "score"])
    (row, probes), (column, gallery) = _side(table, "probe", path), _side(table, "gallery", path)
    _refuse(path, table, table.duplicated(["probe", "gallery"]).to_numpy(), "repeats an earlier pair")
    score = numbers(table, "score", path).to_numpy(dtype=np.float32)
    failed = flag(probes, "failed")[row] | flag(gallery, "failed")[column]
    _refuse(path, table, ~np.isfinite(score) & ~failed, "has no finite score, and is not marked as failed")
    if lacking := len(probes) * len(gallery) - len(table):
        probe = (np.bincount(row) < len(gallery)).argmax()
        absent = gallery["id"].drop(index=column[row == probe]).tolist()
        raise InputError(
            f"{path}, row {table.index[(row == probe).argmax()]}: probe {probes['id'][probe]} has no score for "
            f"{listing(absent)} (missing pairs in all: {lacking:,})"
        )
    matrix = np.empty((len(probes), len(gallery)), dtype=np.float32)
    matrix[row, column] = score
    return Stored(matrix, np.arange(len(probes))), probes, gallery, (), ()


def _side(table: pd.DataFrame, side: str, path: Path) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's position among the probes (or gallery entries), and their table."""
    for column in (side, f"{side}_identity"):
        _refuse(path, table, (table[column] == "").to_numpy(), f"has no {column}")
    position = pd.factorize(table[side])[0]
    first = np.unique(position, return_index=True)[1]
    columns = {"id": table[side]}
    for column in table.columns[table.columns.str.startswith(f"{side}_")]:
        name = column if column == f"{side}_id" else column.removeprefix(f"{side}_")
        is_flag = name in ("failed", "distractor")
        values = flags(table, column, path) if is_flag else table[column]
        codes = pd.factorize(values)[0]
        _refuse(path, table, codes != codes[first][position], f"has another {column} than the {side}'s first row")
        columns[name] = values if is_flag else values.mask(values == "")
    return position, pd.DataFrame(columns).iloc[first].reset_index(drop=True)


def _refuse(path: Path, table: pd.DataFrame, bad: np.ndarray, fault: str) -> None:
    if bad.any():
        row = table[bad].iloc[0]
        more = f" (so do rows {listing(list(table.index[bad][1:]))})" if bad.sum() > 1 else ""
        raise InputError(f"{path}, row {row.name}: probe {row['probe']} against {row['gallery']} {fault}{more}")
