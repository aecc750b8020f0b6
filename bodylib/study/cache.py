"""The stage cache: a folder for each costly result, named for everything that went into it."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from bodylib import workers
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint

# The libraries whose arithmetic shapes a stage's result.
LIBRARIES = ["anny", "numba", "numpy", "pandas", "pillow", "scipy", "timm", "torch", "warp-lang"]


def cache_folder() -> Path:
    return Path(os.environ.get("BODYLIB_CACHE") or user_cache_path("bodylib")).resolve()


def versions(names: Iterable[str]) -> dict[str, str]:
    """The version of each of these packages that is installed."""
    return {name: found.version for name in names if (found := next(iter(Distribution.discover(name=name)), None))}


def stage(function: Callable[..., object], /, *, together: bool = False, **arguments: Any) -> Path:
    """The folder that `function(folder, **arguments)` fills, running it only if it has not finished before.

    The key covers the content of the arguments, the code of the function's module and of every module of ours
    that it reaches, and the libraries' versions. An unfinished folder is handed back to the function, to resume.
    Of several workers, all run it if it works `together`, and otherwise whichever comes first.
    """
    key = fingerprint(function, arguments, versions(LIBRARIES))
    folder = cache_folder() / f"{function.__name__}-{key}"
    unfinished = folder.with_suffix(".unfinished")
    first, exchange = (workers.rank() == 0, workers.exchange) if together else (True, lambda number=0: [number])
    if len(set(exchange(int(key[:15], 16)))) > 1:
        raise InputError(f"The workers differ in the data, settings, code or libraries of {function.__name__}.")
    if not exchange(folder.exists())[0]:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")) if first else nullcontext():
            if not exchange(folder.exists())[0]:  # another run may have finished it while we waited
                if first:
                    unfinished.mkdir(exist_ok=True)
                exchange()
                if not all(exchange(unfinished.exists())):
                    raise InputError("The workers do not share a cache. Set BODYLIB_CACHE to a folder that all see.")
                function(unfinished, **arguments)
                exchange()
                if first:
                    unfinished.rename(folder)
                exchange()
    return folder
