"""Our side of peers.py. Each function gives its passes' seconds and when they ended."""

import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import bodylib
from bodylib.cache.stages import load_crops
from bodylib.models.backbone import Trunk
from bodylib.papers.words.networks import IdentityNet
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss
from bodylib.training.recipe import Recipe
from bodylib.video.cropping import sightings
from bodylib.video.detection import _load

SIZE = (256, 128)
VIT = {"name": "vit_small_patch14_dinov2.lvd142m", "size": (224, 112)}


def learn(trunk: Any, crops: np.ndarray, people: Any, folder: str, device: str, **settings: Any) -> dict[str, Any]:
    classes, labels = pd.factorize(np.array(people, str))
    model, recipe = IdentityNet(trunk, labels), Recipe(choose_epoch=False, **settings)
    hardware = choose_hardware(device)
    history = fit(model, crops, classes, loss=identity_loss, recipe=recipe, hardware=hardware, folder=Path(folder))
    return {"seconds": history["seconds"].tolist(), "ended": time.time(), "precision": hardware.precision}


def train(
    folder: str, pictures: str, device: str, passes: int, name: str = "resnet50", size: Any = SIZE
) -> dict[str, Any]:
    paths = sorted(Path(pictures).iterdir())
    crops, people = load_crops(pd.DataFrame({"path": map(str, paths)}), size), [path.name[:4] for path in paths]
    return learn(Trunk(name, size=size, pretrained=False), crops, people, folder, device, epochs=passes, batch=32)


def transfer(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    crops, trunk = np.load(pictures, mmap_mode="r"), Trunk("resnet101", pretrained=False)
    people = np.arange(len(crops)) % 577
    return learn(trunk, crops, people, folder, device, epochs=passes, batch=64, layers=["layer1", "layer4"])


def embed(
    folder: str, pictures: str, device: str, passes: int, name: str = "resnet50", size: Any = SIZE
) -> dict[str, Any]:
    model = IdentityNet(Trunk(name, size=size, pretrained=False), ["0"])
    model.size, paths, found = size, sorted(Path(pictures).iterdir()), []
    for part, weight in model.named_parameters():
        # timm starts these near zero, which would hide most layers from the check.
        if part.endswith(("bn3.weight", "gamma")):
            torch.nn.init.constant_(weight, 0.1)
    # Until BatchNorm has seen some, any two pictures' embeddings are alike enough to pass the check.
    some = load_crops(pd.DataFrame({"path": map(str, paths[-8:])}), size)
    torch.optim.swa_utils.update_bn([torch.tensor(some).permute(0, 3, 1, 2) / 255], model)
    seconds = timeit.repeat(
        lambda: found.append(bodylib.embed_files(model, paths, device=device)), number=1, repeat=passes
    )
    result = {"seconds": seconds, "ended": time.time(), "precision": choose_hardware(device).precision}
    exact = bodylib.embed_files(model, paths[:64], device=device, amp=False)
    return result | {"check": torch.cosine_similarity(torch.tensor(found[-1][:64]), torch.tensor(exact)).min().item()}


train_vit, embed_vit = partial(train, **VIT), partial(embed, **VIT)


def detect(video: str, frames: list[int]) -> dict[str, Any]:
    """Every box in each frame, as corners, at the defaults. Loading the model is not timed."""
    hardware, name, box = choose_hardware("cpu"), "facebook/detr-resnet-50", ["x", "y", "width", "height"]
    looks = pd.DataFrame({"path": video, "digest": "video", "number": frames} | dict.fromkeys(box, np.nan))
    _load(name, hardware.device)
    started = time.perf_counter()
    found = sightings(looks, hardware=hardware, name=name, size=480, confidence=0.9)
    seconds = time.perf_counter() - started
    corners = found[["x", "y", "width", "height"]].assign(
        width=found["x"] + found["width"], height=found["y"] + found["height"]
    )
    boxes = {int(number): own.to_numpy().tolist() for number, own in corners.groupby(found["number"])}
    return {"seconds": seconds, "boxes": boxes, "precision": hardware.precision}
