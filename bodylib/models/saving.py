"""Networks as safetensors files, which load with no pickle and no network."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.models.network import Network, Trunk
from bodylib.models.ours import BodyNet, StripedTrunk
from bodylib.models.somatotype import Classifier, Siamese
from bodylib.models.words import IdentityNet, WordNet

FORMAT = 2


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
    if facts["format"] == 1:  # whose trunks were all ResNets, and named so
        tensors = {name.replace("trunk.resnet.", "trunk.net."): tensor for name, tensor in tensors.items()}
    return tensors, facts


def save_model(model: Network, path: str | Path, *, size: tuple[int, ...]) -> None:
    """Save the weights, with all that it takes to use them: `size` is the (height, width) they were trained at."""
    backbone = getattr(model.trunk, "backbone", None)
    facts = {"kind": type(model).__name__, "backbone": backbone, "labels": model.labels, "size": size}
    save_tensors(path, model.state_dict(), facts | (model.options() if isinstance(model, BodyNet) else {}))


def load_model(path: str | Path) -> Network:
    """The network in a `model.safetensors` file, or in the folder that holds one."""
    tensors, facts = load_tensors(Path(path, "model.safetensors") if Path(path).is_dir() else path)
    if facts["kind"] == "Siamese":
        model: Network = Siamese(size=facts["size"])
    elif facts["kind"] == "Classifier":
        model = Classifier(Trunk(facts["backbone"], pretrained=False), facts["labels"], size=facts["size"])
    elif facts["kind"] == "BodyNet":
        model = BodyNet(
            StripedTrunk(facts["backbone"], pretrained=False, **facts["trunk"]), facts["labels"], **facts["head"]
        )
    else:
        kind = {"WordNet": WordNet, "IdentityNet": IdentityNet}[facts["kind"]]
        model = kind(Trunk(facts["backbone"], pretrained=False), facts["labels"])
    model.size = tuple(facts["size"])
    model.load_state_dict(tensors)
    return model.eval()
