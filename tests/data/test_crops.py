import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib.data.crops import PADDING, fit_into
from bodylib.errors import InputError
from bodylib.study.stages import load_crops

RED = (255, 0, 0)


def test_a_square_is_padded_and_not_stretched():
    crop = fit_into(Image.new("RGB", (50, 50), RED), (32, 16))
    assert (crop[8:24] == RED).all() and (crop[:8] == PADDING).all() and (crop[24:] == PADDING).all()


@pytest.mark.parametrize("size", [(1, 900), (900, 1), (1, 1)])
def test_any_shape_fits(size):
    assert fit_into(Image.new("RGB", size), (32, 16)).shape == (32, 16, 3)


def test_a_box_is_cut_out(tmp_path):
    scene = Image.new("RGB", (100, 60))
    scene.paste(RED, (90, 10, 100, 30))
    scene.save(tmp_path / "scene.png")
    rows = pd.DataFrame({"path": [str(tmp_path / "scene.png")], "x": 90, "y": 10, "width": 25, "height": 20})
    assert (load_crops(rows, (32, 16)) == RED).all()
    with pytest.raises(InputError, match="scene.png: the box lies outside"):
        load_crops(rows.assign(x=100), (32, 16))


def test_crops_are_decoded_once_and_again_when_a_picture_changes(tmp_path):
    rows = pd.DataFrame({"path": [str(tmp_path / "a.bmp")]})
    Image.new("RGB", (16, 32), RED).save(tmp_path / "a.bmp")
    first = load_crops(rows, (32, 16))
    assert isinstance(first, np.memmap) and first.dtype == np.uint8
    assert load_crops(rows, (32, 16)).filename == first.filename
    Image.new("RGB", (16, 32)).save(tmp_path / "a.bmp")
    assert not load_crops(rows, (32, 16)).any()
