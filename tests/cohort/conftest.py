import pandas as pd
import pytest

from bodylib.cohort import render_cohort


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    rated = {"rated_people": 80, "rated_outfits": 1, "rated_stills": 1}
    train = {"train_people": 40, "train_stills": 2, "train_frames": 1}
    test = {"test_people": 4, "distractors": 2, "unmated": 2, "test_frames": 3}
    render_cohort(folder, height=64, workers=1, **rated, **train, **test)
    return folder


@pytest.fixture(scope="session")
def identity(cohort):
    return pd.read_csv(cohort / "identity.csv")
