"""The manifest: one row a picture or video. In memory its paths are absolute and its card is `attrs["card"]`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import yaml

from bodylib.data.cards import LAYOUT, card_path, protocol_of, protocols_of, read_card
from bodylib.data.columns import refuse, typed_columns
from bodylib.data.conditions import conditions
from bodylib.data.omissions import passed_over
from bodylib.errors import InputError, listing
from bodylib.files import relative, replacing
from bodylib.formats.tables import MAX_BYTES, Layout, read_table, typed, write_table
from bodylib.metrics.columns import text
from bodylib.metrics.spelling import bare, check_spelling
from bodylib.video.decoding import is_video

FILES = ["path", "mask", "outline", "boxes"]
ADDED = ["source", "line", "id", "recording", "name", "digest"]  # by joining; a manifest's own become own_...
LABELS = ["outfit", "garment", "day", "session", "camera"]  # compared between rows, as a protocol's columns are
MAX_ROWS = 10_000_000


def read_manifest(
    path: str | Path,
    *,
    root: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Sequence[object] | None = None,
    keep: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Read a manifest and its card. Paths start at `root`, else the card's root, else the manifest's folder.

    `columns`, `missing` and `keep` are those of `Layout`. Each takes the place of the card's key of its name.
    """
    layout = {"columns": columns, "missing": missing, "keep": keep}
    given = {key: value for key, value in layout.items() if value is not None}
    return _read(Path(path), root, **given).reset_index(drop=True)


def _read(path: Path, root: str | Path | None = None, **layout: Any) -> pd.DataFrame:
    """The manifest, indexed by line number."""
    with suppress(OSError), path.open("rb") as file:  # read_table words the errors, and refuses too many bytes
        if path.stat().st_size <= MAX_BYTES and next(islice(file, MAX_ROWS + 1, None), None):
            raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows for a manifest.")
    card = {"dataset": path.stem} | read_card(card_path(path))
    # These keys describe the file. They would be wrong for the table, which is in our terms.
    layout = {key: card.pop(key) for key in LAYOUT if key in card} | layout
    table = read_table(path, required=["path", "identity"], layout=Layout(**layout))
    return _checked(table, card, path, str(Path(root).resolve() if root else card.get("root", "")))


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A manifest in memory, checked as a file is. Its rows count from 0, and its paths from the working folder."""
    card = {"dataset": "manifest"} | frame.attrs.get("card", {})
    if missing := [column for column in ("path", "identity") if column not in frame]:
        raise InputError(f"The manifest has no column named {listing(missing)}.")
    table = pd.DataFrame({column: text(frame[column]) for column in frame}, dtype=str)
    table.attrs["passed over"] = passed_over(frame)
    return _checked(table, card, Path(Path(str(card["dataset"])).name), "")


def _checked(table: pd.DataFrame, card: dict[str, Any], path: Path, root: str) -> pd.DataFrame:
    table, home = typed_columns(table, path), root.replace("\\", "/")
    start = str((path.parent / home).resolve())
    for column in table.columns.intersection(FILES):
        written = table[column].str.replace("\\", "/")
        drive = (written.str.match("[A-Za-z]:/") | (home[1:3] == ":/")) & (os.name != "nt")
        advice = "Write paths relative to the dataset's folder, and give that folder here as the card's root"
        refuse(path, drive, f"{column} or the card's root is on a Windows drive, and this is not Windows. {advice}")
        table[column] = written.map(lambda name: _on_disk(start, name), na_action="ignore")
    table = _with_conditions(table)
    table.attrs = {"card": card, "passed over": [*card.get("passed_over", []), *passed_over(table)]}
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


def join_manifests(
    paths: Sequence[str | Path | pd.DataFrame], *, protocol: str = "", same_people: bool | str | None = None
) -> pd.DataFrame:
    """One or more manifests as one table, with five more columns.

    `source` and `line` say where a row was read, and `id` names the picture or part without its absolute path.
    `recording` is shared by the frames of a clip, and equals `id` only for a still. `name` is the identity as written.
    A name that two sources use is refused, unless `same_people` says yes or no. With no, `identity` is `source/name`.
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
    joined["identity"] = _identities(joined, typed("same_people", None if same_people == "" else same_people, False))
    if "failed" in joined:
        joined["failed"] = joined["failed"].eq(True)

    common = [rules for rules in protocols_of(cards[0]) if all(rules in protocols_of(card) for card in cards)]
    for column in joined.columns.intersection([*LABELS, *(column for rules in common for column in rules.columns)]):
        _check_one_spelling(joined, column)
    names, said = [rules.name for rules in common], passed_over(*tables)
    if unshared := sorted({rules.name for card in cards for rules in protocols_of(card)} - set(names)):
        said.append(f"Protocols that the cards do not share: {listing(unshared)}.")
    joined = _with_conditions(joined)
    card = {
        "dataset": "+".join(dict.fromkeys(str(card["dataset"]) for card in cards)),
        "synthetic": all(card.get("synthetic") is True for card in cards),
        "protocols": {name: rules for name, rules in cards[0].get("protocols", {}).items() if name in names},
    }
    joined.attrs = {"card": card, "passed over": said}
    return joined


def _check_one_spelling(joined: pd.DataFrame, column: str) -> None:
    """Each value is a place of its own, as two spellings in one split mislead as much as in two."""
    firsts = joined.drop_duplicates(column)[["source", "line", column]]
    firsts = firsts[pd.Index(map(bare, text(firsts[column]))).duplicated(keep=False)]  # a Series for each is slow
    check_spelling(column, {f"{source}, row {line}": pd.Series([value]) for source, line, value in firsts.to_numpy()})


def _identities(joined: pd.DataFrame, same_people: object) -> pd.Series:
    shared = joined.groupby("name")["source"].transform("nunique") > 1
    if same_people is False:
        return joined["name"].mask(shared, joined["source"] + "/" + joined["name"])
    question = "Set same_people (same_rated_people, for rated data) to"
    try:
        check_spelling("identity", {str(source): names for source, names in joined.groupby("source")["name"]})
    except InputError as error:
        raise InputError(f"{error} {question} no if the manifests hold different people.") from None
    if same_people is None and shared.any():
        sources, names = (listing(joined.loc[shared, column].unique()) for column in ("source", "name"))
        raise InputError(
            f"The manifests {sources} share the names {names}. {question} yes if a name is one person in all of them, "
            "or to no if they are different people."
        )
    return joined["name"]


def unjoined(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of a joined table as a plain manifest again, whose root is the folder that holds all their files."""
    files = rows.filter(FILES).stack().dropna()
    plain = rows.drop(columns=ADDED, errors="ignore").rename(columns={f"own_{column}": column for column in ADDED})
    plain.attrs["card"] = rows.attrs["card"] | {"root": os.path.commonpath({str(Path(file).parent) for file in files})}
    return plain


def label(manifest: pd.DataFrame) -> str:
    """The dataset's name, as every figure and table gives it."""
    card = manifest.attrs["card"]
    name = f"{card['dataset']} with model-labelled words" if card.get("model-labelled") else card["dataset"]
    return f"{name} (synthetic)" if card["synthetic"] else name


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
