"""Checks on a split manifest, made before any training."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.data.crops import boxes, cut_out, digests, each_row
from bodylib.errors import InputError, listing
from bodylib.video.decoding import frames_of, is_video


def check_data(
    manifest: pd.DataFrame,
    protocol: Protocol,
    rated: pd.DataFrame | None = None,
    *,
    tested: bool = True,
    opened: bool = True,
) -> pd.DataFrame:
    """Rows of check, found and outcome. Raises one error that lists every fault, if there is any.

    Data that is not to be `tested` may lack a gallery and probes. Files that are not `opened` go by their names.
    A table that has a `digest` column, from `digests`, is not hashed again.
    """
    rated = manifest[:0] if rated is None else rated
    # Rendered people cannot be real ones, whatever they are called.
    same_world = manifest.attrs["card"]["synthetic"] == rated.attrs["card"]["synthetic"]
    rows = _examined(manifest, rated) if opened else manifest.assign(digest=manifest["id"], problem="")
    manifest, rated = rows.iloc[: len(manifest)], rows.iloc[len(manifest) :]
    gallery, probes = manifest[manifest["split"] == "gallery"], manifest[manifest["split"] == "probe"]
    test = pd.concat([gallery, probes])
    train, seen = manifest.drop(test.index), rows.drop(test.index)
    enrolled = train if protocol.enrolled and gallery.empty else gallery
    unseen = test[~test["distractor"] & (not protocol.enrolled)].drop_duplicates("identity")
    also_rated = unseen["name"][unseen["name"].str.casefold().isin(rated["name"].str.casefold())]
    faults = {
        "Empty test splits": [
            name for name, side in {"gallery": enrolled, "probe": probes}.items() if tested and side.empty
        ],
        "Missing or unreadable files": _where(rows[rows["problem"] != ""], "problem"),
        "Rows that repeat an earlier row's picture": _where(manifest[manifest.duplicated(["id", "split"])]),
        "Test people in the training set": sorted(set(unseen["identity"]) & set(train["identity"])),
        "Test people in the rated set": sorted(set(also_rated)) if same_world else [],
        "Test pictures in the training or rated set": _where(test[test["digest"].isin(seen["digest"].dropna())]),
        "Test recordings in the training set": sorted(set(test["recording"]) & set(train["recording"])),
        "Probe pictures in the gallery": _where(_shared(probes, gallery, ["digest"], protocol)),
        "Probe recordings in the gallery": sorted(set(_shared(probes, gallery, ["recording"], protocol)["recording"])),
    }
    if opened and rows["#take"].notna().any():
        trained_on = test[test["#take"].isin(seen["#take"].dropna())]
        in_gallery = _shared(probes, gallery, ["#take"], protocol)
        faults["Test video that overlaps or adjoins its person's training or rated video"] = _where(trained_on)
        faults["Probe video that overlaps or adjoins its person's gallery video"] = _where(in_gallery)
    if any(faults.values()):
        lines = "\n  "
        raise InputError(
            "The data is not fit to train or test on.\n"
            + "\n".join(
                f"{check} ({len(found):,}):{lines}{listing(found, most=200, separator=lines)}"
                for check, found in faults.items()
                if found
            )
        )
    passed: list[tuple[str, int | None, str]] = [(check, len(found), "passed") for check, found in faults.items()]
    passed.append(("Probes in their gallery's outfit", *_same_outfit(probes, enrolled, protocol)))
    return pd.DataFrame(passed, columns=["check", "found", "outcome"]).astype({"found": "Int64"})


def _where(rows: pd.DataFrame, what: str = "id") -> list[str]:
    return [f"{source}, row {line}: {text}" for source, line, text in rows[["source", "line", what]].to_numpy()]


def _examined(*tables: pd.DataFrame) -> pd.DataFrame:
    """All rows, with `digest`, `problem`, and a `#take` shared by one person's parts of a video that run together."""
    rows = pd.concat([t if "digest" in t else t.assign(digest=digests(t)) for t in tables], ignore_index=True)
    found = pd.DataFrame(each_row(_opened, rows, "Checking"), columns=["problem", "first", "last"])
    video, file = found["first"] >= 0, rows["digest"].str[:32]
    parts = found.assign(own=rows[video].groupby([file[video], "name"]).ngroup())[video].sort_values(["own", "first"])
    reached = parts.groupby("own")["last"].cummax().groupby(parts["own"]).shift()
    digest = rows["digest"].where(video, file).where(file != "")
    rows["#take"] = (~(parts["first"] <= reached + 1)).cumsum()
    return rows.assign(digest=digest, problem=found["problem"])


def _opened(rows: pd.DataFrame) -> Iterator[tuple[str, int, int]]:
    """What is wrong with each row's files, and a video's first and last frame; else -1."""
    for row, box, video in zip(rows.itertuples(), boxes(rows), is_video(rows["path"]), strict=True):
        problems = [f"{f} is missing." for f in (row.mask, row.boxes) if isinstance(f, str) and not Path(f).is_file()]
        frames = [-1]
        try:
            if video:
                frames = list(frames_of(row.path, start=row.start, stop=row.stop, unit=row.unit)[[0, -1]])
            else:
                cut_out(row.path, box)
        except InputError as error:
            problems.insert(0, str(error))
        yield " ".join(problems), frames[0], frames[-1]


def _shared(probes: pd.DataFrame, gallery: pd.DataFrame, columns: list[str], protocol: Protocol) -> pd.DataFrame:
    """The probe rows that agree in `columns` with a gallery row which the protocol does not ignore."""
    probes = probes[probes[columns[0]].isin(gallery[columns[0]])]

    def agreeing(*others: str) -> pd.Series:
        keys = list(dict.fromkeys([*columns, *others]))
        return probes[keys].join(gallery.groupby(keys, sort=False).size().rename("#"), on=keys)["#"].fillna(0)

    # Pairs are counted and never listed. Those that share no `exclude` column come by inclusion and exclusion.
    subsets = [some for size in range(len(protocol.exclude) + 1) for some in combinations(protocol.exclude, size)]
    own = sum((-1) ** len(some) * agreeing("identity", *protocol.require, *some) for some in subsets)
    return probes[agreeing() - agreeing("identity") + own > 0]


def _same_outfit(probes: pd.DataFrame, gallery: pd.DataFrame, protocol: Protocol) -> tuple[int | None, str]:
    """Allowed, since most benchmarks do it, but such probes can be matched by their clothes."""
    if "outfit" not in probes or probes["outfit"].isna().all():
        return None, "outfits are not labelled, so clothes may explain the scores"
    unit = "id" if protocol.probe == "image" else "recording"
    found = _shared(probes, gallery, ["identity", "outfit"], protocol)[unit].nunique()
    if found:
        return found, f"of {probes[unit].nunique():,} probes; clothes may explain their scores"
    unknown = pd.concat([probes, gallery[~gallery["distractor"]]])["outfit"].isna().sum()
    return found, f"but {unknown:,} pictures have no outfit label" if unknown else "passed"
