"""Sidecars: files that give the boxes for a video's frames, as BRIAR's XML, MOT's text or a plain CSV."""

import re
from pathlib import Path

import pandas as pd

from bodylib.data.columns import BOX, NOT_PIXELS, look_relative, refuse
from bodylib.errors import InputError
from bodylib.formats.tables import NUMBER, numbers, read_table, read_text
from bodylib.formats.xml import read_xml

_BODY = "15"  # of ISO 30137-4's modalities; 1 is a face
_MOT = ["frame", "track", *BOX]


def read_sidecar(path: str | Path) -> pd.DataFrame:
    """A row for each body box: frame, x, y, width and height, and `track` if the file tells its people apart.

    `attrs` has the file's `format`, and how many boxes were `ignored` as having no size or being marked so.
    """
    if Path(path).suffix.lower() == ".xml":
        kind, found = "BRIAR", _briar(path)
    elif re.match(rf"\s*{NUMBER}[,\s]", text := read_text(path)):
        kind, found = "MOT", _boxes(_mot(text, Path(path)), Path(path))
    else:
        kind, found = "CSV", _boxes(read_table(path, required=["frame", *BOX]), Path(path))
    sound = (found[["width", "height"]] > 0).all(axis=1)
    found = found[sound].drop_duplicates()
    # BRIAR wraps loose detections in a Track too.
    loose = Path(path).stem.lower().endswith("_face_detections")
    if loose or (found["track"] == "").any() or found.duplicated(["track", "frame"]).any():
        found = found.drop(columns="track")
    found = found.astype({"frame": int}).reset_index(drop=True)
    found.attrs = {"format": kind, "ignored": int((~sound).sum())}
    return found


def in_pixels(found: pd.DataFrame, path: str) -> pd.DataFrame:
    """The boxes of `read_sidecar`, unless they look like fractions or percentages."""
    if found.attrs["format"] != "BRIAR" and look_relative(found):
        raise InputError(f"{path}: {NOT_PIXELS}.")
    return found


def from_zero(found: pd.DataFrame, path: str, *, count: int, first: float) -> pd.DataFrame:
    """The boxes with frames counted from 0, for a video of `count` frames. `first` is NaN, or what they count from."""
    lowest, highest = found["frame"].min(), found["frame"].max()
    if pd.isna(first):
        first = 1 if found.attrs["format"] == "MOT" or (highest == count and lowest > 0) else 0
        if found.attrs["format"] == "CSV" and lowest == 1 and highest < count:
            raise InputError(
                f"{path} starts at frame 1, which may be the video's first frame or its second. "
                "Say what it counts from, 0 or 1, in a boxes_from column of the manifest."
            )
    if lowest < first:
        raise InputError(f"{path} has a box in frame 0, so it does not count from 1. Set boxes_from to 0.")
    if highest - first >= count:
        raise InputError(f"{path} has a box in frame {highest}, but the video has {count} frames.")
    return found.assign(frame=found["frame"] - int(first))


def _mot(text: str, path: Path) -> pd.DataFrame:
    """MOTChallenge's rows, which have no header, as a table of text."""
    lines = pd.Series({number: line.strip() for number, line in enumerate(text.splitlines(), 1) if line.strip()})
    cells = lines.str.split(r"\s*,\s*|\s+", regex=True)
    advice = "with no header, a row is MOT's: frame, id, left, top, width, height. Else name the columns in a first row"
    refuse(path, cells.str.len() < len(_MOT), advice)
    table = pd.DataFrame([row[: len(_MOT)] for row in cells], lines.index, _MOT, dtype=str)
    # Ground truth has nine columns, and a 0 in the seventh for what is to be ignored. Detections have the id -1.
    ignored = (cells.str.len() == 9) & cells.str[6].isin(["0", "0.0"])
    return table.assign(track=table["track"].replace(["-1", "-1.0"], ""), width=table["width"].mask(ignored, "0"))


def _boxes(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    found = pd.DataFrame({column: numbers(table, column, path) for column in ["frame", *BOX]})
    refuse(path, ~found["frame"].between(0, 1e9) | (found["frame"] % 1 != 0), "frame must be a whole number from 0")
    bad = found[BOX].isna().sum(axis=1).between(1, 3) | (found[["width", "height"]] < 0).any(axis=1)
    refuse(path, bad, "a box needs x, y and a positive width and height")
    return found.assign(track=table.get("track", ""))


def _briar(path: str | Path) -> pd.DataFrame:
    root, rows = read_xml(path), []
    if root.tag.rpartition("}")[2] != "mediaAnnotation":
        raise InputError(f"{path} is not a BRIAR sidecar: its root element is not mediaAnnotation.")
    for number, track in enumerate(root.iterfind(".//{*}Track"), 1):
        for frame in track.iterfind("{*}FrameAnnotation"):
            index = frame.findtext("{*}FrameIndex", "").strip()
            for each in frame.iterfind("{*}ObjectAnnotation"):
                box = each.find("{*}BoundingBox")
                if box is None or each.findtext("{*}BiometricModality", "").strip() != _BODY:
                    continue
                try:
                    values = [float(box.findtext(".//{*}" + name, "")) for name in ("x", "y", "boxWidth", "boxHeight")]
                    if not all(abs(value) < 1e9 for value in values) or not 0 <= int(index) < 1e9:
                        raise ValueError
                except ValueError:
                    problem = "FrameIndex, x, y, boxWidth and boxHeight must all be numbers"
                    raise InputError(f"{path}, track {number}, frame {index[:20]!r}: {problem}.") from None
                rows.append([int(index), *values, str(number)])
    return pd.DataFrame(rows, columns=["frame", *BOX, "track"]).astype(dict.fromkeys(BOX, float))
