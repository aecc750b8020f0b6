"""A thumbnail and the predicted words of each probe and gallery entry, for the explorer."""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from bodylib.cache.stages import crops_for
from bodylib.data.trials import Trial
from bodylib.explorer.probe import tile
from bodylib.formats.tables import write_table
from bodylib.metrics import templates
from bodylib.models.network import Network

MAX_ENTRIES = 50_000  # Pillow takes a much larger sheet for a decompression bomb


def save_portraits(run: Any, trial: Trial, core: Network) -> None:
    """Write `scores/portraits.jpg`, and `scores/portraits.csv` with a row for each of its tiles: side, id and words.

    A tile is the last picture of its template. The words are the three that the core puts furthest above the rated
    people's mean, over all the template's pictures.
    """
    crops, tables = crops_for(core, trial.rows), []
    predicted = run.vectors(core, trial.rows, layer="output")
    for side, rows in zip(("probe", "gallery"), trial.sides(), strict=True):
        unit, positions = getattr(trial.protocol, side), trial.rows.index.get_indexer(rows.index)
        means, table = templates(predicted[positions], rows, unit=unit)
        last = templates(positions[:, None], rows, unit=unit, best=True)[0][:, 0].astype(int)
        words = [", ".join(three) for three in np.array(core.labels)[np.argsort(-means)[:, :3]]]
        tables.append(pd.DataFrame({"side": side, "id": table["id"], "words": words, "picture": last}))
    if len(table := pd.concat(tables)) > MAX_ENTRIES:
        return run.note("Explorer", f"It has no pictures, as there are over {MAX_ENTRIES:,} probes and entries.")
    width = 48 if len(table) < 5000 else 24
    sheet = Image.new("RGB", (100 * width, tile(len(table) - 1, width)[3]))
    for number, picture in enumerate(table.pop("picture")):
        sheet.paste(ImageOps.pad(Image.fromarray(crops[picture]), (width, 2 * width)), tile(number, width))
    sheet.save(run.write("scores/portraits.jpg"), quality=75, optimize=True)
    return write_table(table, run.write("scores/portraits.csv"))
