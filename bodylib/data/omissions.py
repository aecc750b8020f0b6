"""Nothing is dropped in silence: a table's `attrs["passed over"]` has a sentence for whatever was left out of it."""

import pandas as pd


def passed_over(*tables: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(sentence for table in tables for sentence in table.attrs.get("passed over", [])))


def without(table: pd.DataFrame, unwanted: pd.Series, which: str) -> pd.DataFrame:
    """The other rows, with a sentence that counts these.

    >>> table = pd.DataFrame({"size": [0, 5]})
    >>> passed_over(without(table, table["size"] == 0, "Empty rows"))
    ['Empty rows: 1.']
    """
    kept, count = table[~unwanted], unwanted.sum()
    if count:
        kept.attrs["passed over"] = [*passed_over(table), f"{which}: {count:,}."]
    return kept
