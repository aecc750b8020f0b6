"""Time commands as users call them, each in a fresh process with an empty cache."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import CPU, REPORTS, record
from PIL import Image

from bodylib import Scores

MODEL = "timm:resnet18.a1_in1k"
# Pictures; for `evaluate`, probes of as many people, against a gallery of 100.
SIZES = {"test": (120, 1200), "search": (120, 1200), "describe": (4, 40), "rate": (12, 120)}
SIZES |= {"evaluate": (10_000, 100_000)}


def command(case: str, folder: Path, size: int) -> list[str]:
    """Make the inputs in `folder`, and give the arguments."""
    rng = np.random.default_rng(0)
    if case == "evaluate":
        probes, gallery = (pd.DataFrame({"identity": np.arange(count)}) for count in (size, 100))
        Scores(rng.random((size, 100)) + np.eye(size, 100) / 2, probes, gallery).save(folder / "scores.npz")
        return ["evaluate", "scores.npz"]
    rows = pd.DataFrame({"path": [f"{row}.jpg" for row in range(size)], "identity": np.arange(size) // 4})
    for path in rows["path"]:
        Image.fromarray(rng.integers(256, size=(14, 7, 3), dtype=np.uint8)).resize((64, 128)).save(folder / path)
    rows.to_csv(folder / "people.csv", index=False)
    rows.assign(split=np.resize(["gallery", "probe"], size)).to_csv(folder / "test.csv", index=False)
    return {
        "test": ["test", MODEL, "--data", "test.csv"],
        "search": ["search", MODEL, "0.jpg", "people.csv"],
        "describe": ["describe", *rows["path"]],
        "rate": ["rate", "people.csv", "--everyone", "-o", "ratings.csv"],
    }[case]


def measure(case: str, size: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        arguments, started = command(case, Path(folder), size), time.perf_counter()
        options = {"cwd": folder, "env": os.environ | {"BODYLIB_CACHE": f"{folder}/cache"}}
        process = subprocess.Popen([sys.executable, "-m", "bodylib", *arguments], stdout=subprocess.DEVNULL, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"bodylib {case} failed.")
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return {"case": case, "size": size, "seconds": seconds, "memory_gb": memory, "hardware": CPU}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(SIZES), metavar="CASE", help=", ".join(SIZES))
    for case in parser.parse_args().cases or SIZES:
        record([measure(case, size) for size in SIZES[case]], REPORTS / "commands.csv")
