"""Processes that share one job on `torch.distributed`. All make the same calls; a lone process is a team of one."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def share(total: int) -> slice:
    """This worker's part of so many things. The parts lie in order, and cover each thing once."""
    return slice(rank() * total // count(), (rank() + 1) * total // count())


def join(address: str = "env://") -> Any:
    """`torch.distributed`, with the team met."""
    import torch

    if not torch.distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        # The others may wait for hours while one renders or reads.
        torch.distributed.init_process_group(backend, address, timedelta(hours=12), count(), rank())
    return torch.distributed


def exchange(number: int = 0) -> list[int]:
    """Every worker's number. It returns once all have called it, so it also serves to wait."""
    if count() == 1:
        return [number]
    import torch

    numbers = torch.zeros(count(), dtype=torch.int64)
    numbers[rank()] = number
    join().all_reduce(numbers)
    return numbers.tolist()


def gathered(own: Any, total: int) -> Any:
    """All `total` rows of a tensor, from each worker's `share` of them. Gradients reach only its own rows."""
    if count() == 1:
        return own
    whole = own.new_zeros(total, *own.shape[1:])
    whole[share(total)] = own.detach()
    join().all_reduce(whole)
    # This adds zero, with a gradient that makes up for DistributedDataParallel's taking the workers' mean.
    whole[share(total)] += count() * (own - own.detach())
    return whole


def agree_on(tensors: Iterable[Any]) -> None:
    """Give every worker the first one's values."""
    for tensor in tensors if count() > 1 else ():
        join().broadcast(tensor, 0)


def launch(job: Callable[[], Any], devices: Sequence[str]) -> Any:
    """Run `job` in a process for each of these local devices, and return the first's result. With none, run it here."""
    if not devices:
        return job()
    from joblib import Parallel, delayed  # which hands over memory-mapped crops by their file's name

    with tempfile.TemporaryDirectory() as folder:
        team = {"WORLD_SIZE": str(len(devices)), "PWD": str(Path.cwd())}
        places = [{"RANK": str(at), "LOCAL_RANK": name.partition(":")[2] or "0"} for at, name in enumerate(devices)]
        members = (delayed(_member)(job, os.environ | team | place, Path(folder, "meeting")) for place in places)
        return Parallel(len(devices), backend="loky", batch_size=1)(members)[0]


def _member(job: Callable[[], Any], environment: dict[str, str], meeting: Path) -> Any:
    # joblib keeps its processes from one job to the next.
    os.environ.update(environment)
    os.chdir(environment["PWD"])
    team = join(meeting.as_uri())
    try:
        return job()
    finally:
        team.destroy_process_group()
        del os.environ["WORLD_SIZE"]
