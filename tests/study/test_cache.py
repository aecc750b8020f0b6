import os
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from bodylib.fingerprint import PACKAGE, fingerprint
from bodylib.training.losses import identity_loss, word_loss
from bodylib.training.recipe import Recipe

STAGE = """
from bodylib.helper import factor

def scale(folder, *, value):
    print("ran")
    if value < 0 and not (folder / "tried").exists():
        (folder / "tried").touch()
        raise SystemExit
    (folder / "result").write_text(str(factor() * value))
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


@pytest.mark.parametrize("value", [lambda: 0, object(), np.array([None]), {1}])
def test_what_cannot_be_seen_into_is_refused(value):
    with pytest.raises(TypeError):
        fingerprint(value)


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
    (package / "helper.py").write_text('def factor():\n    """Words change nothing."""\n    return 2  # nor these\n')
    (package / "unrelated.py").write_text("x = 1")
    assert run(3) == ["6"]
    (package / "helper.py").write_text("def factor():\n    return 5\n")
    assert run(3) == ["ran", "15"]
    assert run(-1) == ["ran"]  # stopped half way, and so not taken for finished
    assert run(-1) == ["ran", "-5"]
    assert "Restart" in run(3, first="open('bodylib/helper.py', 'a').write('y = 1')")
