"""Settings are the names in a notebook's parameters cell. Profiles and `-p` override them."""

import difflib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from bodylib.errors import InputError, listing
from bodylib.files import shipped
from bodylib.formats.tables import typed
from bodylib.study.cells import assigned, read_cells

STUDY = yaml.safe_load((shipped("notebooks") / "study.yml").read_bytes())
FIRST = STUDY["first"][0]  # the notebook that lays out the data
# Settings that name files, which are recorded by their names alone.
PATHS = ("data", "ratings", "rated_data", "unified_data", "unified_list", "somaset", "somaset_views")
_COUNTS = ("epochs", "batch", "patience", "frames", "step", "steps", "height", "width", "size", "counts", "seeds")


def notebooks() -> dict[str, Path]:
    """The study's own, in the order in which they run."""
    return {name: shipped("notebooks") / f"{name}.ipynb" for name in STUDY["first"] + STUDY["last"]}


def declared(path: Path) -> dict[str, Any]:
    """A notebook's settings, with their defaults. One that is worked out, such as 0.05 / 3, has None."""
    return {name: value for cell in read_cells(path, "code", "parameters") for name, value in assigned(cell).items()}


def defaults() -> dict[str, Any]:
    return {name: value for path in notebooks().values() for name, value in declared(path).items()}


def check_names(settings: dict[str, Any], own: Collection[str] = ()) -> None:
    """Refuse a name that is neither among `own` nor a setting of the study's notebooks."""
    known = {*own, *defaults()}
    for name in settings.keys() - known:
        near = difflib.get_close_matches(str(name), known, n=4, cutoff=0.5)
        hint = f"Did you mean {listing(near, separator=' or ')}?" if near else "`bodylib settings` lists them."
        raise InputError(f"No notebook has a setting {name!r}. {hint}")


def for_notebook(settings: dict[str, Any], own: dict[str, Any], *, ours: bool) -> dict[str, Any]:
    """Those that are among a notebook's `own`, each in the type of its default. Ours have ranges too."""
    found: dict[str, Any] = {name: typed(name, value, own[name]) for name, value in settings.items() if name in own}
    for name, value in found.items() if ours else ():
        if name in PATHS and isinstance(value, list):
            found[name] = list(map(str, value))
        for number in value if name.endswith("_counts") else [value] if type(own[name]) in (int, float) else []:
            if name.endswith(_COUNTS) and not (isinstance(number, int | float) and number > 0):
                raise InputError(f"{name} must be above 0, not {value!r}.")
            if number < 0 <= (own[name] or 0) or (name.endswith("_share") and number >= 1):
                span = "from 0 to under 1" if name.endswith("_share") else "0 or more"
                raise InputError(f"{name} must be {span}, not {value!r}.")
        if name.endswith("backbone"):
            from bodylib.models.backbone import check_backbone

            check_backbone(value)
    return found


def recorded(name: str, value: Any) -> Any:
    """A setting as plain data, and without the folders of any path."""
    if isinstance(value, list | tuple):
        return [recorded(name, item) for item in value]
    if isinstance(value, str | Path) and (name in PATHS or Path(value).is_absolute()):
        return Path(value).name
    return json.loads(json.dumps(value, default=str, skipkeys=True))


def read_profile(name: str, own: Collection[str] = ()) -> dict[str, Any]:
    """The settings in one of our profiles, or in a YAML file of the user's, which may set their notebook's `own`."""
    ours = {path.stem: path for path in sorted((shipped("notebooks") / "profiles").glob("*.yml"))}
    path = ours.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"There is no profile {name!r}. Give a YAML file, or one of: {listing(list(ours))}.")
    try:
        check_names(settings := dict(yaml.safe_load(path.read_bytes()) or {}), own)
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    return settings | {"profile": path.stem}


def departures(settings: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    """Name, value here and value in the `paper` profile, wherever the two differ."""
    paper = yaml.safe_load((shipped("notebooks") / "profiles" / "paper.yml").read_bytes())
    return [
        (name, settings[name], value)
        for name, value in paper.items()
        if not name.startswith(("profile", "cohort_", "ours_")) and settings.get(name, value) != value
    ]
