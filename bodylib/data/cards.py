"""A manifest's card: the YAML file beside it that names the dataset, its root and its protocols."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from bodylib.data.omissions import without
from bodylib.errors import InputError, listing
from bodylib.formats.tables import Layout
from bodylib.metrics.spelling import check_spelling

UNITS = ("person", "clip", "image")
LAYOUT = ("columns", "missing", "keep")
KEYS = {"dataset", "root", "synthetic", "protocols", "source", "terms", "layout", "counts", "options", "passed_over"}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How probes meet the gallery.

    `gallery` and `probe` say what one entry is. A probe ignores its own person's entries that share any
    `exclude` column with it, or differ in any `require` column. `rows` keeps part of a split, as in
    `{"probe": {"camera": ["3"]}}`. In an `enrolled` protocol, training and test share people by design.

    Two keys make several galleries, over which the metrics are averaged. With `each`, a column, a probe searches the
    entries of each value but its own apart. With `draws`, it searches that many seeded draws of one entry a person.
    """

    name: str = "default"
    gallery: str = "person"
    probe: str = "clip"
    exclude: list[str] = field(default_factory=list)
    require: list[str] = field(default_factory=list)
    rows: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    enrolled: bool = False
    each: str = ""
    draws: int = 0

    def __post_init__(self) -> None:
        if self.gallery not in UNITS or self.probe not in UNITS:
            raise ValueError(f"gallery and probe are each one of {listing(UNITS)}")
        if not (isinstance(self.exclude, list) and isinstance(self.require, list)):
            raise ValueError("exclude and require are lists, such as [camera]")
        if not isinstance(self.each, str) or type(self.draws) is not int or self.draws < 0:
            raise ValueError("each is one column, such as view, and draws is a whole number, such as 10")
        if (self.each or self.draws) and (self.gallery == "person" or (self.each and self.draws)):
            raise ValueError("each and draws need a gallery of clips or images, and a protocol has only one of them")
        for split, wanted in self.rows.items():
            if split not in ("train", "gallery", "probe") or not all(isinstance(v, list) for v in wanted.values()):
                raise ValueError("rows maps train, gallery or probe to lists, such as {probe: {camera: [3]}}")

    @property
    def columns(self) -> set[str]:
        """Those that its rules compare."""
        selecting = [column for wanted in self.rows.values() for column in wanted]
        return {*self.exclude, *self.require, *selecting, self.each} - {""}

    def select(self, manifest: pd.DataFrame) -> pd.DataFrame:
        """The rows of a split manifest that take part."""
        if absent := sorted(self.columns - set(manifest)):
            raise InputError(f"Protocol {self.name!r} uses columns that the manifest lacks: {listing(absent)}.")
        unused = manifest["split"] == "unused"
        manifest = without(manifest, unused, "Rows marked unused, which would share a label between gallery and probes")
        for split, wanted in self.rows.items():
            for column, values in wanted.items():
                typed = typed_like(manifest[column], values)
                check_spelling(column, {f"protocol {self.name}": typed, "the manifest": manifest[column]})
                other = (manifest["split"] == split) & ~manifest[column].isin(typed)
                manifest = without(manifest, other, f"Under {self.name}, {split} rows of another {column}")
        return manifest


def typed_like(column: pd.Series, values: list[str]) -> pd.Series:
    return pd.Series(values, dtype=object).astype(float if column.dtype == float else str)


def card_path(manifest_path: Path) -> Path:
    spelled_out = manifest_path.with_suffix(".yaml")
    return spelled_out if spelled_out.exists() else manifest_path.with_suffix(".yml")


def read_card(path: Path) -> dict[str, Any]:
    """The card at `path`, checked; empty if there is none."""
    if not path.exists():
        return {}
    try:
        card = yaml.safe_load(path.read_bytes()) or {}
        known = {*KEYS, *LAYOUT}
        if unknown := sorted(card.keys() - known):
            raise ValueError(f"unknown keys {listing(unknown)}; a card has {listing(sorted(known))}")
        protocol_of(card)
        Layout(**{key: card[key] for key in LAYOUT if key in card})
        if not isinstance(card.get("passed_over", []), list):
            raise ValueError("passed_over is a list of sentences")
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a valid card: {error}") from None
    return card


def protocol_of(card: dict[str, Any], name: str = "") -> Protocol:
    """The card's protocol of that name, or its first."""
    protocols = {key: Protocol(name=key, **(rules or {})) for key, rules in card.get("protocols", {}).items()}
    protocols = protocols or {"default": Protocol()}
    if name and name not in protocols:
        raise InputError(f"There is no protocol {name!r}. The card has: {listing(list(protocols))}.")
    return protocols[name or next(iter(protocols))]


def protocols_of(card: dict[str, Any]) -> list[Protocol]:
    return [protocol_of(card, name) for name in card.get("protocols") or [""]]


def other_protocols(card: dict[str, Any]) -> list[Protocol]:
    """The card's protocols after its first that train as the first does, so that one model serves them all."""
    first, *rest = protocols_of(card)
    return [p for p in rest if p.rows.get("train") == first.rows.get("train") and not (p.enrolled or first.enrolled)]
