"""The describer: a linear head over a frozen image-text model. docs/reference/methods.md has its card."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import Ridge
from torch import nn

from bodylib.errors import InputError
from bodylib.models.saving import load_tensors, save_tensors

SHIPPED = Path(__file__).with_name("describer.safetensors")


@dataclass(frozen=True)
class Describer:
    weights: pd.DataFrame  # units x words
    biases: pd.Series
    model: str = ""  # the image-text model's name
    trusted: Sequence[str] = ()

    def __call__(self, features: pd.DataFrame) -> pd.DataFrame:
        return features @ self.weights + self.biases

    def layer(self, words: Sequence[str]) -> nn.Linear:
        layer = nn.Linear(len(self.weights), len(words))
        weight, bias = np.array(self.weights[list(words)].T, order="C"), np.array(self.biases[list(words)], order="C")
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        return layer

    def save(self, path: str | Path) -> None:
        words = list(self.weights)
        facts = {"words": words, "model": self.model, "trusted": list(self.trusted)}
        save_tensors(path, self.layer(words).state_dict(), facts | {"kind": "Describer"})

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> Self:
        tensors, facts = load_tensors(path)
        if facts.get("kind") != "Describer":
            raise InputError(f"{path} is not a describer. notebooks/describer.ipynb makes one.")
        weights = pd.DataFrame(tensors["weight"].T.numpy(), columns=facts["words"])
        biases = pd.Series(tensors["bias"].numpy(), facts["words"])
        return cls(weights, biases, facts["model"], facts["trusted"])


def fit_describer(features: pd.DataFrame, truth: pd.DataFrame, directions: pd.DataFrame, *, ridge: float) -> Describer:
    """From pictures x units and pictures x words, by ridge regression towards each word's text direction, not zero.

    So with an endless `ridge` it is the model rater, put on the truth's scale.
    """
    scores = features @ directions[truth.columns]
    prior = directions[truth.columns] * (truth.corrwith(scores).clip(lower=0) * truth.std() / scores.std())
    fitted = Ridge(ridge).fit(features.to_numpy(float), (truth - features @ prior).to_numpy(float))
    return Describer(prior + np.atleast_2d(fitted.coef_).T, pd.Series(fitted.intercept_, truth.columns))
