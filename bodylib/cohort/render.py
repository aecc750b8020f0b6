"""The cohort and the grid, written as ordinary pictures, manifests and ratings."""

from collections.abc import Sequence
from functools import cache
from numbers import Integral
from pathlib import Path

import pandas as pd

from bodylib.cohort.bodies import draw_body
from bodylib.cohort.mannequin import load_mannequin
from bodylib.cohort.measure import measure
from bodylib.cohort.people import Key, render_people
from bodylib.cohort.plans import Shot, gallery_shots, grid_shots, probe_shots, rated_shots, train_shots
from bodylib.cohort.raters import draw_raters, simulate_ratings
from bodylib.cohort.realism import check_realism
from bodylib.cohort.words import true_words
from bodylib.errors import InputError
from bodylib.files import replacing

CARD = "dataset: cohort\nsynthetic: true\n"
PROTOCOLS = "protocols: {changed-clothes: {gallery: person, probe: clip}}\n"


def render_cohort(
    folder: str | Path,
    *,
    seed: int = 0,
    height: int = 128,
    rated_people: int = 455,
    rated_outfits: int = 6,
    rated_stills: int = 2,
    train_people: int = 200,
    train_stills: int = 2,
    train_clips: int = 1,
    train_frames: int = 5,
    test_people: int = 100,
    distractors: int = 20,
    unmated: int = 20,
    gallery_stills: int = 4,
    gallery_clips: int = 2,
    probe_clips: int = 1,
    test_frames: int = 5,
    realism: Sequence[str] = (),
    workers: int | None = None,
) -> None:
    """Write `rated.csv`, `ratings.csv`, `raters.csv`, `identity.csv` and `measurements.csv`, with their pictures.

    Pictures are `height` x `height` / 2. Stills and clips are counted an outfit, and `probe_clips` a condition.
    `test_people` have a gallery and probes, `distractors` only a gallery, and the `unmated` only probes.
    A group of 0 people writes no files. The pixels do not depend on `workers`, or on the number of other people.
    `realism` is any of the names in `REALISM`. They change pictures and masks, and nothing else.
    """
    _check(**locals())
    folder = Path(folder)

    def keys(group: str, people: int) -> list[Key]:
        return [(seed, group, number) for number in range(people)]

    plans: dict[Key, list[Shot]] = {}
    for key in keys("rated", rated_people):
        plans[key] = rated_shots(key, outfits=rated_outfits, stills=rated_stills)
    for key in keys("train", train_people):
        plans[key] = train_shots(key, stills=train_stills, clips=train_clips, frames=train_frames)
    for key in keys("test", test_people) + keys("distractor", distractors):
        plans[key] = gallery_shots(
            key, stills=gallery_stills, clips=gallery_clips, frames=test_frames, distractor=key[1] == "distractor"
        )
        if not plans[key]:
            raise InputError("The gallery is empty: raise gallery_stills or gallery_clips.")
    for key in keys("test", test_people) + keys("unmated", unmated):
        if not probe_clips:
            raise InputError("Test and unmated people need probes: raise probe_clips.")
        plans[key] = plans.get(key, []) + probe_shots(key, clips=probe_clips, frames=test_frames)
    if not plans:
        raise InputError("There is nobody to render: every group has 0 people.")
    if empty := next((key[1] for key, shots in plans.items() if not shots), None):
        raise InputError(f"The {empty} people would have no pictures: raise {empty}_stills.")

    manifest, measurements = render_people(folder, plans, height=height, workers=workers, realism=tuple(realism))
    _write(measurements.reset_index(), folder / "measurements.csv")
    rated = manifest.identity.str.startswith("rated-")
    if rated.any():
        raters, truth = draw_raters(seed), true_words(measurements.iloc[:rated_people], _reference_people())
        _write(raters, folder / "raters.csv")
        _write(simulate_ratings(truth, raters, seed=seed), folder / "ratings.csv")
        _write(manifest[rated].drop(columns="split", errors="ignore"), folder / "rated.csv", card=CARD)
    if not rated.all():
        columns = dict.fromkeys(["path", "identity", "split", *manifest.columns])
        _write(manifest.loc[~rated, list(columns)], folder / "identity.csv", card=CARD + PROTOCOLS)


def render_grid(
    folder: str | Path,
    *,
    seed: int = 0,
    height: int = 128,
    people: int = 50,
    outfits: int = 8,
    poses: int = 250,
    workers: int | None = None,
) -> None:
    """Write `grid.csv` and its pictures: as in SOMAset, everyone wears every garment in every pose."""
    _check(**locals())
    shots = grid_shots(seed, outfits=outfits, poses=poses)
    plans = {(seed, "grid", number): shots for number in range(people)}
    manifest, _ = render_people(Path(folder), plans, height=height, workers=workers)
    columns = ["path", "identity", "outfit", "garment", "pose", "view", "mask", "sex", "build"]
    _write(manifest[columns], Path(folder) / "grid.csv", card=CARD)


def _check(*, folder: str | Path, workers: int | None, realism: Sequence[str] = (), **counts: int) -> None:
    check_realism(realism)
    least = dict.fromkeys(["rated_outfits", "train_frames", "test_frames", "people", "outfits", "poses", "workers"], 1)
    least["height"] = 32
    for name, value in (counts | {"workers": 1 if workers is None else workers}).items():
        if isinstance(value, bool) or not isinstance(value, Integral) or value < least.get(name, 0):
            raise InputError(f"{name} must be a whole number of at least {least.get(name, 0)}, not {value!r}.")
    if counts["height"] % 2:
        raise InputError(f"height must be even, as pictures are half as wide, not {counts['height']}.")
    if Path(folder).is_file():
        raise InputError(f"{Path(folder).name} is a file, not a folder.")


@cache
def _reference_people() -> pd.DataFrame:
    """Those whom raters compare a person with. They are fixed, so a rating does not depend on who else is rated."""
    return pd.DataFrame([measure(draw_body(0, "reference", number), load_mannequin()[1]) for number in range(80)])


def _write(table: pd.DataFrame, path: Path, *, card: str | None = None) -> None:
    if card:
        path.with_suffix(".yml").write_text(card, encoding="utf-8")
    with replacing(path) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n")
