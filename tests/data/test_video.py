from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest

from bodylib.errors import InputError
from bodylib.video import decoding
from bodylib.video.decoding import frames_of, is_video, read_frames


def write(path, count=13, *, codec="libx264", times=None, options=None, setup=None, colour=None):
    """Frame n is grey of level 20 + 2n, with a white square at its top left. `times` are in milliseconds."""
    with av.open(f"file:{path}", "w", options=options or {}) as container:
        fine = {"qmax": "2"} if codec == "mpeg4" else {"qp": "5"}
        stream = container.add_stream(codec, 25, width=64, height=32, options={"g": "12", "bf": "2", **fine})
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if setup:
            setup(stream)
        for number in range(count):
            pixels = np.full((32, 64, 3), colour or 20 + 2 * number, np.uint8)
            pixels[:8, :8] = 255
            frame = av.VideoFrame.from_ndarray(pixels)
            if colour:
                frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
            frame.pts, frame.time_base = (times[number], Fraction(1, 1000)) if times else (number, Fraction(1, 25))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def shown(path, numbers):
    return {number: (image.getpixel((40, 20))[1] - 20) / 2 for number, image in read_frames(path, numbers)}


def test_videos_are_known_by_their_suffix():
    assert list(is_video(pd.Series(["a.MP4", "b.mov", "mp4", "c.mp4/d.jpg"]))) == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "libx264"), ("a.ts", "libx264"), ("é %d:.mov", "mpeg4")],
)
@pytest.mark.parametrize("count", [5, 40])
def test_frames_are_counted_and_read_in_the_order_shown(tmp_path, name, codec, count):
    path = write(tmp_path / name, count, codec=codec)
    assert list(frames_of(path)) == list(range(count))
    wanted = list(range(0, count, 6))
    assert shown(path, wanted[::-1]) == pytest.approx({number: number for number in wanted}, abs=1)


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    path = write(tmp_path / "a.avi", 5, setup=lambda stream: stream.container.metadata.update(title="Cafe"))
    before, after = path.read_bytes().split(b"Cafe")
    path.write_bytes(before + "Café".encode("latin-1") + after)
    assert list(frames_of(path)) == list(range(5))


def test_parts_in_frames_and_in_seconds_at_a_variable_rate(tmp_path):
    path = write(tmp_path / "a.mp4", 6, times=[0, 40, 80, 1000, 2500, 2540])
    assert list(frames_of(path, start=2, stop=4)) == [2, 3]
    assert list(frames_of(path, start=4, stop=99)) == [4, 5]
    assert list(frames_of(path, start=0.08, stop=2.5, unit="seconds")) == [2, 3]
    for part in ({"start": 6}, {"start": 3, "stop": 3}, {"start": 1.1, "stop": 2, "unit": "seconds"}):
        with pytest.raises(InputError, match="a.mp4 has no frames between start and stop: it has 6"):
            frames_of(path, **part)


def test_a_recording_that_starts_between_key_frames_counts_only_what_can_be_shown(tmp_path):
    with av.open(write(tmp_path / "a.mkv", 40)) as whole, av.open(tmp_path / "b.mkv", "w") as late:
        stream = late.add_stream_from_template(whole.streams.video[0])
        for packet in list(whole.demux())[5:-1]:
            packet.stream = stream
            late.mux(packet)
    assert len(frames_of(tmp_path / "b.mkv")) == 28
    assert shown(tmp_path / "b.mkv", [0, 27]) == pytest.approx({0: 12, 27: 39}, abs=1)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_rotation_tag_is_applied(tmp_path, turns, mirrored):
    path = write(tmp_path / "a.mp4", 1, setup=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))
    white = np.zeros((32, 64), bool)
    white[:8, :8] = True
    white = np.rot90(white, turns)
    ((_, image),) = read_frames(path, [0])
    assert np.array_equal(np.asarray(image)[..., 0] > 128, white[:, ::-1] if mirrored else white)


def test_the_shape_of_pixels_turns_with_the_frame(tmp_path):
    def setup(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    ((_, image),) = read_frames(write(tmp_path / "a.mp4", 1, setup=setup), [0])
    assert (image.size, image.info["stretch"]) == ((32, 64), 0.5)


def test_high_definition_colours_are_a_players(tmp_path):
    def setup(stream):
        stream.codec_context.colorspace = 1  # BT.709

    ((_, image),) = read_frames(write(tmp_path / "a.mp4", 1, setup=setup, colour=(30, 200, 40)), [0])
    assert image.getpixel((40, 20)) == pytest.approx((30, 200, 40), abs=4)


@pytest.mark.parametrize("name", ["a.mp4", "streaming.mp4", "a.mkv", "a.avi"])
def test_a_cut_off_file_is_refused(tmp_path, name):
    path = write(tmp_path / name, 100, options={"movflags": "faststart"} if "streaming" in name else {})
    frames_of(path)
    with av.open(path) as container:
        end = [packet.pos + packet.size // 2 for packet in container.demux() if packet.size][40]
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(InputError, match=f"{name}: it is cut off"):
        frames_of(path)


def test_missing_empty_and_oversized_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "empty.mp4").touch()
    write(tmp_path / "big.mp4")
    monkeypatch.setattr(decoding, "MAX_PIXELS", 2000)
    for name, problem in {"absent": "No such file", "empty": "it is empty", "big": ".*limit of 2,000"}.items():
        with pytest.raises(InputError, match=f"{name}.mp4: {problem}"):
            frames_of(tmp_path / f"{name}.mp4")


@pytest.mark.parametrize(
    "text",
    ["ffconcat version 1.0\nfile a.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"],
)
def test_a_list_of_other_files_is_not_followed(tmp_path, text):
    write(tmp_path / "a.ts")
    path = tmp_path / ("list.m3u8" if "M3U" in text else "list.mp4")
    path.write_text(text)
    with av.open(path) as unguarded:
        assert len(list(unguarded.decode())) == 13
    with pytest.raises(InputError, match="not in a known video format"):
        frames_of(path)
