"""The describer that ships, on its real backbone."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from torch import nn

from bodylib import InputError, Network, Trunk, choose_hardware, describe, save_model
from bodylib.cli import main
from bodylib.cohort import OPINION_WORDS
from bodylib.data import join_manifests
from bodylib.describing import Describer, fit_describer, rendered_people
from bodylib.describing.describer import SHIPPED
from bodylib.describing.image_text import REVISIONS
from bodylib.files import PACKAGE
from bodylib.papers.somatotype.networks import Siamese
from bodylib.workflows.searching import rank_gallery


def test_the_head_is_small_has_no_opinions_and_its_card_names_its_words():
    head = Describer.load()
    assert SHIPPED.stat().st_size < 5e6 and not set(OPINION_WORDS) & set(head.weights)
    card = " ".join((PACKAGE.parent / "docs/reference/methods.md").read_text(encoding="utf-8").split())
    assert ", ".join(head.trusted) in card and head.model in REVISIONS


def test_it_tells_heavy_from_slight_and_goes_on_past_bad_files(tmp_path):
    rows, truth = rendered_people(10, outfits=1, seed=99, workers=1)
    (tmp_path / "torn.jpg").write_text("not a picture")
    (tmp_path / "torn.mp4").write_text("not a video")
    files = [tmp_path / "torn.jpg", *rows["path"], tmp_path / "absent.png", tmp_path / "torn.mp4"]
    with pytest.warns(UserWarning) as caught:
        table = describe(files, device="cpu")
    assert list(table.index) == list(map(str, files)) and list(table) == list(Describer.load().trusted)
    assert table.isna().any(axis=1).tolist() == [True, *[False] * 10, True, True]
    assert all(name in " ".join(str(one.message) for one in caught) for name in ("torn.jpg", "absent.png", "torn.mp4"))
    assert np.corrcoef(table["heavyset"][1:11], truth.loc[rows["identity"], "heavyset"])[0, 1] > 0.6

    with pytest.raises(SystemExit, match="1 of 2 files"):
        main(["describe", *map(str, files[:2]), "--words", "Heavyset", "-o", str(tmp_path / "words.csv")])
    assert pd.read_csv(tmp_path / "words.csv")["heavyset"][1] == pytest.approx(table["heavyset"].iloc[1], abs=0.1)


def test_words_come_in_the_order_asked_for():
    head = Describer.load()
    backwards = list(head.weights)[::-1]
    np.testing.assert_array_equal(head.layer(backwards).weight.detach().T, head.weights[backwards])


def test_an_opinion_word_is_refused():
    with pytest.raises(InputError, match="lacks sexy"):
        describe(["a.png"], words=["sexy"])


def test_the_band_that_a_model_reads_is_the_one_whose_loss_costs_most(write_people):
    class Shoes(Network):
        size = (32, 16)

        def forward(self, pictures):
            return pictures[:, :, -5:].flatten(1)

    manifest = write_people({"identity": ["a", "b"]})
    Image.new("RGB", (16, 32), "red").save(manifest.parent / "people/1.png")  # far from the grey that paints it out
    rows = join_manifests([manifest])
    found = rank_gallery(Shoes(nn.Identity()), rows[1:], rows, choose_hardware("cpu", amp=False)).iloc[0]
    assert (found["identity"], found["score"]) == ("b", pytest.approx(1)) and found["feet"] > 0.3
    assert found[["head", "torso", "legs"]].tolist() == [0, 0, 0]


def test_fitting_goes_from_least_squares_to_the_text_direction(tmp_path):
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)))
    truth, directions = pd.DataFrame({"big": 3 * features[0] - features[1] + 5}), pd.DataFrame({"big": [0.1, 0]})
    loose, tight = (fit_describer(features, truth, directions, ridge=ridge) for ridge in (1e-6, 1e12))
    assert tight.weights["big"].tolist() == pytest.approx([3, 0], abs=0.1)
    loose.save(tmp_path / "head.safetensors")
    np.testing.assert_allclose(Describer.load(tmp_path / "head.safetensors")(features), truth, atol=1e-4)


@pytest.mark.parametrize("pairwise", [False, True])
def test_search_ranks_a_gallery_once_and_leaves_out_the_probe(pairwise, tmp_path, draw, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(["ann", "<b>o"]):
        draw(tmp_path / "people" / name / "1.png", number)
    probe = shutil.copy("people/<b>o/1.png", "probe.png")
    shutil.copy(probe, "people/<b>o/copy.png")
    near = np.array(Image.open(probe))
    near[0, 0] ^= 1
    Image.fromarray(near).save("people/<b>o/1.png")
    model = Siamese(size=(65, 65)) if pairwise else Network(Trunk("test_resnet", pretrained=False))
    save_model(model, "model.safetensors", size=(65, 65))

    main(["search", "model.safetensors", probe, "people", "--top", "1"])
    page = (tmp_path / "reports" / "search-probe-1.html").read_text(encoding="utf-8")
    assert "weak evidence" in page and "weak evidence" in capsys.readouterr().out and "among 2 entries" in page
    assert "<b>&lt;b&gt;o</b>" in page and "ann" not in page and "<img" not in page and str(tmp_path) not in page
    agreed = re.findall(r"<td>([a-z, ]+)</td><td></td>", page)[0]
    assert set(agreed.split(", ")) == set(Describer.load().trusted)

    draw(tmp_path / "probe.png", 0)
    main(["search", "model.safetensors", probe, "people", "--top", "1", "--show-pictures"])
    assert (tmp_path / "reports" / "search-probe-2.html").read_text(encoding="utf-8").count("<img") == 2
    assert len(list((tmp_path / "cache").glob("_write_embeddings-*/"))) == 1
