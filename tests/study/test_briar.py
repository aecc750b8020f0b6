"""From a folder of whole scenes in BRIAR's layout to the report, with two commands."""

from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from bodylib import embed_files, load_model, read_scores
from bodylib.cli import main
from bodylib.cohort import render_cohort
from bodylib.errors import InputError
from bodylib.metrics import Scores, templates

SETTINGS = {"backbone": "test_resnet", "pretrained": False, "height": 64, "width": 32, "resamples": 20, "amp": False}
SETTINGS |= {"core_epochs": 1, "transfer_epochs": 2, "cohort_height": 64, "cohort_rated_people": 12}
SETTINGS |= {"cohort_rated_outfits": 2}
BOX = (
    "<FrameAnnotation><FrameIndex>{}</FrameIndex><NumDetections>1</NumDetections><ObjectAnnotation>"
    "<BiometricModality>15</BiometricModality><BoundingBox><boundingBoxCoordinates><leftTopCoordinates><x>{}</x>"
    "<y>20</y></leftTopCoordinates><boxWidth>32</boxWidth><boxHeight>64</boxHeight></boundingBoxCoordinates>"
    "</BoundingBox></ObjectAnnotation></FrameAnnotation>"
)
SIDECAR = (
    '<mediaAnnotation xmlns="http://www.nist.gov/briar/xml/media"><detailedAnnotation><completeAnnotation>'
    '<Track xmlns="http://standards.iso.org/iso-iec/30137/-4">{}</Track>'
    "</completeAnnotation></detailedAnnotation></mediaAnnotation>"
)


def film(path, crops, *, boxed=True):
    """Thirteen frames of a walk across a scene. Frames 0, 6 and 12 hold the crops, and those between their mirrors."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264rgb", Fraction(30), width=160, height=96, pix_fmt="rgb24")
        stream.codec_context.options = {"qp": "0", "preset": "ultrafast"}
        for number in range(13):
            scene, crop = np.full((96, 160, 3), (90, 140, 60), np.uint8), np.asarray(Image.open(crops[number // 6]))
            scene[20:84, 40 + 2 * number : 72 + 2 * number] = crop[:, ::-1] if number % 6 else crop
            container.mux(stream.encode(av.VideoFrame.from_ndarray(scene)))
        container.mux(stream.encode())
    boxes = "".join(BOX.format(number, 40 + 2 * number) for number in range(13 * boxed))
    path.with_name(f"{path.stem}_WB_face_tracks.xml").write_text(SIDECAR.format(boxes))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The folder, and each video's crops. The first probe's sidecar finds nobody."""
    folder, filmed = tmp_path_factory.mktemp("briar"), {}
    people = {"rated_people": 0, "train_people": 8, "test_people": 5, "distractors": 0, "unmated": 0}
    shots = {"train_stills": 0, "gallery_stills": 0, "train_frames": 3, "test_frames": 3}
    render_cohort(folder / "cohort", height=64, workers=1, **people, **shots)
    cohort = pd.read_csv(folder / "cohort" / "identity.csv")
    cohort["person"] = [f"G{number:05}" for number in pd.factorize(cohort["identity"])[0]]
    empty = cohort.index[cohort["split"] == "probe"][0]
    for number, (_, frames) in enumerate(cohort.groupby(["person", "clip"])):
        row = frames.iloc[0]
        place = "uav" if row.platform == "uav" else "close_range" if row.distance_m < 100 else f"{row.distance_m}m"
        where = "controlled/rand" if row.split == "gallery" else f"field/{place}"
        outfit, release = f"set{2 - (row.outfit % 2 if row.split == 'train' else row.split == 'probe')}", "BTS1"
        name = (
            f"{'BRS1' if row.split == 'train' else release}/{row.person}/{where}/wb/{row.person}_{outfit}_{number}.mp4"
        )
        filmed[name] = [folder / "cohort" / path for path in frames["path"]]
        film(folder / "BGC1" / name, filmed[name], boxed=row.name != empty)
    (folder / "small.yml").write_text(yaml.safe_dump(SETTINGS))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BODYLIB_CACHE", str(folder / "cache"))
        patch.chdir(folder)
        main(["scan", "briar", "BGC1", "-o", "briar.csv"])
        main(["run", "00", "01", "02", "03", "04", "--data", "briar.csv", "--profile", "small.yml", "--out", "report"])
    return folder, filmed


@pytest.fixture(autouse=True)
def own_cache(study, monkeypatch):
    monkeypatch.setenv("BODYLIB_CACHE", str(study[0] / "cache"))


def test_the_report_is_by_distance_and_counts_the_empty_probe_as_a_miss(study):
    report = study[0] / "report"
    results = pd.read_csv(report / "results.csv").query("notebook == '04_fusion_analysis' and model == 'LCRIM'")
    assert list(results["condition"].unique()) == ["all", "close range", "UAV", "100-300 m", "370-600 m"]
    scores = read_scores(report / "scores" / "LCRIM.npz")
    assert {name: scores.counts()[name] for name in ("probes", "unmated", "failed")} == {
        "probes": 20,
        "unmated": 4,
        "failed": 1,
    }
    assert "1 show nobody" in (report / "index.html").read_text(encoding="utf-8")
    assert not [path for path in report.rglob("*.*") if str(study[0]).encode() in path.read_bytes()]


def test_scores_from_video_are_those_from_the_same_frames_as_crops(study):
    folder, filmed = study
    stored, model = read_scores(folder / "report/scores/LCRIM.npz"), load_model(folder / "report/LCRIM.json")
    stored = stored.select(~stored.probes["failed"].to_numpy())
    rows = [(name.split("/")[1], name, path) for name, paths in filmed.items() for path in paths]
    rows = pd.DataFrame(rows, columns=["identity", "recording", "path"])
    vectors, enrolled = embed_files(model, rows["path"], amp=False), rows["recording"].str.contains("controlled")

    probes, clips = templates(vectors, rows, unit="clip")
    gallery, people = templates(vectors[enrolled], rows[enrolled], unit="person")
    names = stored.probes["id"].str.extract(r"(BTS1/.*\.mp4)")[0]
    crops = Scores.from_embeddings(probes, gallery, clips, people).matrix
    crops = pd.DataFrame(crops, clips["id"], people["id"]).loc[names, stored.gallery["id"]].to_numpy()
    assert np.abs(crops - stored.matrix).max() < 0.01 * crops.std()


def test_a_video_embeds_as_the_mean_of_every_sixth_frame(study, tmp_path):
    folder, filmed = study
    model, (name, _) = load_model(folder / "report/NLCRIM.json"), next(iter(filmed.items()))
    with av.open(folder / "BGC1" / name) as container:
        frames = [frame.to_image() for frame in container.decode(video=0)][::6]
    for number, frame in enumerate(frames):
        frame.save(tmp_path / f"{number}.png")
    paths = [tmp_path / "0.png", folder / "BGC1" / name, tmp_path / "1.png", tmp_path / "2.png"]
    vectors = embed_files(model, paths, detect="none", amp=False)
    np.testing.assert_allclose(vectors[1], vectors[[0, 2, 3]].mean(0), atol=1e-5)
    with pytest.raises(InputError, match="gone.jpg"):
        embed_files(model, [tmp_path / "gone.jpg"])
