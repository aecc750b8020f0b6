"""`bodylib test`: a report on models that are trained already, under every protocol of a manifest."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bodylib.commands.evaluate import compare_models, described
from bodylib.data import check_data, label, passed_over, protocol_of
from bodylib.errors import InputError, listing
from bodylib.formats.scores import arrays, several_files
from bodylib.metrics.tables import summarise
from bodylib.study import folders
from bodylib.study.chapter import Chapter, file_name
from bodylib.study.report import first_tables
from bodylib.views.curves import cmc_figure, roc_figure
from bodylib.workflows.inputs import split_manifest
from bodylib.workflows.loading import load_model
from bodylib.workflows.testing import evaluate_model


def report_on_models(
    models: Sequence[str], *, data: Path, out: Path | None, size: Sequence[int] | None, resamples: int, **options: Any
) -> Path:
    """Print the results, and return the report's folder. `options` are those of `evaluate_model`."""
    names = several_files.model_names([Path(model) for model in models])
    with several_files.remarks() as said:
        manifest = split_manifest(data, test_share=options["test_share"])
    files = [data, *(Path(model) for model in models if not model.startswith("timm:"))]
    folder = (out or folders.default_folder(file_name("-".join(["test", data.stem, *names])), files)).resolve()
    with folders.staged(folder, kind="test", inputs=files) as staging:
        loaded = {name: _opened(model, size) for name, model in zip(names, models, strict=True)}
        sizes = {name: model.size for name, model in loaded.items() if hasattr(model, "labels")}
        settings = {"data": data.name, "sizes": sizes, "resamples": resamples} | options
        report, source = Chapter("test", "Results", staging, settings), label(manifest)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The manifest has no split")  # the notes say it
            tested = {name: evaluate_model(model, data, **options) for name, model in loaded.items()}
        if remarks := [*said, *passed_over(manifest)]:
            report.note("Data", " ".join(remarks))
        if sizes:
            report.note("Pictures", listing([f"{name} sees {h} x {w}" for name, (h, w) in sizes.items()]) + ".")

        protocols, dataset = list(tested[names[0]]), manifest.attrs["card"]["dataset"]
        report.record["data"] = {"identity": source, "dataset": dataset, "protocols": protocols}
        for name, by_protocol in tested.items():
            report.keep_scores(name, by_protocol, protocols)
        for protocol in protocols:
            scores = {name: tested[name][protocol] for name in names}
            report.note(protocol, " ".join([*described(scores[names[0]]), *_shared_labels(manifest, protocol)]))
            results = summarise(scores, resamples=resamples, conditions=True)
            report.results(results.assign(dataset=dataset, protocol=protocol))
            for curve, draw in {"CMC": cmc_figure, "ROC": roc_figure}.items():
                figure = draw(scores, f"{source}, {protocol}", resamples=resamples)
                caption = f"{curve} curves under {protocol}, with 95% intervals."
                report.figure(f"{curve.lower()}-{file_name(protocol)}", figure, caption, headline=True)
            compare_models(report, scores, "condition", resamples, protocol)
        report.finish(subject=f"{listing(names)} on {source}")
    for topic, note in report.record["notes"].items():
        print(f"{topic}: {note}")
    for caption, table in first_tables(folder).items():
        print(f"\n{caption}\n{table.to_string(index=False)}")
    return folder


def _shared_labels(manifest: pd.DataFrame, protocol: str) -> list[str]:
    """How many probes share their gallery's outfit or session."""
    rules = protocol_of(manifest.attrs["card"], protocol)
    checks = check_data(rules.select(manifest), rules, opened=False).astype(object).fillna("unknown").to_numpy()
    return [f"{check}: {count} ({outcome})." for check, count, outcome in checks if "their gallery's" in check]


def _opened(model: str, size: Sequence[int] | None) -> Any:
    if not (held := arrays.load(Path(model))):
        return load_model(model, size=size)
    if len(held) > 1:
        raise InputError(f"{model} holds {listing(list(held))}. Give a file with the embeddings alone.")
    return next(iter(held.values()))
