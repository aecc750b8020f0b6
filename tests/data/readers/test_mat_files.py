from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.io.matlab import matfile_version

from bodylib import read_image, scan
from bodylib.errors import InputError
from bodylib.formats import matlab
from bodylib.formats.images import open_image, picture_bytes

NAMES = count()


def picture(*seed):
    return np.random.default_rng(seed).integers(256, size=(8, 4, 3), dtype=np.uint8)


@contextmanager
def mat_file(path):
    path.parent.mkdir(parents=True)
    with h5py.File(path, "w", userblock_size=512) as file:
        yield file
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\x00\x02IM")
    assert matfile_version(path) == (2, 0)


def store(file, value, name=None):
    """As MATLAB does: axes reversed, a cell array (here, a list of rows) as references, and [] as its two sizes."""
    name = name or f"#refs#/{next(NAMES)}"
    if isinstance(value, list):
        value = np.array([[store(file, cell) for cell in row] for row in value], dtype=h5py.ref_dtype)
    if value is None:
        file.create_dataset(name, data=np.zeros(2, np.uint64)).attrs["MATLAB_empty"] = np.uint8(1)
    else:
        file.create_dataset(name, data=value.T, compression="gzip")
    return file[name].ref


@pytest.fixture
def cuhk03(tmp_path):
    """Two camera pairs, of three people and of two. Slots 0, 1, 5 and 9 are filled."""
    with mat_file(path := tmp_path / "data" / "cuhk03_release" / "cuhk-03.mat") as file:
        for number, variant in enumerate(["labeled", "detected"]):
            pairs = [
                [
                    [picture(number, pair, person, slot) if slot in (0, 1, 5, 9) else None for slot in range(10)]
                    for person in range(people)
                ]
                for pair, people in enumerate([3, 2])
            ]
            store(file, [[pair] for pair in pairs], variant)
        sets = [np.array([[1.0, 2], [1, 3]])] + [np.array([[1.0, 1], [2, 1], [2, 2]])] * 19
        store(file, [[people] for people in sets], "testsets")
    return path


def test_cuhk03_file(cuhk03, scanned, tried):
    table = scanned("cuhk03")
    assert list(table.loc[table["split"] == "train", "identity"].unique()) == ["1-001", "2-001", "2-002"]
    own = table[table["identity"] == "1-003"]
    assert own[["split", "camera"]].to_numpy().tolist() == [["probe", "1"]] * 2 + [["gallery", "2"]] * 2
    for path, slot in zip(own["path"], [0, 1, 5, 9], strict=True):
        np.testing.assert_array_equal(read_image(path).permute(1, 2, 0).numpy(), picture(0, 0, 2, slot))
    assert tried(table) == ([1, 1, 3, 3], 4, pytest.approx((1 + (1 / 3 + 2 / 4) / 2) / 2))
    assert "20 pictures, and the whole of cuhk03 has 14,096" in table.attrs["said"]


def test_cuhk03_options(cuhk03, scanned):
    table = scanned("cuhk03", variant="Detected", test_set="20")
    assert set(table.loc[table["split"] == "probe", "identity"]) == {"1-001", "2-001", "2-002"}
    assert picture_bytes(table["path"].iloc[-1]) == picture(1, 1, 1, 9).tobytes()
    assert "cuhk03-detected has 14,097" in table.attrs["said"]
    for number in 0, 21:
        with pytest.raises(InputError, match="from 1 to 20"):
            scan("cuhk03", cuhk03.parent, test_set=number)


def test_cuhk03_folders(lay_out, scanned, tried):
    names = ["bounding_box_train/0001_c1_1.png", "query/0003_c1_2.png"]
    names += [f"bounding_box_test/{name}.png" for name in ("0002_c2_6", "0003_c1_1", "0003_c2_10")]
    home = lay_out(f"cuhk03-np/{variant}/{name}" for variant in ("labeled", "detected") for name in names)
    table = scanned("cuhk03")
    assert table["path"].str.contains("labeled").all()
    assert "cuhk03-np has 5,328" in table.attrs["said"]
    assert tried(table) == ([2], 3, 0.5)
    for table in scanned("cuhk03", variant="detected"), scanned("cuhk03", home / "cuhk03-np" / "detected"):
        assert table["path"].str.contains("detected").all()
        assert table.attrs["card"]["dataset"] == "cuhk03-np-detected"
    with pytest.raises(InputError, match="one split"):
        scan("cuhk03", home, test_set=2)
    (home / "cuhk-03.mat").touch()
    with pytest.raises(InputError, match="more than one set"):
        scan("cuhk03", home)


@pytest.fixture
def raid(tmp_path):
    seen = [(person, camera) for camera in range(1, 5) for person in range(1, 44)]
    seen = np.array([pair for pair in seen if pair not in [(8, 3), (34, 4)]], float)
    with mat_file(path := tmp_path / "data" / "RAiD_Dataset-master" / "RAiD_4Cams.mat") as file:
        store(file, np.stack([picture(*pair) for pair in seen.astype(int)], axis=-1), "dataset/images")
        store(file, seen[None, :, 0], "dataset/personID")
        store(file, seen[None, :, 1], "dataset/cam")
        assert (file["dataset/images"].shape, file["dataset/cam"].shape) == ((170, 3, 4, 8), (170, 1))
    return path


def test_raid(raid, scanned, tried):
    table = scanned("raid")
    assert table.groupby("split")["identity"].nunique().to_dict() == {"train": 21, "gallery": 20, "probe": 20}
    assert not {"8", "34"} & set(table["identity"])
    assert table.attrs["said"].splitlines() == [
        "The folder has 170 pictures, and the whole of raid has 6,920.",
        "Passed over. Pictures of people whom some camera missed: 6.",
    ]
    assert tried(table)[:2] == (list(range(1, 21)), 60)
    for camera in 2, 3, 4:
        assert tried(table, f"cameras-1-{camera}")[:2] == (list(range(1, 21)), 20)
    assert list(scanned("raid", seed="0")["split"]) == list(table["split"]) != list(scanned("raid", seed=1)["split"])


def test_threads_share_one_open_file(raid, scanned, monkeypatch):
    table = scanned("raid")
    monkeypatch.setattr(h5py, "File", None)
    with ThreadPoolExecutor(8) as pool:
        pictures = list(pool.map(open_image, table["path"]))
    for opened, person, camera in zip(pictures, table["identity"], table["camera"], strict=True):
        np.testing.assert_array_equal(opened, picture(int(person), int(camera)))


@pytest.mark.parametrize("key", ["labeled.0_0.2_0", "labeled.0_7.0_0", "labeled.0_0", "other.1", "testsets.0_0"])
def test_a_key_that_leads_to_no_picture(cuhk03, key):
    with pytest.raises(InputError, match=f"cuhk-03.mat.*{key}"):
        picture_bytes(f"{cuhk03}#{key}")


def test_oversized_cut_off_and_older_files(raid, monkeypatch):
    monkeypatch.setattr(matlab, "MAX_VALUES", 95)
    with pytest.raises(InputError, match="limit of 95"):
        open_image(f"{raid}#dataset.images.0")
    start = raid.read_bytes()[:3000]
    raid.rename(raid.with_name("whole"))
    for write in lambda: raid.write_bytes(start), lambda: savemat(raid, {"dataset": 1}):
        write()
        with pytest.raises(InputError, match="RAiD_4Cams.mat: it is cut off, or not a MATLAB v7.3 file"):
            scan("raid", raid.parent)
