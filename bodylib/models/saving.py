"""Models' weights in files, which load with no pickle and no network."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.fingerprint import fingerprint_if_known
from bodylib.models.network import Network

FORMAT = 2


def save_tensors(path: str | Path, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        plain = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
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


def provenance(model: nn.Module) -> dict[str, Any]:
    """What is known of any model's training: its pictures' `size`, and hashes of those that it was `trained on`."""
    return getattr(model, "provenance", {})


def remember(model: Any, facts: dict[str, Any]) -> None:
    model.provenance = provenance(model) | {name: facts[name] for name in ("size", "trained on") if name in facts}
    if isinstance(model, Network):
        model.size = tuple(facts["size"])


def size_of(model: nn.Module, size: Sequence[int] | None = None) -> tuple[int, ...]:
    """The (height, width) to use: as given, or else the model's own."""
    found = size or (isinstance(model, Network) and model.size) or provenance(model).get("size")
    if not (isinstance(found, Sequence) and len(found) == 2 and all(isinstance(n, int) and n > 0 for n in found)):
        raise InputError(f"Give the size of {type(model).__name__}'s pictures, as in size=(128, 64): height, width.")
    return tuple(found)


def save_model(model: nn.Module, path: str | Path, *, size: Sequence[int] | None = None) -> None:
    """Save any module's weights, and the (height, width) of its pictures. `load_model` opens the file."""
    facts = provenance(model) | {"size": size_of(model, size)}
    own = model.facts() if isinstance(model, Network) and _can_be_rebuilt(model, facts) else {"own code": True}
    save_tensors(path, model.state_dict(), facts | own | {"kind": type(model).__name__})


def _can_be_rebuilt(model: Network, facts: dict[str, Any]) -> bool:
    """Not if the user has put any code or layer of their own in it."""
    if not fingerprint_if_known(model):
        return False
    try:
        return repr(type(model).from_facts(facts | model.facts())) == repr(model)
    except InputError, AttributeError:  # its trunk is not one of timm's
        return False


def load_weights(path: str | Path, model: nn.Module | None, kinds: Sequence[type[Network]] = ()) -> Any:
    """`model` with the file's weights in it. With None, a network of one of these `kinds` is built for them."""
    tensors, facts = load_tensors(path)
    if model is None:
        kind = {kind.__name__: kind for kind in kinds}.get(facts["kind"])
        if facts.get("own code") or kind is None:
            raise InputError(
                f"{path} holds weights for your own {facts['kind']}. Give one: load_model(path, into=...)."
            )
        model = kind.from_facts(facts)
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"The weights in {path} do not fit this {type(model).__name__}. {error}") from None
    remember(model, facts)
    return model.eval()
