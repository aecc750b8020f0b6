"""Sidecars: files that give the boxes for a video's frames, as BRIAR's XML or as a plain CSV."""

from pathlib import Path

import pandas as pd

from bodylib.data.manifest import BOX
from bodylib.errors import InputError, listing
from bodylib.formats.tables import numbers, read_table
from bodylib.formats.xml import read_xml

_BODY = "15"  # of ISO 30137-4's modalities; 1 is a face


def read_sidecar(path: str | Path) -> pd.DataFrame:
    """A row for each body box: frame, x, y, width and height, and `track` if the file tells its people apart."""
    found = _briar(path) if Path(path).suffix.lower() == ".xml" else _plain(path)
    found = found[(found[["width", "height"]] >= 1).all(axis=1)].drop_duplicates()
    # BRIAR wraps loose detections in a Track too.
    loose = Path(path).stem.lower().endswith("_face_detections")
    if loose or (found["track"] == "").any() or found.duplicated(["track", "frame"]).any():
        found = found.drop(columns="track")
    return found.astype({"frame": int}).reset_index(drop=True)


def _plain(path: str | Path) -> pd.DataFrame:
    table = read_table(path, required=["frame", *BOX])
    found = pd.DataFrame({column: numbers(table, column, path) for column in ["frame", *BOX]})
    if (bad := ~found["frame"].between(0, 1e9) | (found["frame"] % 1 != 0)).any():
        raise InputError(f"{path}, row {listing(table.index[bad])}: frame must be a whole number from 0.")
    if (bad := found[BOX].isna().sum(axis=1).between(1, 3) | (found[["width", "height"]] < 0).any(axis=1)).any():
        raise InputError(f"{path}, row {listing(table.index[bad])}: a box needs x, y and a positive width and height.")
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
