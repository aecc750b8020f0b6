import shutil

import numpy as np
import pytest
from PIL import Image

from bodylib import read_manifest, scan
from bodylib.cli import main
from bodylib.data.cards import protocol_of, read_card
from bodylib.data.splits import assign_splits
from bodylib.errors import InputError
from bodylib.files import shipped
from bodylib.formats.datasets import READERS


def test_market1501_in_its_wrapper_folder(tmp_path, draw):
    home = tmp_path / "0001_c1s1 download" / "Market-1501-v15.09.15"
    for name in [
        "bounding_box_train/0002_c1s1_000451_03.jpg",
        "bounding_box_test/-1_c1s1_000401_03.jpg",
        "bounding_box_test/0000_c2s1_000151_01.jpg",
        "bounding_box_test/0810_c4s4_037210_01.jpg.jpg",
        "query/0810_c6s1_000001_00.jpg",
        "gt_bbox/0810_c6s1_000001_00.jpg",
    ]:
        draw(home / name)
    (home / "query" / "Thumbs.db").touch()
    (home / "query" / "._0810_c6s1_000001_00.jpg").touch()
    with pytest.warns(UserWarning, match="pictures, and the whole of market1501 has"):
        manifest = scan("market1501", home.parent)
    assert manifest[["identity", "split", "camera", "distractor"]].to_numpy().tolist() == [
        ["0002", "train", "1", False],
        ["0000", "gallery", "2", True],
        ["0810", "gallery", "4", False],
        ["0810", "probe", "6", False],
    ]
    protocol = protocol_of(manifest.attrs["card"])
    assert (protocol.gallery, protocol.probe, protocol.exclude) == ("image", "image", ["camera"])


@pytest.mark.parametrize("kind", READERS)
def test_a_wrong_folder_is_told_the_layout(tmp_path, kind):
    (tmp_path / "loose.jpg").touch()
    card = read_card(shipped("data_manifests") / f"{kind}.yml")
    with pytest.raises(InputError) as raised:
        scan(kind, tmp_path)
    assert (card["layout"] if card else "one folder a person") in str(raised.value)


def test_every_dataset_has_a_card():
    cards = {path.stem: read_card(path) for path in shipped("data_manifests").glob("*.yml")}
    assert set(READERS) - set(cards) == {"folders"}
    assert all(card["dataset"] == name and card["source"] and card["terms"] for name, card in cards.items())
    assert {name for name, card in cards.items() if card.get("synthetic")} == {"cohort", "somaset", "vc-clothes"}


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("duke", {}, "There are: folders, .*, ccvid"),
        ("cuhk03", {"split": "2"}, "no option 'split'. Its options are: variant, test_set"),
        ("ltcc", {"seed": "2"}, "Its options are: none"),
        ("raid", {"seed": 2.5}, "seed must be a whole number"),
        ("cuhk03", {"variant": "cropped"}, "labeled or detected"),
        ("briar", {"gallery_sigset": "g.xml"}, "both"),
        ("briar", {"gallery_outfit": "3"}, "set1 or set2"),
        ("mevid", {"step": "-1"}, "1 or more"),
    ],
)
def test_wrong_kinds_and_options(tmp_path, kind, options, message):
    with pytest.raises(InputError, match=message):
        scan(kind, tmp_path, **options)


def test_folders_take_videos_and_follow_links_without_looping(lay_out, scanned, tmp_path):
    home = lay_out(["ann/walk.MP4", "ann/notes.txt", "loose.jpg", "../elsewhere/day/1.jpg"])
    (home / "bob").symlink_to(home.parent / "elsewhere")
    (home / "ann" / "up").symlink_to(tmp_path)
    table = scanned("folders", home)
    assert table[["identity", "session"]].to_numpy().tolist() == [["ann", "."], ["bob", "day"]]
    assert "no person's folder: loose.jpg" in table.attrs["said"]


def test_a_wrapper_taken_for_a_person_is_pointed_out(lay_out, scanned):
    lay_out(["ann/1.jpg", "bob/1.jpg"])
    assert "(download) is read as one person" in scanned("folders").attrs["said"]


def test_somaset(lay_out, scanned, tried):
    names = ["01/01/0001.jpg", "01/08/0250.JPG", "02/01/0001.jpg", "02/08/0007.jpg", "preview.png"]
    home = lay_out(f"somaset/somaset/{name}" for name in names)
    table = scanned("somaset")
    assert table.loc[1, ["identity", "outfit", "pose"]].tolist() == ["01", "08", "0250"]
    assert not {"split", "view"} & set(table)
    for said in "4 pictures, and the whole of somaset has 100,000", "2 people", "preview.png":
        assert said in table.attrs["said"]
    split = assign_splits(table, protocol_of(table.attrs["card"]), test_share=1, seed=0)
    assert tried(split) == ([1, 2], 2, 0.75)
    shutil.copytree(home / "somaset/somaset/01", home / "somaset/01")
    with pytest.raises(InputError, match="more than one set"):
        scan("somaset", home)


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_rgbd_id(lay_out, scanned, tried, depth):
    frames = ["Training/000/a", "Training/001/a", "TestingA/001/a", "TestingB/TestingB/000/a", "TestingA/000/empty"]
    home = lay_out(f"{frame}_{end}" for frame in frames for end in ("rgb.JPG", "depth.pgm", "skel.txt"))
    mask = np.zeros((48, 64), depth)
    mask[5:35, 20:28], mask[10, 17:20], mask[40:, 60:] = 2, 2, 1
    for frame in frames:
        Image.fromarray(mask * ("empty" not in frame)).save(home / f"{frame}_userMap.pgm")
    table = scanned("rgbd-id")
    assert table[["identity", "split", "session", "condition"]].to_numpy().tolist()[1:] == [
        ["001", "train", "Training", "Training"],
        ["001", "probe", "TestingA", "TestingA"],
        ["000", "probe", "TestingB", "TestingB"],
    ]
    assert table[["x", "y", "width", "height"]].to_numpy().tolist() == [[17, 5, 11, 30]] * 4
    assert "Left out 1, as their masks are empty: empty_rgb.JPG" in table.attrs["said"]
    assert tried(table) == ([2, 1], 2, 0.75)
    (home / "Training/001/a_userMap.pgm").unlink()
    with pytest.raises(InputError, match="001.a_rgb.JPG .* mask"):
        scan("rgbd-id", home)


def test_a_scanned_folder_reads_back_and_can_move_with_its_manifest(tmp_path, draw):
    for name in ["007/a.JPG", "7/day 1/b.png", "=1+1/c.png", ".thumbnails/d.png"]:
        draw(tmp_path / "lab" / "people" / name)
    main(["scan", "folders", str(tmp_path / "lab" / "people"), "-o", str(tmp_path / "lab" / "m.csv")])
    shutil.move(tmp_path / "lab", tmp_path / "moved")
    manifest = read_manifest(tmp_path / "moved" / "m.csv")
    assert list(manifest["identity"]) == ["007", "7", "=1+1"]
    assert list(manifest["session"]) == [".", "day 1", "."]
    assert list(manifest["path"]) == list(scan("folders", tmp_path / "moved" / "people")["path"])


def test_scan_keeps_an_edited_manifest(tmp_path, draw):
    draw(tmp_path / "people" / "ann" / "a.png")
    (tmp_path / "m.csv").write_text("my edits")
    with pytest.raises(SystemExit, match="--force"):
        main(["scan", "folders", str(tmp_path / "people"), "-o", str(tmp_path / "m.csv")])
    assert (tmp_path / "m.csv").read_text() == "my edits"
