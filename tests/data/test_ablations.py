import numpy as np
import pytest

from bodylib.data.crops import PADDING
from bodylib.papers.controls.ablations import colour_histograms, write_ablated


@pytest.fixture
def people():
    """A thin person and a wide one, in red, from row 10 to row 60 of a green picture."""
    masks = np.zeros((2, 64, 32, 3), np.uint8)
    masks[0, 10:60, 14:18] = masks[1, 10:60, 8:24] = 255
    return np.where(masks > 0, (250, 0, 0), (0, 250, 0)).astype(np.uint8), masks


def ablated(folder, crops, masks, keep):
    write_ablated(folder, crops=crops, masks=masks, keep=keep)
    return np.load(folder / "crops.npy")


def test_the_head_goes_and_the_body_stays(people, tmp_path):
    crops, masks = people
    for given, chin in [(masks, 18), (None, 11)]:
        found = ablated(tmp_path, crops, given, "below the head")
        assert (found[:, :chin] == PADDING).all() and (found[:, chin:] == crops[:, chin:]).all()


def test_a_silhouette_has_shape_and_no_colour(people, tmp_path):
    crops, masks = people
    found = ablated(tmp_path, crops, masks, "silhouette")
    assert ((found < 128) == (masks > 0)).all() and (found == ablated(tmp_path, 255 - crops, masks, "silhouette")).all()


def test_a_background_shows_neither_the_person_nor_their_outline(people, tmp_path):
    thin, wide = ablated(tmp_path, *people, "background")
    assert (thin == wide).all() and thin[..., 0].max() < 250 and (thin[:, :5] == (0, 250, 0)).all()


def test_masks_of_zeros_and_ones_and_padded_ones_read_alike(people, tmp_path):
    crops, masks = people
    faint = masks // 255
    faint[:, :, :3] = PADDING
    assert (ablated(tmp_path, crops, faint, "silhouette") == ablated(tmp_path, crops, masks, "silhouette")).all()


def test_a_histogram_knows_colour_and_not_shape(people):
    thin, wide = colour_histograms(*people)
    assert (thin == wide).all() and thin[7 * 64] == 1
    assert colour_histograms(people[0], None)[0, 7 * 64] ** 2 == pytest.approx(200 / 2048)
