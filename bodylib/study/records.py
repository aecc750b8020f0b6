"""`run.json`: what each notebook of a run was given, read and wrote."""

import hashlib
import json
from pathlib import Path
from typing import Any

from bodylib.errors import InputError
from bodylib.files import kept_apart, replacing
from bodylib.study.migration import from_format_1

FORMAT = 2
COMMANDS = {"evaluate": "an evaluation", "test": "a test of models", "table": "a table of runs"}  # each has one record
PAGES = ["index.html", "README.md", "results.csv", "models.tex", "explorer.html"]
PRIVATE = ("models/", "sources/", "split.", "validation.")  # a published run keeps these in a folder beside it


def read_run(folder: Path) -> dict[str, Any]:
    path = folder / "run.json"
    if not path.exists():
        return {"format": FORMAT, "published": False, "pages": {}, "notebooks": {}}
    try:
        run = json.loads(path.read_bytes())
        version = int(run["format"])
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is not a record that bodylib wrote. Choose another folder.") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}. Upgrade bodylib to open it.")
    return from_format_1(run, folder, pages_of(run)) if version == 1 else run


def write_run(folder: Path, run: dict[str, Any]) -> None:
    with replacing(folder / "run.json") as scratch:
        ordered = run | {"notebooks": dict(sorted(run["notebooks"].items()))}
        scratch.write_text(json.dumps(ordered, indent=1, ensure_ascii=False, default=str) + "\n", encoding="utf-8")


def kind_of(notebook: str) -> str:
    return notebook if notebook in COMMANDS else "study"


def page_files(notebook: str) -> tuple[str, str]:
    """A notebook's page, and the notebook as it was executed."""
    return f"{notebook}.html", f"notebooks/{notebook}.ipynb"


def pages_of(run: dict[str, Any]) -> list[str]:
    return [*PAGES, *(name for notebook in run["notebooks"] for name in page_files(notebook))]


def digests(run: dict[str, Any]) -> dict[str, str | None]:
    """Each of the run's own files by name, with the hash that it was written with, if that was recorded."""
    return run["pages"] | {name: one for record in run["notebooks"].values() for name, one in record["wrote"].items()}


def own_files(folder: Path, run: dict[str, Any]) -> dict[str, Path]:
    """Where each of them lies. A record may have come from elsewhere, so names that lead outside are passed over."""
    names = [name for name in digests(run) if not Path(name).anchor and ".." not in Path(name).parts]
    apart = {name for name in names if run["published"] and name.startswith(PRIVATE)}
    return {name: (kept_apart(folder) if name in apart else folder) / name for name in names}


def forget(folder: Path, run: dict[str, Any], notebook: str) -> None:
    """Drop a notebook's record from a run's working copy. Its files then leave the run."""
    run["notebooks"].pop(notebook, None)
    forget_page(folder, notebook)


def forget_page(folder: Path, notebook: str) -> None:
    for name in page_files(Path(notebook).name):
        (folder / name).unlink(missing_ok=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def out_of_date(run: dict[str, Any]) -> list[str]:
    """The notebooks that read a file which has since changed, or which came from one that is out of date."""
    sound, waiting = dict[str, str](), dict(run["notebooks"])
    while ready := [name for name, record in waiting.items() if record["read"].items() <= sound.items()]:
        for name in ready:
            sound |= waiting.pop(name)["wrote"]
    return sorted(waiting)


def tested_models(run: dict[str, Any], *, but: str = "") -> dict[str, dict[str, Any]]:
    """The entry of each model that has scores and is not out of date, with its `notebook`."""
    passed_over = [but, *out_of_date(run)]
    return {
        name: entry | {"notebook": notebook}
        for notebook, record in run["notebooks"].items()
        for name, entry in record["models"].items()
        if entry.get("scores") and notebook not in passed_over
    }


def lacking(run: dict[str, Any]) -> dict[str, list[str]]:
    """For the notebooks that take in every model, those that were added since they ran."""
    seen = {name: record["models seen"] for name, record in run["notebooks"].items() if "models seen" in record}
    new = {name: [model for model in tested_models(run, but=name) if model not in seen[name]] for name in seen}
    return {name: models for name, models in new.items() if models}


def data_of(run: dict[str, Any]) -> dict[str, Any]:
    """The `identity` data's label, its `dataset` and its `protocols`; empty for a run that has no data."""
    return next((record["data"] for record in run["notebooks"].values() if "data" in record), {})


def score_files(folder: Path, run: dict[str, Any]) -> dict[str, Path]:
    """Each model's scores under the run's first protocol."""
    first = data_of(run).get("protocols", [""])[0]
    entries = tested_models(run).items()
    return {name: folder / entry["scores"][first] for name, entry in entries if first in entry["scores"]}
