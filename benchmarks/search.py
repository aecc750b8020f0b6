"""Time a Siamese search at the paper's size: python benchmarks/search.py [--gallery 15913] [--size 105]

The weights and pictures are random, which changes no time. A query is embedded and then scored against the gallery.
"""

import argparse
import resource
import statistics
import sys
import timeit

import numpy as np

from bodylib.cache.environment import processor
from bodylib.papers.somatotype.networks import Siamese
from bodylib.training.embedding import embed, search
from bodylib.training.hardware import choose_hardware


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gallery", type=int, default=15913)
    parser.add_argument("--size", type=int, default=105)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    model, hardware = Siamese(size=(options.size, options.size)), choose_hardware()
    query = rng.integers(255, size=(1, *model.size, 3), dtype=np.uint8)
    gallery = hardware.hold(rng.random((options.gallery, 4096), np.float32))

    runs = timeit.repeat(lambda: search(model, embed(model, query, hardware), gallery, hardware), number=1, repeat=21)[
        1:
    ]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{processor()}, {hardware.describe()}")
    print(
        f"{statistics.median(runs):.3f} s a query ({min(runs):.3f} to {max(runs):.3f}); peak memory {peak / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main()
