"""A researcher's own model and loss: trained, tested, saved, and never stale."""

import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from pytorch_metric_learning import losses
from torch import nn

from bodylib import IdentityNet, Trunk, embed_files, evaluate_model, load_model, read_manifest, save_model, train_model
from bodylib.cache.store import cache_folder
from bodylib.cli import main
from bodylib.errors import InputError

CARD = """protocols:
  changed: {gallery: image, probe: image, exclude: [outfit]}
  general: {gallery: image, probe: image}
"""
SIZE = (32, 16)


class Mine(nn.Module):
    """It flattens with `view`, which fails on tensors that are laid out channels last."""

    def __init__(self, units=8):
        super().__init__()
        torch.manual_seed(0)
        self.backbone, self.head = nn.Conv2d(3, 4, 8, stride=8), nn.Sequential(nn.Dropout(0.1), nn.Linear(32, units))

    def forward(self, pictures):
        assert pictures.min() >= 0 and 0.1 < pictures.max() <= 1
        return self.head(self.backbone(pictures - 0.4).view(len(pictures), -1))


@pytest.fixture
def manifest(tmp_path):
    """Six people train and four are tested, each in a colour of their own."""
    rows, rng = [], np.random.default_rng(0)
    for person, outfit, shot in product(range(10), "ab", range(3)):
        path, colour = f"{person}-{outfit}{shot}.png", np.random.default_rng(person).integers(0, 150, 3)
        pixels = colour + rng.integers(0, 50) + rng.integers(0, 50, (*SIZE, 3))
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / path)
        split = "train" if person < 6 else "gallery" if shot == 0 else "probe"
        rows.append({"path": path, "identity": f"p{person}", "outfit": outfit, "split": split})
    pd.DataFrame(rows).to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "people.yml").write_text(CARD)
    return read_manifest(tmp_path / "people.csv")


LOSSES = {
    "default": lambda: None,
    "cross entropy": nn.CrossEntropyLoss,
    "triplet": losses.TripletMarginLoss,
    "arcface": lambda: losses.ArcFaceLoss(6, 8),
}


@pytest.mark.parametrize("kind", LOSSES)
def test_any_module_learns_with_any_loss(kind, manifest, device, tmp_path):
    model, loss, history = Mine(), LOSSES[kind](), tmp_path / "history.csv"
    before = [weight.detach().clone() for weight in (loss.parameters() if loss else [])]
    options = {"size": SIZE, "epochs": 20, "batch": 12, "rate": 1e-2, "device": device}
    assert train_model(model, manifest, loss=loss, history=history, **options) is model
    curve = pd.read_csv(history)["training loss"]
    assert len(curve) == 20 and curve.tail(5).mean() < 0.9 * curve.head(2).mean()
    assert len(before) == (kind == "arcface")
    assert not any(old.equal(new) for old, new in zip(before, loss.parameters() if loss else [], strict=True))
    scores = evaluate_model(model, manifest, device=device)["changed"]
    assert scores.value("mAP") > 1.3 * scores.evaluation.chance("mAP")


def test_a_loss_gets_further_columns_and_an_outfit_belongs_to_its_person(manifest):
    seen = set()

    def loss(embeddings, people, *, outfit, site):
        seen.update(zip(people.tolist(), outfit.tolist(), site.tolist(), strict=True))
        return embeddings.square().mean()

    manifest["site"] = manifest["outfit"]
    train_model(Mine(), manifest, loss=loss, size=SIZE, epochs=3, columns=["outfit", "site"], device="cpu")
    assert seen == {(person, 2 * person + own, own) for person in range(6) for own in range(2)}
    with pytest.raises(InputError, match="row 1: site is empty"):
        manifest.loc[1, "site"] = None
        train_model(Mine(), manifest, loss=loss, size=SIZE, columns=["site"])


def test_mistakes_are_named(manifest):
    for options, message in [({"size": SIZE, "epocs": 1}, "no setting epocs"), ({}, "Give the size")]:
        with pytest.raises(InputError, match=message):
            train_model(Mine(), manifest, **options)
    with pytest.raises(InputError, match=r"\(batch, units\). This one gives \(2, 3, 32, 16\)"):
        train_model(nn.Identity(), manifest, size=SIZE)


def test_one_seed_gives_one_model_and_its_weights_load_back_into_its_module(manifest, tmp_path):
    model, again = (train_model(Mine(), manifest, size=SIZE, epochs=2, device="cpu") for _ in range(2))
    torch.testing.assert_close(model.state_dict(), again.state_dict(), rtol=0, atol=0)
    assert not list(cache_folder().glob("*model*/*"))  # what can never be used again is not kept
    save_model(model, path := tmp_path / "mine.safetensors")
    files = list(manifest["path"][:3])
    np.testing.assert_array_equal(embed_files(load_model(path, into=Mine()), files), embed_files(model, files))
    with pytest.raises(InputError, match="your own Mine"):
        load_model(path)
    with pytest.raises(InputError, match="do not fit"):
        load_model(path, into=Mine(units=5))


def helper(features):
    return features


class Wrapped(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = Trunk("test_resnet", pretrained=False)
        self.features = self.inner.features

    def forward(self, pictures):
        return helper(self.inner(pictures))


@pytest.mark.parametrize("edit", ["helper", "our method", "torch's method", "instance", "hook", "attribute"])
def test_no_edit_returns_the_old_embeddings(edit, manifest, monkeypatch):
    model = IdentityNet(Wrapped() if edit == "helper" else Trunk("test_resnet", pretrained=False), ["a"])
    before = evaluate_model(model, manifest, size=SIZE)["general"].matrix
    match edit:
        case "helper":
            monkeypatch.setitem(globals(), "helper", lambda features: -features)
        case "our method":
            monkeypatch.setattr(Trunk, "forward", lambda self, pictures: -self.net(pictures))
        case "torch's method":
            monkeypatch.setattr(nn.PReLU, "forward", lambda self, values: values.abs())
        case "instance":
            model.encoder.forward = lambda features: features
        case "hook":
            model.trunk.register_forward_hook(lambda *given: -given[-1])
        case "attribute":
            model.trunk.net.bn1.eps = 10.0
    assert not np.array_equal(evaluate_model(model, manifest, size=SIZE)["general"].matrix, before)


def test_embeddings_are_scored_under_every_protocol_and_no_file_is_opened(manifest):
    """Each picture is most like its own outfit, and next like the next person."""
    tested = manifest[manifest["split"] != "train"].assign(path=lambda rows: rows["path"] + ".gone")
    people, outfits = (pd.factorize(key)[0] for key in (tested["identity"], tested["identity"] + tested["outfit"]))
    vectors = np.hstack(
        [3 * np.eye(8)[outfits], np.eye(4)[np.where(tested["split"] == "probe", (people + 1) % 4, people)]]
    )
    found = evaluate_model(vectors, tested)
    assert {name: scores.value("rank-1") for name, scores in found.items()} == {"changed": 0, "general": 1}
    with pytest.raises(InputError, match="each of the manifest's 60 rows"):
        evaluate_model(vectors, manifest)


def test_a_model_and_its_embeddings_give_the_same_scores(manifest):
    by_model = evaluate_model(Mine(), manifest, size=SIZE, amp=False)
    by_vectors = evaluate_model(embed_files(Mine(), manifest["path"], size=SIZE, amp=False), manifest)
    for name in ("changed", "general"):
        np.testing.assert_allclose(by_model[name].matrix, by_vectors[name].matrix, atol=1e-5)
        assert list(by_model[name].probes) == list(by_vectors[name].probes)


def test_a_model_is_never_tested_on_what_it_was_trained_on(manifest, tmp_path):
    save_model(train_model(Mine(), manifest, size=SIZE, epochs=1), tmp_path / "mine.safetensors")
    everyone = manifest.drop(columns="split")
    with pytest.raises(InputError, match="trained on test pictures"), pytest.warns(UserWarning, match="no split"):
        evaluate_model(load_model(tmp_path / "mine.safetensors", into=Mine()), everyone, test_share=1)


def test_the_command_reports_every_protocol_of_every_kind_of_model(manifest, network, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_model(network(), "saved.safetensors", size=SIZE)
    np.save("vectors.npy", np.random.default_rng(0).normal(size=(len(manifest), 4)))
    models = ["saved.safetensors", "vectors.npy", "timm:resnet18.a1_in1k"]
    main(["test", *models, "--data", "people.csv", "--size", "32", "16", "--resamples", "20", "--out", "out"])
    results = pd.read_csv("out/results.csv").query("metric == 'mAP'").set_index(["model", "protocol"])["value"]
    assert len(results) == 6
    for name, model in {"saved": load_model(models[0]), models[2]: load_model(models[2], size=SIZE)}.items():
        expected = {protocol: scores.value("mAP") for protocol, scores in evaluate_model(model, manifest).items()}
        assert results[name].to_dict() == pytest.approx(expected)
    for text in (Path("out/index.html").read_text(encoding="utf-8"), capsys.readouterr().out):
        assert "protocol changed" in text and "protocol general" in text and "exclude=outfit" in text
        assert "outfit: 0 (passed)" in text and "outfit: 16 (of 16 probes" in text


def test_the_core_needs_no_jupyter_video_or_body_model(manifest, tmp_path):
    script = """if True:
        import sys, torch, bodylib
        model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(96, 4))
        bodylib.evaluate_model(bodylib.train_model(model, "people.csv", size=(8, 4), epochs=1), "people.csv")
        assert not {"IPython", "anny", "av", "papermill"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
