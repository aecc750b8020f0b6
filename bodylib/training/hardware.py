"""Where the networks run, and in which precision."""

import copy
import ctypes
import os
import platform
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import nn

from bodylib import workers
from bodylib.errors import InputError

COMPILE_FROM = 6000  # steps, by estimate; a step and compiling both grow with the layers, so one number serves


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str  # of the trunk's arithmetic; weights and heads are always float32
    team: tuple[str, ...] = ()  # local devices that share the stages' work, a process each

    def cache_key(self) -> tuple[str, str]:
        """Which of a machine's devices, and how many, does not matter."""
        return torch.device(self.device).type, self.precision

    def describe(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.startswith("cuda") else self.device
        sharing = len(self.team) or workers.count()
        return f"{f'{sharing} x ' if sharing > 1 else ''}{name}, {self.precision}"

    def shared(self, learner: nn.Module) -> nn.Module:
        """With its gradients averaged over the workers, if there are several. On GPUs, BatchNorm sees them all."""
        if workers.count() == 1:
            return learner
        workers.join()
        if self.device.startswith("cuda"):  # the copy has the same tensors, and leaves the caller's layers as they are
            tensors = {id(tensor): tensor for tensor in chain(learner.parameters(), learner.buffers())}
            learner = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(learner, tensors))
        return nn.parallel.DistributedDataParallel(learner, find_unused_parameters=True)

    def own_random_numbers(self) -> Any:
        """A context in which torch may be seeded, with no effect on the caller's later draws."""
        return torch.random.fork_rng([torch.device(self.device)] if self.device.startswith("cuda") else [])

    def compiled(self, function: Callable[..., Any], steps: int) -> Callable[..., Any]:
        """Compiled, if so many training steps will repay that. On a CPU, none do: compiled steps are slower."""
        wish = os.environ.get("BODYLIB_COMPILE", "auto").lower()
        pays = {"auto": self.device.startswith("cuda") and steps >= COMPILE_FROM, "always": True, "never": False}
        if wish not in pays:
            raise InputError(f"BODYLIB_COMPILE is auto, always or never, not {wish!r}.")
        if not pays[wish] or workers.count() > 1:
            return function
        torch.compiler.reset()  # or it would give up at a process's ninth network
        try:
            torch.compile(torch.sin)(torch.zeros(2, device=self.device))
        except RuntimeError:  # there is no compiler
            return function
        return torch.compile(function, mode="reduce-overhead", dynamic=False)

    def autocast(self) -> torch.autocast:
        mixed = self.precision != "float32"
        return torch.autocast(torch.device(self.device).type, getattr(torch, self.precision) if mixed else None, mixed)

    @contextmanager
    def lent(self, model: nn.Module) -> Iterator[None]:
        """The model on this device, in evaluation mode. Its owner gets it back where it was, and as it was."""
        modes = {module: module.training for module in model.modules()}
        learning = {weight: weight.requires_grad for weight in model.parameters()}
        home = next(chain(model.parameters(), model.buffers()), torch.empty(0)).device
        try:
            model.to(self.device).eval()
            yield
        finally:
            model.to(home)
            for module, training in modes.items():
                module.training = training
            for weight, learns in learning.items():
                weight.requires_grad = learns

    def pictures(self, crops: np.ndarray | torch.Tensor) -> torch.Tensor:
        """Bytes (batch, height, width, 3) as floats from 0 to 1, (batch, 3, height, width), on the device.

        Features (batch, units), which a head takes in place of pictures, only move.
        """
        batch = self.move(crops if isinstance(crops, torch.Tensor) else torch.tensor(crops))
        return batch.permute(0, 3, 1, 2).contiguous() / 255 if batch.ndim == 4 else batch

    def move(self, tensor: torch.Tensor) -> torch.Tensor:
        """To the device, without waiting for the work that a GPU has queued. That is safe only from pinned memory."""
        if tensor.is_cpu and self.device.startswith("cuda"):
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def hold(self, crops: np.ndarray) -> np.ndarray | torch.Tensor:
        """Crops move to a GPU if they fill under half of its free memory. Otherwise they stream from disk."""
        if self.device.startswith("cuda") and crops.nbytes < torch.cuda.mem_get_info(self.device)[0] / 2:
            held = torch.empty(crops.shape, dtype=torch.tensor(crops[:1]).dtype, device=self.device)
            for start in range(0, len(crops), 1024):
                held[start : start + 1024] = torch.tensor(crops[start : start + 1024])
            return held
        return crops


def choose_hardware(device: str = "auto", *, amp: bool = True) -> Hardware:
    """The named device or the best there is, in mixed precision where it has the instructions for it.

    Several devices, as in "cuda:0,cuda:1", make a team, and "all" is every GPU. Under torchrun, each has its own.
    """
    if device == "all":
        device = ",".join(f"cuda:{number}" for number in range(torch.cuda.device_count())) or "auto"
    if len(team := tuple(name.strip() for name in device.split(","))) > 1:
        first, *rest = (choose_hardware(name, amp=amp) for name in team)
        if workers.count() > 1:
            raise InputError("Under torchrun each process has one device, so give auto, cuda or cpu.")
        if any(first.precision != other.precision or first.device[:3] != other.device[:3] for other in rest):
            raise InputError(f"The devices {device!r} cannot share work: they differ in kind or precision.")
        return replace(first, team=team)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        device = next(name for name, found in present.items() if found)
        if device == "cuda" and not _has_kernels(device):
            warnings.warn("This torch has no kernels for the GPU, so the CPU is used.", stacklevel=2)
            device = "cpu"
    kind = device.partition(":")[0]
    if not present.get(kind):
        raise InputError(
            f"There is no device {device!r} here. Use one of: auto, {', '.join(filter(present.get, present))}."
        )
    precision = "float32"
    if kind == "cuda":
        if (torch.device(device).index or 0) >= torch.cuda.device_count():
            raise InputError(f"There is no device {device!r} here: the GPUs are 0 to {torch.cuda.device_count() - 1}.")
        if not _has_kernels(device):
            raise InputError(f"This torch has no kernels for {device}. Install a build for that card, or use the cpu.")
        if workers.count() > 1:
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.backends.cudnn.deterministic = True  # or a resumed run would drift from an unbroken one
        torch.backends.cudnn.allow_tf32 = False  # or float32 would keep only three digits
        if amp:
            precision = "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float16"
    elif kind == "cpu":
        _keep_freed_memory()
        if amp and torch.cpu._is_avx512_bf16_supported():  # emulated bfloat16 is slower than float32
            precision = "bfloat16"
    return Hardware(device, precision)


def _has_kernels(device: str) -> bool:
    """Whether this build of torch runs on the card. Recent ones have dropped the P100 and the V100."""
    major, minor = torch.cuda.get_device_capability(device)
    built = [
        (kind, *divmod(int(n), 10)) for kind, n in re.findall(r"(sm|compute)_(\d+)", str(torch.cuda.get_arch_list()))
    ]
    return not built or any((a, b) <= (major, minor) and (kind == "compute" or a == major) for kind, a, b in built)


def _keep_freed_memory() -> None:
    """glibc returns big blocks to the system when they are freed, so every step would fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**30)
        libc.mallopt(mmap_max, 0)
