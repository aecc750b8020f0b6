"""The files given to `bodylib evaluate` as named systems: read, matched by their ids, and fused."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bodylib.errors import InputError, listing
from bodylib.formats.scores import arrays
from bodylib.formats.scores.names import usual
from bodylib.formats.scores.plausibility import check_plausible
from bodylib.formats.scores.reading import read_scores
from bodylib.metrics import Scores, fuse, standardised
from bodylib.metrics.columns import text
from bodylib.metrics.fusion import aligned
from bodylib.metrics.tables import unused

HEADINGS = ("condition", "metric", "chance", "note")  # of the report's table, in which each model has a column too


def model_names(paths: Sequence[Path]) -> list[str]:
    """Each file's stem, after the name of the nearest folder that tells it from others of that stem."""
    stems = [path.name if path.name.startswith("timm:") else path.stem for path in paths]
    names = list(HEADINGS)
    for path, stem in zip(paths, stems, strict=True):
        alike = [other.absolute().parent.parts[::-1] for other, own in zip(paths, stems, strict=True) if own == stem]
        level = next((at for at, folders in enumerate(zip(*alike, strict=False)) if len(set(folders)) > 1), 0)
        name = stem if len(alike) == 1 else f"{path.absolute().parents[level].name}/{stem}"
        names.append(unused(" ".join(name.split()), names))
    return names[len(HEADINGS) :]


def for_each(paths: Sequence[Path], distances: Sequence[Path] | None, **options: Sequence[str]) -> list[dict[str, Any]]:
    """Each file's options for `read_scores`, from one value for all or one for each."""
    lower = {path.resolve() for path in ([] if distances is None else distances or paths)}
    if strays := lower - {path.resolve() for path in paths}:
        raise InputError(f"--distances names {listing([path.name for path in strays])}, which is not among the SCORES.")
    each: list[dict[str, Any]] = [{"distances": path.resolve() in lower} for path in paths]
    for option, values in options.items():
        if len(values) == 1:
            takers = [_takes(path, option) for path in paths]
            values = [values[0] if taker or not any(takers) else "-" for taker in takers]
        if values and len(values) != len(paths):
            raise InputError(f"Give --{option.replace('_', '-')} one value, or one for each of the {len(paths)} files.")
        for own, value in zip(each, values, strict=False):
            own |= {} if value == "-" else {option: value}
    return each


def _takes(path: Path, option: str) -> bool:
    """Shared tables pass over the files that say for themselves who is who, and `rows` over all but matrices."""
    held = set(usual(arrays.load(path, names_only=True)).values())
    own = {"header", "non_mated", "probe_vectors" if option == "rows" else "probe_identity"}
    return option not in ("probes", "gallery", "rows") or bool(held and not held & own)


def layouts(paths: Sequence[Path], column: Sequence[str], missing: Sequence[str], keep: Sequence[str]) -> list[dict]:
    """Each file's `columns`, `missing` and `keep`. They pass over scores that bodylib stored, if there are others."""
    if odd := [pair for pair in [*column, *keep] if "=" not in pair]:
        raise InputError(f"Write --column OURS=THEIRS and --keep COLUMN=VALUE, not {listing(odd)}.")
    kept: dict[str, list[str]] = {}
    for name, value in (pair.split("=", 1) for pair in keep):
        kept.setdefault(name, []).append(value)
    layout = {"columns": dict(pair.split("=", 1) for pair in column), "missing": tuple(missing), "keep": kept}
    held = [set(arrays.load(path, names_only=True)) for path in paths]
    stored = ["header" in names or names - {"people"} == {"mated", "non_mated"} for names in held]
    return [{} if ours and not all(stored) else layout for ours in stored]


@contextmanager
def remarks() -> Iterator[list[str]]:
    """A list that ends up with what the warnings said, for a report to show."""
    said: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield said
    said += dict.fromkeys(str(warning.message) for warning in caught if warning.category is UserWarning)


def read_system(path: Path, *, insist: bool, **options: Any) -> tuple[Scores, list[str]]:
    """A file's scores, and what reading them gave cause to say."""
    with remarks() as said:
        scores = read_scores(path, **options)
    if not insist:
        check_plausible(scores, path)
    return scores, said


def matched(models: dict[str, Scores], by: str) -> dict[str, Scores]:
    """The models that have ids, in the first one's order. They share the column `by` if any has it."""
    named = {name: scores for name, scores in models.items() if scores.has_ids}
    first = next((name for name in named if by in named[name].probes), next(iter(named), ""))
    for name in list(named):
        try:
            named[name], probes = aligned(named[first], named[name]), named[first].probes
        except InputError as error:
            raise InputError(f"{first} and {name} cannot be compared. {error}") from None
        own = named[name].probes
        if by in probes and not probes[by].equals(own.get(by)):
            if (differs := text(own.get(by, probes[by])) != text(probes[by])).any():
                raise InputError(f"{first} and {name} disagree on the {by} of {listing(list(probes['id'][differs]))}.")
            named[name] = named[name].replace(probes=own.assign(**{by: probes[by]}))
    return named if len(named) > 1 else {}


def fused(models: dict[str, Scores]) -> Scores:
    """The mean of the models' z-scores."""
    parts = map(standardised, models.values())
    total = next(parts)
    for count, part in enumerate(parts, 1):
        total = fuse(total, part, weight=count / (count + 1))
    return total
