"""Opening the explorer on a run, on score files or on `Scores`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from PIL import Image

from bodylib.errors import InputError, listing
from bodylib.files import shipped
from bodylib.metrics import Scores, read_scores
from bodylib.metrics.fusion import aligned
from bodylib.study import records
from bodylib.study.notebook import Run
from bodylib.study.report import score_files
from bodylib.study.systems import model_names
from bodylib.tables import read_table
from bodylib.views.explorer.measures import Measures
from bodylib.views.explorer.probe import Portraits
from bodylib.views.explorer.widget import Explorer

MAX_PAIRS = 250_000_000
WORDS_PAPER = ("LCRIM", "NLCRIM")
Source = Run | str | Path | Sequence[str | Path] | Mapping[str, Scores] | None


class TooManyPairsError(InputError):
    """The explorer holds each model's whole matrix, and these are too large."""


def explore(
    source: Source = None, *, label: str = "", out: str | Path = "explorer-saves", seed: int = 0, resamples: int = 1000
) -> Explorer:
    """The explorer, on a run, score files or named `Scores`; by default, on the published scores of the cohort.

    `label` names the data on every figure, and `out` is the folder for what is saved. `seed` draws smaller galleries.
    """
    about, portraits, evaluation = "", None, None
    if isinstance(source, Mapping):
        models = {str(name): scores for name, scores in source.items()}
    else:
        files, evaluation = _files(shipped("reports") / "full" if source is None else source)
        if len(homes := {path.parent for path in files.values()}) == 1:
            home = homes.pop()
            about, portraits = _about(home), _portraits(home) if (home / "portraits.csv").exists() else None
        # The weight's slider makes a run's fusion of two models afresh.
        systems = evaluation["parameters"]["files"] if evaluation else WORDS_PAPER if about else ()
        if len(systems) == 2 and "fused" not in systems and (evaluation or files.keys() >= set(systems)):
            files.pop("fused", None)
        models = {name: read_scores(path) for name, path in files.items()}
    lists = [name for name, scores in models.items() if scores.probes.empty]
    remark = f"{listing(lists)}: left out, as lists of scores name no probes." if lists else ""
    if not (models := {name: scores for name, scores in models.items() if name not in lists}):
        raise InputError(f"There are no scores to explore. {remark}")
    if large := [name for name, one in models.items() if len(one.probes) * len(one.gallery) > MAX_PAIRS]:
        raise TooManyPairsError(
            f"{listing(large)}: over the explorer's limit of {MAX_PAIRS:,} pairs. Select fewer probes."
        )
    # As in `bodylib evaluate`, files are paired only by their ids.
    named = [name for name, scores in models.items() if "id" in scores.probes and "id" in scores.gallery]
    pair = _pair(models, list(models) if isinstance(source, Mapping) else named)
    label, raw = label or about or "imported scores", pair == WORDS_PAPER and not evaluation
    measures = Measures(models, label, pair=pair, raw=raw, seed=seed, resamples=resamples)
    return Explorer(measures, portraits, out=Path(out).resolve(), remark=remark)


def _files(source: Run | str | Path | Sequence[str | Path]) -> tuple[dict[str, Path], dict | None]:
    """Each model's file, and the record of `bodylib evaluate` if they are from that."""
    if isinstance(source, Run):
        source.read("scores/about.json", made_by="03_identity_transfer")
        return {name: source.read(f"scores/{name}.npz", made_by="03_identity_transfer") for name in WORDS_PAPER}, None
    if isinstance(source, str | Path) and (folder := Path(source).absolute()).is_dir():
        if (run := records.read_run(folder))["notebooks"]:
            return score_files(folder, run), run["notebooks"].get(records.EVALUATION)
        source = sorted([*folder.glob("*.npz"), *folder.glob("scores/*.npz")])
    paths = [Path(path).absolute() for path in ([source] if isinstance(source, str | Path) else source)]
    return dict(zip(model_names(paths), paths, strict=True)), None


def _about(folder: Path) -> str:
    """The data that a study's scores are from, or "" if these are not a study's."""
    for home, prefix in ((folder, ""), (folder.parent, f"{folder.name}, in the run on ")):
        if home.name == "scores" and (home / "about.json").exists():
            return prefix + json.loads((home / "about.json").read_bytes())["label"]
    return ""


def _pair(models: dict[str, Scores], names: list[str]) -> tuple[str, ...]:
    """The first two of these that have the same probes and gallery. The second is put in the first one's order."""
    for pair in combinations(sorted(names, key=lambda name: (name != "LCRIM", name != "NLCRIM")), 2):
        with suppress(InputError):
            models[pair[1]] = aligned(models[pair[0]], models[pair[1]])
            return pair
    return ()


def _portraits(folder: Path) -> Portraits:
    table = read_table(folder / "portraits.csv", required=["side", "id", "words"])
    entries = {(row.side, row.id): (number, row.words) for number, row in enumerate(table.itertuples())}
    with Image.open(folder / "portraits.jpg") as sheet:
        return Portraits(sheet.convert("RGB"), entries)
