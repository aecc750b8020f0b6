"""About how long notebooks will take: the pictures that `work.yml` counts, at speeds that are measured on the spot."""

import timeit
from collections.abc import Sequence
from functools import cache
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined, UndefinedError

import bodylib
from bodylib.files import shipped

TRAINING = 3  # the cost of training on a picture, over that of embedding it
FIGURES = 20  # seconds a notebook, for its metrics and figures


def most(count: int, limit: int) -> int:
    return min(count, limit or count)


def estimate(settings: dict[str, dict[str, Any]], names: Sequence[str], pictures: dict[str, int]) -> dict[str, float]:
    """Seconds on this CPU for each named notebook, from all the study's `settings`, with nothing in the cache.

    It is empty if it needs a setting that an edited notebook lacks, or works out as it runs.
    """
    work, seconds = yaml.safe_load((shipped("notebooks") / "work.yml").read_bytes()), {}
    shared = {name: value for own in reversed(settings.values()) for name, value in own.items()}
    for name in names:
        known = {key: value for key, value in (shared | settings[name] | pictures).items() if value is not None}
        try:
            seconds[name] = FIGURES + sum(_seconds(job, known) for job in work.get(name, []))
        except UndefinedError:
            return {}
    return seconds


def _seconds(job: dict[str, str], known: dict[str, Any]) -> float:
    expression = Environment(undefined=StrictUndefined).compile_expression
    found: dict[str, Any] = {key: expression(text, False)(known | {"most": most}) for key, text in job.items()}
    passes = TRAINING * found.get("trains", 0) + found.get("embeds", 0)
    return passes and passes * _seconds_a_picture(*found["network"], amp=known.get("amp", True))


def in_words(seconds: dict[str, float]) -> str:
    """
    >>> in_words({"02_core": 1500, "03_transfer": 700, "04_fusion": 20})
    'This will take about 37 minutes, less whatever is in the cache. The longest notebook is 02_core, at about 25.'
    """
    longest = max(seconds, key=seconds.__getitem__)
    total = f"This will take about {sum(seconds.values()) / 60:,.0f} minutes, less whatever is in the cache."
    return f"{total} The longest notebook is {longest}, at about {seconds[longest] / 60:,.0f}."


@cache
def _seconds_a_picture(backbone: str, height: int, width: int, *, amp: bool) -> float:
    """To embed it, with random weights."""
    import torch

    from bodylib.papers.somatotype import Siamese

    size, count = (height, width), max(1, min(32, 2**18 // (height * width)))
    model = Siamese(size=size) if backbone == "siamese" else bodylib.Trunk(backbone, size=size, pretrained=False)
    batch = torch.zeros(count, 3, height, width)
    with torch.no_grad(), bodylib.choose_hardware("cpu", amp=amp).autocast():
        return min(timeit.repeat(lambda: model.eval()(batch), number=1, repeat=3)) / count
