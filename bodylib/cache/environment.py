"""What a result was made on: the code, the packages and the machine."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

from bodylib.cache.store import LIBRARIES, versions
from bodylib.files import PACKAGE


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
