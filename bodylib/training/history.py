"""A training's figures as it goes: in a CSV file and, if it is installed, for TensorBoard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from bodylib.files import replacing


def write_history(table: pd.DataFrame, path: str | Path | None) -> None:
    if path:
        with replacing(path) as scratch:
            table.to_csv(scratch, index=False)


def board_folder(history: str | Path) -> Path:
    return Path(history).with_suffix(".tensorboard")


@contextmanager
def tensorboard(history: str | Path | None, start: int) -> Iterator[Callable[[dict[str, float], int], None]]:
    """A function that logs figures at a step, beside the `history` file. They replace any from step `start` on."""
    if not (history and find_spec("tensorboard")):
        yield lambda figures, step: None
        return
    from torch.utils.tensorboard import SummaryWriter

    def log(figures: dict[str, float], step: int) -> None:
        for name, value in figures.items():
            writer.add_scalar(name, value, step)
        writer.flush()

    with SummaryWriter(board_folder(history), purge_step=start) as writer:
        yield log
