"""Check that training's own memory stays flat as its memory-mapped crops grow tenfold. It needs Linux's /proc."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
from harness import fresh, make_crops
from side_bodylib import learn
from torch import nn


def peak(path: str, folder: str) -> dict[str, float]:
    """The most anonymous memory seen in an epoch, in MB. Pages of the file, which the system can drop, do not count."""
    trunk, crops = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 8)), np.load(path, mmap_mode="r")
    trunk.features, most = 8, 0
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(learn, trunk, crops, np.arange(len(crops)) % 100, folder, "cpu", epochs=1, layers=None)
        while wait([job], timeout=0.005).not_done:
            most = max(most, int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]))
    job.result()
    return {"memory": most * 1024 / 1e6, "file": crops.nbytes / 1e6}


if __name__ == "__main__":
    os.environ["BODYLIB_COMPILE"], runs = "never", []  # or the longer run alone might load the compiler
    for count in (20_000, 200_000):
        with tempfile.TemporaryDirectory() as name:
            runs.append(fresh("streaming", "peak", make_crops(Path(name, "crops.npy"), count, (64, 32)), name))
        print(
            f"{count:,} crops in {runs[-1]['file']:,.0f} MB: {runs[-1]['memory']:,.0f} MB of the process's own memory"
        )
    if runs[1]["memory"] - runs[0]["memory"] > 0.1 * (runs[1]["file"] - runs[0]["file"]):
        raise SystemExit("Memory grew by more than a tenth of what the file did.")
