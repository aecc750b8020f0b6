import json
import time

import numpy as np
import pandas as pd
import pytest

from bodylib.errors import InputError
from bodylib.formats.scores.reading import read_scores
from bodylib.metrics import Scores, fuse

CSV = """probe,probe_identity,gallery,gallery_identity,score,probe_camera,gallery_camera,probe_failed
p1,007,g1,007,0.2,1,2,
p1,007,g2,7,0.9,1,1,
p2,NA,g2,7,,,1,true
p2,NA,g1,007,,,2,true
"""


@pytest.mark.parametrize(("features", "form"), [(3, "probe_vectors"), (64, "matrix")])
def test_the_smaller_form_is_stored_and_metrics_survive(messy, tmp_path, features, form):
    like, rng = messy(0), np.random.default_rng(0)
    vectors = [[rng.normal(size=(n, features)) for n in (150, 50)] for _ in range(2)]
    models = [Scores.from_embeddings(*pair, like.probes, like.gallery, exclude=["camera"]) for pair in vectors]
    for scores in (like, like.by_person(), like.select(like.probes["camera"] == 1), fuse(*models, weight=0.3)):
        scores.save(tmp_path / "s.npz")
        back = read_scores(tmp_path / "s.npz")
        np.testing.assert_array_equal(back.matrix, scores.matrix)
        pd.testing.assert_frame_equal(back.summary(resamples=20), scores.summary(resamples=20), check_exact=True)
    with np.load(tmp_path / "s.npz") as file:
        assert form in file


def test_tables_survive_whole_and_bytes_do_not_depend_on_the_clock(tmp_path, monkeypatch):
    columns = {
        "identity": ["007", "NA", "Zoë"],
        "condition": pd.Categorical(["far", None, "near"], ["near", "unused", "far"], ordered=True),
        "level": pd.Categorical([3, 1, 3]),
        "distractor": [False, True, False],
        "sometimes": [True, np.nan, False],
        "distance": [0.1, np.nan, np.inf],
        "count": pd.array([2**60 + 1, None, 3], dtype="Int64"),
        "note": ["", np.nan, "nan"],
        "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
    }
    table = pd.DataFrame(columns)
    scores = Scores(np.eye(3), table, table, require=["level"])
    scores.save(tmp_path / "a.npz")
    back = read_scores(tmp_path / "a.npz")
    pd.testing.assert_frame_equal(back.probes, table, check_exact=True)
    assert (back.exclude, back.require) == ((), ("level",))
    monkeypatch.setattr(time, "time", lambda: 1e9)
    back.save(tmp_path / "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def by_hand(path, *, version=1, **arrays):
    views = {"dtype": "str", "values": ["side", "back"]}
    header = {
        "exclude": ["camera"],
        "require": [],
        "probes": {"identity": {"dtype": "str", "values": ["007"]}, "camera": {"dtype": "int64", "values": [1]}},
        "gallery": {
            "identity": {"dtype": "str", "values": ["007", "007", "7"]},
            "camera": {"dtype": "float64", "values": [1.0, 2.0, None]},
            "view": {"dtype": "category", "values": [1, 0, -1], "categories": views, "ordered": True},
        },
    }
    np.savez(path, version=version, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path


@pytest.mark.parametrize(
    "arrays", [{"matrix": [[6, 2, 4]]}, {"probe_vectors": [[2]], "gallery_vectors": [[3], [1], [2]]}]
)
def test_version_1_built_by_hand(tmp_path, arrays):
    scores = read_scores(by_hand(tmp_path / "s.npz", **arrays))
    assert scores.matrix.tolist() == [[6, 2, 4]] and scores.ranks.tolist() == [2]
    assert scores.gallery["view"][:2].tolist() == ["back", "side"] and scores.gallery["view"].min() == "side"


def test_unsound_files_are_refused(tmp_path):
    whole = by_hand(tmp_path / "whole.npz", matrix=[[1, 2, 3]])
    (tmp_path / "cut.npz").write_bytes(whole.read_bytes()[:200])
    for path, message in [
        (by_hand(tmp_path / "new.npz", version=2), "version 2.*upgrade"),
        (by_hand(tmp_path / "nan.npz", matrix=[[1, np.nan, 3]]), "not finite"),
        (by_hand(tmp_path / "short.npz", matrix=[[1, 2]]), "do not match"),
        (by_hand(tmp_path / "pickle.npz", matrix=np.array([[1, 2, 3]], dtype=object)), "cannot be read"),
        (tmp_path / "cut.npz", "cannot be read"),
        (tmp_path / "absent.npz", "cannot be read"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}.*{message}"):
            read_scores(path)
    with pytest.raises(InputError, match=r"\.npz"):
        read_scores(whole).save(tmp_path / "scores.csv")


def test_long_csv(tmp_path):
    (tmp_path / "s.csv").write_text(CSV)
    scores = read_scores(tmp_path / "s.csv", exclude=["camera"])
    np.testing.assert_array_equal(scores.matrix, np.float32([[0.2, 0.9], [np.nan, np.nan]]))
    assert scores.probes["identity"].tolist() == ["007", "NA"] and scores.probes["failed"].tolist() == [False, True]
    assert scores.gallery["camera"].tolist() == ["2", "1"] and scores.ranks[0] == 2
    with pytest.raises(InputError, match="s.csv.*require=camera"):
        read_scores(tmp_path / "s.csv", require=["camera"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p2,NA,g1,007,,,2", "p2,NA,g2,7,,,1", "row 5.*repeats"),
        ("p1,007,g2", "p1,008,g2", "row 3.*probe_identity"),
        ("g1,007,,", "g1,7,,", "row 5.*gallery_identity"),
        ("0.9,1,1", "0.9,3,1", "row 3.*probe_camera"),
        ("0.9", "", "row 3: probe p1.*no finite score"),
        ("p1,007,g1", ",007,g1", "row 2.*no probe"),
    ],
)
def test_faults_in_a_csv_name_the_file_and_row(tmp_path, old, new, message):
    (tmp_path / "s.csv").write_text(CSV.replace(old, new))
    with pytest.raises(InputError, match=f"s.csv, {message}"):
        read_scores(tmp_path / "s.csv")


def test_columns_of_absolute_paths_are_not_stored(tmp_path):
    paths = {"file": ["/home/ann/a.jpg", None], "source": pd.Categorical([r"C:\ann\a.jpg", "b.jpg"])}
    table = pd.DataFrame({"identity": ["a", "b"], "relative": ["a/1.jpg", "/"], **paths})
    with pytest.warns(UserWarning, match="absolute paths.*file, source"):
        Scores(np.eye(2), table, table).save(tmp_path / "s.npz")
    back = read_scores(tmp_path / "s.npz")
    assert list(back.probes) == list(back.gallery) == ["identity", "relative"]
