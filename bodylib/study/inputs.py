"""The study's data, as its first notebook leaves it for the others."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bodylib.cache.store import cache_folder, stage
from bodylib.data.cards import Protocol
from bodylib.data.crops import digests, stamp
from bodylib.data.frames import fewer_recordings, spread_frames
from bodylib.data.manifest import label, unjoined, write_manifest
from bodylib.data.trials import Trial
from bodylib.errors import InputError
from bodylib.fingerprint import fingerprint
from bodylib.metrics.archive import decode_table, encode_table
from bodylib.study import folders
from bodylib.study.settings import FIRST

if TYPE_CHECKING:
    from bodylib.study.run import Run


class StudyData:
    """A run's `data`. Its tables name pictures by their paths, so they stay in the cache, and the run points there."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @cached_property
    def _identity(self) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
        return self._follow("identity-data.json", FIRST)

    @property
    def manifest(self) -> pd.DataFrame:
        """A row a picture. `split` is train, held-out, validation gallery, validation probe, gallery or probe."""
        return self._identity[0]["manifest"]

    @property
    def rules(self) -> Protocol:
        return Protocol(**json.loads(self.run.read("identity-data.json", made_by=FIRST).read_bytes())["protocol"])

    @property
    def training(self) -> pd.DataFrame:
        """The training people's pictures, as a manifest for `train_model`."""
        return self.manifest[self.manifest["split"].isin(["train", "held-out"])].assign(split="train")

    @property
    def label(self) -> str:
        return self._about["identity"]

    @property
    def dataset(self) -> str:
        return self._about["dataset"]

    @property
    def protocols(self) -> list[str]:
        """The names of those that models are tested under. The first also chose the splits."""
        return self._about["protocols"]

    @property
    def _about(self) -> dict[str, Any]:
        self.run.read("identity-data.json", made_by=FIRST)
        return self.run.others()[FIRST]["data"]

    def trial(self, people: str, *, rows: pd.DataFrame | None = None, rules: Protocol | None = None) -> Trial:
        """The "validation" or "test" people's gallery and probes."""
        step = self.run.settings().get("template_step") or self.run.others()[FIRST]["parameters"]["template_step"]
        return Trial.of(self.manifest if rows is None else rows, rules or self.rules, people, step=step)

    def tests(self) -> dict[str, Trial]:
        """The test people's trial under each of the `protocols`."""
        tables, facts = self._identity
        found = {self.rules.name: self.trial("test")}
        for number, other in enumerate(facts.get("others", [])):
            found[other["name"]] = self.trial("test", rows=tables[f"other-{number}"], rules=Protocol(**other))
        return found

    def control_sample(self, test: Trial) -> Trial:
        """The test's recordings that the painted controls take. They are the same whatever frames a model sees."""
        usual = Trial.of(
            self.manifest, self.rules, "test", step=self.run.others()[FIRST]["parameters"]["template_step"]
        )
        pictures = self._identity[1].get("control pictures", 0)
        kept = fewer_recordings(usual.rows, pictures, by=["identity", "split"], least=1, seed=0)
        return Trial(test.rows[test.rows["recording"].isin(kept["recording"])], test.protocol)

    def rated(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rated people's pictures, and their ratings."""
        tables = self.tables("rated-data.json", made_by=FIRST)
        return tables["rated"], tables["ratings"]

    def tables(self, name: str, *, made_by: str) -> dict[str, pd.DataFrame]:
        """What another notebook left with `save_tables`."""
        return self._follow(name, made_by)[0]

    def save_tables(self, name: str, tables: dict[str, pd.DataFrame], **facts: Any) -> None:
        texts = {key: json.dumps({"columns": encode_table(one), "attrs": one.attrs}) for key, one in tables.items()}
        facts = {"cache": stage(_write_tables, texts=texts).name, "tables": list(tables)} | facts
        self.run.write(name).write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")

    def save(
        self,
        manifest: pd.DataFrame,
        rules: Protocol,
        rated: pd.DataFrame,
        ratings: pd.DataFrame,
        others: dict[str, tuple[Protocol, pd.DataFrame]],
    ) -> None:
        """Each pointer holds a hash of its pictures, so that a changed picture puts later notebooks out of date.

        `others` has the dataset's further protocols, each with its test rows.
        """
        if "validation" in (protocols := [rules.name, *others]):
            raise InputError("A protocol cannot be named validation: that is the name of the validation people's.")
        tables = {"manifest": manifest} | {f"other-{n}": rows for n, (_, rows) in enumerate(others.values())}
        facts = {"protocol": asdict(rules), "others": [asdict(other) for other, _ in others.values()]}
        facts["control pictures"] = self.run.settings().get("control_pictures", 0)
        self.save_tables("identity-data.json", tables, pictures=_pictures(tables.values()), **facts)
        self.save_tables("rated-data.json", {"rated": rated, "ratings": ratings}, pictures=_pictures([rated]))
        names = {"identity": label(manifest), "rated": label(rated), "dataset": manifest.attrs["card"]["dataset"]}
        self.run.record["data"] = names | {"protocols": protocols}
        self.run.record["pictures"] = _amounts(manifest, rules, rated, self.run.settings())

    def save_split(self, people: pd.DataFrame, drawn: pd.DataFrame, rules: Protocol) -> None:
        """Write `split.csv` and `validation.csv` with their cards, from the rows before and after `hold_out`."""
        roles = {split: drawn.loc[drawn["split"] == split, "id"] for split in ("train", "held-out")}
        training = people["split"] == "train"
        people = people.assign(held_out=training & people["id"].isin(roles["held-out"]))
        split = people[~training | people["held_out"] | people["id"].isin(roles["train"])]
        validation = drawn[drawn["split"].str.startswith("validation")]
        validation = validation.assign(split=validation["split"].str.removeprefix("validation "))
        plain = {name: value for name, value in asdict(rules).items() if name not in ("name", "rows")}
        validation.attrs["card"]["protocols"] = {rules.name: plain}
        for name, rows in {"split": split, "validation": validation}.items():
            write_manifest(unjoined(rows), self.run.write(f"{name}.csv"), seen_from=folders.home(self.run.folder))

    def _follow(self, name: str, made_by: str) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
        facts = json.loads(self.run.read(name, made_by=made_by).read_bytes())
        folder, tables = cache_folder() / facts["cache"], {}
        for key in facts.get("tables") or [path.stem for path in folder.glob("*.json")] or ["any"]:
            if not (path := folder / f"{key}.json").exists():
                raise InputError(f"What {name} names is not in this machine's cache. Run {made_by}.ipynb again.")
            stored = json.loads(path.read_bytes())
            tables[key] = decode_table(stored["columns"])
            tables[key].attrs = stored["attrs"]
        if "pictures" in facts:
            _check_unchanged([table for table in tables.values() if "path" in table], facts["pictures"], folder)
        return tables, facts


def _amounts(manifest: pd.DataFrame, rules: Protocol, rated: pd.DataFrame, settings: dict[str, Any]) -> dict[str, int]:
    """About how many pictures of each kind the networks will be given, for the estimate of a run's time."""
    from bodylib.papers.controls import possible  # which loads torch

    training = spread_frames(manifest[manifest["split"] == "train"], count=settings["transfer_frames"], seed=0)
    validation, test = (
        Trial.of(manifest, rules, people, step=settings["template_step"]).rows for people in ("validation", "test")
    )
    painted = len(possible(test)) * min(len(test), settings["control_pictures"] or len(test))
    found = {"rated": rated, "training": training, "validation": validation, "test": test}
    return {name: len(rows) for name, rows in found.items()} | {"painted": painted}


def _pictures(tables: Iterable[pd.DataFrame]) -> str:
    return fingerprint(*map(digests, tables))


def _check_unchanged(tables: list[pd.DataFrame], pictures: str, folder: Path) -> None:
    """The pictures are read only if a file's size or time is new. Those shape no result, so they are in no key."""
    mark = folder / f"unchanged-{pictures}-{stamp(path for table in tables for path in table['path'])}"
    if not mark.exists():
        if _pictures(tables) != pictures:
            raise InputError(f"Pictures have changed or moved since they were checked. Run {FIRST}.ipynb again.")
        with suppress(OSError):  # a cache that cannot be written costs only time
            mark.touch()


def _write_tables(folder: Path, *, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / f"{name}.json").write_text(text, encoding="utf-8")
