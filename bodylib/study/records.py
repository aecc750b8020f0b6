"""`run.json`: what each notebook of a run was given, read and wrote, and on what it ran."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.fingerprint import PACKAGE
from bodylib.study.cache import LIBRARIES, versions

FORMAT = 1
EVALUATION = "evaluate"  # the one record of a run that `bodylib evaluate` made


def read_run(folder: Path) -> dict[str, Any]:
    path = folder / "run.json"
    if not path.exists():
        return {"format": FORMAT, "published": False, "notebooks": {}}
    try:
        run = json.loads(path.read_bytes())
        newer = run["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a record that bodylib wrote. Choose another folder.") from None
    if newer:
        raise InputError(f"{path} has format {run['format']}. Upgrade bodylib to open it.")
    return run


def write_run(folder: Path, run: dict[str, Any]) -> None:
    with replacing(folder / "run.json") as scratch:
        ordered = run | {"notebooks": dict(sorted(run["notebooks"].items()))}
        scratch.write_text(json.dumps(ordered, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def check_writable(folder: Path, *, publish: bool = False, evaluation: bool = False) -> None:
    """A run may take an empty folder or an earlier run's, but neither the user's files nor a published run."""
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / "run.json").exists()):
        raise InputError(f"{folder} holds files that are not a run's. Choose another folder.")
    run = read_run(folder)
    if any((name == EVALUATION) != evaluation for name in run["notebooks"]):
        raise InputError(f"{folder} holds {'a study' if evaluation else 'an evaluation'}. Choose another folder.")
    if run["published"] and not publish:
        raise InputError(f"{folder} is a published run. Choose another folder, or replace it with --publish.")


@contextmanager
def staged(folder: Path, *, publish: bool = False, evaluation: bool = False) -> Iterator[Path]:
    """A copy of a run's folder, which takes its place only when the block has finished."""
    staging, retired = (folder.with_name(f".{folder.name}.{state}") for state in ("new", "old"))
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.with_name(f".{folder.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing {folder}.") from None
    with lock:
        if retired.exists() and not folder.exists():  # killed between the two renames below
            retired.rename(folder)
        check_writable(folder, publish=publish, evaluation=evaluation)
        if Path.cwd().is_relative_to(folder):
            raise InputError(f"{folder} is replaced when the run ends. Run from outside it.")
        for leftover in (staging, retired):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            if folder.exists():
                shutil.copytree(folder, staging, symlinks=True)
            yield staging
            if folder.exists():
                folder.rename(retired)
            staging.rename(folder)
            shutil.rmtree(retired, ignore_errors=True)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def forget(folder: Path, run: dict[str, Any], notebook: str) -> None:
    """Remove a notebook's record, and the files that it wrote."""
    for name in [*run["notebooks"].pop(notebook, {}).get("wrote", []), f"{notebook}.html"]:
        if (folder / name).resolve().is_relative_to(folder.resolve()):  # a record may have come from elsewhere
            (folder / name).unlink(missing_ok=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def out_of_date(run: dict[str, Any]) -> list[str]:
    """The notebooks that read a file which has since changed, or which came from one that is out of date."""
    sound: dict[str, str] = {}
    stale = []
    for notebook, record in sorted(run["notebooks"].items()):
        if record["read"].items() <= sound.items():
            sound |= record["wrote"]
        else:
            stale.append(notebook)
    return stale


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())


def _revision() -> str | None:
    """The clone's commit, or the one that pip installed from."""
    if (PACKAGE.parent / ".git").exists() and shutil.which("git"):
        git = ["git", "-C", str(PACKAGE.parent)]
        commit = subprocess.run([*git, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout.strip()
        edits = subprocess.run([*git, "status", "--porcelain", "bodylib", "notebooks"], capture_output=True).stdout
        return f"{commit}-edited" if edits else commit
    origins = [json.loads(path.read_bytes()) for path in PACKAGE.parent.glob("bodylib-*.dist-info/direct_url.json")]
    return origins[0].get("vcs_info", {}).get("commit_id") if origins else None


def environment() -> dict[str, Any]:
    return {
        "git revision": _revision(),
        "hardware": {"system": platform.system(), "cpu": processor(), "cores": os.cpu_count()},
        "versions": {"python": platform.python_version()} | versions(["bodylib", "papermill", *LIBRARIES]),
    }
