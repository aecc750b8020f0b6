"""Seeded splits. Draws hash names, so the order of the rows never changes them."""

import hashlib
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.errors import InputError
from bodylib.video.decoding import is_video

SPLITS = ["train", "held-out", "validation gallery", "validation probe", "gallery", "probe"]


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """The distinct names, in an order that depends on the seed alone."""
    return sorted(set(names), key=lambda name: hashlib.sha256(f"{seed}{name}".encode()).digest())


def assign_splits(
    manifest: pd.DataFrame, protocol: Protocol, *, test_share: float, seed: int, rated: Collection[str] = ()
) -> pd.DataFrame:
    """Give a `split` to the rows that have none: whole people go to training or to the test, never the `rated`."""
    if not 0 <= test_share <= 1:
        raise InputError(f"test_share must be from 0 to 1, not {test_share}.")
    split = manifest["split"].astype(object) if "split" in manifest else pd.Series(None, manifest.index, object)
    split = split.mask(split.isna() & manifest["distractor"], "gallery")
    free = _whole_videos(manifest[split.isna()])
    if len(free):
        count = max(2, round(test_share * free["identity"].nunique()))
        chosen = shuffled(free.loc[~free["name"].isin(rated), "identity"], seed, "test")[:count]
        test = free[free["identity"].isin(chosen)]
        split[free.index] = "train"
        split[test.index] = np.where(_in_gallery(test, protocol, seed), "gallery", "probe")
    return manifest.assign(split=split)


def hold_out(
    manifest: pd.DataFrame, protocol: Protocol, *, people: int, share: float, seed: int, rated: Collection[str] = ()
) -> pd.DataFrame:
    """Take validation people, and `share` of everyone else's recordings, out of the training rows.

    At most a quarter of the training people validate. They get a gallery and probes as the test has: where
    its probes are all clips, their stills in probe outfits are dropped. Training distractors are dropped too.

    Under an enrolled protocol with no gallery, the training rows are the gallery as well. If nearly all its people
    are tested, none can be spared: their held-out recordings are then the validation probes.
    """
    if not 0 <= share < 1:
        raise InputError(f"The held-out share must be from 0 to under 1, not {share}.")
    manifest = manifest[~((manifest["split"] == "train") & manifest["distractor"])].copy()
    train = _whole_videos(manifest[manifest["split"] == "train"])
    total = train["identity"].nunique()
    tested = manifest.loc[manifest["split"] != "train", "identity"]
    able = (train.groupby("identity")["recording"].transform("nunique") > 1) & ~train["name"].isin(rated)
    candidates = train.loc[able & ~(protocol.enrolled & train["identity"].isin(tested)), "identity"]
    chosen = shuffled(candidates, seed, "validation")[: min(people, max(2, total // 4))]
    spared = len(chosen) >= 2 and total - len(chosen) >= 2
    if not spared and not (protocol.enrolled and train.loc[able, "identity"].nunique() >= 2):
        raise InputError(
            f"Training needs two people, and validation two more, each with two recordings, who are neither rated "
            f"nor tested. The training split has {total} people, and {len(chosen)} can validate."
        )
    validation = train[train["identity"].isin(chosen) & spared]
    sides = np.where(_in_gallery(validation, protocol, seed), "validation gallery", "validation probe")
    manifest.loc[validation.index, "split"] = sides

    rest = train.drop(validation.index)
    kept_back = []
    for _, recordings in rest.groupby("identity")["recording"]:
        order = shuffled(recordings, seed, "held-out")
        kept_back += order[: min(max(round(share * len(order)), not spared), len(order) - 1)]
    manifest.loc[rest.index[rest["recording"].isin(kept_back)], "split"] = "held-out" if spared else "validation probe"

    copies = {} if spared else {"validation gallery": manifest[manifest["split"] == "train"]}
    if protocol.enrolled and not (manifest["split"] == "gallery").any():
        copies["gallery"] = manifest.loc[train.index]
    if copies:
        manifest = pd.concat([manifest, *(rows.assign(split=name) for name, rows in copies.items())], ignore_index=True)

    still, probing = manifest["recording"] == manifest["id"], manifest["split"] == "validation probe"
    if not still[manifest["split"] == "probe"].any() and not still[probing].all():
        manifest = manifest[~(still & probing)]
    return manifest.assign(split=pd.Categorical(manifest["split"], SPLITS))


def _whole_videos(rows: pd.DataFrame) -> pd.DataFrame:
    """For drawing, a person's parts of one video are one recording: on two sides, they would be near-copies."""
    if "path" not in rows or not (video := is_video(rows["path"])).any():
        return rows
    first = rows[video].groupby(["identity", "path"])["recording"].transform("min")
    joined = first.groupby(rows.loc[video, "recording"]).min()
    return rows.assign(recording=rows["recording"].map(joined).fillna(rows["recording"]))


def _in_gallery(rows: pd.DataFrame, protocol: Protocol, seed: int) -> np.ndarray:
    """Which rows enrol their person: one outfit or session where they have several, else half their recordings."""
    # A template that mixed cameras could not honour a camera rule.
    apart = ["outfit", *(protocol.exclude if protocol.gallery == "person" else []), "session"]
    apart = [column for column in apart if column in rows and column not in protocol.require]
    enrolled: list[str] = []
    for person, own in rows.groupby("identity"):
        column = next((column for column in apart if own[column].nunique() > 1), None)
        if column:
            values = own[column].dropna().astype(str)
            enrolled += list(own.loc[values.index[values == shuffled(values, seed, person)[0]], "recording"])
        else:
            order = shuffled(own["recording"], seed, "gallery")
            enrolled += order[: (len(order) + 1) // 2]
    return rows["recording"].isin(enrolled).to_numpy()


def split_people(people: Iterable[str], shares: dict[str, float], *, seed: int) -> pd.Series:
    """Each person's group: at least three people for each of `shares`, and "train" for the rest."""
    order = shuffled(people, seed, "people")
    groups = [name for name, share in shares.items() for _ in range(max(3, round(share * len(order))))]
    if len(order) < len(groups) + 2:
        raise InputError(f"{len(order)} people are too few to split: it takes {len(groups) + 2}.")
    return pd.Series(groups + ["train"] * (len(order) - len(groups)), index=order).sort_index()
