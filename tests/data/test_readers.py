import shutil

import pytest

from bodylib import read_manifest, scan
from bodylib.data.cards import protocol_of
from bodylib.errors import InputError
from bodylib.study.cli import main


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


@pytest.mark.parametrize(("kind", "layout"), [("market1501", "bounding_box_train"), ("folders", "one folder a person")])
def test_a_wrong_folder_is_told_the_layout(tmp_path, kind, layout):
    with pytest.raises(InputError, match=layout):
        scan(kind, tmp_path)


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
