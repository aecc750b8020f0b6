"""Running one job in a process for each of a machine's devices, under torch's elastic launcher."""

import mmap
import os
import pickle
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import torch

from bodylib import workers
from bodylib.training.hardware import Hardware, choose_hardware


class _Pickler(cloudpickle.Pickler):
    """It takes a notebook's classes by value, and memory-mapped crops by their file's name."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.memmap) and isinstance(value.base, mmap.mmap):
            return np.load, (value.filename, "r")
        return super().reducer_override(value)


def on_team(function: Callable[..., Any], /, *arguments: Any, hardware: Hardware, **options: Any) -> Any:
    """Call a function that takes `hardware`, in a process for each of its team if it has one."""
    if not hardware.team:
        return function(*arguments, hardware=hardware, **options)
    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), len(hardware.team)
        _write(folder / "job", (function, arguments, hardware, options))
        launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={size}", "--local-addr=127.0.0.1"]
        meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
        settings = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OMP_NUM_THREADS": str(torch.get_num_threads() // size or 1),
        }
        # The workers speak on its standard output, so that its own log need be shown only if one dies without a word.
        with subprocess.Popen(
            [*launcher, *meeting, "-m", __name__, name], env=os.environ | settings, stdout=2, stderr=subprocess.PIPE
        ) as process:
            try:
                log = process.communicate()[1].decode(errors="replace")
            finally:
                process.terminate()  # on an interrupt; it then stops its workers
        if errors := sorted(folder.glob("error-*")):
            raise pickle.loads(errors[0].read_bytes())
        if process.returncode:
            raise RuntimeError(f"A worker was killed.\n{log}")
        return pickle.loads((folder / "result").read_bytes())


def _write(path: Path, value: Any) -> None:
    with path.with_name(f".{path.name}").open("wb") as file:
        _Pickler(file).dump(value)
    Path(file.name).replace(path)


def _work(folder: Path) -> None:
    os.dup2(1, 2)
    try:
        function, arguments, hardware, options = pickle.loads((folder / "job").read_bytes())
        kind, _, index = hardware.team[workers.rank()].partition(":")
        os.environ["LOCAL_RANK"] = index or "0"
        choose_hardware(kind)  # for what it sets in a fresh process
        result = function(*arguments, hardware=replace(hardware, device=kind, team=()), **options)
    except Exception as error:
        error.add_note(traceback.format_exc())
        _write(folder / f"error-{time.time_ns()}", error)  # the first is the cause of the rest
        os._exit(1)  # without waiting for the others, who may be waiting for this one
    if workers.rank() == 0:
        _write(folder / "result", result)
    workers.leave()


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
