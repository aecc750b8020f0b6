"""The somatotype paper's Unified set: six pictures of each person in several datasets, some people left unknown."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bodylib.data.manifest import join_manifests
from bodylib.data.splits import shuffled
from bodylib.errors import InputError, listing
from bodylib.formats.tables import read_table, write_table
from bodylib.papers.somatotype.enrolment import in_drawn_order, some_people, with_probes
from bodylib.video.recordings import to_pictures

PICTURES = 6
LISTED = ["source", "identity", "id", "split"]


def unified_sources(
    paths: Sequence[str], manifest: pd.DataFrame, rated: pd.DataFrame, **options: Any
) -> list[pd.DataFrame]:
    """The manifests at `paths`. With none: the run's own, and its other `rated` people if both are real or neither."""
    if paths:
        given = [join_manifests([path]).drop(columns="split", errors="ignore") for path in paths]
        return [to_pictures(table, **options) for table in given]
    rated = rated[~rated["name"].isin(manifest["name"]) & ~rated["path"].isin(manifest["path"])]
    alike = rated.attrs["card"]["synthetic"] == manifest.attrs["card"]["synthetic"]
    return [manifest, rated] if len(rated) and alike else [manifest]


def pool(manifests: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Joined manifests as one table, whatever their protocols, less distractors and failed pictures.

    A source is named for its dataset, which is the same for everyone who holds it, and people and pictures for
    their source. Only sources of one dataset need their manifests' names as well.
    """
    datasets = [manifest.attrs["card"]["dataset"] for manifest in manifests]
    parts = []
    for dataset, rows in zip(datasets, manifests, strict=True):
        rows = rows[~rows["distractor"] & ~rows.get("failed", rows["distractor"])].drop_duplicates("id")
        source = dataset if datasets.count(dataset) == 1 else f"{dataset} {rows['source'].iloc[0]}"
        named = {column: f"{source}/" + rows[column] for column in ("identity", "id", "recording")}
        parts.append(rows.filter(["path", "x", "y", "width", "height"]).assign(source=source, **named))
    pooled = pd.concat(parts, ignore_index=True)
    if (twice := pooled["id"].duplicated() | pooled.filter(["path", "x", "y"]).duplicated()).any():
        raise InputError(f"The Unified set was given the same pictures twice: {listing(list(pooled['id'][twice]))}.")
    return pooled


def eligible(pooled: pd.DataFrame) -> pd.DataFrame:
    return pooled[pooled.groupby("identity")["id"].transform("size") >= PICTURES]


def build_unified(pooled: pd.DataFrame, *, unknown_share: float, seed: int, people: int = 0) -> pd.DataFrame:
    """Six random pictures of each person who has as many, or of that many `people`: five train, and one is a probe.

    All six pictures of the unknown people, `unknown_share` of each source's, are probes.
    """
    rows = some_people(eligible(pooled), people, seed=seed)
    rows = in_drawn_order(rows, seed, "unified").groupby("identity").head(PICTURES)
    rows = rows.sort_values("identity", kind="stable").reset_index(drop=True)
    unknown = []
    for _, names in rows.groupby("source")["identity"]:
        unknown += shuffled(names, seed, "unknown")[: round(unknown_share * names.nunique())]
    held = rows["identity"].isin(unknown) | ~rows["identity"].duplicated()
    return with_probes(rows, held, seed=seed)


def unified_set(pooled: pd.DataFrame, listed: str | Path, **drawing: Any) -> pd.DataFrame:
    """The set in the `listed` file, or else a new one. It is empty if under four people are eligible."""
    if not listed and eligible(pooled)["identity"].nunique() < 4:
        return pooled[:0]
    unified = read_unified(listed, pooled) if listed else build_unified(pooled, **drawing)
    return unified.assign(condition=unified["source"])


def unified_counts(unified: pd.DataFrame) -> pd.DataFrame:
    """The known and the unknown people of each source."""
    known = unified["identity"].isin(unified.loc[unified["split"] == "train", "identity"])
    kind = known.map({True: "known", False: "unknown"}).rename("people")
    return unified.groupby(["source", kind])["identity"].nunique().unstack(fill_value=0)


def write_unified(unified: pd.DataFrame, path: str | Path) -> None:
    """The file list. It names pictures from their dataset's own folder down, and holds none."""
    write_table(unified[LISTED], path)


def read_unified(path: str | Path, pooled: pd.DataFrame) -> pd.DataFrame:
    """The set in a file list, with its pictures found among the `pooled` manifests."""
    listed = read_table(path, required=LISTED)[LISTED]
    listed["split"] = listed["split"].str.lower()
    found = pooled.set_index("id").reindex(listed["id"]).set_axis(listed.index)
    problems = {
        "split must be train, validation probe or probe": ~listed["split"].isin(["train", "validation probe", "probe"]),
        "the picture is listed twice": listed["id"].duplicated(),
        f"the picture is in none of {listing(pooled['source'].unique())}": found["path"].isna(),
        "the picture shows someone else in its manifest": found["identity"] != listed["identity"],
    }
    for problem, bad in problems.items():
        if bad.any():
            raise InputError(f"{path}, row {listing(listed.index[bad])} ({listed['id'][bad].iloc[0]}): {problem}.")
    return found.assign(id=listed["id"], split=listed["split"]).reset_index(drop=True)
