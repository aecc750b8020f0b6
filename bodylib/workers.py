"""Processes that share one job on `torch.distributed`. All make the same calls; a lone process is a team of one."""

import os
from collections.abc import Iterable
from datetime import timedelta
from typing import Any


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "RANK" in os.environ else 1


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def share(total: int) -> slice:
    """This worker's part of so many things. The parts lie in order, and cover each thing once."""
    return slice(rank() * total // count(), (rank() + 1) * total // count())


def join() -> Any:
    """`torch.distributed`, with the team met."""
    import torch

    if not torch.distributed.is_initialized():
        nccl = torch.cuda.is_available() and torch.distributed.is_nccl_available()  # Windows has none
        # The others may wait for hours while one renders or reads.
        torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo", timeout=timedelta(hours=12))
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


def leave() -> None:
    import torch

    if torch.distributed.is_initialized():
        exchange()
        torch.distributed.destroy_process_group()
