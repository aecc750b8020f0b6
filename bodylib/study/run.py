"""`Run`: what a notebook reads from the others, and the models that it gives to the run."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bodylib
from bodylib.data.trials import Trial
from bodylib.errors import InputError
from bodylib.formats.scores.reading import read_scores
from bodylib.metrics import Scores, compare
from bodylib.metrics.tables import summarise
from bodylib.study import records
from bodylib.study.inputs import StudyData
from bodylib.study.notebook import Notebook
from bodylib.training.effort import Effort


class Run(Notebook):
    """A notebook's run. Its methods follow the notebook's `resamples`, `device` and `amp`, if it has those settings."""

    @cached_property
    def data(self) -> StudyData:
        return StudyData(self)

    @property
    def resamples(self) -> int:
        return self.namespace.get("resamples", 1000)

    @property
    def hardware(self) -> Any:
        settings = self.settings()
        return bodylib.choose_hardware(settings.get("device", "auto"), amp=settings.get("amp", True))

    def has(self, name: str, *, made_by: str) -> bool:
        return name in self.others().get(made_by, {}).get("wrote", {})

    def read(self, name: str, *, made_by: str) -> Path:
        """The path of a file that another notebook wrote. If that changes, this one is out of date."""
        run, path = records.read_run(self.folder), self.folder / name
        if not self.has(name, made_by=made_by) or not path.exists():
            raise InputError(f"{name} is not in {self.folder} yet. Run {made_by}.ipynb first: it makes that file.")
        if made_by in (stale := records.out_of_date(run)):
            raise InputError(f"{name} is out of date, as an earlier notebook has changed. Rerun from {stale[0]}.ipynb.")
        if (found := records.digest(path)) != run["notebooks"][made_by]["wrote"][name]:
            raise InputError(f"{path} was edited after it was made. Run {made_by}.ipynb again.")
        self.record["read"][name] = found
        return path

    def left_out(self, notebook: str) -> bool:
        """Whether another notebook was left out. If it later runs, this one is out of date."""
        if found := self.has(f"{notebook}-left-out.txt", made_by=notebook):
            self.read(f"{notebook}-left-out.txt", made_by=notebook)
        return found

    def pictures(self, model: Any, rows: pd.DataFrame, *, size: Any = None) -> Any:
        """These few rows as one batch for the model, on the CPU: floats from 0 to 1, (rows, 3, height, width)."""
        return bodylib.choose_hardware("cpu").pictures(bodylib.crops_for(model, rows, size))

    def vectors(self, model: Any, rows: pd.DataFrame, *, size: Any = None, layer: str = "embedding") -> np.ndarray:
        """A model's embeddings of these rows."""
        return bodylib.embeddings(model, bodylib.crops_for(model, rows, size), self.hardware, layer=layer)

    def test_vectors(self, model: Any, *, size: Any = None) -> np.ndarray:
        """Its embeddings of `data.trial("test").rows`. After `add_model`, they come from the cache."""
        from bodylib.workflows.testing import embed_trials

        return embed_trials(model, self.data.tests(), size, self.hardware)[self.data.rules.name]

    def score(self, model: Any, trial: Trial, *, size: Any = None) -> Scores:
        return bodylib.match(model, trial, self.vectors(model, trial.rows, size=size), self.hardware)

    def report(
        self, protocol: str, scores: dict[str, Scores], *, dataset: str = "", conditions: bool = False
    ) -> pd.DataFrame:
        """Add each model's metrics to `results.csv`, and return those rows."""
        results = summarise(scores, resamples=self.resamples, conditions=conditions)
        self.results(results := results.assign(dataset=dataset or self.data.dataset, protocol=protocol))
        return results

    def gain(self, changed: Scores, usual: Scores) -> pd.DataFrame:
        """The paired differences: rows of metric, difference, low and high."""
        return compare(changed, usual, resamples=self.resamples)

    def keep_model(self, name: str, model: Any, *, size: Sequence[int] | None = None, **facts: Any) -> None:
        """Save a model's weights in `models/`, and any `facts` that later notebooks need in `NAME.json`."""
        weights, about = self.own(f"models/{self.stem(name)}.safetensors"), self.own(f"{self.stem(name)}.json")
        bodylib.save_model(model, self.write(weights), size=size)
        self.write(about).write_text(json.dumps({"file": weights} | facts, indent=1) + "\n", encoding="utf-8")
        self.record["models"].setdefault(name, {})["about"] = about

    def add_model(
        self,
        name: str,
        model: Any,
        *,
        size: Sequence[int] | None = None,
        pairs: int = 100_000_000,
        report: bool = True,
        fuses: Sequence[str] = (),
        effort: Effort | None = None,
        retrained: Any = (),
        **facts: Any,
    ) -> dict[str, Scores]:
        """Keep a model and test it, for the first table, the controls and the explorers. Gives its scores by protocol.

        `model` is any module, or scores by protocol, such as those of two models that it `fuses`. A network that
        compares pictures in pairs is given at most so many `pairs`. Without `report`, it waits for a later notebook
        to put its results in the table. Its `effort` stands beside them: by default, that of the history of its name.
        `retrained` are copies that learned from painted pictures, by control, and take its place in those controls.
        With scores, it names the controls that were so made.
        """
        if effort is None and (history := self._histories.get(f"history/{self.stem(name)}.csv")) and history.exists():
            effort = Effort.of(pd.read_csv(history))
        if name == "chance" or any(name in record["models"] for record in self.others().values()):
            name = f"{name} ({self.notebook})"
        if not isinstance(model, Mapping):
            from bodylib.study.scoring import score_everywhere

            print(f"Testing {name}", file=sys.stderr, flush=True)
            retrained = dict(retrained)
            scores = score_everywhere(self, model, size=size, pairs=pairs, retrained=retrained)
            self.keep_model(name, model, size=size, **facts)
            for part, copy in retrained.items():
                self.keep_model(f"{name}, {part}", copy, size=size)
        else:
            scores = dict(model)
        self.keep_scores(name, scores, self.data.protocols)
        about = {"fuses": list(fuses), "retrained": list(retrained), "effort": effort and asdict(effort)}
        self.record["models"][name] |= about
        for protocol in self.data.protocols if report else []:
            if protocol in scores:
                self.report(protocol, {name: scores[protocol]}, conditions=True)
        return scores

    def model(self, name: str, *, made_by: str = "") -> Kept:
        """A model that another notebook kept or added."""
        for notebook, record in self.others().items():
            if name in record["models"]:
                return Kept(self, notebook, record["models"][name])
        remedy = f"Run {made_by}.ipynb first: it makes that model." if made_by else "Run its notebook first."
        raise InputError(f"{name} is not in {self.folder} yet. {remedy}")

    def has_model(self, name: str) -> bool:
        return any(name in record["models"] for record in self.others().values())

    def models(self) -> dict[str, Kept]:
        """Every model that other notebooks have added. When one more is, the report says that this one lacks it."""
        self.record["models seen"] = list(records.tested_models(records.read_run(self.folder), but=self.notebook))
        return {name: self.model(name) for name in self.record["models seen"]}


@dataclass(frozen=True)
class Kept:
    """Another notebook's model. Whatever is read of it ties this notebook to that one."""

    run: Run
    notebook: str
    entry: dict[str, Any]

    @property
    def protocols(self) -> list[str]:
        return list(self.entry.get("scores", {}))

    @property
    def effort(self) -> Effort:
        return Effort(**self.entry.get("effort") or {})

    @property
    def retrained(self) -> list[str]:
        """The controls in which a copy that learned from such pictures took its place."""
        return self.entry.get("retrained", [])

    @property
    def facts(self) -> dict[str, Any]:
        return json.loads(self._read(self.entry["about"]).read_bytes())

    @property
    def history(self) -> pd.DataFrame:
        return pd.read_csv(self._read(f"history/{Path(self.entry['about']).stem}.csv"))

    def scores(self, protocol: str = "") -> Scores:
        """By default, the test people's under the first protocol."""
        return read_scores(self.scores_file(protocol or self.run.data.protocols[0]))

    def scores_file(self, protocol: str) -> Path:
        if protocol not in self.protocols:
            raise InputError(f"{self.notebook} stored no scores under {protocol}. It has {', '.join(self.protocols)}.")
        return self._read(self.entry["scores"][protocol])

    def load(self, into: Any = None) -> Any:
        if weights := self.facts.get("file"):
            self._read(weights)
        return bodylib.load_model(self._read(self.entry["about"]), into=into)

    def _read(self, name: str) -> Path:
        return self.run.read(name, made_by=self.notebook)
