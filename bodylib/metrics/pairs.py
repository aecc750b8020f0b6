"""Which probe-gallery pairs show one person, and which of those the protocol ignores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bodylib.errors import InputError
from bodylib.metrics.columns import checked, flag, names, text

Rule = Sequence[str]  # the columns of `exclude` or `require`


class Pairs(NamedTuple):
    """The same-person pairs, sorted by probe and then by entry. Every other pair is non-mated."""

    probe: np.ndarray
    entry: np.ndarray
    kept: np.ndarray  # false where a rule ignores the pair


def rule_names(columns: str | Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)


def find_pairs(probes: pd.DataFrame, gallery: pd.DataFrame, exclude: Rule, require: Rule) -> Pairs:
    """Match identities, then apply the rules. A pair whose fate hangs on a missing value is an error."""
    left = pd.DataFrame({"identity": text(probes["identity"]), "probe": np.arange(len(probes))})
    right = pd.DataFrame({"identity": text(gallery["identity"]), "entry": np.arange(len(gallery))})
    both = left[~flag(probes, "distractor")].merge(right[~flag(gallery, "distractor")], on="identity")
    probe, entry = np.divmod(np.sort((both["probe"] * len(gallery) + both["entry"]).to_numpy()), len(gallery))
    kept = ~flag(probes, "mates_ignored")[probe]
    gaps = []
    for rule, column in [("exclude", c) for c in exclude] + [("require", c) for c in require]:
        for side, table in (("probe", probes), ("gallery", gallery)):
            if column not in table:
                raise InputError(f"The rule {rule}={column} needs a `{column}` column in the {side} table")
        ours, theirs = text(probes[column])[probe], text(gallery[column])[entry]
        kept &= (ours == "") | (theirs == "") | ((ours == theirs) == (rule == "require"))
        gaps += [(rule, column, "probe", probes, probe, ours == "")]
        gaps += [(rule, column, "gallery entry", gallery, entry, theirs == "")]
    for rule, column, side, table, rows, missing in gaps:
        if (undecided := np.unique(rows[missing & kept])).size:
            raise InputError(
                f"The rule {rule}={column} cannot be applied: `{column}` is missing, or varies within the template, "
                f"for {side} {names(table, undecided)}"
            )
    return Pairs(probe, entry, kept)


def check_rules(probes: pd.DataFrame, gallery: pd.DataFrame, *, exclude: Rule = (), require: Rule = ()) -> None:
    """Raise the `InputError` that `Scores` would raise for these tables and rules, without needing scores.

    >>> people = pd.DataFrame({"identity": ["a", "b"], "camera": [1, 1]})
    >>> check_rules(people, people, exclude=["camera"])
    Traceback (most recent call last):
    bodylib.errors.InputError: No probe has a mate left under exclude=camera: drop the rule, or use other data
    """
    exclude, require = rule_names(exclude), rule_names(require)
    require_mates(find_pairs(checked(probes, "probe"), checked(gallery, "gallery"), exclude, require), exclude, require)


def rule_words(exclude: Rule, require: Rule) -> list[str]:
    return [f"exclude={column}" for column in exclude] + [f"require={column}" for column in require]


def require_mates(pairs: Pairs, exclude: Rule, require: Rule) -> None:
    if (rules := rule_words(exclude, require)) and pairs.kept.size and not pairs.kept.any():
        raise InputError(f"No probe has a mate left under {' and '.join(rules)}: drop the rule, or use other data")
