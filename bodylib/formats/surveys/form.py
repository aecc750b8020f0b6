"""A form with which a lab collects ratings in JupyterLab."""

import html
import io
import math
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import monotonic

import ipywidgets as widgets
import numpy as np
import pandas as pd
from filelock import FileLock
from PIL import Image

from bodylib.data.crops import boxes, cut_out, fit_into
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.formats.surveys.scales import plain, read_scale
from bodylib.formats.tables import numbers, read_table, write_table
from bodylib.video.decoding import is_video

COLUMNS = ["identity", "rater", "word", "rating", "form_scale"]  # the last marks a file as a form's
DOUBLE_CLICK_SECONDS = 0.5


def rating_form(
    manifest: pd.DataFrame, out: str | Path, *, rater: str, words: Sequence[str], scale: Sequence[float | str] = (1, 5)
) -> widgets.VBox:
    """Asks one word at a time about each person, unnamed and in an order of the rater's own. Each click is saved."""
    out, rater = Path(out).resolve(), unicodedata.normalize("NFC", rater.strip())
    (labels, ends), asked = read_scale(scale), list(dict.fromkeys(map(plain, words)))
    if not rater or isinstance(words, str) or not asked or "" in asked or out.suffix.lower() != ".csv":
        raise InputError("The form needs a rater's name, a list of words and a .csv file to write.")
    if not ends or ends[0] % 1 or ends[1] % 1 or ends[1] - ends[0] > 100:
        raise InputError("The form's scale is worded answers, or two whole numbers at most 100 apart.")
    if is_video(manifest["path"]).any():
        raise InputError("The form shows still pictures. Leave the manifest's video rows out.")
    points = range(int(ends[0]), int(ends[1]) + 1)
    mark, pictured = "|".join(labels) or f"{points[0]} to {points[-1]}", manifest[~manifest["distractor"]]
    people = sorted(set(pictured["identity"]), key=lambda person: fingerprint(rater, person))
    questions = [(person, word) for person in people for word in asked]
    given = {(row.identity, row.word): row.rating for row in _saved(out, mark).itertuples() if row.rater == rater}
    at = next((at for at, question in enumerate(questions) if question not in given), len(questions))
    last_click = "", -math.inf

    def show(position: int) -> None:
        nonlocal at
        at = min(max(position, 0), len(questions))
        if at >= len(questions):
            unanswered = sum(question not in given for question in questions)
            still_open = f"Still open: {unanswered:,}. Run the form again to be asked them."
            form.children = [prompt, back]
            prompt.value = f"That was the last one. {still_open if unanswered else 'Thank you.'}"
            return
        person, word = questions[at]
        for value, button in answers.items():
            button.button_style = "info" if given.get(questions[at]) == value else ""
        moves.children = [back, forward, clear] if given.get(questions[at]) else [back, forward]
        try:
            picture.value = _strip(pictured[pictured["identity"] == person])
            prompt.value = f"{at + 1:,} of {len(questions):,}: how well does <b>{html.escape(word)}</b> fit?"
            form.children = [picture, prompt, choices, moves]
        except InputError as error:  # no answer can be given, so the question stays open
            form.children, prompt.value = [prompt, moves], html.escape(str(error))

    def record(value: str) -> bool:
        try:
            _save(out, [questions[at][0], rater, questions[at][1], value, mark])
        except (InputError, OSError) as error:  # ipywidgets would show the rater nothing
            prompt.value = f"<b>Not saved.</b> {html.escape(f'{error} Answer again for: {questions[at][1]}')}"
            return False
        given[questions[at]] = value
        return True

    def answer(value: str) -> None:
        nonlocal last_click
        if at >= len(questions) or (value == last_click[0] and monotonic() - last_click[1] < DOUBLE_CLICK_SECONDS):
            return
        skipping_an_answer = not value and questions[at] in given
        if skipping_an_answer or record(value):
            show(at + 1)
            last_click = value, monotonic()  # after the saving, behind which a second click waits

    def withdraw() -> None:
        if record(""):
            show(at)

    captions = dict(zip(map(str, points), map(str, scale if labels else points), strict=True))
    answers = {value: _button(text, partial(answer, value)) for value, text in (captions | {"": "Skip"}).items()}
    *steps, skip = answers.values()
    if not labels:
        steps = [widgets.Label("does not fit"), *steps, widgets.Label("fits perfectly")]
    # Skip has a line of its own, or on a narrow screen an end's label would seem to be its.
    choices = widgets.VBox([widgets.HBox(steps, layout={"flex_flow": "row wrap"}), skip])
    back, forward = _button("Back", lambda: show(at - 1)), _button("Next", lambda: show(at + 1))
    clear, moves = _button("Clear", withdraw), widgets.HBox()
    picture, prompt = widgets.Image(format="jpeg", layout={"align_self": "flex-start"}), widgets.HTML()
    # Nothing is shown before Start, as papermill and nbconvert store the widgets of the notebooks that they run.
    form = widgets.VBox([_button("Start", lambda: show(at))])
    return form


def _button(caption: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=caption, layout={"width": "max-content"})
    button.on_click(lambda _: action())
    return button


def _strip(rows: pd.DataFrame) -> bytes:
    """A JPEG of up to four of a person's pictures, side by side. Every rater sees the same ones."""
    rows, jpeg = rows.iloc[np.linspace(0, len(rows) - 1, min(len(rows), 4), dtype=int)], io.BytesIO()
    crops = [fit_into(cut_out(path, box), (400, 200)) for path, box in zip(rows["path"], boxes(rows), strict=True)]
    Image.fromarray(np.hstack(crops)).save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()


def _saved(out: Path, mark: str) -> pd.DataFrame:
    table = read_table(out, required=[]) if out.exists() else pd.DataFrame(columns=COLUMNS, dtype=str)
    if list(table) != COLUMNS or (table["form_scale"] != mark).any():
        raise InputError(f"{out.name} was not written by a form with this scale. Choose another file.")
    return table


def _save(out: Path, row: list[str]) -> None:
    with FileLock(out.with_name(f".{out.name}.lock"), timeout=30):  # read afresh: others may have answered since
        table = pd.concat([_saved(out, row[-1]), pd.DataFrame([row], columns=COLUMNS)])
        table = table.drop_duplicates(COLUMNS[:3], keep="last")
        write_table(table.assign(rating=numbers(table, "rating", out.name).convert_dtypes()), out)
