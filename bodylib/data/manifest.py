"""The manifest: one row a picture. In memory its paths are absolute and its card is `attrs["card"]`."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from bodylib.data.cards import card_path, protocol_of, read_card
from bodylib.data.conditions import conditions
from bodylib.errors import InputError, listing
from bodylib.files import replacing
from bodylib.tables import flags, numbers, read_table, write_table

BOX = ["x", "y", "width", "height"]
FILES = ["path", "mask", "boxes"]


def read_manifest(path: str | Path, *, root: str | Path | None = None) -> pd.DataFrame:
    """Read a manifest and its card. Paths start at `root`, else the card's root, else the manifest's folder."""
    return _read(Path(path), root).reset_index(drop=True)


def _read(path: Path, root: str | Path | None = None) -> pd.DataFrame:
    """The manifest, indexed by line number."""
    table = read_table(path, required=["path", "identity"])
    card = {"dataset": path.stem} | read_card(card_path(path))
    start = Path(root or path.parent / str(card.get("root", ""))).resolve()

    def refuse(bad: pd.Series, problem: str) -> None:
        if bad.any():
            raise InputError(f"{path}, row {listing(table.index[bad])}: {problem}.")

    if table.empty:
        raise InputError(f"{path} has a header and no rows.")
    for column in ("path", "identity"):
        refuse(table[column] == "", f"{column} is empty")
    for column, allowed in {"split": ["train", "gallery", "probe"], "platform": ["ground", "uav", ""]}.items():
        if column in table:
            table[column] = table[column].str.lower()
            refuse(~table[column].isin(allowed), f"{column} must be one of {listing([a for a in allowed if a])}")
    for column in table.columns.intersection(["frame", "start", "stop", "distance_m", *BOX]):
        table[column] = numbers(table, column, path)
    if "distance_m" in table:
        refuse(table["distance_m"] < 0, "distance_m is negative")
    if {"x", "y"} <= set(table):  # alone, width and height are more likely the picture's than a box's
        box = table.reindex(columns=BOX)
        refuse(box.isna().any(axis=1) & box[["x", "y"]].notna().any(axis=1), "a box needs x, y, width and height")
        refuse((box[["width", "height"]] < 1).any(axis=1), "a box is at least one pixel wide and high")
    table["distractor"] = flags(table, "distractor", path) if "distractor" in table else False
    table = table.replace("", np.nan)
    for column in table.columns.intersection(FILES):
        table[column] = table[column].map(
            lambda name: os.path.normpath(os.path.join(start, name.replace("\\", "/"))),  # noqa: PTH118
            na_action="ignore",
        )
    table = _with_conditions(table)
    table.attrs["card"] = card
    return table


def _with_conditions(table: pd.DataFrame) -> pd.DataFrame:
    found = conditions(table)
    return table if found is None else table.assign(condition=found)


def write_manifest(manifest: pd.DataFrame, path: str | Path) -> None:
    """Write a manifest and its card, with paths relative to the card's root."""
    path = Path(path)
    card = dict(manifest.attrs["card"])
    root = card["root"]
    relative = {
        column: manifest[column].map(lambda name: Path(name).relative_to(root).as_posix(), na_action="ignore")
        for column in manifest.columns.intersection(FILES)
    }
    write_table(manifest.assign(**relative), path)
    if Path(root).is_relative_to(path.resolve().parent):  # so that the two can move together
        card["root"] = Path(root).relative_to(path.resolve().parent).as_posix()
    with replacing(card_path(path)) as scratch:
        scratch.write_text(yaml.safe_dump(card, sort_keys=False, allow_unicode=True), encoding="utf-8")


def join_manifests(paths: Sequence[str | Path], *, protocol: str = "") -> pd.DataFrame:
    """One or more manifests as the study's table, with five more columns.

    `source` and `line` say where a row was read, `id` names the picture without its absolute path, and
    `recording` is shared by the frames of a clip. `name` is the identity as written: where two sources
    use one name, `identity` becomes `source/name`, so that they stay two people.
    """
    tables = [_read(Path(path)) for path in paths]
    cards = [table.attrs.pop("card") for table in tables]
    sources = [Path(path).stem for path in paths]
    if len(set(sources)) < len(sources):
        sources = [f"{number}-{source}" for number, source in enumerate(sources, 1)]
    if any(protocol_of(card, protocol) != protocol_of(cards[0], protocol) for card in cards):
        raise InputError(f"The cards of {listing(sources)} give different protocols. Give them the same one.")
    prefixes = [f"{source}/" if len(sources) > 1 else "" for source in sources]
    joined = pd.concat([_named(*each) for each in zip(tables, sources, prefixes, strict=True)], ignore_index=True)
    shared = joined.groupby("name")["source"].transform("nunique") > 1
    joined["identity"] = joined["name"].mask(shared, joined["source"] + "/" + joined["name"])
    joined = _with_conditions(joined)
    joined.attrs["card"] = {
        "dataset": "+".join(dict.fromkeys(str(card["dataset"]) for card in cards)),
        "synthetic": all(card.get("synthetic") is True for card in cards),
        "protocols": cards[0].get("protocols", {}),
    }
    return joined


def _named(table: pd.DataFrame, source: str, prefix: str) -> pd.DataFrame:
    ours = ["source", "line", "id", "recording", "name", "digest"]
    table = table.rename(columns={column: f"own_{column}" for column in ours})
    folder = Path(os.path.commonpath([table["path"].min(), table["path"].max()]))
    start = folder.parent if table["path"].nunique() == 1 else folder
    ids = prefix + table["path"].str[len(str(start)) :].str.replace("\\", "/").str.lstrip("/")
    if "x" in table and "y" in table:  # one scene can hold several people
        corner = "@" + table["x"].astype(str) + "," + table["y"].astype(str)
        ids = ids.mask(table["x"].notna(), ids + corner)
    recording = ids
    if "clip" in table:
        recording = ids.mask(table["clip"].notna(), prefix + table["identity"] + "/" + table["clip"].astype(str))
    return table.assign(source=source, line=table.index, id=ids, recording=recording, name=table["identity"])
