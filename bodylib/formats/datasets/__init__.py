"""Readers: from a dataset's folder, as its owners lay it out, to a manifest."""

import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from bodylib.data.cards import read_card
from bodylib.data.omissions import passed_over
from bodylib.errors import InputError, listing
from bodylib.files import shipped
from bodylib.formats.datasets.briar_media import briar
from bodylib.formats.datasets.clothes import ccvid, ltcc, mevid, prcc, vc_clothes
from bodylib.formats.datasets.folders import folders
from bodylib.formats.datasets.gait import casia_b
from bodylib.formats.datasets.mat_files import cuhk03, raid
from bodylib.formats.datasets.people import market1501, rgbd_id, somaset
from bodylib.formats.datasets.tree import LayoutError
from bodylib.formats.tables import typed

_ALL = folders, market1501, cuhk03, raid, rgbd_id, somaset, briar, mevid, prcc, ltcc, vc_clothes, ccvid, casia_b
READERS: dict[str, Callable[..., pd.DataFrame]] = {reader.__name__.replace("_", "-"): reader for reader in _ALL}


def scan(kind: str, root: str | Path, **options: Any) -> pd.DataFrame:
    """The manifest of the dataset in `root`; `options` may be text. Warns if its counts are not those of its card."""
    kind = kind.lower().replace("_", "-")
    if kind not in READERS:
        raise InputError(f"There is no reader for {kind!r}. There are: {', '.join(READERS)}.")
    options = dict(_typed(kind, name.replace("-", "_"), value) for name, value in options.items())
    root = Path(root).resolve()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    card = read_card(shipped("data_manifests") / f"{kind}.yml")
    try:
        if (manifest := READERS[kind](root, **options)).empty:
            raise LayoutError(f"{root} has no pictures to list.")
    except LayoutError as error:
        layout = card.get("layout", "one folder a person, as in anna/001.jpg")
        raise InputError(f"{error}\nThe layout of {kind} is {layout}") from None
    # A reader's attrs may name a variant's card, and give counts that its rows no longer show.
    if "variant" in manifest.attrs:
        card = read_card(shipped("data_manifests") / f"{manifest.attrs['variant']}.yml")
    unit, entries = ("tracklets", manifest.drop_duplicates("clip")) if "clip" in manifest else ("pictures", manifest)
    counts = Counter(entries.get("split", ()), all=len(entries), people=entries["identity"].nunique())
    differences = []
    for part, expected in card.get("counts", {}).items():
        if (found := manifest.attrs.get("counts", {}).get(part, counts[part])) != expected:
            where, what = "The folder" if part in ("all", "people") else part, part if part == "people" else unit
            differences.append(f"{where} has {found:,} {what}, and the whole of {card['dataset']} has {expected:,}.")
    # What a reader always leaves out of the whole release is no cause for a warning. The card keeps the count.
    if omitted := passed_over(manifest):
        card["passed_over"] = omitted
    for said in [*differences, *(f"Passed over. {each}" for each in omitted)] if differences else []:
        warnings.warn(said, stacklevel=2)
    card = {"dataset": root.name} | card | {"root": str(root)} | ({"options": options} if options else {})
    manifest.attrs = {"card": card}
    return manifest.assign(distractor=manifest.get("distractor", False))


def _typed(kind: str, name: str, value: Any) -> tuple[str, Any]:
    """The option, with the type of its default."""
    defaults = READERS[kind].__kwdefaults__ or {}
    if name not in defaults:
        raise InputError(f"{kind} has no option {name!r}. Its options are: {listing(list(defaults)) or 'none'}.")
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()
    return name, typed(name, text, defaults[name])
