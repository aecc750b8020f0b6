"""An image-text model from the Hugging Face hub, which puts pictures and sentences in one space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.transforms.functional import normalize

from bodylib.cache.stages import load_crops
from bodylib.cache.store import Unkeyed, stage
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.hub import hub_model
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware

SIGLIP = "google/siglip-base-patch16-224"
REVISIONS = {SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}  # the describer that ships fits these weights alone
PROMPTS = ("a photo of a {} person", "a photo of a person with a {} body", "a full-length photo of a {} adult")


class ImageText(nn.Module):
    """Floats from 0 to 1 -> (batch, units), of length 1. `name` is the hub's, or a folder.

    Pictures are stretched to its square `size`, as in SigLIP's training: in a person's own shape, it sees less.
    """

    def __init__(self, name: str = SIGLIP) -> None:
        from transformers import AutoImageProcessor, AutoModel, PreTrainedTokenizerFast

        super().__init__()
        options: dict[str, Any] = {"revision": REVISIONS.get(name, "main"), "trust_remote_code": False}
        with hub_model(f"the image-text model {name!r}"):
            self.net, report = AutoModel.from_pretrained(
                name, use_safetensors=True, dtype="float32", output_loading_info=True, **options
            )
            processor = AutoImageProcessor.from_pretrained(name, **options)
            self.tokenizer = PreTrainedTokenizerFast.from_pretrained(name, **options)
        if report["missing_keys"] or not hasattr(self.net, "get_text_features"):
            raise InputError(f"{name!r} is not a trained image-text model, such as {SIGLIP}.")
        self.name = Path(name).name if Path(name).is_dir() else name  # reports keep no paths
        self.size = (self.net.config.vision_config.image_size,) * 2
        self.mean, self.std = list(processor.image_mean), list(processor.image_std)

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = normalize(pictures, self.mean, self.std)
        return F.normalize(self.net.get_image_features(pixels).pooler_output.float())

    @torch.no_grad()
    def phrases(self, words: Sequence[str]) -> pd.DataFrame:
        """Units x words: the mean embedding of the `PROMPTS` with each word in them."""
        length, means = self.net.config.text_config.max_position_embeddings, {}
        for word in words:
            prompts = [" ".join(prompt.format(word).split()) for prompt in PROMPTS]
            # SigLIP reads its last place, so it needs the padding that it was trained with.
            tokens = self.tokenizer(prompts, padding="max_length", max_length=length, truncation=True)["input_ids"]
            means[word] = F.normalize(self.net.get_text_features(torch.tensor(tokens)).pooler_output).mean(0).numpy()
        return pd.DataFrame(means)

    def directions(self, words: Sequence[str]) -> pd.DataFrame:
        """Units x words: how each word moves the prompts' embedding."""
        phrases = self.phrases(["", *words])
        return phrases[list(words)].sub(phrases[""], axis=0)

    def features(self, rows: pd.DataFrame, hardware: Hardware) -> pd.DataFrame:
        """The rows' embeddings, by way of the cache."""
        key = fingerprint(ImageText.forward, self.mean, self.std, self.net.state_dict())
        crops = load_crops(rows, self.size, stretch=True)
        folder = stage(_write_features, model=Unkeyed(self), key=key, crops=crops, hardware=hardware)
        return pd.DataFrame(np.load(folder / "features.npy"), rows.index)


def _write_features(folder: Path, *, key: str, **options: Any) -> None:
    np.save(folder / "features.npy", embed(**options))
