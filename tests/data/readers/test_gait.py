import numpy as np
import pytest
from PIL import Image

from bodylib import evaluate_model, scan
from bodylib.data import Trial, check_data, hold_out, protocol_of
from bodylib.errors import InputError

WALKS = ["nm-01", "nm-04", "nm-05", "bg-01", "cl-02"]


def write(home, person, walk, view, frame, pixels):
    path = home / f"{person:03}/{walk}/{view}/{person:03}-{walk}-{view}-{frame:03}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8) * 255).save(path)


@pytest.fixture
def casia(tmp_path):
    """Each walk has a figure twice over, and then a blank."""
    rng, home = np.random.default_rng(0), tmp_path / "data" / "GaitDatasetB-silh"
    for person in range(71, 77):
        for walk in WALKS:
            for view in ("000", "090"):
                figure = rng.random((8, 8)) < 0.5
                for frame, pixels in {1: figure, 7: figure, 13: 0 * figure}.items():
                    write(home, person, walk, view, frame, pixels)
    return home


def test_casia_b_and_its_protocols(casia, scanned):
    table = scanned("casia-b")
    assert set(table.query("split == 'train'")["identity"]) == {"071", "072", "073", "074"}
    walks = table.query("identity == '075' and view == '090' and frame == 7")
    assert walks[["walk", "split", "condition", "outfit"]].to_numpy().tolist() == [
        ["bg-01", "probe", "bag", "1"],
        ["cl-02", "probe", "coat", "2"],
        ["nm-01", "gallery", "normal", "1"],
        ["nm-04", "gallery", "normal", "1"],
        ["nm-05", "probe", "normal", "1"],
    ]
    # These vectors swap the two people when they wear a coat.
    first = (table["identity"] == "075") != (table["condition"] == "coat")
    found = evaluate_model(np.column_stack([first, ~first]).astype(float), table)
    ranks = [(name, scores.ranks.tolist()) for name, scores in found.items()]
    assert ranks == [("changed-clothes", [3] * 4), ("normal", [1] * 4), ("bag", [1] * 4)]
    assert found["bag"].probes[["view", "searched"]].to_numpy().tolist()[::2] == [
        ["090", "view 000"],
        ["000", "view 090"],
    ]


def test_validation_people_use_the_tests_walks_and_pass_the_checks(casia, scanned):
    table = scanned("casia-b")
    rules = protocol_of(table.attrs["card"])
    rows = hold_out(rules.select(table), rules, people=2, share=0.2, seed=0)
    probes, gallery = Trial.of(rows, rules, "validation").sides()
    assert (set(probes["walk"]), set(gallery["walk"])) == ({"cl-02"}, {"nm-01", "nm-04"})
    assert check_data(rows, rules)["found"].sum() == 0


def test_whole_scenes_get_boxes_and_lose_their_blanks(tmp_path, scanned):
    scene = np.zeros((24, 32))
    scene[3:20, 10:15] = 1
    for frame in range(2, 15):
        write(tmp_path / "data", 1, "nm-01", "000", frame, scene * (frame != 8))
    table = scanned("casia-b")
    assert table[["frame", "x", "y", "width", "height"]].to_numpy().tolist() == [[2, 10, 3, 5, 17], [14, 10, 3, 5, 17]]
    assert "Left out 1, as they are blank" in table.attrs["said"] and "step is 6: 10." in table.attrs["said"]
    assert len(scanned("casia-b", step=1)) == 12


def test_two_copies_are_refused(casia):
    write(casia.with_name("again"), 71, "nm-01", "000", 1, np.eye(8))
    with pytest.raises(InputError, match="more than one set"):
        scan("casia-b", casia.parent)
