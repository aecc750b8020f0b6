"""Files of ratings, as labs and survey tools write them."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.surveys.scales import WORDINGS, places, plain, rate, read_scale, split_answer, strays
from bodylib.formats.tables import numbers, read_table

# What survey tools and labs record beside the answers: the first words anywhere in a name, the rest as all of it.
SURVEY = re.compile(
    r"\b(time(stamp)?|date|duration|seconds|e-?mail|comments?|notes?|remarks?|feedback|id|name|consent|attention)\b"
    r"|^(rater|recipient|location|participant|response|unnamed)|^(start|end|recorded|submit) ?(date|time)"
    r"|^((your )?(age|gender|sex)( \(.*\)| group)?|status|progress|finished|ip ?address|(user ?)?language|country|rt"
    r"|external.*reference|distribution ?channel|trial|block|session|batch|order|index|row|no|#|confidence|total)$"
)


def read_ratings(
    paths: str | Path | Sequence[str | Path],
    *,
    scale: Sequence[float | str] | None = None,
    words: Sequence[str] | None = None,
) -> pd.DataFrame:
    """A row an answer: identity, rater, word, rating. Skipped answers are dropped.

    Each file has identity, rater, and either word and rating columns or a column a word. `scale` is the lowest and
    highest number, or the worded answers in rising order; `words` names the only words to read. Words come out in
    lower case with spaces. Rows are grouped by word, in the order in which the files first name them.
    Whatever was left out or is in doubt is a sentence in `attrs["notices"]`, and a warning.
    """
    files = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not files or isinstance(words, str):
        raise InputError("Give at least one ratings file, and `words`, if any, as a list.")
    wanted, notices = [plain(word) for word in ([] if words is None else words)], list[str]()
    alike = len({file.name for file in files}) < len(files)
    names = [f"{file.name} (file {at})" if alike else file.name for at, file in enumerate(files, 1)]
    parts = [_answers(*each, read_scale(scale)[0], wanted, notices) for each in zip(files, names, strict=True)]
    cells = pd.concat(parts, ignore_index=True)
    if absent := sorted(set(wanted) - set(cells["word"].unique())):
        raise InputError(f"`words` names {listing(absent)}, for which {listing(names)} holds no ratings.")
    # Grouped before the skipped answers go, so that skipping the first one does not move its word.
    cells = cells.iloc[cells["word"].factorize()[0].argsort(kind="stable")].query("given")
    cells["rating"] = rate(cells, scale, notices)
    if not read_scale(scale)[1]:
        _check_one_scale(cells, bool(wanted), notices)
        if len(far := cells[strays(cells["rating"])]):
            raise InputError(f"{places(far)}: far from the other answers. Mend or empty these, or give `scale`.")
    ratings = cells[["identity", "rater", "word", "rating"]].reset_index(drop=True)
    # Notices end up in reports, and raters are often known by their address.
    ratings.attrs["notices"] = [re.sub(r"[\w.+-]{1,64}@[\w.-]+", "(e-mail)", text) for text in notices + _twice(cells)]
    for notice in ratings.attrs["notices"]:
        warnings.warn(notice, stacklevel=2)
    return ratings


def read_means(path: str | Path) -> pd.DataFrame:
    """The people x words table of `average_ratings`, from its CSV file."""
    table = read_table(path, required=["identity"])
    means = {plain(name): numbers(table, name, path) for name in table.columns.drop("identity")}
    return pd.DataFrame(means).set_index(table["identity"])


def _answers(path: Path, name: str, labels: list[str], wanted: list[str], notices: list[str]) -> pd.DataFrame:
    """A row for each cell that belongs to a word, with its text split into a number and a label."""
    table = read_table(path, required=["identity", "rater"])
    # Under its header, Qualtrics puts a row of questions and, in CSV, a row of import ids.
    extra = table.head(2).map(lambda cell: cell == "Start Date" or cell.startswith('{"ImportId"')).any(axis=1)
    if extra.any():
        notices.append(f"{name}: left out Qualtrics' header rows, down to row {extra[extra].index[-1]}.")
        table = table[table.index > extra[extra].index[-1]]
    keys, long = ["identity", "rater"], {"word", "rating"} <= set(table)
    columns = ["rating"] if long else table.columns.drop(keys)
    if not len(columns) or ("word" in table and not long):
        raise InputError(f"{path} needs a column for each word, or columns named word and rating.")
    cells = pd.concat(table[keys].assign(word=table.get("word", key), column=key, text=table[key]) for key in columns)
    cells = cells.reset_index(names="row").assign(file=name)
    cells["word"] = cells["word"].map({word: plain(word) for word in cells["word"].unique()})
    split = {text: split_answer(text, labels) for text in cells["text"].unique()}
    cells = cells.join(pd.DataFrame(list(split.values()), list(split), ["number", "label"]), on="text")
    cells["given"] = (cells["number"] != "") | (cells["label"] != "")

    named = [word for word in cells["word"].unique() if word]
    kept = cells["given"] & cells["word"].isin(wanted or [word for word in named if not SURVEY.search(word)])
    known = kept & ((cells["number"] != "") | cells["label"].isin(labels or "|".join(WORDINGS).split("|")))
    if known.any() and not wanted:  # prose, dates and addresses go; short unknown wording could be a word's answers
        others = cells[kept & ~cells["column"].isin(cells.loc[known, "column"].unique())]
        kept &= ~cells["column"].isin(others.loc[others["label"].str.contains(r"[\d@]|(?: [^ ]+){4}"), "column"])
    for key in [*keys, "word"]:
        if len(rows := cells.loc[(cells[key] == "") & (cells["given"] if long else kept), "row"].unique()):
            raise InputError(f"{path}, row {listing(rows)}: the {key} is empty.")
    found = set(cells.loc[kept, "word"].unique())
    unused = table.columns.drop([*keys, "word", "rating", "form_scale"], errors="ignore") if long else []
    if left := [*(word for word in named if word not in found), *map(plain, unused)]:
        notices.append(f"{name}: left out, as empty or not words (`words` chooses them): {listing(left, most=100)}.")
    if not found:
        raise InputError(f"{path} holds no ratings. Empty, or not taken as words: {listing(left)}.")
    return cells[cells["word"].isin(found)]


def _check_one_scale(cells: pd.DataFrame, chosen: bool, notices: list[str]) -> None:
    """Scales end by 10 or by 100. A column that mostly lies beyond the others' end may be years or seconds."""
    sizes = cells["rating"].abs().groupby(cells["word"], sort=False)
    middle, top = (sizes.quantile(share, interpolation="lower") for share in (0.5, 0.95))
    for end in (10, 100):
        if not chosen and top.min() <= end < middle.max():
            odd = cells[cells["word"].isin(middle.index[middle > end])].drop_duplicates("word")
            raise InputError(f"{places(odd)}: not on the scale of {top.idxmin()}. Name the words in `words`.")
    spans = cells.groupby("file")["rating"].agg(["min", "max", "size"]).query("size >= 100").reset_index()
    if len(spans[["min", "max"]].round().drop_duplicates()) > 1:
        notices.append(f"The files may differ in scale: {places(spans, '{file} has {min:g} to {max:g}')}.")


def _twice(cells: pd.DataFrame) -> list[str]:
    """Notices of raters who answered again, and of names that differ only in case, accents, marks or leading zeros."""
    notices, form = [], "{file}, row {row} ({rater!r:.60} on {identity!r:.60})"
    again = cells[cells.duplicated(["identity", "rater", "word"], keep=False)].sort_values(["identity", "rater"])
    if len(again := again.drop_duplicates(["file", "row"])):
        notices.append(f"A rater answered more than once, and counts once, by their mean: {places(again, form)}.")
    raters = cells.drop_duplicates("rater")
    bare = [re.sub(r"\W|(?<!\d)0+(?=\d)", "", unicodedata.normalize("NFKD", plain(name))) for name in raters["rater"]]
    if len(alike := raters.assign(bare=bare).loc[lambda rows: rows.duplicated("bare", keep=False)].sort_values("bare")):
        notices.append(f"One rater may be spelled in two ways, and counts as two until mended: {places(alike, form)}.")
    return notices
