"""`bodylib evaluate`: the report that our own models get, for any system's scores."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.formats.scores import several_files
from bodylib.formats.tables import write_table
from bodylib.metrics import Scores, compare
from bodylib.metrics.score_lists import ScoreLists
from bodylib.metrics.tables import by_condition, summarise, unused
from bodylib.study import folders
from bodylib.study.chapter import Chapter, file_name
from bodylib.views.curves import cmc_figure, open_set_figure, roc_figure
from bodylib.views.text import differences_table, percent

MAX_GROUPS = 60
HEADLINE = ["rank-1", "rank-10", "rank-20", "mAP", "AUC"]
SIZES = (
    "{probes:,} probes of {people:,} people meet {gallery:,} gallery entries: {mated:,} have a mate, {unmated:,} are "
    "strangers, and the rules leave {ignored:,} no mate. {failed:,} failed. Ranks are among {ranks among}. "
    "Intervals resample the probes' people."
)
BY_PERSON = "{}. Intervals resample the probes' people."
UNNAMED = (
    "{}. Intervals take the scores as independent, so they are too narrow if a person is behind several: "
    "a column `probe_identity` mends that."
)


def evaluate(
    paths: Sequence[Path],
    *,
    out: Path | None = None,
    exclude: Sequence[str] = (),
    require: Sequence[str] = (),
    by: str | None = None,
    distances: Sequence[Path] | None = None,
    column: Sequence[str] = (),
    missing: Sequence[str] = (),
    keep: Sequence[str] = (),
    insist: bool = False,
    resamples: int = 1000,
    **options: Sequence[str],
) -> Path:
    """Print the results, and return the report's folder. `options` are those of `read_scores`, as lists."""
    if resamples < 1:
        raise InputError(f"--resamples must be 1 or more, not {resamples}.")
    names, each = several_files.model_names(paths), several_files.for_each(paths, distances, **options)
    layouts = several_files.layouts(paths, column, missing, keep)
    folder = (out or folders.default_folder(file_name("-".join(["evaluate", *names])), paths)).resolve()
    files = {
        name: {key: Path(value).name if key != "distances" else value for key, value in ({"file": path} | own).items()}
        for name, path, own in zip(names, paths, each, strict=True)
    }
    with folders.staged(folder, kind="evaluate", inputs=paths) as staging:
        if inside := [path for path in paths if path.resolve().is_relative_to(folder)]:
            raise InputError(f"{inside[0]} is in the folder that the report replaces. Choose another with --out.")
        settings = {"files": files, "exclude": exclude, "require": require, "by": by, "insist": insist}
        settings |= {"column": column, "missing": missing, "keep": keep}
        report, models = Chapter("evaluate", "Results", staging, settings | {"resamples": resamples}), {}
        for name, path, own, layout in zip(names, paths, each, layouts, strict=True):
            rules = {"exclude": exclude, "require": require}
            scores, remarks = several_files.read_system(path, insist=insist, **rules, **own, **layout)
            models[name] = scores
            if "camera" in scores.probes and "camera" in scores.gallery and not scores.removed():
                remarks.append("Mates from the probe's own camera count. To ignore them, give --exclude camera.")
            report.note(name, " ".join([*described(scores, own["distances"]), *remarks]))
        group = "condition" if by is None else by
        paired = several_files.matched(models, group)
        if alone := [name for name in names if name not in paired and len(names) > 1]:
            why = "that takes two files that each have an id for every probe and gallery entry"
            report.note(unused("Not paired", names), f"{listing(alone)}: neither compared nor fused, as {why}.")
        if paired:
            name, how = unused("fused", names), "each system's scores less their mean, over their standard deviation"
            what = f"The mean of the z-scores of {listing(list(paired))}, matched by id: {how}."
            with several_files.remarks() as remarks:
                paired[name] = several_files.fused(paired)
            report.note(name, " ".join([what, *remarks]))
        models |= paired
        if by and not any(by in scores.probes for scores in models.values()):
            found = listing(list(models[names[0]].probes)) or "none"
            raise InputError(f"The probes have no column `{by}`; they have {found}.")
        if any(group in one.probes and one.probes[group].nunique() > MAX_GROUPS for one in models.values()):
            raise InputError(f'{group} has over {MAX_GROUPS} values. Give --by another column, or "" for none.')
        _measure(report, models, group, resamples)
        if paired:
            *parts, fusion = paired
            report.record["models"][fusion]["fuses"] = parts
        compare_models(report, paired, group, resamples)
        report.finish(subject=f"Scores of {listing(names)}")
    for topic, note in report.record["notes"].items():
        print(f"{topic}: {note}")
    print_tables(report)
    return folder


def print_tables(report: Chapter) -> None:
    for caption, table in report.record["tables"].items():
        print(f"\n{caption}\n{pd.DataFrame(table['data'], columns=table['columns']).to_string(index=False)}")


def described(scores: Scores, distances: bool = False) -> list[str]:
    if isinstance(scores, ScoreLists):
        remarks = [(UNNAMED if scores.people is None else BY_PERSON).format(scores)]
    else:
        remarks = [SIZES.format_map(scores.counts())]
    remarks += [f"The rule {rule} removed {count:,} same-person pairs." for rule, count in scores.removed().items()]
    if scores.value("AUC") < scores.evaluation.chance("AUC"):
        remarks.append("The AUC is under chance: check whether --distances should be given.")
    return [*remarks, "Read as distances."] if distances else remarks


def _measure(report: Chapter, models: dict[str, Scores], by: str, resamples: int) -> None:
    results = summarise(models, resamples=resamples, conditions=True, by=by)
    report.results(results.assign(dataset="scores", protocol=[_rules(models[name]) for name in results["model"]]))
    rows = {}
    for key, group in results.groupby(["condition", "metric"], sort=False):
        rows[key] = {row.model: percent(row.value, row.low, row.high) for row in group.itertuples()}
        chances, reasons = list(group["chance"].dropna().map(percent)), group["note"][group["note"] != ""].unique()
        rows[key]["chance"] = " / ".join(chances if len(set(chances)) > 1 else chances[:1]) or "–"
        rows[key]["note"] = "; ".join(reasons)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["condition", "metric"])
    report.table("results", table[[*models, "chance", "note"]], "Results, % (95% interval)", headline=True)
    for name, scores in models.items():
        report.keep_scores(name, {"": scores}, [""])
    if any(len(scores.probes) for scores in models.values()):
        figure = cmc_figure(models, "Identification", resamples=resamples, by=by)
        report.figure("cmc", figure, "CMC curves, with 95% intervals.", headline=True)
    figure = roc_figure(models, "Verification", resamples=resamples, by=by)
    report.figure("roc", figure, "ROC curves, with 95% intervals.", headline=True)
    if any(len(scores.open_set()) for scores in models.values()):
        figure = open_set_figure(models, "Open-set identification", resamples=resamples)
        report.figure("open-set", figure, "FNIR against FPIR, with 95% intervals.", headline=True)


def compare_models(report: Chapter, models: dict[str, Scores], by: str, resamples: int, protocol: str = "") -> None:
    parts = {name: by_condition(scores, by) for name, scores in models.items()}
    tables = [
        compare(parts[a][condition], part, resamples=resamples).assign(model=a, minus=b, condition=condition)
        for b, a in combinations(models, 2)
        for condition, part in parts[b].items()
    ]
    if tables:
        gaps = pd.concat(tables)[["model", "minus", "condition", "metric", "difference", "low", "high"]]
        suffix, under = (f"-{file_name(protocol)}", f" under {protocol}") if protocol else ("", "")
        write_table(gaps, report.write(f"tables/differences{suffix}.csv"))
        wide = differences_table(gaps, ["model", "minus", "condition"], HEADLINE)
        report.table(f"comparison{suffix}", wide, f"Paired differences{under}, in points (95% interval)", headline=True)


def _rules(scores: Scores) -> str:
    return " ".join(scores.removed()) or "all pairs"
