"""The SOMAset experiments' splits of a grid of people x outfits x poses, and the table that gives poses their views."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bodylib.data.manifest import label
from bodylib.data.splits import shuffled
from bodylib.errors import InputError, listing
from bodylib.formats.tables import read_table

VIEWS = ["front", "side", "back"]


def lacking(grid: pd.DataFrame) -> str:
    """Why these rows are no grid, or "" if they are one."""
    columns = " or ".join(name for name in ("outfit", "pose") if name not in grid or grid[name].isna().any())
    return columns and f"It needs everyone in every outfit and pose, and {label(grid)} has no {columns} labels."


def labelled_grid(grid: pd.DataFrame, shared_outfits: Sequence[str], views: str | Path) -> pd.DataFrame:
    """Each picture once, with a `garment` for any outfits that everyone shares and a `view` from any file of them."""
    grid = grid.drop(columns="condition", errors="ignore").drop_duplicates("id")
    if shared_outfits:
        numbers = pd.to_numeric(pd.Series(shared_outfits), errors="coerce").dropna()  # 1 and 01 are one outfit
        named = grid["outfit"].isin(shared_outfits) | pd.to_numeric(grid["outfit"], errors="coerce").isin(numbers)
        if grid.loc[named, "outfit"].nunique() < len(set(shared_outfits)):
            raise InputError(f"somaset_shared_outfits must be among {listing(sorted(set(grid['outfit'])))}.")
        grid["garment"] = grid["outfit"].where(named)
    if views:
        grid["view"] = read_views(views, grid["pose"])
    return grid


def _wardrobe(grid: pd.DataFrame, seed: int) -> pd.Series:
    """Each row's outfit as its place, from 0, in an order that its person has to themselves."""
    place = pd.Series(0, grid.index)
    for person, outfits in grid.groupby("identity")["outfit"]:
        place[outfits.index] = pd.Index(shuffled(outfits, seed, "wardrobe", person)).get_indexer(outfits)
    return place


def _test_poses(poses: pd.Series, share: float, seed: int) -> list[str]:
    return shuffled(poses, seed, "poses")[: max(1, round(share * poses.nunique()))]


def _split(grid: pd.DataFrame, train: pd.Series, probe: pd.Series) -> pd.DataFrame:
    return pd.concat([grid[train].assign(split="train"), grid[probe].assign(split="probe")], ignore_index=True)


def clothing_split(grid: pd.DataFrame, *, outfits: int, share: float, seed: int) -> pd.DataFrame:
    """Everyone trains in every pose once, spread over `outfits` outfits. `share` of the poses in another are probes.

    The probes and the number of training pictures are the same for any number of outfits.
    """
    if not 0 < outfits < (fewest := grid.groupby("identity")["outfit"].nunique().min()):
        raise InputError(f"Someone has only {fewest} outfits, so {outfits} cannot train with one left to test.")
    place = _wardrobe(grid, seed)
    turn = pd.Index(shuffled(grid["pose"], seed, "turns")).get_indexer(grid["pose"]) % outfits
    return _split(grid, place == 1 + turn, (place == 0) & grid["pose"].isin(_test_poses(grid["pose"], share, seed)))


def pose_split(grid: pd.DataFrame, *, view: str, share: float, seed: int) -> pd.DataFrame:
    """In one outfit a person, `share` of each view's poses are probes, and the other poses of `view` train."""
    grid = grid[(_wardrobe(grid, seed) == 1) & grid["view"].isin(VIEWS)]
    if few := [name for name in VIEWS if grid.loc[grid["view"] == name, "pose"].nunique() < 3]:
        raise InputError(f"The pose experiments need three poses in each view, which {listing(few)} lacks.")
    probe = grid.groupby("view")["pose"].transform(lambda poses: poses.isin(_test_poses(poses, share, seed)))
    return _split(grid, ~probe & (grid["view"] == view), probe)


def read_views(path: str | Path, poses: pd.Series) -> pd.Series:
    """The view of each of `poses`, from a table of pose (a number, or a range such as 1-40) and view.

    A view may be given by its first letter. A pose with no view gets NaN, and takes no part in the pose experiments.
    """
    numbers = pd.to_numeric(poses, errors="coerce")
    views, spellings = pd.Series(index=poses.index, dtype=str), {text: v for v in VIEWS for text in (v, v[0])}
    for row, pose, view in read_table(path, required=["pose", "view"])[["pose", "view"]].itertuples():
        if not view:
            continue
        if not (span := re.fullmatch(r"(\d+)(?:\s*(?:-|\N{EN DASH}|to)\s*(\d+))?", pose)):
            raise InputError(f"{path}, row {row}: {pose!r} is not a pose's number, or a range such as 1-40.")
        if view.lower() not in spellings:
            raise InputError(f"{path}, row {row}: {view!r} is not one of {listing(VIEWS)}, or f, s or b.")
        named = numbers.between(int(span[1]), int(span[2] or span[1]))
        if not named.any():
            raise InputError(f"{path}, row {row}: the data has no pose {pose}.")
        if (views[named].dropna() != spellings[view.lower()]).any():
            raise InputError(f"{path}, row {row}: an earlier row gives pose {pose} another view.")
        views[named] = spellings[view.lower()]
    return views
