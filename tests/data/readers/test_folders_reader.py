from itertools import product

import pytest

from bodylib import scan
from bodylib.data.cards import Protocol
from bodylib.data.splits import assign_splits
from bodylib.errors import InputError
from bodylib.formats.images import open_image


def test_every_kind_of_picture_is_read_and_other_files_are_counted(tmp_path, draw, scanned):
    suffixes = ["avif", "gif", "heic", "heif", "jfif", "ppm"]
    for suffix in suffixes:
        draw(tmp_path / "data" / suffix / f"a.{suffix}")
    for name in ["a.CR2", "b.cr2", "notes.txt", "README", ".a.jpg", "Thumbs.db"]:
        (tmp_path / "data" / "gif" / name).touch()
    table = scanned("folders")
    assert list(table["identity"]) == suffixes
    assert {open_image(path).size for path in table["path"]} == {(16, 32)}
    assert table.attrs["said"] == "Passed over these files in data: 2 .cr2, 1 hidden, 1 with no suffix, 1 .txt."


@pytest.mark.parametrize("gallery", ["gallery", "Test"])
def test_folders_of_splits(lay_out, scanned, gallery):
    home = lay_out(["train/ann/1.jpg", "val/bo/1.jpg", f"{gallery}/cy/1.jpg", "query/cy/2.jpg"])
    table = scanned("folders", home)
    expected = [["ann", "train"], ["bo", "train"], ["cy", "gallery"], ["cy", "probe"]]
    assert sorted(table[["identity", "split"]].to_numpy().tolist()) == expected
    assert "session" not in table and "listed as train" in table.attrs["said"]


def test_folders_of_splits_that_cannot_be_used_name_a_remedy_that_works(lay_out, scanned):
    home = lay_out(["train/ann/1.jpg", "test/bo/1.jpg"])
    with pytest.raises(InputError, match="the folder test is not one of .* -p levels own_split,identity"):
        scan("folders", home)
    assert list(scanned("folders", home, levels="own_split,identity")["identity"]) == ["bo", "ann"]
    lay_out(["cy/1.jpg"])
    with pytest.raises(InputError, match="folders of splits, test, train, beside cy.* -p levels identity"):
        scan("folders", home)
    assert list(scanned("folders", home, levels="identity")["identity"]) == ["cy", "test", "train"]


@pytest.mark.parametrize(("levels", "column"), [("", "session"), ("day,camera", "day"), ("Outfit", "outfit")])
def test_the_first_level_of_subfolders_stays_on_one_side(lay_out, scanned, levels, column):
    home = lay_out("/".join(each) for each in product("abcd", ["mon", "tue"], ["c1", "c2"], ["1.jpg"]))
    table = scanned("folders", home, levels=levels)
    assert set(table[column]) == {"mon", "tue"}
    assert ("read as sessions, so outfits are unknown" in table.attrs["said"]) == (not levels)
    drawn = assign_splits(table, Protocol(), test_share=1, seed=0)
    assert set(drawn["split"]) == {"gallery", "probe"}
    assert (drawn.groupby(["identity", column])["split"].nunique() == 1).all()


@pytest.mark.parametrize(("levels", "message"), [("day,camera", "no picture .* that deep"), ("day,day", "once")])
def test_wrong_levels(lay_out, levels, message):
    with pytest.raises(InputError, match=message):
        scan("folders", lay_out(["ann/mon/1.jpg"]), levels=levels)


def test_folders_that_differ_only_in_spacing_are_refused(lay_out):
    with pytest.raises(InputError, match="'anna', 'anna ' differ only in letter case or spacing"):
        scan("folders", lay_out(["anna/1.jpg", "anna /2.jpg"]))
