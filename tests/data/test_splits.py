from itertools import product

import pandas as pd
import pytest

from bodylib.data.cards import Protocol
from bodylib.data.frames import every_nth_frame, spread_frames
from bodylib.data.splits import assign_splits, hold_out, split_people
from bodylib.errors import InputError


def people(count=24):
    rows = pd.DataFrame(
        product(range(count), "abc", range(2), range(3)), columns=["identity", "outfit", "take", "frame"]
    )
    rows = rows.astype({"identity": str}).assign(distractor=False)
    recording = rows["identity"] + rows["outfit"] + rows["take"].astype(str)
    return rows.assign(name=rows["identity"], recording=recording, id=recording + "/" + rows["frame"].astype(str))


def split(rows, seed=0, rated=()):
    rows = assign_splits(rows, Protocol(), test_share=1 / 3, seed=seed, rated=rated)
    return hold_out(rows, Protocol(), people=4, share=0.2, seed=seed, rated=rated)


def among(rows, splits, *columns):
    return set(rows.loc[rows["split"].isin(splits), list(columns)].itertuples(index=False))


@pytest.mark.parametrize("seed", range(4))
def test_people_recordings_and_outfits_stay_on_one_side(seed):
    rows = split(people(), seed)
    groups = [["train", "held-out"], ["validation gallery", "validation probe"], ["gallery", "probe"]]
    assert [len(among(rows, group, "identity")) for group in groups] == [12, 4, 8]
    assert (rows.groupby("recording")["split"].nunique() == 1).all()
    for gallery, probe in groups[1:]:
        assert among(rows, [gallery], "identity") == among(rows, [probe], "identity")
        assert not among(rows, [gallery], "identity", "outfit") & among(rows, [probe], "identity", "outfit")
    assert len(among(rows, ["held-out"], "recording")) == 12  # one of each person's six


def test_validation_is_held_to_its_size_and_all_its_people_keep_both_sides():
    rows = assign_splits(people().assign(recording=lambda rows: rows["id"]), Protocol(), test_share=1 / 3, seed=0)
    whole, fewer = (hold_out(rows, Protocol(), people=4, share=0.2, seed=0, pictures=most) for most in (0, 24))
    validating = fewer["split"].str.startswith("validation")
    assert list(fewer[validating].groupby(["identity", "split"]).size()) == [3] * 8
    assert list(fewer.loc[~validating, "id"]) == list(whole.loc[~whole["split"].str.startswith("validation"), "id"])
    assert fewer.attrs["passed over"] == ["Validation rows past 24: 48."]


def test_without_outfits_a_session_stays_on_one_side():
    rows = split(people().rename(columns={"outfit": "session"}))
    assert not among(rows, ["gallery"], "identity", "session") & among(rows, ["probe"], "identity", "session")


def test_the_seed_decides_and_the_row_order_does_not():
    first = split(people())["split"]
    assert first.equals(split(people().sample(frac=1, random_state=1))["split"].sort_index())
    assert not first.equals(split(people(), seed=1)["split"])


def test_rated_people_neither_validate_nor_test():
    rows = split(people(), rated={str(number) for number in range(12)})
    assert set(rows.loc[rows["identity"].astype(int) < 12, "split"]) == {"train", "held-out"}


def test_a_distractor_is_never_a_class():
    rows = people()
    rows["distractor"] = rows["identity"] == "0"
    assert set(split(rows).query("distractor")["split"]) == {"gallery"}
    labelled = rows.assign(split=["train" if int(name) < 20 else "probe" for name in rows["identity"]])
    assert not split(labelled)["distractor"].any()


def test_too_few_people_is_an_error():
    with pytest.raises(InputError, match="Training needs two people"):
        split(people(4))
    with pytest.raises(InputError, match="too few"):
        split_people("abcde", {"validation": 0.1, "held-out": 0.1}, seed=0)


def clip(frames):
    return pd.DataFrame({"recording": "walk", "frame": frames, "id": [f"{n}.jpg" for n in range(len(frames))]})


@pytest.mark.parametrize(
    ("frames", "kept"),
    [(range(13), [0, 6, 12]), ([0, 6, 12], [0, 6, 12]), (range(1, 14), [1, 7, 13]), ([12, 7, 6, 0], [12, 6, 0])],
)
def test_every_sixth_frame_goes_by_frame_number(frames, kept):
    assert list(every_nth_frame(clip(frames), step=6)["frame"]) == kept


def test_frames_without_numbers_go_by_row_order():
    assert list(every_nth_frame(clip(range(13)).drop(columns="frame"), step=6).index) == [0, 6, 12]


def test_training_takes_one_frame_from_each_fifth():
    draws = [list(spread_frames(clip(range(100)), count=5, seed=seed)["frame"]) for seed in range(5)]
    assert all([frame // 20 for frame in draw] == [0, 1, 2, 3, 4] for draw in draws)
    assert len({tuple(draw) for draw in draws}) == 5
    assert list(spread_frames(clip([0, 6, 12]), count=5, seed=0)["frame"]) == [0, 6, 12]


def test_a_persons_parts_of_one_video_stay_on_one_side():
    rows = people().drop(columns="outfit")
    rows = rows.assign(path=rows["recording"] + ".mp4", recording=rows["id"] + "#part")
    assert (split(rows).groupby("path")["split"].nunique() == 1).all()


def crossed(*columns):
    rows = pd.DataFrame(product(map(str, range(24)), "ab", "xyz", "01"), columns=["identity", *columns, "take"])
    names = rows.sum(axis=1)
    return rows.assign(name=rows["identity"], recording=names, id=names, distractor=False)


@pytest.mark.parametrize("columns", [("outfit", "session"), ("session", "outfit"), ("day", "outfit")])
def test_crossed_labels_are_all_kept_apart_and_the_rows_that_this_costs_are_counted(columns):
    drawn = assign_splits(crossed(*columns), Protocol(), test_share=1 / 3, seed=0)
    rows = hold_out(Protocol().select(drawn), Protocol(), people=4, share=0.2, seed=0)
    for gallery, probe in [("validation gallery", "validation probe"), ("gallery", "probe")]:
        assert among(rows, [gallery], "identity") == among(rows, [probe], "identity")
        for column in columns:
            assert not among(rows, [gallery], "identity", column) & among(rows, [probe], "identity", column)
    counts = [int(sentence.split(": ")[1][:-1]) for sentence in rows.attrs["passed over"]]
    assert len(counts) == 2 and sum(counts) == len(drawn) - len(rows)


def test_labels_that_do_not_cross_cost_no_rows():
    rows = crossed("outfit", "camera")
    assert len(split(rows.assign(session=rows["outfit"] + rows["camera"], day="monday")).dropna()) == len(rows)
