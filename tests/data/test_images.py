import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from bodylib.errors import InputError
from bodylib.formats import images
from bodylib.formats.images import open_image, picture_bytes, read_image

NOISE = np.random.default_rng(0).integers(256, size=(40, 30, 3), dtype=np.uint8)


def flat(mode, colour):
    return Image.new(mode, (4, 2), colour)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_orientation_turns_the_picture_clockwise(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = flat("L", 0)
    picture.paste(255, (0, 0, 2, 2))
    picture.save(tmp_path / f"a.{suffix}", exif=exif)
    assert (np.asarray(open_image(tmp_path / f"a.{suffix}"))[..., 0] > 127).tolist() == [[1, 1], [1, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("picture", "suffix", "options", "colour"),
    [
        (flat("1", 1), "png", {}, (255, 255, 255)),
        (flat("L", 90), "png", {}, (90, 90, 90)),
        (flat("P", (10, 200, 30)), "png", {}, (10, 200, 30)),
        (flat("P", (10, 200, 30)), "png", {"transparency": 0}, (255, 255, 255)),
        (flat("RGB", (1, 2, 3)), "png", {"transparency": (1, 2, 3)}, (255, 255, 255)),
        (flat("RGB", (1, 2, 3)), "png", {"icc_profile": b"damaged"}, (1, 2, 3)),
        (flat("RGBA", (255, 0, 0, 51)), "png", {}, (255, 204, 204)),
        (flat("LA", (0, 51)), "png", {}, (204, 204, 204)),
        (flat("CMYK", (0, 255, 255, 0)), "jpg", {}, (255, 0, 0)),
        (flat("I;16", 100 * 257), "png", {}, (100, 100, 100)),
        (flat("I;16", 200), "tif", {}, (1, 1, 1)),
        (flat("I;16", 200), "png", {"transparency": 200}, (255, 255, 255)),
        (flat("I;16", 100 * 257), "pgm", {}, (100, 100, 100)),
        (flat("F", 0.2), "tif", {}, (51, 51, 51)),
    ],
)
def test_colours_are_those_a_viewer_shows(tmp_path, picture, suffix, options, colour):
    picture.save(tmp_path / f"a.{suffix}", **options)
    opened = open_image(tmp_path / f"a.{suffix}")
    assert (opened.mode, opened.getpixel((0, 0))) == ("RGB", colour)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_colour_profile_is_applied(tmp_path, mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = bytearray(srgb)
    struct.pack_into("4s", swapped, srgb.index(b"rXYZ"), b"bXYZ")
    struct.pack_into("4s", swapped, srgb.index(b"bXYZ"), b"rXYZ")
    flat(mode, "red").save(tmp_path / "a.png", icc_profile=bytes(swapped))
    assert open_image(tmp_path / "a.png").getpixel((0, 0)) == pytest.approx((0, 0, 255), abs=2)


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tif", "gif", "webp"])
@pytest.mark.parametrize("share", [0, 0.005, 0.7])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
def test_empty_and_cut_off_files(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name if share else f"{path.name} is empty"):
        open_image(path)


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="a.png"):
        open_image(tmp_path / "a.png")
    flat("L", 0).save(tmp_path / "a.png")
    monkeypatch.setattr(images, "MAX_PIXELS", 7)
    with pytest.raises(InputError, match="a.png is over the limit of 7 pixels"):
        open_image(tmp_path / "a.png")


def test_read_image_is_channels_first_bytes(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png").numpy(), NOISE.transpose(2, 0, 1), strict=True)


def test_picture_bytes_of_a_file_whose_name_looks_like_a_key(tmp_path):
    Image.fromarray(NOISE).save(path := tmp_path / "a.mat#1.png")
    assert picture_bytes(str(path)) == path.read_bytes()
    with pytest.raises(InputError, match="b.png"):
        picture_bytes(str(tmp_path / "b.png"))


@pytest.mark.parametrize(
    ("low", "high", "kind", "suffix"),
    [(0, 1023, np.uint16, "png"), (7800, 8100, np.uint16, "png"), (19.5, 36.6, np.float32, "tif")],
    ids=["ten bits", "thermal counts", "temperatures"],
)
def test_a_sensors_narrow_range_is_stretched(tmp_path, low, high, kind, suffix):
    values = np.linspace(low, high, 64 * 64).reshape(64, 64).astype(kind)
    values[9, 9] = 65535  # a stuck pixel
    Image.fromarray(values).save(tmp_path / f"a.{suffix}")
    assert len(open_image(tmp_path / f"a.{suffix}").getcolors()) == 256
