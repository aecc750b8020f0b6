"""Running notebooks with papermill, in a copy of the run that takes its place only when all is well."""

import errno
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from bodylib import workers
from bodylib.errors import InputError, listing
from bodylib.study import folders, pages, records
from bodylib.study.report import write_report
from bodylib.study.settings import PATHS, STUDY, check_names, declared, for_notebook, notebooks, read_profile, recorded


class NotebookError(RuntimeError):
    """A notebook failed, or ended before it had written its results."""


def run_study(
    names: Sequence[str] = (),
    *,
    profile: str | None = None,
    out: Path | None = None,
    settings: dict[str, Any] | None = None,
    publish: bool = False,
) -> Path:
    """Run all of the study's notebooks afresh, or the named ones within an earlier run. Returns the report's folder.

    Named notebooks keep the settings that they were last given, unless there is a `profile`. Any of the study's
    whose inputs they change is run again too. A notebook of the user's runs only when it is named.
    """
    if workers.count() > 1:
        raise InputError("Notebooks do not run under torchrun. For several GPUs, give -p device all.")
    overrides, ours, named = settings or {}, notebooks(), {path.stem: path for path in map(find_notebook, names)}
    if fixed := overrides.keys() & {"run_dir", "profile"}:
        raise InputError(f"Use --out and --profile, not -p {listing(sorted(fixed))}.")
    paths = {name: ours[name] for name in STUDY["first"]} | named
    paths |= {name: paths.pop(name, ours[name]) for name in STUDY["last"]}
    own = {name: declared(path) for name, path in paths.items()}
    check_names(overrides, theirs := [setting for name in named for setting in own[name]])
    profiled = read_profile(profile or "quick", theirs)
    chosen = profiled | overrides
    files = overrides.keys() & set(PATHS)
    if named and files == {"ratings"}:  # ratings can be studied with no pictures
        files = set()
    wanted = {*(named or ours), *(name for name in ours if own[name].keys() & files)}
    first = STUDY["first"][0]
    data = for_notebook(chosen, own[first], ours=first in wanted).get("data", [])
    stem = "-".join([*(Path(str(path)).stem for path in data), chosen["profile"]])
    folder = (out or folders.default_folder(stem, data, publish=publish)).resolve()

    last = records.read_run(folder)
    earlier, usual = (last["notebooks"], last.get("settings")) if named else ({}, None)
    if named.keys() - ours.keys() and first not in earlier:
        wanted.add(first)
    for name in overrides:
        if not any(name in own[notebook] for notebook in wanted):
            owners = [notebook for notebook in ours if name in own[notebook]]
            raise InputError(f"{name} is a setting of {listing(owners)}, which this command does not run.")
    if usual is None:
        usual = {name: value for record in earlier.values() for name, value in _given(record).items()}
    for_ours = {name: value for name, value in overrides.items() if any(name in own[n] for n in wanted & ours.keys())}
    usual = (profiled if profile or not usual else usual) | for_ours
    plans = {}
    for name in paths:
        kept = {} if profile else _given(earlier.get(name, {}))
        given = usual | kept | for_ours if name in ours else chosen | kept | overrides
        plans[name] = for_notebook(given, own[name], ours=name in ours)

    with folders.staged(folder, publish=publish, inputs=data if data or not named else None) as staging:
        run = records.read_run(staging) | {"published": False}
        run["settings"] = {
            name: value for name, value in usual.items() if name not in PATHS and recorded(name, value) == value
        }
        for name in ours.keys() if not named else ():
            records.forget(staging, run, name)
        records.write_run(staging, run)
        for name, path in paths.items():
            run = records.read_run(staging)
            if name in wanted or name in records.out_of_date(run) or name in records.lacking(run):
                _execute(path, plans[name], staging, earlier.get(name, {}))
        records.write_run(staging, records.read_run(staging) | {"published": publish})
        write_report(staging)
    return folder


def find_notebook(name: str) -> Path:
    """A notebook by its path, or one of the study's by its name or number."""
    ours = notebooks()
    if Path(name).suffix == ".ipynb" and Path(name).is_file():
        path = Path(name).resolve()
        if "run_dir" not in declared(path):
            raise InputError(f"{name} needs a cell tagged parameters that sets run_dir, as template.ipynb has.")
        if path.stem in (*records.COMMANDS, "index", "explorer"):
            raise InputError(f"A report has another use for the name {path.stem}. Rename the notebook.")
        return path
    if found := [
        path for stem, path in ours.items() if Path(name).stem in (stem, stem[:2], stem[:2].removeprefix("0"))
    ]:
        return found[0]
    raise InputError(f"There is no notebook {name!r}. Give a file's path, or one of: {listing(sorted(ours), most=20)}.")


def _given(record: dict[str, Any]) -> dict[str, Any]:
    """The settings that a notebook was given from outside, less the paths, which a run does not keep."""
    return {name: record["parameters"][name] for name in record.get("given", []) if name not in _paths(record)}


def _paths(record: dict[str, Any]) -> list[str]:
    return [name for name in (*PATHS, *record.get("paths", [])) if record.get("parameters", {}).get(name)]


def _execute(path: Path, settings: dict[str, Any], staging: Path, last_time: dict[str, Any]) -> None:
    if lost := [name for name in _paths(last_time) if name in last_time["given"] and name not in settings]:
        flags = listing([f"--{name.replace('_', '-')}" if name in PATHS else f"-p {name}" for name in lost])
        raise InputError(f"This run was made with {flags}. Reports keep no paths, so give that again.")
    notebook, started = path.stem, time.perf_counter()
    print(f"== {notebook}", file=sys.stderr, flush=True)
    run = records.read_run(staging)
    records.forget(staging, run, notebook)
    records.write_run(staging, run)
    os.environ["BODYLIB_NOTEBOOK"] = str(path)
    try:
        executed = papermill.execute_notebook(
            path,
            None,
            parameters=settings | {"run_dir": str(staging)},
            cwd=None if notebook in notebooks() else path.parent,  # as in JupyterLab, so that it finds its own modules
            kernel_name="python3",
            config=Config({"KernelManager": {"transport_encryption": "auto"}}),
            # A kernel is interrupted as it is shut down, and logs that as an error.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            progress_bar=False,
            stdout_file=sys.stderr,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == "InputError":
            raise InputError(error.evalue.replace(str(staging), staging.parent.name)) from None
        if os.strerror(errno.ENOSPC) in error.evalue:
            remedy = "Free some room, as with `bodylib cache --clear`; the same command then resumes."
            raise NotebookError(f"The disk filled up in {notebook}. {remedy}") from None
        raise NotebookError(f"{notebook} failed.{error}") from None
    except DeadKernelError:
        raise NotebookError(f"{notebook} was killed, perhaps for lack of memory. The same command resumes.") from None
    finally:
        del os.environ["BODYLIB_NOTEBOOK"]
    run = records.read_run(staging)
    if not (record := run["notebooks"].get(notebook)):
        raise NotebookError(f"{notebook} ended before it had written its results. Its last cell is run.finish().")
    record["seconds"] = round(time.perf_counter() - started, 1)
    records.write_run(staging, run)
    if "left_out" not in record:
        changed = {name: record["parameters"][name] for name in settings if settings[name] != declared(path)[name]}
        pages.keep_executed(staging, notebook, executed, changed)
        pages.write_page(staging, notebook)
