"""The somatotype paper's splits, in which the people who train a network are the gallery that it is tested on.

Each is a table whose `split` is "train" (which is also the gallery), "validation probe" or "probe".
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bodylib.data.frames import fewer_recordings, spread_frames
from bodylib.data.splits import shuffled
from bodylib.errors import InputError

VALIDATION_SHARE = 0.25  # of the people: their probes fit thresholds, and are not in the results


def some_people(rows: pd.DataFrame, count: int, *, seed: int) -> pd.DataFrame:
    """The rows of `count` people, or of all if that is 0."""
    return rows[rows["identity"].isin(shuffled(rows["identity"], seed, "some")[: count or None])]


def some_pictures(training: pd.DataFrame, *, people: int, frames: int, pictures: int, seed: int) -> pd.DataFrame:
    """At most so many `people`, `frames` of a clip and `pictures` in all. For the first and last, 0 means all."""
    rows = spread_frames(some_people(training, people, seed=seed), count=frames, seed=seed)
    return fewer_recordings(rows, pictures, by=["identity"], least=4, seed=seed)


def pairable(rows: pd.DataFrame) -> bool:
    """Whether two people have two pictures each."""
    return bool((rows["identity"].value_counts() > 1).sum() > 1)


def viewpoint(rows: pd.DataFrame) -> str | None:
    """The column that best keeps near-duplicates together, or None if nothing says which pictures are alike."""
    for column in rows.columns.intersection(["camera", "session"]).sort_values():
        if (rows.groupby("identity")[column].nunique() > 1).mean() > 0.5:
            return column
    clips = rows["recording"].duplicated().any() and (rows.groupby("identity")["recording"].nunique() > 1).any()
    return "recording" if clips else None


def enrolled_splits(rows: pd.DataFrame, *, share: float, seed: int) -> dict[str, pd.DataFrame]:
    """Two ways to hold back `share` of each person's pictures as probes, by name: at random, and by `viewpoint`.

    The second holds back whole cameras (or sessions, or recordings), at least one. The first holds back just as
    many of each person's pictures, so the two differ in nothing but which.
    """
    column = viewpoint(rows)
    groups = rows[column or "id"].astype(str).fillna("")
    whole, scattered = [], []
    for person, own in groups.groupby(rows["identity"]):
        order = shuffled(own, seed, "enrolled", person)
        held = own.index[own.isin(order[: min(max(1, round(share * len(order))), len(order) - 1)])]
        whole += list(held)
        scattered += shuffled(rows.loc[own.index, "id"], seed, "random")[: len(held)]
    splits = {"enrolled-random": rows["id"].isin(scattered).to_numpy()}
    if column:
        splits[f"enrolled-by-{column}"] = rows.index.isin(whole)
    return {name: with_probes(rows, held, seed=seed) for name, held in splits.items()}


def given_split(rows: pd.DataFrame, manifest: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The dataset's own enrolled split, by name, if its probes show the people of these training `rows`."""
    own = manifest[manifest["split"].isin(["validation probe", "probe"]) & manifest["identity"].isin(rows["identity"])]
    return {"enrolled-given": pd.concat([rows.assign(split="train"), own])} if len(own) else {}


def with_probes(rows: pd.DataFrame, held: Iterable[bool], *, seed: int) -> pd.DataFrame:
    """The `held` rows become probes, and the others train. A person's probes all validate, or none does."""
    held = np.fromiter(held, bool)
    people = shuffled(rows.loc[held, "identity"], seed, "threshold")
    if len(people) < 2:
        raise InputError("An enrolled protocol needs two people who each have a picture to train on and one to test.")
    validates = rows["identity"].isin(people[: max(1, round(VALIDATION_SHARE * len(people)))])
    return rows.assign(split=np.select([~held, validates], ["train", "validation probe"], "probe"))


def strangers(manifest: pd.DataFrame, count: int, *, seed: int) -> pd.DataFrame:
    """Up to `count` probe pictures each of the validation and of the test people who are not training people."""
    trained = manifest.loc[manifest["split"] == "train", "identity"]
    probes = manifest[manifest["split"].isin(["validation probe", "probe"]) & ~manifest["identity"].isin(trained)]
    return in_drawn_order(probes, seed, "strangers").groupby("split").head(count)


def fewer_probes(rows: pd.DataFrame, count: int, *, seed: int) -> pd.DataFrame:
    """The training rows, and up to `count` of the probes and of the validation probes."""
    kept = in_drawn_order(rows[rows["split"] != "train"], seed, "probes").groupby("split").head(count)
    return rows[(rows["split"] == "train") | rows["id"].isin(kept["id"])]


def in_drawn_order(rows: pd.DataFrame, *seed: object) -> pd.DataFrame:
    return rows.set_index("id", drop=False).loc[shuffled(rows["id"], *seed)].reset_index(drop=True)
