"""Tests with something taken away: part of each picture, frames, distractors, the words' meaning, or all but colour."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from torch import nn

from bodylib.cache.stages import crops_for, embeddings, load_crops, match
from bodylib.data.crops import PADDING
from bodylib.data.splits import shuffled
from bodylib.data.trials import Trial
from bodylib.metrics import Scores
from bodylib.metrics.columns import flag
from bodylib.papers.controls.painting import has, painted, person_in, possible
from bodylib.training.hardware import Hardware


def protocol_name(control: str) -> str:
    return f"control-{control.replace(' ', '-')}"


def part_scores(
    model: nn.Module, retrained: Mapping[str, nn.Module], trial: Trial, size: Sequence[int], hardware: Hardware
) -> dict[str, Scores]:
    """The scores on each painted version of the trial: of the model `retrained` on such pictures, if there is one."""
    found = {}
    for part in possible(trial.rows):
        own = retrained.get(part, model)
        vectors = embeddings(own, crops_for(own, painted(trial.rows, part), size), hardware)
        found[protocol_name(part)] = match(own, trial, vectors, hardware)
    return found


def frame_scores(model: nn.Module, test: Trial, vectors: np.ndarray, hardware: Hardware) -> dict[str, Scores]:
    """The scores with each probe cut to its first frames."""
    found, (probes, gallery) = {}, test.sides()
    if test.protocol.probe != "image" and "frame" in probes:
        place = probes.sort_values("frame", kind="stable").groupby("recording").cumcount()
        counts = sorted({min(count, place.max() + 1) for count in (1, 2, 3, 4, 8, 16, 32, 64, len(probes))})
        for count in counts if len(counts) > 1 else []:
            kept = test.rows.index.isin(gallery.index.union(place.index[place < count]))
            shorter = Trial(test.rows[kept], test.protocol)
            found[protocol_name(f"frames {count}")] = match(model, shorter, vectors[kept], hardware)
    return found


def frame_counts(protocols: Iterable[str]) -> list[int]:
    """The numbers of frames that `frame_scores` has named among these protocols."""
    prefix = protocol_name("frames ")
    return sorted({int(name.removeprefix(prefix)) for name in protocols if name.startswith(prefix)})


def swapped(ratings: pd.DataFrame, people: Iterable[str], *, seed: int) -> pd.DataFrame:
    """People x words, where each of these `people` has the description of another of them."""
    order, ratings = shuffled(people, seed, "words"), ratings.copy()
    ratings.loc[order] = np.roll(ratings.loc[order].to_numpy(), 1, axis=0)
    return ratings


def without_distractors(scores: Scores) -> Scores:
    probes, gallery = ~flag(scores.probes, "distractor"), ~flag(scores.gallery, "distractor")
    rules = {"exclude": scores.exclude, "require": scores.require}
    return Scores(scores.matrix[np.ix_(probes, gallery)], scores.probes[probes], scores.gallery[gallery], **rules)


def colour_histograms(rows: pd.DataFrame, size: Sequence[int] = (128, 64)) -> np.ndarray:
    """(rows, 512): the square roots of the shares of 8 x 8 x 8 colours, on the person or else in the whole picture."""
    masks = load_crops(rows.assign(path=rows["mask"]), size) if has(rows, "mask") else None
    found = np.zeros((len(rows), 512), np.float32)
    for at, crop in enumerate(load_crops(rows, size)):
        pixels = crop[(crop != PADDING).any(2) if masks is None else person_in(masks[at])]
        found[at] = np.bincount((pixels // 32) @ np.array([64, 8, 1]), minlength=512) / max(len(pixels), 1)
    return np.sqrt(found)
