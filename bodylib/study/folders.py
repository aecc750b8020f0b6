"""A run's folder. Work goes on in a copy inside it, and then only the run's own files move."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from bodylib.cache.store import cache_folder
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.study import records

STAGING, FINISHED, IN_PROGRESS = ".staging", ".finished", "in-progress"


def home(folder: Path) -> Path:
    """The folder that a user knows, given that or its working copy."""
    return folder.parent if folder.name == STAGING else folder


def _stamp(inputs: Sequence[str | Path]) -> str:
    """Tells one user's files from others of the same name, without recording where they are."""
    return fingerprint([str(Path(path).resolve()) for path in inputs])


def default_folder(name: str, inputs: Sequence[str | Path], *, publish: bool = False) -> Path:
    """`reports/NAME`, or the first of `NAME-2`, `NAME-3`... that holds no report on other files."""
    for number in count(1):
        folder = Path("reports", name if number == 1 else f"{name}-{number}")
        run = records.read_run(folder)
        if run["published"] and not publish:
            return default_folder(f"{name}-local", inputs)
        if not (inputs and run["notebooks"]) or run.get("inputs") == _stamp(inputs):
            break
    return folder


def check_writable(folder: Path, *, publish: bool = False, kind: str = "study") -> None:
    """A run may take an empty folder or an earlier run's, but neither the user's files nor a published run."""
    harmless = {cache_folder(), *cache_folder().parents, *(folder.resolve() / n for n in (IN_PROGRESS, "lost+found"))}
    if folder.is_file() or (set(folder.resolve().glob("[!.]*")) - harmless and not (folder / "run.json").exists()):
        raise InputError(f"{folder} holds files that are not a run's. Choose another folder.")
    run = records.read_run(folder)
    if other := {records.kind_of(name) for name in run["notebooks"]} - {kind}:
        raise InputError(f"{folder} holds {records.COMMANDS.get(other.pop(), 'a study')}. Choose another folder.")
    if run["published"] and not publish:
        raise InputError(f"{folder} is a published run. Choose another folder, or replace it with --publish.")


@contextmanager
def staged(
    folder: Path, *, publish: bool = False, kind: str = "study", inputs: Sequence[str | Path] | None = None
) -> Iterator[Path]:
    """A copy of the run's own files. What the block changes there reaches the folder once it has finished."""
    if folder.name == STAGING:  # a notebook under `bodylib run`, which has made the copy
        yield folder
        return
    check_writable(folder, publish=publish, kind=kind)
    with _locked(folder):
        _move_in(folder)
        staging, run = folder / STAGING, records.read_run(folder)
        shutil.rmtree(staging, ignore_errors=True)
        try:
            records.write_run(staging, run if inputs is None else run | {"inputs": _stamp(inputs)})
            copied = {}
            for name, path in records.own_files(folder, run).items():
                if path.is_file():
                    (staging / name).parent.mkdir(parents=True, exist_ok=True)
                    copied[name] = path, Path(shutil.copy2(path, staging / name)).stat().st_mtime_ns
            yield staging
            for name, path in records.own_files(folder, records.read_run(staging)).items():
                if (staging / name).exists() and copied.get(name) == (path, (staging / name).stat().st_mtime_ns):
                    (staging / name).unlink()  # untouched, so the folder's own stays as the user left it
            staging.rename(folder / FINISHED)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        _move_in(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    new = not folder.exists()
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing {folder}. Try again when it has ended.") from None
    try:
        with lock:
            if not (folder / "run.json").exists():  # so that it is still a run's if the user adds files
                records.write_run(folder, records.read_run(folder))
            yield
    finally:
        if new and {path.name for path in folder.iterdir()} <= {".lock", "run.json"}:
            shutil.rmtree(folder)


def _move_in(folder: Path) -> None:
    """Put a finished run's files in place, `run.json` last. If this is stopped, calling it again completes it."""
    finished = folder / FINISHED
    if (finished / "run.json").exists():
        before = records.read_run(folder)
        made = records.digests(before)
        present = {name: path for name, path in records.own_files(folder, before).items() if path.is_file()}
        unedited = {path for name, path in present.items() if made[name] in (None, records.digest(path))}
        wanted = records.own_files(folder, records.read_run(finished))
        try:
            for name, path in wanted.items():
                if (finished / name).exists():
                    if path.exists() and path not in unedited:
                        _set_aside(path)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(finished / name, path)
            for path in unedited - set(wanted.values()):
                path.unlink()
            (finished / "run.json").replace(folder / "run.json")
        except PermissionError as error:  # as Windows raises for an open file
            remedy = f"Close it and run `bodylib report {folder}`; no work is lost."
            raise InputError(f"The run has finished, but {error.filename} cannot be replaced. {remedy}") from None
    shutil.rmtree(finished, ignore_errors=True)


def _set_aside(path: Path) -> None:
    """Keep a file that the user saved or edited under a name that the run needs."""
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
    print(f"Your {path.name} is kept as {path.rename(next(name for name in names if not name.exists()))}")
