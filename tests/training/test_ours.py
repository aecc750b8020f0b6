import numpy as np
import pandas as pd
import pytest
import torch

from bodylib import load_model
from bodylib.errors import InputError
from bodylib.models.backbone import Trunk
from bodylib.models.saving import save_model
from bodylib.papers.ours.network import BodyNet, StripedTrunk, Whitening
from bodylib.papers.ours.training import IDEAS, lessons, train_ours, usual_ideas
from bodylib.training.augment import GREY, erase, move, recolour
from bodylib.training.batches import person_batches
from bodylib.training.embedding import embed
from bodylib.training.hardware import choose_hardware
from bodylib.training.losses import triplet_loss
from bodylib.training.recipe import Recipe


def draws(count, columns):
    return torch.rand(count, columns, generator=torch.Generator().manual_seed(0))


def test_a_shift_is_as_many_pixels_across_as_down():
    picture = torch.zeros(1, 3, 40, 20)
    picture[..., 20, 10] = 1
    moved = move(picture, torch.tensor([[0.9, 0.5, 0.0, 1.0]]), degrees=0, shift=0.1)
    assert (moved[0, 0] > 0.99).nonzero().tolist() == [[16, 14]]


def test_recolouring_changes_colours_and_keeps_edges():
    pictures = torch.full((200, 3, 4, 4), 90 / 255)
    pictures[:, 0, :2] = 200 / 255
    changed = recolour(pictures, draws(200, 10), share=0.8)
    assert (changed != pictures).flatten(1).any(1).float().mean() == pytest.approx(0.8, abs=0.06)
    edged = (changed[:, :, 0, 0] - changed[:, :, 2, 0]) > 90 / 255
    assert (edged.sum(1) == 1).all() and edged.sum(0).min() > 35  # the edge stays in one channel, which may be any


def test_erasing_covers_one_box_of_the_stated_size():
    covered = (erase(torch.zeros(200, 3, 100, 60), draws(200, 5), share=0.5) == GREY)[:, 0]
    heights, widths = covered.any(2).sum(1), covered.any(1).sum(1)
    assert (covered.sum((1, 2)) == heights * widths).all()
    assert (heights > 0).float().mean() == pytest.approx(0.5, abs=0.08)
    assert 15 <= heights[heights > 0].min() < 20 and 65 < heights.max() <= 70 and widths.max() <= 42


def test_batches_are_runs_of_one_person_and_leave_no_picture_out():
    people = np.repeat(np.arange(6), [1, 3, 4, 5, 8, 11])  # 40 places, in runs of four
    batches = person_batches(people[:, None], 10, torch.Generator().manual_seed(0), each=4, pictures=75)
    assert [len(batch) for batch in batches] == [8] * 10
    runs = people[torch.cat(batches)].reshape(-1, 4)
    assert (runs == runs[:, :1]).all() and set(torch.cat(batches)[:40].tolist()) == set(range(32))


def test_the_triplet_loss_is_its_slow_twin():
    units, people = torch.nn.functional.normalize(draws(7, 5) - 0.5), torch.tensor([0, 0, 0, 1, 1, 2, 2])
    cosines, terms = (units @ units.T).double().numpy(), []
    for a in range(7):
        pairs = [(p, n) for p in range(7) for n in range(7) if p != a and people[p] == people[a] != people[n]]
        terms.append(np.log1p(sum(np.exp(16 * (cosines[a, n] - cosines[a, p])) for p, n in pairs)))
    assert triplet_loss(units, people).item() == pytest.approx(np.mean(terms), rel=1e-5)
    assert triplet_loss(units, torch.arange(7)) == triplet_loss(units, torch.zeros(7)) == 0


def test_whitening_shrinks_what_varies_within_a_person():
    rng, people = np.random.default_rng(0), np.arange(4000) % 20
    vectors = (rng.normal(size=(20, 3))[people] + rng.normal(size=(4000, 3)) * [10, 1, 0.5]).astype(np.float32)
    whitened = pd.DataFrame(Whitening.fitted(vectors, people, caution=1e-5).of(vectors))
    np.testing.assert_allclose((whitened - whitened.groupby(people).transform("mean")).cov(), np.eye(3), atol=0.01)
    line = Whitening.fitted(vectors, people, caution=1e-5, keep=1).of(vectors)
    assert np.linalg.matrix_rank(line, rtol=1e-4) == 1
    assert line.var(0).sum() == pytest.approx(np.linalg.eigvalsh(whitened.cov()).max(), rel=0.01)
    np.testing.assert_array_equal(Whitening.fitted(vectors, np.arange(4000), caution=1).of(vectors), vectors)


def test_the_default_ideas_never_guess_whether_clothes_change():
    rows, resnet = pd.DataFrame({"identity": list("aabb")}), Trunk("test_resnet", pretrained=False)
    assert usual_ideas(rows.assign(session=list("1212")), resnet, pictures=10**6) == []
    assert "words" in usual_ideas(rows.assign(outfit=list("1212")), resnet, pictures=10**6)
    assert "stride" in usual_ideas(rows.assign(outfit="1"), resnet, pictures=10**6)
    assert "stride" not in usual_ideas(rows.assign(outfit="1"), Trunk("test_vit", pretrained=False), pictures=10**6)


def test_a_rated_person_is_never_the_training_person_of_the_same_name():
    rows, rated = pd.DataFrame({"identity": ["a", "b", "a"]}), pd.DataFrame({"identity": ["b", "a"]})
    ratings = pd.DataFrame({"tall": [0.5, -1.0]}, ["a", "b"])
    expected = [[0, np.nan], [1, np.nan], [0, np.nan], [3, -1], [2, 0.5]]
    np.testing.assert_array_equal(lessons(["words"], rows, rated, ratings)[1], expected)
    assert [lessons(ideas, rows, rated, ratings)[1].shape for ideas in (["rated"], [])] == [(5, 1), (3, 1)]
    with pytest.raises(InputError, match="Unknown ideas: word"):
        lessons(["word"], rows, rated, ratings)


@pytest.mark.parametrize("ideas", [[], [idea for idea in IDEAS if idea != "recolour"]])
def test_it_learns_with_no_ideas_and_with_all(ideas, device, draw, tmp_path):
    rows = pd.DataFrame({"path": [str(tmp_path / f"{n}.png") for n in range(32)], "identity": list("abcd") * 8})
    for number, path in enumerate(rows["path"]):
        draw(tmp_path / path, number % 4)
    rated = rows["identity"] > "b"
    taught = lessons(ideas, rows[~rated], rows[rated], pd.DataFrame({"tall": [1.0, np.nan]}, ["c", "d"]))
    recipe = Recipe(epochs=4, batch=16, rate=1e-2, optimiser="adamw", layers=None, shift=0.04, choose_epoch=False)
    options = {"size": (64, 32), "pictures": 512, "recipe": recipe, "hardware": choose_hardware(device)}
    losses = train_ours(ideas, *taught, start=Trunk("test_resnet", pretrained=False), **options).history[
        "training loss"
    ]
    assert losses.iloc[-1] < 0.7 * losses.iloc[0]


def test_a_saved_model_keeps_its_stripes_stride_mirror_and_whitening(pictures, tmp_path):
    (crops, people), hardware = pictures(), choose_hardware("cpu", amp=False)
    trunk = StripedTrunk("resnet18", stripes=4, last_stride=1, pretrained=False)
    assert trunk.net.forward_features(torch.zeros(1, 3, 128, 64)).shape[2:] == (8, 4)
    model = BodyNet(trunk, list("abcd"), words=2, mirror=True)
    model.encoder[-1] = Whitening.fitted(embed(model, crops, hardware), people, caution=1)
    save_model(model, tmp_path / "model.safetensors", size=(32, 24))
    vectors = embed(model, crops, hardware)
    np.testing.assert_array_equal(embed(load_model(tmp_path), crops, hardware), vectors)
    np.testing.assert_allclose(embed(model, crops[:, :, ::-1].copy(), hardware), vectors, atol=1e-3)
