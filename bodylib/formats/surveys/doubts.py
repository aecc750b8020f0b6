"""What an export holds besides answers. Nothing here guesses: a doubt stops the reading, and names the remedy."""

import math
import re
import unicodedata
from collections.abc import Collection

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.surveys.scales import places, plain

_SUMMARY = r"mean|average|avg|median|total|sum|st(d|andard)?\.? ?dev(iation)?"
_STAMP = r"[^{}]*[\d@][^{}]*"  # dates, ids and addresses, but not JSON, which may hold the answers
REPEATS = 10  # so many answers that fall into a pattern do not do so by chance


def check_rows(cells: pd.DataFrame, table: pd.DataFrame, chosen: Collection[str]) -> None:
    """Refuse previews, rejected work and rows of means, unless `keep` has `chosen` rows by the telling column."""
    for name in table.columns.difference([*chosen, *cells["column"].unique()]):
        if len(first := table[name].drop_duplicates()) > 1 and "status" in name:
            found = listing([f"{value!r:.60} (row {row})" for row, value in first.items()])
            raise InputError(
                f"{cells['file'].iloc[0]}: the rows differ in {name}: {found}. Some may be previews, spam or rejected. "
                f"Name the values that count in `keep`, as in {{{name}: [...]}}."
            )
    for key in [key for key in ("identity", "rater") if key not in chosen and cells[key].nunique() > 1]:
        names = cells[key].map({name: plain(name) for name in cells[key].unique()})
        # SD may be a rater's initials, but a deviation is seldom whole.
        deviations = names.isin(["sd", "std"]) & cells["number"].str.contains(r"[.,]\d\d")
        if len(summaries := cells[names.str.fullmatch(_SUMMARY) | deviations].drop_duplicates(key)):
            found = places(summaries, f"{{file}}, row {{row}}: the {key} {{{key}!r}}")
            raise InputError(f"{found} may sum up the others. Delete it, or list each real {key} in `keep`.")


def check_text(cells: pd.DataFrame, answers: Collection[str]) -> list[str]:
    """The words of one file that hold `answers` or numbers.

    A column of other text shows that the file is an export, in which any number may be a count or a code. So it is
    refused, unless it holds only dates or ids, and a single word is left.
    """
    words = list(cells.loc[(cells["number"] != "") | cells["label"].isin(answers), "word"].unique())
    others = cells[~cells["word"].isin(words)]
    if len(words) == 1:
        others = others[~others["label"].str.fullmatch(_STAMP)]
    if len(others):
        raise InputError(
            f"{places(others.drop_duplicates('word'))}: not a number or a known answer. Name the words in `words`, "
            f"and any wording in `scale`. These hold numbers or answers: {listing(words, most=100) or 'none'}."
        )
    return words


def check_words(cells: pd.DataFrame) -> None:
    """Refuse, among one file's words, any whose numbers behave as years, seconds, codes or trial numbers do."""
    rated = cells[cells["given"]]
    words = rated.groupby("word", sort=False)
    if words.ngroups == 1:
        return
    size, count = rated["rating"].abs().groupby(rated["word"], sort=False), words.size()
    middle, top = (size.quantile(share, interpolation="lower") for share in (0.5, 0.95))
    stepped = (rated["rating"] % 0.5 == 0).groupby(rated["word"], sort=False).all()
    whole = (rated["rating"] % 1 == 0).groupby(rated["word"], sort=False).all()
    people = cells.groupby("word", sort=False)["identity"].nunique()
    steps = rated.groupby(["word", "rater"])["rating"].diff()
    counted = (steps == 1).groupby(rated["word"], sort=False).sum()
    end = next((end for end in (10, 100) if top.min() <= end), math.inf)  # where scales usually end
    doubts = {
        "is not on the scale of the other words": middle > end,
        "has fractions where other words have whole numbers": ~stepped & whole.any(),
        "was not asked about everyone": people < people.max(),
        "counts up row by row": (counted >= REPEATS) & (counted >= 0.75 * (count - words["rater"].nunique())),
    }
    for key, name in {"rater": "rater", "identity": "person"}.items():
        fixed = (rated.groupby(["word", key])["rating"].nunique() == 1).groupby("word").all()
        if not fixed.all():
            doubts[f"has one value for each {name}"] = fixed & (count - words[key].nunique() >= REPEATS)
    for doubt, found in doubts.items():
        if found.any():
            odd = rated[rated["word"].isin(found.index[found])].drop_duplicates("word")
            raise InputError(
                f"{places(odd)}: may be no word, as it {doubt}. "
                f"Name the words in `words`, from: {listing(list(count.index), most=100)}."
            )


def check_ranges(cells: pd.DataFrame) -> None:
    """Refuse files that seem to be on different scales. A few answers, or a slider's, need not reach the ends."""
    spans = cells.groupby("file")["rating"].agg(["min", "max", "size"]).query("size >= 100").reset_index()
    width = spans["max"].max() - spans["min"].min()
    slack = 0 if width <= 10 and (cells["rating"] % 1 == 0).all() else width / 3
    if any(spans[end].max() - spans[end].min() > slack for end in ("min", "max")):
        found = places(spans, "{file} has {min:g} to {max:g}")
        raise InputError(f"The files may differ in scale: {found}. If they share one, give it as `scale`.")


def twice(cells: pd.DataFrame) -> list[str]:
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
