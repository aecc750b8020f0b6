from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib.cohort import REALISM, render_cohort
from bodylib.cohort.outfits import draw_outfit
from bodylib.cohort.realism import realism_streams
from bodylib.cohort.streams import stream
from bodylib.cohort.textures import pink_noise
from bodylib.cohort.wardrobe import add_realism
from bodylib.errors import InputError

SMALL = {"rated_people": 2, "rated_stills": 1, "train_people": 0, "test_people": 0, "distractors": 0, "unmated": 0}


@pytest.fixture(scope="module")
def renders(tmp_path_factory):
    """A folder of twelve pictures for each setting alone, for none and for all."""
    root = tmp_path_factory.mktemp("realism")
    for name, realism in ({"none": (), "all": REALISM} | {name: [name] for name in REALISM}).items():
        render_cohort(root / name, height=64, workers=1, realism=realism, **SMALL)
    return root


def load(folder, column):
    return np.stack([Image.open(folder / path) for path in pd.read_csv(folder / "rated.csv")[column]]).astype(int)


def test_no_table_changes(renders):
    for table in ("rated.csv", "ratings.csv", "raters.csv", "measurements.csv"):
        assert (renders / "all" / table).read_bytes() == (renders / "none" / table).read_bytes()


@pytest.mark.parametrize("setting", ["coats", "bags", "hair", "occlusion"])
def test_some_outlines_change_and_the_other_pictures_are_untouched(renders, setting):
    def changed(column):
        return (load(renders / setting, column) != load(renders / "none", column)).reshape(12, -1).any(1)

    assert changed("mask").any() and not changed("path").all()


def test_a_mask_loses_what_is_hidden(renders):
    plain, hidden = (load(renders / name, "mask") > 0 for name in ("none", "occlusion"))
    change = abs(load(renders / "occlusion", "path") - load(renders / "none", "path")).mean(-1)
    assert not (hidden & ~plain).any() and hidden.any((1, 2)).all()
    assert change[plain & ~hidden].mean() > 10 * change[hidden].mean()


def test_boxes_are_loose_or_cut(renders):
    rows = (load(renders / "boxes", "mask") > 0).any(2)
    assert rows.shape == (12, 64) and rows.mean(1).min() < 0.8 and rows[:, -1].any()


def test_textures_repaint_person_and_background_but_keep_the_outline(renders):
    masks = load(renders / "none", "mask")
    change = abs(load(renders / "textures", "path") - load(renders / "none", "path")).mean(-1)
    assert (load(renders / "textures", "mask") == masks).all()
    assert change[masks > 0].mean() > 15 and change[masks == 0].mean() > 15


def test_a_setting_draws_the_same_beside_the_others():
    for number in range(10):
        plain = draw_outfit(stream(number))
        together = asdict(add_realism(plain, realism_streams(REALISM, number)))
        for setting, fields in {"coats": ["coat", "padding"], "bags": ["bag_size"], "hair": ["hair_size"]}.items():
            alone = asdict(add_realism(plain, realism_streams([setting], number)))
            assert all(alone[field] == together[field] for field in fields)


def test_pixels_depend_on_neither_workers_nor_the_order_of_names(renders, tmp_path):
    render_cohort(tmp_path, height=64, workers=2, realism=REALISM[::-1], **SMALL)
    assert (load(tmp_path, "path") == load(renders / "all", "path")).all()


def test_pink_noise_falls_as_one_over_frequency():
    amplitude = abs(np.fft.fft2([pink_noise(stream(i), 64) for i in range(20)])).mean(0)[0, 1:32]
    assert np.polyfit(np.log(np.arange(1, 32)), np.log(amplitude), 1)[0] == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize("realism", ["coats", "", ["coats", "hats"], None])
def test_bad_realism_is_refused(tmp_path, realism):
    with pytest.raises(InputError, match="coats, bags, hair, occlusion, boxes, textures"):
        render_cohort(tmp_path, realism=realism, **SMALL)
