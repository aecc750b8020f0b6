"""The manual: its links lead somewhere, and its examples work.

Examples run on a few made-up files, with a tiny random backbone and one epoch. `bodylib run` is planned and not
started, and a published dataset is not scanned.
"""

import re
import shlex
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm

from bodylib import Network, Scores, Trunk, cli, save_model
from bodylib.files import PACKAGE
from bodylib.study import records, runner
from bodylib.study.chapter import Chapter
from bodylib.study.plan import Plan

ROOT = PACKAGE.parent
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BACKBONES = re.compile(r"resnet18\.a1_in1k|resnet50\.tv_in1k|vit_small_patch14_dinov2\.lvd142m")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    published = [ROOT / "reports" / name / "README.md" for name in ("full", "market1501", "prcc", "casia-b")]
    for page in [*ROOT.glob("*.md"), *MANUAL, *published]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{name_of(page)}: {file}#{anchor}"


def write_pictures(draw):
    for (number, name), day, shot in product(enumerate(["anna", "bo", *"cdef"]), ["monday", "friday"], [1, 2]):
        draw(Path(f"people/{name}/{day}/{shot:03}.jpg"), number)
    for number, name in enumerate(["a", "b", "probe"]):
        draw(Path(f"{name}.jpg"), number)
    Path("pictures").symlink_to("people")
    cli.main(["scan", "folders", "people", "-o", "people.csv"])
    for name in ("others", "rated"):
        pd.read_csv("people.csv")[:12:2].assign(path=lambda rows: "people/" + rows["path"]).to_csv(
            f"{name}.csv", index=False
        )


def write_scores():
    rng, people = np.random.default_rng(0), pd.DataFrame({"identity": range(10), "id": range(10)})
    matrix = rng.normal(size=(10, 10)) + 3 * np.eye(10)
    np.save("distmat.npy", -matrix[:, :8])
    np.save("theirs.npy", rng.normal(size=(24, 4)))
    people.assign(pid=people["id"], camera=1).to_csv("query.csv", index=False)
    people.assign(pid=people["id"], id=people["id"] + 10, camera=2)[:8].to_csv("gallery.csv", index=False)
    pairs = pd.DataFrame([(f"p{a}", a, f"g{b}", b, matrix[a, b]) for a, b in product(range(10), repeat=2)])
    pairs[[3, 1, 0, 4]].to_csv("four_column.txt", sep=" ", header=False, index=False)
    theirs = ["probe_template_id", "probe_subject_id", "bio_ref_template_id", "bio_ref_subject_id", "score"]
    pairs.to_csv("bob.csv", header=theirs, index=False)
    for name in ("scores", "theirs"):
        pairs.to_csv(
            f"{name}.csv", header=["probe", "probe_identity", "gallery", "gallery_identity", "score"], index=False
        )
    (scores := Scores(matrix, *(people.assign(id=[f"{side}{n}" for n in range(10)]) for side in "pg"))).save("ours.npz")
    for name, seed in {"seed-0": 0, "seed-1": 1, "seed-2": 2, "quick": 0}.items():
        run = Chapter("mine", "Mine", Path("reports", name).resolve(), {"seed": seed})
        run.keep_scores("untrained", {"default": scores, "validation": scores}, ["default"])
        run.finish(data={"identity": "lab", "dataset": "lab", "protocols": ["default"]})
    Path("reports/full/scores").mkdir(parents=True)
    scores.save("reports/full/scores/LCRIM.npz")


def write_ratings_and_a_model():
    rng = np.random.default_rng(0)
    rows = [(person, rater, *rng.integers(1, 6, 2)) for person, rater in product(range(6), "abc")]
    ratings = pd.DataFrame(rows, columns=["identity", "rater", "tall", "stocky"])
    ratings.to_csv("online.csv", index=False)
    ratings.assign(rater=ratings["rater"] + "2").to_excel("lab.xlsx", index=False)
    Path("reports/people-quick").mkdir(parents=True)
    save_model(Network(Trunk("test_resnet")), "reports/people-quick/ours.safetensors", size=(32, 16))
    Path("reports/people-quick/ours.json").write_text('{"file": "ours.safetensors"}')


def plan(names, *, profile, out, settings, publish):
    Plan(names, profile, settings).within(records.read_run(Path("nowhere")))
    return Path()


def run_shell(block):
    for line in block.replace("\\\n", " ").splitlines():
        command = re.sub(r"^for .*; do (.*); done$", r"\1", line).replace("$seed", "0")
        program, *arguments = shlex.split(command, comments=True)
        if program == "cp":
            shutil.copy(*arguments)
        elif program == "bodylib" and arguments[0] != "scan":
            cli.main(arguments)
        elif program == "bodylib" and arguments[1] == "folders":
            cli.main([*arguments, "--force"])


@pytest.mark.parametrize("page", [page for page in MANUAL if "```" in page.read_text(encoding="utf-8")], ids=name_of)
def test_examples(page, tmp_path, monkeypatch, draw):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "run_study", plan)
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, **options: create(name, **options | {"pretrained": False}))
    Path("notebooks").symlink_to(ROOT / "notebooks")
    write_pictures(draw), write_scores(), write_ratings_and_a_model()
    if page.stem == "ratings":  # the form's page makes a file of this name itself
        shutil.copy("online.csv", "ratings.csv")
    names = {}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        small = re.sub(r"epochs=\d+", "epochs=1", BACKBONES.sub("test_resnet", block))
        if language == "python":
            exec(small, names)
        elif language == "sh":
            run_shell(small)
