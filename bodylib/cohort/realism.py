"""The settings that add what real pictures have, each with random streams of its own."""

from collections.abc import Collection

import numpy as np

from bodylib.cohort.streams import stream
from bodylib.errors import InputError

REALISM = ("coats", "bags", "hair", "occlusion", "boxes", "textures")
Streams = dict[str, np.random.Generator]  # one for each setting that is on


def check_realism(realism: Collection[str]) -> None:
    if isinstance(realism, str) or not isinstance(realism, Collection) or any(name not in REALISM for name in realism):
        raise InputError(f"realism must be a list of names from {', '.join(REALISM)}, not {realism!r}.")


def realism_streams(realism: Collection[str], *names: object) -> Streams:
    """The streams of one outfit or recording. No setting shares one, so none can disturb another's draws."""
    return {setting: stream(*names, setting) for setting in realism}
