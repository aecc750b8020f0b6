"""Tables and sentences. Whatever a user named stays text in them."""

import html
import re
from typing import Any

import pandas as pd

from bodylib.errors import InputError

INTERVAL = re.compile(r"\([-+\d.e]+ to [-+\d.e]+\)")  # as `percent` writes one
ESTIMATE = r"^(?P<value>[-+\d.e]+)(?: \((?P<low>[-+\d.e]+) to (?P<high>[-+\d.e]+)\))?(?: (?P<mark>\*))?$"


def literal(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]|$~#]", r"\\\g<0>", html.escape(" ".join(str(text).split()), quote=False))


def display_html(markup: str, plain: str, /, **about: str) -> None:
    """`about` is for the report's page, which links to the file of a `figure` or a `table`."""
    from IPython.display import display

    # The classes keep JupyterLab from typesetting what lies between two dollar signs.
    bundle = {"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>', "text/plain": plain}
    display(bundle, raw=True, metadata=about)


def say(sentence: str) -> None:
    """Show a sentence that was computed from the results."""
    display_html(f"<p>{html.escape(sentence)}</p>", sentence)


def html_table(table: pd.DataFrame, **options: Any) -> str:
    """In a box that can scroll sideways, with each interval smaller than its value."""
    return f'<div class="wide">{INTERVAL.sub(r"<small>\g<0></small>", table.to_html(border=0, **options))}</div>'


def show(table: pd.DataFrame, caption: str, *, index: bool = True, file: str = "") -> None:
    """Show a whole table under a caption that names its data."""
    options: dict[str, Any] = {"index": index, "na_rep": "–", "float_format": "{:.2f}".format}
    with pd.option_context("display.max_colwidth", None):
        markup = f"<figcaption>{html.escape(caption)}</figcaption>{html_table(table, **options)}"
        display_html(markup, f"{caption}\n{table.to_string(**options)}", table=file)


def percent(value: float, low: float = float("nan"), high: float = float("nan"), *, sign: str = "") -> str:
    """A fraction as a percentage, with its interval. What is not zero never prints as zero.

    >>> percent(0.361, 0.3, 0.42), percent(0.00012)
    ('36.1 (30.0 to 42.0)', '0.012')
    """

    def number(fraction: float) -> str:
        return format(100 * fraction, f"{sign}.2g" if 1e-9 < abs(fraction) < 0.001 else f"{sign}z.1f")

    if pd.isna(value):
        return "–"
    return number(value) if pd.isna(low) else f"{number(value)} ({number(low)} to {number(high)})"


def as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """For a CSV file: a column with intervals becomes three of numbers, and counts lose their commas.

    >>> as_numbers(pd.DataFrame({"mAP": ["+3.1 (-1.9 to +8.1)"], "seen": ["1,721"], "who": ["007"]})).to_dict("records")
    [{'mAP': 3.1, 'mAP low': -1.9, 'mAP high': 8.1, 'seen': 1721, 'who': '007'}]
    """
    columns = []
    for name, cells in table.items():
        text = cells.astype(str).mask(cells.isin(["", "–"]))
        parts = text.str.extract(ESTIMATE)
        if parts["low"].notna().any():
            value, low, high = (pd.to_numeric(parts[part], errors="coerce") for part in ("value", "low", "high"))
            value = value.astype(object).where(value.notna(), text)  # such as the chances of two galleries
            columns += [value.rename(name), low.rename(f"{name} low"), high.rename(f"{name} high")]
            columns += [parts["mark"].rename(f"{name} mark")] if parts["mark"].notna().any() else []
        elif text.str.contains(",").any() and text.dropna().str.fullmatch(r"\d{1,3}(,\d{3})*").all():
            columns.append(text.str.replace(",", "").astype("Int64"))
        else:
            columns.append(cells)
    return pd.concat(columns, axis=1)


def metric_table(results: pd.DataFrame, *, by: str = "condition") -> pd.DataFrame:
    """Rows of results as a row for each value of `by` and model, then one for chance, and a column a metric.

    Each cell is one row of the results. Where models differ in chance, as on two galleries, each value is given.
    """
    if (shared := results.duplicated([by, "model", "metric"])).any():
        cell = ", ".join(map(str, results.loc[shared.to_numpy(), [by, "model", "metric"]].iloc[0]))
        raise InputError(f"Several results belong in one cell ({cell}). Select one protocol, or tabulate by protocol.")
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for condition, group in results.groupby(by, sort=False):
        for row in group.itertuples():
            rows.setdefault((condition, row.model), {})[row.metric] = percent(row.value, row.low, row.high)
        if group["chance"].notna().any():
            chances = group["chance"].map(percent).groupby(group["metric"].to_numpy())
            rows[condition, "chance"] = {metric: " / ".join(found.unique()) for metric, found in chances}
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=[by, "model"]))


def reasons(results: pd.DataFrame, *, by: str = "condition") -> None:
    """Say why each value that the data cannot support is missing."""
    for (metric, reason), rows in results[results["note"] != ""].groupby(["metric", "note"]):
        say(f"{metric} is not reported for {', '.join(rows[by].unique())}: {reason}.")


def with_intervals(differences: pd.DataFrame) -> pd.DataFrame:
    """A table with its difference, low and high as one column of percentage points."""
    points = [percent(row.difference, row.low, row.high, sign="+") for row in differences.itertuples()]
    return differences.assign(difference=points).drop(columns=["low", "high"])


def differences_table(gaps: pd.DataFrame, by: list[str], metrics: list[str]) -> pd.DataFrame:
    """Rows of `compare` as a row for each value of `by` and a column a metric."""
    cells = with_intervals(gaps).set_index([*by, "metric"])["difference"]
    return cells.unstack(sort=False)[metrics]


def verdict(differences: pd.DataFrame, metric: str = "mAP") -> str:
    """A paired difference in words, from the rows of `compare`."""
    gap = differences.set_index("metric").loc[metric]
    way = "higher" if gap["low"] > 0 else "lower" if gap["high"] < 0 else "not clearly different"
    return f"{metric} is {way}, {percent(gap['difference'], gap['low'], gap['high'], sign='+')} points."


def rates_table(errors: pd.DataFrame) -> pd.DataFrame:
    """Rows from `errors_by`, with a model: for each metric, a column of rates and one of differences."""
    table: dict[tuple[str, str], dict[str, str]] = {}
    for row in errors.to_dict("records"):
        cells = table.setdefault((row["group"], row["model"]), {"people": row["people"]})
        cells[row["metric"]] = percent(row["value"], row["low"], row["high"])
        gap = row["difference"], row["difference low"], row["difference high"]
        cells[f"{row['metric']}, difference"] = percent(*gap, sign="+")
    return pd.DataFrame(table.values(), pd.MultiIndex.from_tuples(table, names=["group", "model"]))
