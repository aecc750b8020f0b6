"""Time what a user waits for, small and large, once each. Making the inputs is not timed; warming up is."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import av
import cohort
import numpy as np
from harness import CPU, REPORTS, make_crops, record
from manifest import make_pictures

from bodylib import scan
from bodylib.cache.stages import load_crops
from bodylib.models.backbone import Trunk
from bodylib.papers.somatotype.networks import Classifier, Siamese
from bodylib.papers.words.networks import IdentityNet, WordNet
from bodylib.study.report import write_report
from bodylib.training import batches, embedding, losses
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.recipe import Recipe
from bodylib.video.decoding import frames_of, read_frames

Work = Callable[[], Any]
SIZES = {"import": (1,), "help": (1,), "scan": (2000, 20_000), "video": (60, 600), "crop": (1000, 10_000)}
SIZES |= {"cohort": (1, 5), "words": (128, 1024), "inception": (64, 320), "siamese": (64, 512)}
SIZES |= {"embed-amp": (200, 2000), "embed-float32": (200, 2000), "search": (2000, 15_913), "report": (1,)}
UNITS = {"import": "runs", "help": "runs", "report": "runs", "video": "frames", "search": "gallery pictures"}
LABELS = [str(number) for number in range(30)]


def video(path: Path, size: int) -> Work:
    scene = np.random.default_rng(0).integers(256, size=(45, 80, 3), dtype=np.uint8).repeat(16, 0).repeat(16, 1)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "ultrafast"}, width=1280, height=720)
        for step in range(size):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(scene, 4 * step, axis=1))))
        file.mux(stream.encode())
    return lambda: sum(1 for _ in read_frames(path, frames_of(path)[::6]))  # every sixth is kept, as in the study


def network(case: str, folder: Path, size: int) -> Work:
    """An epoch, an embedding or one query, on the CPU."""
    rng, hardware = np.random.default_rng(0), choose_hardware("cpu", amp=case != "embed-float32")
    shape = {"inception": (149, 149), "siamese": (105, 105), "search": (105, 105)}.get(case, (128, 64))
    crops = np.load(make_crops(folder / "crops.npy", 1 if case == "search" else size, shape), mmap_mode="r")
    trunk = Trunk("inception_v3" if case == "inception" else "resnet18", pretrained=False)
    recipe = Recipe(epochs=1, layers=None, augment=case == "words", choose_epoch=False)
    train, people = partial(fit, recipe=recipe, hardware=hardware, folder=folder), np.arange(size) % len(LABELS)
    if case == "words":
        return partial(train, WordNet(trunk, LABELS), crops, rng.random((size, 30), np.float32), loss=losses.word_loss)
    if case == "inception":
        return partial(train, Classifier(trunk, LABELS, size=shape), crops, people, loss=losses.identity_loss)
    if case == "siamese":
        return partial(train, Siamese(), crops, people, loss=losses.pair_loss, batches=batches.pair_batches)
    if case == "search":
        model, gallery = Siamese(), rng.random((size, 4096), np.float32)
        return lambda: embedding.search(model, embedding.embed(model, crops, hardware), gallery, hardware)
    return partial(embedding.embed, IdentityNet(trunk, LABELS), crops, hardware)


def prepare(case: str, folder: Path, size: int) -> Work:
    if command := {"import": ["-c", "import bodylib"], "help": ["-m", "bodylib", "--help"]}.get(case):
        return partial(subprocess.run, [sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    if case in ("scan", "crop"):
        make_pictures(folder / "people", size)
        found = partial(scan, "folders", folder / "people")
        return found if case == "scan" else partial(load_crops, found(), (256, 128))
    if case == "cohort":
        people = {group: count * size for group, count in cohort.TENTH.items()}
        return partial(cohort.render_cohort, folder / "cohort", seed=0, height=128, **people)
    if case == "report":
        return partial(write_report, shutil.copytree(REPORTS / "full", folder / "full"))
    return video(folder / "walk.mp4", size) if case == "video" else network(case, folder, size)


def measure(case: str, size: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BODYLIB_CACHE"] = folder
        seconds = timeit.timeit(prepare(case, Path(folder), size), number=1)
        size = len(list(Path(folder).rglob("*.jpg"))) if case == "cohort" else size
    row = {"case": case, "size": size, "seconds": seconds, "rate": size / seconds}
    return row | {"unit": f"{UNITS.get(case, 'pictures')}/s", "hardware": CPU}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(SIZES), metavar="CASE", help=", ".join(SIZES))
    parser.add_argument("--out", type=Path, default=REPORTS / "waits.csv")
    options = parser.parse_args()
    if unknown := [case for case in options.cases if case not in SIZES]:
        parser.error(f"there is no case {', '.join(unknown)}; choose from {', '.join(SIZES)}")
    for case in options.cases:
        record([measure(case, size) for size in SIZES[case]], options.out)
