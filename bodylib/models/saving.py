"""Networks as safetensors files, which load with no pickle and no network."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.models.words import IdentityNet, Network, Trunk, WordNet

FORMAT = 1


def save_tensors(path: str | Path, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        save_file(plain, scratch, {"bodylib": json.dumps({"format": FORMAT} | facts)})


def load_tensors(path: str | Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["bodylib"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a model that bodylib saved ({error}).") from None
    if facts["format"] > FORMAT:
        raise InputError(f"{path} has format {facts['format']}. Upgrade bodylib to open it.")
    return tensors, facts


def save_model(model: Network, path: str | Path, *, size: tuple[int, ...]) -> None:
    """Save the weights, with all that it takes to use them: `size` is the (height, width) they were trained at."""
    facts = {"kind": type(model).__name__, "backbone": model.trunk.backbone, "labels": model.labels, "size": size}
    save_tensors(path, model.state_dict(), facts)


def load_model(path: str | Path) -> Network:
    tensors, facts = load_tensors(path)
    kind = {"WordNet": WordNet, "IdentityNet": IdentityNet}[facts["kind"]]
    model = kind(Trunk(facts["backbone"], pretrained=False), facts["labels"])
    model.load_state_dict(tensors)
    return model.eval()
