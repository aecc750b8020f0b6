import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodylib.cache.stages import load_crops
from bodylib.data import crops
from bodylib.data.crops import PADDING, digests, fit_into, write_crops
from bodylib.errors import InputError
from bodylib.files import replacing
from bodylib.fingerprint import fingerprint

RED = (255, 0, 0)


def test_a_square_is_padded_and_not_stretched():
    crop = fit_into(Image.new("RGB", (50, 50), RED), (32, 16))
    assert (crop[8:24] == RED).all() and (crop[:8] == PADDING).all() and (crop[24:] == PADDING).all()


@pytest.mark.parametrize("size", [(1, 900), (900, 1), (1, 1)])
def test_any_shape_fits(size):
    assert fit_into(Image.new("RGB", size), (32, 16)).shape == (32, 16, 3)


def test_a_box_is_cut_out(tmp_path):
    scene = Image.new("RGB", (100, 60))
    scene.paste(RED, (90, 10, 100, 30))
    scene.save(tmp_path / "scene.png")
    rows = pd.DataFrame({"path": [str(tmp_path / "scene.png")], "x": 90, "y": 10, "width": 25, "height": 20})
    assert (load_crops(rows, (32, 16)) == RED).all()
    with pytest.raises(InputError, match="scene.png: the box lies outside"):
        load_crops(rows.assign(x=100), (32, 16))


def test_crops_are_decoded_once_and_again_when_a_picture_changes(tmp_path):
    rows = pd.DataFrame({"path": [str(tmp_path / "a.bmp")]})
    Image.new("RGB", (16, 32), RED).save(tmp_path / "a.bmp")
    first = load_crops(rows, (32, 16))
    assert isinstance(first, np.memmap) and first.dtype == np.uint8
    assert load_crops(rows, (32, 16)).filename == first.filename
    Image.new("RGB", (16, 32)).save(tmp_path / "a.bmp")
    assert not load_crops(rows, (32, 16)).any()


def test_a_stretched_crop_has_no_padding(tmp_path):
    square = Image.new("RGB", (50, 50))
    square.paste(RED, (0, 0, 50, 25))
    square.save(tmp_path / "a.png")
    write_crops(tmp_path, rows=pd.DataFrame({"path": [str(tmp_path / "a.png")]}), size=(32, 16), stretch=True)
    crop = np.load(tmp_path / "crops.npy")[0]
    assert crop.shape == (32, 16, 3) and (crop[:15] == RED).all() and not crop[17:].any()


@pytest.mark.parametrize("repeats", [1, 5001], ids=["threads", "processes"])
def test_a_pictures_digest_is_of_its_bytes_and_box(tmp_path, repeats):
    for name in "ab":
        (tmp_path / name).write_text(name)
    rows = pd.DataFrame({"path": [str(tmp_path / name) for name in "baxb"], "x": [np.nan, np.nan, np.nan, 1]})
    rows = pd.concat([rows.assign(y=2, width=3, height=4)] * repeats)
    b, a, boxed = (
        hashlib.sha256(data + np.array(box, float).tobytes()).hexdigest()[:32]
        for data, box in [(b"b", [np.nan] * 4), (b"a", [np.nan] * 4), (b"b", [1, 2, 3, 4])]
    )
    assert digests(rows) == [b, a, "", boxed] * repeats
    assert digests(rows[:0]) == []


def test_a_video_is_hashed_once_and_its_digests_follow_part_and_sidecar(tmp_path, monkeypatch):
    video, sidecar, read, file_digest = tmp_path / "v.mp4", tmp_path / "v.xml", [], hashlib.file_digest
    video.write_text("frames")
    sidecar.write_text("boxes")
    monkeypatch.setattr(hashlib, "file_digest", lambda file, kind: read.append(file.name) or file_digest(file, kind))
    rows = pd.DataFrame({"path": str(video), "start": [0, 5, 5], "unit": ["frames", "frames", "seconds"]})
    before = digests(rows.assign(boxes=str(sidecar)))
    assert sorted(read) == [str(video), str(sidecar)]
    sidecar.write_text("other boxes")
    found = before + digests(rows.assign(boxes=str(sidecar)))
    assert len(set(found)) == 6 and {digest[:32] for digest in found} == {hashlib.sha256(b"frames").hexdigest()[:32]}


def test_a_file_is_hashed_once_until_it_changes(tmp_path, draw, monkeypatch):
    rows, read = pd.DataFrame({"path": [str(tmp_path / f"{name}.png") for name in "aba"], "x": [0, 0, 1]}), []
    rows = rows.assign(y=0, width=4, height=4)
    for path in set(rows["path"]):
        draw(Path(path))
    first, original = digests(rows), crops.picture_bytes
    monkeypatch.setattr(crops, "picture_bytes", lambda path: read.append(Path(path).stem) or original(path))
    assert (
        digests(rows) == first and len(set(first)) == 3 and sorted(read) == ["a", "b"]
    )  # as they are too new to trust
    monkeypatch.setattr(crops, "SETTLED", 0)
    assert digests(rows) == digests(rows[::-1])[::-1] == first and len(read) == 4
    before = (tmp_path / "b.png").stat()
    draw(tmp_path / "b.png", 5)
    os.utime(tmp_path / "b.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [old == new for old, new in zip(first, digests(rows), strict=True)] == [True, False, True]
    assert read[4:] == ["b"] and digests(rows[:0]) == []


def test_mapped_crops_have_the_key_of_their_content(tmp_path):
    for value in (0, 1):
        held = np.arange(24, dtype=np.uint8).reshape(2, 2, 2, 3) + value
        with replacing(tmp_path / "crops.npy") as scratch:
            np.save(scratch, held)
        mapped = np.load(tmp_path / "crops.npy", mmap_mode="r")
        assert fingerprint(mapped) == fingerprint(held) != fingerprint(mapped[::-1]) == fingerprint(held[::-1])
