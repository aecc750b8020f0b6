"""One probe against a gallery, with the reasons that can be measured: parts and words."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity
from torch import nn

from bodylib.cache.stages import crops_for, embeddings, is_pairwise
from bodylib.data.crops import PADDING, boxes, cut_out, fit_into, read_crops
from bodylib.describing.describer import Describer
from bodylib.metrics import templates
from bodylib.models.network import stretches
from bodylib.models.saving import size_of
from bodylib.papers.controls.painting import ANKLES, CHIN
from bodylib.training.embedding import embed, search
from bodylib.training.hardware import Hardware
from bodylib.workflows.describing import describing_network

BANDS = {"head": (0, CHIN), "torso": (CHIN, 0.5), "legs": (0.5, ANKLES), "feet": (ANKLES, 1)}
CLOSE, FAR = 0.5, 1.0  # gaps between two people's words, in standard deviations
FRAMES = 4  # of a clip, for its words


def rank_gallery(model: nn.Module, probe: pd.DataFrame, gallery: pd.DataFrame, hardware: Hardware) -> pd.DataFrame:
    """The gallery's recordings, best first: each `score`, and its fall with each band of the probe painted out."""
    known = embeddings(model, crops_for(model, gallery), hardware)
    means, entries = templates(known, gallery, unit="clip")
    scores = {}
    for name, band in ({"score": (0, 0)} | BANDS).items():
        asked = embed(model, _without(band, probe, model), hardware)
        if is_pairwise(model):
            best, _ = templates(search(model, asked, known, hardware).T, gallery, unit="clip", best=True)
            scores[name] = best.mean(1)
        else:
            scores[name] = cosine_similarity(means, asked.mean(0, keepdims=True))[:, 0]
    falls = {name: scores["score"] - scores[name] for name in BANDS}
    return entries.assign(score=scores["score"], **falls).sort_values("score", ascending=False, kind="stable")


def compare_words(probe: pd.DataFrame, entries: Sequence[pd.DataFrame], hardware: Hardware) -> pd.DataFrame:
    """A row an entry: the words on which it and the probe `agree`, and those on which they `differ`, most first."""
    head = Describer.load()
    network = describing_network(head, head.trusted)

    def words(rows: pd.DataFrame) -> pd.Series:
        (crops,) = read_crops(rows.iloc[:: math.ceil(len(rows) / FRAMES)], network.size, stretch=True)
        return pd.Series(embed(network, crops, hardware).mean(0), head.trusted)

    own, found = words(probe), []
    for rows in entries:
        gaps = (words(rows) - own).sort_values(key=abs)
        differ = [f"{word} {gap:+.1f}" for word, gap in gaps[gaps.abs() >= FAR][::-1].items()]
        found.append({"agree": ", ".join(gaps.index[gaps.abs() < CLOSE]), "differ": ", ".join(differ)})
    return pd.DataFrame(found)


def _without(band: tuple[float, float], rows: pd.DataFrame, model: nn.Module) -> np.ndarray:
    """The rows' crops, with a band across each painted out."""
    crops = []
    for path, box in zip(rows["path"], boxes(rows), strict=True):
        picture = cut_out(path, box).copy()
        top, bottom = (round(share * picture.height) for share in band)
        picture.paste(PADDING, (0, top, picture.width, bottom))
        crops.append(fit_into(picture, size_of(model), stretch=stretches(model)))
    return np.stack(crops)
