"""Finding people with a pretrained object detector from the Hugging Face hub."""

from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from bodylib.errors import InputError
from bodylib.hub import hub_model


def find_people(image: Image.Image, *, name: str, size: int, confidence: float, device: str) -> np.ndarray:
    """(people, 4): x, y, width and height. The model sees a shorter side of `size`, unless it has a fixed size."""
    import torch
    from torchvision.ops import nms

    processor, model, person = _load(name, device)
    shown = image.resize((round(image.width * image.info.get("stretch", 1)), image.height))
    sizes = {"size": {"shortest_edge": size, "longest_edge": 2 * size}} if processor.size.get("shortest_edge") else {}
    with torch.inference_mode():
        output = model(**processor(images=shown, return_tensors="pt", **sizes).to(device))
    (found,) = processor.post_process_object_detection(output, threshold=confidence, target_sizes=[image.size[::-1]])
    boxes, scores = (found[part][found["labels"] == person].cpu() for part in ("boxes", "scores"))
    corners = boxes[nms(boxes, scores, 0.7)].double().numpy()  # one person is sometimes found twice
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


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
    return processor, model.to(device).eval(), int(people[0])
