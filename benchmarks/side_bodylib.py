"""Our side of peers.py. Each function gives its passes' seconds and when they ended."""

import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from bodylib import embed_files
from bodylib.cache.stages import load_crops
from bodylib.models.backbone import Trunk
from bodylib.papers.words.networks import IdentityNet
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss
from bodylib.training.recipe import Recipe

SIZE = (256, 128)


def learn(trunk: Any, crops: np.ndarray, people: Any, folder: str, device: str, **settings: Any) -> dict[str, Any]:
    classes, labels = pd.factorize(np.array(people, str))
    model, recipe = IdentityNet(trunk, labels), Recipe(choose_epoch=False, **settings)
    hardware = choose_hardware(device)
    history = fit(model, crops, classes, loss=identity_loss, recipe=recipe, hardware=hardware, folder=Path(folder))
    return {"seconds": history["seconds"].tolist(), "ended": time.time(), "precision": hardware.precision}


def train(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    paths = sorted(Path(pictures).iterdir())
    crops, people = load_crops(pd.DataFrame({"path": map(str, paths)}), SIZE), [path.name[:4] for path in paths]
    return learn(Trunk("resnet50", pretrained=False), crops, people, folder, device, epochs=passes, batch=32)


def transfer(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    crops, trunk = np.load(pictures, mmap_mode="r"), Trunk("resnet101", pretrained=False)
    people = np.arange(len(crops)) % 577
    return learn(trunk, crops, people, folder, device, epochs=passes, batch=64, layers=["layer1", "layer4"])


def embed(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    model, paths, found = IdentityNet(Trunk("resnet50", pretrained=False), ["0"]), sorted(Path(pictures).iterdir()), []
    model.size = SIZE
    for name, weight in model.named_parameters():
        if name.endswith("bn3.weight"):  # timm starts these at zero, which would hide most layers from the check
            torch.nn.init.constant_(weight, 0.1)
    # Until BatchNorm has seen some, any two pictures' embeddings are alike enough to pass the check.
    some = load_crops(pd.DataFrame({"path": map(str, paths[-8:])}), SIZE)
    torch.optim.swa_utils.update_bn([torch.tensor(some).permute(0, 3, 1, 2) / 255], model)
    seconds = timeit.repeat(lambda: found.append(embed_files(model, paths, device=device)), number=1, repeat=passes)
    result = {"seconds": seconds, "ended": time.time(), "precision": choose_hardware(device).precision}
    exact = embed_files(model, paths[:64], device=device, amp=False)
    return result | {"check": torch.cosine_similarity(torch.tensor(found[-1][:64]), torch.tensor(exact)).min().item()}
