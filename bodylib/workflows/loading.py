"""Opening a model: a backbone of timm's, a saved file, or one of a run's."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import nn

from bodylib.cache.store import cache_folder
from bodylib.errors import InputError
from bodylib.files import kept_apart
from bodylib.models.backbone import Trunk
from bodylib.models.network import Network
from bodylib.models.saving import load_weights, remember
from bodylib.papers.ours.earlier import BodyNet
from bodylib.papers.ours.network import PartNet
from bodylib.papers.somatotype.networks import Classifier, Siamese
from bodylib.papers.words.networks import IdentityNet, WordNet

SIZE = (224, 112)  # a person's shape, in whole patches of 14 or of 16
KINDS = [Network, WordNet, IdentityNet, Classifier, Siamese, PartNet, BodyNet]


def load_model(source: str | Path, *, size: Sequence[int] | None = None, into: nn.Module | None = None) -> Any:
    """`timm:NAME` with its pretrained weights, a .safetensors file, or the model that a run's `NAME.json` names.

    `size` is the (height, width) of its pictures: by default, as it was saved, or 224 x 112 for timm's.
    The weights of a module of your own are loaded `into` a fresh one, as its code is never saved.
    """
    if str(source).startswith("timm:"):
        if into is not None:
            raise InputError("into takes saved weights. To use a backbone of timm's in your module, give it a Trunk.")
        size = size or SIZE
        model = Network(Trunk(str(source).removeprefix("timm:"), size=size)).eval()
    else:
        model = load_weights(_file(Path(source)), into, KINDS)
    if size:
        remember(model, {"size": size})
    return model


def _file(path: Path) -> Path:
    if path.is_dir():
        return path / "model.safetensors"
    if path.suffix != ".json":
        return path
    try:
        facts = json.loads(path.read_bytes())
        if "cache" in facts:  # a run of format 1 left its models there
            places = [cache_folder() / facts["cache"] / "model.safetensors"]
        else:
            places = [folder / facts["file"] for folder in (path.parent, kept_apart(path.parent))]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} does not lead to a model ({error}).") from None
    if found := next(filter(Path.exists, places), None):
        return found
    raise InputError(f"{path} leads to a model that is not on this machine. Run its notebook again.")
