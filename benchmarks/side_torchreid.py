"""torchreid's side of peers.py, at its defaults. Each function gives its passes' seconds and when they ended."""

import time
import timeit
from pathlib import Path
from typing import Any

import torch
from torchreid import data, engine, models, optim, utils


def train(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    torch.backends.cudnn.benchmark = gpu = device == "cuda"  # as its own training script has it
    manager = data.ImageDataManager(root=folder, sources="market1501", use_gpu=gpu)
    model = models.build_model("resnet50", manager.num_train_pids, pretrained=False, use_gpu=gpu).to(device)
    trainer = engine.ImageSoftmaxEngine(manager, model, optim.build_optimizer(model), use_gpu=gpu)
    trainer.max_epoch = passes  # `run` would set this, but would also test and save
    return {"seconds": timeit.repeat(trainer.train, number=1, repeat=passes), "ended": time.time()}


def embed(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    weights = f"{folder}/random.pth"  # without a file of weights, it downloads ImageNet's
    torch.save(models.build_model("resnet50", 1, pretrained=False).state_dict(), weights)
    extractor, paths = (
        utils.FeatureExtractor("resnet50", weights, device=device),
        sorted(map(str, Path(pictures).iterdir())),
    )

    def one_pass() -> None:
        torch.cat([extractor(paths[start : start + 32]) for start in range(0, len(paths), 32)]).cpu()

    return {"seconds": timeit.repeat(one_pass, number=1, repeat=passes), "ended": time.time()}
