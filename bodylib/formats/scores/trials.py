"""Tables with a row a pair. Every pair makes a matrix; fewer, or pairs that are only labelled, make lists."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.scores import arrays, headerless, names
from bodylib.formats.tables import Layout, column_name, flags, numbers, read_table, truth
from bodylib.metrics.columns import flag
from bodylib.metrics.pairs import check_rules, find_pairs
from bodylib.metrics.score_lists import ScoreLists
from bodylib.metrics.scores import Scores

NAMED = ("probe", "probe_identity", "gallery_identity")
LABELS = {"target": "1", "genuine": "1", "mated": "1", "nontarget": "0", "impostor": "0", "non-mated": "0"}


def read_trials(path: Path, layout: Layout) -> pd.DataFrame:
    """A table with a score or a distance, in our terms. It has no header if the layout gives columns by number."""
    if layout.columns and all(str(theirs).isdigit() for theirs in layout.columns.values()):
        table = headerless.read_numbered(path, layout)
        if "score" not in table and "distance" not in table:
            raise InputError(f"{path}: no column is the score. {headerless.NAME_IT}.")
    else:
        table = read_table(path, required=[("score", "distance")], layout=layout)
    return names.told(table).rename(columns=names.usual(list(table)))


def values_of(table: pd.DataFrame, path: Path) -> tuple[np.ndarray, str]:
    """The scores or else the distances, NaN where there is none; and which of the two they are."""
    kind = "score" if "score" in table else "distance"
    cells = table[[kind]]
    return numbers(cells.mask(cells.isin(["nan", "NaN", "NAN", "-nan"]), ""), kind, path).to_numpy(), kind


def only(table: pd.DataFrame, used: set[str], path: Path, layout: Layout) -> None:
    """Say which columns are neither used nor chose the rows."""
    used = used | set(map(column_name, layout.keep))
    names.pass_over([name for name in table if name not in used], "columns", path)


def from_trials(
    table: pd.DataFrame, path: Path, layout: Layout, *, exclude: Sequence[str], require: Sequence[str], distances: bool
) -> Scores:
    """The rules are applied to lists, which forget their pairs. A matrix comes back without them."""
    score, kind = values_of(table, path)
    distances = distances or kind == "distance"
    if "label" in table:
        table = table.assign(label=table["label"].str.lower().replace(LABELS))
    if absent := [name for name in NAMED if name not in table]:
        if "label" not in table or exclude or require:
            raise InputError(
                f"{path}: no column named {listing(absent)}. Found {listing(list(table))}. Name them with --column, "
                "as in probe_identity=subject. Without rules, a `label` of 1 for mated pairs and 0 for others will do."
            )
        only(table, {kind, "label", "probe_identity"}, path, layout)
        return _labelled(table, score, path, distances)
    labelled = "label" in table and all(word and truth(word) is not None for word in table["label"].unique())
    used = {name for name in table if name.split("_")[0] in arrays.SIDES or (name == "label" and labelled)}
    only(table, {kind, *used}, path, layout)

    table = table.apply(lambda cells: cells if cells.name == kind else cells.str.normalize("NFC"))
    if "gallery" not in table:  # a claimed identity stands for that person's one entry
        table["gallery"] = table["gallery_identity"]
    (row, probes), (column, gallery) = _side(table, "probe", path), _side(table, "gallery", path)
    _refuse(path, table, table.duplicated(["probe", "gallery"]).to_numpy(), "repeats an earlier pair")
    left, right = arrays.without_junk(probes, "probe", path), arrays.without_junk(gallery, "gallery", path)
    counted = left[row] & right[column]
    table, score, probes, gallery = table[counted], score[counted], probes[left], gallery[right]
    row, column = left.cumsum()[row[counted]] - 1, right.cumsum()[column[counted]] - 1
    with names.naming(path):
        check_rules(probes, gallery, exclude=exclude, require=require)
    pairs = find_pairs(probes, gallery, exclude, require)
    cell, own = row * len(gallery) + column, pairs.probe * len(gallery) + pairs.entry
    same, failed = np.isin(cell, own), flag(probes, "failed")[row] | flag(gallery, "failed")[column]
    if labelled:
        _refuse(path, table, flags(table, "label", path).to_numpy() != same, "has a label that its identities deny")

    if lacking := len(probes) * len(gallery) - len(table):
        _tell_of_gaps(path, lacking, score, row, column, probes["id"], gallery["id"])
        score, mated = np.where(failed, np.nan, score), np.isin(cell, own[pairs.kept])
        people = pd.factorize(np.concatenate([table["probe_identity"][mated], table["probe_identity"][~same]]))[0]
        listed = np.isin(own, cell)
        removed = {rule: int(ignored[listed].sum()) for rule, ignored in pairs.removed.items()}
        with names.naming(path):
            return ScoreLists(score[mated], score[~same], distances=distances, people=people, removed=removed)
    if not layout.missing:
        fault = "has no finite score, and is not marked as failed; to rank it last, give --missing nan"
        _refuse(path, table, np.isnan(score) & ~failed, fault)
    matrix = np.empty((len(probes), len(gallery)))
    matrix[row, column] = score
    with names.naming(path):
        return arrays.from_matrix(matrix, probes, gallery, distances=distances, gaps=bool(layout.missing))


def _tell_of_gaps(
    path: Path,
    lacking: int,
    score: np.ndarray,
    row: np.ndarray,
    column: np.ndarray,
    probes: pd.Series,
    gallery: pd.Series,
) -> None:
    sizes = np.bincount(row, minlength=len(probes))
    if len(score) >= 12 and sizes.min() == sizes.max() >= 3:
        steps = np.diff(score[np.argsort(row, kind="stable")].reshape(len(probes), -1))
        if steps.any() and ((steps <= 0).all() or (steps >= 0).all()):
            raise InputError(f"{path} seems to hold each probe's best {sizes[0]} matches alone. List every pair.")
    probe = (sizes < len(gallery)).argmax()
    entry = np.setdiff1d(np.arange(len(gallery)), column[row == probe])[0]
    warnings.warn(
        f"{path.name} lacks {lacking:,} pairs, such as {probes.iloc[probe]} against {gallery.iloc[entry]}, so it has "
        "no ranks and no breakdown. The ROC is that of the listed pairs.",
        stacklevel=2,
    )


def _labelled(table: pd.DataFrame, score: np.ndarray, path: Path, distances: bool) -> ScoreLists:
    for column in table.columns.intersection(["label", "probe_identity"]):
        if (empty := table[column] == "").any():
            raise InputError(f"{path}, row {empty.idxmax()}: there is no {column}.")
    mated, people = flags(table, "label", path).to_numpy(), None
    if "probe_identity" in table:
        people = pd.factorize(np.concatenate([table["probe_identity"][mated], table["probe_identity"][~mated]]))[0]
    with names.naming(path):
        return ScoreLists(score[mated], score[~mated], distances=distances, people=people)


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
