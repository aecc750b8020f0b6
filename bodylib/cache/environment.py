"""What a result was made on: the code, the packages and the machine."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from bodylib.cache.store import LIBRARIES, versions
from bodylib.files import PACKAGE


def processor() -> str:
    info = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", info.read_text() if info.exists() else ""))
    # A virtual machine may give only the brand, which spans several generations.
    family = f" (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else ""
    return facts.get("model name", platform.machine()) + family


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
