"""Running notebooks with papermill, in a copy of the run that takes its place only when all is well."""

import errno
import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError

import bodylib
from bodylib import workers
from bodylib.errors import InputError, listing
from bodylib.study import folders, pages, records
from bodylib.study.estimate import estimate, in_words
from bodylib.study.kernel import Kernel
from bodylib.study.plan import Plan, path_settings
from bodylib.study.report import write_report
from bodylib.study.settings import FIRST, PATHS, declared, notebooks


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
    plan = Plan(names, profile, settings or {})
    folder = (out or folders.default_folder(plan.name, plan.data, publish=publish)).resolve()
    last = records.read_run(folder) if names else {"notebooks": {}}
    wanted, usual, each = plan.within(last)

    inputs = plan.data if plan.data or not names else None
    with folders.staged(folder, publish=publish, inputs=inputs) as staging, closing(Kernel()) as kernel:
        run = records.read_run(staging) | {"published": False, "settings": usual}
        for name in [] if names else notebooks():
            records.forget(staging, run, name)
        records.write_run(staging, run)
        estimated = False
        for name, path in plan.paths.items():
            run = records.read_run(staging)
            due = {*wanted, *records.out_of_date(run), *records.lacking(run)}
            if name in due:
                if name != FIRST and not estimated:  # the data's size is known by now
                    _say_how_long(plan, each, due - {FIRST}, run)
                    estimated = True
                _execute(path, each[name], staging, last["notebooks"].get(name, {}), kernel)
        records.write_run(staging, records.read_run(staging) | {"published": publish})
        pages.write_pages(staging)
        write_report(staging)
    return folder


def _say_how_long(plan: Plan, each: dict[str, dict[str, Any]], due: set[str], run: dict[str, Any]) -> None:
    """Only for the study's own notebooks on a CPU, and for waits of over two minutes."""
    others = {name: record for name, record in run["notebooks"].items() if name not in due}
    due = due | set(records.out_of_date({"notebooks": others}))  # what reads their files follows them
    settings = {name: plan.own[name] | each[name] for name in plan.ours}
    settings[FIRST] |= run["notebooks"].get(FIRST, {}).get("parameters", {})
    pictures, names = run["notebooks"].get(FIRST, {}).get("pictures"), [name for name in plan.ours if name in due]
    devices = {settings[name]["device"] for name in names if settings[name].get("device")}
    if pictures and {bodylib.choose_hardware(device).device for device in devices} == {"cpu"}:
        seconds = estimate(settings, names, pictures)
        if sum(seconds.values()) > 120:
            print(in_words(seconds), file=sys.stderr, flush=True)


def _execute(path: Path, settings: dict[str, Any], staging: Path, last_time: dict[str, Any], kernel: Kernel) -> None:
    if lost := [name for name in path_settings(last_time) if name in last_time["given"] and name not in settings]:
        flags = listing([f"--{name.replace('_', '-')}" if name in PATHS else f"-p {name}" for name in lost])
        raise InputError(f"This run was made with {flags}. Reports keep no paths, so give that again.")
    notebook, started = path.stem, time.perf_counter()
    print(f"== {notebook}", file=sys.stderr, flush=True)
    run = records.read_run(staging)
    records.forget(staging, run, notebook)
    records.write_run(staging, run)
    ours = path == notebooks().get(notebook)
    if not ours:  # a user's code may patch a library, so it shares a kernel with no other notebook
        kernel.close()
    try:
        executed = papermill.execute_notebook(
            path,
            None,
            parameters=settings | {"run_dir": str(staging)},
            kernel_name="python3",
            # As in JupyterLab, a user's notebook works in its own folder, where it finds its own modules.
            km=kernel.prepared(path, Path.cwd() if notebook in notebooks() else path.parent),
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
        if not ours:
            kernel.close()
    run = records.read_run(staging)
    if not (record := run["notebooks"].get(notebook)):
        raise NotebookError(f"{notebook} ended before it had written its results. Its last cell is run.finish().")
    record["seconds"] = round(time.perf_counter() - started, 1)
    records.write_run(staging, run)
    if "left_out" not in record:
        usual = declared(path)
        changed = {name: record["parameters"][name] for name in settings if settings[name] != usual[name]}
        pages.keep_executed(staging, notebook, executed, changed)
