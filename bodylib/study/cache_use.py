"""`bodylib cache`: what the cache holds, and clearing what no run needs."""

import json
import re
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from bodylib.cache.store import CONTENTS, USED, cache_folder
from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.fingerprint import fingerprint
from bodylib.study.records import read_run

# Anything else in the folder is not ours to delete.
_ENTRY = re.compile(r"\w+-(once|[0-9a-f]{4})[0-9a-f]{20}(\.unfinished)?")


def register(folder: Path, notebook: str, *, keep: bool = False) -> None:
    """Note in the cache which of its folders this process has used for one notebook of a run."""
    path = cache_folder() / "runs" / f"{fingerprint(str(folder), notebook)}.json"
    used = USED | set(json.loads(path.read_bytes())["used"] if keep and path.exists() else [])
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"folder": str(folder), "notebook": notebook, "used": sorted(used)}))


def show_cache(*, clear: bool = False) -> None:
    notes = [json.loads(path.read_bytes()) for path in cache_folder().glob("runs/[!.]*.json")]
    runs = {note["folder"]: read_run(Path(note["folder"]))["notebooks"] for note in notes}
    needed = {name for note in notes if note["notebook"] in runs[note["folder"]] for name in note["used"]}
    groups: dict[str, list[Path]] = {"used by runs": [], "models that only the cache holds": [], "needed by no run": []}
    used, only_copy, spare = groups.values()
    for entry in cache_folder().glob("*-*"):
        if entry.is_dir() and _ENTRY.fullmatch(entry.name):
            # A run of format 1 has no copy of its models, whose folders have no list of contents.
            old_model = (entry / "model.safetensors").exists() and not (entry / CONTENTS).exists()
            (used if entry.name in needed else only_copy if old_model else spare).append(entry)
    print(f"The cache is {cache_folder()}")
    for kind, entries in groups.items():
        if entries or entries is not only_copy:
            size = sum(path.stat().st_size for entry in entries for path in entry.rglob("*") if path.is_file())
            print(f"{size / 1e6:>10,.0f} MB {kind}")
    if clear:
        busy = [Path(folder) for folder in runs if _locked(Path(folder, ".lock"))]
        if busy or any(map(_locked, cache_folder().glob("*.lock"))):
            raise InputError("A run is using the cache. Clear it when that has ended.")
        for entry in spare:
            shutil.rmtree(entry)
            entry.with_suffix(".lock").unlink(missing_ok=True)
    print("What no run needs has been cleared." if clear else "`bodylib cache --clear` removes what no run needs.")


def _locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True
