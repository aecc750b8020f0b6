import ast
import json

import pytest

from bodylib.cli import main
from bodylib.errors import InputError
from bodylib.files import shipped
from bodylib.study.cells import read_cells
from bodylib.study.settings import declared, defaults, departures, for_notebook, notebooks, read_profile


def checked(settings):
    return for_notebook(settings, defaults(), ours=True)


def test_a_misspelt_setting_is_refused_before_any_work(tmp_path):
    with pytest.raises(SystemExit, match="'epocs'. Did you mean .*core_epochs"):
        main(["run", "-p", "epocs", "5", "--out", str(tmp_path / "run")])
    assert not list(tmp_path.iterdir())


def test_a_wrong_backbone_is_refused_before_any_work(tmp_path):
    with pytest.raises(SystemExit, match="no backbone 'resnet18.a1'. Did you mean resnet18.a"):
        main(["run", "-p", "inception_backbone", "resnet18.a1", "--out", str(tmp_path / "run")])
    assert not list(tmp_path.iterdir())


def test_a_users_settings_keep_their_types():
    own = {"weights": [0.5], "dropout_rate": 0.1, "shift": 0.0, "anything": None}
    given = {"weights": "[0.1, 0.2]", "dropout_rate": "0.0", "shift": "-0.2", "anything": "{'a': (1, 2)}"}
    expected = {"weights": [0.1, 0.2], "dropout_rate": 0.0, "shift": -0.2, "anything": {"a": (1, 2)}}
    assert for_notebook(given, own, ours=False) == expected


def test_the_settings_are_listed_and_the_template_is_short(capsys):
    main(["settings"])
    listed = capsys.readouterr().out
    assert all(f"\n{name} = " in listed for name in defaults())
    lines = "\n".join(read_cells(shipped("notebooks") / "template.ipynb", "code")).splitlines()
    assert len(list(filter(None, lines))) < 40


def test_text_takes_the_type_of_the_default(tmp_path):
    given = {"amp": "false", "core_epochs": "3", "transfer_layers": "[stem, layer3]", "protocol": 3, "data": "a.csv"}
    expected = {"amp": False, "core_epochs": 3, "transfer_layers": ["stem", "layer3"], "protocol": "3"}
    assert checked(given) == expected | {"data": ["a.csv"]}
    (tmp_path / "mine.yml").write_text("transfer_rate: 5e-5")
    assert checked(read_profile(str(tmp_path / "mine.yml"))) == {"transfer_rate": 0.00005, "profile": "mine"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("amp", "maybe"),
        ("core_epochs", 2.5),
        ("core_rate", "nan"),
        ("seed", -1),
        ("held_out_share", 20),
        ("transfer_epochs", 0),
        ("template_step", 0),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        checked({name: value})


@pytest.mark.parametrize("path", sorted((shipped("notebooks") / "profiles").glob("*.yml")), ids=lambda path: path.stem)
def test_each_profile_holds_declared_settings_and_its_own_name(path):
    assert read_profile(path.stem)["profile"] == path.stem
    assert f"profile: {path.stem}\n" in path.read_text()


def test_departures_are_whatever_differs_from_the_paper_profile():
    assert departures(defaults() | read_profile("paper")) == []
    assert ("backbone", "resnet18.a1_in1k", "resnet101.tv_in1k") in departures(defaults())


@pytest.mark.parametrize("notebook", notebooks())
def test_notebooks_are_clean_and_agree_on_shared_defaults(notebook):
    cells = json.loads(notebooks()[notebook].read_bytes())["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    assert all(word in "".join(cells[0]["source"]) for word in ("**Reads**", "**Writes**"))
    assert declared(notebooks()[notebook]).items() <= defaults().items()
    imports = [line for cell in read_cells(notebooks()[notebook], "code") for line in cell.splitlines()]
    imports = [line for line in imports if line.startswith(("import ", "from "))]
    assert len(imports) <= 5 and not any("(" in line for line in imports)
    tree = ast.parse("\n".join(read_cells(notebooks()[notebook], "code")))
    stored = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    assert not stored & {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
