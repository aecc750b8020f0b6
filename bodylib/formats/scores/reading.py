"""Reading scores, ours or another system's. docs/reference/metrics.md describes the files."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.scores import arrays, headerless, trials
from bodylib.formats.scores.names import MATRICES, naming, pass_over, told
from bodylib.formats.scores.plausibility import doubt
from bodylib.formats.tables import Layout, NoHeader
from bodylib.metrics import archive
from bodylib.metrics.columns import flag
from bodylib.metrics.pairs import check_rules, rule_names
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
    columns: Mapping[str, str] | None = None,
    missing: Sequence[object] = (),
    keep: Mapping[str, object] | None = None,
) -> Scores:
    """Read what `Scores.save` wrote, or a table of probe, probe_identity, gallery, gallery_identity and score.

    Other `probe_*` and `gallery_*` columns are kept, without the prefix. A table that lacks pairs has no ranks.
    With `probes` and `gallery` tables, `path` is a matrix whose `rows` are "probes" or "gallery", or else the
    probes' embeddings, to go with `gallery_vectors`. With `non_mated` it lists the mated scores, and with
    `true_pairs` it has PyEER's lines of probe, gallery and score.

    `distances` are negated. `exclude` and `require`, if either is given, replace the stored rules. `columns` maps our
    names to the file's, `missing` has its codes for no score, and `keep` maps its columns to the values of the rows
    to read. What is passed over, and scores that look reversed or compared with themselves, give warnings.
    """
    path, layout = Path(path), Layout(columns=columns or {}, missing=missing, keep=keep or {})
    exclude, require, held = rule_names(exclude), rule_names(require), arrays.load(path, names_only=True)
    stored, tabled = "header" in held, any((probes, gallery, gallery_vectors, rows))
    if non_mated or "non_mated" in arrays.renamed(held, layout)[0]:
        _unused(path, tabled or true_pairs or exclude or require, "a list of scores takes no tables, pairs or rules")
        scores: Scores = _read_lists(path, Path(non_mated or path), layout, distances)
    elif stored:
        _unused(path, tabled or true_pairs or distances, "stored scores take no tables, pairs or --distances")
        _unused(path, layout != Layout(), "stored scores take no --column, --missing or --keep")
        held = arrays.load(path)
        with naming(path):
            scores = _from_archive(*archive.unpack(held))
    elif held:
        _unused(path, true_pairs, "--true-pairs goes with a text file")
        held, rest = arrays.renamed(arrays.load(path), layout)
        read = [*MATRICES, "probe_vectors", "gallery_vectors"]
        for side, given in zip(arrays.SIDES, (probes, gallery), strict=True):
            read += [] if given else arrays.side_arrays(held, side)
        pass_over([name for name in held if name not in read], "arrays", path)
        with naming(path):
            if gallery_vectors:
                other = arrays.renamed(arrays.load(Path(gallery_vectors)), layout)[0]
                held["gallery_vectors"] = other.get("gallery_vectors", other.get("arr_0", np.empty(0)))
                rest.pop("gallery_vectors", None)
            tables = [arrays.side_table(held, "probe", probes, rest), arrays.side_table(held, "gallery", gallery, rest)]
            scores = arrays.from_arrays(held, tables, path, layout, rows, distances)
    else:
        _unused(path, tabled, "tables of probes and gallery entries go with an .npy, .npz or .mat")
        table = _read_pairs(path, true_pairs, layout)
        scores = trials.from_trials(table, path, layout, exclude=exclude, require=require, distances=distances)
    if (exclude or require) and not isinstance(scores, ScoreLists):
        with naming(path):
            check_rules(scores.probes, scores.gallery, exclude=exclude, require=require)
            scores = Scores.from_source(scores.source, scores.probes, scores.gallery, exclude=exclude, require=require)
    if not stored and (reason := doubt(scores)):
        warnings.warn(f"{path.name}: {reason}", stacklevel=2)
    return scores


def _unused(path: Path, given: object, reason: str) -> None:
    if given:
        raise InputError(f"{path}: {reason}. Among several files, write - for one that an option is not meant for")


def _read_pairs(path: Path, true_pairs: File, layout: Layout) -> pd.DataFrame:
    if true_pairs:
        return told(layout.apply(headerless.read_searches(path, Path(true_pairs)), path))
    try:
        return trials.read_trials(path, layout)
    except NoHeader as error:
        numbered = "or its columns by number, as in --column probe_identity=1 score=4"
        raise InputError(f"{error} Text with no header needs --non-mated or --true-pairs, {numbered}.") from None


def _read_list(path: Path, layout: Layout) -> pd.DataFrame:
    try:
        table = trials.read_trials(path, layout)
        trials.only(table, {"score", "distance", "probe_identity"}, path, layout)
    except NoHeader:
        table = told(layout.apply(headerless.read_list(path), path))
    if "label" in table and set(table["label"]) == {"0", "1"}:
        raise InputError(f"{path} labels both mated and non-mated pairs. Give it alone, without --non-mated.")
    for line, label in table.iloc[-5:, 0].items():
        if label.lower().removesuffix(":") in ("total", "sum", "mean", "average"):
            raise InputError(f"{path}, row {line}: {label!r} is not a pair's score. Remove that row.")
    return table


def _read_lists(mated: Path, non_mated: Path, layout: Layout, distances: bool) -> ScoreLists:
    lists, people = [], []
    for name, path in (("mated", mated), ("non_mated", non_mated)):
        if held := arrays.renamed(arrays.load(path), layout)[0]:
            _unused(path, layout.keep, "a list of numbers has no column for --keep")
            pass_over([key for key in held if key not in ("mated", "non_mated", "people", "arr_0")], "arrays", path)
            with naming(path):
                values = arrays.coded(arrays.numeric(held.get(name, held.get("arr_0", np.empty(0))), 1), layout)
                if (broken := np.flatnonzero(np.isinf(values))).size:
                    raise InputError(f"the {name} scores are infinite at {listing(broken.tolist())}")
            if "people" in held and name == "mated":
                people.append(held["people"].ravel())
        else:
            table = _read_list(path, layout)
            values, kind = trials.values_of(table, path)
            distances |= kind == "distance"
            if "probe_identity" in table:
                people.append(table["probe_identity"].to_numpy())
        lists.append(values)
    if (lists[1] % 1 == 0).all() and lists[1].min() >= 0:
        warnings.warn("The non-mated whole numbers were read as scores, not as PyEER's histogram.", stacklevel=3)
    named = sum(map(len, people)) == sum(map(len, lists))
    with naming(mated):
        owners = pd.factorize(np.concatenate(people), use_na_sentinel=False)[0] if named else None
        return ScoreLists(*lists, distances=distances, people=owners)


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
