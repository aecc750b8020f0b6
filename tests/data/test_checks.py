import shutil

import av
import numpy as np
import pandas as pd
import pytest

from bodylib.data.cards import Protocol
from bodylib.data.checks import _shared, check_data
from bodylib.data.crops import digests
from bodylib.data.manifest import join_manifests
from bodylib.data.trials import Trial
from bodylib.errors import InputError

SOUND = {
    "identity": ["t", "a", "a", "b", "b"],
    "split": ["train", "gallery", "probe", "gallery", "probe"],
    "outfit": ["1", "1", "2", "2", "1"],
    "clip": ["", "first", "second", "", ""],
    "camera": ["1", "1", "1", "1", "2"],
}
DEFAULT = Protocol()


@pytest.fixture
def check(write_people):
    def check(protocol=DEFAULT, rated="r", damage=lambda: None, **changes):
        paths = write_people(SOUND | changes), write_people({"identity": [rated]}, "rated")
        damage()
        table = check_data(join_manifests(paths[:1]), protocol, join_manifests(paths[1:]))
        return table.set_index("check")["found"]

    return check


def test_sound_data_passes(check):
    assert (check() == 0).all()


def test_all_bad_files_are_listed_at_once(check, tmp_path):
    def damage():
        (tmp_path / "people/0.png").unlink()
        (tmp_path / "people/1.png").write_bytes(b"")
        (tmp_path / "rated/0.png").write_bytes((tmp_path / "rated/0.png").read_bytes()[:200])

    with pytest.raises(InputError, match=r"(?s)people, row 2: .*0.png.*people, row 3: .*1.png is empty.*rated, row 2"):
        check(damage=damage)


def test_a_test_person_in_training_is_refused_unless_enrolled(check):
    identity = ["a", "a", "a", "b", "b"]
    with pytest.raises(InputError, match=r"Test people in the training set \(1\):\s+a"):
        check(identity=identity)
    assert (check(Protocol(enrolled=True), identity=identity) == 0).all()
    with pytest.raises(InputError, match="Test recordings in the training set"):
        check(Protocol(enrolled=True), identity=identity, clip=["second", "first", "second", "", ""])


def test_a_test_person_in_the_rated_set_is_refused(check):
    with pytest.raises(InputError, match=r"Test people in the rated set \(1\):\s+b"):
        check(rated="b")


@pytest.mark.parametrize(
    ("original", "fault"),
    [("people/0.png", "Test pictures in"), ("rated/0.png", "Test pictures in"), ("people/3.png", "Probe pictures in")],
)
def test_a_copy_under_another_name_is_caught(check, tmp_path, original, fault):
    with pytest.raises(InputError, match=rf"{fault}.*\s+people, row 4"):
        check(damage=lambda: shutil.copy(tmp_path / original, tmp_path / "people/2.png"))


def test_one_recording_on_both_sides_is_a_fault_unless_the_protocol_ignores_it(check):
    clip = ["", "first", "first", "", ""]
    with pytest.raises(InputError, match="Probe recordings in the gallery"):
        check(clip=clip)
    assert (check(Protocol(gallery="image", exclude=["camera"]), clip=clip) == 0).all()


def test_probes_may_be_listed_in_the_gallery_where_the_protocol_ignores_them(check):
    path = ["0.png", "1.png", "1.png", "3.png", "4.png"]
    with pytest.raises(InputError, match="Probe pictures in the gallery"):
        check(path=path)
    assert (check(Protocol(gallery="image", exclude=["camera"]), path=path) == 0).all()
    with pytest.raises(InputError, match="repeat an earlier row"):
        check(path=path, split=["train", "gallery", "gallery", "gallery", "probe"])


def test_probes_in_their_gallerys_outfit_are_counted(check):
    assert check(outfit=["1", "1", "1", "2", "1"])["Probes in their gallery's outfit"] == 1


def test_one_camera_under_the_camera_rule_fails_before_there_is_a_model(write_people):
    manifest = join_manifests([write_people(SOUND | {"camera": ["1"] * 5})])
    with pytest.raises(InputError, match="camera"):
        Trial.of(manifest, Protocol(gallery="image", exclude=["camera"]), "test").check()


def test_a_rated_person_is_known_in_another_letter_case(check):
    with pytest.raises(InputError, match=r"Test people in the rated set \(1\):\s+b"):
        check(rated="B")


def test_an_enrolled_protocol_needs_no_gallery(check):
    rows = {"split": ["train", "train", "probe", "train", "probe"], "outfit": ["1", "1", "1", "2", "1"]}
    found = check(Protocol(enrolled=True), **rows)
    assert found["Probes in their gallery's outfit"] == found.sum() == 1
    with pytest.raises(InputError, match=r"Empty test splits \(1\):\s+gallery"):
        check(**rows)


def test_missing_sidecars_are_listed_with_the_bad_pictures(check, tmp_path):
    with pytest.raises(InputError, match=r"files \(3\):\s+.*row 2: .*0.png.*\s+.*a.xml is missing.\s+.*m.png is miss"):
        check(
            boxes=["", "a.xml", "", "", ""], mask=["", "", "m.png", "", ""], damage=(tmp_path / "people/0.png").unlink
        )


def test_digests_are_reused_and_the_pictures_still_opened(write_people, tmp_path, monkeypatch):
    tables = [join_manifests([path]) for path in (write_people(SOUND), write_people({"identity": ["r"]}, "rated"))]
    manifest, rated = (table.assign(digest=digests(table)) for table in tables)
    monkeypatch.delattr("bodylib.data.contents.digests")
    assert check_data(manifest, DEFAULT, rated)["found"].sum() == 0
    (tmp_path / "people/1.png").write_bytes(b"")
    with pytest.raises(InputError, match="1.png is empty"):
        check_data(manifest, DEFAULT, rated)


@pytest.mark.parametrize(("exclude", "require"), [([], []), (["a"], []), (["a", "b"], []), (["a", "b"], ["c"])])
def test_counting_pairs_agrees_with_listing_them(exclude, require):
    rng = np.random.default_rng(0)
    values = {column: rng.choice([0, 0, 1, 2, np.nan], 400) for column in "abc"}
    rows = pd.DataFrame(values | {"identity": rng.choice(2, 400, p=[0.9, 0.1]), "key": rng.choice(60, 400) * 1.0})
    rows.loc[::20, "key"] = np.nan
    probes, gallery = rows[:200], rows[200:]

    def counts(p, g):
        ignored = any(p[c] == g[c] for c in exclude) or any(p[c] != g[c] for c in require)
        return p["key"] == g["key"] and not (ignored and p["identity"] == g["identity"])

    entries = gallery.to_dict("records")
    expected = [at for at, p in probes.to_dict("index").items() if any(counts(p, g) for g in entries)]
    assert list(_shared(probes, gallery, ["key"], Protocol(exclude=exclude, require=require)).index) == expected
    assert 0 < len(expected) < 200


@pytest.fixture
def check_parts(tmp_path, write_people):
    """Checks rows over v.mp4 (40 frames, 10 a second) and its copy, beside three sound pictures."""
    with av.open(tmp_path / "v.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=32, height=32)
        for level in range(40):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), level * 6, np.uint8))))
        container.mux(stream.encode())
    shutil.copy(tmp_path / "v.mp4", tmp_path / "copy.mp4")
    stills = write_people({"identity": list("tss"), "split": ["train", "gallery", "probe"]}).read_text().splitlines()
    rated = join_manifests([write_people({"identity": ["r"]}, "rated")])

    def check_parts(*rows):
        lines = [f"{stills[0]},start,stop,unit", *rows, *(f"{line},,," for line in stills[1:])]
        (tmp_path / "m.csv").write_text("\n".join(lines))
        return check_data(join_manifests([tmp_path / "m.csv"]), Protocol(enrolled=True), rated)["found"].sum()

    return check_parts


@pytest.mark.parametrize(("first", "fault"), [("train", "Test video that overlaps"), ("gallery", "Probe video that")])
@pytest.mark.parametrize("part", ["v.mp4,15,30,", "v.mp4,20,,", "v.mp4,,10,", "copy.mp4,2,3,seconds", "copy.mp4,,,"])
def test_a_persons_touching_parts_of_a_video_are_a_leak(check_parts, first, fault, part):
    with pytest.raises(InputError, match=rf"{fault}.*\(1\):\s+m, row 4"):
        check_parts(f"a,{first},v.mp4,10,20,", f"a,{first},v.mp4,11,12,", f"a,probe,{part}")
    assert check_parts(f"a,{first},v.mp4,10,20,", f"b,probe,{part}") == 0


def test_parts_with_a_gap_between_them_pass(check_parts):
    assert check_parts("a,train,v.mp4,,10,", "a,gallery,v.mp4,11,20,", "a,probe,copy.mp4,2.1,,seconds") == 0


def test_a_copy_of_a_video_under_another_persons_name_is_caught(check_parts):
    with pytest.raises(InputError, match=r"Test pictures in the training.*\s+m, row 3"):
        check_parts("a,train,v.mp4,,,", "b,probe,copy.mp4,,,")


def test_bad_videos_are_listed_at_once(check_parts, tmp_path):
    (tmp_path / "copy.mp4").write_bytes((tmp_path / "v.mp4").read_bytes()[:300])
    with pytest.raises(InputError, match=r"files \(3\):\s+.*copy.mp4.*\s+.*gone.mp4.*\s+.*v.mp4 has no frames"):
        check_parts("a,train,copy.mp4,,,", "b,train,gone.mp4,,,", "c,train,v.mp4,40,,")
