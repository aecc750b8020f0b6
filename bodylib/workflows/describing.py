"""Words for the bodies in pictures and videos, with no training."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from bodylib.data.contents import examined
from bodylib.describing.describer import SHIPPED, Describer
from bodylib.describing.image_text import ImageText
from bodylib.errors import InputError, listing
from bodylib.formats.surveys.scales import plain
from bodylib.models.network import Network
from bodylib.workflows.embedding import embed_files, file_rows


def describe(
    files: Sequence[str | Path],
    *,
    words: Sequence[str] = (),
    describer: str | Path = SHIPPED,
    detect: str = "scenes",
    **options: Any,
) -> pd.DataFrame:
    """A row a file and a column a word, in standard deviations from the mean rendered adult.

    By default, the words are those that passed the describer's checks. A file that cannot be read, or shows no one
    person, gets a row of NaN and is named in a warning. `detect` and the `options` are those of `embed_files`.
    """
    head, rows = Describer.load(describer), file_rows(files)
    words = [plain(word) for word in ([words] if isinstance(words, str) else words)] or list(head.trusted)
    if unknown := [word for word in words if word not in head.weights]:
        raise InputError(f"The describer lacks {listing(unknown)}. It has {listing(list(head.weights), most=100)}.")
    problems = examined(rows.assign(name=rows["identity"]))["#problem"]
    for problem in filter(None, problems):
        warnings.warn(problem, stacklevel=2)
    table = pd.DataFrame(index=rows.index, columns=words, dtype="float32")
    if (sound := problems == "").any():
        network, paths = describing_network(head, words), list(rows.loc[sound, "path"])
        table.loc[sound] = embed_files(network, paths, detect=detect, **options)
    return table.set_axis(pd.Index(rows["file"]))


def describing_network(head: Describer, words: Sequence[str]) -> Network:
    network = Network(_backbone(head.model))
    network.encoder, network.size, network.stretch = head.layer(words), network.trunk.size, True
    return network


@lru_cache(maxsize=1)
def _backbone(name: str) -> ImageText:
    return ImageText(name)
