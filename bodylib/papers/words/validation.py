"""What is measured after each epoch. The first figure chooses the epoch, and no test person is in any of them."""

from typing import Any

import numpy as np
import torch

from bodylib.data.trials import Trial
from bodylib.models.network import Network
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware
from bodylib.training.losses import word_loss


def validate_words(model: Network, hardware: Hardware, *, crops: np.ndarray, targets: np.ndarray) -> dict[str, float]:
    """Targets are standardised on the training people, so predicting their mean is predicting zero."""
    output, truth = torch.tensor(embed(model, crops, hardware, layer="output")), torch.tensor(targets)
    return {"validation R²": 1 - float(word_loss(output, truth) / word_loss(torch.zeros_like(truth), truth))}


def validate_identity(
    model: Network, hardware: Hardware, *, trial: Trial, crops: np.ndarray, held_out: Any = (), classes: Any = ()
) -> dict[str, float]:
    """Match the validation people, and name the training people in their `held_out` crops."""
    figures = {"validation mAP": trial.scores(embed(model, crops, hardware)).value("mAP")}
    if len(held_out):
        named = embed(model, held_out, hardware, layer="output").argmax(1)
        figures["held-out accuracy"] = float(np.mean(named == classes))
    return figures
