"""The stage cache: a folder for each costly result, named for everything that went into it."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution
from operator import call
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from bodylib import workers
from bodylib.errors import InputError
from bodylib.fingerprint import UnknownCodeError, fingerprint

# The libraries whose arithmetic shapes a stage's result.
LIBRARIES = ["anny", "numba", "numpy", "pandas", "pillow", "scipy", "timm", "torch", "torchvision", "warp-lang"]
CONTENTS = "contents.txt"  # of a finished folder
ONCE = "once"  # begins the key of a result that must not be used again
USED: set[str] = set()  # the folders that this process has drawn on


@dataclass(frozen=True)
class Unkeyed:
    """An argument that does not shape the result, such as the path of a picture whose content is in the key."""

    value: Any

    def cache_key(self) -> None:
        return None


def cache_folder() -> Path:
    return Path(os.environ.get("BODYLIB_CACHE") or user_cache_path("bodylib")).resolve()


def versions(names: Iterable[str]) -> dict[str, str]:
    """The version of each of these packages that is installed."""
    return {name: found for name in names if (found := _version(name))}


@cache
def _version(name: str) -> str:
    return next((found.version for found in Distribution.discover(name=name)), "")


def is_whole(folder: Path) -> bool:
    """Clusters purge old files and leave their folders, so being there is not enough."""
    listed = folder / CONTENTS
    return listed.exists() and all((folder / name).exists() for name in listed.read_text("utf-8").splitlines())


def stage(
    function: Callable[..., object], /, *, together: bool = False, through: Callable[..., Any] = call, **arguments: Any
) -> Path:
    """The folder that `function(folder, **arguments)` fills, running it only if it has not finished before.

    The key covers the content of the arguments, the code of ours that they and the function use, and the libraries'
    versions. With any other code among them, it always runs. An unfinished folder is handed back, to resume.
    Of several workers, all run it if it works `together`, and otherwise whichever comes first.
    It is called `through` a launcher, if one is given.
    """
    first, exchange = (workers.rank() == 0, workers.exchange) if together else (True, lambda number=0: [number])
    try:
        key = fingerprint(function, arguments, versions(LIBRARIES))
    except UnknownCodeError as reason:
        _say_once(f"{reason} So what uses it is computed afresh each time.")
        key = ""
    if len(set(exchange(int(key[:15], 16) if key else 0))) > 1:
        raise InputError(f"The workers differ in the data, settings, code or libraries of {function.__name__}.")
    key = key or f"{ONCE}{exchange(secrets.randbits(62))[0]:020x}"
    folder = cache_folder() / f"{function.__name__}-{key}"
    unfinished = folder.with_suffix(".unfinished")
    USED.add(folder.name)
    if not exchange(is_whole(folder))[0]:
        with _locked(folder) if first else nullcontext():
            if not exchange(is_whole(folder))[0]:  # another run may have finished it while we waited
                if first:
                    shutil.rmtree(folder, ignore_errors=True)
                    unfinished.mkdir(exist_ok=True)
                exchange()
                if not all(exchange(unfinished.exists())):
                    raise InputError("The workers do not share a cache. Set BODYLIB_CACHE to a folder that all see.")
                given = {name: each.value if isinstance(each, Unkeyed) else each for name, each in arguments.items()}
                through(function, unfinished, **given)
                exchange()
                if first:
                    names = [f"{path.relative_to(unfinished)}\n" for path in unfinished.rglob("*")]
                    (unfinished / CONTENTS).write_text("".join(names), "utf-8")
                    unfinished.rename(folder)
                exchange()
    return folder


@cache
def _say_once(sentence: str) -> None:
    print(sentence, file=sys.stderr, flush=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        print(f"Waiting for another process, which is making {folder.name} in the cache.", file=sys.stderr, flush=True)
        held = lock.acquire()
    with held:
        yield
