"""Testing any model, or its embeddings, under every protocol of a manifest's card."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from torch import nn

from bodylib.cache.stages import crops_for, embeddings, match
from bodylib.data.cards import Protocol, protocols_of
from bodylib.data.checks import check_data
from bodylib.data.columns import BOX
from bodylib.data.trials import Trial
from bodylib.errors import InputError
from bodylib.metrics import Scores
from bodylib.metrics.sources import as_array
from bodylib.models.saving import size_of
from bodylib.training.hardware import Hardware, choose_hardware
from bodylib.video.recordings import to_pictures
from bodylib.workflows.inputs import TEST_SHARE, Manifest, check_unseen, split_manifest


def evaluate_model(
    model: nn.Module | ArrayLike,
    manifest: Manifest,
    *,
    size: Sequence[int] | None = None,
    step: int = 6,
    test_share: float = TEST_SHARE,
    device: str = "auto",
    amp: bool = True,
    **video: Any,
) -> dict[str, Scores]:
    """The test split's scores under each of the card's protocols, by name.

    `model` is any module, or an embedding for each row of the manifest, whose files are then never opened.
    Templates take every `step`th frame of a clip. `video` are the options of `pictures_and_account`.
    """
    table, hardware = split_manifest(manifest, test_share=test_share), choose_hardware(device, amp=amp)
    if isinstance(model, nn.Module):
        size = size_of(model, size)
    elif (vectors := as_array(model)).ndim != 2 or len(vectors) != len(table) or vectors.dtype.kind not in "fiub":
        wanted = f"an embedding for each of the manifest's {len(table):,} rows, in its order"
        raise InputError(f"Give a model, or {wanted}. This is {vectors.dtype}, of shape {vectors.shape}.")

    trials = {}
    for protocol in protocols_of(table.attrs["card"]):
        rows = _test_rows(table, protocol, opened=isinstance(model, nn.Module))
        if isinstance(model, nn.Module):
            listed, rows = rows, to_pictures(rows, step=step, device=device, **video)
            if rows is not listed:  # two videos may hold the same frames
                check_data(rows, protocol)
            check_unseen(model, rows[rows["split"] == "probe"] if protocol.enrolled else rows)
        else:
            rows = rows.assign(position=rows.index)
        trials[protocol.name] = Trial.of(rows, protocol, "test", step=step)
        trials[protocol.name].check()

    if isinstance(model, nn.Module):
        found = embed_trials(model, trials, size, hardware)
    else:
        found = {name: vectors[trial.rows.pop("position")] for name, trial in trials.items()}
    return {name: match(model, trial, found[name], hardware) for name, trial in trials.items()}


def _test_rows(table: pd.DataFrame, protocol: Protocol, *, opened: bool) -> pd.DataFrame:
    """The checked gallery and probes. The training pictures are opened only where they are the gallery."""
    rows = protocol.select(table)
    check_data(rows, protocol, opened=False)
    if protocol.enrolled and not (rows["split"] == "gallery").any():
        rows = rows.assign(split=rows["split"].replace("train", "gallery"))
    rows = rows[rows["split"].isin(["gallery", "probe"])]
    if opened:
        check_data(rows, protocol)
    return rows


def embed_trials(
    model: nn.Module, trials: dict[str, Trial], size: Sequence[int] | None, hardware: Hardware
) -> dict[str, np.ndarray]:
    """The embeddings of each trial's rows. A picture that several have is embedded once."""
    rows = pd.concat({name: trial.rows for name, trial in trials.items()})
    picture = rows.groupby(list(rows.filter(["path", *BOX])), dropna=False, sort=False).ngroup()
    vectors = embeddings(model, crops_for(model, rows[~picture.duplicated()].reset_index(drop=True), size), hardware)
    return {name: vectors[picture[name]] for name in trials}
