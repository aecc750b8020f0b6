"""Gait datasets: silhouettes of people who walk past several cameras."""

from pathlib import Path

import pandas as pd

from bodylib.data.columns import BOX
from bodylib.data.frames import every_nth_frame
from bodylib.errors import InputError
from bodylib.formats.datasets.tree import left_out, named
from bodylib.formats.images import open_image

KINDS = {"nm": "normal", "bg": "bag", "cl": "coat"}
LAST_TRAINED = 74


def casia_b(root: Path, *, step: int = 6) -> pd.DataFrame:
    """`001-nm-01-090-007.png` is person 001 on their first normal walk, seen from 90 degrees, in frame 7.

    Every `step`th frame is listed, with its silhouette's box.
    """
    rows = named(root, r"(\d{3})-((?:nm|bg|cl)-\d\d)-(\d{3})-(\d+)\.")
    table = pd.DataFrame(rows, columns=["path", "identity", "walk", "view", "frame"], dtype=str)
    if table.empty:
        return table
    walk = table["walk"].str.lower()
    table = table.assign(walk=walk, clip=table["identity"] + "-" + walk + "-" + table["view"])
    table["frame"] = table["frame"].astype(int)
    if (twice := table.duplicated(["clip", "frame"])).any():
        raise InputError(f"{root} holds more than one set: {table['path'][twice].iloc[0]} is a copy. Scan one alone.")
    table["condition"] = walk.str[:2].map(KINDS)
    table["outfit"] = table["condition"].map({"normal": "1", "bag": "1", "coat": "2"})
    table["split"] = "probe"
    table.loc[walk.between("nm-01", "nm-04"), "split"] = "gallery"
    table.loc[table["identity"].astype(int) <= LAST_TRAINED, "split"] = "train"
    kept = every_nth_frame(table.assign(recording=table["clip"]), step=step).drop(columns="recording")
    between = len(table) - len(kept)
    kept = kept.join(pd.DataFrame(map(_silhouette, kept["path"]), kept.index, BOX, dtype=float))
    left_out("as they are blank", list(kept.loc[kept["x"].isna(), "path"]))
    kept = kept.dropna(subset="x").reset_index(drop=True)
    kept.attrs["passed over"] = [f"Frames between those listed, as step is {step}: {between:,}."] if between else []
    return kept


def _silhouette(path: str) -> tuple[int | None, ...]:
    if not (box := open_image(path).getbbox()):
        return (None,) * 4
    left, top, right, bottom = box
    return left, top, right - left, bottom - top
