"""Every notebook that runs a network, on a device that refuses to mix with the CPU. No kernel is started."""

from itertools import product

import pandas as pd
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from bodylib import Trunk, choose_hardware
from bodylib.cli import main
from bodylib.files import shipped
from bodylib.study.cells import read_cells
from bodylib.study.settings import declared, notebooks, read_profile
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware

# What torch allows across devices.
MIXING = {"copy_", "__set__", "to", "_has_compatible_shallow_copy_type", "_parse_to"}
INDEXING = {"__getitem__", "__setitem__"}


def is_away(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "away", False)


def names_stand_in(value):
    return isinstance(value, str | torch.device) and str(value).startswith("mps")


class StandIn(TorchFunctionMode):
    """A device that answers to "mps". Its tensors are the CPU's, with a mark on their storage."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        name, options = getattr(function, "__name__", ""), options or {}
        tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
        away = any(map(is_away, tensors))
        if function in (torch.device, torch._C._nn._parse_to):
            return function(*arguments, **options)
        if name == "__get__" and away and (fact := function.__self__.__name__) in ("device", "is_cpu"):
            return torch.device("mps") if fact == "device" else False
        if away and name in ("numpy", "__array__"):
            raise TypeError("A tensor on the stand-in device cannot become an array. Use .cpu() first.")
        allowed = name in MIXING or (name in INDEXING and is_away(arguments[0]))
        if away and not allowed and any(tensor.ndim and not is_away(tensor) for tensor in tensors):
            raise RuntimeError(f"{name} expected all tensors on one device, but found the stand-in and the CPU.")

        places = [*(arguments if name == "to" else ()), options.get("device")]
        place = "cpu" if name == "cpu" else next((one for one in places if isinstance(one, str | torch.device)), None)
        if place is not None:
            arguments, options = tree_map(lambda one: "cpu" if names_stand_in(one) else one, (arguments, options))
        result = function(*arguments, **options)
        if place is not None and isinstance(result, torch.Tensor):
            if (away := names_stand_in(place)) != is_away(result):
                result = result.clone()
        elif name in ("copy_", "__set__"):
            return result
        for tensor in tree_leaves(result) if away else ():
            if isinstance(tensor, torch.Tensor):
                tensor.untyped_storage().away = True
        return result


@pytest.fixture(params=["stand-in", "cuda"])
def device(request, monkeypatch):
    if request.param == "cuda":
        if not torch.cuda.is_available():
            pytest.skip("no cuda device")
        yield "cuda"
    else:
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
        with StandIn():
            yield "mps"


def execute(path, settings):
    """As papermill would, in this process."""
    given = {name: value for name, value in settings.items() if name in declared(path)}
    first, *rest = read_cells(path, "code")
    namespace = {"In": [], "__name__": "__main__"}
    for cell in [first, "# Parameters\n" + "".join(f"{name} = {value!r}\n" for name, value in given.items()), *rest]:
        namespace["In"].append(cell)
        exec(cell, namespace)


def test_the_whole_study_runs_with_its_networks_on_the_device(device, lab, tmp_path, draw, monkeypatch):
    for person, outfit, pose in product(range(1, 5), range(1, 3), range(1, 4)):
        draw(tmp_path / f"somaset/{person:02}/{outfit:02}/{pose:04}.jpg", person)
    main(["scan", "somaset", str(tmp_path / "somaset"), "-o", str(tmp_path / "grid.csv")])
    files = {"data": "people.csv", "ratings": "ratings.csv", "rated_data": "rated.csv"}
    settings = read_profile(str(lab / "small.yml")) | {name: [str(lab / file)] for name, file in files.items()}
    settings |= {"run_dir": str(tmp_path / "run"), "device": device, "show_pictures": True, "resamples": 2}
    settings |= {"somaset": str(tmp_path / "grid.csv"), "somaset_shared_outfits": ["1", "2"], "enrolled_frames": 1}
    settings |= {"transfer_epochs": 1, "inception_epochs": 2, "unified_inception_epochs": 2, "grid_inception_epochs": 2}
    paths = [path for name, path in notebooks().items() if name != "05_cmc_explorer"]  # which has only widgets
    for path in [*paths[:-1], shipped("notebooks") / "template.ipynb", paths[-1]]:
        monkeypatch.setenv("BODYLIB_NOTEBOOK", str(path))
        execute(path, settings)
    results = pd.read_csv(tmp_path / "run/results.csv").query("protocol == 'control-body-only'")
    assert set(results["model"]) >= {"LCRIM", "NLCRIM", "fused + LDA", "inception", "siamese", "ours", "small"}
    assert (tmp_path / "run/figures/activation-maps.png").exists()


def test_a_model_that_embedding_left_on_the_device_would_be_caught(device, monkeypatch):
    """Were `lent` not to give the model back, its owner's next call with pictures from the CPU would fail."""
    trunk, pictures = Trunk("test_resnet", pretrained=False).eval(), torch.rand(2, 3, 32, 24)
    crops, hardware = (255 * pictures).byte().permute(0, 2, 3, 1).numpy(), choose_hardware(device)
    embed(trunk, crops, hardware)
    trunk(pictures)
    monkeypatch.setattr(Hardware, "lent", lambda self, model: (model.to(self.device), torch.no_grad())[1])
    embed(trunk, crops, hardware)
    with pytest.raises(RuntimeError, match="(?i)expected all tensors"):
        trunk(pictures)
