"""Files of ratings, as labs and survey tools write them."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from bodylib.data.cards import card_path
from bodylib.errors import InputError, listing
from bodylib.formats.surveys import doubts
from bodylib.formats.surveys.cells import KEYS, read_cells
from bodylib.formats.surveys.scales import WORDINGS, places, plain, rate, read_scale, strays
from bodylib.formats.tables import Layout, column_name, numbers, read_table
from bodylib.metrics.spelling import check_spelling

EMPTY: dict[str, Any] = {"scale": [], "words": [], "columns": {}, "missing": [], "keep": {}, "pattern": ""}


def read_ratings(
    paths: str | Path | Sequence[str | Path],
    *,
    scale: Sequence[float | str] | None = None,
    words: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Sequence[object] | None = None,
    keep: Mapping[str, object] | None = None,
    pattern: str | None = None,
) -> pd.DataFrame:
    """A row an answer: identity, rater, word, rating. Skipped answers are dropped.

    Each file has identity, rater, and either word and rating columns or a column a word. `scale` is the lowest and
    highest number, or the worded answers in rising order; `words` names the only words to read. `columns`, `missing`
    and `keep` are a `Layout`'s. `pattern` finds people or words in the columns' names, as in "{identity}_{word}".
    An option that is not given is taken from the file's card, such as ratings.yml beside ratings.csv.

    Words come out in lower case with spaces. Rows are grouped by word, in the order in which the files first name
    them. Whatever was passed over is a sentence in `attrs["notices"]`, and a warning.
    """
    files = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not files or isinstance(words, str):
        raise InputError("Give at least one ratings file, and `words`, if any, as a list.")
    given = {"scale": scale, "words": words, "columns": columns, "missing": missing, "keep": keep, "pattern": pattern}
    given = {key: value for key, value in given.items() if value is not None and (np.isscalar(value) or len(value))}
    alike = len({file.name for file in files}) < len(files)
    names = [f"{file.name} (file {at})" if alike else file.name for at, file in enumerate(files, 1)]
    options: dict[str, Any] = {name: EMPTY | _card(file) | given for name, file in zip(names, files, strict=True)}
    scale, notices = _one_scale({name: own["scale"] for name, own in options.items()}), list[str]()

    parts = {name: _answers(file, name, options[name], scale, notices) for name, file in zip(names, files, strict=True)}
    for key in KEYS:
        check_spelling(key, {name: part.loc[part["given"], key] for name, part in parts.items()})
    cells = pd.concat(parts.values(), ignore_index=True)
    if absent := sorted({plain(word) for own in options.values() for word in own["words"]} - set(cells["word"])):
        raise InputError(f"`words` names {listing(absent)}, for which {listing(names)} holds no ratings.")
    on_forms = {name: ends for name, part in parts.items() if (ends := part.attrs["form's scale"])}
    scale = list(scale) or _one_scale(on_forms)
    _one_scale(on_forms | {"the scale given": read_scale(scale)[1] or []})

    cells["rating"] = rate(cells[cells["given"]], scale, notices)
    for name, part in cells.groupby("file", sort=False):
        if not len(options[name]["words"]) and parts[name].attrs["words in names"]:
            doubts.check_words(part)
    # Grouped before the skipped answers go, so that skipping the first one does not move its word.
    cells = cells.iloc[cells["word"].factorize()[0].argsort(kind="stable")].query("given")
    if not all(len(options[name]["scale"]) or name in on_forms for name in names):
        doubts.check_ranges(cells)
    if not scale and len(far := cells[strays(cells["rating"])]):
        raise InputError(f"{places(far)}: far from the other answers. Mend these, or give `missing` or `scale`.")

    ratings = cells[[*KEYS, "rating"]].reset_index(drop=True)
    # Notices end up in reports, and raters are often known by their address.
    notices = [re.sub(r"[\w.+-]{1,64}@[\w.-]+", "(e-mail)", text) for text in notices + doubts.twice(cells)]
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    ratings.attrs = {"notices": notices}
    return ratings


def read_means(path: str | Path) -> pd.DataFrame:
    """The people x words table of `average_ratings`, from its CSV file."""
    table = read_table(path, required=["identity"])
    means = {plain(name): numbers(table, name, path) for name in table.columns.drop("identity")}
    return pd.DataFrame(means).set_index(table["identity"])


def _card(file: Path) -> dict[str, Any]:
    if not file.name or not (path := card_path(file)).exists():
        return {}
    try:
        # All as text: YAML would make False of the answer `no`, and 7 of the rater 007.
        card = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
        for key, value in card.items():
            if key not in EMPTY:
                raise ValueError(f"unknown key {key}; a card of ratings has {listing(list(EMPTY))}")
            if not isinstance(value, type(EMPTY[key])):
                raise ValueError(f"{key} is written between {EMPTY[key]!r}")
    except (OSError, yaml.YAMLError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is not a valid card: {error}") from None
    return card


def _one_scale(scales: Mapping[str, Sequence[float | str]]) -> Sequence[float | str]:
    stated = {name: scale for name, scale in scales.items() if len(scale)}
    read = [read_scale(scale) for scale in stated.values()]
    if any(other != read[0] for other in read):
        found = listing([f"{name} has {list(scale)}" for name, scale in stated.items()])
        raise InputError(f"Ratings that are read together share one scale, but {found}.")
    return next(iter(stated.values()), [])


def _answers(
    path: Path, name: str, options: dict[str, Any], scale: Sequence[float | str], notices: list[str]
) -> pd.DataFrame:
    """One file's cells that belong to a word."""
    layout = Layout(columns=options["columns"], missing=np.ravel(options["missing"]).tolist(), keep=options["keep"])
    labels = read_scale(scale)[0]
    cells, table, said = read_cells(path, layout, options["pattern"], labels)
    cells["file"], in_names = name, "word" not in table
    words = [plain(word) for word in options["words"]] or list(cells["word"].unique())
    given = cells[cells["given"] & cells["word"].isin([*words, ""])]
    if in_names and not len(options["words"]):
        answers = labels or "|".join(WORDINGS).split("|")
        given = given[given["word"].isin(doubts.check_text(given, answers))]
    if given.empty:
        raise InputError(f"{path} holds no ratings for {listing(words) or 'any word'}. Found {listing(list(table))}.")
    kept_by = set(map(column_name, layout.keep))
    doubts.check_rows(given, table, kept_by | {key for key in KEYS if layout.theirs(key) in kept_by})
    for key in KEYS:
        if len(rows := given.loc[given[key] == "", "row"].unique()):
            raise InputError(f"{path}, row {listing(rows)}: the {key} is empty.")

    used = cells[cells["word"].isin(given["word"].unique())]
    unused = table.columns.drop([*KEYS, "form_scale", *kept_by, *used["column"].unique()], errors="ignore")
    other_words = [] if in_names else cells["word"].drop(used.index).unique()
    if left := [*filter(None, other_words), *map(plain, unused)]:
        said.append(f"{name}: passed over {len(left):,} unused or empty columns or words: {listing(left, most=100)}.")
    if skips := (~used["given"] & (used["text"] != "")).sum():
        said.append(f"{name}: passed over {skips:,} cells that say there is no answer.")
    notices += said
    used.attrs = {"words in names": in_names, "form's scale": _form_scale(table, name)}
    return used


def _form_scale(table: pd.DataFrame, name: str) -> Sequence[float | str]:
    """The ends of the scale, if the rating form wrote this table."""
    marks = table["form_scale"].unique() if "form_scale" in table else []
    ends = {mark: ["1", str(mark.count("|") + 1)] if "|" in mark else mark.split(" to ") for mark in marks if mark}
    return _one_scale({f"a form in {name} ({mark})": one for mark, one in ends.items()})
