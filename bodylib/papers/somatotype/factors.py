"""Which makes two pictures score as alike: the body in them, or the clothes?"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bodylib.errors import InputError
from bodylib.views.text import percent


def body_or_clothes(
    matrix: np.ndarray, rows: pd.DataFrame, *, shown: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> pd.DataFrame:
    """Rows of pair, mean, deviation, pairs and "body wins", from the scores of all `rows` against each other.

    `rows` has identity, garment and pose. Each pair counts once, and not at all if its pictures share a pose. Means
    and deviations are of the scores as `shown`. "body wins" is the chance that one body in two garments outscores
    one garment on two bodies, with half credit for a tie.
    """
    body, clothes, pose = (
        (codes := pd.factorize(rows[column])[0])[:, None] == codes for column in ("identity", "garment", "pose")
    )
    used = np.triu(~pose)
    cells = {
        "same body, same clothes": matrix[used & body & clothes],
        "same body, other clothes": (mates := matrix[used & body & ~clothes]),
        "other body, same clothes": (twins := np.sort(matrix[used & ~body & clothes])),
        "other body, other clothes": matrix[used & ~body & ~clothes],
    }
    if not all(scores.size for scores in cells.values()):
        raise InputError("Telling body from clothes takes two people, in two shared outfits and two poses.")
    wins = np.mean(twins.searchsorted(mates, "left") + twins.searchsorted(mates, "right")) / (2 * len(twins))
    values = {pair: shown(scores.astype(np.float64)) for pair, scores in cells.items()}
    table = [(pair, scores.mean(), scores.std(), scores.size, wins) for pair, scores in values.items()]
    return pd.DataFrame(table, columns=["pair", "mean", "deviation", "pairs", "body wins"])


def factors_table(cells: pd.DataFrame) -> pd.DataFrame:
    """A column a kind of pair, from the rows of `body_or_clothes` under an index that names each network."""
    scores = cells["mean"].map("{:.3f}".format) + cells["deviation"].map(" ± {:.3f}".format)
    table = cells.assign(score=scores).pivot(columns="pair", values="score")[cells["pair"].unique()]
    return table.assign(**{"body wins, %": cells.groupby(level=cells.index.names)["body wins"].first().map(percent)})
