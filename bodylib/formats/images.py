"""Picture files as a viewer shows them: upright, and in 8-bit sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from bodylib.errors import InputError
from bodylib.formats.matlab import INSIDE, read_array

if TYPE_CHECKING:
    import torch

MAX_PIXELS = 80_000_000

register_heif_opener()


def open_image(path: str | Path) -> Image.Image:
    """The decoded picture in RGB, with its EXIF orientation and colour profile applied and transparency over white.

    `path` is a picture file, or `<file>.mat#<key>` for a picture inside a MATLAB file. Raises `InputError` for
    a file that is missing, empty, cut off or over `MAX_PIXELS`.
    """
    if inside := INSIDE.fullmatch(str(path)):
        pixels = read_array(*inside.groups())
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,):
            raise InputError(f"{path} is not an 8-bit colour picture: it is {pixels.dtype} of shape {pixels.shape}.")
        return Image.fromarray(pixels)
    return _decoded(path, _to_rgb)


def read_labels(path: str | Path) -> np.ndarray:
    """(H, W): the numbers in a mask file. Colour conversion would turn a 16-bit mask's 1 into 0."""
    return np.asarray(_decoded(path, lambda image: image.convert("I")))


def _decoded(path: str | Path, convert: Callable[[Image.Image], Image.Image]) -> Image.Image:
    try:
        # Given a path, Pillow maps uncompressed files into memory and keeps them open.
        with Path(path).open("rb") as file:
            image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
        return convert(image)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels for a picture.") from error
    except UnidentifiedImageError as error:
        problem = "is empty" if Path(path).stat().st_size == 0 else "is damaged, or not in a known picture format"
        raise InputError(f"{path} {problem}.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read the picture {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_image(path: str | Path) -> torch.Tensor:
    """`open_image` as a uint8 tensor of shape (3, H, W)."""
    import torch

    return torch.from_numpy(np.asarray(open_image(path)).transpose(2, 0, 1).copy())


def picture_bytes(path: str) -> bytes:
    """What to hash: the file's bytes, or the pixels of a picture inside a MATLAB file."""
    if INSIDE.fullmatch(path):
        return open_image(path).tobytes()
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the picture {path}: {error.strerror}.") from error


def _to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, where white is 65,535 or 1.0. Pillow's own conversion clips at 255 instead.

    Sensors of 10 to 14 bits and thermal cameras use a sliver of that range, or another one. Such a picture is
    stretched over its own, less a thousandth of its pixels at each end, which may be stuck.
    """
    values = np.asarray(image)
    black, white = 0.0, 1.0 if image.mode == "F" else 65535.0
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.001, 0.999]) if finite.size else (0, 0)
    if low < high and (high - low < white / 4 or low < black or high > white):
        black, white = low, high
    grey = (np.nan_to_num((values - black) / (white - black)).clip(0, 1) * 255).round().astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB already, or that a viewer would ignore as damaged or unfit for `mode`."""
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
