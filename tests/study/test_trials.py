from itertools import product

import numpy as np
import pandas as pd
import pytest

from bodylib.data.cards import Protocol
from bodylib.data.trials import Trial
from bodylib.errors import InputError


def trial(frames, **protocol):
    rows = pd.DataFrame(product(["gallery", "probe"], "ab", range(frames)), columns=["split", "identity", "frame"])
    recording = rows["split"] + rows["identity"]
    return Trial(rows.assign(recording=recording, id=recording + rows["frame"].astype(str)), Protocol(**protocol))


def test_an_entry_scores_as_its_best_picture_and_a_probe_as_the_mean_of_its_frames():
    matrix = np.array([[1, 5, 0, 2], [3, 1, 4, 0], [0, 0, 7, 8], [-2, -4, 6, 1]])
    assert trial(2).best_scores(matrix).matrix.tolist() == [[4, 3], [-1, 7]]
    assert trial(2).of_pictures().best_scores(matrix).matrix.tolist() == matrix.tolist()


def test_clips_are_thinned_to_a_number_of_pairs_and_none_is_lost():
    assert len(trial(20).within(1600).rows) == 80
    assert list(trial(20).within(100).rows["recording"].value_counts()) == [4] * 4
    assert trial(20).within(3) is None and trial(20).of_pictures().within(100) is None


def test_each_rule_counts_the_pairs_that_it_removes():
    whole = trial(3, gallery="image", probe="image", exclude=["frame"], require=["odd"])
    rows = whole.rows.assign(odd=whole.rows["frame"] % 2)
    assert Trial(rows, whole.protocol).check() == {"all": 18, "the same frame": 6, "another odd": 8, "kept": 4}
    with pytest.raises(InputError, match="No probe has a mate"):
        Trial(rows.assign(identity=rows["recording"]), Protocol()).check()
