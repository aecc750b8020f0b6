"""What a manifest's columns may hold. Tables come as text, indexed by the numbers that errors give their rows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.data.omissions import without
from bodylib.errors import InputError, listing
from bodylib.formats.tables import NUMBER, flags, numbers
from bodylib.video.decoding import is_video

BOX = ["x", "y", "width", "height"]
SPLIT_WORDS = {"train", "training", "val", "valid", "validation", "test", "testing", "gallery", "probe", "query"}
NOT_PIXELS = (
    "the boxes look like fractions or percentages of the picture, as all lie within 100 x 100 and some are not whole "
    "numbers. Give them in pixels, or round them if they are pixels"
)
_STRAY = r"(?i)(?:^|[/\\])(?:thumbs\.db|desktop\.ini|\.ds_store|\._[^/\\]*)$"
_FOUR_NUMBERS = r"[\[(]?\s*(?:-?[\d.]+[\s,;]+){3}-?[\d.]+\s*[\])]?"


def refuse(path: Path, bad: pd.Series, problem: str) -> None:
    if bad.any():
        raise InputError(f"{path}, row {listing(bad.index[bad])}: {problem}.")


def typed_columns(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The table with numbers and flags in their types, and NaN for empty cells. Raises for rows that are wrong."""
    table = without(table, table["path"].str.contains(_STRAY), f"Rows of {path.name} for system files like Thumbs.db")
    if table.empty:
        raise InputError(f"{path} lists no pictures or videos.")
    for column in ("path", "identity"):
        refuse(path, table[column] == "", f"{column} is empty")
    if len(names := alike(table["identity"])):
        raise InputError(f"{path}, row {listing(names.index)}: {alike_advice(names)}.")
    _check_other_names(table, path)
    choices = {"split": ["train", "gallery", "probe", "query", "unused"], "platform": ["ground", "uav", ""]}
    for column in table.columns.intersection(list(choices)):
        table[column] = table[column].str.lower()
        allowed = listing([word for word in choices[column] if word])
        refuse(path, ~table[column].isin(choices[column]), f"{column} must be one of {allowed}")
    if "split" in table:
        table["split"] = table["split"].replace("query", "probe")
    for column in table.columns.intersection(["frame", "start", "stop", "boxes_from", "distance_m", *BOX]):
        table[column] = numbers(table, column, path)
    if "distance_m" in table:
        refuse(path, table["distance_m"] < 0, "distance_m is negative")
    if "boxes_from" in table:
        refuse(path, ~table["boxes_from"].fillna(0).isin([0, 1]), "boxes_from must be 0, 1 or empty")
    table["distractor"] = flags(table, "distractor", path) if "distractor" in table else False
    if "failed" in table:
        table["failed"] = flags(table, "failed", path)
    return _with_parts(_with_boxes(table, path), path).replace("", np.nan)


def alike(identities: pd.Series) -> pd.Series:
    """The names that differ from another only in letter case or spacing. `007` and `7` may be two people."""
    names = identities.drop_duplicates()
    return names[names.str.normalize("NFC").str.casefold().str.replace(r"\s", "", regex=True).duplicated(keep=False)]


def alike_advice(names: pd.Series) -> str:
    return (
        f"{listing(list(map(repr, names)))} differ only in letter case or spacing. "
        "Spell each person's name one way, and give different people different names"
    )


def look_relative(boxes: pd.DataFrame) -> bool:
    """Whether these are more likely fractions or percentages of the picture than pixels."""
    boxes = boxes[BOX].dropna()
    ends = boxes[["x", "y"]].to_numpy() + boxes[["width", "height"]].to_numpy()
    return bool((ends <= 101).all() and (boxes % 1 != 0).any(axis=None))  # rounding can carry an end past 100


def _check_other_names(table: pd.DataFrame, path: Path) -> None:
    """Refuse a split or a box that would be ignored because its columns have other names."""
    ours = {"path", "identity", "mask", "outline", "boxes", "boxes_from"}
    cells = {name: table[name].drop_duplicates() for name in table if name not in ours and not name.startswith("own_")}
    cells = {name: values[values != ""] for name, values in cells.items() if (values != "").any()}
    splits = [name for name, values in cells.items() if len(values) > 1 and values.str.lower().isin(SPLIT_WORDS).all()]
    if splits and "split" not in table:
        raise InputError(
            f"{path}: the column {splits[0]} looks like a split. To use it, write `columns: {{split: {splits[0]}}}` in "
            f"the card. To have a split drawn instead, write `columns: {{own_split: {splits[0]}}}`."
        )
    if {"x", "y"} <= set(table):
        return
    numeric = [name for name, values in cells.items() if values.str.fullmatch(NUMBER).all()]
    paired = {each for name in numeric for twin in _twins(name) & set(numeric) for each in (name, twin)}
    corners = [name for name in numeric if "box" in name or name in paired]
    packed = [name for name, values in cells.items() if values.str.fullmatch(_FOUR_NUMBERS).all()]
    if suspects := packed + (corners if len(numeric) >= 4 else []):
        raise InputError(
            f"{path}: there seems to be a box in {listing(suspects)}, and it would be ignored. A box is four columns: "
            "x, y, and either width and height or right and bottom. Name yours in the card, as in "
            "`columns: {x: xmin, y: ymin, right: xmax, bottom: ymax}`. If the pictures are crops already, "
            "put own_ before those columns' names."
        )


def _twins(name: str) -> set[str]:
    """What a column for x might be called for y: ymin for xmin, or bb_top for bb_left."""
    down = {"x": "y", "left": "top"}
    return {name[: found.start()] + down[found[0]] + name[found.end() :] for found in re.finditer("x|left", name)}


def _with_boxes(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if not {"x", "y"} <= set(table):  # alone, width and height are more likely the picture's than a box's
        return table
    if {"right", "bottom"} <= set(table):
        right, bottom = numbers(table, "right", path), numbers(table, "bottom", path)
        table = table.drop(columns=["right", "bottom"]).assign(width=right - table["x"], height=bottom - table["y"])
    box = table.reindex(columns=BOX)
    boxed = box[["x", "y"]].notna().any(axis=1)
    refuse(path, boxed & box.isna().any(axis=1), "a box needs x, y, and either width and height or right and bottom")
    refuse(path, (box[["width", "height"]] < 1).any(axis=1), "a box is at least one pixel wide and high")
    refuse(path, boxed & look_relative(box), NOT_PIXELS)
    return table


def _with_parts(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    video = is_video(table["path"])
    if "frame" in table:
        advice = "frame is for pictures. Give the part of a video as start and stop"
        refuse(path, video & table["frame"].notna(), advice)
    if not {"start", "stop"} & set(table):
        return table
    if "unit" in table:
        table["unit"] = table["unit"].mask(video, table["unit"].str.lower())
        refuse(path, video & ~table["unit"].isin(["frames", "seconds", ""]), "unit must be frames, seconds or empty")
    part = table.reindex(columns=["start", "stop"]).where(video, axis=0)
    fraction = (part % 1 > 0).any(axis=1) & (table.get("unit") != "seconds")
    refuse(path, fraction, "start and stop are whole frame numbers. If they are times, write seconds in a unit column")
    refuse(path, (part < 0).any(axis=1), "start or stop is negative. Count from 0, and leave stop empty for the end")
    refuse(path, part["stop"] <= part["start"].fillna(0), "stop must be after start, or empty. It is not a length")
    return table
