import numpy as np
import pytest
import torch

from bodylib.models.backbone import Trunk
from bodylib.papers.words.networks import IdentityNet
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss
from bodylib.training.recipe import Recipe

PRESENT = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


@pytest.fixture(params=PRESENT)
def device(request):
    if not PRESENT[request.param]:
        pytest.skip(f"no {request.param} device")
    return request.param


@pytest.fixture
def network():
    return lambda: IdentityNet(Trunk("test_resnet", pretrained=False), list("abcd"))


@pytest.fixture
def pictures():
    """Four people in four colours, with noise."""

    def pictures(count=24, width=24):
        rng, people = np.random.default_rng(0), np.arange(count) % 4
        colours = np.array([[200, 0, 0], [0, 200, 0], [0, 0, 200], [200, 200, 0]])[people]
        return (colours[:, None, None] + rng.integers(50, size=(count, 32, width, 3))).astype(np.uint8), people

    return pictures


@pytest.fixture
def train(network, pictures, device, tmp_path):
    """`scores` stand in for validation; an exception among them is raised, as a kill would be."""

    def train(data=None, *, scores=range(99), folder="run", hardware=None, **settings):
        model, scores = network(), iter(scores)

        def validate(model, hardware):
            if isinstance(score := next(scores), BaseException):
                raise score
            return {"score": score}

        history = fit(
            model,
            *(data or pictures()),
            loss=identity_loss,
            recipe=Recipe(**{"epochs": 2, "batch": 10, "rate": 1e-2} | settings),
            validate=validate,
            hardware=hardware or choose_hardware(device),
            folder=tmp_path / folder,
        )
        return model, history

    return train
