"""Two CPU processes on loopback, against one."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from bodylib import embed_files, workers
from bodylib.cache.stages import embeddings, load_crops, train
from bodylib.errors import InputError
from bodylib.models.backbone import Trunk
from bodylib.papers.somatotype.networks import Siamese
from bodylib.papers.words.networks import IdentityNet
from bodylib.training.batches import pair_batches
from bodylib.training.embedding import embed
from bodylib.training.hardware import Hardware, choose_hardware
from bodylib.training.launcher import on_team
from bodylib.training.losses import identity_loss, pair_loss
from bodylib.training.recipe import Recipe

ALONE, PAIR = Hardware("cpu", "float32"), Hardware("cpu", "float32", ("cpu", "cpu"))


@pytest.fixture(autouse=True, scope="module")
def loopback_and_one_thread_each():
    """A lone process's own gradients move by 0.5% with its number of threads, which would hide a real difference."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        patch.setenv("OMP_NUM_THREADS", "1")
        yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("kind", ["identity", "pairs"])
def test_without_batchnorm_two_workers_get_the_gradients_of_one(kind, tmp_path, monkeypatch):
    """One step of SGD moves each weight by its gradient. Eleven pictures do not split evenly."""
    crops, people = np.random.default_rng(0).integers(256, size=(11, 65, 65, 3), dtype=np.uint8), np.arange(11) % 4
    recipe = Recipe(epochs=1, batch=22, rate=1.0, optimiser="sgd", choose_epoch=False)
    model, task = {
        "identity": (IdentityNet(Trunk("test_convnext", pretrained=False), "abcd"), {"loss": identity_loss}),
        "pairs": (Siamese(size=(65, 65)), {"loss": pair_loss, "batches": pair_batches}),
    }[kind]
    start, moves = model.state_dict(), []
    for hardware in (ALONE, PAIR):
        monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path / str(len(hardware.team))))
        trained = train(model, crops, people, recipe=recipe, hardware=hardware, **task)
        assert trained.folder.parent == tmp_path / str(len(hardware.team))
        moves.append({name: value - start[name] for name, value in trained.model.state_dict().items()})
    assert max(move.abs().max() for name, move in moves[0].items() if name.startswith("trunk") and "weight" in name) > 0
    for name, move in moves[0].items():
        assert (moves[1][name] - move).double().norm() <= 1e-3 * move.double().norm() + 1e-6, name


@pytest.mark.parametrize("count", [1, 700])
def test_no_picture_is_dropped_or_embedded_twice(count, network):
    crops, model = np.random.default_rng(0).integers(256, size=(count, 32, 32, 3), dtype=np.uint8), network()

    def counted(*, hardware):
        seen = []
        model.register_forward_pre_hook(lambda _, given: seen.append(len(given[0])))
        return embed(model, crops, hardware), workers.exchange(sum(seen))

    vectors, seen = on_team(counted, hardware=PAIR)
    np.testing.assert_allclose(vectors, embed(model, crops, ALONE), atol=1e-5)
    assert seen == ([350, 350] if count == 700 else [1, 1])  # an idle worker runs one picture to learn the units


def test_a_team_embeds_files_in_their_order_from_one_start(network, tmp_path, draw, monkeypatch):
    model, paths, starts = network(), [tmp_path / f"{number}.png" for number in range(1100)], []
    model.size = (32, 24)
    for person, path in enumerate(paths):
        draw(path, person)
    expected = embed_files(model, paths, device="cpu", amp=False)
    start = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, **how: starts.append(command) or start(command, **how))
    np.testing.assert_allclose(embed_files(model, paths, device="cpu,cpu", amp=False), expected, atol=1e-5)
    assert sum("torch.distributed.run" in command for command in starts) == 1


def test_a_team_and_a_lone_process_share_the_cache(network, tmp_path, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(tmp_path))
    crops = np.zeros((3, 32, 32, 3), np.uint8)
    embeddings(network(), crops, PAIR), embeddings(network(), crops, ALONE)
    assert len(list(tmp_path.glob("*write_embeddings-*/vectors.npy"))) == 1


def test_a_team_maps_the_crops_file_and_copies_none_of_it(tmp_path):
    np.save(tmp_path / "crops.npy", np.zeros((3, 32, 32, 3), np.uint8))
    crops = np.load(tmp_path / "crops.npy", mmap_mode="r")
    assert on_team(lambda crops, hardware: str(crops.filename), crops, hardware=PAIR) == str(tmp_path / "crops.npy")


def test_workers_with_different_data_stop(network):
    def differing(*, hardware):
        return embeddings(network(), np.full((3, 32, 32, 3), workers.rank(), np.uint8), hardware)

    with pytest.raises(InputError, match="workers differ"):
        on_team(differing, hardware=PAIR)


def test_one_workers_error_stops_the_others_and_reaches_the_caller(tmp_path, monkeypatch):
    def failing(*, hardware):
        workers.exchange()
        if workers.rank() == 1:
            raise InputError("only the second")
        workers.exchange()

    (tmp_path / "a space").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "a space"))
    with pytest.raises(InputError, match="only the second"):
        on_team(failing, hardware=PAIR)


def test_a_clusters_world_size_alone_makes_no_team(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "4")
    assert (workers.count(), workers.rank()) == (1, 0)


def test_one_parameter_names_a_team():
    assert choose_hardware("cpu, cpu", amp=False) == PAIR
    assert PAIR.describe() == "2 x cpu, float32"
    with pytest.raises(InputError, match="no device 'tpu'"):
        choose_hardware("cpu,tpu")


def job(folder):
    """What each process runs under torchrun. If a file says so, the second dies in its third epoch."""
    rows, hardware = pd.read_csv(f"{folder}/rows.csv"), choose_hardware("cpu", amp=False)
    crops, model, steps = load_crops(rows, (32, 24)), IdentityNet(Trunk("test_resnet", pretrained=False), "abcd"), []

    def count_steps(*_):
        steps.append(1)
        if len(steps) == 7 and workers.rank() == 1 and os.environ["KILL"] == "yes":
            os.kill(os.getpid(), 9)

    sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(count_steps)
    recipe = Recipe(epochs=4, batch=7, rate=1e-2, choose_epoch=False)
    trained = train(model, crops, rows["person"].to_numpy(), loss=identity_loss, recipe=recipe, hardware=hardware)
    vectors = embeddings(trained.model, crops, hardware)
    with open(f"{folder}/{workers.rank()}.json", "w") as file:  # noqa: PTH123
        json.dump({"steps": len(steps), "crops": crops.tolist(), "vectors": vectors.tolist()}, file)


def test_a_torchrun_job_with_a_killed_worker_resumes(pictures, tmp_path):
    crops, people = pictures(21)
    rows = pd.DataFrame({"path": [tmp_path / f"{number}.png" for number in range(21)], "person": people})
    for path, crop in zip(rows["path"], crops, strict=True):
        Image.fromarray(crop).save(path)
    rows.to_csv(tmp_path / "rows.csv")

    def torchrun(cache, kill):
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
        meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
        settings = os.environ | {"BODYLIB_CACHE": str(tmp_path / cache), "KILL": kill}
        if subprocess.run([*launcher, *meeting, __file__, tmp_path], env=settings, timeout=300).returncode == 0:
            return [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
        return None

    unbroken, killed, resumed = torchrun("a", "no"), torchrun("b", "yes"), torchrun("b", "no")
    assert killed is None
    assert unbroken[0] == unbroken[1] and unbroken[0]["crops"] == crops.tolist()
    assert (unbroken[0]["steps"], resumed[0]["steps"]) == (12, 6)
    assert torch.equal(torch.tensor(resumed[1]["vectors"]), torch.tensor(unbroken[0]["vectors"]))


if __name__ == "__main__":
    job(sys.argv[1])
