"""Checks on a split manifest, made before any training."""

from collections.abc import Iterable
from itertools import combinations

import pandas as pd

from bodylib.data.cards import Protocol
from bodylib.data.contents import examined, nearest
from bodylib.data.omissions import without
from bodylib.errors import InputError, listing
from bodylib.metrics.spelling import check_spelling

Count = tuple[str, int | None, str]  # a check, what it found, and its outcome
TEST = ["gallery", "probe"]


def check_data(
    manifest: pd.DataFrame,
    protocol: Protocol,
    rated: pd.DataFrame | None = None,
    *,
    tested: bool = True,
    opened: bool = True,
) -> pd.DataFrame:
    """The second result of `rows_and_checks`."""
    return rows_and_checks(manifest, protocol, rated, tested=tested, opened=opened)[1]


def rows_and_checks(
    manifest: pd.DataFrame,
    protocol: Protocol,
    rated: pd.DataFrame | None = None,
    *,
    others: Iterable[tuple[Protocol, pd.DataFrame]] = (),
    tested: bool = True,
    opened: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The manifest less the copies that would flatter validation, and rows of check, found and outcome.

    Raises one error that lists every fault, if there is any. `others` are further protocols, with their test rows.
    Data that is not to be `tested` may lack a gallery and probes. Files that are not `opened` go by their names.
    """
    rated, others = manifest[:0] if rated is None else rated, list(others)
    tables = [manifest, rated.assign(split="rated"), *(rows for _, rows in others)]
    rows = pd.concat([table.assign(**{"#table": at}) for at, table in enumerate(tables)], ignore_index=True)
    rows = rows[rows["split"] != "unused"]
    if "clip" in rows:  # a person's clip is one recording, whichever manifests list its frames
        rows["recording"] = rows["recording"].mask(
            rows["clip"].notna(), rows["identity"] + "/" + rows["clip"].astype(str)
        )
    unopened = {"#problem": "", "#content": rows["id"], "#sketch": None, "#take": None}
    rows = examined(rows) if opened else rows.assign(**unopened)
    own = rows[rows["#table"] == 0]
    seen = rows[~rows["split"].isin(TEST)]
    # Rendered people cannot be real ones, whatever they are called.
    same_world = manifest.attrs["card"]["synthetic"] == rated.attrs["card"]["synthetic"]
    rated_names = rated["name"] if same_world else rated["name"][:0]

    copies = _validation_copies(seen, protocol)
    repeats = rows.duplicated(["#table", "id", "split"]) & (rows["split"] != "rated")
    faults = {
        "Missing or unreadable files": _where(rows[rows["#problem"] != ""], "#problem"),
        "Rows that repeat an earlier row's picture": _where(rows[repeats]),
    }
    tests = [(protocol, own), *((other, rows[rows["#table"] == at]) for at, (other, _) in enumerate(others, 2))]
    for rules, test in tests:
        for check, found in _leaks(test, seen, rules, rated_names, tested=tested).items():
            faults[check] = faults.get(check, []) + found
    _refuse(faults)
    for rules, test in tests:
        _check_mates(*_sides(test, rules), rules, rated_names, tested=tested)
    validating = own[own["split"].isin(["validation gallery", "validation probe"])]
    if len(copies) and not (validating.drop(copies)["split"] == "validation probe").any():
        listed = listing(_where(own.loc[copies]), separator="; ")
        raise InputError(f"Every validation probe copies a gallery or training picture. Remove the copies: {listed}.")

    counts: list[Count] = [(check, 0, "passed") for check in faults]
    if len(validating):
        counts.append(("Validation pictures that are copies", len(copies), "left out" if len(copies) else "passed"))
    if opened:
        counts += _near_copies(own.drop(copies), seen.drop(copies), protocol)
    labels = ["outfit", "day", "session"] if "day" in own else ["outfit", "session"]
    counts += [_same_label(*_sides(own, protocol), column, protocol) for column in labels]
    copied = pd.Series(pd.RangeIndex(len(manifest)).isin(copies), manifest.index)
    kept = without(manifest, copied, "Validation pictures that are copies of gallery or training pictures")
    return kept, pd.DataFrame(counts, columns=["check", "found", "outcome"]).astype({"found": "Int64"})


def _sides(rows: pd.DataFrame, protocol: Protocol) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The probes, and the rows that enrol."""
    gallery = rows[rows["split"] == "gallery"]
    if protocol.enrolled and gallery.empty:
        gallery = rows[rows["split"] == "train"]
    return rows[rows["split"] == "probe"], gallery


def _leaks(
    rows: pd.DataFrame, seen: pd.DataFrame, protocol: Protocol, rated_names: pd.Series, *, tested: bool
) -> dict[str, list[str]]:
    """What each check finds in one protocol's test. `seen` are the training, validation and rated rows."""
    probes, gallery = rows[rows["split"] == "probe"], rows[rows["split"] == "gallery"]
    sides = dict(zip(["probe", "gallery"], _sides(rows, protocol), strict=True))
    train = seen[seen["split"] != "rated"]
    test = probes if protocol.enrolled else pd.concat([gallery, probes])  # an enrolled gallery may be trained on
    unseen = _unseen(probes, gallery, protocol)
    also_rated = unseen["name"][unseen["name"].str.casefold().isin(rated_names.str.casefold())]
    faults = {
        "Empty test splits": sorted(name for name, side in sides.items() if tested and side.empty),
        "Test people in the training set": sorted(set(unseen["identity"]) & set(train["identity"])),
        "Test people in the rated set": sorted(set(also_rated)),
        "Test pictures in the training or rated set": _where(_among(test, seen, "#content")),
        "Test recordings in the training set": sorted(set(test["recording"]) & set(train["recording"])),
        "Probe pictures in the gallery": _where(_shared(probes, gallery, ["#content"], protocol)),
        "Probe recordings in the gallery": sorted(set(_shared(probes, gallery, ["recording"], protocol)["recording"])),
    }
    if rows["#take"].notna().any():
        trained_on, in_gallery = _among(test, seen, "#take"), _shared(probes, gallery, ["#take"], protocol)
        faults["Test video that overlaps or adjoins its person's training or rated video"] = _where(trained_on)
        faults["Probe video that overlaps or adjoins its person's gallery video"] = _where(in_gallery)
    return faults


def _unseen(probes: pd.DataFrame, gallery: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    """A row for each person who must be new to the model."""
    test = pd.concat([gallery, probes])
    return test[~test["distractor"] & (not protocol.enrolled)].drop_duplicates("identity")


def _check_mates(
    probes: pd.DataFrame, gallery: pd.DataFrame, protocol: Protocol, rated_names: pd.Series, *, tested: bool
) -> None:
    check_spelling("identity", {"the test": _unseen(probes, gallery, protocol)["name"], "the rated set": rated_names})
    sought, known = (side.loc[~side["distractor"], "identity"] for side in (probes, gallery))
    check_spelling("identity", {"the probes": sought, "the gallery": known})
    if tested and not sought.isin(known).any():
        raise InputError(
            f"No probe has a mate under protocol {protocol.name}: the probes show people like "
            f"{probes['identity'].iloc[0]!r}, and the gallery like {gallery['identity'].iloc[0]!r}. "
            "Give each person one name in both, and set same_people to yes if the two are in separate manifests."
        )


def _validation_copies(seen: pd.DataFrame, protocol: Protocol) -> pd.Index:
    """Validation is drawn from the training people, among whom copies are allowed. Its own must go."""
    probes, gallery = (seen[seen["split"] == f"validation {side}"] for side in ("probe", "gallery"))
    taught = seen.drop([*probes.index, *gallery.index])
    validation = probes if protocol.enrolled else pd.concat([gallery, probes])
    copies = seen.index[:0]
    for column in ("#content", "#take"):
        copies = copies.union(_among(validation, taught, column).index)
        copies = copies.union(_shared(probes, gallery, [column], protocol).index)
    return copies


def _refuse(faults: dict[str, list[str]]) -> None:
    lines, said = "\n  ", ["The data is not fit to train or test on."]
    for check, found in faults.items():
        if found := list(dict.fromkeys(found)):
            said.append(f"{check} ({len(found):,}):{lines}{listing(found, most=200, separator=lines)}")
    if any(faults.values()):
        raise InputError("\n".join(said))


def _where(rows: pd.DataFrame, what: str = "id") -> list[str]:
    return [f"{source}, row {line}: {text}" for source, line, text in rows[["source", "line", what]].to_numpy()]


def _among(rows: pd.DataFrame, others: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows[rows[column].isin(others[column].dropna())]


def _shared(probes: pd.DataFrame, gallery: pd.DataFrame, columns: list[str], protocol: Protocol) -> pd.DataFrame:
    """The probe rows that agree in `columns` with a gallery row which the protocol does not ignore."""
    probes = _among(probes, gallery, columns[0])
    if probes.empty:
        return probes

    def agreeing(*others: str) -> pd.Series:
        keys = list(dict.fromkeys([*columns, *others]))
        return probes[keys].join(gallery.groupby(keys, sort=False).size().rename("#"), on=keys)["#"].fillna(0)

    # Pairs are counted and never listed. Those that share no `exclude` column come by inclusion and exclusion.
    subsets = [some for size in range(len(protocol.exclude) + 1) for some in combinations(protocol.exclude, size)]
    own = sum((-1) ** len(some) * agreeing("identity", *protocol.require, *some) for some in subsets)
    return probes[agreeing() - agreeing("identity") + own > 0]


def _near_copies(rows: pd.DataFrame, seen: pd.DataFrame, protocol: Protocol) -> list[Count]:
    """Counted and not refused, as two frames of someone who stands still are as alike as a JPEG saved twice."""
    counts: list[Count] = []
    for prefix, name in {"validation ": "Validation probe", "": "Probe"}.items():
        probes, gallery = (rows[rows["split"] == prefix + side] for side in ("probe", "gallery"))
        if len(probes):
            in_gallery = _shared(
                probes.assign(**{"#content": nearest(probes, gallery)}), gallery, ["#content"], protocol
            )
            trained_on = nearest(probes, seen.drop([*probes.index, *gallery.index], errors="ignore")).dropna()
            found = probes.loc[in_gallery.index.union(trained_on.index)]
            outcome = (
                f"of {len(probes):,}, so scores may be too high; see {listing(_where(found), most=3, separator='; ')}"
            )
            check = f"{name} pictures that nearly copy a gallery or training picture"
            counts.append((check, len(found), outcome if len(found) else "passed"))
    return counts


def _same_label(probes: pd.DataFrame, gallery: pd.DataFrame, column: str, protocol: Protocol) -> Count:
    """Allowed, since most benchmarks do it, but such probes can be matched by other things than their bodies."""
    check = f"Probes in their gallery's {column}"
    cue = "clothes" if column == "outfit" else "light and background"
    if column not in probes or probes[column].isna().all():
        return check, None, f"{column}s are not labelled, so {cue} may explain the scores"
    unit = "id" if protocol.probe == "image" else "recording"
    found = _shared(probes, gallery, ["identity", column], protocol)[unit].nunique()
    said = [f"of {probes[unit].nunique():,} probes; {cue} may explain their scores"] if found else []
    if unknown := pd.concat([probes, gallery[~gallery["distractor"]]])[column].isna().sum():
        said.append(f"but {unknown:,} pictures have no {column} label")
    return check, found, ", ".join(said) or "passed"
