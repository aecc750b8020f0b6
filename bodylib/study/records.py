"""`run.json`: what each notebook of a run was given, read and wrote, and on what it ran."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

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


def digests(run: dict[str, Any]) -> dict[str, str | None]:
    """Each of the run's own files by name, with the hash that it was written with, if that was recorded."""
    pages = ["index.html", "README.md", "results.csv", "explorer.html", *(f"{name}.html" for name in run["notebooks"])]
    files = run.get("pages", dict.fromkeys(pages if run["notebooks"] else []))
    return files | {name: found for record in run["notebooks"].values() for name, found in record["wrote"].items()}


def own_files(folder: Path, run: dict[str, Any]) -> dict[str, Path]:
    """Where each of them lies. A record may have come from elsewhere, so names that lead outside are passed over."""
    return {name: folder / name for name in digests(run) if not Path(name).anchor and ".." not in Path(name).parts}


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
