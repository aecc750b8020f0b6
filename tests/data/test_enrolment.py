from itertools import product

import pandas as pd
import pytest

from bodylib.data.cards import Protocol
from bodylib.data.manifest import join_manifests
from bodylib.data.splits import hold_out
from bodylib.errors import InputError
from bodylib.papers.somatotype.enrolment import enrolled_splits, strangers
from bodylib.papers.somatotype.grids import clothing_split, pose_split, read_views
from bodylib.papers.somatotype.unified import build_unified, pool, read_unified, write_unified


def walks():
    rows = pd.DataFrame(product("abcdefgh", "123", range(5)), columns=["identity", "camera", "frame"])
    rows = rows[(rows["identity"] != "h") | (rows["camera"] == "1")]
    recording = rows["identity"] + rows["camera"]
    return rows.assign(name=rows["identity"], recording=recording, id=recording + rows["frame"].astype(str))


def among(rows, split, *columns):
    return set(rows.loc[rows["split"].str.fullmatch(split), list(columns)].itertuples(index=False))


@pytest.mark.parametrize("seed", range(3))
def test_the_two_splits_differ_only_in_near_duplicates(seed):
    splits = enrolled_splits(walks(), share=0.2, seed=seed)
    scattered, whole = splits["enrolled-random"], splits["enrolled-by-camera"]
    assert scattered.groupby(["identity", "split"]).size().equals(whole.groupby(["identity", "split"]).size())
    assert not among(whole, "train", "recording") & among(whole, ".*probe", "recording")
    assert among(scattered, "train", "recording") & among(scattered, ".*probe", "recording")
    assert len(among(whole, "train", "identity")) == 8 and len(among(whole, ".*probe", "identity")) == 7
    assert not among(whole, "probe", "identity") & among(whole, "validation probe", "identity")
    for name, rows in enrolled_splits(walks().sample(frac=1, random_state=0), share=0.2, seed=seed).items():
        assert rows.sort_index().equals(splits[name])


def test_without_cameras_recordings_stay_whole_and_stills_have_one_split():
    rows = walks().drop(columns="camera")
    assert list(enrolled_splits(rows, share=0.2, seed=0)) == ["enrolled-random", "enrolled-by-recording"]
    assert list(enrolled_splits(rows.assign(recording=rows["id"]), share=0.2, seed=0)) == ["enrolled-random"]


def test_strangers_are_nobody_who_trains():
    rows = walks()
    rows["split"] = rows["identity"].map({"a": "validation probe", "b": "probe", "c": "gallery"}).fillna("train")
    rows.loc[rows["recording"] == "d1", "split"] = "probe"
    found = strangers(rows, 12, seed=0).groupby(["split", "identity"]).size()
    assert found.to_dict() == {("probe", "b"): 12, ("validation probe", "a"): 12}


def test_an_enrolled_dataset_validates_on_its_own_training_recordings():
    rows = walks().assign(distractor=False)
    rows["split"] = rows["camera"].map({"3": "probe"}).fillna("train")
    split = hold_out(rows, Protocol(enrolled=True), people=4, share=0.2, seed=0).astype({"split": str})
    assert among(split, "gallery", "id") == among(rows, "train", "id") == among(split, "train|validation probe", "id")
    assert among(split, "probe", "id") == among(rows, "probe", "id")
    assert among(split, "validation gallery", "id") == among(split, "train", "id")
    assert len(among(split, "validation probe", "recording")) == 7
    assert not among(split, "validation probe", "recording") & among(split, "train", "recording")


def sources(folder, stems=("a", "b")):
    """Two datasets with different protocols, whose people share names. Person 0 has five pictures."""
    folder.mkdir()
    for stem, card in zip(stems, ["dataset: one", "dataset: two\nprotocols: {p: {gallery: image}}"], strict=True):
        rows = [(f"{card[9:12]}/{p}/{n}.jpg", p, p == 21) for p in range(22) for n in range(8 if p else 5)]
        pd.DataFrame(rows, columns=["path", "identity", "distractor"]).to_csv(folder / f"{stem}.csv", index=False)
        (folder / f"{stem}.yml").write_text(card)
    return pool([join_manifests([folder / f"{stem}.csv"]) for stem in stems])


def test_the_unified_set_has_six_pictures_a_person_and_a_stated_share_unknown(tmp_path):
    pooled = sources(tmp_path / "data")
    unified = build_unified(pooled, unknown_share=0.1, seed=0)
    counts = pd.crosstab([unified["source"], unified["identity"]], unified["split"] == "train")
    for source in ("one", "two"):
        assert counts.loc[source].value_counts().to_dict() == {(1, 5): 18, (6, 0): 2}
    assert not among(unified, "probe", "identity") & among(unified, "validation probe", "identity")
    assert set(build_unified(pooled, unknown_share=0.1, seed=1)["id"]) != set(unified["id"])
    assert build_unified(pooled, unknown_share=0.1, seed=0, people=9)["identity"].nunique() == 9


def test_someone_else_rebuilds_the_unified_set_from_its_list_or_its_seed(tmp_path):
    ours, theirs = sources(tmp_path / "ours"), sources(tmp_path / "theirs", ("x", "y"))
    write_unified(unified := build_unified(ours, unknown_share=0.1, seed=0), listed := tmp_path / "unified.csv")
    assert str(tmp_path) not in listed.read_text()
    expected = unified.assign(path=unified["path"].str.replace("/ours/", "/theirs/"))
    for rebuilt in (read_unified(listed, theirs), build_unified(theirs[::-1], unknown_share=0.1, seed=0)):
        pd.testing.assert_frame_equal(rebuilt, expected, check_like=True, check_dtype=False)
    with pytest.raises(InputError, match=r"unified.csv, row 122, .*is in none of one"):
        read_unified(listed, theirs[theirs["source"] == "one"])
    with pytest.raises(InputError, match="same pictures twice"):
        pool([join_manifests([tmp_path / "ours" / "a.csv"])] * 2)


@pytest.fixture
def grid():
    rows = pd.DataFrame(product("abcdef", "wxyz", range(30)), columns=["identity", "outfit", "pose"])
    return rows.assign(view=[["front", "side", "back"][pose % 3] for pose in rows["pose"]]).astype(str)


@pytest.mark.parametrize("outfits", [1, 3])
def test_clothing_probes_wear_an_outfit_that_their_person_never_trained_in(grid, outfits):
    rows, one = (clothing_split(grid, outfits=count, share=0.1, seed=0) for count in (outfits, 1))
    assert not among(rows, "train", "identity", "outfit") & among(rows, "probe", "identity", "outfit")
    assert rows["split"].value_counts().to_dict() == {"train": 6 * 30, "probe": 6 * 3}
    assert len(among(rows, "train", "identity", "outfit")) == 6 * outfits
    assert among(rows, "probe", *grid) == among(one, "probe", *grid)
    with pytest.raises(InputError, match="only 4 outfits"):
        clothing_split(grid, outfits=4, share=0.1, seed=0)


def test_pose_probes_keep_their_outfit_and_no_pose_of_theirs_trains(grid):
    rows = pose_split(grid, view="side", share=0.1, seed=0)
    assert among(rows, "train", "identity", "outfit") == among(rows, "probe", "identity", "outfit")
    assert not among(rows, "train", "pose") & among(rows, "probe", "pose")
    expected = {("train", "side"): 54} | {("probe", view): 6 for view in ("front", "side", "back")}
    assert rows.groupby(["split", "view"]).size().to_dict() == expected


def test_views_are_read_as_people_type_them(tmp_path):
    poses, path = pd.Series(["0001", "0002", "0003", "0004", "0005"]), tmp_path / "views.csv"
    path.write_text("My views\nPose;View\n1-2;F\n\n0003;Back\n4;\n5;s\n")
    assert read_views(path, poses).fillna("").tolist() == ["front", "front", "back", "", "side"]
    for line, message in [
        ("2,b", "another view"),
        ("3,left", "not one of"),
        ("9,f", "no pose 9"),
        ("2-Jan,f", "range"),
    ]:
        path.write_text(f"pose,view\n1-2,f\n{line}\n")
        with pytest.raises(InputError, match=f"row 3: .*{message}"):
            read_views(path, poses)
