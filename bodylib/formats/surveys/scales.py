"""Answers as raters give them, in numbers or in words, placed on one scale."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.tables import NUMBER, numbers

# Shortest first. Each has a middle answer, and is taken only if that was used: without one, the steps would differ.
WORDINGS = [
    "does not apply|applies somewhat|applies perfectly",
    "strongly disagree|disagree|neutral|agree|strongly agree",
    "strongly disagree|somewhat disagree|neutral|somewhat agree|strongly agree",
    "not at all|slightly|moderately|very|extremely",
    "strongly disagree|disagree|somewhat disagree|neutral|somewhat agree|agree|strongly agree",
]
SAME = {"neither agree nor disagree": "neutral", "neither disagree nor agree": "neutral"}
SKIPPED = r"[-–—?]*|#?n[./]?a|nan|#?null!?|skip(ped)?|no answer|not applicable"
SKIPPED += r"|(i )?do(n'?t| not) know|prefer not to \w+"
# No month, as a spreadsheet makes 4-May of 4.5.
_LABEL = r"(?!(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\b)(?P<label>[^\W\d]\D*?)"
_NUMBERED = [rf"\(?(?P<n>{NUMBER})( ?[-–—=:.()] ?| ){_LABEL}\)?", rf"{_LABEL} ?\((?P<n>{NUMBER})\)"]


def plain(text: object) -> str:
    """One spelling for a word or an answer, however it was typed."""
    typed = unicodedata.normalize("NFKC", str(text)).lower().replace("_", " ").replace("’", "'").replace("−", "-")
    return " ".join(typed.split()).rstrip(" .,;:")


def read_scale(scale: Sequence[float | str] | None) -> tuple[list[str], tuple[float, float] | None]:
    """A scale's worded answers, if any, and its lowest and highest value. Worded answers count from 1."""
    labels = [plain(point) for point in ([] if scale is None else scale)]
    values = [float(label.replace(",", ".")) for label in labels if re.fullmatch(NUMBER, label)]
    worded, repeats = len(values) < len(labels), len(set(labels)) < len(labels)
    if isinstance(scale, str) or len(labels) == 1 or repeats or (not worded and values != sorted(values)):
        raise InputError(f"scale is the lowest and highest number, or the answers in rising order, not {scale!r}.")
    return (labels, (1, len(labels))) if worded else ([], (values[0], values[-1]) if values else None)


def split_answer(text: str, labels: Sequence[str]) -> tuple[str, str]:
    """An answer's number and wording, of which at most one is filled. A skipped answer has neither.

    >>> [split_answer(text, []) for text in ("4 - Agree", "Agree", "9 = Don't know")]
    [('4', ''), ('', 'agree'), ('', '')]
    """
    number, label = "", plain(text)
    if label not in labels and (found := next(filter(None, (re.fullmatch(form, label) for form in _NUMBERED)), None)):
        number, label = found["n"], found["label"]
    if label in labels:
        return "", label
    if re.fullmatch(SKIPPED, label):
        return "", ""
    return (number or label, "") if number or re.fullmatch(NUMBER, label) else ("", SAME.get(label, label))


def rate(cells: pd.DataFrame, scale: Sequence[float | str] | None, notices: list[str]) -> pd.Series:
    """The value of each of the `cells`, which have a file, delimiter, row, column, text, number and label."""
    labels, ends = read_scale(scale)
    worded, fix = cells[cells["label"] != ""], "Give `scale`, or choose the columns with `words` or `pattern`"
    if len(worded) and not ends:
        used = set(worded["label"].unique())
        labels = max((wording.split("|") for wording in WORDINGS), key=lambda known: len(used & set(known)))
        ends = 1, len(labels)
        if used <= set(labels) and labels[len(labels) // 2] not in used:
            raise InputError(f"{places(worded)}: the steps between these are unclear. List all the answers in `scale`.")
        notices.append(f"Worded answers count 1 to {len(labels)}: {listing(labels)}.")
    if len(unknown := worded[~worded["label"].isin(labels)]):
        raise InputError(f"{places(unknown)}: not a number or a known answer. {fix}.")
    values = cells["label"].map({label: at for at, label in enumerate(labels, 1)}).astype(float)
    for (file, column), group in cells[cells["number"] != ""].groupby(["file", "column"], sort=False):
        first = group.drop_duplicates("number").set_index("row")["number"]
        table = first.to_frame(column)
        table.attrs["delimiter"] = group["delimiter"].iloc[0]  # which tells whether 1.000 is in doubt
        found = numbers(table, column, file).set_axis(first)
        values.loc[group.index] = group["number"].map(found)
    if ends and len(off := cells[~values.between(*ends)]):
        span = f"{ends[0]:g} to {ends[1]:g}"
        raise InputError(f"{places(off)}: off the scale of {span}. Mend these, or list them in `missing`. {fix}.")
    _check_mixed(cells.assign(value=values), guessed=not read_scale(scale)[0])
    return values


def _check_mixed(cells: pd.DataFrame, *, guessed: bool) -> None:
    """Where only some points are worded, the numbers between them may count from 0 while the wording counts from 1."""
    for _, group in cells.groupby(["file", "column"], sort=False):
        worded, numbered = group[group["label"] != ""], group[group["number"] != ""]
        if len(worded) and len(odd := numbered if guessed else numbered[numbered["value"].isin(worded["value"])]):
            raise InputError(
                f"{places(odd)}: numbers among worded answers, which count from 1. "
                "List every answer in `scale`, as in [not at all, 1, moderately, 3, extremely]."
            )


def places(cells: pd.DataFrame, form: str = "{file}, row {row}, column {column}: {text!r:.60}") -> str:
    """The first few cells, each by its file and row."""
    shown = "; ".join(form.format(**cell) for cell in cells.head(10).to_dict("records"))
    return shown + (f"; and {len(cells) - 10:,} more" if len(cells) > 10 else "")


def strays(values: pd.Series) -> np.ndarray:
    """The answers that a wide gap parts from the median, a code such as -1 below 1 to 5, and a rare 6 above them."""
    (levels, counts), middle = np.unique(values, return_counts=True), values.quantile(0.5, interpolation="lower")
    spread = (values - middle).abs().quantile(0.5, interpolation="lower")
    gaps = np.diff(levels, prepend=levels[0]) > max(2 * spread, 3 if len(levels) > 4 else 6)
    if len(levels) > 4 and levels[0] < 0 <= levels[1]:
        gaps[1] |= levels[1] - levels[0] > 1
    if len(levels) > 5:  # a scale's own end is seldom this much rarer than the point next to it
        gaps[1] |= 30 * counts[0] < counts[1]
        gaps[-1] |= 30 * counts[-1] < counts[-2]
    runs = gaps.cumsum()
    return runs[levels.searchsorted(values)] != runs[levels.searchsorted(middle)]
