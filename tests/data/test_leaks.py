"""Leaks that a look at names and bytes would miss."""

import shutil
from itertools import product

import pandas as pd
import pytest
from PIL import Image, PngImagePlugin

from bodylib.data import Protocol, check_data, hold_out, join_manifests, passed_over, rows_and_checks
from bodylib.errors import InputError

TEST = {"identity": list("taabb"), "split": ["train", "gallery", "probe", "gallery", "probe"]}


def found(*paths, **options):
    return check_data(join_manifests(paths, **options), Protocol()).set_index("check")["found"]


@pytest.fixture
def separate(write_people):
    def separate(train, **more):
        names = {"train": train, "gallery": "ab", "probe": "ab"}
        return [write_people({"identity": list(names[split]), "split": split, **more}, split) for split in names]

    return separate


def test_a_name_in_two_manifests_is_refused_until_the_user_says_who_it_is(separate):
    paths = separate("tu")
    with pytest.raises(InputError, match="gallery, probe share the names a, b. Set same_people"):
        found(*paths, same_people="")
    assert found(*paths, same_people="yes").sum() == 0
    with pytest.raises(InputError, match="No probe has a mate.*'probe/a'.*'gallery/a'.*same_people"):
        found(*paths, same_people="no")
    with pytest.raises(InputError, match="same_people must be true or false"):
        found(*paths, same_people="maybe")


def test_the_same_people_are_checked_across_manifests(separate):
    with pytest.raises(InputError, match=r"Test people in the training set \(1\):\s+a"):
        found(*separate("at"), same_people=True)
    with pytest.raises(InputError, match=r"Probe recordings in the gallery \(2\)"):
        found(*separate("tu", clip="walk"), same_people=True)


def test_a_mate_is_not_lost_to_a_leading_zero(write_people):
    with pytest.raises(InputError, match="'98' in the probes and '098' in the gallery"):
        found(write_people(TEST | {"identity": ["t", "098", "98", "b", "b"]}))
    assert found(write_people(TEST | {"identity": ["t", "007", "007", "7", "7"]})).sum() == 0


@pytest.mark.parametrize("how", ["tagged", "boxed whole", "pasted into a scene"])
def test_a_copy_is_known_by_its_pixels(write_people, tmp_path, how):
    box = {"tagged": ["", "", "", ""], "boxed whole": [0, 0, 16, 32], "pasted into a scene": [9, 5, 16, 32]}[how]
    columns = {name: ["", "", value, "", ""] for name, value in zip(["x", "y", "width", "height"], box, strict=True)}
    path, copy = write_people(TEST | columns), Image.open(tmp_path / "people/1.png")
    if how == "pasted into a scene":
        copy = copy.crop((-9, -5, 50, 50))
    (tags := PngImagePlugin.PngInfo()).add_text("Software", "another")
    copy.save(tmp_path / "people/2.png", pnginfo=tags)
    with pytest.raises(InputError, match=r"Probe pictures in the gallery \(1\):\s+people, row 4"):
        found(path)


@pytest.mark.parametrize("original", ["people/0.png", "people/1.png"], ids=["training", "gallery"])
def test_a_resized_jpeg_of_a_picture_is_counted(write_people, tmp_path, original):
    path = write_people(TEST)
    large = Image.open(tmp_path / original).resize((128, 256))
    large.save(tmp_path / original)
    large.resize((64, 128)).save(tmp_path / "people/2.png", "JPEG", quality=80)
    assert found(path)["Probe pictures that nearly copy a gallery or training picture"] == 1


def test_blank_frames_are_no_copies(write_people, tmp_path):
    path = write_people(TEST)
    for number in range(3):
        Image.new("RGB", (16, 32)).save(tmp_path / f"people/{number}.png")
    assert found(path).sum() == 0


def test_further_protocols_are_checked_too(write_people, tmp_path):
    table = join_manifests([write_people(TEST)])
    shutil.copy(tmp_path / "people/0.png", tmp_path / "people/4.png")
    rows_and_checks(table[:4], Protocol())
    with pytest.raises(InputError, match=r"Test pictures in the training.*\s+people, row 6"):
        rows_and_checks(table[:4], Protocol(), others=[(Protocol(), table[1:])])


def test_shared_days_and_sessions_are_counted_or_called_unknown(write_people):
    counts = found(write_people(TEST | {"day": list("11112"), "session": list("11111")}))
    assert [counts[f"Probes in their gallery's {column}"] for column in ("day", "session")] == [1, 2]
    assert counts["Probes in their gallery's outfit"] is pd.NA


@pytest.fixture
def drawn(write_people):
    rows = [(person, "train") for person, _ in product("cdefghij", range(6))] + [("a", "gallery"), ("a", "probe")]
    table = join_manifests([write_people(pd.DataFrame(rows, columns=["identity", "split"]))])
    return hold_out(table, Protocol(), people=2, share=0.2, seed=0)


def test_copies_among_the_training_people_are_left_out_of_validation(drawn):
    train, gallery, probes = (
        drawn.loc[drawn["split"] == split, "path"] for split in drawn["split"].cat.categories[[0, 2, 3]]
    )
    for source, copy in [
        (train.iloc[0], train.iloc[1]),
        (train.iloc[2], gallery.iloc[1]),
        (gallery.iloc[0], probes.iloc[0]),
    ]:
        shutil.copy(source, copy)
    kept, checks = rows_and_checks(drawn, Protocol())
    assert set(drawn["path"]) - set(kept["path"]) == {gallery.iloc[1], probes.iloc[0]}
    assert checks["found"].sum() == 2 and passed_over(kept)[-1].endswith("training pictures: 2.")
    for path in probes:
        shutil.copy(gallery.iloc[0], path)
    with pytest.raises(InputError, match="Every validation probe copies .* people, row"):
        rows_and_checks(drawn, Protocol())


def test_a_test_picture_among_the_validation_peoples_is_refused(drawn):
    shutil.copy(drawn.loc[drawn["split"] == "validation probe", "path"].iloc[0], drawn["path"].iloc[-1])
    with pytest.raises(InputError, match="Test pictures in the training"):
        rows_and_checks(drawn, Protocol())


def test_an_enrolled_gallery_is_no_copy_of_the_training_pictures(write_people):
    rows = pd.DataFrame(product("abcd", ["train"] * 4 + ["probe"]), columns=["identity", "split"])
    rules = Protocol(enrolled=True)
    drawn = hold_out(join_manifests([write_people(rows)]), rules, people=2, share=0.2, seed=0)
    assert len(rows_and_checks(drawn, rules)[0]) == len(drawn)
