import os
import subprocess
import sys
from itertools import count

import numpy as np
import pytest
import torch
from torch import nn

from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.papers.controls.sheets import activation_maps
from bodylib.training.augment import move
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware, choose_hardware
from bodylib.training.learner import Learner
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss, word_loss
from bodylib.training.recipe import Recipe


@pytest.mark.parametrize("amp", [False, True])
def test_it_learns(train, pictures, device, amp):
    hardware = choose_hardware(device, amp=amp)
    model, history = train(epochs=15, rate=3e-3, schedule="cosine", hardware=hardware)
    crops, people = pictures()
    assert (embed(model, crops, hardware, layer="output").argmax(1) == people).all()
    assert history["training loss"].iloc[-1] < history["training loss"].iloc[0] / 2


@pytest.mark.parametrize("count", [3, 11])
def test_any_number_of_pictures_trains_and_embeds(train, network, pictures, device, count):
    model, _ = train(pictures(count))
    assert fingerprint(model) != fingerprint(network())
    vectors = embed(model, pictures(count)[0], choose_hardware(device))
    assert vectors.shape == (count, 512) and vectors.dtype == np.float32 and np.isfinite(vectors).all()


def test_a_picture_embeds_alike_alone_and_in_a_batch(train, pictures, device):
    model, crops, hardware = train()[0], pictures(600)[0], choose_hardware(device, amp=False)
    np.testing.assert_allclose(embed(model, crops[-1:], hardware)[0], embed(model, crops, hardware)[-1], 1e-5, 1e-5)


def test_embedding_leaves_the_callers_model_where_and_as_it_was(network, pictures, device):
    model, crops = network(), pictures()[0]
    embed(model, crops, choose_hardware(device))
    assert model.training and all(weights.is_cpu for weights in model.parameters())
    assert activation_maps(model.trunk, crops).shape == crops.shape[:3]


@pytest.mark.parametrize("shade", [0, 77])
def test_black_and_duplicate_pictures_stay_finite(train, shade):
    model, history = train((np.full((8, 32, 16, 3), shade, np.uint8), np.arange(8) % 4))
    assert np.isfinite(history["training loss"]).all()
    assert all(weights.isfinite().all() for weights in model.state_dict().values())


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(train, tmp_path, monkeypatch):
    unbroken = fingerprint(train(epochs=3, folder="unbroken")[0])
    with monkeypatch.context() as patch:
        steps, step = count(), torch.amp.GradScaler.step  # an epoch has three

        def reckless(scaler, optimiser):
            optimiser.param_groups[0]["lr"] *= 1e30 if next(steps) >= 3 else 1
            return step(scaler, optimiser)

        patch.setattr(torch.amp.GradScaler, "step", reckless)
        with pytest.raises(FloatingPointError, match="epoch 2"):
            train(epochs=3)
    assert fingerprint(train(epochs=3, scores=[1, 2])[0]) == unbroken


@pytest.mark.parametrize("schedule", ["constant", "cosine"])
def test_a_killed_run_resumes_to_the_same_weights(train, schedule):
    unbroken, expected = train(epochs=4, schedule=schedule, folder="unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(epochs=4, schedule=schedule, scores=[0, 1, KeyboardInterrupt()])
    resumed, history = train(epochs=4, schedule=schedule, scores=[2, 3])
    assert fingerprint(resumed) == fingerprint(unbroken)
    assert history.drop(columns="seconds").equals(expected.drop(columns="seconds"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no cuda device")
@pytest.mark.parametrize("device", ["cuda"])
def test_float16_learns_and_resumes(train):
    settings = {"epochs": 8, "rate": 3e-3, "hardware": Hardware("cuda", "float16")}
    unbroken, history = train(folder="unbroken", **settings)
    assert history["training loss"].iloc[-1] < history["training loss"].iloc[0] / 2
    with pytest.raises(KeyboardInterrupt):
        train(scores=[0, 1, KeyboardInterrupt()], **settings)
    assert fingerprint(train(scores=range(2, 8), **settings)[0]) == fingerprint(unbroken)


def test_very_narrow_pictures_train_repeatably(train, pictures):
    assert len({fingerprint(train(pictures(width=16), folder=name)[0]) for name in "abc"}) == 1


def test_changed_settings_or_data_never_resume(train, pictures):
    train()
    assert list(train(rate=1e-3, scores=[7, 8])[1]["score"]) == [7, 8]
    assert list(train(pictures(20), scores=[5, 6])[1]["score"]) == [5, 6]


def test_validation_chooses_the_epoch_and_stops_the_run(train):
    model, history = train(epochs=9, patience=2, scores=[1, 5, 3, 5, 9])
    assert list(history["chosen"]) == [False, True, False, False]
    assert fingerprint(model) == fingerprint(train(epochs=2, folder="short")[0])


@pytest.mark.parametrize(
    ("layers", "moving"),
    [(["layer1", "layer4"], {"layer1", "layer4"}), (["stem", "layer3"], {"conv1", "bn1", "layer3"}), ([], set())],
)
def test_frozen_groups_keep_their_weights_and_statistics(train, network, layers, moving):
    before, after = network().trunk.net, train(layers=layers)[0].trunk.net.cpu()
    moved = {name for name, weights in after.state_dict().items() if not weights.equal(before.state_dict()[name])}
    assert {name.split(".")[0] for name in moved} == moving
    assert all(name in moved for name, _ in after.named_parameters() if name.split(".")[0] in moving)


def test_one_seed_gives_two_fresh_processes_the_same_split_and_weights(tmp_path):
    script = """if True:
        import pathlib, sys, numpy as np
        from bodylib.data.splits import split_people
        from bodylib.fingerprint import fingerprint
        from bodylib.models.backbone import Trunk
        from bodylib.papers.words.networks import WordNet
        from bodylib.training import hardware, loop, losses, recipe
        rng, model = np.random.default_rng(0), WordNet(Trunk("test_resnet", pretrained=False), ["tall"])
        loop.fit(
            model, rng.integers(255, size=(9, 32, 24, 3), dtype=np.uint8), rng.random((9, 1), np.float32),
            loss=losses.word_loss, recipe=recipe.Recipe(epochs=1, batch=4), validate=lambda *_: {"score": 0},
            hardware=hardware.choose_hardware("cpu"), folder=pathlib.Path(sys.argv[1]),
        )
        print(fingerprint(model), split_people(set("abcdefgh"), {"validation": 0.5}, seed=0).to_dict())
        assert not {"IPython", "anny", "papermill"} & set(sys.modules)
    """
    first, second = (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / n], env=os.environ | {"PYTHONHASHSEED": n})
        for n in "12"
    )
    assert first == second and b"validation" in first


def test_unrated_words_add_no_loss():
    output = torch.tensor([[1.0, 5.0]], requires_grad=True)
    loss = word_loss(output, torch.tensor([[3.0, torch.nan]]))
    loss.backward()
    assert loss.item() == 4 and output.grad.tolist() == [[-4, 0]]


def test_with_no_turn_a_picture_is_kept_or_mirrored():
    batch = torch.rand(1, 3, 32, 16).expand(64, -1, -1, -1)
    out = move(batch, torch.rand(len(batch), 2, generator=torch.Generator().manual_seed(0)), degrees=0)
    kept, mirrored = ((out - target).abs().amax((1, 2, 3)) < 1e-4 for target in (batch, batch.flip(3)))
    assert (kept ^ mirrored).all() and 20 < kept.sum() < 44


def test_a_turn_is_rigid_and_within_its_limit():
    batch = torch.zeros(64, 3, 128, 64)
    batch[..., 23:25, 31:33] = 1  # 40 pixels above the centre
    out = move(batch, torch.rand(len(batch), 2, generator=torch.Generator().manual_seed(0)), degrees=10)[:, 0]
    up = (out * (63.5 - torch.arange(128))[:, None]).sum((1, 2)) / out.sum((1, 2))
    across = (out * (torch.arange(64) - 31.5)).sum((1, 2)) / out.sum((1, 2))
    assert (up.hypot(across) - 40).abs().max() < 0.1
    assert 9 < across.atan2(up).rad2deg().abs().max() < 10.1


def test_compiled_training_learns_what_plain_training_does(pictures, device, tmp_path, monkeypatch):
    """Batches of 8 are compiled, and the odd one of 7 is not."""
    recipe, found = Recipe(epochs=2, batch=10, optimiser="sgd", rate=0.1, augment=False, choose_epoch=False), {}
    for wish in ("never", "always"):
        monkeypatch.setenv("BODYLIB_COMPILE", wish)
        torch.manual_seed(0)
        model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        model.register_buffer("compiled", torch.zeros(()), persistent=False)
        model.register_forward_hook(lambda model, *_: (model.compiled.add_(torch.compiler.is_compiling()), None)[1])
        options = {"hardware": choose_hardware(device, amp=False), "folder": tmp_path, "layer": "embedding"}
        fit(model, *pictures(23), loss=identity_loss, recipe=recipe, **options)
        found[wish] = model
    assert (found["never"].compiled, found["always"].compiled) == (0, 4)
    torch.testing.assert_close(found["always"].state_dict(), found["never"].state_dict(), atol=1e-3, rtol=1e-3)


def test_with_no_compiler_training_runs_plain(monkeypatch):
    def fail(*_):
        raise RuntimeError("no compiler")

    monkeypatch.setenv("BODYLIB_COMPILE", "always")
    monkeypatch.setattr(torch, "compile", lambda *_, **__: fail)
    assert choose_hardware("cpu").compiled(torch.cos, 10) is torch.cos


def test_sgd_survives_an_overflow_in_float16s_first_step(device):
    model, recipe = nn.Linear(1, 1, bias=False).to(device), Recipe(epochs=1, rate=0.1, optimiser="sgd")
    nn.init.ones_(model.weight)
    optimiser = Learner(model, sum, recipe, Hardware(device, "float16"), "embedding").optimiser()
    scaler = torch.amp.GradScaler(device)
    for gradient in (torch.inf, 1.0):
        scaler.scale(gradient * model.weight.sum()).backward()
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad()
    assert model.weight.item() == pytest.approx(0.9)


def test_a_card_that_torch_has_no_kernels_for_is_not_chosen(monkeypatch):
    cards = {
        "is_available": True,
        "device_count": 1,
        "get_device_capability": (7, 0),
        "get_arch_list": ["sm_75", "sm_90"],
    }
    for name, value in cards.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value: value)
    with pytest.warns(UserWarning, match="no kernels"):
        assert choose_hardware().device == "cpu"
    with pytest.raises(InputError, match="no kernels"):
        choose_hardware("cuda")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (7, 5))
    assert choose_hardware().cache_key() == ("cuda", "float16")


def test_the_cache_does_not_tell_one_card_from_another():
    team = Hardware("cuda:1", "bfloat16", ("cuda:1", "cuda:2"))
    assert fingerprint(team) == fingerprint(Hardware("cuda", "bfloat16")) != fingerprint(Hardware("cuda", "float32"))


def test_the_backbone_has_a_rate_of_its_own_and_weights_decay(train, network):
    def moves(**settings):
        before, after = network(), train(epochs=1, batch=24, augment=False, **settings)[0]
        pairs = [(after.trunk.net.conv1[0], before.trunk.net.conv1[0]), (after.encoder[0], before.encoder[0])]
        return [(new.weight - old.weight).detach() for new, old in pairs]

    backbone, head = moves(rate=1e-2, backbone_rate=1e-4)  # Adam's first step is as long as its rate
    assert (backbone.abs().max(), head.abs().max()) == pytest.approx((1e-4, 1e-2), rel=0.02)
    assert not moves(backbone_rate=0)[0].any()
    decayed, plain = (moves(optimiser="adamw", weight_decay=decay)[1] for decay in (2.0, 0.0))
    torch.testing.assert_close(decayed - plain, -1e-2 * 2.0 * network().encoder[0].weight.detach(), atol=1e-6, rtol=0)


def test_only_a_long_run_on_a_gpu_is_compiled(device, monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda *_, **__: torch.cos)
    chosen = [choose_hardware(device).compiled(torch.sin, steps) for steps in (100, 10**7)]
    assert chosen == [torch.sin, torch.cos if device == "cuda" else torch.sin]


def test_tensorboard_has_what_the_history_has(network, pictures, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    options = {"recipe": Recipe(epochs=3, batch=8, choose_epoch=False), "hardware": choose_hardware("cpu")}
    history = fit(network(), *pictures(), loss=identity_loss, folder=tmp_path, history=tmp_path / "a.csv", **options)
    logged = events.EventAccumulator(str(tmp_path / "a.tensorboard")).Reload().Scalars("training loss")
    assert [one.step for one in logged] == [3, 6, 9]
    assert [one.value for one in logged] == pytest.approx(list(history["training loss"]))
