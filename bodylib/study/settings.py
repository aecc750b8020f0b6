"""Settings are the literals in the notebooks' parameters cells. Profiles and `-p` override them."""

import ast
import difflib
import json
import math
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from bodylib.errors import InputError, listing
from bodylib.files import shipped
from bodylib.tables import TRUTH


def notebooks() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("notebooks").glob("[0-9][0-9]_*.ipynb"))}


def assigned(source: str) -> dict[str, ast.expr]:
    """What a cell of plain assignments gives to each name."""
    return {ast.unparse(line.targets[0]): line.value for line in ast.parse(source).body if isinstance(line, ast.Assign)}


@cache
def declared(notebook: str) -> dict[str, Any]:
    """A notebook's settings, with their defaults."""
    cells = json.loads(notebooks()[notebook].read_bytes())["cells"]
    source = next("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", []))
    return {name: ast.literal_eval(value) for name, value in assigned(source).items()}


def defaults() -> dict[str, Any]:
    return {name: value for notebook in notebooks() for name, value in declared(notebook).items()}


def checked(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, each in the type of its default. A name that no notebook declares is refused."""
    known = defaults()
    for name in settings.keys() - known.keys():
        near = difflib.get_close_matches(str(name), known, n=4, cutoff=0.5)
        hint = f"Did you mean {listing(near, separator=' or ')}?" if near else "See the notebooks' parameters cells."
        raise InputError(f"No notebook has a setting {name!r}. {hint}")
    return {name: _typed(name, value, known[name]) for name, value in settings.items()}


def _typed(name: str, value: Any, default: Any) -> Any:
    """Command lines give text, and so does YAML for `5e-5`."""
    text = str(value).strip()
    positive = name.endswith(
        ("epochs", "batch", "rate", "patience", "frames", "step", "steps", "height", "width", "size", "counts", "seeds")
    )
    try:
        if isinstance(default, bool):
            return TRUTH[text.lower()]
        if isinstance(default, int | float):
            number = type(default)(text)
            if not 0 <= number < (1 if name.endswith("_share") else math.inf) or (positive and not number):
                raise ValueError
            return number
    except (KeyError, ValueError):
        span = "from 0 to under 1" if name.endswith("_share") else "above 0" if positive else "0 or more"
        kinds = {bool: "true or false", int: f"a whole number, {span}", float: f"a number, {span}"}
        raise InputError(f"{name} must be {kinds[type(default)]}, not {value!r}.") from None
    if isinstance(default, list):
        items = value if isinstance(value, list) else [item.strip(" '\"") for item in text.strip("[]").split(",")]
        return [_typed(name, item, 1 if name.endswith("_counts") else "") for item in items if item != ""]
    return "" if value is None else text


def read_profile(name: str) -> dict[str, Any]:
    """The settings in one of our profiles, or in a YAML file of the user's."""
    ours = {path.stem: path for path in sorted((shipped("notebooks") / "profiles").glob("*.yml"))}
    path = ours.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"There is no profile {name!r}. Give a YAML file, or one of: {listing(list(ours))}.")
    try:
        return checked(dict(yaml.safe_load(path.read_bytes()) or {}) | {"profile": path.stem})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None


def departures(settings: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    """Name, value here and value in the `paper` profile, wherever the two differ."""
    paper = read_profile("paper")
    return [
        (name, settings[name], value)
        for name, value in paper.items()
        if not name.startswith(("profile", "cohort_", "ours_")) and settings.get(name, value) != value
    ]
