"""Embedding pictures and videos with any model."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from bodylib.data.crops import read_crops
from bodylib.errors import InputError, listing
from bodylib.metrics import templates
from bodylib.metrics.columns import flag
from bodylib.models.network import stretches
from bodylib.models.saving import size_of
from bodylib.training.embedding import embed_read
from bodylib.training.hardware import choose_hardware
from bodylib.training.launcher import on_team
from bodylib.video.recordings import to_pictures


def file_rows(paths: Sequence[str | Path]) -> pd.DataFrame:
    """A manifest of loose files, each a probe of its own. `file` is the path as it was given."""
    if isinstance(paths, str | Path) or not len(paths := list(paths)):
        raise InputError("Give a list of one or more files.")
    numbers = [str(number) for number in range(1, len(paths) + 1)]
    rows = pd.DataFrame(dict.fromkeys(["id", "recording", "identity", "line"], numbers))
    rows = rows.assign(file=list(map(str, paths)), path=[str(Path(path).resolve()) for path in paths])
    return rows.assign(source="the list", split="probe")


def embed_files(
    model: nn.Module,
    paths: Sequence[str | Path],
    *,
    size: Sequence[int] | None = None,
    layer: str = "embedding",
    device: str = "auto",
    amp: bool = True,
    **options: Any,
) -> np.ndarray:
    """float32 (files, units). A picture is taken as a crop, and a video as the mean of its person's every sixth frame.

    A file that shows nobody, or leaves it unclear who is meant, gets a row of NaN and a warning. `options` are those
    of `pictures_and_account`: `detect="all"` finds the person in pictures too, and "none" in nothing.
    """
    files, size, stretch = file_rows(paths), size_of(model, size), stretches(model)
    rows, hardware = to_pictures(files, device=device, **options), choose_hardware(device, amp=amp)

    def read(own: slice) -> Iterator[np.ndarray]:
        return read_crops(rows.iloc[own], size, stretch=stretch)

    vectors, table = templates(
        on_team(embed_read, model, read, len(rows), hardware=hardware, layer=layer), rows, unit="clip"
    )
    if (failed := flag(table, "failed")).any():
        vectors[failed] = np.nan
        names = listing(list(files.loc[failed, "file"]))
        warnings.warn(f"No one person was found in {names}, whose rows are NaN.", stacklevel=2)
    return vectors
