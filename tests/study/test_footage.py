import shutil
from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy import ndimage

from bodylib.data.cards import Protocol
from bodylib.data.frames import every_nth_frame, spread_frames
from bodylib.data.manifest import join_manifests
from bodylib.data.splits import SPLITS
from bodylib.data.trials import Trial
from bodylib.errors import InputError
from bodylib.files import PACKAGE, shipped
from bodylib.fingerprint import fingerprint
from bodylib.training.hardware import Hardware, choose_hardware
from bodylib.video import cropping, detection
from bodylib.video.recordings import pictures_and_account, to_pictures

SHARED = PACKAGE.parent.parent / "shared" / "data" / "video"


def scene(number, *people):
    """Each (x, red) is a 10 x 30 person on black, whose green is the frame's number and whose blue is full."""
    pixels = np.zeros((48, 96, 3), np.uint8)
    for x, red in people:
        pixels[8:38, x : x + 10] = red, number, 255
    return pixels


def film(path, people, stretch=1):
    """A lossless video, with a frame for each list of people."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264rgb", 10, width=96, height=48, pix_fmt="rgb24", options={"qp": "0"})
        stream.codec_context.sample_aspect_ratio = Fraction(stretch)
        for number, present in enumerate(people):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(scene(number, *present))))
        container.mux(stream.encode())


def walker(count, red=200):
    return [[(5 + number, red)] for number in range(count)]


def seen(pictures):
    """The frame numbers in the crops, which must hold the person and nothing else."""
    crops = [np.asarray(Image.open(path)) for path in pictures["path"]]
    assert all(crop.shape == (30, 10, 3) and (crop == crop[0, 0]).all() and crop[0, 0, 2] == 255 for crop in crops)
    return [crop[0, 0, 1] for crop in crops]


@pytest.fixture
def looked(monkeypatch):
    """Stands in for the network, and lists the pictures that it was shown."""
    shown = []

    def find(image):
        shown.append(image)
        found = ndimage.find_objects(ndimage.label(np.asarray(image)[..., 2] == 255)[0])
        return np.array([[x.start, y.start, x.stop - x.start, y.stop - y.start] for y, x in found]).reshape(-1, 4)

    monkeypatch.setattr(cropping, "find_people", lambda images, **settings: list(map(find, images)))
    # A test's own code has no fingerprint, so detections are keyed by all the rest.
    monkeypatch.setattr(cropping, "fingerprint", lambda code, *rest: fingerprint(*rest))
    return shown


@pytest.fixture
def listed(tmp_path):
    def write(*rows):
        table = pd.DataFrame([{"path": "a.mp4", "identity": "ann", "split": "probe"} | row for row in rows])
        table.to_csv(tmp_path / "people.csv", index=False)
        manifest = join_manifests([tmp_path / "people.csv"])
        return manifest.assign(split=pd.Categorical(manifest["split"], SPLITS))

    return write


def sidecar(path, frames, **more):
    pd.DataFrame({"frame": frames, "x": np.add(frames, 5), "y": 8, "width": 10, "height": 30, **more}).to_csv(path)


def test_a_manifest_of_crops_is_left_alone(listed, tmp_path):
    manifest = listed({"path": "a.png"})
    pictures, account = pictures_and_account(manifest)
    assert pictures is manifest and account.empty and not (tmp_path / "cache").exists()


def test_every_sixth_frame_is_detected_and_cropped_exactly(listed, looked, tmp_path):
    film(tmp_path / "a.mp4", walker(13))
    manifest = listed({"path": "b.png", "x": 1, "y": 2, "width": 3, "height": 4}, {"distance_m": 200})
    pictures, account = pictures_and_account(manifest)
    assert seen(pictures[1:]) == list(pictures["frame"][1:]) == [0, 6, 12] and len(looked) == 3
    assert list(pictures["id"][1:]) == ["a.mp4#0", "a.mp4#6", "a.mp4#12"]
    assert pictures["x"][1:].isna().all() and not pictures["failed"].any()
    kept = manifest.drop(columns=["path", "id"])
    pd.testing.assert_frame_equal(pictures[kept.columns], kept.iloc[[0, 1, 1, 1]].reset_index(drop=True))
    assert pictures.attrs == manifest.attrs
    assert account.to_numpy().tolist() == [["people", 3, manifest["recording"][1], "probe", 3, 3, "detected"]]


def test_training_takes_a_frame_from_each_fifth(listed, looked, tmp_path):
    film(tmp_path / "a.mp4", walker(60))
    manifest = listed({"split": "train", "start": 10}, {"split": "train", "stop": 0.2, "unit": "seconds"})
    pictures = to_pictures(manifest)
    assert list(pictures["frame"][:5] // 10) == [1, 2, 3, 4, 5] and seen(pictures[5:]) == [0, 1]
    shown = sorted(np.asarray(image)[..., 1].max() for image in looked)
    assert shown == sorted({*seen(pictures), *range(10, 60, 6)})
    assert seen(pictures) == list(pictures["frame"]) and len(spread_frames(pictures, count=5, seed=0)) == 7
    assert seen(to_pictures(manifest.drop(columns="split"))) == seen(pictures) != seen(to_pictures(manifest, seed=1))


def test_later_sampling_loses_nothing(listed, looked, tmp_path):
    film(tmp_path / "a.mp4", [[]] * 8 + walker(30)[8:])
    sidecar(tmp_path / "a.csv", [9, 10, 20, 21, 22, 29], track=1)
    Image.fromarray(scene(77, (5, 200))[8:38, 5:15]).save(tmp_path / "still.png")
    clip = [{"start": 16}, {"path": "still.png"}, {"stop": 16}]
    pictures = to_pictures(listed({}, {"boxes": "a.csv"}, *(row | {"clip": "c"} for row in clip)))
    assert seen(pictures) == [12, 18, 24, 9, 20, 21, 29, 16, 22, 28, 77, 12]
    assert len(every_nth_frame(pictures, step=6)) == len(pictures) and pictures["id"].is_unique
    assert not any(str(tmp_path) in str(cell) for cell in pictures.drop(columns="path").to_numpy().ravel())


def test_nobody_and_unclear_are_misses_and_leave_training(listed, looked, tmp_path):
    film(tmp_path / "a.mp4", walker(13))
    film(tmp_path / "empty.mp4", [[(0, 200)]] * 13)
    film(tmp_path / "two.mp4", [[(40, 200)]] * 15 + [[(40, 20)]] * 15)
    rows = [{"split": "gallery"}, {"start": 1}, {"path": "empty.mp4"}, {"path": "two.mp4"}]
    rows += [{"path": name, "split": "train", "identity": "bo"} for name in ("empty.mp4", "two.mp4")]
    pictures, account = pictures_and_account(listed(*rows))
    assert list(account["outcome"]) == ["detected", "detected", "nobody", "unclear", "nobody", "unclear"]
    assert list(account["asked"]) == [3, 2, 3, 5, 5, 5] and list(account["kept"]) == [3, 2, 0, 0, 0, 0]
    assert list(pictures["failed"]) == [False] * 5 + [True] * 2 and set(pictures["identity"]) == {"ann"}
    assert len(Image.open(pictures["path"][6]).getcolors()) == 1
    scores = Trial.of(pictures, Protocol(), "test").scores(np.ones((7, 2)))
    assert scores.cmc()["rate"].iloc[0] == pytest.approx(1 / 3)


def test_held_out_video_trains_if_nothing_else_of_its_person_is_left(listed, looked, tmp_path):
    film(tmp_path / "a.mp4", [[]] * 3 + walker(3))
    manifest = listed({"split": "train", "stop": 3}, {"split": "train", "start": 3})
    manifest.loc[1, "split"] = "held-out"
    assert list(to_pictures(manifest)["split"]) == ["train"] * 3


def test_sidecars_need_no_detector(listed, looked, tmp_path):
    film(tmp_path / "a.mp4", walker(40))
    sidecar(tmp_path / "late.csv", range(30, 40))
    sidecar(tmp_path / "from-1.csv", range(1, 41), x=range(5, 45))
    sidecar(tmp_path / "two.csv", [*range(8), *range(32, 40)])
    sidecar(tmp_path / "off.csv", [0, 6], x=[5, 500], track=1)
    rows = [{"boxes": f"{name}.csv", "identity": name} for name in ("late", "from-1", "two", "off")]
    rows += [{"boxes": "late.csv", "stop": 20}, {"boxes": "late.csv", "split": "train"}]
    pictures, account = pictures_and_account(listed(*rows))
    assert list(account["outcome"]) == ["boxes", "boxes", "unclear", "boxes", "nobody", "boxes"] and not looked
    numbers = seen(pictures[~pictures["failed"]])
    assert numbers[:-5] == [30, 36, *range(0, 40, 6), 0] and [n // 2 for n in numbers[-5:]] == [15, 16, 17, 18, 19]


def test_sidecars_that_count_from_one(listed, tmp_path):
    film(tmp_path / "a.mp4", walker(30))
    sidecar(tmp_path / "a.csv", range(1, 21), x=range(5, 25))
    sidecar(tmp_path / "late.csv", range(1, 21))
    rows = [f"{n + 1},1,{n + 5},8,10,30,1,1,1.0" for n in range(20)] + ["1,2,50,8,10,30,0,7,1.0"]
    (tmp_path / "gt.txt").write_text("\n".join(rows))
    pictures, account = pictures_and_account(listed({"boxes": "gt.txt"}, {"boxes": "a.csv", "boxes_from": 1}))
    assert seen(pictures) == [0, 6, 12, 18] * 2 and account.attrs["passed over"][0].endswith("ignored: 1.")
    assert seen(to_pictures(listed({"boxes": "late.csv", "boxes_from": 0}))) == [1, 7, 13, 19]
    with pytest.raises(InputError, match="row 2: .*a.csv starts at frame 1.*boxes_from"):
        to_pictures(listed({"boxes": "a.csv"}))


@pytest.mark.parametrize("whole", [1, 100], ids=["fractions", "percent"])
def test_boxes_that_are_not_pixels_are_refused(listed, tmp_path, whole):
    film(tmp_path / "a.mp4", walker(3))
    sidecar(tmp_path / "a.csv", [0], x=0.3125 * whole, y=0.3125 * whole, width=0.0625 * whole, height=0.52 * whole)
    with pytest.raises(InputError, match="row 2: .*a.csv: the boxes look like fractions or percentages"):
        to_pictures(listed({"boxes": "a.csv"}))


@pytest.mark.parametrize("second", [5, 75], ids=["in one place", "on opposite sides"])
def test_people_in_like_clothes_who_come_in_turn_never_share_a_training_clip(listed, looked, tmp_path, second):
    film(tmp_path / "a.mp4", [[(5, 200)]] * 110 + [[]] * 20 + [[(second, 190)]] * 110)
    for seed in range(4):
        assert list(pictures_and_account(listed({"split": "train"}), seed=seed)[1]["outcome"]) == ["unclear"]


def test_the_paper_profile_finds_people_in_scenes_leaves_crops_alone_and_takes_all_rated_frames(
    listed, looked, tmp_path
):
    paper = yaml.safe_load((shipped("notebooks") / "profiles" / "paper.yml").read_bytes())
    Image.fromarray(scene(3, (5, 200))).save(tmp_path / "scene.png")
    Image.fromarray(scene(4, (5, 200))[8:38, 5:15]).save(tmp_path / "crop.png")
    assert seen(to_pictures(listed({"path": "crop.png"}), detect=paper["detect"])) == [4] and not looked
    assert seen(to_pictures(listed({"path": "scene.png"}), detect=paper["detect"])) == [3]
    film(tmp_path / "a.mp4", walker(60))
    rated = listed({}).drop(columns="split")
    assert seen(to_pictures(rated, detect=paper["detect"], frames=paper["rated_frames"])) == list(range(60))


def test_bad_rows_are_named_together(listed, tmp_path):
    film(tmp_path / "a.mp4", walker(3))
    sidecar(tmp_path / "a.csv", [0, 50])
    with pytest.raises(InputError, match=r"row 2: .*frame 50, but the video has 3 frames.\n.*row 3: .*absent.mp4"):
        to_pictures(listed({"boxes": "a.csv"}, {"path": "absent.mp4"}))
    with pytest.raises(InputError, match="row 2: the box lies outside"):
        to_pictures(listed({"x": 96, "y": 0, "width": 5, "height": 5}))
    with pytest.raises(InputError, match="detect must be"):
        to_pictures(listed({}), detect="video")


def test_fixed_boxes_whole_frames_and_wide_pixels(listed, looked, tmp_path, monkeypatch):
    film(tmp_path / "a.mp4", walker(1), stretch=2)
    manifest = listed({"x": 5, "y": 8, "width": 10, "height": 30}, {})
    pictures, account = pictures_and_account(manifest, detect="none")
    assert [Image.open(path).size for path in pictures["path"]] == [(20, 30), (192, 48)]
    assert list(account["outcome"]) == ["boxes", "crops"] and not looked
    monkeypatch.setattr(cropping, "MAX_SIDE", 96)
    assert Image.open(to_pictures(manifest[1:], detect="none")["path"][0]).size == (96, 24)


def test_stills_use_their_sidecar_or_the_detector_if_asked(listed, looked, tmp_path):
    for number in (0, 6):
        Image.fromarray(scene(number, (5 + number, 200))).save(tmp_path / f"{number}.png")
    sidecar(tmp_path / "own.csv", [6])
    sidecar(tmp_path / "clip.csv", range(9))
    clip = [{"path": f"{n}.png", "frame": n, "clip": "c", "boxes": "clip.csv", "identity": "bo"} for n in (0, 6)]
    manifest = listed({"path": "0.png"}, {"path": "6.png", "boxes": "own.csv"}, *clip)
    pictures = to_pictures(manifest)
    assert pictures["path"][0] == manifest["path"][0] and seen(pictures[1:]) == [6, 0, 6] and not looked
    pictures = to_pictures(manifest, detect="all")
    assert seen(pictures) == [0, 6, 0, 6] and list(pictures["id"]) == list(manifest["id"]) and len(looked) == 1


def test_detections_resume_and_follow_the_content(listed, looked, tmp_path, monkeypatch):
    film(tmp_path / "a.mp4", walker(30))
    find = cropping.find_people

    def killed_once(images, **settings):
        found = find(images)
        if len(looked) == 4:
            raise KeyboardInterrupt
        return found

    monkeypatch.setattr(cropping, "find_people", killed_once)
    with pytest.raises(KeyboardInterrupt):
        to_pictures(listed({}))
    assert seen(to_pictures(listed({}))) == [0, 6, 12, 18, 24] and len(looked) == 4 + 2
    shutil.copy(tmp_path / "a.mp4", tmp_path / "copy.mp4")
    assert seen(to_pictures(listed({"path": "copy.mp4"}), step=12)) == [0, 12, 24] and len(looked) == 6
    film(tmp_path / "a.mp4", walker(1, red=99))
    assert Image.open(to_pictures(listed({}))["path"][0]).getpixel((0, 0)) == (99, 0, 255) and len(looked) == 7
    to_pictures(listed({}), size=320)
    assert len(looked) == 8


def test_a_gpu_takes_frames_in_batches_and_each_keeps_its_own_boxes(listed, looked, tmp_path, monkeypatch):
    film(tmp_path / "a.mp4", walker(20))
    find, sizes = cropping.find_people, []
    monkeypatch.setattr(cropping, "find_people", lambda images, **_: sizes.append(len(images)) or find(images))
    monkeypatch.setattr("bodylib.video.recordings.choose_hardware", lambda _: Hardware("cuda", "bfloat16"))
    assert seen(to_pictures(listed({}), step=1)) == list(range(20)) and sizes == [16, 4]


def test_a_bare_list_of_files(looked, tmp_path):
    film(tmp_path / "a.mp4", walker(7))
    names = ["a.mp4", "b.png"]
    table = {"path": [str(tmp_path / name) for name in names], "id": names, "recording": names, "identity": names}
    pictures = to_pictures(pd.DataFrame(table).assign(split="probe", source="files", line=[1, 2]))
    assert list(pictures["recording"]) == ["a.mp4", "a.mp4", "b.png"] and seen(pictures[:2]) == [0, 6]


def test_a_folder_that_holds_no_detector_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot load the detector"):
        detection.find_people([], name=str(tmp_path), size=480, confidence=0.9, hardware=choose_hardware("cpu"))


@pytest.mark.skipif(not SHARED.exists(), reason="the sample videos are not in ../shared")
def test_detr_crops_a_walker_and_takes_no_hand_for_a_person(listed):
    walking, bottles = (str(SHARED / f"{name}-detection.mp4") for name in ("one-by-one-person", "bottle"))
    rows = [{"path": walking, "start": 564, "stop": 565}, {"path": bottles, "start": 700, "stop": 701}]
    pictures, account = pictures_and_account(listed(*rows), device="cpu")
    assert list(account["outcome"]) == ["detected", "nobody"]
    assert Image.open(pictures["path"][0]).size == pytest.approx((156, 383), abs=8)  # as at DETR's default size
