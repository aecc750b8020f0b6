"""Time a Market-1501-sized evaluation on random features: python benchmarks/metrics.py [--repeats 3]"""

import argparse
import os
import resource
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from bodylib.metrics import METRICS, Scores, compare, fuse, judge_claims
from bodylib.metrics.bootstrap import draw, interval
from bodylib.study.records import processor

PEOPLE, PROBES, GALLERY, DISTRACTORS, CAMERAS = 750, 3368, 15913, 2793, 6


def make_table(size: int, distractors: int, rng: np.random.Generator) -> pd.DataFrame:
    distractor = np.arange(size) < distractors
    identity = np.where(distractor, PEOPLE + np.arange(size), rng.integers(PEOPLE, size=size))
    return pd.DataFrame({"identity": identity, "camera": rng.integers(CAMERAS, size=size), "distractor": distractor})


def rank_intervals(scores: Scores) -> list[tuple[float, float]]:
    """What 1,000 resamples add to the ranks and mAP: that part of `summary`."""
    work = scores._evaluation
    weights = draw(len(work.people), 1000, seed=0)
    return [interval(work.value(m), work.resampled(m, weights), work.mated_people) for m in METRICS[:5]]


def one_run(features: int) -> dict[str, float]:
    """Seconds for each step, in a notebook's order: later steps reuse what earlier ones cached."""
    rng, seconds = np.random.default_rng(0), {}
    tables = make_table(PROBES, 0, rng), make_table(GALLERY, DISTRACTORS, rng)

    def timed(step: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        seconds[step] = time.perf_counter() - start
        return result

    def model() -> Scores:
        bodies = rng.normal(size=(PEOPLE + GALLERY, features))
        left, right = (bodies[t["identity"]] + 2.5 * rng.normal(size=(len(t), features)) for t in tables)
        return timed("from_embeddings", lambda: Scores.from_embeddings(left, right, *tables, exclude=["camera"]))

    a, b = model(), model()
    fused = timed("fuse", lambda: fuse(a, b))
    timed("value('mAP'), first call", lambda: a.value("mAP"))
    timed("rank metrics, 1,000 resamples", lambda: rank_intervals(a))
    timed("summary, first call", b.summary)
    timed("summary of fused, first call", fused.summary)
    timed("cmc, 1,000 resamples", lambda: b.cmc(1000))
    timed("the same, to rank 50", lambda: b.cmc(1000, 50))
    timed("roc, 1,000 resamples", lambda: b.roc(1000))
    timed("compare", lambda: compare(fused, b))
    timed("judge_claims", lambda: judge_claims(a, b, fused))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--warm-up", type=int, default=1)
    parser.add_argument("--features", type=int, default=512)
    options = parser.parse_args()
    print(f"{processor()}, {os.cpu_count()} cores, NumPy {np.__version__}")
    print(f"{PROBES:,} x {GALLERY:,}, {options.features} features; {options.repeats} runs after {options.warm_up}")
    times = defaultdict(list)
    for run in [one_run(options.features) for _ in range(options.warm_up + options.repeats)][options.warm_up :]:
        for step, seconds in run.items():
            times[step].append(seconds)
    for step, spread in times.items():
        print(f"{step:30} median {statistics.median(spread):7.3f} s   ({min(spread):.3f} to {max(spread):.3f})")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
