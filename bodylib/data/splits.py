"""Seeded splits. Draws hash names, so the order of the rows never changes them."""

import hashlib
from collections.abc import Collection, Iterable

import pandas as pd

from bodylib.data.cards import Protocol, typed_like
from bodylib.data.frames import fewer_recordings
from bodylib.data.omissions import without
from bodylib.errors import InputError
from bodylib.video.decoding import is_video

SPLITS = ["train", "held-out", "validation gallery", "validation probe", "gallery", "probe"]


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """The distinct names, in an order that depends on the seed alone."""
    return sorted(set(names), key=lambda name: hashlib.sha256(f"{seed}{name}".encode()).digest())


def assign_splits(
    manifest: pd.DataFrame, protocol: Protocol, *, test_share: float, seed: int, rated: Collection[str] = ()
) -> pd.DataFrame:
    """Give a `split` to the rows that have none: whole people go to training or to the test, never the `rated`.

    A row that could only share an outfit, day or session with the other side is "unused": `Protocol.select` drops it.
    """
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
        split[test.index] = _sides(test, protocol, seed)
    return manifest.assign(split=split)


def hold_out(
    manifest: pd.DataFrame,
    protocol: Protocol,
    *,
    people: int,
    share: float,
    seed: int,
    rated: Collection[str] = (),
    pictures: int = 0,
) -> pd.DataFrame:
    """Take validation people, and `share` of everyone else's recordings, out of the training rows.

    At most a quarter of the training people validate. They get a gallery and probes as the test has: where
    its probes are all clips, their stills in probe outfits are dropped. Training distractors are dropped too.
    Validation keeps about so many `pictures` or videos, drawn evenly from its people; 0 means all.

    Under an enrolled protocol with no gallery, the training rows are the gallery as well. If nearly all its people
    are tested, none can be spared: their held-out recordings are then the validation probes.
    """
    if not 0 <= share < 1:
        raise InputError(f"The held-out share must be from 0 to under 1, not {share}.")
    manifest = without(manifest, (manifest["split"] == "train") & manifest["distractor"], "Training distractors").copy()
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
    named = _named_sides(validation, protocol)
    sides = _sides(validation, protocol, seed) if named is None else named
    manifest.loc[validation.index, "split"] = "validation " + sides
    unused = manifest["split"] == "validation unused"
    reason = "would share a label between gallery and probes" if named is None else f"{protocol.name} does not use"
    manifest = without(manifest, unused, f"Validation rows that {reason}")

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
        manifest = without(manifest, still & probing, "Validation probes that are stills, as the test's are all clips")
    validating = manifest["split"].isin(["validation gallery", "validation probe"])
    kept = fewer_recordings(manifest[validating], pictures, by=["identity", "split"], least=2, seed=seed)
    manifest = without(manifest, validating & ~manifest.index.isin(kept.index), f"Validation rows past {pictures:,}")
    return manifest.assign(split=pd.Categorical(manifest["split"], SPLITS))


def _whole_videos(rows: pd.DataFrame) -> pd.DataFrame:
    """For drawing, a person's parts of one video are one recording: on two sides, they would be near-copies."""
    if "path" not in rows or not (video := is_video(rows["path"])).any():
        return rows
    first = rows[video].groupby(["identity", "path"])["recording"].transform("min")
    joined = first.groupby(rows.loc[video, "recording"]).min()
    return rows.assign(recording=rows["recording"].map(joined).fillna(rows["recording"]))


def _named_sides(rows: pd.DataFrame, protocol: Protocol) -> pd.Series | None:
    """Each row's side as the protocol's `rows` name it, if they part the recordings and give everyone both sides."""
    named = {"gallery": pd.Series(True, rows.index), "probe": pd.Series(True, rows.index)}
    for side in named:
        for column, values in protocol.rows.get(side, {}).items():
            named[side] &= rows[column].isin(typed_like(rows[column], values))
    gallery, probes = rows[named["gallery"]], rows[named["probe"]]
    complete = all(rows["identity"].isin(side["identity"]).all() for side in (gallery, probes))
    if not complete or gallery["recording"].isin(probes["recording"]).any():
        return None
    return pd.Series("unused", rows.index).mask(named["gallery"], "gallery").mask(named["probe"], "probe")


def _sides(rows: pd.DataFrame, protocol: Protocol, seed: int) -> pd.Series:
    """Each row's side: gallery, probe or unused.

    A person enrols with one outfit, day or session where they have several, and else with half their recordings.
    """
    # A template that mixed cameras could not honour a camera rule.
    apart = ["outfit", *(protocol.exclude if protocol.gallery == "person" else []), "day", "session", "subfolder"]
    apart = [column for column in dict.fromkeys(apart) if column in rows and column not in protocol.require]
    sides: dict[str, str] = {}
    for person, own in rows.groupby("identity"):
        varied = [column for column in apart if own[column].nunique() > 1]
        if varied:
            values = own[varied[0]].dropna().astype(str)
            enrolled = list(own.loc[values.index[values == shuffled(values, seed, person)[0]], "recording"])
        else:
            order = shuffled(own["recording"], seed, "gallery")
            enrolled = order[: (len(order) + 1) // 2]
        enrols = own["recording"].isin(enrolled)
        gallery, probes = own[enrols], own[~enrols]
        for column in varied[1:]:
            gallery, probes = _parted(gallery, probes, column, seed, person)
        sides |= dict.fromkeys(gallery["recording"], "gallery") | dict.fromkeys(probes["recording"], "probe")
    return rows["recording"].map(sides).fillna("unused").astype(str)


def _parted(gallery: pd.DataFrame, probes: pd.DataFrame, column: str, *seed: object) -> tuple[pd.DataFrame, ...]:
    """The two sides, less recordings until they share no value of `column`; or as they are, if one would be empty."""

    def lacking(side: pd.DataFrame, values: list[str]) -> pd.DataFrame:
        return side[~side["recording"].isin(side.loc[side[column].astype(str).isin(values), "recording"])]

    shared = shuffled(set(gallery[column].dropna().astype(str)) & set(probes[column].astype(str)), *seed, column)
    if not shared:
        return gallery, probes
    # The gallery keeps all the shared values if the probes have others, and else half of them.
    for kept in (len(shared), len(shared) // 2):
        sides = lacking(gallery, shared[kept:]), lacking(probes, shared[:kept])
        if all(map(len, sides)):
            return sides
    return gallery, probes


def split_people(people: Iterable[str], shares: dict[str, float], *, seed: int) -> pd.Series:
    """Each person's group: at least three people for each of `shares`, and "train" for the rest."""
    order = shuffled(people, seed, "people")
    groups = [name for name, share in shares.items() for _ in range(max(3, round(share * len(order))))]
    if len(order) < len(groups) + 2:
        raise InputError(f"{len(order)} people are too few to split: it takes {len(groups) + 2}.")
    return pd.Series(groups + ["train"] * (len(order) - len(groups)), index=order).sort_index()
