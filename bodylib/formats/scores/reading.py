"""Reading scores, ours or another system's. docs/evaluate.md describes the files."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.scores import arrays, headerless
from bodylib.formats.tables import flags, numbers, read_table
from bodylib.metrics import archive
from bodylib.metrics.columns import flag
from bodylib.metrics.pairs import check_rules
from bodylib.metrics.score_lists import ScoreLists
from bodylib.metrics.scores import Scores
from bodylib.metrics.sources import Products, Source, Stored

File = str | Path | None


def read_scores(
    path: str | Path,
    *,
    exclude: Sequence[str] = (),
    require: Sequence[str] = (),
    probes: File = None,
    gallery: File = None,
    gallery_vectors: File = None,
    rows: str | None = None,
    non_mated: File = None,
    true_pairs: File = None,
    distances: bool = False,
) -> Scores:
    """Read what `Scores.save` wrote, or a table of probe, probe_identity, gallery, gallery_identity and score.

    The table lists every pair once. Its other `probe_*` and `gallery_*` columns are kept, without the prefix.
    With `probes` and `gallery` tables, `path` is a matrix whose `rows` are "probes" or "gallery", or else the
    probes' embeddings, to go with `gallery_vectors`. With `non_mated` it lists the mated scores, and with
    `true_pairs` it has PyEER's lines of probe, gallery and score.

    `distances` are negated. `exclude` and `require`, if either is given, replace the stored rules.
    """
    path = Path(path)
    held = arrays.load(path, names_only=True)
    stored, tabled = "header" in held, any((probes, gallery, gallery_vectors, rows))
    if non_mated or "non_mated" in held:
        _unused(path, tabled or true_pairs or exclude or require, "a list of scores takes no tables, pairs or rules")
        scores: Scores = _read_lists(path, Path(non_mated or path), distances)
    elif stored:
        _unused(path, tabled or true_pairs or distances, "stored scores take no tables, pairs or --distances")
        held = arrays.load(path)
        with _naming(path):
            scores = _from_archive(*archive.unpack(held))
    elif held:
        _unused(path, true_pairs, "--true-pairs goes with a text file")
        held = arrays.load(path)
        with _naming(path):
            if gallery_vectors:
                other = arrays.load(Path(gallery_vectors))
                held["gallery_vectors"] = other.get("gallery_vectors", other.get("arr_0", np.empty(0)))
            sides = arrays.side_table(held, "probe", probes), arrays.side_table(held, "gallery", gallery)
            scores = arrays.from_arrays(held, *sides, rows=rows, distances=distances)
    else:
        _unused(path, tabled, "tables of probes and gallery entries go with an .npy or .npz")
        scores = _read_pairs(path, true_pairs, distances)
    if exclude or require:
        with _naming(path):
            check_rules(scores.probes, scores.gallery, exclude=exclude, require=require)
            scores = Scores.from_source(scores.source, scores.probes, scores.gallery, exclude=exclude, require=require)
    return scores


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _unused(path: Path, given: object, reason: str) -> None:
    if given:
        raise InputError(f"{path}: {reason}. Among several files, write - for one that an option is not meant for")


def _read_lists(mated: Path, non_mated: Path, distances: bool) -> ScoreLists:
    lists = []
    for name, path in (("mated", mated), ("non_mated", non_mated)):
        if held := arrays.load(path):
            with _naming(path):
                values, named = arrays.numeric(held.get(name, held.get("arr_0", np.empty(0))), 1), False
                if (broken := np.flatnonzero(~np.isfinite(values))).size:
                    raise InputError(f"the {name} scores are NaN or infinite at {listing(broken.tolist())}")
        else:
            values, named = headerless.read_list(path)
        lists.append(values)
        distances |= named
    if (lists[1] % 1 == 0).all() and lists[1].min() >= 0:
        warnings.warn("The non-mated whole numbers were read as scores, not as PyEER's histogram.", stacklevel=3)
    return ScoreLists(*lists, distances=distances)


def _from_archive(held: dict, probes: pd.DataFrame, gallery: pd.DataFrame, exclude: list, require: list) -> Scores:
    if (matrix := held.get("matrix")) is not None:
        source: Source = Stored(matrix, np.arange(len(probes)))
        sound = matrix.shape == (len(probes), len(gallery)) and bool(
            ((np.isfinite(matrix) | flag(gallery, "failed")).all(axis=1) | flag(probes, "failed")).all()
        )
    else:
        source = Products(held["probe_vectors"], held["gallery_vectors"])
        width = source.probes.shape[-1:]
        sound = (source.probes.shape, source.gallery.shape) == ((len(probes), *width), (len(gallery), *width))
        sound = sound and all(np.isfinite(vectors).all() for vectors in held.values())
    if not sound:
        raise InputError("the scores are not finite, or do not match the probe and gallery tables")
    return Scores.from_source(source, probes, gallery, exclude=exclude, require=require)


def _read_pairs(path: Path, true_pairs: File, distances: bool) -> Scores:
    required = ["probe", "probe_identity", "gallery", "gallery_identity"]
    try:
        table = headerless.read_searches(path, Path(true_pairs)) if true_pairs else read_table(path, required=required)
    except InputError as error:
        if "no column named probe," not in str(error):
            raise
        raise InputError(f"{error} Text with no header needs --non-mated or --true-pairs.") from None
    if (kind := "score" if "score" in table else "distance") not in table:
        raise InputError(f"{path}: no column named score or distance. Found {listing(list(table))}.")
    table = table.apply(lambda cells: cells if cells.name == kind else cells.str.normalize("NFC"))
    (row, probes), (column, gallery) = _side(table, "probe", path), _side(table, "gallery", path)
    _refuse(path, table, table.duplicated(["probe", "gallery"]).to_numpy(), "repeats an earlier pair")
    score = numbers(table, kind, path).to_numpy()
    failed = flag(probes, "failed")[row] | flag(gallery, "failed")[column]
    _refuse(path, table, ~np.isfinite(score) & ~failed, "has no finite score, and is not marked as failed")
    if lacking := len(probes) * len(gallery) - len(table):
        probe = (np.bincount(row) < len(gallery)).argmax()
        absent = gallery["id"].drop(index=column[row == probe]).tolist()
        raise InputError(
            f"{path}, row {table.index[(row == probe).argmax()]}: probe {probes['id'][probe]} has no score for "
            f"{listing(absent)} (missing pairs in all: {lacking:,})"
        )
    matrix = np.empty((len(probes), len(gallery)))
    matrix[row, column] = score
    with _naming(path):
        return arrays.from_matrix(matrix, probes, gallery, distances=distances or kind == "distance")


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
