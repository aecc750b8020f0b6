"""The notebooks that use a model's words, with tiny networks."""

from itertools import product

import pandas as pd
import yaml

from bodylib.cli import main
from bodylib.describing import Describer
from bodylib.files import shipped
from bodylib.study.records import read_run

SMALL = {"backbone": "test_resnet", "pretrained": False, "height": 32, "width": 16, "resamples": 20, "device": "cpu"}
SMALL |= {"core_epochs": 1, "trust_people": 6, "validation_people": 3, "words_rendered_people": 6, "words_pictures": 40}
SMALL |= {"describer_people": 6, "words_realism": ["bags"], "describer_realism": ["bags"]}


def test_a_model_rates_only_training_people_and_every_figure_says_so(write_people, tiny_rater, tmp_path):
    rows = pd.DataFrame(product([f"p{n}" for n in range(24)], "ab", range(2)), columns=["identity", "outfit", "shot"])
    people, out = write_people(rows), tmp_path / "run"
    (tmp_path / "small.yml").write_text(yaml.safe_dump(SMALL | {"rater": tiny_rater}))
    own = [str(shipped("notebooks") / f"{name}.ipynb") for name in ("which_words", "describer")]
    main(
        [
            "run",
            "00",
            "01",
            "02",
            *own,
            "--profile",
            str(tmp_path / "small.yml"),
            "--data",
            str(people),
            "--out",
            str(out),
        ]
    )

    rated, split = set(pd.read_csv(out / "model-labelled-ratings.csv")["identity"]), pd.read_csv(out / "split.csv")
    validating = set(pd.read_csv(out / "validation.csv")["identity"])
    assert rated == set(split.query("split == 'train'")["identity"]) - validating and len(rated) == 13

    records = read_run(out)["notebooks"]
    for page in ("01_annotation_averaging", "02_linguistic_core"):
        captions = pd.Series((out / f"{page}.html").read_text(encoding="utf-8")).str.extractall(
            "<figcaption>(.*?)</figcaption><div"
        )[0]
        assert captions[captions != "A toy"].str.contains("model-labelled").all() and len(captions) > 1
    checks = pd.read_csv(out / "tables/trust.csv")
    assert set(checks["check"]) == {"true of renders (synthetic)", "across outfits"} and len(checks) == 4 * 28
    assert "of 28 model-labelled words pass" in records["01_annotation_averaging"]["notes"]["Trust"]

    results = pd.read_csv(out / "results.csv").query("protocol == 'which-words' and metric == 'mAP'")
    assert len(results) == results["value"].nunique() == 4
    assert Describer.load(out / "describer.safetensors").weights.shape == (16, 28)
    assert tiny_rater not in (out / "run.json").read_text(encoding="utf-8")
