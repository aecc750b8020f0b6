"""Crops with something taken away, to learn what a network goes by.

Crops are uint8 (count, height, width, 3). Masks are the crops of the people's mask files: black around the person.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter
from torch import nn

from bodylib.cache.stages import embeddings, load_crops, match
from bodylib.cache.store import stage
from bodylib.data.crops import PADDING
from bodylib.data.trials import Trial
from bodylib.metrics import Scores
from bodylib.metrics.columns import flag
from bodylib.models.network import stretches
from bodylib.training.hardware import Hardware

HEAD = 0.16  # of a standing adult's height: a little more than from crown to chin
CHUNK = 512


def _person(masks: np.ndarray) -> np.ndarray:
    """Masks come as 0 and 255, as 0 and 1, and in colour, so the person is whatever is over half the brightest."""
    level = masks.max(-1) * (masks != PADDING).any(-1)
    return level > level.max((-2, -1), keepdims=True) // 2


def _head(crops: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
    """(count, height, 1): the rows from the top down to the chin. With no masks, the person fills the picture."""
    filled = np.asarray(((crops != PADDING).any(3) if masks is None else _person(masks)).any(2))
    top, bottom = filled.argmax(1), filled.shape[1] - filled[:, ::-1].argmax(1)
    return (np.arange(filled.shape[1]) < (top + HEAD * (bottom - top))[:, None])[..., None]


def write_ablated(folder: Path, *, crops: np.ndarray, masks: np.ndarray | None, keep: str) -> None:
    """Write `crops.npy`, keeping only what is "below the head", the "silhouette" or the "background"."""
    altered = np.lib.format.open_memmap(folder / "crops.npy", "w+", np.uint8, crops.shape)
    spans = [slice(start, start + CHUNK) for start in range(0, len(crops), CHUNK)]
    if masks is not None:
        share = np.sum([_person(masks[span]).sum(0) for span in spans], axis=0) / len(masks)
    for span in spans:
        if keep == "below the head" or masks is None:
            gone = _head(crops[span], None if masks is None else masks[span])
        elif keep == "background":
            # A hole cut to the person would still show their outline, so everyone loses the place where anyone stands.
            gone = maximum_filter(_person(masks[span]) | (share > 0.02), (1, 5, 5))
        else:
            altered[span] = np.where(_person(masks[span])[..., None], 40, 215)
            continue
        altered[span] = np.where(gone[..., None], np.array(PADDING, np.uint8), crops[span])
    altered.flush()


def altered_crops(rows: pd.DataFrame, size: Sequence[int], *, stretch: bool = False) -> dict[str, np.ndarray]:
    """The rows' crops under each control, by its name. Without masks, only the head can be taken away."""
    crops, masks = load_crops(rows, size, stretch=stretch), masks_of(rows, size, stretch=stretch)
    kept = {"head masked": "below the head"}
    if masks is not None:
        kept |= {"silhouette only": "silhouette", "background only": "background"}
    folders = {name: stage(write_ablated, crops=crops, masks=masks, keep=keep) for name, keep in kept.items()}
    return {name: np.load(folder / "crops.npy", mmap_mode="r") for name, folder in folders.items()}


def masks_of(rows: pd.DataFrame, size: Sequence[int], *, stretch: bool = False) -> np.ndarray | None:
    if "mask" in rows and rows["mask"].notna().all():
        return load_crops(rows.assign(path=rows["mask"]), size, stretch=stretch)
    return None


def control_scores(
    model: nn.Module, test: Trial, vectors: np.ndarray, size: Sequence[int], hardware: Hardware
) -> dict[str, Scores]:
    """A model's scores on the altered crops, and with each probe cut to its first frames. `vectors` are its usual."""
    found = {}
    for name, crops in altered_crops(test.rows, size, stretch=stretches(model)).items():
        found[f"control-{name.replace(' ', '-')}"] = match(model, test, embeddings(model, crops, hardware), hardware)
    probes, gallery = test.sides()
    if test.protocol.probe != "image" and "frame" in probes:
        place = probes.sort_values("frame", kind="stable").groupby("recording").cumcount()
        counts = sorted({min(count, place.max() + 1) for count in (1, 2, 3, 4, 8, 16, 32, 64, len(probes))})
        for count in counts if len(counts) > 1 else []:
            kept = test.rows.index.isin(gallery.index.union(place.index[place < count]))
            shorter = Trial(test.rows[kept], test.protocol)
            found[f"control-frames-{count}"] = match(model, shorter, vectors[kept], hardware)
    return found


def without_distractors(scores: Scores) -> Scores:
    probes, gallery = ~flag(scores.probes, "distractor"), ~flag(scores.gallery, "distractor")
    rules = {"exclude": scores.exclude, "require": scores.require}
    return Scores(scores.matrix[np.ix_(probes, gallery)], scores.probes[probes], scores.gallery[gallery], **rules)


def colour_histograms(crops: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
    """(count, 512): the square roots of the shares of 8 x 8 x 8 colours, on the person or else in the whole picture."""
    found = np.zeros((len(crops), 512), np.float32)
    for at, crop in enumerate(crops):
        pixels = crop[(crop != PADDING).any(2) if masks is None else _person(masks[at])]
        found[at] = np.bincount((pixels // 32) @ np.array([64, 8, 1]), minlength=512) / max(len(pixels), 1)
    return np.sqrt(found)
