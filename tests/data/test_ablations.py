import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib.data import fewer_recordings
from bodylib.data.crops import PADDING
from bodylib.errors import InputError
from bodylib.papers.controls import colour_histograms, painted, possible


@pytest.fixture
def people(tmp_path):
    """A thin person and a wide one, in red, from row 10 to row 60 of a green picture."""
    masks = np.zeros((2, 64, 32, 3), np.uint8)
    masks[0, 10:60, 14:18] = masks[1, 10:60, 8:24] = 255
    pictures = np.where(masks > 0, (250, 0, 0), (0, 250, 0)).astype(np.uint8)
    for column, arrays in {"path": pictures, "mask": masks, "faint": masks // 255}.items():
        for number, array in enumerate(arrays):
            Image.fromarray(array).save(tmp_path / f"{column}{number}.png")
    files = {column: [str(tmp_path / f"{column}{n}.png") for n in range(2)] for column in ("path", "mask", "faint")}
    return pd.DataFrame(files, index=[7, 3])


def opened(rows, column="path"):
    return np.stack([np.asarray(Image.open(path)) for path in rows[column]])


@pytest.mark.parametrize(("masked", "chin", "ankles"), [(True, 18, 50), (False, 11, 52)])
def test_head_body_and_feet_are_three_bands_that_make_up_the_picture(people, masked, chin, ankles):
    rows = people if masked else people.drop(columns="mask")
    for part, band in {"head only": (0, chin), "body only": (chin, ankles), "feet only": (ankles, 64)}.items():
        expected = np.full((2, 64, 32, 3), PADDING, np.uint8)
        expected[:, slice(*band)] = opened(people)[:, slice(*band)]
        np.testing.assert_array_equal(opened(painted(rows, part)), expected)


def test_a_box_is_cut_out_once(people):
    found = painted(people.assign(x=4, y=10, width=24, height=50), "body only")
    assert "x" not in found and list(found.index) == [7, 3]
    np.testing.assert_array_equal(opened(found)[:, 8:40], opened(people)[:, 18:50, 4:28])


def test_an_outline_has_shape_and_no_colour_whether_masks_reach_1_or_255(people):
    for rows in (people, people.assign(mask=people["faint"])):
        np.testing.assert_array_equal(
            opened(painted(rows, "outline only")), np.where(opened(people, "mask")[..., 0], 40, 215)
        )


def test_a_dataset_with_outlines_gives_its_own_and_one_with_neither_is_refused(people):
    drawn = people.rename(columns={"mask": "outline"})
    assert list(painted(drawn, "outline only")["path"]) == list(people["mask"])
    assert possible(drawn) == ["head only", "feet only", "body only", "outline only"]
    with pytest.raises(InputError, match="cannot be painted down to 'outline only'"):
        painted(people[["path"]], "outline only")


def test_a_background_shows_neither_the_person_nor_their_outline(people):
    thin, wide = opened(painted(people, "background only"))
    assert (thin == wide).all() and thin[..., 0].max() < 250 and (thin[:5] == (0, 250, 0)).all()


def test_a_changed_mask_is_painted_again(people):
    before = opened(painted(people, "outline only"))
    Image.open(people["mask"].iloc[1]).save(people["mask"].iloc[0])
    np.testing.assert_array_equal(opened(painted(people, "outline only")), before[[1, 1]])


def test_a_histogram_knows_colour_and_not_shape(people):
    thin, wide = colour_histograms(people, (64, 32))
    assert (thin == wide).all() and thin[7 * 64] == 1
    assert colour_histograms(people[["path"]], (64, 32))[0, 7 * 64] ** 2 == pytest.approx(200 / 2048)


def test_a_sample_keeps_recordings_whole_and_people_even():
    clips = [(person, f"{person}{n}") for person, count in {"a": 1, "b": 10, "c": 10}.items() for n in range(count)]
    rows = pd.DataFrame(clips * 3, columns=["identity", "recording"])
    for pictures, expected in {0: [3, 30, 30], 21: [3, 9, 9], 26: [3, 9, 9], 27: [3, 12, 12], 1: [3, 6, 6]}.items():
        found = fewer_recordings(rows, pictures, by=["identity"], least=2, seed=0)
        assert list(found.groupby("identity").size()) == expected and set(found["recording"].value_counts()) == {3}
