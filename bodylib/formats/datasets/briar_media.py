"""BRIAR: whole-body videos and stills, labelled by their folders and split by outfit or by sigsets."""

import re
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bodylib.data.conditions import CLOSE, conditions
from bodylib.data.splits import shuffled
from bodylib.errors import InputError, listing
from bodylib.formats.datasets.tree import PICTURES, LayoutError, files, left_out, other_files
from bodylib.formats.xml import read_xml
from bodylib.video.decoding import VIDEOS, frames_of, is_video

COLUMNS = ["path", "identity", "split", "release", "outfit", "distance_m", "platform", "condition", "role"]
RELEASE = r".*/(B[RT]S\d+(?:\.\d+)?)"
UNENROLLED = 0.2


def briar(
    root: Path,
    *,
    releases: str = "",
    gallery_sigset: str = "",
    probe_sigset: str = "",
    gallery_outfit: str = "set2",
    seed: int = 0,
) -> pd.DataFrame:
    """BRS trains, and the test is the sigsets' or is drawn from BTS. `releases` to keep are as in "BGC1,BRS2"."""
    if bool(gallery_sigset) != bool(probe_sigset):
        raise InputError("Give both gallery_sigset and probe_sigset, or neither.")
    if gallery_outfit not in ("set1", "set2"):
        raise InputError(f"gallery_outfit is set1 or set2, not {gallery_outfit!r}.")
    media, faces = _media(root)
    if wanted := set(re.findall(r"[^,\s]+", releases.upper())):
        if unknown := sorted(wanted - (held := {*media["release"], *media["collection"].dropna()})):
            raise InputError(f"{root} has no release {listing(unknown)}. It has: {listing(sorted(held), most=50)}.")
        media = media[media["release"].isin(wanted) | media["collection"].isin(wanted)]
    if not (copies := media[media["key"].duplicated(keep=False)].sort_values("key")).empty:
        raise InputError(f"{root} holds files twice, as in {listing(copies['path'], most=2)}. Scan one copy.")
    training = media["release"].str.startswith("BRS")
    if gallery_sigset:
        gallery, probes = (_listed(file, media, chosen=bool(wanted)) for file in (gallery_sigset, probe_sigset))
    else:
        gallery, probes = _drawn(media[~training], gallery_outfit, seed)
    table = pd.concat({"train": media[training], "gallery": gallery, "probe": probes}, names=["split"]).reset_index()
    table["condition"] = pd.Series(conditions(table), dtype=str)
    # Not the manifest's `distractor`, whose recordings stay apart: each of these is a known person, with one template.
    table["role"] = table["distractor"].map({True: "distractor", False: "subject"})
    unused = (~media["key"].isin(table["key"])).sum()
    passed = {"Face media": faces, "Media in neither the gallery nor the probes": unused}
    table.attrs["passed over"] = [f"{what}: {count:,}." for what, count in passed.items() if count]
    return table[COLUMNS].join(table.reindex(columns=["boxes", "start", "stop", "unit"]).dropna(axis=1, how="all"))


def _cut(path: str) -> tuple[str, str]:
    """A path in capitals, cut before the person's folder. The rest is the file's key, or empty if there is none."""
    found = re.fullmatch(r"(.*/)(G\d{5}/.*)", "/" + path.upper().replace("\\", "/"))
    return (found[1], found[2]) if found else ("", "")


def _media(root: Path) -> tuple[pd.DataFrame, int]:
    """The whole-body media, and the number of the faces'."""
    passed: Counter[str] = Counter()
    found = [path for path, _, _ in files(root, {*PICTURES, *VIDEOS, ".xml"}, passed)]
    other_files(root, passed)
    sidecars = {path.lower(): path for path in found if path[-4:].lower() == ".xml"}
    table = pd.DataFrame([(path, *_cut(path)) for path in found], columns=["path", "above", "key"], dtype=str)
    table = table[~table["path"].isin(sidecars.values())]
    faces = table["key"].str.contains("/FACE/")
    table = table[~faces]
    above, key, stems = table["above"].str, table["key"].str, table["path"].str.lower().str.rsplit(".", n=1).str[0]
    uav = key.contains("UAV.*/")
    table = table.assign(
        identity=key[:6],
        release=above.extract(RELEASE)[0],
        collection=above.extract(r".*/(BGC\d+(?:\.\d+)?)")[0],
        outfit=key.extract(r"_(SET\d)_[^/]*$")[0].str.lower(),
        distance_m=key.extract(r"/(\d+)M/")[0].astype(float),
        platform=uav.map({True: "uav", False: "ground"}),
        condition=(key.contains("/CONTROLLED/|/CLOSE_RANGE/") & ~uav).map({True: CLOSE}),
        distractor=above.contains(r"/BTS\d.*/DISTRACTORS/"),
        boxes=[sidecars.get(f"{s}_wb_face_tracks.xml", sidecars.get(f"{s}_wb_face_detections.xml")) for s in stems],
    )
    if not (labelled := table["release"].notna() & table["outfit"].notna()).any():
        raise LayoutError(f"{root} has no whole-body media in a person's folder of a BRS or BTS release.")
    left_out("as their paths name no release, person or outfit", list(table.loc[~labelled, "path"]))
    return table[labelled], faces.sum()


def _drawn(media: pd.DataFrame, outfit: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Controlled media in one outfit enrol, and field videos in the other probe."""
    # A distractor of one release may be a subject of the next.
    distractor = ~media["identity"].isin(media.loc[~media["distractor"], "identity"])
    media, dressed = media.assign(distractor=distractor), media["outfit"] == outfit
    probes = media[media["key"].str.contains("/FIELD/") & is_video(media["path"]) & ~dressed & ~distractor]
    people = shuffled(probes["identity"], seed, "unenrolled")
    unenrolled = media["identity"].isin(people[: round(UNENROLLED * len(people))])
    enrolled = media["key"].str.contains("/CONTROLLED/") & ~unenrolled
    # A distractor who was filmed only in the other outfit serves as well.
    other = distractor & ~media["identity"].isin(media.loc[enrolled & dressed, "identity"])
    return media[enrolled & (dressed | other)], probes


def _listed(file: str, media: pd.DataFrame, *, chosen: bool) -> pd.DataFrame:
    """A sigset's members; if releases were `chosen`, those in them. Only the sigset says who is a mate."""
    rows, unfit, held = [], [], set(media["release"])
    for signature in read_xml(file).iterfind(".//{*}signature"):
        where = f"{file}, signature {signature.findtext('{*}name')}"
        people = {(person.text or "").strip().upper() for person in signature.iterfind(".//{*}subjectId")} - {""}
        for member in signature.iterfind(".//{*}sigmember"):
            tags = "filePath", "modality", "start", "stop", "unit"
            path, modality, *part = (member.findtext(".//{*}" + tag, "").strip() for tag in tags)
            above, key = _cut(path)
            if not (people and key):
                raise InputError(f"{where}: it needs a subjectId, and each filePath needs a person's folder.")
            if chosen and not held.issuperset(re.findall(RELEASE, above)):
                continue
            if "/FACE/" in key or modality.lower() == "face" or len(people) > 1:
                unfit.append(path)
            else:
                rows.append((key, *people, *_part(*part, where=where)))
    if missing := sorted({str(row[0]) for row in rows} - set(media["key"])):
        raise InputError(f"{file} lists files that are not here: {listing(missing)}. Set releases to those you hold.")
    if not rows:
        raise InputError(f"{file} is not a sigset, or lists no whole-body media of one person in these releases.")
    left_out(f"as {Path(file).name} lists them for faces or for several people", unfit)
    members = pd.DataFrame(rows, columns=["key", "identity", "start", "stop", "unit"]).drop_duplicates()
    return _clamped(members.merge(media.drop(columns="identity"), on="key"), file).assign(distractor=False)


def _clamped(members: pd.DataFrame, file: str) -> pd.DataFrame:
    """As in ORNL's reader, a span that is empty or lies past the end becomes the last frame before its stop."""
    members, clamped = members.astype({"unit": object}), []
    for row in members[members["unit"].notna() & is_video(members["path"])].sort_values("path").itertuples():
        with suppress(InputError):  # a video that cannot be read is reported with the others, by the checks
            frames_of(row.path)
            try:
                frames_of(row.path, start=row.start, stop=row.stop, unit=row.unit)
            except InputError:
                last = 0 if row.stop <= 0 else frames_of(row.path, stop=row.stop, unit=row.unit)[-1]
                members.loc[row.Index, ["start", "stop", "unit"]] = last, last + 1, "frames"
                clamped.append(Path(row.path).name)
    if clamped:
        said = f"{len(clamped):,} spans are empty or past the end, and give one frame: {listing(clamped, most=5)}"
        warnings.warn(f"{Path(file).name}: {said}.", stacklevel=5)
    repeats = members.duplicated(["key", "identity", "start", "stop", "unit"])
    left_out("as clamping made them repeat another span", list(members.loc[repeats, "key"]))
    return members[~repeats]


def _part(start: str, stop: str, unit: str, *, where: str) -> tuple[float, float, str | None]:
    try:
        first, last = (float("nan" if end in ("", "NA") else end) for end in (start, stop))
        units = {"frame": "frames", "second": "seconds"}
        return first, last, None if {start, stop} <= {"", "NA"} else units[unit.lower().removesuffix("s")]
    except KeyError, ValueError:
        raise InputError(f"{where}: {start!r} to {stop!r} {unit!r} is not a span of frames or seconds.") from None
