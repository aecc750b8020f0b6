"""The study's data, as notebook 00 leaves it for the others."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.data.crops import digests
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.metrics.archive import decode_table, encode_table
from bodylib.study.cache import stage
from bodylib.study.notebook import Run


def save_inputs(
    run: Run,
    manifest: pd.DataFrame,
    protocol: Protocol,
    rated: pd.DataFrame,
    ratings: pd.DataFrame,
    others: dict[str, tuple[Protocol, pd.DataFrame]],
) -> None:
    """Each pointer holds a hash of its pictures, so that a changed picture puts later notebooks out of date.

    `others` has the dataset's further protocols, each with its test rows.
    """
    tables = {"manifest": manifest} | {f"other-{number}": rows for number, (_, rows) in enumerate(others.values())}
    folder = _cached(tables)
    protocols = {"protocol": asdict(protocol), "others": [asdict(other) for other, _ in others.values()]}
    run.point("identity-data.json", folder, pictures=fingerprint(*map(digests, tables.values())), **protocols)
    folder = _cached({"rated": rated, "ratings": ratings})
    run.point("rated-data.json", folder, pictures=fingerprint(digests(rated)))
    run.record["data"] = {"identity": label(manifest), "rated": label(rated)}


def identity_data(run: Run) -> tuple[pd.DataFrame, Protocol]:
    folder, facts = run.follow("identity-data.json", made_by="00_data")
    return _table(folder / "manifest.json"), Protocol(**facts["protocol"])


def other_tests(run: Run) -> list[tuple[pd.DataFrame, Protocol]]:
    """The test rows of each of the dataset's further protocols."""
    folder, facts = run.follow("identity-data.json", made_by="00_data")
    return [(_table(folder / f"other-{n}.json"), Protocol(**other)) for n, other in enumerate(facts.get("others", []))]


def rated_data(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rated people's pictures, and their ratings."""
    folder, _ = run.follow("rated-data.json", made_by="00_data")
    return _table(folder / "rated.json"), _table(folder / "ratings.json")


def save_tables(run: Run, name: str, tables: dict[str, pd.DataFrame]) -> None:
    """Leave tables for a later notebook. They name pictures by their paths, so they stay in the cache."""
    run.point(name, _cached(tables), tables=list(tables))


def saved_tables(run: Run, name: str, *, made_by: str) -> dict[str, pd.DataFrame]:
    folder, facts = run.follow(name, made_by=made_by)
    return {key: _table(folder / f"{key}.json") for key in facts["tables"]}


def label(manifest: pd.DataFrame) -> str:
    """The dataset's name, as every figure and table gives it."""
    card = manifest.attrs["card"]
    return f"{card['dataset']} (synthetic)" if card["synthetic"] else card["dataset"]


def pictured(ratings: pd.DataFrame, rated: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The rated people who have no pictures, and the pictured who have no ratings. Raises if nobody has both."""
    with_ratings, with_pictures = set(ratings["identity"]), set(rated["identity"])
    if not with_ratings & with_pictures:
        raise InputError(
            f"Nobody has both ratings and pictures: the ratings name people like {min(with_ratings)!r}, "
            f"and the rated data like {min(with_pictures)!r}."
        )
    return sorted(with_ratings - with_pictures), sorted(with_pictures - with_ratings)


def write_tables(folder: Path, *, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / f"{name}.json").write_text(text, encoding="utf-8")


def _cached(tables: dict[str, pd.DataFrame]) -> Path:
    texts = {name: json.dumps({"columns": encode_table(table), "attrs": table.attrs}) for name, table in tables.items()}
    return stage(write_tables, texts=texts)


def _table(path: Path) -> pd.DataFrame:
    stored = json.loads(path.read_bytes())
    table = decode_table(stored["columns"])
    table.attrs = stored["attrs"]
    return table
