"""Finding people with a pretrained object detector from the Hugging Face hub."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision.ops import nms

from bodylib.errors import InputError
from bodylib.hub import hub_model
from bodylib.training.hardware import Hardware


def find_people(
    images: Sequence[Image.Image], *, name: str, size: int, confidence: float, hardware: Hardware
) -> list[np.ndarray]:
    """For each frame of one file, (people, 4): x, y, width and height.

    The model sees a shorter side of `size`, unless it has a fixed size.
    """
    processor, model, person = _load(name, hardware.device)
    shown = [image.resize((round(image.width * image.info.get("stretch", 1)), image.height)) for image in images]
    sizes = {"size": {"shortest_edge": size, "longest_edge": 2 * size}} if processor.size.get("shortest_edge") else {}
    given = processor(images=shown, return_tensors="pt", **sizes).to(hardware.device)
    given["pixel_values"] = given["pixel_values"].contiguous(memory_format=torch.channels_last)
    with torch.inference_mode(), hardware.autocast():
        output = model(**given)
    output.logits, output.pred_boxes = output.logits.float().cpu(), output.pred_boxes.float().cpu()
    shapes, people = [image.size[::-1] for image in images], []
    for found in processor.post_process_object_detection(output, threshold=confidence, target_sizes=shapes):
        boxes, scores = (found[part][found["labels"] == person] for part in ("boxes", "scores"))
        corners = boxes[nms(boxes, scores, 0.7)].double().numpy()  # one person is sometimes found twice
        people.append(np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]))
    return people


@lru_cache(maxsize=1)
def _load(name: str, device: str) -> tuple[Any, Any, int]:
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    with hub_model(f"the detector {name!r}"):
        processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model, report = AutoModelForObjectDetection.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype="float32", output_loading_info=True
        )
    people = [number for number, label in model.config.id2label.items() if label.lower() == "person"]
    if not people or report["missing_keys"]:
        raise InputError(f"{name!r} is not a trained detector with a class named person.")
    return processor, model.to(device, memory_format=torch.channels_last).eval(), int(people[0])
