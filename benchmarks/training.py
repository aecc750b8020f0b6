"""Pictures a second in identity transfer and in embedding, with random weights and pictures: it needs no network."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from bodylib.models.network import Trunk
from bodylib.models.words import IdentityNet
from bodylib.study.records import processor
from bodylib.training.embedding import embed
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss
from bodylib.training.recipe import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backbone", default="resnet18")
    parser.add_argument("--height", type=int, default=128)
    parser.add_argument("--pictures", type=int, default=1280)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--float32", action="store_true")
    options = parser.parse_args()
    rng, hardware = np.random.default_rng(0), choose_hardware(amp=not options.float32)
    crops = rng.integers(256, size=(options.pictures, options.height, options.height // 2, 3), dtype=np.uint8)
    model = IdentityNet(Trunk(options.backbone, pretrained=False), [str(person) for person in range(577)])
    embedding = []

    def time_embedding(*_: object) -> dict[str, float]:
        started = time.perf_counter()
        embed(model, crops, hardware)
        embedding.append(time.perf_counter() - started)
        return {"epoch done": len(embedding)}

    with tempfile.TemporaryDirectory() as folder:
        history = fit(
            model,
            crops,
            rng.integers(577, size=len(crops)),
            loss=identity_loss,
            recipe=Recipe(epochs=1 + options.repeats, layers=["layer1", "layer4"]),
            validate=time_embedding,
            hardware=hardware,
            folder=Path(folder),
        )
    print(f"{options.backbone}, {crops.shape[1]}x{crops.shape[2]}, on {hardware.describe()} ({processor()})")
    for step, (warm_up, *seconds) in {"train": list(history["seconds"]), "embed": embedding}.items():
        rates = [len(crops) / each for each in seconds]
        spread = f"median of {len(rates)}; {min(rates):,.0f} to {max(rates):,.0f}; after a pass of {warm_up:.1f} s"
        print(f"{step}: {statistics.median(rates):,.0f} pictures/s ({spread})")


if __name__ == "__main__":
    main()
