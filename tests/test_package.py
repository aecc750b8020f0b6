import doctest
import importlib
import re
import subprocess
import sys
import zipfile

import pytest

import bodylib
from bodylib.cli import main
from bodylib.files import PACKAGE

ROOT = PACKAGE.parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*.py")
}
CORE = ["metrics", "data", "models", "training", "views"]
# Each may import from itself and from those before it. The decoders turn files into tables, pictures and frames.
DECODERS = ["formats.tables", "formats.matlab", "formats.images", "video.decoding"]
LAYERS = ["lazy", "errors", "files", "hub", "workers", "fingerprint", *DECODERS, *CORE, "formats", "cache", "video"]
LAYERS += ["cohort", "papers", "describing", "workflows", "explorer", "study", "commands", "cli", "__main__"]


def layer(module):
    return LAYERS.index(max((name for name in LAYERS if f"{module}.".startswith(f"bodylib.{name}.")), key=len))


def test_imports_point_one_way():
    for module, source in SOURCES.items() - {("bodylib", SOURCES["bodylib"])}:
        for imported in re.findall(r"^ *(?:from|import) (bodylib\.[\w.]+)", source, flags=re.MULTILINE):
            assert layer(imported) <= layer(module), f"{module} imports {imported}"


def test_the_core_names_no_paper_model_or_notebook_and_only_the_papers_name_their_models():
    for module, source in SOURCES.items():
        if module != "bodylib" and LAYERS[layer(module)] in CORE:
            assert not re.findall(r"(?i)LCRIM|somatotype|siamese|inception|words paper|notebook \d", source), module
        assert module.startswith("bodylib.papers.words") or "LCRIM" not in source, module


def test_the_version_is_the_changelogs_and_the_api_page_has_every_public_name(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert f"## {capsys.readouterr().out.split()[1]}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    page = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")
    assert [name for name in bodylib.__all__ if not re.search(rf"`{name}[(`]", page)] == []


def test_the_public_names_load_on_first_use():
    script = "import sys, bodylib; print(*sys.modules)"
    assert not {"pandas", "torch"} & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert [getattr(bodylib, name).__name__ for name in bodylib.__all__] == bodylib.__all__


@pytest.mark.parametrize("module", sorted(name for name, source in SOURCES.items() if ">>> " in source))
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed


def test_a_wheel_carries_the_notebooks_and_works_in_an_empty_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        for name in ("notebooks/profiles/paper.yml", "data_manifests/market1501.yml", "study/templates/index.html"):
            assert f"bodylib/{name}" in wheel.namelist()
        assert "bodylib/describing/describer.safetensors" in wheel.namelist()
        assert {"bodylib/notebooks/template.ipynb", "bodylib/reports/full/scores/ours.npz"} <= set(wheel.namelist())
        assert not [name for name in wheel.namelist() if "market1501/" in name or name.endswith(".png")]
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"bodylib"}
    script = "import bodylib.study.explore as e; print(e.__file__, *e.explore().results['model'].unique(), sep='\\n')"
    opened = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True).splitlines()
    assert opened == [str(tmp_path / "site" / "bodylib" / "study" / "explore.py"), "LCRIM", "NLCRIM", "fused"]
    script = "from bodylib.study.settings import notebooks; print(*notebooks().values(), sep='\\n')"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True).splitlines()
    ours = sorted((ROOT / "notebooks").glob("[01]*.ipynb"))
    assert sorted(found) == [str(tmp_path / "site" / "bodylib" / "notebooks" / path.name) for path in ours]
