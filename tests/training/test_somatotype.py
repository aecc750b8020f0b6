import numpy as np
import pytest
import torch
from torch import nn

from bodylib import load_model, save_model
from bodylib.cache.stages import train as train_stage
from bodylib.errors import InputError
from bodylib.models.backbone import Trunk
from bodylib.papers.somatotype.networks import Classifier, Siamese
from bodylib.papers.somatotype.training import paper_recipe
from bodylib.study.settings import read_profile
from bodylib.training.batches import pair_batches
from bodylib.training.embedding import embed, search
from bodylib.training.hardware import choose_hardware
from bodylib.training.loop import fit
from bodylib.training.losses import identity_loss, pair_loss

PAPER = {
    "inception": {"height": 299, "width": 299, "rate": 3e-4, "batch": 10, "epochs": 12, "schedule": "constant"},
    "siamese": {"height": 105, "width": 105, "rate": 6e-5, "batch": 32, "epochs": 30, "schedule": "constant"},
}


def noise(count, size):
    return np.random.default_rng(0).integers(255, size=(count, *size, 3), dtype=np.uint8)


def test_the_paper_profile_holds_the_papers_settings():
    paper = read_profile("paper")
    assert {net: {name: paper[f"{net}_{name}"] for name in given} for net, given in PAPER.items()} == PAPER
    assert (paper["unified_inception_epochs"], paper["unified_siamese_epochs"]) == (30, 30)
    assert (paper["inception_optimiser"], paper["inception_head_only"]) == ("sgd", False)
    assert (paper["enrolled_people"], paper["unified_people"], paper["grid_test_share"]) == (0, 0, 0.1)


def test_inception_takes_a_step_at_its_true_size(device, tmp_path):
    paper, given = read_profile("paper"), PAPER["inception"]
    trunk, size = Trunk(paper["inception_backbone"], pretrained=False), (given["height"], given["width"])
    model, crops, hardware = Classifier(trunk, list("abcde"), size=size), noise(10, size), choose_hardware(device)
    assert model.decoder.in_features == 2048 and trunk.net.AuxLogits is None
    before = [weights.detach().clone() for weights in model.parameters()]
    recipe = paper_recipe(epochs=1, batch=given["batch"], rate=given["rate"], optimiser=paper["inception_optimiser"])
    fit(model, crops, np.arange(10) % 5, loss=identity_loss, recipe=recipe, hardware=hardware, folder=tmp_path)
    moves = [(new.detach().cpu() - old).abs().max() for old, new in zip(before, model.parameters(), strict=True)]
    assert min(moves) > 0 and moves[-1] < given["rate"]  # SGD moves a bias by the rate times a difference of shares


def test_the_siamese_network_is_the_papers_and_takes_a_step_at_its_true_size(device, tmp_path):
    model, given = Siamese(size=(105, 105)), PAPER["siamese"]
    convolutions = [(m.out_channels, *m.kernel_size, *m.padding) for m in model.trunk if isinstance(m, nn.Conv2d)]
    assert convolutions == [(64, 10, 10, 0, 0), (128, 7, 7, 0, 0), (128, 4, 4, 0, 0), (256, 4, 4, 0, 0)]
    kinds = [type(layer).__name__ for layer in [*model.trunk[1:], *model.encoder]]
    assert kinds == ["Conv2d", "ReLU", "MaxPool2d"] * 3 + ["Conv2d", "ReLU", "Flatten", "Linear", "Sigmoid"]
    assert model.encoder[0].weight.shape == (4096, 9216) and model.decoder.weight.shape == (1, 4096)
    before = [weights.detach().clone() for weights in model.parameters()]
    recipe = paper_recipe(epochs=1, batch=given["batch"], rate=given["rate"])
    options = {"loss": pair_loss, "batches": pair_batches, "hardware": choose_hardware(device), "folder": tmp_path}
    fit(model, noise(16, model.size), np.arange(16) // 2, recipe=recipe, **options)
    for old, new in zip(before, model.parameters(), strict=True):  # Adam's first step is as long as its rate
        assert (new.detach().cpu() - old).abs().max() == pytest.approx(given["rate"], rel=0.05)


def test_pictures_under_the_least_size_are_refused():
    with pytest.raises(InputError, match="at least 65 pixels"):
        Siamese(size=(128, 64))
    with pytest.raises(InputError, match="cannot take pictures of 128 x 74"):
        Trunk("inception_v3", size=(128, 74), pretrained=False)


def test_four_flat_colours_are_learned_and_a_score_is_symmetric(device, tmp_path):
    people = np.arange(24) % 4
    colours = np.array([[200, 0, 0], [0, 200, 0], [0, 0, 200], [200, 200, 0]], np.uint8)[people]
    crops, hardware = np.tile(colours[:, None, None], (1, 65, 65, 1)), choose_hardware(device)
    model, recipe = Siamese(size=(65, 65)), paper_recipe(epochs=5, batch=16, rate=3e-4)
    fit(model, crops, people, loss=pair_loss, batches=pair_batches, recipe=recipe, hardware=hardware, folder=tmp_path)
    save_model(model, tmp_path / "model.safetensors", size=model.size)
    vectors = embed(loaded := load_model(tmp_path), crops, hardware)
    logits = search(loaded, vectors, vectors, hardware)
    assert ((logits > 0) == (people[:, None] == people)).mean() > 0.95
    np.testing.assert_allclose(logits, logits.T, atol=1e-5)


def test_a_search_gives_the_scores_of_the_whole_network_on_each_pair(device):
    model, hardware, crops = Siamese(size=(65, 70)), choose_hardware(device, amp=False), noise(45, (65, 70))
    nn.init.normal_(model.decoder.weight, std=0.1)  # of both signs
    vectors = embed(model, crops, hardware)
    logits = search(model, vectors[:10], vectors[10:], hardware)
    for probe, entry in [(0, 0), (3, 31), (8, 32), (9, 34)]:
        pair = hardware.pictures(crops[[probe, 10 + entry]])
        assert logits[probe, entry] == pytest.approx(model.to(device).train().decode(model(pair)).item(), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_an_epoch_gives_every_picture_one_mate_and_one_non_mate(seed):
    people = np.append(np.random.default_rng(seed).permutation(np.arange(70) % 9), 9)  # the last has no mate
    batches = pair_batches(people, 32, torch.Generator().manual_seed(seed))
    anchors, mates = (torch.cat([batch.chunk(2)[half] for batch in batches]).numpy() for half in (0, 1))
    assert sorted(anchors) == sorted(mates) == list(range(70)) and max(map(len, batches)) <= 32
    assert (people[anchors] == people[mates]).all() and (anchors != mates).all()
    for batch in batches:
        logits, who = torch.zeros(len(batch) // 2, len(batch) // 2, requires_grad=True), torch.tensor(people)[batch]
        pair_loss(logits, who).backward()
        same = who.chunk(2)[0][:, None] == who.chunk(2)[1]
        assert (logits.grad < 0).equal(torch.eye(len(logits), dtype=bool))
        assert ((logits.grad > 0).sum(1) == 1).all() and not (same & (logits.grad > 0)).any()


def test_pairs_need_two_people_with_two_pictures():
    with pytest.raises(InputError, match="two people with two training pictures"):
        pair_batches(np.array([0, 0, 1, 2]), 32, torch.Generator())


def test_a_head_on_features_is_the_whole_network_on_pictures(pictures, device):
    (crops, people), hardware = pictures(), choose_hardware(device, amp=False)
    model = Classifier(Trunk("test_resnet", pretrained=False), list("abcd"), size=(32, 24))
    features, recipe = embed(model, crops, hardware), paper_recipe(epochs=30, batch=8, rate=0.1)
    trained = train_stage(model, features, people, loss=identity_loss, recipe=recipe, hardware=hardware).model
    assert (embed(trained, crops, hardware) == features).all() and trained.size == (32, 24)
    assert (embed(trained, crops, hardware, layer="output").argmax(1) == people).all()


def test_with_no_choice_of_epoch_all_run_and_the_last_is_kept(train):
    history = train(scores=[3, 2, 1], epochs=3, patience=1, choose_epoch=False)[1]
    assert list(history["chosen"]) == [False, False, True]


def test_sgd_resumes_exactly(train):
    whole = train(epochs=3, optimiser="sgd", folder="whole")[0]
    with pytest.raises(KeyboardInterrupt):
        train(epochs=3, optimiser="sgd", scores=[0, KeyboardInterrupt()])
    resumed = train(epochs=3, optimiser="sgd", scores=[1, 2])[0]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
