"""The viewing condition of each picture, from its distance and platform."""

import numpy as np
import pandas as pd

CONDITIONS = CLOSE, UAV, MIDDLE, FAR = "close range", "UAV", "100-300 m", "370-600 m"
BETWEEN, BEYOND = "300-370 m", "over 600 m"  # for the distances that those four leave out
ORDER = [CLOSE, UAV, MIDDLE, BETWEEN, FAR, BEYOND]


def conditions(table: pd.DataFrame) -> pd.Categorical | None:
    """Each row's `condition`: as given, else derived. None if the table tells nothing of it.

    >>> list(conditions(pd.DataFrame({"distance_m": [99, 100, 300, 350, 600, 1000]})))
    ['close range', '100-300 m', '100-300 m', '300-370 m', '370-600 m', 'over 600 m']
    """
    known = table.reindex(columns=["condition", "platform", "distance_m"])
    metres = known["distance_m"]
    rules = {
        UAV: known["platform"] == "uav",
        CLOSE: metres < 100,
        MIDDLE: metres <= 300,
        BETWEEN: metres < 370,
        FAR: metres <= 600,
        BEYOND: metres > 600,
    }
    derived = np.select(list(rules.values()), list(rules), default="unknown")
    given = known["condition"].astype(object)
    spelling = {name.lower().replace(" ", ""): name for name in ORDER}
    respelled = {name: spelling.get(name.lower().replace(" ", "").replace("_", ""), name) for name in given.dropna()}
    labels = np.where(given.isna(), derived, given.map(respelled))
    present = set(labels)
    if present == {"unknown"}:
        return None
    return pd.Categorical(labels, [name for name in ORDER if name in present] + sorted(present - set(ORDER)))
