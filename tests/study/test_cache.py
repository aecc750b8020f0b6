import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from threading import Timer

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from bodylib import Trunk
from bodylib.cache.store import cache_folder, stage
from bodylib.cli import main
from bodylib.cohort import render_cohort, render_grid
from bodylib.files import PACKAGE
from bodylib.fingerprint import fingerprint
from bodylib.study import cache_use, records
from bodylib.study.inputs import _write_tables
from bodylib.training.losses import identity_loss, word_loss
from bodylib.training.recipe import Recipe
from bodylib.video import cropping

STAGE = """
from bodylib.helper import factor

def scale(folder, *, value):
    print("ran")
    if value < 0 and not (folder / "tried").exists():
        (folder / "tried").touch()
        raise SystemExit
    (folder / "result").write_text(str(factor() * value))
"""
UNUSED = "\n\ndef other():\n    return 1\n"
MODEL = """
import numpy as np, pandas as pd
from bodylib import Recipe, Trunk, choose_hardware
from bodylib.data import Protocol, Trial
from bodylib.papers.words import train_transfer

rows = pd.read_csv("people.csv").assign(id=lambda rows: rows["path"], recording=lambda rows: rows["path"])
trial, recipe = Trial.between(rows[:2], rows[2:], Protocol()), Recipe(epochs=1)
options = {"size": (32, 16), "recipe": recipe, "hardware": choose_hardware("cpu")}
trunk = Trunk("test_resnet", pretrained=False)
print(train_transfer(trunk, {"train": rows, "held-out": rows}, trial, **options).folder)
"""


def test_different_values_have_different_fingerprints():
    values = [
        *(1, 1.0, "1", True, None, [1, 2], [[1], 2], [[1, 2]], ["ab", "c"], ["a", "bc"], {"a": 1}, {"b": 1}),
        *(np.zeros((2, 3)), np.zeros((3, 2)), np.zeros((2, 3), int), np.eye(2, 3), np.zeros(0)),
        *(pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"a": [2, 1]}), pd.DataFrame({"b": [1, 2]})),
        *(Recipe(epochs=1), Recipe(epochs=1, seed=1), word_loss, identity_loss, partial(word_loss, ratings=1)),
    ]
    assert len({fingerprint(value) for value in values}) == len(values)
    assert fingerprint({"a": 1, "b": np.eye(3).T}) == fingerprint({"b": np.eye(3), "a": 1})


@pytest.mark.parametrize("value", [lambda: 0, object(), np.array([None]), Path()])
def test_what_cannot_be_seen_into_is_refused(value):
    with pytest.raises(TypeError):
        fingerprint(value)


def test_rendering_and_detecting_can_be_cached():
    stages = [render_cohort, render_grid, cropping.write_frames, cropping.write_blank, cropping.find_people]
    assert len(set(map(fingerprint, [*stages, cropping.describe]))) == 6


def test_importing_the_detectors_library_leaves_our_models_known():
    import transformers.modeling_utils  # noqa: F401

    assert fingerprint(Trunk("test_resnet", pretrained=False))


def test_a_stage_reruns_when_its_arguments_or_any_code_it_reaches_change(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "bodylib", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "example.py").write_text(STAGE)

    def run(value, first=""):
        script = f"from bodylib.example import scale; from bodylib.cache.store import stage; {first}\n"
        script += f"print((stage(scale, value={value}) / 'result').read_text())"
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, env=env)
        return (done.stdout + done.stderr).split()

    (package / "helper.py").write_text("def factor():\n    return 2\n")
    assert run(3) == ["ran", "6"]
    assert run(4) == ["ran", "8"]
    (package / "helper.py").write_text(
        'def factor():\n    """Words change nothing."""\n    return 2  # nor these\n' + UNUSED
    )
    (package / "unrelated.py").write_text("x = 1")
    assert run(3) == ["6"]
    (package / "helper.py").write_text("def factor():\n    return 5\n")
    assert run(3) == ["ran", "15"]
    assert run(-1) == ["ran"]  # stopped half way, and so not taken for finished
    assert run(-1) == ["ran", "-5"]
    assert run(3, first="import bodylib.example as e; e.factor = lambda: 7")[:2] == ["ran", "21"]


def test_rewording_an_error_trains_nothing_and_changing_the_loop_does(tmp_path, write_people):
    package = shutil.copytree(PACKAGE, tmp_path / "bodylib", ignore=shutil.ignore_patterns("__pycache__"))
    write_people({"identity": list("abab")})

    def trained(edits):
        for name, (old, new) in edits.items():
            assert old in (source := (package / name).read_text(encoding="utf-8"))
            (package / name).write_text(source.replace(old, new), encoding="utf-8")
        return subprocess.check_output([sys.executable, "-B", "-c", MODEL], cwd=tmp_path)

    first = trained({})
    reworded = {"formats/tables/workbooks.py": ("Unmerge", "Split"), "training/loop.py": ("a lower rate", "less")}
    assert trained(reworded) == first != trained({"training/augment.py": ("< 0.5", "< 0.4")})


def test_a_folder_whose_files_were_purged_is_made_again():
    (stage(_write_tables, texts={"a": "1"}) / "a.json").unlink()
    assert (stage(_write_tables, texts={"a": "1"}) / "a.json").read_text() == "1"


def test_waiting_on_a_lock_says_so(capsys):
    shutil.rmtree(folder := stage(_write_tables, texts={}))
    lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
    (holder := Timer(0, lock.acquire)).start()
    holder.join()
    Timer(1.5, lock.release).start()
    assert stage(_write_tables, texts={}).exists() and "Waiting for another process" in capsys.readouterr().err


def test_clearing_leaves_what_a_run_needs_and_what_is_not_ours(tmp_path, capsys):
    needed = stage(_write_tables, texts={"a": "x" * 2_000_000})
    records.write_run(tmp_path / "run", records.read_run(tmp_path / "run") | {"notebooks": {"mine": {}}})
    cache_use.register(tmp_path / "run", "mine")
    spare, theirs = stage(_write_tables, texts={"a": "y" * 3_000_000}), cache_folder() / "my-notes"
    theirs.mkdir()
    main(["cache"])
    shown = capsys.readouterr().out
    assert "2 MB used by runs" in shown and "3 MB needed by no run" in shown and spare.exists()
    with FileLock(tmp_path / "run/.lock"), pytest.raises(SystemExit, match="A run is using"):
        main(["cache", "--clear"])
    main(["cache", "--clear"])
    assert needed.exists() and theirs.exists() and not spare.exists()
    shutil.rmtree(tmp_path / "run")
    main(["cache", "--clear"])
    assert not needed.exists()
