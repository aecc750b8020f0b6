"""Videos and whole scenes become crops of one person, so that everything later sees only pictures."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from bodylib.cache.store import stage
from bodylib.data.columns import BOX
from bodylib.data.crops import boxes, digests
from bodylib.data.frames import every_nth_frame, spread_frames
from bodylib.errors import InputError, listing
from bodylib.metrics.columns import flag
from bodylib.training.hardware import choose_hardware
from bodylib.training.launcher import on_team
from bodylib.video.cropping import cropped, sightings, write_blank
from bodylib.video.decoding import frames_of, is_video
from bodylib.video.scenes import whole_scenes
from bodylib.video.sidecars import from_zero, in_pixels, read_sidecar
from bodylib.video.tracks import follow

OUTCOMES = ["crops", "boxes", "detected", "nobody", "unclear"]


def to_pictures(manifest: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """The first result of `pictures_and_account`."""
    return pictures_and_account(manifest, **options)[0]


def pictures_and_account(
    manifest: pd.DataFrame,
    *,
    frames: int = 5,
    step: int = 6,
    detector: str = "facebook/detr-resnet-50",
    detect: str = "videos",
    size: int = 480,
    confidence: float = 0.9,
    seed: int = 0,
    device: str = "auto",
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The manifest with a row for each crop that is used, and an account of each recording that needed cropping.

    Training recordings give `frames` frames and the others every `step`th. One with no clear person is dropped from
    training, and is otherwise one `failed` row. The account has source, line, recording, split, asked, kept, outcome;
    its `attrs["passed over"]` counts the sidecars' boxes that were ignored.
    """
    if detect not in ("videos", "scenes", "all", "none") or min(frames, step) < 1:
        raise InputError("detect must be videos, scenes, all or none, and frames and step at least 1.")
    given = manifest.reset_index(drop=True)
    rows = given.reindex(columns=["path", "id", "recording", "source", "line", "split", "frame", "boxes", "boxes_from"])
    rows[["start", "stop", "unit"]] = given.reindex(columns=["start", "stop", "unit"])
    rows[BOX], rows["video"] = boxes(given), is_video(given["path"])
    rows["boxes"] = rows["boxes"].where(rows["x"].isna())
    searched = (rows["video"] & (detect != "none")) | (detect == "all")
    if detect == "scenes":
        searched |= whole_scenes(given)
    rows["how"] = np.select([rows["x"].notna() | rows["boxes"].notna(), searched], ["boxes", "detected"], "crops")
    work = rows["video"] | rows["boxes"].notna() | (rows["how"] == "detected")
    rows = rows[rows["recording"].isin(rows.loc[work, "recording"])]
    rows = rows.assign(split=rows["split"].astype(object).fillna("train"))
    rows["take"] = rows.groupby(["split", "recording"], sort=False).ngroup()
    account = rows.drop_duplicates("take")[["source", "line", "recording", "split"]]
    if rows.empty:
        return manifest, account.assign(asked=0, kept=0, outcome="")

    def sample(looks: pd.DataFrame) -> pd.DataFrame:
        training = looks["split"].isin(["train", "held-out"])
        by_take = looks.assign(recording=looks["take"])
        spread = spread_frames(by_take[training], count=frames, seed=seed)
        return looks[looks.index.isin(spread.index.union(every_nth_frame(by_take[~training], step=step).index))]

    ignored: dict[str, int] = {}

    @lru_cache(maxsize=8)
    def sidecars(path: str) -> pd.DataFrame:
        found = in_pixels(read_sidecar(path), path)
        ignored[path] = found.attrs["ignored"]
        return found

    plans, unclear, problems = [], set(), []
    for take, recording in tqdm(rows.groupby("take"), desc="Choosing frames", unit=" recordings", delay=2):
        try:
            looks, clear = _candidates(recording, sidecars, step)
            looks["wanted"] = looks.index.isin(sample(looks).index)
            # Training frames lie too far apart to show that they are of one person, so the detector sees those between.
            between = looks.index.isin(every_nth_frame(looks, step=step).index) & (looks["how"] == "detected")
            plans.append(looks[looks["wanted"] | between])
            unclear |= set() if clear else {take}
        except InputError as error:
            problems.append(f"{recording['source'].iloc[0]}, row {recording['line'].iloc[0]}: {error}")
    if problems:
        raise InputError(listing(problems, most=200, separator="\n"))
    asked = pd.concat(plans, ignore_index=True)
    files = asked[["path"]].drop_duplicates()
    asked["digest"] = asked["path"].map(dict(zip(files["path"], digests(files), strict=True)))

    searching = asked[asked["how"] == "detected"]
    chosen = [asked.drop(searching.index)]
    if len(searching):
        gaps = searching.sort_values("frame").groupby("shot")["frame"].diff().groupby(searching["shot"]).median()
        settings = {"name": detector, "size": size, "confidence": confidence}
        found = on_team(sightings, searching, hardware=choose_hardware(device), **settings)
        for shot, own in found.groupby("shot"):
            if (track := follow(own, spacing=np.fmax(step, gaps[shot]))) is None:
                unclear.add(own["take"].iloc[0])
            else:
                chosen.append(track[asked.columns])
    asked, kept = asked[asked["wanted"]], pd.concat(chosen, ignore_index=True)
    kept = cropped(kept[kept["wanted"] & ~kept["take"].isin(unclear)])
    kept = sample(kept.sort_values(["take", "frame"]))  # as later sampling counts from the first frame that is left

    takes = rows["take"][account.index]
    account["asked"], account["kept"] = (np.bincount(each["take"], minlength=len(takes)) for each in (asked, kept))
    how = rows["how"].map(OUTCOMES.index).groupby(rows["take"]).max().to_numpy()
    account["outcome"] = np.array(OUTCOMES)[np.select([takes.isin(unclear), account["kept"] == 0], [4, 3], how)]
    lost = account.index[(account["kept"] == 0) & ~account["split"].isin(["train", "held-out"])]
    if count := sum(ignored.values()):
        account.attrs["passed over"] = [f"Boxes in sidecars that are empty or marked to be ignored: {count:,}."]
    return _replaced(given, rows.index, kept, lost), account.reset_index(drop=True)


def _candidates(recording: pd.DataFrame, sidecars: Any, step: int) -> tuple[pd.DataFrame, bool]:
    """A row for each frame that could be used, and whether the sidecars leave no doubt about the person.

    `number` counts frames in a file and `frame` in the recording. A `shot` is one video row, or a clip's stills.
    """
    recording = recording.assign(row=recording.index, number=0)
    if recording["frame"].isna().any():
        recording["frame"] = range(len(recording))
    apart = [recording["row"].where(recording["video"]), recording["how"], recording["boxes"]]
    shots, clear, free = [], True, 0.0
    for _, shot in recording.groupby(apart, dropna=False, sort=False):
        first = shot.iloc[0]
        if first["video"]:
            numbers = frames_of(first["path"], start=first["start"], stop=first["stop"], unit=first["unit"])
            shot = shot.iloc[[0] * len(numbers)].assign(number=numbers, frame=numbers)
            shot["id"] = [f"{first['id']}#{number}" for number in numbers]
        if pd.notna(first["boxes"]):
            found = sidecars(first["boxes"])
            if first["video"]:
                found = from_zero(found, first["boxes"], count=len(frames_of(first["path"])), first=first["boxes_from"])
            elif len(shot) == found["frame"].nunique() == 1:
                found = found.assign(frame=first["frame"])
            found = shot.drop(columns=BOX).merge(found, on="frame")
            track = follow(found, spacing=found["frame"].drop_duplicates().sort_values().diff().median())
            clear &= track is not None
            shot = shot[:0] if track is None else track[shot.columns]
        frame = shot["frame"].astype(float)
        if recording["video"].any() and len(shot):  # shots are laid end to end, each on a frame that is sampled
            frame += (free or frame.min()) - frame.min()
            free = frame.min() + ((frame.max() - frame.min()) // step + 1) * step
        shots.append(shot.assign(shot=first["row"], frame=frame))
    return pd.concat(shots, ignore_index=True), clear


def _replaced(given: pd.DataFrame, old: pd.Index, kept: pd.DataFrame, lost: pd.Index) -> pd.DataFrame:
    """`given` with crops in the place of its `old` rows, and a blank for each of the `lost`."""
    table = given.drop(columns=["boxes", "boxes_from"], errors="ignore").assign(failed=flag(given, "failed"))
    crops = table.loc[kept["row"]].assign(**{column: kept[column].to_numpy() for column in ("path", "id", "frame")})
    blanks = table.loc[lost].assign(path=str(stage(write_blank) / "blank.png"), failed=True)
    new = pd.concat([crops, blanks]).drop(columns=[*BOX, "mask", "outline"], errors="ignore")
    result = pd.concat([table.drop(old), new]).sort_index(kind="stable").reset_index(drop=True)
    if "split" in result:  # someone whose training videos all failed still needs a class
        untaught = ~result["identity"].isin(result.loc[result["split"] == "train", "identity"])
        result["split"] = result["split"].mask(untaught & (result["split"] == "held-out"), "train")
    result = result.astype({"frame": float, **table.dtypes.drop([*BOX, "frame"], errors="ignore")})
    result.attrs = given.attrs
    return result
