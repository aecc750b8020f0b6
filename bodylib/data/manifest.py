"""The manifest: one row a picture or video. In memory its paths are absolute and its card is `attrs["card"]`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import yaml

from bodylib.data.cards import card_path, protocol_of, read_card
from bodylib.data.conditions import conditions
from bodylib.errors import InputError, listing
from bodylib.files import relative, replacing
from bodylib.formats.tables import MAX_BYTES, flags, numbers, read_table, write_table
from bodylib.metrics.columns import text
from bodylib.video.decoding import is_video

BOX = ["x", "y", "width", "height"]
FILES = ["path", "mask", "boxes"]
ADDED = ["source", "line", "id", "recording", "name", "digest"]  # by the study; a manifest's own become own_...
MAX_ROWS = 10_000_000
_STRAY = r"(?i)(?:^|[/\\])(?:thumbs\.db|desktop\.ini|\.ds_store|\._[^/\\]*)$"


def read_manifest(path: str | Path, *, root: str | Path | None = None) -> pd.DataFrame:
    """Read a manifest and its card. Paths start at `root`, else the card's root, else the manifest's folder."""
    return _read(Path(path), root).reset_index(drop=True)


def _read(path: Path, root: str | Path | None = None) -> pd.DataFrame:
    """The manifest, indexed by line number."""
    with suppress(OSError), path.open("rb") as file:  # read_table words the errors, and refuses too many bytes
        if path.stat().st_size <= MAX_BYTES and next(islice(file, MAX_ROWS + 1, None), None):
            raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows for a manifest.")
    table = read_table(path, required=["path", "identity"])
    card = {"dataset": path.stem} | read_card(card_path(path))
    return _checked(table, card, path, str(Path(root).resolve() if root else card.get("root", "")))


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A manifest in memory, checked as a file is. Its rows count from 0, and its paths from the working folder."""
    card = {"dataset": "manifest"} | frame.attrs.get("card", {})
    if missing := [column for column in ("path", "identity") if column not in frame]:
        raise InputError(f"The manifest has no column named {listing(missing)}.")
    table = pd.DataFrame({column: text(frame[column]) for column in frame}, dtype=str)
    return _checked(table, card, Path(Path(str(card["dataset"])).name), "")


def _checked(table: pd.DataFrame, card: dict[str, Any], path: Path, root: str) -> pd.DataFrame:
    table, home = table[~table["path"].str.contains(_STRAY)], root.replace("\\", "/")
    start = str((path.parent / home).resolve())

    def refuse(bad: pd.Series, problem: str) -> None:
        if bad.any():
            raise InputError(f"{path}, row {listing(bad.index[bad])}: {problem}.")

    if table.empty:
        raise InputError(f"{path} lists no pictures or videos.")
    for column in ("path", "identity"):
        refuse(table[column] == "", f"{column} is empty")
    names = table["identity"].drop_duplicates()
    alike = names.str.casefold().str.replace(r"\s", "", regex=True).duplicated(keep=False)
    advice = "Spell each person's name one way, and give different people different names"
    refuse(alike, f"{listing(list(map(repr, names[alike])))} differ only in letter case or spacing. {advice}")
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
    if "failed" in table:
        table["failed"] = flags(table, "failed", path)
    video = is_video(table["path"])
    if "frame" in table:
        refuse(video & table["frame"].notna(), "frame is for pictures. Give the part of a video as start and stop")
    if {"start", "stop"} & set(table):
        if "unit" in table:
            table["unit"] = table["unit"].mask(video, table["unit"].str.lower())
            refuse(video & ~table["unit"].isin(["frames", "seconds", ""]), "unit must be frames, seconds or empty")
        part = table.reindex(columns=["start", "stop"]).where(video, axis=0)
        fraction = (part % 1 > 0).any(axis=1) & (table.get("unit") != "seconds")
        refuse(fraction, "start and stop are whole frame numbers. If they are times, write seconds in a unit column")
        refuse((part < 0).any(axis=1), "start or stop is negative. Count from 0, and leave stop empty for the end")
        refuse(part["stop"] <= part["start"].fillna(0), "stop must be after start, or empty. It is not a length")
    table = table.replace("", np.nan)
    for column in table.columns.intersection(FILES):
        written = table[column].str.replace("\\", "/")
        drive = (written.str.match("[A-Za-z]:/") | (home[1:3] == ":/")) & (os.name != "nt")
        advice = "Write paths relative to the dataset's folder, and give that folder here as the card's root"
        refuse(drive, f"{column} or the card's root is on a Windows drive, and this is not Windows. {advice}")
        table[column] = written.map(lambda name: _on_disk(start, name), na_action="ignore")
    table = _with_conditions(table)
    table.attrs["card"] = card
    return table


def _on_disk(folder: str, name: str) -> str:
    """The absolute path, with its accents as the disk has them: macOS stores é as e and an accent."""
    path = os.path.normpath(os.path.join(folder, name))  # noqa: PTH118
    if path.isascii() or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    forms = [str(Path(_on_disk(folder, ""), form)) for form in (name, normalize("NFC", name), normalize("NFD", name))]
    return next(filter(os.path.lexists, forms), path)


def _with_conditions(table: pd.DataFrame) -> pd.DataFrame:
    found = conditions(table)
    return table if found is None else table.assign(condition=found)


def write_manifest(manifest: pd.DataFrame, path: str | Path, *, seen_from: Path | None = None) -> None:
    """Write a manifest and its card, with paths relative to the card's root, which is relative to `seen_from`."""
    path = Path(path)
    card = dict(manifest.attrs["card"])
    root = card["root"]
    short = {
        column: manifest[column].astype("str").str.replace(os.sep, "/").str.removeprefix(f"{Path(root).as_posix()}/")
        for column in manifest.columns.intersection(FILES)
    }
    write_table(manifest.assign(**short), path)
    if seen_from or Path(root).is_relative_to(path.resolve().parent):  # so that the two can move together
        card["root"] = relative(root, seen_from or path.resolve().parent)
    with replacing(card_path(path)) as scratch:
        scratch.write_text(yaml.safe_dump(card, sort_keys=False, allow_unicode=True), encoding="utf-8")


def join_manifests(paths: Sequence[str | Path | pd.DataFrame], *, protocol: str = "") -> pd.DataFrame:
    """One or more manifests as the study's table, with five more columns.

    `source` and `line` say where a row was read, and `id` names the picture or part without its absolute path.
    `recording` is shared by the frames of a clip, and equals `id` only for a still. `name` is the identity as
    written: where two sources use one name, `identity` becomes `source/name`, so that they stay two people.
    """
    tables = [_from_frame(each) if isinstance(each, pd.DataFrame) else _read(Path(each)) for each in paths]
    cards = [table.attrs.pop("card") for table in tables]
    sources = ["the manifest" if isinstance(each, pd.DataFrame) else Path(each).stem for each in paths]
    if len(set(sources)) < len(sources):
        sources = [f"{number}-{source}" for number, source in enumerate(sources, 1)]
    if any(protocol_of(card, protocol) != protocol_of(cards[0], protocol) for card in cards):
        raise InputError(f"The cards of {listing(sources)} give different protocols. Give them the same one.")
    prefixes = [f"{source}/" if len(sources) > 1 else "" for source in sources]
    joined = pd.concat([_named(*each) for each in zip(tables, sources, prefixes, strict=True)], ignore_index=True)
    shared = joined.groupby("name")["source"].transform("nunique") > 1
    joined["identity"] = joined["name"].mask(shared, joined["source"] + "/" + joined["name"])
    if "failed" in joined:
        joined["failed"] = joined["failed"].eq(True)
    joined = _with_conditions(joined)
    joined.attrs["card"] = {
        "dataset": "+".join(dict.fromkeys(str(card["dataset"]) for card in cards)),
        "synthetic": all(card.get("synthetic") is True for card in cards),
        "protocols": cards[0].get("protocols", {}),
    }
    return joined


def unjoined(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of the study's table as a plain manifest again, whose root is the folder that holds all their files."""
    files = rows.filter(FILES).stack().dropna()
    plain = rows.drop(columns=ADDED, errors="ignore").rename(columns={f"own_{column}": column for column in ADDED})
    plain.attrs["card"] = rows.attrs["card"] | {"root": os.path.commonpath({str(Path(file).parent) for file in files})}
    return plain


def label(manifest: pd.DataFrame) -> str:
    """The dataset's name, as every figure and table gives it."""
    card = manifest.attrs["card"]
    return f"{card['dataset']} (synthetic)" if card["synthetic"] else card["dataset"]


def _named(table: pd.DataFrame, source: str, prefix: str) -> pd.DataFrame:
    table = table.drop(columns=[column for column in ADDED if f"own_{column}" in table], errors="ignore")
    table = table.rename(columns={column: f"own_{column}" for column in ADDED})
    paths, video = table["path"].str.normalize("NFC"), is_video(table["path"])
    first, last = paths.min(), paths.max()
    start = Path(first).parent if first == last else os.path.commonpath([first, last])
    ids = prefix + paths.str[len(str(start)) :].str.replace("\\", "/").str.lstrip("/")
    ids[video] += [
        "" if np.isnan([low, high]).all() else f"#{low:.12g}-{high:.12g}{'s' * (unit == 'seconds')}".replace("nan", "")
        for low, high, unit in table[video].reindex(columns=["start", "stop", "unit"]).itertuples(index=False)
    ]
    if "x" in table and "y" in table:  # one scene can hold several people
        corner = "@" + table["x"].astype(str) + "," + table["y"].astype(str)
        ids = ids.mask(table["x"].notna(), ids + corner)
    if "boxes" in table:
        ids = ids.mask(table["boxes"].notna(), ids + "@" + table["identity"])
    recording = ids.mask(video, prefix + table["identity"] + "/" + ids.str.removeprefix(prefix))
    if "clip" in table:
        clip = prefix + table["identity"] + "/" + table["clip"].astype(str)
        recording = recording.mask(table["clip"].notna(), clip)
    return table.assign(source=source, line=table.index, id=ids, recording=recording, name=table["identity"])
