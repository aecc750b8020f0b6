import json

import numpy as np
import pandas as pd
import papermill
import pytest

from bodylib import read_means
from bodylib.study.settings import notebooks


def test_notebook_01_reads_a_row_a_rater_by_its_card_and_needs_no_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path / "cache"))
    names = [f"P{person}_{word}" for person in range(6) for word in ("tall", "lean")]
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 8, (9, 12)), columns=names)
    answers.assign(user=range(9), type=["face"] + ["body"] * 8).to_csv(tmp_path / "survey.csv", index=False)
    (tmp_path / "survey.yml").write_text("columns: {rater: user}\nkeep: {type: body}\npattern: '{identity}_{word}'")

    settings = {"run_dir": str(tmp_path / "run"), "ratings": str(tmp_path / "survey.csv"), "resamples": 20}
    papermill.execute_notebook(notebooks()["01_annotation_averaging"], None, settings, progress_bar=False)

    means = read_means(tmp_path / "run" / "mean-ratings.csv")
    assert means.loc["P3", "lean"] == pytest.approx(answers["P3_lean"][1:].mean())
    record = json.loads((tmp_path / "run" / "run.json").read_bytes())["notebooks"]["01_annotation_averaging"]
    assert "passed over 1 rows whose type is not body" in record["notes"]["Ratings"]
