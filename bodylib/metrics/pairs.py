"""Which probe-gallery pairs show one person, and which of those the protocol ignores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bodylib.errors import InputError
from bodylib.metrics.columns import checked, flag, names, text
from bodylib.metrics.spelling import check_numbering, check_spelling

Rule = Sequence[str]  # the columns of `exclude` or `require`
JUNK = "-1"  # the identity that re-identification datasets give to pictures that count for nothing
BETWEEN = "|"  # parts the names in `absent_from`


class Pairs(NamedTuple):
    """The same-person pairs and the absent ones, sorted by probe and then by entry. Every other pair is non-mated."""

    probe: np.ndarray
    entry: np.ndarray
    kept: np.ndarray  # false where a rule ignores the pair
    removed: dict[str, np.ndarray]  # for each rule, true where it ignores the pair
    absent: np.ndarray  # true where the entry is not in the gallery that the probe searches. These are never kept


def rule_names(columns: str | Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)


def find_pairs(probes: pd.DataFrame, gallery: pd.DataFrame, exclude: Rule, require: Rule) -> Pairs:
    """Match identities, then apply the rules. A pair whose fate hangs on a missing value is an error."""
    left = pd.DataFrame({"identity": text(probes["identity"]), "probe": np.arange(len(probes))})
    right = pd.DataFrame({"identity": text(gallery["identity"]), "entry": np.arange(len(gallery))})
    both = left[~flag(probes, "distractor")].merge(right[~flag(gallery, "distractor")], on="identity")
    cells, lacking = np.sort((both["probe"] * len(gallery) + both["entry"]).to_numpy()), _absent(probes, gallery)
    cells = np.union1d(cells, lacking) if lacking.size else cells
    (probe, entry), absent = np.divmod(cells, len(gallery)), np.isin(cells, lacking)
    kept = ~flag(probes, "mates_ignored")[probe] & ~absent
    gaps, removed = [], {}
    for rule, column in [("exclude", c) for c in exclude] + [("require", c) for c in require]:
        for side, table in (("probe", probes), ("gallery", gallery)):
            if column not in table:
                raise InputError(f"The rule {rule}={column} needs a `{column}` column in the {side} table")
        ours, theirs = text(probes[column])[probe], text(gallery[column])[entry]
        allowed = (ours == "") | (theirs == "") | ((ours == theirs) == (rule == "require"))
        kept &= allowed
        removed[f"{rule}={column}"] = ~allowed & ~absent
        gaps += [(rule, column, "probe", probes, probe, ours == "")]
        gaps += [(rule, column, "gallery entry", gallery, entry, theirs == "")]
    for rule, column, side, table, rows, missing in gaps:
        if (undecided := np.unique(rows[missing & kept])).size:
            raise InputError(
                f"The rule {rule}={column} cannot be applied: `{column}` is missing, or varies within the template, "
                f"for {side} {names(table, undecided)}"
            )
    return Pairs(probe, entry, kept, removed, absent)


def _absent(probes: pd.DataFrame, gallery: pd.DataFrame) -> np.ndarray:
    """The flat positions in the matrix where an entry is `absent_from` the gallery that a probe `searched`."""
    if "absent_from" not in gallery:
        return np.empty(0, int)
    if "searched" not in probes or (text(probes["searched"]) == "").any():
        raise InputError("The gallery table has `absent_from`, so every probe needs `searched`, its gallery's name")
    names, searched = np.unique(text(probes["searched"]), return_inverse=True)
    lacking = np.array([np.isin(names, own.split(BETWEEN)) for own in text(gallery["absent_from"])])
    return np.flatnonzero(lacking.T[searched])


def junk(table: pd.DataFrame) -> np.ndarray:
    return table["identity"].isin([JUNK, f"{JUNK}.0", int(JUNK)]).to_numpy() & ~flag(table, "distractor")


def check_labels(probes: pd.DataFrame, gallery: pd.DataFrame, rules: Rule) -> None:
    """Refuse labels that would make the wrong pairs. This is for whole tables: a selection can lack a spelling."""
    for side, table in (("probe", probes), ("gallery", gallery)):
        if (unknown := junk(table)).any():
            raise InputError(
                f"The identity {JUNK} marks junk, not a person, in {side} {names(table, unknown)}. "
                "Drop those rows, or mark them as `distractor`"
            )
    for column in ("identity", *rules):
        check_spelling(column, {"the probes": probes[column], "the gallery": gallery[column]})
    for column in rules:
        check_numbering(column, probes[column], gallery[column])


def check_rules(probes: pd.DataFrame, gallery: pd.DataFrame, *, exclude: Rule = (), require: Rule = ()) -> None:
    """Raise the `InputError` that `Scores` would raise for these tables and rules, without needing scores.

    >>> people = pd.DataFrame({"identity": ["a", "b"], "camera": [1, 1]})
    >>> check_rules(people, people, exclude=["camera"])
    Traceback (most recent call last):
    bodylib.errors.InputError: No probe has a mate left under exclude=camera: drop the rule, or use other data
    """
    exclude, require = rule_names(exclude), rule_names(require)
    pairs = find_pairs(checked(probes, "probe"), checked(gallery, "gallery"), exclude, require)
    check_labels(probes, gallery, exclude + require)
    require_mates(pairs)


def require_mates(pairs: Pairs) -> None:
    if pairs.removed and pairs.kept.size and not pairs.kept.any():
        rules = " and ".join(pairs.removed)
        raise InputError(f"No probe has a mate left under {rules}: drop the rule, or use other data")
