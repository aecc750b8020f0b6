"""Writing files so that a kill never leaves half of one, and finding those that we ship."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has finished."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def relative(path: str | Path, start: str | Path) -> str:
    """The way from a folder to a path. Windows has none between drives, so there it may be absolute."""
    same_drive = Path(path).absolute().drive == Path(start).absolute().drive
    return Path(os.path.relpath(path, start) if same_drive else path).as_posix()


def kept_apart(folder: Path) -> Path:
    """The folder beside a published run's, for what must not be shared with it."""
    return folder.resolve().with_name(f"{folder.resolve().name}-private")


def shipped(name: str) -> Path:
    """The `notebooks` or `data_manifests` folder: inside the package in a wheel, beside it in a clone."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name
