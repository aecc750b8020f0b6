"""Finding a dataset's folders, and listing their files. Paths are strings: a `Path` for each file is slow."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from bodylib.errors import InputError, listing

PICTURES = {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".ppm"}
PICTURES |= {".tif", ".tiff", ".webp"}
# What systems and archivers leave behind. These alone are passed over without being counted.
STRAYS = re.compile(
    r"(?i)\._|\.DS_Store|Thumbs\.db|desktop\.ini|__MACOSX|@eaDir|\$RECYCLE\.BIN|System Volume Information|lost\+found"
)
WRAPPERS = 4
Folders = tuple[str, ...]


class LayoutError(InputError):
    """The folder is not laid out as its reader expects. `scan` adds the layout to the message."""


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted((entry for entry in entries if not STRAYS.match(entry.name)), key=lambda entry: entry.name)


def search(root: Path, names: Collection[str]) -> list[list[Path]]:
    """The paths of `names`, in any letter case, for each of the shallowest folders that hold them all."""
    level: list[str | Path] = [root]
    for _ in range(WRAPPERS + 1):
        found, below = [], []
        for folder in level:
            entries = {entry.name.lower(): entry for entry in _entries(folder) if entry.name[0] != "."}
            if all(name.lower() in entries for name in names):
                found.append([Path(entries[name.lower()]) for name in names])
            below += [entry.path for entry in entries.values() if entry.is_dir()]
        if found:
            return found
        level = [*below]
    return []


def only(found: Sequence[Sequence[Path]], root: Path, names: Collection[str]) -> Sequence[Path]:
    if not found:
        raise LayoutError(f"Neither {root} nor a folder in it holds {listing(list(names))}.")
    if len(found) > 1:
        raise InputError(f"{root} holds more than one set: {listing([paths[0] for paths in found])}. Scan one alone.")
    return found[0]


def find(root: Path, names: Collection[str]) -> Sequence[Path]:
    """The paths of `names`, side by side in `root` or under its wrapper folders."""
    return only(search(root, names), root, names)


def files(
    top: str | Path,
    suffixes: Collection[str] = PICTURES,
    passed: Counter[str] | None = None,
    _folders: Folders = (),
    _above: Folders = (),
) -> Iterator[tuple[str, Folders, str]]:
    """The path, the folders below `top` and the name of each file at any depth. Links are followed, but never up.

    `passed` gains a count of the other files by suffix, and of hidden files and folders.
    """
    passed = Counter() if passed is None else passed
    real = os.path.realpath(top).rstrip(os.sep) + os.sep
    for entry in [] if any(path.startswith(real) for path in _above) else _entries(top):
        _, dot, suffix = entry.name.lower().rpartition(".")
        if entry.name.startswith("."):
            passed["hidden"] += 1
        elif entry.is_dir():
            yield from files(entry.path, suffixes, passed, (*_folders, entry.name), (*_above, real))
        elif dot + suffix in suffixes:
            yield entry.path, _folders, entry.name
        else:
            passed[dot + suffix if dot else "with no suffix"] += 1


def named(top: Path, pattern: str, *, depth: int = 0) -> Iterator[tuple[str, ...]]:
    """Each picture's path, its last `depth` folders, and the groups of `pattern`, which must start its name."""
    match = re.compile(pattern, re.IGNORECASE).match
    passed: Counter[str] = Counter()
    for path, folders, name in files(top, PICTURES, passed):
        if len(folders) < depth or not (found := match(name)):
            raise LayoutError(f"{path} is not named or placed as this dataset's pictures are.")
        yield path, *folders[len(folders) - depth :], *found.groups()
    other_files(top, passed)


def other_files(top: Path, passed: Counter[str]) -> None:
    kinds = [f"{count:,} {kind}" for kind, count in passed.most_common()]
    if kinds:
        warnings.warn(f"Passed over these files in {top.name}: {listing(kinds, most=50)}.", stacklevel=4)


def left_out(reason: str, names: Sequence[object]) -> None:
    if names:
        warnings.warn(f"Left out {len(names):,}, {reason}: {listing(names, most=5)}.", stacklevel=4)
