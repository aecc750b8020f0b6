"""`bodylib table`, on runs that hold nothing but scores."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bodylib import Scores, compare
from bodylib.cli import main
from bodylib.study.chapter import Chapter

PEOPLE = pd.DataFrame({"identity": [f"p{n}" for n in range(30)], "id": range(30)})


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_run(folder, seed, people=PEOPLE, **settings):
    rng, chapter = (
        np.random.default_rng(seed),
        Chapter("mine", "Mine", Path(folder).resolve(), {"seed": seed} | settings),
    )
    made = {
        name: Scores(rng.normal(size=(30, 30)) + gap * np.eye(30), people, people)
        for name, gap in {"a": 1, "<b>": 2}.items()
    }
    for name, scores in made.items():
        chapter.keep_scores(name, {"default": scores}, ["default"])
    chapter.finish(data={"identity": "lab", "dataset": "lab", "protocols": ["default"]})
    return made


def table(*arguments):
    main(["table", *arguments, "--out", "out"])
    return pd.read_csv("out/tables/seeds.csv").query("metric == 'mAP'").set_index("method")


def test_runs_are_seeds_of_each_model(capsys):
    runs = [write_run(f"seed-{seed}", seed) for seed in range(3)]
    found = table("seed-0", "seed-1", "seed-2", "--baseline", "a")
    plain, better = (np.array([run[name].value("mAP") for run in runs]) for name in ("a", "<b>"))
    expected = [3, better.mean(), better.std(ddof=1), better.mean() - plain.mean()]
    assert list(found.loc["<b>", ["seeds", "mean", "deviation", "difference"]]) == pytest.approx(expected)
    assert 0 < found.loc["<b>", "low"] < expected[3] < found.loc["<b>", "high"]
    assert f"{100 * expected[1]:.1f} ± {100 * expected[2]:.1f}" in capsys.readouterr().out
    assert "<td>&lt;b&gt;</td>" in Path("out/index.html").read_text(encoding="utf-8")


def test_named_runs_stay_apart_and_one_seed_gives_the_usual_paired_interval():
    short, long = write_run("short", 0, epochs=1), write_run("long", 1, epochs=9)
    found = table("short=short", "long=long", "--baseline", "short: a")
    expected = compare(long["a"], short["a"]).set_index("metric").loc["mAP"]
    assert list(found.index) == ["short: a", "short: <b>", "long: a", "long: <b>"] and found["deviation"].isna().all()
    assert list(found.loc["long: a", ["difference", "low", "high"]]) == pytest.approx(list(expected))


def test_runs_that_are_not_seeds_of_one_test_are_refused():
    write_run("first", 0, epochs=1), write_run("again", 0, epochs=1), write_run("longer", 1, epochs=9)
    write_run("others", 2, PEOPLE.assign(id=range(1, 31)), epochs=1)
    for arguments, message in [
        (["again"], "again repeats the seed"),
        (["longer"], "longer and first differ in epochs"),
        (["others"], "others has another test.*split_seed"),
        (["absent"], "absent is not the folder of a study"),
        (["--protocol", "drone"], "first has no stored scores under protocol drone"),
        (["--baseline", "c"], "must be one of: a, <b>"),
    ]:
        with pytest.raises(SystemExit, match=message):
            table("--baseline", "a", "first", *arguments)
        assert not Path("out").exists()
