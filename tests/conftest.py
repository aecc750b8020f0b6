from contextlib import closing, nullcontext

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib.study import runner
from bodylib.study.kernel import Kernel

NOISE = np.random.default_rng(0)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process makes the small study's report, and starts with it. The other takes the rest, a file at a time."""
    items.sort(key=lambda item: "first_report" not in item.fixturenames)
    for item in items:
        item.add_marker(pytest.mark.xdist_group("report" if "first_report" in item.fixturenames else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def one_kernel():
    """Runs share a kernel, as a run's notebooks do. A test that kills it, or has a notebook of its own, gets others."""
    with closing(Kernel()) as kernel, pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "Kernel", lambda: kernel)
        patch.setattr(runner, "closing", nullcontext)
        yield


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def own_noise(request):
    """A test's pictures must not depend on which tests ran before it."""
    NOISE.bit_generator.state = np.random.default_rng(list(request.node.originalname.encode())).bit_generator.state


@pytest.fixture(scope="session")
def draw():
    """Writes a picture of noise over a colour near the person's own. No two of a test's pictures are alike."""

    def draw(path, person=0, size=(16, 32), rng=NOISE):
        path.parent.mkdir(parents=True, exist_ok=True)
        colour = np.random.default_rng(person).integers(0, 120, 3) + rng.integers(0, 80, 3)
        Image.fromarray((colour + rng.integers(0, 50, (size[1], size[0], 3))).astype(np.uint8)).save(path)

    return draw


@pytest.fixture
def write_people(tmp_path, draw):
    """Writes a manifest of these rows, and a picture for each."""

    def write(rows, name="people", card=None):
        table = pd.DataFrame(rows)
        if "path" not in table:
            table["path"] = [f"{name}/{number}.png" for number in range(len(table))]
        for path in table["path"]:
            draw(tmp_path / path)
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        if card:
            (tmp_path / f"{name}.yml").write_text(card)
        return tmp_path / f"{name}.csv"

    return write


@pytest.fixture(scope="session")
def tiny_rater(tmp_path_factory):
    """The folder of an image-text model with random weights."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast, SiglipConfig, SiglipImageProcessor, SiglipModel

    folder, letters = tmp_path_factory.mktemp("models") / "tiny", ByteLevelBPETokenizer()
    letters.train_from_iterator([], special_tokens=["<pad>"], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=letters._tokenizer, pad_token="<pad>").save_pretrained(folder)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    SiglipModel(SiglipConfig(text_config=tower | {"vocab_size": 300}, vision_config=tower)).save_pretrained(folder)
    SiglipImageProcessor().save_pretrained(folder)
    return str(folder)
