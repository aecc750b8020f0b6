"""For whom a system errs, at one threshold that everyone shares."""

from itertools import product

import numpy as np
import pandas as pd

from bodylib.metrics.bootstrap import draw, interval
from bodylib.metrics.columns import groups
from bodylib.metrics.evaluation import accepted
from bodylib.metrics.scores import Scores

COLUMNS = ["group", "metric", "value", "low", "high", "difference", "difference low", "difference high", "people"]


def group_columns(probes: pd.DataFrame) -> list[str]:
    """Those that part the probes into 2 to 12 groups, other than names and places in a file."""
    names = ["identity", "name", "id", "recording", "clip", "frame", "outfit", "failed", "distractor"]
    places = ["start", "stop", "unit", "searched", "x", "y", "width", "height"]
    values = probes.drop(columns=names + places, errors="ignore").nunique()
    return list(values.index[values.between(2, 12)])


def errors_by_group(
    models: dict[str, Scores], columns: list[str], thresholds: dict[str, float], *, resamples: int
) -> pd.DataFrame:
    """`errors_by` each of the columns, for each model that has a threshold."""
    tables = []
    for column, model in product(columns, thresholds):
        errors = errors_by(models[model], column, thresholds[model], resamples=resamples)
        tables.append(errors.assign(model=model, group=f"{column}: " + errors["group"]))
    return pd.concat(tables, ignore_index=True)


def errors_by(scores: Scores, by: str, threshold: float, *, resamples: int) -> pd.DataFrame:
    """Rows of `COLUMNS` for each value of a probe column: its false rejects and accepts, and its misses at rank 1.

    A difference is from all the other probes, on the same resampled people.
    """
    work = scores.evaluation
    true, mates = work.decisions("TAR", threshold)
    rates = {
        "FRR": (mates - true, mates),
        "FAR": work.decisions("FAR", threshold),
        "rank-1 misses": (work.mated & (work.searches.rank > 1), work.mated),
    }
    rows = [
        (str(group), metric, *_against(scores, np.array(rate) * mask, np.array(rate) * ~mask, resamples))
        for metric, rate in rates.items()
        for group, mask in groups(scores.probes, by)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def errors_by_likeness(
    scores: Scores, bodies: pd.DataFrame, threshold: float, *, resamples: int, bins: int = 5
) -> pd.DataFrame:
    """Rows of `COLUMNS`: the FAR of non-mated pairs, in equal bins from the most alike bodies to the least.

    `bodies` is people x measurements. Two are as far apart as the root mean square of their standardised differences.
    """
    unit = (bodies - bodies.mean()) / bodies.std() / np.sqrt(bodies.shape[1])
    ours, theirs = (unit.loc[side["identity"]].to_numpy() for side in (scores.probes, scores.gallery))
    matrix = np.vstack([block for _, block in scores.evaluation.non_mated_blocks()])
    apart, counted = np.linalg.norm(ours[:, None] - theirs, axis=2), matrix > -np.inf
    edges = np.quantile(apart[counted], np.linspace(0, 1, bins + 1))
    place, cases = np.digitize(apart, edges[1:-1]), np.array([accepted(matrix, threshold), counted])
    rows = [
        (
            f"{edges[at]:.2f} to {edges[at + 1]:.2f}",
            "FAR",
            *_against(scores, (cases * (place == at)).sum(2), (cases * (place != at)).sum(2), resamples),
        )
        for at in range(bins)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _against(scores: Scores, own: np.ndarray, rest: np.ndarray, resamples: int) -> tuple[float, ...]:
    """`own` and `rest` are (2, probes): errors, and the cases among which they fall."""
    work = scores.evaluation
    weights = np.vstack([np.ones(len(work.people)), draw(len(work.people), resamples, 0)])
    rate, others = (work.share(errors, cases, weights) for errors, cases in (own, rest))
    people, other_people = (len(np.unique(work.person[cases > 0])) for _, cases in (own, rest))
    gap = rate - others
    ends = interval(gap[0], gap[1:], min(people, other_people), lowest=-1)
    return rate[0], *interval(rate[0], rate[1:], people), gap[0], *ends, people
