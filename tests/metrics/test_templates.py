import numpy as np
import pandas as pd
import pytest

from bodylib.errors import InputError
from bodylib.metrics import templates

VECTORS = np.array([[1.0], [50], [2], [6], [9], [20], [30], [70]])


@pytest.fixture
def rows():
    columns = {
        "identity": ["b", "a", "b", "b", "b", "0", "0", "0"],
        "id": list("stuvwxyz"),
        "recording": ["walk", "only", "walk", "walk", "still", "crowd", "crowd", "passer"],
        "distractor": [False] * 5 + [True] * 3,
        "view": pd.Categorical(["side", "back", "side", "side", "back", None, "side", "back"], ["side", "back"]),
    }
    return pd.DataFrame(columns | {"path": "/data/a.jpg", "mask": "/data/a.png"}, index=range(80, 0, -10))


@pytest.mark.parametrize(
    ("unit", "ids", "means"),
    [
        ("image", list("stuvwxyz"), VECTORS[:, 0]),
        ("clip", ["walk", "only", "still", "crowd", "passer"], [3, 50, 9, 25, 70]),
        ("person", ["b", "a", "crowd", "passer"], [6, 50, 25, 70]),
    ],
)
def test_means_and_names(rows, unit, ids, means):
    vectors, table = templates(VECTORS, rows, unit=unit)
    assert vectors.dtype == np.float32 and vectors[:, 0].tolist() == list(means)
    assert table["id"].tolist() == ids and not {"path", "mask"} & set(table)
    empty, early = templates(np.empty((8, 0)), rows, unit=unit)
    assert empty.shape == (len(ids), 0) and early.equals(table)


def test_columns_that_vary_become_missing(rows):
    table = templates(VECTORS, rows, unit="person")[1]
    assert table["view"].dtype == rows["view"].dtype and table["view"].isna().tolist() == [True, False, True, False]
    assert table["distractor"].tolist() == [False, False, True, True]


def test_failed_pictures_are_left_out(rows):
    failed = rows["id"].isin(["s", "t", "w"]).to_numpy()
    vectors, table = templates(np.where(failed[:, None], np.nan, VECTORS), rows.assign(failed=failed), unit="person")
    assert vectors[:, 0].tolist() == [4, 0, 25, 70] and table["failed"].tolist() == [False, True, False, False]


def test_bad_input_is_refused(rows):
    for vectors, table, unit, message in [
        (VECTORS, rows, "video", "unit"),
        (VECTORS[1:], rows, "clip", r"\(7, 1\)"),
        (VECTORS, rows.assign(recording="walk"), "clip", "one person"),
        (VECTORS, rows.assign(recording=None), "person", "recording"),
    ]:
        with pytest.raises(InputError, match=message):
            templates(vectors, table, unit=unit)
