"""What the first notebook tells a reader, and what it guards for the others."""

import json
import os
import shutil
from itertools import product

import pandas as pd
import pytest

from bodylib import Run
from bodylib.cli import main
from bodylib.errors import InputError
from bodylib.study import inputs


@pytest.fixture
def report(tmp_path, write_people):
    """Of separate training, gallery and probe manifests, where one probe shares its gallery's session."""
    card = "protocols: {standard: {gallery: image, probe: image, exclude: [camera]}, general: {}}"
    people = {"train": "cdefghij", "gallery": "ab", "probe": "ab"}
    paths = []
    for split, names in people.items():
        rows = pd.DataFrame(product(names, "12"), columns=["identity", "camera"]).assign(split=split, session=split)
        if split == "probe":
            rows.loc[0, "session"] = "gallery"
        paths.append(str(write_people(rows, split, card)))
    rated = write_people({"identity": ["r", "s"]}, "rated")
    (tmp_path / "ratings.csv").write_text("identity,rater,tall\nr,1,1\nr,2,2\ns,1,4\ns,2,5\n")
    words = ["--ratings", str(tmp_path / "ratings.csv"), "--rated-data", str(rated)]
    main(["run", "00", "--data", *paths, *words, "-p", "same_people", "yes", "--out", str(tmp_path / "report")])
    return tmp_path / "report"


def test_the_notes_count_what_could_flatter_and_changed_pictures_are_refused(report, tmp_path, monkeypatch):
    notes = json.loads((report / "run.json").read_bytes())["notebooks"]["00_data"]["notes"]
    assert "Of 8 pairs of a probe and its own person's entry, it ignores 4 for the same camera" in notes["Protocol"]
    assert "general: one gallery entry per person" in notes["Protocol"]
    assert "outfit: unknown" in notes["Clothes"] and "session: 1 (of 4 probes" in notes["Sessions"]

    def data():
        return Run("later", {"run_dir": str(report)}).data

    before = data().manifest, data().rated()
    with monkeypatch.context() as patch:
        patch.delattr(inputs, "digests")  # no picture is read a second time
        assert data().manifest.equals(before[0])
    os.utime(tmp_path / "probe/0.png", (1, 1))
    assert data().manifest.equals(before[0])

    shutil.copy2(tmp_path / "gallery/1.png", tmp_path / "probe/0.png")
    with pytest.raises(InputError, match="Pictures have changed or moved .* Run 00_data.ipynb again"):
        data().trial("test")
    shutil.copy2(tmp_path / "gallery/1.png", tmp_path / "rated/0.png")
    with pytest.raises(InputError, match="Pictures have changed"):
        data().rated()
