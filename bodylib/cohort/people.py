"""Rendering people, one to a task, in worker processes that need neither anny nor torch."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from bodylib.cohort.bodies import Body, draw_body
from bodylib.cohort.camera import film
from bodylib.cohort.figure import Figure
from bodylib.cohort.mannequin import Mesh, load_mannequin
from bodylib.cohort.measure import measure
from bodylib.cohort.outfits import draw_outfit
from bodylib.cohort.plans import Shot
from bodylib.cohort.realism import realism_streams
from bodylib.cohort.streams import stream
from bodylib.cohort.tailor import make_form
from bodylib.cohort.wardrobe import add_realism

Key = tuple[int, str, int]  # seed, group, number
BUILDS = {"BMI under 23": 23, "BMI 23-28": 28, "BMI 28-33": 33, "BMI 33 and over": np.inf}


def _render_person(
    folder: Path, key: Key, shots: list[Shot], body: Body, mesh: Mesh, height: int, realism: Sequence[str]
) -> tuple[list[dict], dict]:
    """Write one person's pictures and masks. Returns their manifest rows and their measurements."""
    seed, group, number = key
    identity, sizes, form = f"{group}-{number:04d}", measure(body, mesh), make_form(body, mesh)
    person = {"sex": body.sex, "build": next(name for name, limit in BUILDS.items() if sizes["bmi"] < limit)}
    for kind in ("images", "masks"):
        (folder / kind / identity).mkdir(parents=True, exist_ok=True)
    rows = []
    for outfit, worn in groupby(shots, lambda shot: shot.outfit):
        owner = "everyone" if group == "grid" else identity
        path = (seed, owner, "outfit", outfit)
        figure = Figure(form, mesh, add_realism(draw_outfit(stream(*path)), realism_streams(realism, *path)))
        for shot in worn:
            name = f"{identity}/{shot.name}"
            pictures = film(figure, shot, stream(seed, name), realism_streams(realism, seed, name), height=height)
            for frame, (picture, mask) in zip(shot.frames, pictures, strict=True):
                stem = f"{name}_{frame:03d}" if shot.is_clip else name
                row = {"path": f"images/{stem}.jpg", "identity": identity, **shot.labels, "outfit": outfit}
                row |= {"clip": name, "frame": frame} if shot.is_clip else {"clip": None, "frame": None}
                row |= {"view": shot.view, "yaw": shot.yaw, "pitch": shot.pitch, "distance_m": shot.distance}
                rows.append(row | {"platform": shot.platform, "mask": f"masks/{stem}.png"} | person)
                picture.save(folder / f"images/{stem}.jpg", quality=95, subsampling=0)
                mask.save(folder / f"masks/{stem}.png", compress_level=1)
    return rows, {"identity": identity, **sizes}


def render_people(
    folder: Path, plans: dict[Key, list[Shot]], *, height: int, workers: int | None, realism: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The manifest, and the measurements by identity."""
    mesh = load_mannequin()[1]
    # Bodies are drawn here as workers fall free. Beyond eight workers, drawing them cannot keep up.
    task = delayed(_render_person)
    jobs = (task(folder, key, shots, draw_body(*key), mesh, height, realism) for key, shots in plans.items())
    parallel = Parallel(min(workers or min(cpu_count(), 8), len(plans)), return_as="generator", max_nbytes=None)
    rows, sizes = [], []
    total = sum(len(shot.frames) for shots in plans.values() for shot in shots)
    with tqdm(total=total, desc="Rendering synthetic people", unit=" pictures", mininterval=1) as progress:
        for person_rows, person_sizes in parallel(jobs):
            rows += person_rows
            sizes.append(person_sizes)
            progress.update(len(person_rows))
    return pd.DataFrame(rows).astype({"frame": "Int64"}), pd.DataFrame(sizes).set_index("identity").round(4)
