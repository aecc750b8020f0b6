"""Video files, read as a stream. Frames are numbered from 0 in the order that a player shows them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from bodylib.errors import InputError
from bodylib.formats.images import MAX_PIXELS

VIDEOS = {".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
VIDEOS |= {".ogv", ".ts", ".webm", ".wmv"}
# FFmpeg goes by content, and some of its formats are lists of other files or addresses to open.
_FORMATS = "asf,avi,flv,matroska,mov,mpeg,mpegts,mxf,ogg"


def is_video(paths: pd.Series) -> pd.Series:
    """Which paths name a video, by their suffix."""
    return paths.astype(str).str.lower().str.endswith(tuple(VIDEOS), na=False)


def frames_of(path: str | Path, *, start: float = nan, stop: float = nan, unit: str = "frames") -> np.ndarray:
    """The numbers of the frames from `start` up to but not including `stop`, in frames or "seconds". NaN is an end.

    Raises `InputError` for a file that is missing, empty, cut off or over `MAX_PIXELS`, or a part with no frames.
    """
    with _errors(path):
        status = Path(path).stat()
        times = _times(Path(path), status.st_size, status.st_mtime_ns)
    # Matroska rounds times to milliseconds.
    position = times + 0.0005 if unit == "seconds" else np.arange(len(times))
    numbers = np.flatnonzero(~(position < start) & ~(position >= stop))
    if not len(numbers):
        raise InputError(
            f"{path} has no frames between start and stop: it has {len(times):,}, the last at {times[-1]:.2f} seconds."
        )
    return numbers


def read_frames(path: str | Path, numbers: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    """These frames in order, each with its number: upright, in RGB, and in the pixels that are stored.

    `image.info["stretch"]` is how much wider than high a player shows each pixel.
    """
    wanted = set(numbers)
    if not wanted:
        return
    with _opened(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        for number, frame in enumerate(container.decode(stream)):
            if number in wanted:
                yield number, _upright(frame, float(stream.sample_aspect_ratio or 1))
                wanted.remove(number)
                if not wanted:
                    return
        raise ValueError(f"it is damaged, and ends before frame {min(wanted)}")


def _upright(frame: Any, stretch: float) -> Image.Image:
    from av.sidedata.sidedata import SideDataContainer  # `frame.side_data` makes a cycle, which keeps the frame alive

    image = Image.fromarray(frame.to_ndarray(format="rgb24"))
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is not None:  # the angle alone misses mirror images
        (across, b, _), (c, down, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)
        if abs(b) > abs(across):
            image, across, down, stretch = image.transpose(Image.Transpose.TRANSPOSE), c, b, 1 / stretch
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if across < 0 else image
        image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if down < 0 else image
    image.info["stretch"] = stretch
    return image


@lru_cache(maxsize=64)
def _times(path: Path, size: int, modified: int) -> np.ndarray:
    """Each frame's seconds since the first. A header's frame count may be absent or wrong, so packets are counted."""
    stamps, end, partial = [], 0.0, False
    with _opened(path) as (container, stream):
        for packet in container.demux():
            if packet.size:
                partial, stamp = packet.is_corrupt, packet.pts or 0
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream.index == stream.index and not packet.is_discard:
                    stamps.append(stamp)
        if partial or end < (container.duration or 0) / 1e6 - 1:
            raise ValueError(f"it is cut off after {len(stamps):,} frames")
    with _opened(path) as (container, stream):
        decoded = (frame.pts or 0 for frame in container.decode(stream))
        first = list(islice(decoded, 4))
        if first != sorted(stamps)[:4]:  # packets are not frames where they are fields, or precede the first key frame
            stamps = [*first, *decoded]
        if not stamps:
            raise ValueError("it has no frames")
        return (np.sort(stamps) - min(stamps)) * float(stream.time_base)


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream."""
    import av

    limit = {"max_pixels": str(MAX_PIXELS)}
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", **limit}
    with _errors(path):
        if not Path(path).stat().st_size:
            raise ValueError("it is empty")
        try:
            with av.open(f"file:{path}", options=options) as container:
                stream: Any = container.streams.best("video")
                if stream is None or (codec := stream.codec_context) is None:
                    raise ValueError("it holds no video in a known format")
                if not 0 < codec.width * codec.height <= MAX_PIXELS:
                    raise ValueError(f"its frames have no size, or are over the limit of {MAX_PIXELS:,} pixels")
                codec.options = limit
                yield container, stream
        except av.FFmpegError as error:
            if isinstance(error, OSError):
                raise
            raise ValueError("it is cut off, damaged, or not in a known video format") from error


@contextmanager
def _errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the video {path}: {getattr(error, 'strerror', None) or error}.") from error
