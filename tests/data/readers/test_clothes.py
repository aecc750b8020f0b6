import numpy as np
import pytest

from bodylib import evaluate_model, scan
from bodylib.errors import InputError
from bodylib.formats.datasets import clothes

# Person, outfit, camera. A stranger shares the probe's outfit label and camera, and must stay in every protocol.
PROBE, TRAIN = (7, 1, 2), (1, 1, 1)
GALLERY = [(6, 1, 2), (7, 1, 2), (7, 1, 3), (7, 2, 2), (7, 2, 14)]
TRIALS = {"general": ([2], 5, (1 / 2 + 2 / 3) / 2), "changed-clothes": ([2], 5, 1 / 2), "same-clothes": ([2], 5, 1 / 2)}


def check_protocols(table, tried):
    for name, (ranks, size, precision) in TRIALS.items():
        assert tried(table, name) == (ranks, size, pytest.approx(precision))
    # The two clothes protocols keep opposite mates.
    unchanged = table[table["camera"] != "14"]
    assert tried(unchanged, "same-clothes")[0] == [2]
    with pytest.raises(InputError, match="No probe has a mate"):
        tried(unchanged, "changed-clothes")


def test_ltcc(lay_out, scanned, tried):
    sides = {"train": [TRAIN], "query": [PROBE], "test": GALLERY}
    lay_out(f"{side}/{p:03}_{o}_c{c}_017008.PNG" for side, rows in sides.items() for p, o, c in rows)
    table = scanned("ltcc")
    assert table.iloc[-1][["identity", "outfit", "camera", "split"]].tolist() == ["007", "1", "2", "probe"]
    assert "gallery has 5 pictures, and the whole of ltcc has 7,050" in table.attrs["said"]
    check_protocols(table, tried)


def test_a_misnamed_picture_is_named_with_the_layout(lay_out):
    home = lay_out(["train/001_1_c1_1.png", "query/me.png", "test/001_1_c1_1.png"])
    with pytest.raises(InputError, match=r"(?s)me\.png.*103_1_c9_017008"):
        scan("ltcc", home)


def test_vc_clothes(lay_out, scanned, tried):
    gallery = ["0006-01-01-01", "0006-04-01-01", "0007-02-01-01", "0007-03-01-01", "0007-04-01-01", "0007_04_02_01"]
    others = ["train/0001-01-01-01.jpg", "query/0007-01-01-01.jpg", "query/0007-03-01-02.jpg"]
    lay_out([f"gallery/{name}.jpg" for name in gallery] + others)
    table = scanned("vc-clothes")
    assert table.attrs["card"]["synthetic"]
    assert tried(table) == ([2], 4, pytest.approx((1 / 2 + 2 / 3) / 2))
    assert tried(table, "changed-clothes-strict") == ([2], 4, 0.5)
    assert tried(table, "same-clothes") == ([1], 2, 1)
    assert tried(table, "general")[:2] == ([3, 3], 6)


def test_prcc(lay_out, scanned, tried):
    names = ["train/092/A_cropped_rgb010.jpg", "train/092/B_cropped_rgb010.jpg", "val/092/C_cropped_rgb001.jpg"]
    names += [f"test/{place}/cropped_rgb010.jpg" for place in ("A/001", "A/002", "B/001", "C/002")]
    lay_out(f"prcc/{kind}/{name}" for kind in ("rgb", "sketch") for name in names)
    table = scanned("prcc")
    assert not table["path"].str.contains("sketch").any()
    assert table["outline"].tolist() == table["path"].str.replace("/rgb/", "/sketch/").tolist()
    assert table[["identity", "split", "camera", "outfit"]].to_numpy().tolist()[:4] == [
        ["092", "train", "A", "1"],
        ["092", "train", "B", "1"],
        ["092", "train", "C", "2"],
        ["001", "gallery", "A", "1"],
    ]
    assert [tried(table, name)[0] for name in ("", "same-clothes", "general")] == [[2], [1], [1, 2]]


def test_prccs_drawings_are_a_variant_and_stay_out_of_scores(lay_out, scanned, tmp_path):
    names = ["train/092/A_1.jpg", *(f"test/{camera}/00{n}/1.jpg" for camera in "ABC" for n in (1, 2))]
    home = lay_out([*(f"rgb/{name}" for name in names), *(f"sketch/{name}" for name in names[:-1])])
    table = scanned("prcc")
    assert table["outline"].isna().tolist() == [False] * 6 + [True] and "1 pictures have no" in table.attrs["said"]
    assert str(home) not in (tmp_path / "m.csv").read_text(encoding="utf-8")
    scores = evaluate_model(np.eye(7), table)["single-shot"]
    assert scores.matrix.shape == (20, 2) and set(scores.probes["camera"]) == {"C"} and "outline" not in scores.probes
    for drawn in (scanned("prcc", variant="sketch"), scanned("prcc", home / "sketch")):
        assert drawn["path"].tolist() == table["outline"].dropna().tolist() and "outline" not in drawn
        assert drawn.attrs["card"]["dataset"] == "prcc-sketch"
        assert drawn.attrs["card"]["protocols"] == table.attrs["card"]["protocols"]
    assert "outline" not in scanned("prcc", home / "rgb")
    for variant, said in {"sketch": "holds sketch", "depth": "rgb or sketch"}.items():
        with pytest.raises(InputError, match=said):
            scan("prcc", home / "rgb", variant=variant)


def test_ccvid(lay_out, scanned, tried):
    lists = {
        "train": ["session1/001_01\t001\tu1_l1_s1"],
        "query": ["session1/007_02\t007\tu1_l1_s1"],
        "gallery": ["session1/006_02\t006\tu1_l1_s1", "session2/007_02\t007\tu2_l2_s2"]
        + ["session1/007_03\t007\tu1_l1_s1", "session4/007_02\t007\tu1_l1_s1", "session3/007_02\t007\tu2_l2_s2"],
    }
    home = lay_out(f"{row.split()[0]}/{frame:05}.jpg" for rows in lists.values() for row in rows for frame in (1, 12))
    for name, rows in lists.items():
        (home / f"{name}.txt").write_text("\n".join(rows) + "\n\n", encoding="utf-8-sig", newline="\r\n")
    table = scanned("ccvid")
    assert table.loc[table["camera"] == "14", ["clip", "frame"]].to_numpy().tolist() == [
        ["session3/007_02", 1],
        ["session3/007_02", 12],
    ]
    assert "gallery has 5 tracklets, and the whole of ccvid has 1,074" in table.attrs["said"]
    check_protocols(table, tried)
    for row, problem in {"session1/009_01\t009\tu1": "no folder", "session1/007_02\t007": "is not a folder, a"}.items():
        (home / "query.txt").write_text(f"\n{row}")
        with pytest.raises(InputError, match=f"query.txt, row 2: .*{problem}"):
            scan("ccvid", home)


@pytest.fixture
def mevid(lay_out):
    """Tracklets of 13 frames. The first of the test has none, so the query's index is 1."""
    home = lay_out(["mevid-v1-annotation-data/query_IDX.txt"])
    (home / "mevid-v1-annotation-data/query_IDX.txt").write_text(f"{1:.18e}\n")
    for part, tracklets in {"train": [TRAIN], "test": [(7, 9, 9), PROBE, *GALLERY]}.items():
        names, info = [], []
        for number, (person, outfit, camera) in enumerate(tracklets):
            own = [f"{person:04}O{outfit:03}C{camera:03}T{number:03}F{at:05}.jpg" for at in range(13 * (outfit != 9))]
            info.append(" ".join(f"{n:.18e}" for n in (len(names), len(names) + len(own) - 1, person, outfit, camera)))
            names += own
            lay_out(f"mevid-v1-bbox-{part}/bbox_{part}/{person:04}/{name}" for name in own)
        (home / f"mevid-v1-annotation-data/{part}_name.txt").write_text("\n".join(names))
        (home / f"mevid-v1-annotation-data/track_{part}_info.txt").write_text("\n".join(info))
    return home


def test_mevid(mevid, scanned, tried):
    table = scanned("mevid")
    probe = table[table["split"] == "probe"]
    assert list(probe["frame"]) == list(range(13))
    assert probe["path"].iloc[-1] == str(mevid / "mevid-v1-bbox-test/bbox_test/0007/0007O001C002T001F00012.jpg")
    assert "no frames: test-0" in table.attrs["said"]
    assert "test has 6 tracklets, and the whole of mevid has 1,754" in table.attrs["said"]
    check_protocols(table, tried)


def test_a_complete_mevid_gives_no_warning_and_its_card_counts_what_was_left_out(mevid, scanned, monkeypatch):
    card = {"dataset": "mevid", "counts": {"train": 1, "test": 6}}
    monkeypatch.setattr("bodylib.formats.datasets.read_card", lambda path: dict(card))
    monkeypatch.setattr(clothes, "MANY_FRAMES", 90)
    table = scanned("mevid")
    assert table.attrs["said"] == ""
    assert table.attrs["passed over"][0] == "Tracklets with no frames: test-0." and len(table.attrs["passed over"]) == 2


def test_the_whole_of_mevid_is_thinned_unless_a_step_is_given(mevid, scanned, monkeypatch):
    monkeypatch.setattr(clothes, "MANY_FRAMES", 90)
    table = scanned("mevid")
    assert (set(table["frame"]), "as step is 6: 70" in table.attrs["said"]) == ({0, 6, 12}, True)
    assert len(scanned("mevid", step="1")) == 91


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("query_IDX.txt", "7", "from 0 to 6"),
        ("track_train_info.txt", "1 13 1 1 1", "row 1: names 1 to 13"),
        ("track_train_info.txt", "0 12 2 1 1", "not of person 0002"),
        ("track_train_info.txt", "0 12 1 1", "row 1: .* is not start, end"),
    ],
)
def test_mevid_lists_that_disagree(mevid, name, text, message):
    (mevid / "mevid-v1-annotation-data" / name).write_text(text)
    with pytest.raises(InputError, match=message):
        scan("mevid", mevid)
