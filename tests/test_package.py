import doctest
import importlib
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml

import bodylib
from bodylib.fingerprint import PACKAGE, SOURCES

ROOT = PACKAGE.parent
MAY_IMPORT = {
    "study": {"study", "views", "metrics", "training", "models", "data", "cohort"},
    "views": {"views", "metrics"},
    "training": {"training", "models", "data"},
    **{part: {part} for part in ("models", "data")},
    **{part: {part, "data"} for part in ("metrics", "cohort")},  # for the names of the conditions
}


def test_imports_point_one_way():
    for module, (_, source) in SOURCES.items():
        if module.count(".") >= 2:
            imported = set(re.findall(r"(?:from|import) bodylib\.(\w+)", source.decode())) & MAY_IMPORT.keys()
            assert imported <= MAY_IMPORT.get(module.split(".")[1], set()), module


def test_the_public_names_load_on_first_use():
    script = "import sys, bodylib; print(*sys.modules)"
    assert not {"pandas", "torch"} & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert [getattr(bodylib, name).__name__ for name in bodylib.__all__] == bodylib.__all__


@pytest.mark.parametrize("module", sorted(name for name, (_, source) in SOURCES.items() if b">>> " in source))
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed


def test_the_conda_environment_lists_every_dependency():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"][:-1]
    as_on_pypi = {name.replace("pytorch", "torch").replace("-base", "") for name in listed}
    assert [name for name in needed if name not in as_on_pypi] == ["anny>=0.6.2,<0.7"]


def test_a_wheel_carries_the_notebooks_and_works_in_an_empty_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        for name in ("notebooks/profiles/paper.yml", "data_manifests/market1501.yml", "study/templates/index.html"):
            assert f"bodylib/{name}" in wheel.namelist()
        scores = {name.removeprefix("bodylib/reports/full/scores/") for name in wheel.namelist() if "reports/" in name}
        assert scores - {"portraits.jpg", "portraits.csv"} == {"LCRIM.npz", "NLCRIM.npz", "about.json"}
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"bodylib"}
    script = "import bodylib.study.explore as e; print(e.__file__, *e.explore().results['model'].unique(), sep='\\n')"
    opened = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True).splitlines()
    assert opened == [str(tmp_path / "site" / "bodylib" / "study" / "explore.py"), "LCRIM", "NLCRIM", "fused"]
    script = "from bodylib.study.settings import notebooks; print(*notebooks().values(), sep='\\n')"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True).splitlines()
    ours = sorted((ROOT / "notebooks").glob("*.ipynb"))
    assert found == [str(tmp_path / "site" / "bodylib" / "notebooks" / path.name) for path in ours]
