import io
import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import ipywidgets as widgets
import numpy as np
import pytest
from ipywidgets.embed import embed_data
from PIL import Image

from bodylib import rating_form, read_manifest, read_ratings
from bodylib.errors import InputError
from bodylib.formats.surveys import form as module

NAMES = ["007", "7", "NA", "=1+1", "<b>", "Zoë"]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def callbacks_raise(monkeypatch):
    """ipywidgets logs what a callback raises, and carries on."""
    monkeypatch.setattr(widgets.CallbackDispatcher, "__call__", lambda self, *args: [f(*args) for f in self.callbacks])


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A second passes between any two looks at the clock."""
    monkeypatch.setattr(module, "monotonic", itertools.count().__next__)


@pytest.fixture
def manifest(write_people):
    people = read_manifest(write_people({"identity": [*NAMES, "crowd"], "distractor": [False] * 6 + [True]}))
    for number, path in enumerate(people["path"]):  # the grey tells who is shown
        Image.new("L", (16, 32), 40 * number).save(path)
    return people


@pytest.fixture
def out(tmp_path):
    return tmp_path / "collected" / "ratings.csv"


@pytest.fixture
def start(manifest, out):
    def start(rater="ann", words=("tall",), **options):
        form = rating_form(manifest, out, rater=rater, words=words, **options)
        click(form, "Start")
        return form

    return start


def parts(widget, kind):
    inner = [part for child in getattr(widget, "children", ()) for part in parts(child, kind)]
    return [widget] if isinstance(widget, kind) else inner


def click(form, *captions):
    for caption in captions:
        next(button for button in parts(form, widgets.Button) if button.description == caption).click()


def prompt(form):
    return parts(form, widgets.HTML)[0].value


def marked(form):
    return [button.description for button in parts(form, widgets.Button) if button.button_style]


def shown(form):
    return NAMES[round(np.mean(Image.open(io.BytesIO(parts(form, widgets.Image)[0].value))) / 40)]


def test_each_answer_is_saved_for_the_person_shown(start, out):
    form, expected = start(scale=[-2, 3]), []
    for value in range(-2, 4):
        assert marked(form) == []
        expected.append([shown(form), "ann", "tall", value])
        click(form, str(value))
        assert read_ratings(out).to_numpy().tolist() == expected
    assert sorted(row[0] for row in expected) == sorted(NAMES)
    assert "last one" in prompt(form)


def test_each_rater_keeps_an_order_of_their_own(start, out):
    def order(rater):
        out.unlink(missing_ok=True)
        click(start(rater), *"111111")
        return list(read_ratings(out)["identity"])

    assert NAMES != order("ann") == order("ann") != order("bo")


def test_resuming_changing_and_skipping(start, out):
    options = {"words": ["Tall", "<i>lean"], "scale": ["No", "Somewhat", "Yes"]}
    click(start(**options), "Yes", "Skip", "No")
    form = start(**options)
    assert prompt(form) == "4 of 12: how well does <b>&lt;i&gt;lean</b> fit?"
    click(form, "Back", "Back")
    assert marked(form) == ["Skip"]
    click(form, "Somewhat")
    assert marked(form) == ["No"]
    click(form, "Clear")
    assert marked(form) == ["Skip"]
    assert read_ratings(out)[["word", "rating"]].to_numpy().tolist() == [["tall", 3], ["<i>lean", 2]]


@pytest.mark.parametrize("onward", ["Next", "Skip"])
def test_going_back_and_on_again_keeps_the_later_answers(start, out, onward):
    form = start()
    click(form, *"12345", *["Back"] * 4, "5", *[onward] * 3)
    assert prompt(form).startswith("6 of 6")
    assert sorted(read_ratings(out)["rating"]) == [1, 3, 4, 5, 5]


def test_next_leaves_a_question_open(start):
    form = start()
    click(form, "1", "Next", *"1111")
    assert "Still open: 1." in prompt(form)
    assert prompt(start()).startswith("2 of 6")


def test_a_double_click_gives_one_answer(start, out, monkeypatch):
    form = start()
    for now in (0, 0.2):
        monkeypatch.setattr(module, "monotonic", lambda now=now: now)
        click(form, "3")
    assert list(read_ratings(out)["rating"]) == [3] and prompt(form).startswith("2 of 6")
    monkeypatch.setattr(module, "monotonic", lambda: 1)
    click(form, "3")
    assert list(read_ratings(out)["rating"]) == [3, 3]


def test_the_ends_of_a_numeric_scale_are_labelled(start):
    row = parts(start(scale=[1, 2]), widgets.Label | widgets.Button)
    assert [part.description or part.value for part in row[:4]] == ["does not fit", "1", "2", "fits perfectly"]
    assert not parts(start(scale=["no", "yes"]), widgets.Label)


def test_raters_at_once_lose_nothing(start, out):
    forms = [start(rater) for rater in "123"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(click, forms, *["123"] * 6))
    assert read_ratings(out).groupby("rater")["rating"].sum().to_dict() == {"1": 6, "2": 12, "3": 18}


def test_a_foreign_file_is_never_overwritten(start, out):
    form, theirs = start(), "identity,rater,word,rating\np,bo,tall,4\n"
    out.parent.mkdir()
    out.write_text(theirs)
    click(form, "3")
    assert "Not saved" in prompt(form) and out.read_text() == theirs
    with pytest.raises(InputError, match="ratings.csv was not written by a form"):
        start()


def test_one_file_holds_one_scale(start):
    click(start(), "3")
    with pytest.raises(InputError, match="with this scale"):
        start("bo", scale=[1, 7])


def test_an_answer_that_was_not_saved_is_asked_again(start, out, monkeypatch):
    def locked(*_):
        raise PermissionError("open in Excel")

    form = start()
    person = shown(form)
    with monkeypatch.context() as patch:
        patch.setattr(module, "write_table", locked)
        click(form, "1")
    assert "Not saved" in prompt(form) and "open in Excel" in prompt(form)
    click(form, "2")
    assert read_ratings(out).to_numpy().tolist() == [[person, "ann", "tall", 2]]


def test_a_missing_picture_is_asked_again_later(start, manifest, out):
    paths = manifest["path"].copy()
    manifest["path"] += ".gone"
    form = start()
    assert "Cannot read the picture" in prompt(form) and not parts(form, widgets.Image)
    assert [button.description for button in parts(form, widgets.Button)] == ["Back", "Next"]
    click(form, "Next")
    assert prompt(form) and not out.exists()
    manifest["path"] = paths
    assert prompt(start()).startswith("1 of 6")


def test_what_a_notebook_stores_has_no_picture(manifest, out):
    widgets.Widget.close_all()
    form = rating_form(manifest, out, rater="ann", words=["tall"])
    jpeg = "/9j/"  # how one starts in base64
    assert jpeg not in json.dumps(embed_data(form))
    click(form, "Start")
    assert jpeg in json.dumps(embed_data(form))
    assert len(json.dumps(form._repr_mimebundle_())) < 400  # the output of a cell has no room for one


@pytest.mark.parametrize("options", [{"rater": " "}, {"words": []}, {"words": "tall"}, {"scale": [0, 0.5]}])
def test_bad_settings(start, options):
    with pytest.raises(InputError, match="The form"):
        start(**options)


def test_video_is_refused(start, manifest):
    manifest.loc[0, "path"] = "walk.mp4"
    with pytest.raises(InputError, match="still pictures"):
        start()
