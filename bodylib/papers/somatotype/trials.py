"""The galleries and probes on which the somatotype networks are tested."""

from typing import NamedTuple

import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.data.trials import Trial, same_clothes


class Trials(NamedTuple):
    """Thresholds are fitted on the first, and results come from the second."""

    validation: Trial
    test: Trial


def part(rows: pd.DataFrame, split: str) -> pd.DataFrame:
    return rows[rows["split"] == split]


def enrolled_trial(rows: pd.DataFrame, probes: str) -> Trial:
    """The pictures of the `probes` split, each against everyone among the training rows."""
    return Trial.between(part(rows, probes), part(rows, "train"), Protocol(probe="image", enrolled=True))


def enrolled_trials(rows: pd.DataFrame) -> Trials:
    return Trials(enrolled_trial(rows, "validation probe"), enrolled_trial(rows, "probe"))


def unseen_trials(
    manifest: pd.DataFrame, rules: Protocol, *, step: int, pairs: int, seed: int
) -> tuple[dict[str, Trials], dict[str, str]]:
    """Those that the data allows, by name, with at most so many `pairs` each; and a note on any that was cut."""
    if rules.enrolled:
        return {}, {}
    usual: list[Trial | None] = [Trial.of(manifest, rules, people, step=step) for people in Trials._fields]
    unchanged = [same_clothes(manifest, people, step=step, seed=seed) for people in Trials._fields]
    trials, notes = {}, {}
    for name, (validation, test) in {"unseen": usual, "unseen-same-clothes": unchanged}.items():
        if validation is None or test is None:
            continue
        tuning, testing = validation.within(pairs), test.within(pairs)
        if tuning is None or testing is None:
            notes[name] = "The Siamese network is not tested in this way, as there are more pairs than siamese_pairs."
            continue
        trials[name] = Trials(tuning, testing)
        if (share := len(testing.rows) / len(test.rows)) < 1:
            notes[name] = f"To keep within siamese_pairs, the Siamese network sees {share:.0%} of the test pictures."
    return trials, notes


def with_newcomers(enrolled: Trial, newcomers: Trial, *, seed: int) -> Trial:
    """Up to 1,000 of the newcomers' probes, against their gallery and up to 20 pictures of each enrolled person."""
    probes, added = newcomers.sides()
    gallery = pd.concat([enrolled.sides()[1].groupby("identity").head(20), added])
    some = probes.sample(min(len(probes), 1000), random_state=seed)
    return Trial.between(some, gallery, newcomers.protocol).of_pictures()
