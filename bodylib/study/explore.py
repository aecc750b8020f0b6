"""Opening the explorer on a run, on score files or on `Scores`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

from PIL import Image

from bodylib.errors import InputError, listing
from bodylib.explorer.measures import Measures
from bodylib.explorer.probe import Portraits
from bodylib.explorer.widget import Explorer
from bodylib.files import shipped
from bodylib.formats.scores.reading import read_scores
from bodylib.formats.scores.several_files import model_names
from bodylib.formats.tables import read_table
from bodylib.metrics import Scores
from bodylib.metrics.fusion import aligned
from bodylib.study import records
from bodylib.study.run import Run
from bodylib.study.settings import STUDY
from bodylib.views.theme import COLOURS

MAX_PAIRS = 250_000_000
PUBLISHED = shipped("reports") / "full"
Source = Run | str | Path | Sequence[str | Path] | Mapping[str, Scores] | None


class TooManyPairsError(InputError):
    """The explorer holds each model's whole matrix, and these are too large."""


def explore(
    source: Source = None, *, label: str = "", out: str | Path = "explorer-saves", seed: int = 0, resamples: int = 1000
) -> Explorer:
    """The explorer, on a run, score files or named `Scores`; by default, on the published scores of the cohort.

    `label` names the data on every figure, and `out` is the folder for what is saved. `seed` draws smaller galleries.
    """
    files, portraits = dict[str, Path](), None
    if isinstance(source, Mapping):
        models = {str(name): scores for name, scores in source.items()}
    else:
        files = _files(PUBLISHED if source is None else source)
    homes = {path.parent for path in files.values()}
    run, about = _run_around(*homes) if len(homes) == 1 else (None, "")
    if len(homes) == 1 and (min(homes) / "portraits.csv").exists():
        portraits = _portraits(min(homes))
    # The weight's slider makes a run's fusion of two models afresh. Loose scores are fused as the published ones.
    entries = records.tested_models(run or records.read_run(PUBLISHED))
    fusion, parts = next(((n, e["fuses"]) for n, e in entries.items() if len(e.get("fuses", [])) == 2), ("", []))
    if not isinstance(source, Mapping):
        made_afresh = fusion if run and files.keys() >= set(parts) else None
        models = {name: read_scores(path) for name, path in files.items() if name != made_afresh}
    lists = [name for name, scores in models.items() if scores.probes.empty]
    remark = f"{listing(lists)}: left out, as lists of scores name no probes." if lists else ""
    if not (models := {name: scores for name, scores in models.items() if name not in lists}):
        raise InputError(f"There are no scores to explore. {remark}")
    if large := [name for name, one in models.items() if len(one.probes) * len(one.gallery) > MAX_PAIRS]:
        raise TooManyPairsError(
            f"{listing(large)}: over the explorer's limit of {MAX_PAIRS:,} pairs. Select fewer probes."
        )
    # As in `bodylib evaluate`, files are paired only by their ids.
    named = [name for name, scores in models.items() if scores.has_ids or isinstance(source, Mapping)]
    pair = _pair(models, [name for name in dict.fromkeys([*parts, *named]) if name in named])
    label, raw = (
        label or about or "imported scores",
        list(pair) == parts and not (run and "evaluate" in run["notebooks"]),
    )
    COLOURS.update(STUDY["colours"])
    measures = Measures(models, label, pair=pair, raw=raw, seed=seed, resamples=resamples)
    return Explorer(measures, portraits, out=Path(out).resolve(), remark=remark)


def _files(source: Run | str | Path | Sequence[str | Path]) -> dict[str, Path]:
    """Each model's file."""
    if isinstance(source, Run):
        first = source.data.protocols[0]
        return {name: model.scores_file(first) for name, model in source.models().items() if first in model.protocols}
    if isinstance(source, str | Path) and (folder := Path(source).absolute()).is_dir():
        if (run := records.read_run(folder))["notebooks"]:
            return records.score_files(folder, run)
        source = sorted([*folder.glob("*.npz"), *folder.glob("scores/*.npz")])
    paths = [Path(path).absolute() for path in ([source] if isinstance(source, str | Path) else source)]
    return dict(zip(model_names(paths), paths, strict=True))


def _run_around(folder: Path) -> tuple[dict[str, Any] | None, str]:
    """The run that a folder of scores belongs to, if any, and what its data is called."""
    for home, prefix in ((folder, ""), (folder.parent, f"{folder.name}, in the run on ")):
        if home.name == "scores" and (run := records.read_run(home.parent))["notebooks"]:
            data = records.data_of(run)
            return run, prefix + data["identity"] if data else ""
    return None, ""


def _pair(models: dict[str, Scores], names: list[str]) -> tuple[str, ...]:
    """The first two of these that have the same probes and gallery. The second is put in the first one's order."""
    for pair in combinations(names, 2):
        with suppress(InputError):
            models[pair[1]] = aligned(models[pair[0]], models[pair[1]])
            return pair
    return ()


def _portraits(folder: Path) -> Portraits:
    table = read_table(folder / "portraits.csv", required=["side", "id", "words"])
    entries = {(row.side, row.id): (number, row.words) for number, row in enumerate(table.itertuples())}
    with Image.open(folder / "portraits.jpg") as sheet:
        return Portraits(sheet.convert("RGB"), entries)
