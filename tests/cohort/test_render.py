import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from bodylib.cohort import render_cohort, render_grid
from bodylib.errors import InputError

NOBODY = {"rated_people": 0, "train_people": 0, "test_people": 0, "distractors": 0, "unmated": 0}


def pictures(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*/*")}


def conditions(rows):
    return np.where(rows.platform == "uav", 3, np.digitize(rows.distance_m, [100, 370]))


def test_groups_are_disjoint_in_name_and_in_body(cohort, identity):
    rated, train = pd.read_csv(cohort / "rated.csv"), identity.split == "train"
    groups = [set(rated.identity), set(identity.identity[train]), set(identity.identity[~train])]
    assert [len(group) for group in groups] == [80, 40, 8] and len(set.union(*groups)) == 128
    assert len(pd.read_csv(cohort / "measurements.csv", index_col="identity").drop_duplicates()) == 128


def test_each_probe_is_a_clip_in_an_outfit_of_its_own(identity):
    gallery, probes = identity[identity.split == "gallery"], identity[identity.split == "probe"]
    assert (gallery.groupby("identity").outfit.nunique() == 1).all() and (conditions(gallery) == 0).all()
    assert gallery.merge(probes, on=["identity", "outfit"]).empty
    assert (probes.groupby(["identity", "outfit"])["clip"].nunique() == 1).all()
    assert set(probes.groupby("clip").frame.agg(tuple)) == {(0, 6, 12)}
    assert all(set(conditions(rows)) == {0, 1, 2, 3} for _, rows in probes.groupby("identity"))


def test_distractors_have_no_probes_and_the_unmated_no_gallery(identity):
    gallery, probes = (set(identity.identity[identity.split == split]) for split in ("gallery", "probe"))
    assert gallery - probes == set(identity.identity[identity.distractor])
    assert (len(gallery & probes), len(gallery - probes), len(probes - gallery)) == (4, 2, 2)


def test_training_people_have_six_outfits_and_even_conditions(identity):
    clips = identity[identity.split == "train"].dropna(subset="clip")
    assert (clips.groupby("identity").outfit.nunique() == 6).all()
    assert (pd.crosstab(clips.sex, conditions(clips)) == 30).all(axis=None)


def test_cards(cohort):
    card = {"dataset": "cohort", "synthetic": True}
    assert yaml.safe_load((cohort / "rated.yml").read_text()) == card
    protocols = {"changed-clothes": {"gallery": "person", "probe": "clip"}}
    assert yaml.safe_load((cohort / "identity.yml").read_text()) == card | {"protocols": protocols}


def test_pixels_depend_on_the_seed_but_not_on_workers_or_other_people(tmp_path):
    small = NOBODY | {"height": 32, "rated_people": 2, "rated_outfits": 2, "test_people": 1, "test_frames": 2}
    runs = {
        "one": {"workers": 1},
        "two": {"workers": 2},
        "more": {"workers": 1, "rated_people": 3, "train_people": 1},
        "reseeded": {"workers": 1, "seed": 1},
    }
    for name, settings in runs.items():
        render_cohort(tmp_path / name, **small | settings)
    one, two, more, reseeded = (pictures(tmp_path / name) for name in runs)
    assert one and one == two and one.items() < more.items()
    assert not one.items() & reseeded.items()
    assert (tmp_path / "more/ratings.csv").read_text().startswith((tmp_path / "one/ratings.csv").read_text())


@pytest.mark.parametrize(
    ("group", "tables"), [("rated_people", {"rated", "ratings", "raters"}), ("train_people", {"identity"})]
)
def test_an_empty_group_writes_no_files(tmp_path, group, tables):
    render_cohort(tmp_path, height=32, **NOBODY | {group: 1})
    assert {path.stem for path in tmp_path.glob("*.*")} == tables | {"measurements"}


def test_the_grid_has_everyone_in_every_garment_and_pose(tmp_path):
    render_grid(tmp_path, height=32, people=2, outfits=3, poses=6, workers=1)
    grid = pd.read_csv(tmp_path / "grid.csv")
    assert len(grid.drop_duplicates(["identity", "garment", "pose"])) == len(grid) == 36
    assert grid.view.value_counts().to_dict() == {"front": 12, "side": 12, "back": 12}
    assert (grid.groupby("pose").view.nunique() == 1).all()
    assert {path.as_posix() for path in pictures(tmp_path)} == {*grid.path, *grid["mask"]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"height": 65}, "even"),
        ({"rated_people": -1}, "rated_people"),
        ({"test_frames": 2.5}, "test_frames"),
        ({"workers": 0}, "workers"),
        ({"rated_stills": 0}, "rated_stills"),
        ({"probe_clips": 0}, "probe_clips"),
        ({"gallery_stills": 0, "gallery_clips": 0}, "gallery"),
        (NOBODY, "nobody"),
    ],
)
def test_bad_settings_are_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        render_cohort(tmp_path, **settings)


def test_importing_loads_no_body_model():
    code = "import sys, bodylib.cohort; assert not {'anny', 'warp', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
