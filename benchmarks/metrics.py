"""Time ranks and the ROC beside their peers, and evaluation at three sizes: python benchmarks/metrics.py"""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bodylib.metrics import Scores

MARKET = (3368, 15913, 750)  # probes, gallery entries, people
SIZES = {"market": MARKET, "ten times market": (10651, 50321, 2372), "msmt17": (11659, 82161, 3060)}
FEATURES, CAMERAS, DISTRACTORS = 512, 6, 0.175
NOISE = 2.2  # gives an mAP of about 0.7 at Market's size
ROC = ("AUC", "EER", "TAR@FAR=0.01", "TAR@FAR=0.001")
Sample = tuple[np.ndarray, np.ndarray, pd.DataFrame, pd.DataFrame]


def sample(probes: int, gallery: int, people: int, noise: float = NOISE) -> Sample:
    """Seeded vectors and tables. As in real data, some pictures are much harder than others."""
    rng, vectors, tables = np.random.default_rng(0), [], []
    bodies = rng.standard_normal((people, FEATURES), dtype=np.float32)
    for size, share in ((probes, 0), (gallery, DISTRACTORS)):
        identity, distractor = rng.integers(people, size=size), np.arange(size) < share * size
        side = rng.standard_normal((size, FEATURES), dtype=np.float32)
        side *= noise * rng.lognormal(0, 0.2, (size, 1))
        side[~distractor] += bodies[identity[~distractor]]
        vectors.append(side)
        labels = {"identity": np.where(distractor, -1, identity), "distractor": distractor}
        tables.append(pd.DataFrame(labels | {"camera": rng.integers(CAMERAS, size=size)}))
    return vectors[0], vectors[1], tables[0], tables[1]


def rank(noise: float = NOISE, repeats: int = 7) -> dict[str, float]:
    """Seconds from a matrix and tables to the CMC and mAP, beside `np.argsort` of the matrix alone."""
    matrix, probes, gallery, mated, kept = _market(noise)

    def ours() -> tuple[pd.DataFrame, float]:
        scores = Scores(matrix, probes, gallery, exclude=["camera"])
        return scores.cmc(), scores.value("mAP")

    def peer() -> np.ndarray:
        return np.argsort(matrix, axis=1)

    (cmc, mean_precision), ranks, precisions = ours(), [], []
    for order, row, is_mate, is_kept in zip(peer(), matrix, mated, kept, strict=True):
        order = order[is_kept[order]]
        if (mates := row[order][is_mate[order]]).size:
            places = len(order) - row[order].searchsorted(mates)  # a tie counts against the mate
            ranks.append(places[-1] - (mates == mates[-1]).sum() + 1)
            precisions.append(np.mean((len(mates) - mates.searchsorted(mates)) / places))
    np.testing.assert_array_equal(cmc["rate"], np.sort(ranks).searchsorted(cmc["rank"], side="right") / len(ranks))
    np.testing.assert_allclose(mean_precision, np.mean(precisions), rtol=1e-12)
    runs = [(_timed(ours)[0], _timed(peer)[0]) for _ in range(repeats)]
    return _figures([run[0] for run in runs], [run[1] for run in runs])


def roc(noise: float = NOISE, repeats: int = 5) -> dict[str, float]:
    """Seconds from a matrix and tables to AUC, EER and TAR, beside one `roc_curve` of pairs that are already listed."""
    from sklearn.metrics import auc, roc_curve

    matrix, probes, gallery, mated, kept = _market(noise)

    def ours() -> list[float]:
        scores = Scores(matrix, probes, gallery, exclude=["camera"])
        return [scores.value(metric) for metric in ROC]

    labels, values = mated[kept], matrix[kept]
    seconds, (far, tar, _) = _timed(lambda: roc_curve(labels, values))
    expected = [auc(far, tar), np.interp(1, far + tar, far), tar[far <= 0.01].max(), tar[far <= 0.001].max()]
    np.testing.assert_allclose(ours(), expected, rtol=1e-9)
    return _figures([_timed(ours)[0] for _ in range(repeats)], [seconds])


def scale() -> list[dict[str, Any]]:
    """Seconds and peak memory of `Scores.from_embeddings(...).summary()` at each size, in a process of its own."""
    rows = []
    for case, (probes, gallery, _) in SIZES.items():
        output = subprocess.check_output([sys.executable, __file__, case], text=True)
        seconds, memory = map(float, output.split())
        rows.append({"case": case, "size": f"{probes:,} x {gallery:,}", "seconds": seconds, "memory_gb": memory})
    return rows


def _market(noise: float) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]:
    """The matrix, its tables, which pairs are mated, and which the camera rule keeps."""
    left, right, probes, gallery = sample(*MARKET, noise)
    mated, same_camera = (probes[c].to_numpy()[:, None] == gallery[c].to_numpy() for c in ("identity", "camera"))
    return Scores.from_embeddings(left, right, probes, gallery).matrix, probes, gallery, mated, ~(mated & same_camera)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _figures(ours: list[float], peer: list[float]) -> dict[str, float]:
    ends = {"ours_low": min(ours), "ours_high": max(ours), "peer_low": min(peer), "peer_high": max(peer)}
    return {"ours": statistics.median(ours), "peer": statistics.median(peer)} | ends


def _peak_gb() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9
    with Path("/proc/self/status").open() as status:  # here `getrusage` would count the parent's peak too
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e9


def main() -> None:
    if case := " ".join(sys.argv[1:]):
        given = sample(*SIZES[case])
        print(_timed(lambda: Scores.from_embeddings(*given, exclude=["camera"]).summary())[0], _peak_gb())
        return
    table = pd.DataFrame({"rank": rank(), "roc": roc()}).T
    print(table.assign(ratio=table["peer"] / table["ours"]).round(3), end="\n\n")
    print(pd.DataFrame(scale()).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
