from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import pearsonr

from bodylib import InputError, choose_hardware, rate_people, read_ratings
from bodylib.cli import main
from bodylib.data import join_manifests
from bodylib.describing import BODY_WORDS, ImageText, check, labelling_model, model_ratings, trusted, two_looks
from bodylib.describing.raters import split_looks


@pytest.fixture
def people(write_people):
    splits = {"007": "train", "7": "train", "NA": "train", "=1+1": "train", "tested": "gallery"}
    rows = [(name, splits[name], outfit) for name, outfit, _ in product(splits, "abc", range(2))]
    return write_people(pd.DataFrame(rows, columns=["identity", "split", "outfit"]))


def test_two_looks_share_no_outfit_and_ignore_the_rows_order(people):
    rows = join_manifests([people])
    looks = two_looks(rows, pictures=3)
    assert (looks.groupby(["identity", "outfit"])["look"].nunique() == 1).all()
    assert looks.groupby("look").size().to_dict() == {"outfit 1": 15, "outfit 2": 10}
    assert set(two_looks(rows[::-1], pictures=3)["id"]) == set(looks["id"])
    assert set(two_looks(rows.assign(outfit="a"), pictures=3)["look"]) == {"recording 1", "recording 2"}


def test_ratings_are_standard_scores_of_each_words_direction(people):
    class Known:
        name = "known"

        def features(self, rows, hardware):
            return pd.DataFrame({0: rows["identity"].map({"007": 1, "7": 2, "NA": 3}), 1: rows["look"] == "outfit 1"})

        def directions(self, words):
            return pd.DataFrame([[1, -1], [0, 0]], columns=words)

    looks = two_looks(join_manifests([people]).query("identity in ['007', '7', 'NA']"), pictures=2)
    ratings = model_ratings(Known(), looks, ["Big", "small"], None)
    across, first, second = split_looks(ratings)
    assert across == "outfit" and first.equals(second) and labelling_model(ratings) == "known"
    assert first.to_dict("list") == {"big": [1.88, 3, 4.12], "small": [4.12, 3, 1.88]}


def test_the_file_reads_back_says_model_labelled_and_lacks_the_test_people(people, tiny_rater, tmp_path, capsys):
    command = ["rate", str(people), "--model", tiny_rater, "-o", str(out := tmp_path / "ratings.csv")]
    main(command)
    ratings = read_ratings(out)
    assert set(ratings["identity"]) == {"007", "7", "NA", "=1+1"} and list(ratings["word"].unique()) == BODY_WORDS
    assert set(ratings["rater"]) == {f"model-labelled by tiny, outfit {number}" for number in (1, 2)}
    assert "1 test people are not rated" in capsys.readouterr().err and "sexy" not in BODY_WORDS
    with pytest.raises(SystemExit, match="exists"):
        main(command)
    assert "tested" in set(rate_people(people, ["tall"], model=tiny_rater, everyone=True)["identity"])


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot load the image-text model"):
        ImageText(str(tmp_path))


def test_cached_features_follow_the_weights(people, tiny_rater):
    model, rows, hardware = ImageText(tiny_rater), join_manifests([people]), choose_hardware("cpu", amp=False)
    before = model.features(rows, hardware)
    with torch.no_grad():
        model.net.vision_model.head.layernorm.bias[0] += 1
    assert not np.allclose(model.features(rows, hardware), before)


def test_a_word_that_only_tells_the_sexes_apart_is_not_trusted():
    rng, sex = np.random.default_rng(0), pd.Series(np.arange(200) % 2)
    body = pd.Series(rng.normal(size=200))
    first, second = (
        pd.DataFrame({"stocky": 2 * body, "manly": 4 * sex, "noise": 0}) + rng.normal(size=(200, 3)) for _ in range(2)
    )
    checks = check("twice", first, second, sex)
    assert trusted(checks) == ["stocky"] and trusted(check("twice", first, second, None)) == ["stocky", "manly"]
    expected = pearsonr(first["stocky"], second["stocky"])
    assert checks.loc[0, ["value", "low", "high"]].tolist() == pytest.approx(
        [expected.statistic, *expected.confidence_interval()], abs=1e-4
    )
    assert trusted(pd.concat([checks, checks[checks["word"] != "stocky"].assign(check="another")])) == []
