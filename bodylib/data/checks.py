"""Checks on a split manifest, made before any training."""

import pandas as pd
from tqdm import tqdm

from bodylib.data.cards import Protocol
from bodylib.data.crops import boxes, cut_out, digests
from bodylib.errors import InputError, listing


def check_data(manifest: pd.DataFrame, protocol: Protocol, rated: pd.DataFrame) -> pd.DataFrame:
    """Rows of check, found and outcome. Raises one error that lists every fault, if there is any."""
    manifest, rated = manifest.assign(digest=digests(manifest)), rated.assign(digest=digests(rated))
    gallery, probes = manifest[manifest["split"] == "gallery"], manifest[manifest["split"] == "probe"]
    test = pd.concat([gallery, probes])
    train = manifest.drop(test.index)
    # Rendered people cannot be real ones, whatever they are called.
    same_world = manifest.attrs["card"]["synthetic"] == rated.attrs["card"]["synthetic"]
    unseen = test[~test["distractor"] & (not protocol.enrolled)]
    faults = {
        "Empty test splits": [name for name, rows in {"gallery": gallery, "probe": probes}.items() if rows.empty],
        "Missing or unreadable files": _unreadable(manifest) + _unreadable(rated),
        "Rows that repeat an earlier row's picture": _where(manifest[manifest.duplicated(["id", "split"])]),
        "Test people in the training set": sorted(set(unseen["identity"]) & set(train["identity"])),
        "Test people in the rated set": sorted(set(unseen["name"]) & set(rated["name"])) if same_world else [],
        "Test pictures in the training or rated set": _where(
            test[test["digest"].isin({*train["digest"], *rated["digest"]} - {""})]
        ),
        "Test recordings in the training set": sorted(set(test["recording"]) & set(train["recording"])),
        "Probe pictures in the gallery": _where(_shared(probes[probes["digest"] != ""], gallery, ["digest"], protocol)),
        "Probe recordings in the gallery": sorted(set(_shared(probes, gallery, ["recording"], protocol)["recording"])),
    }
    if any(faults.values()):
        lines = "\n  "
        raise InputError(
            "The data is not fit to train on.\n"
            + "\n".join(
                f"{check} ({len(found):,}):{lines}{listing(found, most=200, separator=lines)}"
                for check, found in faults.items()
                if found
            )
        )
    rows: list[tuple[str, int | None, str]] = [(check, len(found), "passed") for check, found in faults.items()]
    rows.append(("Probes in their gallery's outfit", *_same_outfit(probes, gallery, protocol)))
    return pd.DataFrame(rows, columns=["check", "found", "outcome"]).astype({"found": "Int64"})


def _where(rows: pd.DataFrame) -> list[str]:
    return [f"{row.source}, row {row.line}: {row.id}" for row in rows.itertuples()]


def _unreadable(rows: pd.DataFrame) -> list[str]:
    problems = []
    each = zip(rows["source"], rows["line"], rows["path"], boxes(rows), strict=True)
    for source, line, path, box in tqdm(each, total=len(rows), desc="Checking", unit=" pictures", delay=2):
        try:
            cut_out(path, box)
        except InputError as error:
            problems.append(f"{source}, row {line}: {error}")
    return problems


def _shared(probes: pd.DataFrame, gallery: pd.DataFrame, columns: list[str], protocol: Protocol) -> pd.DataFrame:
    """The probe rows that agree in `columns` with a gallery row which the protocol does not ignore."""
    compared = list(dict.fromkeys([*columns, "identity", *protocol.exclude, *protocol.require]))
    entries = gallery[compared].dropna(subset=columns).drop_duplicates().add_prefix("gallery ")
    pairs = probes.reset_index(names="probe row").merge(
        entries, left_on=columns, right_on=[f"gallery {column}" for column in columns]
    )
    ignored = pd.Series(False, pairs.index)
    for column in protocol.exclude:
        ignored |= pairs[column] == pairs[f"gallery {column}"]
    for column in protocol.require:
        ignored |= pairs[column] != pairs[f"gallery {column}"]
    ignored &= pairs["identity"] == pairs["gallery identity"]
    return probes.loc[pairs.loc[~ignored, "probe row"].unique()]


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
