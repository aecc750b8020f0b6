"""Pictures a second from `render_cohort`, end to end, on a tenth of the default cohort."""

import argparse
import platform
import statistics
import tempfile
import time
from pathlib import Path

from joblib import cpu_count

from bodylib.cache.environment import processor
from bodylib.cohort import render_cohort

TENTH = {"rated_people": 46, "train_people": 20, "test_people": 10, "distractors": 2, "unmated": 2}


def render(*, seed: int, height: int, workers: int) -> tuple[int, float]:
    """Pictures written, and seconds taken."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        render_cohort(folder, seed=seed, height=height, workers=workers, **TENTH)
        seconds = time.perf_counter() - start
        return len(list(Path(folder).rglob("*.jpg"))), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--height", type=int, default=128)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    (pictures, warm_up), *runs = (
        render(seed=seed, height=args.height, workers=args.workers) for seed in range(1 + args.repeats)
    )
    rates = [count / seconds for count, seconds in runs]
    print(f"{processor()}, {cpu_count()} cores, {platform.system()}, Python {platform.python_version()}")
    print(f"{pictures:,} pictures of {args.height}x{args.height // 2} a run, with masks, on {args.workers} workers")
    print(f"Warm-up run, which loads the body model and starts the workers: {warm_up:.1f} s")
    print(f"{statistics.median(rates):.0f} pictures/s (median of {len(rates)}; {min(rates):.0f} to {max(rates):.0f})")


if __name__ == "__main__":
    main()
