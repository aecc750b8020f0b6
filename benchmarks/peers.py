"""Time bodylib beside its peers, each in a fresh process. A ratio above 1 is in our favour.

The steady figure is the median of the passes after the first. Set-up is all other time from the start of the process.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import CPU, REPORTS, fresh, make_crops, record
from PIL import Image
from torchvision.ops import box_iou

from bodylib.video.decoding import frames_of

COLUMNS = ["case", "ours", "peer", "ratio", "hardware", "unit", "ours_low", "ours_high", "peer_low", "peer_high"]
COLUMNS += ["ours_setup", "peer_setup", "check", "pictures", "precision", "compile"]
SIZES = {"train": (128, 4), "embed": (256, 4)}  # pictures and passes
SIZES |= {"train-vit": (64, 3), "embed-vit": (128, 3)}
SIZES |= {"train-gpu": (6400, 3), "embed-gpu": (6400, 3), "transfer-gpu": (160_000, 2)}


def make_market(folder: Path, count: int) -> str:
    """Smooth 64 x 128 pictures in Market-1501's training folder. torchreid wants a query and a gallery too."""
    rng, root = np.random.default_rng(0), folder / "market1501" / "Market-1501-v15.09.15"
    for part, size in {"query": 1, "bounding_box_test": 1, "bounding_box_train": count}.items():
        (root / part).mkdir(parents=True)
        for row in range(size):
            picture = Image.fromarray(rng.integers(256, size=(14, 7, 3), dtype=np.uint8)).resize((64, 128))
            picture.save(root / part / f"{1 + row // 16 % 751:04}_c{1 + row % 6}s1_{row:06}_00.jpg")
    return str(root / "bounding_box_train")


def network_case(case: str, count: int, passes: int) -> dict[str, Any]:
    job, device, alone = case.removesuffix("-gpu"), "cuda" if case.endswith("-gpu") else "cpu", case == "transfer-gpu"
    job, peer = job.replace("-", "_"), "side_timm" if case.endswith("-vit") else "side_torchreid"
    row: dict[str, Any] = {"unit": "s/epoch" if alone else "pictures/s", "pictures": count}
    row |= {"hardware": f"{torch.cuda.get_device_name()}, {CPU}" if device == "cuda" else CPU}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BODYLIB_CACHE"] = folder
        pictures = (
            make_crops(Path(folder, "crops.npy"), count, (256, 128)) if alone else make_market(Path(folder), count)
        )
        for side, module in [("ours", "side_bodylib"), ("peer", peer)][: 1 if alone else 2]:
            started, result = time.time(), fresh(module, job, folder, pictures, device, passes)
            seconds = np.array(result.pop("seconds")[1:])
            figures = seconds if alone else count / seconds
            row |= {side: np.median(figures), f"{side}_low": figures.min(), f"{side}_high": figures.max()}
            row |= {f"{side}_setup": result.pop("ended") - started - passes * np.median(seconds)} | result
    if "check" in row and not row["check"] >= 0.999:
        raise SystemExit(f"{case}: an embedding's cosine to its float32 one is {row['check']:.5f}, under 0.999.")
    return row | {"ratio": None if alone else row["ours"] / row["peer"], "compile": os.environ["BODYLIB_COMPILE"]}


def detect_case(video: Path, count: int) -> dict[str, Any]:
    """`check` is the mean IoU of our nearest box with the peer's best. It fails if we lose anyone."""
    frames = frames_of(video)
    frames = frames[np.linspace(0, len(frames) - 1, count + 2).astype(int)[1:-1]].tolist()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BODYLIB_CACHE"] = folder
        ours, peer = (fresh(side, "detect", str(video), frames) for side in ("side_bodylib", "side_timm"))
    if lost := peer["boxes"].keys() - ours["boxes"].keys():
        raise SystemExit(f"detect: the peer finds a person, and we do not, in frames {', '.join(sorted(lost))}.")
    overlaps = [
        box_iou(torch.tensor([box]), torch.tensor(ours["boxes"][at])).max() for at, box in peer["boxes"].items()
    ]
    row = {"ours": count / ours["seconds"], "peer": count / peer["seconds"], "ratio": peer["seconds"] / ours["seconds"]}
    return row | {
        "hardware": CPU,
        "unit": "frames/s",
        "check": float(np.mean(overlaps)),
        "pictures": count,
        "precision": ours["precision"],
    }


def main() -> None:
    possible = [case for case in ["rank", "roc", *SIZES] if torch.cuda.is_available() or not case.endswith("-gpu")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(possible))
    parser.add_argument("--out", type=Path, default=REPORTS / "benchmarks.csv")
    parser.add_argument("--pictures", type=int)
    parser.add_argument("--video", type=Path, help="of a person; it adds the case detect")
    parser.add_argument(
        "--compile", choices=["auto", "always", "never"], help="by default, as in a real job: on a GPU only"
    )
    options = parser.parse_args()
    possible += ["detect"] if options.video else []
    if unknown := [case for case in options.cases if case not in possible]:
        parser.error(f"this machine can run {', '.join(possible)}, but not {', '.join(unknown)}")
    if options.pictures is not None and (options.pictures < 32 or options.pictures % 32):
        parser.error("--pictures must be a positive multiple of 32, since torchreid drops a short batch")
    for case in options.cases or possible:
        os.environ["BODYLIB_COMPILE"] = options.compile or (
            "always" if case in ("train-gpu", "transfer-gpu") else "auto"
        )
        if case in SIZES:
            row = network_case(case, options.pictures or SIZES[case][0], SIZES[case][1])
        elif case == "detect":
            row = detect_case(options.video, options.pictures or 8)
        else:
            row = fresh("metrics", case)
            row |= {"ratio": row["peer"] / row["ours"], "hardware": CPU, "unit": "s"}
        record([dict.fromkeys(COLUMNS) | row | {"case": case}], options.out)


if __name__ == "__main__":
    main()
