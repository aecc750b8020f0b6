"""The plain loops that a researcher would write with timm or transformers, as peers for peers.py."""

import time
import timeit
from pathlib import Path
from typing import Any

import av
import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

VIT, SIZE = "vit_small_patch14_dinov2.lvd142m", (224, 112)


class Pictures(Dataset):
    def __init__(self, folder: str, *more: Any) -> None:
        self.paths = sorted(Path(folder).iterdir())
        steps = [transforms.Resize(SIZE), *more, transforms.ToTensor(), transforms.Normalize(0.45, 0.225)]
        self.transform = transforms.Compose(steps)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, at: int) -> tuple[torch.Tensor, int]:
        return self.transform(Image.open(self.paths[at]).convert("RGB")), int(self.paths[at].name[:4])


def train_vit(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    model = timm.create_model(VIT, img_size=SIZE, num_classes=752).to(device)
    optimiser = torch.optim.Adam(model.parameters(), 5e-5)
    loader = DataLoader(Pictures(pictures, transforms.RandomHorizontalFlip()), 32, shuffle=True)

    def epoch() -> None:
        for batch, people in loader:
            loss = torch.nn.functional.cross_entropy(model(batch.to(device)), people.to(device))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        loss.item()

    return {"seconds": timeit.repeat(epoch, number=1, repeat=passes), "ended": time.time()}


def embed_vit(folder: str, pictures: str, device: str, passes: int) -> dict[str, Any]:
    model, loader = timm.create_model(VIT, img_size=SIZE).to(device).eval(), DataLoader(Pictures(pictures), 32)

    @torch.no_grad()
    def one_pass() -> None:
        torch.cat([model(batch.to(device)) for batch, _ in loader]).cpu()

    return {"seconds": timeit.repeat(one_pass, number=1, repeat=passes), "ended": time.time()}


def detect(video: str, frames: list[int]) -> dict[str, Any]:
    """Each frame's best box of a person, as corners, at the processor's own size."""
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    name, boxes = "facebook/detr-resnet-50", {}
    processor, model = AutoImageProcessor.from_pretrained(name), AutoModelForObjectDetection.from_pretrained(name)
    started = time.perf_counter()
    with av.open(video) as file, torch.no_grad():
        for number, frame in zip(range(max(frames) + 1), file.decode(video=0), strict=False):
            if number in frames:
                output = model(**processor(images=frame.to_image(), return_tensors="pt"))
                (found,) = processor.post_process_object_detection(output, 0.9, [(frame.height, frame.width)])
                scores = found["scores"] * (found["labels"] == model.config.label2id["person"])
                if scores.any():
                    boxes[number] = found["boxes"][scores.argmax()].tolist()
    return {"seconds": time.perf_counter() - started, "boxes": boxes}
