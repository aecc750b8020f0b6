"""Time scanning and checking a folder of small JPEG files: python benchmarks/manifest.py [--rows 200000]"""

import argparse
import io
import os
import resource
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL
from PIL import Image

from bodylib import scan
from bodylib.cache.environment import processor
from bodylib.data.cards import Protocol
from bodylib.data.checks import check_data
from bodylib.data.manifest import join_manifests, write_manifest
from bodylib.data.splits import assign_splits

PICTURES, SESSIONS = 100, 4  # of each person


def make_pictures(folder: Path, rows: int) -> None:
    """64 x 128 and about 2.5 kB, as Market-1501's are. A comment makes each file's bytes its own."""
    rng, buffer, blank = np.random.default_rng(0), io.BytesIO(), b"#" * 32
    for row in range(rows):
        session = folder / f"{row // PICTURES:05}" / f"day{row % SESSIONS}"
        if row % PICTURES < SESSIONS:
            session.mkdir(parents=True)
            picture = Image.fromarray(rng.integers(256, size=(14, 7, 3), dtype=np.uint8)).resize((64, 128))
            picture.save(buffer := io.BytesIO(), "JPEG", comment=blank)
        (session / f"{row}.jpg").write_bytes(buffer.getvalue().replace(blank, f"{folder.name}{row}".encode().ljust(32)))


def one_run(folder: Path) -> dict[str, float]:
    seconds = {}

    def timed(step: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        seconds[step] = time.perf_counter() - start
        return result

    found = timed("scan", lambda: scan("folders", folder / "people"))
    timed("write_manifest", lambda: write_manifest(found, folder / "people.csv"))
    people = timed("join_manifests", lambda: join_manifests([folder / "people.csv"]))
    split = timed("assign_splits", lambda: assign_splits(people, Protocol(), test_share=0.33, seed=0))
    rated = join_manifests([folder / "rated.csv"]).assign(name="rated")
    timed("check_data", lambda: check_data(split, Protocol(), rated))
    return seconds | {"all": sum(seconds.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="each takes 4 kB in the temporary folder")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--warm-up", type=int, default=0)
    options = parser.parse_args()
    print(f"{processor()}, {os.cpu_count()} cores, Pillow {PIL.__version__}")
    print(f"{options.rows:,} pictures, just written; {options.repeats} runs after {options.warm_up}")
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_pictures(folder / "people", options.rows)
        make_pictures(folder / "rated", 2 * PICTURES)
        write_manifest(scan("folders", folder / "rated"), folder / "rated.csv")
        for run in [one_run(folder) for _ in range(options.warm_up + options.repeats)][options.warm_up :]:
            for step, seconds in run.items():
                times[step].append(seconds)
    for step, spread in times.items():
        print(f"{step:16} median {statistics.median(spread):6.2f} s   ({min(spread):.2f} to {max(spread):.2f})")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory {peak / 1e9:.2f} GB in the main process")


if __name__ == "__main__":
    main()
