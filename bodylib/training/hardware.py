"""Where the networks run, and in which precision."""

import ctypes
import platform
from dataclasses import dataclass

import numpy as np
import torch

from bodylib.errors import InputError


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str  # of the trunk's arithmetic; weights and heads are always float32

    def describe(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.startswith("cuda") else self.device
        return f"{name}, {self.precision}"

    def autocast(self) -> torch.autocast:
        mixed = self.precision != "float32"
        return torch.autocast(torch.device(self.device).type, getattr(torch, self.precision) if mixed else None, mixed)

    def pictures(self, crops: np.ndarray | torch.Tensor) -> torch.Tensor:
        """Bytes (batch, height, width, 3) as floats (batch, 3, height, width) on the device, channels last.

        Features (batch, units), which a head takes in place of pictures, only move.
        """
        batch = (crops if isinstance(crops, torch.Tensor) else torch.tensor(crops)).to(self.device, non_blocking=True)
        return batch.permute(0, 3, 1, 2).float() if batch.ndim == 4 else batch

    def hold(self, crops: np.ndarray) -> np.ndarray | torch.Tensor:
        """Crops move to a GPU if they fill under half of its free memory. Otherwise they stream from disk."""
        if self.device.startswith("cuda") and crops.nbytes < torch.cuda.mem_get_info(self.device)[0] / 2:
            held = torch.empty(crops.shape, dtype=torch.tensor(crops[:1]).dtype, device=self.device)
            for start in range(0, len(crops), 1024):
                held[start : start + 1024] = torch.tensor(crops[start : start + 1024])
            return held
        return crops


def choose_hardware(device: str = "auto", *, amp: bool = True) -> Hardware:
    """The named device or the best there is, in mixed precision where it has the instructions for it."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        device = next(name for name, found in present.items() if found)
    kind = device.partition(":")[0]
    if not present.get(kind):
        raise InputError(
            f"There is no device {device!r} here. Use one of: auto, {', '.join(filter(present.get, present))}."
        )
    precision = "float32"
    if kind == "cuda":
        torch.backends.cudnn.deterministic = True  # or a resumed run would drift from an unbroken one
        torch.backends.cudnn.allow_tf32 = False  # or float32 would keep only three digits
        if amp:
            precision = "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float16"
    elif kind == "cpu":
        _keep_freed_memory()
        if amp and torch.cpu._is_avx512_bf16_supported():  # emulated bfloat16 is slower than float32
            precision = "bfloat16"
    return Hardware(device, precision)


def _keep_freed_memory() -> None:
    """glibc returns big blocks to the system when they are freed, so every step would fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**30)
        libc.mallopt(mmap_max, 0)
