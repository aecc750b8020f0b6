import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bodylib import Effort, InputError, Recipe, Trunk, choose_hardware, load_crops, load_model, save_model
from bodylib.papers import ours
from bodylib.papers.ours.discriminants import NOISE, Examples, fit_projection, pair_loss
from bodylib.papers.ours.earlier import BodyNet, StripedTrunk
from bodylib.papers.ours.stripes import VIEWS
from bodylib.training.embedding import embed


@pytest.fixture
def rows(tmp_path):
    """Six people, each of a colour far from the others', under noise."""
    rng, colours = np.random.default_rng(0), 200 * np.vstack([np.eye(3), 1 - np.eye(3)])
    table = pd.DataFrame({"path": [str(tmp_path / f"{n}.png") for n in range(48)], "identity": list("abcdef") * 8})
    for number, path in enumerate(table["path"]):
        Image.fromarray((colours[number % 6] + rng.integers(0, 50, (32, 16, 3))).astype(np.uint8)).save(path)
    return table.assign(id=table["path"], recording=table["path"])


def cosines(vectors):
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units @ units.T


def test_lda_is_scikit_learns_with_weak_directions_played_down():
    rng, people = np.random.default_rng(0), np.arange(2000) % 20
    features = rng.normal(size=(20, 3))[people] * [1, 2, 0.2] + rng.normal(size=(2000, 3)) * [10, 1, 0.5]
    centre, matrix = ours.lda(torch.tensor(features).float(), torch.tensor(people), shrinkage=0)
    theirs = pd.DataFrame(LinearDiscriminantAnalysis(solver="eigen").fit_transform(features, people))
    between = theirs.groupby(people).mean().var(ddof=0)
    expected = ((theirs - theirs.mean()) * np.sqrt(between / (between + NOISE))).to_numpy()
    found = (features - centre.numpy()) @ matrix.numpy()
    np.testing.assert_allclose(abs(found[:, :3]), abs(expected), atol=1e-3)
    assert not found[:, 3:].any()


def test_a_part_that_never_varies_adds_nothing():
    blank = 3 + 1e-7 * torch.randn(40, 5, generator=torch.Generator().manual_seed(0))
    assert not ours.lda(blank, torch.arange(40) % 4, shrinkage=0.02)[1].any()


def test_the_pair_loss_is_its_slow_twin():
    scores = torch.rand(8, 8, generator=torch.Generator().manual_seed(0))
    people, outfits = torch.tensor([0, 0, 0, 1, 1, 2, 2, 2]), torch.tensor([0, 0, 1, 0, 1, 0, 1, 2])
    terms = []
    for probe in range(8):
        others = [entry for entry in range(8) if outfits[entry] != outfits[probe]]
        strangers = sum(scores[probe, entry].exp() for entry in others if people[entry] != people[probe])
        mates = [scores[probe, entry].exp() for entry in others if people[entry] == people[probe]]
        terms += [-(mate / (mate + strangers)).log() for mate in mates]
    assert pair_loss(scores, Examples(scores, people, outfits)) == pytest.approx(np.mean(terms), rel=1e-5)


def test_the_weight_goes_to_the_part_that_carries_over_to_other_people_and_outfits():
    rng, people, outfits = np.random.default_rng(0), np.arange(360) // 12, np.arange(360) % 2
    body = rng.normal(size=(30, 4))[people] + 0.5 * rng.normal(size=(360, 4))
    # With so many features, LDA names its own people by their clothes without an error.
    clothes = rng.normal(size=(60, 100))[2 * people + outfits] + 0.1 * rng.normal(size=(360, 100))
    taught = Examples(torch.tensor(np.hstack([body, clothes])).float(), torch.tensor(people), torch.tensor(outfits))
    assert fit_projection(taught, [4, 100], None)[0].weights[0] > 0.75
    assert fit_projection(taught, [4, 100], taught)[0].weights[0] < 0.4


def test_people_are_matched_across_outfits_before_cameras():
    table = pd.DataFrame({"identity": list("aabb"), "camera": list("1212"), "outfit": list("1122")})
    assert ours.occasion(table) == "camera" and ours.occasion(table.assign(outfit=list("1212"))) == "outfit"
    assert ours.occasion(table[["identity"]]) == "id"


def test_the_close_ups_show_the_top_and_the_bottom():
    down = torch.linspace(0, 1, 200)[:, None].expand(1, 3, 200, 100)
    head, feet = (VIEWS[name].of(down, (224, 112)) for name in ("head", "feet"))
    assert head.shape[2:] == (84, 112) and head.max() < 0.21 and feet.shape[2:] == (56, 112) and feet.min() > 0.81


@pytest.mark.parametrize("backbone", ["test_convnext", "test_vit"])
def test_a_blend_scores_as_its_branches_do_and_opens_again(backbone, rows, device, tmp_path):
    hardware, size = choose_hardware(device, amp=False), (128, 64)
    frozen = ours.fit_branch(ours.Stripes.of(backbone, size, pretrained=False), rows, hardware)
    small = ours.Stripes([Trunk("test_resnet", pretrained=False)], (64, 32))
    known = rows["identity"] < "e"
    other = ours.fit_branch(small, rows[known], hardware, size=size, validation=rows[~known])
    assert (frozen.effort.people, frozen.effort.samples, other.effort.people) == (6, 48, 4)

    crops, model = load_crops(rows, size), ours.blend([(frozen.model, 0.75), (other.model, 0.25)])
    first, second, both = (cosines(embed(each, crops, hardware)) for each in (frozen.model, other.model, model))
    np.testing.assert_allclose(both, 0.75 * first + 0.25 * second, atol=1e-4)
    assert (np.argsort(-both)[:, 1] % 6 == np.arange(48) % 6).mean() > 0.9
    save_model(model, tmp_path / "model.safetensors")
    np.testing.assert_allclose(cosines(embed(load_model(tmp_path), crops, hardware)), both, atol=1e-5)
    assert set(ours.blend([(frozen.model, 1), (other.model, 0)]).parts["backbone"]) == {backbone}


def test_a_close_up_too_small_for_the_backbone_is_refused():
    with pytest.raises(InputError, match="cannot take pictures of 24 x 48"):
        ours.Stripes.of("test_convnext", (96, 48), pretrained=False)


def test_a_rated_person_is_never_the_training_person_of_the_same_name():
    rows, rated = pd.DataFrame({"identity": ["a", "b", "a"]}), pd.DataFrame({"identity": ["b", "a"]})
    ratings = pd.DataFrame({"tall": [0.5, -1.0]}, ["a", "b"])
    expected = [[0, np.nan], [1, np.nan], [0, np.nan], [3, -1], [2, 0.5]]
    np.testing.assert_array_equal(ours.labelled(rows, rated, ratings)[1], expected)


def test_training_people_who_were_rated_are_one_class_each():
    rows = pd.DataFrame({"identity": ["a", "b", "a"], "source": "people", "line": [2, 3, 4], "id": ["1", "2", "3"]})
    targets = ours.labelled(rows, rows[1:], pd.DataFrame({"tall": [0.5, -1.0]}, ["a", "b"]))[1]
    np.testing.assert_array_equal(targets, [[0, np.nan], [1, np.nan], [0, np.nan], [1, -1], [0, 0.5]])


@pytest.mark.parametrize("words", [[], ["tall"]])
def test_fine_tuning_learns_with_words_and_without(words, rows, device):
    rated, ratings = rows["identity"] > "d", pd.DataFrame({"tall": [1.0, np.nan]}, ["e", "f"])
    recipe = Recipe(epochs=4, batch=16, rate=1e-2, optimiser="adamw", shift=0.04, choose_epoch=False)
    options = {"size": (64, 32), "epoch_size": 128, "recipe": recipe, "hardware": choose_hardware(device)}
    taught = ours.labelled(rows[~rated], rows[rated], ratings[words])
    history = ours.fine_tune(Trunk("test_resnet", pretrained=False), *taught, **options).history
    assert history["training loss"].iloc[-1] < 0.7 * history["training loss"].iloc[0]
    assert Effort.of(history).samples == 512


def test_a_model_is_underfitted_by_the_loss_of_the_epoch_that_was_kept():
    history = pd.DataFrame({"training loss": [0.6, 0.3], "samples": 10, "seconds": 30.0, "chosen": [True, False]})
    early, late = (
        Effort.of(history.assign(chosen=kept), people=5, guessing=1) for kept in ([True, False], [False, True])
    )
    assert early.underfitted and not late.underfitted
    assert (late + early).cells() == {"people": "5", "samples seen": "40", "minutes": "2.0", "caution": "underfitted"}


def test_the_network_of_release_0_3_keeps_its_stripes_stride_and_mirror(pictures, tmp_path):
    crops, hardware = pictures()[0], choose_hardware("cpu", amp=False)
    trunk = StripedTrunk("resnet18", stripes=4, last_stride=1, pretrained=False)
    assert trunk.net.forward_features(torch.zeros(1, 3, 128, 64)).shape[2:] == (8, 4)
    model = BodyNet(trunk, list("abcd"), words=2, neck=True, mirror=True)
    save_model(model, tmp_path / "model.safetensors", size=(32, 24))
    vectors = embed(model, crops, hardware)
    np.testing.assert_array_equal(embed(load_model(tmp_path), crops, hardware), vectors)
    np.testing.assert_allclose(embed(model, crops[:, :, ::-1].copy(), hardware), vectors, atol=1e-3)
