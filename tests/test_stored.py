"""What version 0.3.0 stored still opens. `stored/0.3.0.zip` has a run of the small lab, less its pages and figures."""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

from bodylib import choose_hardware, load_model, read_scores
from bodylib.cache.store import cache_folder
from bodylib.cli import main
from bodylib.study.explore import explore
from bodylib.training.embedding import embed


@pytest.fixture
def stored(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / "0.3.0.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def write_model(stored, kind, path):
    """The file that 0.3.0 was given: its names, shapes and facts, with seeded weights. Returns its embedding."""
    model, tensors = json.loads((stored / "models.json").read_bytes())[kind], {}
    for name, shape in model["shapes"].items():
        values = np.random.default_rng(zlib.crc32(name.encode())).normal(size=shape) / np.sqrt(np.prod(shape[1:]))
        if name in ("trunk.mean", "trunk.std"):
            values = 100 * np.abs(values) + 50
        tensors[name] = torch.tensor(np.abs(values) + 1 if name.endswith("var") else values).float()
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(tensors, path, {"bodylib": json.dumps(model["facts"])})
    return model["embedding"]


@pytest.mark.parametrize("kind", ["WordNet", "IdentityNet", "Classifier", "Siamese", "BodyNet"])
def test_a_model_gives_the_embedding_that_it_gave(stored, kind):
    expected = write_model(stored, kind, stored / "model.safetensors")
    crops = np.random.default_rng(0).integers(256, size=(1, 65, 65, 3), dtype=np.uint8)
    found = embed(load_model(stored), crops, choose_hardware("cpu", amp=False))
    np.testing.assert_allclose(found[0, :16], expected, rtol=1e-3, atol=1e-5)


def test_a_runs_model_opens_from_the_cache_and_is_never_cleared(stored):
    folder = cache_folder() / json.loads((stored / "run/LCRIM.json").read_bytes())["cache"]
    write_model(stored, "IdentityNet", folder / "model.safetensors")
    main(["cache", "--clear"])
    assert load_model(stored / "run/LCRIM.json").labels == ["a", "b"]


def test_a_run_is_explored_rendered_and_continued_with_the_same_results(stored):
    run = stored / "run"
    before = pd.read_csv(run / "results.csv")
    explorer = explore(run, resamples=10)
    assert set(explorer.measures.given) == {"LCRIM", "NLCRIM", "fused", "inception", "siamese", "ours"}
    assert (explorer.measures.pair, explorer.measures.raw) == (("LCRIM", "NLCRIM"), True)
    row = before.query("protocol == 'default' and model == 'ours' and condition == 'all' and metric == 'mAP'")
    assert read_scores(run / "scores/ours.npz").value("mAP") == pytest.approx(row["value"].item())
    for command in (["report", str(run)], ["run", "04", "--out", str(run)]):
        main(command)
        after = pd.read_csv(run / "results.csv").query("metric != 'mINP'")  # which that release lacked
        pd.testing.assert_frame_equal(after.reset_index(drop=True), before)
        page = (run / "README.md").read_text(encoding="utf-8")
        assert "| ours |" in page.partition("## Limits")[0] and "Overall, fusion beats" in page
