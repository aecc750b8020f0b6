"""One probe beside its ranked gallery."""

import base64
import io
from dataclasses import dataclass
from html import escape

import numpy as np
from PIL import Image

from bodylib.metrics import Scores
from bodylib.metrics.columns import text

SHOWN = 8


def tile(number: int, width: int) -> tuple[int, int, int, int]:
    """A thumbnail's left, top, right and bottom on a sheet that has a hundred to a row."""
    row, column = divmod(number, 100)
    return column * width, 2 * row * width, (column + 1) * width, 2 * (row + 1) * width


@dataclass(frozen=True)
class Portraits:
    sheet: Image.Image
    entries: dict[tuple[str, str], tuple[int, str]]  # the tile and the words of each side and id

    def markup(self, side: str, name: str) -> str:
        if (side, name) not in self.entries:
            return ""
        (number, words), jpeg = self.entries[side, name], io.BytesIO()
        self.sheet.crop(tile(number, self.sheet.width // 100)).save(jpeg, "JPEG", quality=92)
        return f'<img src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"><i>{escape(words)}</i>'


def ranked(scores: Scores, probe: int) -> list[tuple[int, int, float, bool]]:
    """Rank, entry, score and whether it is a mate, for the first few entries and the first mate. Ties go against it."""
    work, row = scores.evaluation, scores.matrix[probe]
    own, usable = work.pairs.probe == probe, np.isfinite(row) & ~work.failed_entries & ~work.failed[probe]
    usable[work.pairs.entry[own & ~work.pairs.kept]] = False
    mate = np.isin(np.arange(len(row)), work.pairs.entry[own])
    order = (order := np.lexsort((mate, -row)))[usable[order]]
    places = sorted({*range(min(SHOWN, len(order))), *np.flatnonzero(mate[order])[:1].tolist()})
    return [(place + 1, order[place], row[order[place]], mate[order[place]]) for place in places]


def strip(model: str, scores: Scores, named: Scores, probe: int, portraits: Portraits | None) -> str:
    """HTML: a card for the probe, then one for each ranked entry. `named` has the same rows, with their ids."""

    def card(side: str, row: int, heading: str, kind: str) -> str:
        entry = (named.probes if side == "probe" else named.gallery).iloc[[row]]
        picture = portraits.markup(side, text(entry["id"])[0]) if portraits and "id" in entry else ""
        return f'<div class="{kind}"><b>{escape(heading)}</b>{escape(text(entry["identity"])[0])}{picture}</div>'

    cards = [
        card("gallery", entry, f"#{rank} {'✓' if mate else '·'} {score:.3g}", "mate" if mate else "")
        for rank, entry, score, mate in ranked(scores, probe)
    ]
    return f'<div class="strip">{card("probe", probe, model, "probe")}{"".join(cards) or "This probe failed."}</div>'
