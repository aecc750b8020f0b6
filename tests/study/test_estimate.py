"""The time that a run gives at its start."""

import pytest

from bodylib.study import estimate
from bodylib.study.settings import declared, notebooks, read_profile

PICTURES = {"rated": 8000, "training": 3000, "validation": 500, "test": 2000, "painted": 3000}


def seconds(profile="quick", pictures=PICTURES, **changed):
    given = read_profile(profile) | changed
    settings = {name: declared(path) for name, path in notebooks().items()}
    settings = {name: {key: given.get(key, value) for key, value in own.items()} for name, own in settings.items()}
    return estimate.estimate(settings, list(settings), pictures)


@pytest.fixture
def steady(monkeypatch):
    monkeypatch.setattr(estimate, "_seconds_a_picture", lambda *_, amp: 0.01)


def test_it_counts_each_pass_over_the_pictures(steady):
    """Two models take one more epoch of 3,000 pictures, each measured on 500 and 750."""
    more = seconds(transfer_epochs=6)["03_identity_transfer"] - seconds()["03_identity_transfer"]
    assert more == pytest.approx(2 * (3 * 3000 + 500 + 750) * 0.01)


@pytest.mark.parametrize("name", ["core_epochs", "height", "transfer_pictures"])
def test_a_setting_that_a_notebook_works_out_gives_no_estimate(name):
    """Such as `core_epochs = 2 * 3`, whose value is not known until the notebook runs."""
    small = {"backbone": "test_resnet", "width": 16}
    assert seconds(**small | {name: None}) == {}


def test_it_follows_the_caps_on_large_data(steady):
    large = PICTURES | {"rated": 10**5, "training": 10**5}
    assert seconds(pictures=large) == seconds(pictures=large | {"training": 10**6})
    assert all(sum(seconds(name, large).values()) > sum(seconds("quick", large).values()) for name in ("full", "paper"))
