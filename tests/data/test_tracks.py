import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib.video.tracks import COLOURS, SIGHTING, describe, follow


def walk(who, frames, x=0, speed=2, height=100, **more):
    frames = np.array(frames)
    box = {"x": x + speed * frames, "y": 0, "width": height / 3, "height": height}
    return pd.DataFrame({"who": who, "frame": frames, **box, **more})


def chosen(*walks, spacing=6):
    track = follow(pd.concat(walks, ignore_index=True), spacing=spacing)
    return None if track is None else track["who"].value_counts().to_dict()


def dressed(level):
    return dict.fromkeys(COLOURS, level)


ALL = range(0, 120, 6)


def test_one_person_is_followed_through_a_missed_look():
    assert chosen(walk("a", [0, 6, 18, 24])) == {"a": 4}
    assert chosen(walk("a", [0])) == {"a": 1}


def test_sightings_far_apart_in_time_or_place_are_not_one_person():
    assert chosen(walk("a", [0], speed=0), walk("b", [200], speed=0)) is None
    assert chosen(walk("a", [0], speed=0), walk("b", [200], x=500, speed=0), spacing=200) is None
    assert chosen(walk("a", [0, 30, 60]), spacing=30) == {"a": 3}


def test_a_distant_bystander_or_a_brief_passer_by_is_left_out():
    assert chosen(walk("b", ALL, x=120, speed=0, height=40), walk("a", ALL)) == {"a": 20}
    assert chosen(walk("a", ALL), walk("b", [30, 36, 42], x=400)) == {"a": 20}


@pytest.mark.parametrize(
    "walks",
    [
        pytest.param([walk("a", ALL), walk("b", ALL, x=200)], id="side by side"),
        pytest.param([walk("a", ALL), walk("b", ALL, x=240, speed=-2)], id="crossing"),
        pytest.param([walk("a", ALL[:8], speed=0), walk("b", ALL[12:], speed=0)], id="one after another"),
        pytest.param([walk("a", ALL[:10]), walk("b", ALL[10:], x=300)], id="a jump"),
        pytest.param([walk("a", ALL[:10], **dressed(30)), walk("b", ALL[10:], **dressed(150))], id="other clothes"),
        pytest.param([walk("a", ALL, height=30), walk("b", [30, 36], x=500, height=400)], id="close to the camera"),
        pytest.param([walk("a", ALL, track="1"), walk("b", ALL, track="2")], id="two given tracks"),
    ],
)
def test_unclear_clips(walks):
    assert chosen(*walks) is None


def test_cut_off_frames_are_dropped_and_hide_no_change_of_person():
    assert chosen(walk("a", ALL, cut=[1] * 5 + [0] * 15)) == {"a": 15}
    leaving, entering = walk("a", ALL[:10], cut=[0] * 8 + [1] * 2), walk("b", ALL[10:], cut=[1] * 2 + [0] * 8)
    assert chosen(leaving.assign(**dressed(30)), entering.assign(**dressed(150))) is None


def test_a_bystander_never_stands_in_for_someone_cut_off():
    assert chosen(walk("a", ALL, height=300, cut=1), walk("b", ALL, x=600, cut=0)) == {}


def test_a_given_track_is_trusted_across_gaps():
    assert chosen(walk("a", [0, 1, 500], track="1"), spacing=1) == {"a": 3}


def test_people_who_cross_at_random_never_blend():
    rng = np.random.default_rng(0)
    outcomes = []
    for start, x, speed in zip(rng.integers(0, 16, 60), rng.uniform(-90, 90, 60), rng.uniform(-8, 8, 60), strict=True):
        passer = walk("b", ALL[start : start + 4], x=x + (2 - speed) * ALL[start], speed=speed)
        outcomes.append(chosen(walk("a", ALL), passer))
    assert all(found is None or list(found) == ["a"] for found in outcomes)
    assert None in outcomes and {"a": 20} in outcomes


def test_what_the_edge_cuts_off():
    whole = [[300, 20, 130, 370], [397, 1, 156, 383]]  # the second's hair touches the top
    cut = [[0, 20, 130, 370], [640, 20, 128, 370], [300, 60, 160, 368], [110, 0, 225, 144], [300, 0, 100, 230]]
    found = pd.DataFrame(describe(Image.new("RGB", (768, 432), (9, 8, 7)), np.array(whole + cut)), columns=SIGHTING)
    assert list(found["cut"]) == [0] * 2 + [1] * 5
    assert list(found.loc[0, COLOURS]) == [9, 8, 7] * 3
