import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from bodylib.cohort import distance_table
from bodylib.cohort.optics import degrade, optics_at


def load(cohort, row):
    return np.asarray(Image.open(cohort / row.path)), np.asarray(Image.open(cohort / row.mask)) > 0


def histogram(picture, mask):
    return np.sqrt(np.histogramdd(picture[mask], bins=5, range=[(0, 256)] * 3)[0].ravel() / mask.sum())


def background(picture, mask):
    """Mean colour in eight bands, leaving out the person and their blurred edge."""
    outside = ~ndimage.binary_dilation(mask, iterations=2)[..., None]
    sums = (picture * outside).reshape(8, -1, 3).sum(1)
    return (sums / np.maximum(outside.reshape(8, -1, 1).sum(1), 1)).ravel()


def mate_rank(cohort, feature, probes, gallery):
    """Where the mate comes on average: 0 is first, 1 is last and 0.5 is chance."""
    vectors = [[feature(*load(cohort, row)) for row in rows.itertuples()] for rows in (probes, gallery)]
    ranks = (rankdata(cdist(*vectors), axis=1) - 1) / (len(gallery) - 1)
    return ranks[probes.identity.to_numpy()[:, None] == gallery.identity.to_numpy()].mean()


@pytest.fixture
def stills(identity):
    return identity[(identity.split == "train") & identity["clip"].isna()]


@pytest.mark.parametrize("feature", [histogram, background])
def test_colour_and_background_are_at_chance_across_outfits(cohort, stills, feature):
    first = stills.drop_duplicates(["identity", "outfit"])
    ranks = [mate_rank(cohort, feature, first[first.outfit == i], first[first.outfit == i + 1]) for i in range(5)]
    assert np.mean(ranks) == pytest.approx(0.5, abs=0.07)  # the standard error is 0.02


def test_colour_finds_people_within_an_outfit(cohort, stills):
    worn = stills[stills.outfit == 0]
    assert mate_rank(cohort, histogram, worn.iloc[::2], worn.iloc[1::2]) < 0.1


def test_background_finds_people_within_a_clip(cohort, identity):
    clips = identity[identity.split == "probe"].assign(identity=lambda rows: rows["clip"])
    assert mate_rank(cohort, background, clips[clips.frame == 0], clips[clips.frame == 6]) < 0.1


def test_the_outline_shows_bmi(cohort, stills):
    area = stills.assign(area=[load(cohort, row)[1].mean() for row in stills.itertuples()]).groupby("build").area.mean()
    assert area[["BMI under 23", "BMI 23-28", "BMI 28-33", "BMI 33 and over"]].is_monotonic_increasing


def test_people_are_framed_tightly_and_whole(cohort, stills):
    for row in stills.head(60).itertuples():
        picture, mask = load(cohort, row)
        assert picture.shape == (64, 32, 3)
        assert mask.any(1).mean() > 0.8 or mask.any(0).mean() > 0.8
        assert not mask[[0, -1]].all(0).any()


def test_detail_fades_with_distance():
    stripes = np.tile((np.arange(128) // 4 % 2)[:, None, None], (1, 64, 3)).astype(np.float32)
    contrast = [
        np.std(degrade(stripes, optics_at(distance, "ground"), np.random.default_rng(0), scale=70))
        for distance in (10, 100, 300, 600)
    ]
    assert contrast == sorted(contrast, reverse=True) and contrast[-1] < contrast[0] / 2


def test_the_distance_table_has_every_distance_rendered(identity):
    assert set(identity.distance_m) == set(distance_table().distance_m)
