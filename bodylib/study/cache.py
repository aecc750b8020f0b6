"""The stage cache: a folder for each costly result, named for everything that went into it."""

import os
from collections.abc import Callable, Iterable
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from bodylib.fingerprint import fingerprint

# The libraries whose arithmetic shapes a stage's result.
LIBRARIES = ["anny", "numba", "numpy", "pandas", "pillow", "scipy", "timm", "torch", "warp-lang"]


def cache_folder() -> Path:
    return Path(os.environ.get("BODYLIB_CACHE") or user_cache_path("bodylib")).resolve()


def versions(names: Iterable[str]) -> dict[str, str]:
    """The version of each of these packages that is installed."""
    return {name: found.version for name in names if (found := next(iter(Distribution.discover(name=name)), None))}


def stage(function: Callable[..., object], /, **arguments: Any) -> Path:
    """The folder that `function(folder, **arguments)` fills, running it only if it has not finished before.

    The key covers the content of the arguments, the code of the function's module and of every module of ours
    that it reaches, and the libraries' versions. An unfinished folder is handed back to the function, to resume.
    """
    folder = cache_folder() / f"{function.__name__}-{fingerprint(function, arguments, versions(LIBRARIES))}"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():  # another run may have finished it while we waited
                unfinished.mkdir(exist_ok=True)
                function(unfinished, **arguments)
                unfinished.rename(folder)
    return folder
