"""`bodylib search`: a sheet that ranks a gallery for one probe."""

import base64
import io
from itertools import count
from pathlib import Path

import pandas as pd
from PIL import Image

from bodylib.data import every_nth_frame, join_manifests, label
from bodylib.data.contents import examined
from bodylib.data.crops import read_crops
from bodylib.errors import InputError, listing
from bodylib.formats.datasets import scan
from bodylib.metrics.columns import flag
from bodylib.study.chapter import file_name
from bodylib.study.report import render
from bodylib.training.hardware import choose_hardware
from bodylib.video.recordings import to_pictures
from bodylib.workflows.embedding import file_rows
from bodylib.workflows.loading import load_model
from bodylib.workflows.searching import BANDS, CLOSE, FAR, compare_words, rank_gallery

CAUTION = (
    "A match is weak evidence about a person. Many people have much the same body, and a search always has a first "
    "rank, even for a stranger. This sheet is for studying a model's errors, not for deciding who someone is."
)


def search(
    model: str, probe: Path, gallery: Path, *, top: int, show_pictures: bool, out: Path | None, detect: str, device: str
) -> Path:
    """Print the ranks, and return the path of the sheet."""
    if top < 1:
        raise InputError(f"--top must be 1 or more, not {top}.")
    if out and out.exists():
        raise InputError(f"{out} exists. Choose another name.")
    network, hardware = load_model(model), choose_hardware(device)
    asked = _crops(file_rows([probe]).assign(name="probe"), detect, device)
    if flag(asked, "failed").any():
        raise InputError(f"No one person was found in {probe}. If it is a crop already, give --detect none.")
    listed = join_manifests([scan("folders", gallery) if gallery.is_dir() else gallery])
    if "split" in listed and (listed["split"] == "gallery").any():
        listed = listed[listed["split"] == "gallery"]
    known = _crops(listed.assign(split="gallery"), detect, device)

    # All are ranked before any is left out, so that the next probe finds the same gallery in the cache.
    ranked = rank_gallery(network, asked, known, hardware)
    copies = known.loc[known["#content"].isin(asked["#content"].dropna()), "recording"]
    if (ranked := ranked[~ranked["recording"].isin(copies) & ~flag(ranked, "failed")]).empty:
        raise InputError(f"{gallery} has nobody to compare with the probe.")
    entries = [known[known["recording"] == recording] for recording in ranked["recording"][:top]]
    table = ranked[:top].reset_index()[["identity", "recording", "score", *BANDS]]
    table = table.join(compare_words(asked, entries, hardware)).set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))
    print(CAUTION, table.drop(columns=["agree", "differ"]).to_string(float_format="{:.3f}".format), sep="\n")
    for row in table.itertuples():
        print(f"{row.Index}. Model-labelled words agree on: {row.agree or '–'}. They differ on: {row.differ or '–'}.")

    names = (Path("reports", f"search-{file_name(probe.stem)}-{number}.html") for number in count(1))
    out = out or next(name for name in names if not name.exists())
    render(
        "search.html",
        out,
        title=f"{probe.name} among {len(ranked):,} entries of {label(listed)}, by {Path(model).name}",
        caution=CAUTION,
        table=table,
        bands=list(BANDS),
        gaps=(CLOSE, FAR),
        copies=copies.nunique(),
        pictures=[_thumbnail(rows) for rows in [asked, *entries]] if show_pictures else [],
    )
    return out


def _crops(rows: pd.DataFrame, detect: str, device: str) -> pd.DataFrame:
    """The pictures that make the rows' templates, with their `#content`."""
    pictures = examined(every_nth_frame(to_pictures(rows, detect=detect, device=device), step=6))
    if problems := list(filter(None, pictures["#problem"])):
        raise InputError(listing(problems, most=200, separator="\n"))
    return pictures


def _thumbnail(rows: pd.DataFrame) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(next(read_crops(rows[:1], (160, 80)))[0]).save(jpeg, "JPEG", quality=92)
    return base64.b64encode(jpeg.getvalue()).decode()
