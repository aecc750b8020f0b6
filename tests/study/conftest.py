"""A small lab whose names are out to cause trouble, and the whole study's run on it."""

import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from bodylib.cli import main

SMALL = {"backbone": "test_resnet", "pretrained": False, "height": 32, "width": 16, "resamples": 50, "device": "cpu"}
SMALL |= {"core_epochs": 2, "transfer_epochs": 3, "transfer_batch": 16, "transfer_other_layers": ["layer3"]}
SMALL |= {"inception_backbone": "test_resnet", "inception_height": 32, "inception_width": 24, "inception_rate": 0.1}
SMALL |= {"siamese_epochs": 1, "unified_siamese_epochs": 1, "grid_siamese_epochs": 1, "unified_people": 12}
SMALL |= {"control_shuffled": True, "control_seeds": 2}
SMALL |= {"ours_epoch_size": 256, "ours_batch": 16, "ours_backbone": "test_resnet", "ours_height": 32, "ours_width": 16}
SMALL |= {f"{model}_retrained": ["body only"] for model in ("transfer", "inception", "ours")}
NAMES = ["007", "7", "NA", "<b>", "=1+1", "$x_1$", *(f"p{n}" for n in range(18))]
WORDS = ["tall", "<i>wide", "$x^$", "=lean"]


@pytest.fixture(scope="session")
def lab(tmp_path_factory, draw):
    folder, rng = tmp_path_factory.mktemp("lab"), np.random.default_rng(0)
    rows = []
    for (number, name), outfit, frame in product(enumerate(NAMES), range(3), range(4)):
        draw(folder / f"people/{number}-{outfit}-{frame}.png", number, rng=rng)
        split = "train" if number >= 8 else "probe" if outfit else "gallery"
        if (number, split) != (7, "gallery"):  # a stranger
            path, condition = f"people/{number}-{outfit}-{frame}.png", ["close range", "UAV", "<u>$y^$|"][outfit]
            rows.append((path, name, split, outfit, f"{outfit}-{frame // 2}", 6 * frame, condition))
    columns = ["path", "identity", "split", "outfit", "clip", "frame", "condition"]
    pd.DataFrame(rows, columns=columns).assign(mask="mask.png").to_csv(folder / "people.csv", index=False)
    Image.fromarray(np.pad(np.full((24, 4), 255, np.uint8), [(4, 4), (6, 6)])).save(folder / "mask.png")
    (folder / "people.yml").write_text("dataset: <em>lab $z^$")

    rated = pd.DataFrame([(f"rated/{n}-{k}.png", f"r{n}") for n in range(14) for k in range(3)], columns=columns[:2])
    for path, name in rated.to_numpy():
        draw(folder / path, 100 + int(name[1:]), rng=rng)
    rated.to_csv(folder / "rated.csv", index=False)
    truth = rng.normal(size=(15, len(WORDS)))
    ratings = [(f"r{n}", f"<s>{k}", *(truth[n] + rng.normal(size=len(WORDS)))) for n in range(15) for k in range(6)]
    pd.DataFrame(ratings, columns=["identity", "rater", *WORDS]).to_csv(folder / "ratings.csv", index=False)
    (folder / "small.yml").write_text(yaml.safe_dump(SMALL))
    return folder


@pytest.fixture(scope="session")
def data_flags():
    def data_flags(lab):
        files = {"--data": "people.csv", "--ratings": "ratings.csv", "--rated-data": "rated.csv"}
        return [part for flag, name in files.items() for part in (flag, str(lab / name))]

    return data_flags


@pytest.fixture(scope="session")
def first_report(lab, data_flags):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BODYLIB_CACHE", str(lab / "cache"))
        patch.chdir(lab)
        main(["run", "--profile", "small.yml", *data_flags(lab)])
    return lab / "reports" / "people-small"


@pytest.fixture
def report(first_report, tmp_path):
    return shutil.copytree(first_report, tmp_path / "report")
