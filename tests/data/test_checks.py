import shutil

import pytest

from bodylib.data.cards import Protocol
from bodylib.data.checks import check_data
from bodylib.data.manifest import join_manifests
from bodylib.errors import InputError
from bodylib.study.trials import Trial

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
