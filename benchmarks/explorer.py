"""Time each control of the explorer: python benchmarks/explorer.py [RUN] [--views CMC ROC] [--repeats 3]

Times are those in the kernel, until the new figure, table and ranked gallery are ready to send.
"""

import argparse
import os
import resource
import statistics
import sys
import time

import numpy as np

from bodylib.cache.environment import processor
from bodylib.explorer.measures import VIEWS
from bodylib.study.explore import explore


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?")
    parser.add_argument("--views", nargs="+", default=list(VIEWS), choices=list(VIEWS))
    parser.add_argument("--repeats", type=int, default=3)
    options, started = parser.parse_args(), time.perf_counter()
    explorer = explore(options.run)
    controls, opening = (
        explorer.controls,
        {name: getattr(one, "value", None) for name, one in explorer.controls.items()},
    )
    print(f"{processor()}, {os.cpu_count()} cores. Opens in {time.perf_counter() - started:.1f} s")

    def moved(name: str, value: object) -> float:
        start = time.perf_counter()
        controls[name].value = value
        return 1000 * (time.perf_counter() - start)

    print(f"{'ms':22} new value: median (most)   back to a value seen")
    for turn, view in enumerate(options.views):
        if view != controls["view"].value:
            print(f"{view + ', first visit':22} {moved('view', view):6.0f}")
        shares = (np.arange(options.repeats) + 1 + turn / 7) / (options.repeats + 2)  # so that no value has been seen
        moves = {
            "models": [opening["models"][:1]],
            "by": controls["by"].options[1 : 1 + options.repeats],
            "ranks": [(1, 21 + int(30 * share)) for share in shares] if view == "CMC" else [],
            "size": [int(share * opening["size"]) for share in shares],
            "weight": 0.45 * shares,
            "threshold": opening["threshold"] * shares,
            "probe": controls["probe"].options[1 : 1 + options.repeats],
            "list": list(dict(controls["list"].options).values())[1:2],
        }
        for name, values in moves.items():
            if times := [moved(name, value) for value in values]:
                back = moved(name, opening[name])
                moved("groups", opening["groups"])
                print(f"{view + ', ' + name:22} {statistics.median(times):6.0f} ({max(times):5.0f}) {back:20.0f}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
