import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from bodylib import load_model, save_model
from bodylib.errors import InputError
from bodylib.models.backbone import Trunk
from bodylib.papers.controls.sheets import activation_maps
from bodylib.papers.ours import Stripes
from bodylib.papers.words.networks import IdentityNet, WordNet
from bodylib.study.settings import read_profile
from bodylib.training.embedding import embed
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss, word_loss
from bodylib.training.recipe import Recipe


def layers(model):
    head = [*model.encoder, *model.decoder]
    return [(m.in_features, m.out_features) if isinstance(m, torch.nn.Linear) else type(m).__name__ for m in head]


def test_the_paper_profile_takes_a_step_at_its_true_sizes(device, tmp_path):
    paper = read_profile("paper")
    assert (paper["backbone"], paper["height"], paper["width"]) == ("resnet101.tv_in1k", 256, 128)
    assert (paper["transfer_rate"], paper["transfer_layers"]) == (5e-5, ["layer1", "layer4"])
    rng, hardware = np.random.default_rng(0), choose_hardware(device)

    def step(model, stage, targets, loss, **options):
        settings = {name: paper[f"{stage}_{name}"] for name in ("batch", "rate", "schedule", "degrees")}
        crops = rng.integers(255, size=(len(targets), paper["height"], paper["width"], 3), dtype=np.uint8)
        watched = [model.trunk.net.layer4[-1].bn3.weight, model.encoder[0].weight]
        before = [weights.detach().cpu().clone() for weights in watched]
        recipe = Recipe(epochs=1, **settings, **options)
        options = {"validate": lambda *_: {"score": 0}, "hardware": hardware, "folder": tmp_path}
        assert np.isfinite(fit(model, crops, targets, loss=loss, recipe=recipe, **options)["training loss"]).all()
        for old, new in zip(before, watched, strict=True):  # Adam's first step is as long as its rate
            assert (new.detach().cpu() - old).abs().max() == pytest.approx(5e-5, rel=0.05)

    core = WordNet(Trunk(paper["backbone"], pretrained=False), [f"word {n}" for n in range(30)])
    assert layers(core)[::2] == [(2048, 512), (512, 64), (64, 16), (16, 24), (24, 30)]
    assert layers(core)[1::2] == ["PReLU"] * 4 and len(core.trunk.net.layer3) == 23
    step(core, "core", rng.standard_normal((4, 30), np.float32), word_loss)

    lcrim = IdentityNet(core.trunk, [str(n) for n in range(577)])
    assert layers(lcrim) == [(2048, 512), "PReLU", (512, 577)]
    people = rng.integers(577, size=4)
    step(lcrim, "transfer", people, identity_loss, layers=paper["transfer_layers"])


def test_the_trunk_is_timms_resnet_on_normalised_pictures():
    trunk, pictures = Trunk("resnet18.a1_in1k", pretrained=False).eval(), torch.rand(2, 3, 64, 32)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    torch.testing.assert_close(trunk(pictures), trunk.net((pictures - mean) / std))


def test_both_identity_models_get_the_same_fresh_head():
    a, b = (IdentityNet(Trunk("test_resnet", pretrained=False, seed=seed), list("ab")) for seed in (1, 2))
    assert a.encoder[0].weight.equal(b.encoder[0].weight) and a.decoder[0].weight.equal(b.decoder[0].weight)
    assert not a.trunk.net.layer1[0].conv1.weight.equal(b.trunk.net.layer1[0].conv1.weight)


@pytest.fixture
def offline(monkeypatch):
    def refuse(*args, **kwargs):
        raise ConnectionError("no network")

    monkeypatch.setattr(timm.models._hub, "hf_hub_download", refuse)


def test_a_failed_download_is_an_error(offline):
    with pytest.raises(InputError, match="weights of resnet18.a1_in1k.*no network"):
        Trunk("resnet18.a1_in1k")


def test_a_saved_model_loads_with_no_network_and_gives_the_same_outputs(train, pictures, device, offline, tmp_path):
    model, crops, hardware = train()[0], pictures()[0], choose_hardware(device)
    save_model(model, tmp_path / "model.safetensors", size=(32, 16))
    loaded = load_model(tmp_path / "model.safetensors")
    assert loaded.labels == list("abcd")
    assert (embed(loaded, crops, hardware, layer="output") == embed(model, crops, hardware, layer="output")).all()


def test_format_1_opens_and_a_later_one_is_refused(tmp_path):
    trunk = timm.create_model("test_resnet", num_classes=0)
    tensors = {f"trunk.resnet.{name}": tensor for name, tensor in trunk.state_dict().items()} | {
        "trunk.mean": torch.zeros(3, 1, 1),
        "trunk.std": torch.ones(3, 1, 1),
        "encoder.0.weight": torch.zeros(512, trunk.num_features),
        "encoder.0.bias": -torch.ones(512),
        "encoder.1.weight": torch.tensor([0.5]),
        "decoder.0.weight": torch.ones(2, 512),
        "decoder.0.bias": torch.tensor([0.0, 1.0]),
    }
    facts = {"format": 1, "kind": "IdentityNet", "backbone": "test_resnet", "labels": ["a", "b"], "size": [32, 16]}
    save_file(tensors, tmp_path / "old", {"bodylib": json.dumps(facts)})
    model = load_model(tmp_path / "old")
    assert model.decode(model(torch.zeros(1, 3, 32, 16))).tolist() == [[-256, -255]]
    save_file(tensors, tmp_path / "new", {"bodylib": json.dumps(facts | {"format": 3})})
    with pytest.raises(InputError, match="Upgrade"):
        load_model(tmp_path / "new")


@pytest.mark.parametrize("backbone", ["resnet999", "resnet18.no_such_weights", "hf-hub:someone/model"])
def test_a_backbone_that_timm_lacks_is_refused(backbone):
    with pytest.raises(InputError, match=f"timm has no backbone '{backbone}'"):
        Trunk(backbone, pretrained=False)


BACKBONES = {  # and what its last layer group begins with
    "vit_small_patch14_dinov2.lvd142m": "blocks.9.",
    "swin_tiny_patch4_window7_224.ms_in1k": "layers.3.",
    "test_convnext": "stages.3.",
    "mobilenetv3_small_050": "blocks.3.",
}


@pytest.mark.parametrize("backbone", BACKBONES)
def test_any_backbone_trains_freezes_saves_and_reopens_at_a_persons_shape(backbone, device, tmp_path):
    crops, hardware = (
        np.random.default_rng(0).integers(255, size=(4, 64, 32, 3), dtype=np.uint8),
        choose_hardware(device),
    )
    model = IdentityNet(Trunk(backbone, size=(64, 32), pretrained=False), list("ab"))
    before = {name: weight.detach().clone() for name, weight in model.trunk.net.named_parameters()}
    recipe = Recipe(epochs=1, rate=1e-2, layers=["layer4"], choose_epoch=False)
    fit(model, crops, np.arange(4) % 2, loss=identity_loss, recipe=recipe, hardware=hardware, folder=tmp_path)
    moved = [name for name, weight in model.trunk.net.named_parameters() if not weight.equal(before[name])]
    assert moved[0].startswith(BACKBONES[backbone]) and all(weight.requires_grad for weight in model.parameters())

    save_model(model, tmp_path / "model.safetensors", size=(64, 32))
    np.testing.assert_array_equal(embed(load_model(tmp_path), crops, hardware), embed(model, crops, hardware))
    assert activation_maps(model.trunk, crops).shape == (4, 64, 32)
    stripes = Stripes([model.trunk], (64, 32))
    assert embed(stripes, crops, hardware).shape == (4, stripes.parts["features"].sum())
    assert set(stripes.parts["depth"]) == {1, 2, 3}


def test_a_transformer_sees_every_pixel_and_refuses_another_size():
    trunk, pictures = Trunk("test_vit", size=(40, 20), pretrained=False).eval(), torch.rand(1, 3, 40, 20)
    trunk(pictures.requires_grad_())[0, 0].backward()
    assert pictures.grad.all()
    with pytest.raises(InputError, match=r"built for pictures of \(40, 20\)"):
        trunk(torch.rand(1, 3, 48, 32))


def test_a_network_that_its_user_changed_never_reopens_as_ours(network, tmp_path):
    def changed():
        model = network()
        model.encoder.append(torch.nn.Tanh())
        return model

    save_model(changed(), tmp_path / "model.safetensors", size=(32, 16))
    with pytest.raises(InputError, match="into="):
        load_model(tmp_path)
    assert load_model(tmp_path, into=changed()).size == (32, 16)
