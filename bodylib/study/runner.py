"""Running the notebooks with papermill, in a copy of the report that takes its place only when all is well."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import papermill
from traitlets.config import Config

from bodylib import workers
from bodylib.errors import InputError, listing
from bodylib.study import folders, records
from bodylib.study.notebook import PATHS
from bodylib.study.report import write_page, write_report
from bodylib.study.settings import checked, declared, notebooks, read_profile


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
    """Run all the notebooks afresh, or the named ones within an earlier run. Returns the report's folder.

    Named notebooks keep the settings they last ran with, unless a `profile` is given. Any later notebook whose
    inputs they change is run again too.
    """
    if workers.count() > 1:
        raise InputError("Notebooks do not run under torchrun. For several GPUs, give -p device all.")
    overrides = checked(settings or {})
    wanted = {_find(name) for name in names}
    if wanted:
        wanted |= {notebook for notebook in notebooks() if declared(notebook).keys() & overrides.keys() & set(PATHS)}
    if fixed := overrides.keys() & {"run_dir", "profile"}:
        raise InputError(f"Use --out and --profile, not -p {listing(sorted(fixed))}.")
    chosen = read_profile(profile or "quick") | overrides
    data = chosen.get("data", [])
    name = "-".join([*(Path(path).stem for path in data), chosen["profile"]])
    folder = (out or folders.default_folder(name, data, publish=publish)).resolve()

    with folders.staged(folder, publish=publish) as staging:
        run = records.read_run(staging)
        run |= {"published": False} | ({"inputs": folders.stamp(data)} if data or not wanted else {})
        earlier = {name: record["parameters"] for name, record in run["notebooks"].items()}
        if not wanted:
            wanted, earlier = set(notebooks()), {}
            for notebook in list(run["notebooks"]):
                records.forget(staging, run, notebook)
        elif not profile and not earlier.keys() >= wanted:  # a notebook that is new to the run follows the rest
            used = {name: value for given in earlier.values() for name, value in given.items() if name not in PATHS}
            chosen = read_profile(used.get("profile", "quick")) | used | overrides
        for name in overrides:
            if not any(name in declared(notebook) for notebook in wanted):
                owners = [notebook for notebook in notebooks() if name in declared(notebook)]
                raise InputError(f"{name} is a setting of {listing(owners)}, which this command does not run.")
        records.write_run(staging, run)
        for notebook in notebooks():
            if notebook in wanted or notebook in records.out_of_date(records.read_run(staging)):
                kept = {} if profile else {k: v for k, v in earlier.get(notebook, {}).items() if k not in PATHS}
                _execute(notebook, chosen | kept | overrides, staging, earlier.get(notebook, {}))
        records.write_run(staging, records.read_run(staging) | {"published": publish})
        write_report(staging)
    return folder


def _find(name: str) -> str:
    """A notebook by its file's name, or its number."""
    stem = Path(name).stem
    if found := [notebook for notebook in notebooks() if stem in (notebook, notebook[:2], notebook[1:2])]:
        if Path(name).is_file() and Path(name).read_bytes() != notebooks()[found[0]].read_bytes():
            raise InputError(f"{name} is an edited copy, and bodylib runs its own notebooks. Run it with papermill.")
        return found[0]
    raise InputError(f"There is no notebook {name!r}. There are: {listing(list(notebooks()))}.")


def _execute(notebook: str, settings: dict[str, Any], staging: Path, last_time: dict[str, Any]) -> None:
    if lost := [name for name in PATHS if last_time.get(name) and not settings.get(name)]:
        flags = listing([f"--{name.replace('_', '-')}" for name in lost])
        raise InputError(f"This run was made with {flags}. Reports keep no paths, so give that again.")
    print(f"== {notebook}", file=sys.stderr, flush=True)
    started = time.perf_counter()
    run = records.read_run(staging)
    records.forget(staging, run, notebook)
    records.write_run(staging, run)
    own = {name: value for name, value in settings.items() if name in declared(notebook)}
    try:
        executed = papermill.execute_notebook(
            notebooks()[notebook],
            None,
            parameters=own | {"run_dir": str(staging)},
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
        raise NotebookError(f"{notebook} failed.{error}") from None
    run = records.read_run(staging)
    if notebook not in run["notebooks"]:
        raise NotebookError(f"{notebook} ended before it had written its results.")
    run["notebooks"][notebook]["seconds"] = round(time.perf_counter() - started, 1)
    records.write_run(staging, run)
    if "left_out" not in run["notebooks"][notebook]:
        write_page(staging, notebook, executed)
