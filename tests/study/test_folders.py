"""A run touches only its own files."""

import shutil
from pathlib import Path

import pytest

from bodylib.errors import InputError
from bodylib.study import folders, records


def put(staging, **files):
    """What a notebook does: it replaces its files and its record."""
    run = records.read_run(staging)
    records.forget(staging, run, "mine")
    for name, text in files.items():
        (staging / name).write_text(text)
    run["notebooks"]["mine"] = {"read": {}, "wrote": {name: records.digest(staging / name) for name in files}}
    records.write_run(staging, run)


def texts(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*") if path.is_file() and path.suffix != ".json"}


@pytest.fixture
def folder(tmp_path):
    with folders.staged(tmp_path / "run") as staging:
        put(staging, a="old a", b="old b", c="old c", d="old d")
    return tmp_path / "run"


def test_what_the_user_saves_or_edits_during_a_run_is_kept(folder):
    with folders.staged(folder) as staging:
        for name in ("notes", "a", "c", "e"):
            (folder / name).write_text(f"my {name}")
        put(staging, a="new a", b="new b", e="new e")
    ours, theirs = {"a": "new a", "b": "new b", "e": "new e"}, {"a.yours-1": "my a", "e.yours-1": "my e"}
    assert texts(folder) == ours | theirs | {"notes": "my notes", "c": "my c"}


def test_an_edit_stays_in_place_if_the_run_leaves_that_file_alone(folder):
    (folder / "a").write_text("before")
    with folders.staged(folder):
        (folder / "a").write_text("during")
    assert texts(folder)["a"] == "during" and len(texts(folder)) == 4


def test_the_cache_may_lie_inside_and_the_folder_itself_never_moves(tmp_path, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path / "mount/cache"))
    (tmp_path / "mount/cache").mkdir(parents=True)
    inode = (tmp_path / "mount").stat().st_ino
    with folders.staged(tmp_path / "mount") as staging:
        (tmp_path / "mount/cache/model").write_text("costly")
        put(staging, a="a")
    assert (tmp_path / "mount/cache/model").exists() and (tmp_path / "mount").stat().st_ino == inode
    assert [path.name for path in tmp_path.iterdir()] == ["mount"]


def test_a_file_that_cannot_be_replaced_loses_no_work(folder, monkeypatch):
    def move(source, target):
        if target.name == "b":
            raise PermissionError(13, "in use", str(target))
        Path(source).replace(target)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="b cannot be replaced"):
        patch.setattr(shutil, "move", move)
        with folders.staged(folder) as staging:
            put(staging, a="new a", b="new b")
    with folders.staged(folder):
        assert texts(folder) == {"a": "new a", "b": "new b"}


def test_two_runs_never_share_a_folder(folder):
    with folders.staged(folder), pytest.raises(InputError, match="Another run"), folders.staged(folder):
        pass


def test_another_dataset_of_the_same_name_gets_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with folders.staged(folders.default_folder("people", ["A/people.csv"]), inputs=["A/people.csv"]) as staging:
        put(staging, a="a")
    assert [folders.default_folder("people", [f"{lab}/people.csv"]).name for lab in "AB"] == ["people", "people-2"]
