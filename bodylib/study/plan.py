"""What one `bodylib run` is to do: which notebooks, in which order, and with which settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bodylib.errors import InputError, listing
from bodylib.study import records
from bodylib.study.settings import (
    FIRST,
    PATHS,
    STUDY,
    check_names,
    declared,
    for_notebook,
    notebooks,
    read_profile,
    recorded,
)


class Plan:
    """`paths` has every notebook that may run, in order. A bad name or value is refused here, before any work."""

    def __init__(self, names: Sequence[str], profile: str | None, overrides: dict[str, Any]) -> None:
        if fixed := overrides.keys() & {"run_dir", "profile"}:
            raise InputError(f"Use --out and --profile, not -p {listing(sorted(fixed))}.")
        self.ours, self.named = notebooks(), {path.stem: path for path in map(find_notebook, names)}
        self.paths = {name: self.ours[name] for name in STUDY["first"]} | self.named
        self.paths |= {name: self.paths.pop(name, self.ours[name]) for name in STUDY["last"]}
        self.own = {name: declared(path) for name, path in self.paths.items()}

        theirs = [setting for name in self.named for setting in self.own[name]]
        check_names(overrides, theirs)
        self.overrides, self.profile, self.afresh = overrides, read_profile(profile or "quick", theirs), bool(profile)
        self.data = for_notebook(self.profile | overrides, {"data": []}, ours=True).get("data", [])
        self.name = "-".join([*(Path(path).stem for path in self.data), self.profile["profile"]])

    def within(self, run: dict[str, Any]) -> tuple[set[str], dict[str, Any], dict[str, dict[str, Any]]]:
        """The notebooks that must run, the settings for any of ours that joins the run later, and each one's own."""
        earlier, readers = run["notebooks"], self._readers()
        wanted = {*(self.named or self.ours), *readers.values()}
        if self.named.keys() - self.ours.keys() and FIRST not in earlier:
            wanted.add(FIRST)
        for name in self.overrides:
            if not any(name in self.own[notebook] for notebook in wanted):
                owners = [notebook for notebook in self.ours if name in self.own[notebook]]
                raise InputError(f"{name} is a setting of {listing(owners)}, which this command does not run.")

        # A user's notebook may have a `height` of its own, which must not reach ours when they run after it.
        asked = {name for notebook in wanted & self.ours.keys() for name in self.own[notebook]}
        for_ours = {name: value for name, value in self.overrides.items() if name in asked}
        usual = run.get("settings", {k: v for record in earlier.values() for k, v in _given(record).items()})
        usual = (usual if usual and not self.afresh else self.profile) | for_ours
        each = {}
        for name in self.paths:
            kept = {} if self.afresh else _given(earlier.get(name, {}))
            if name in self.ours:
                given = {k: v for k, v in (usual | kept | for_ours).items() if readers.get(k, name) == name}
            else:
                given = self.profile | kept | self.overrides
            each[name] = for_notebook(given, self.own[name], ours=name in self.ours)
        return wanted, {k: v for k, v in usual.items() if k not in PATHS and recorded(k, v) == v}, each

    def _readers(self) -> dict[str, str]:
        """Each file goes to the first notebook that takes it, except that ratings can be studied with no pictures."""
        files = self.overrides.keys() & set(PATHS)
        if self.named and files == {"ratings"}:
            return {}
        return {file: next(name for name in self.ours if file in self.own[name]) for file in files}


def find_notebook(name: str) -> Path:
    """A notebook by its path, or one of the study's by its name or number."""
    ours = notebooks()
    if Path(name).suffix == ".ipynb" and Path(name).is_file():
        path = Path(name).resolve()
        if "run_dir" not in declared(path):
            raise InputError(f"{name} needs a cell tagged parameters that sets run_dir, as template.ipynb has.")
        if path.stem in (*records.COMMANDS, "index", "explorer"):
            raise InputError(f"A report has another use for the name {path.stem}. Rename the notebook.")
        return path
    if found := [
        path for stem, path in ours.items() if Path(name).stem in (stem, stem[:2], stem[:2].removeprefix("0"))
    ]:
        return found[0]
    raise InputError(f"There is no notebook {name!r}. Give a file's path, or one of: {listing(sorted(ours), most=20)}.")


def _given(record: dict[str, Any]) -> dict[str, Any]:
    """The settings that a notebook was given from outside, less the paths, which a run does not keep."""
    return {name: record["parameters"][name] for name in record.get("given", []) if name not in path_settings(record)}


def path_settings(record: dict[str, Any]) -> list[str]:
    return [name for name in (*PATHS, *record.get("paths", [])) if record.get("parameters", {}).get(name)]
