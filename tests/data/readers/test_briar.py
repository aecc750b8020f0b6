import shutil

import av
import numpy as np
import pytest

from bodylib import scan
from bodylib.errors import InputError

SUBJECTS = [f"G0000{number}" for number in range(1, 6)]
FAR = "BTS2/full/G00001/field/500m/wb/G00001_set1_struct_1623185822092_45efd745.mp4"
STILL = "BTS2/full/G00001/controlled/images_jpg/wb/G00001_set2_wb0_03_45_662fb70a.JPG"
FACE = "BTS2/full/G00001/controlled/images_jpg/face/G00001_set2_face0_03_45_662fb70a.jpg"
DISTRACTOR = "BTS1/distractors/G00038/controlled/rand/wb/G00038_set2_rand_a.mp4"


@pytest.fixture
def home(lay_out):
    names = [FAR, STILL, FACE, FAR.replace(".mp4", "_WB_face_tracks.xml"), FAR.replace(".mp4", ".jpg")]
    names += [name[:-4] + "_WB_face_detections.xml" for name in (FAR, STILL)]
    places = "controlled/rand", "field/close_range"
    names += [f"BTS2/full/{p}/{at}/wb/{p}_set{n}_rand_a.mp4" for p in SUBJECTS for at in places for n in (1, 2)]
    names += [f"BRS2/vol1/G02003/field/{at}/wb/G02003_set1_struct_a.mp4" for at in ("1000m", "close_range_UAV", "town")]
    first = [DISTRACTOR, "BRS1/G00021/controlled/rand/wb/G00021_set2_rand_a.mp4", "BRS1/logo.png"]
    return lay_out([f"BGC2/{name}" for name in names] + [f"BGC1/{name}" for name in first])


def people(table, split):
    return set(table.loc[table["split"] == split, "identity"])


def test_folders_give_the_labels(home, scanned):
    table = scanned("briar", seed=1)  # which enrols G00001
    train = table[table["split"] == "train"].astype(object).fillna("")
    assert train[["identity", "release", "distance_m", "platform", "condition"]].to_numpy().tolist() == [
        ["G00021", "BRS1", "", "ground", "close range"],
        ["G02003", "BRS2", 1000, "ground", "over 600 m"],
        ["G02003", "BRS2", "", "uav", "UAV"],
        ["G02003", "BRS2", "", "ground", "unknown"],
    ]
    assert table.dropna(subset="boxes").set_index("path")["boxes"].to_dict() == {
        str(home / "BGC2" / FAR): str(home / "BGC2" / FAR.replace(".mp4", "_WB_face_tracks.xml")),
        str(home / "BGC2" / STILL): str(home / "BGC2" / STILL.replace(".JPG", "_WB_face_detections.xml")),
    }
    assert not table["path"].str.contains("/face/").any()
    assert "Left out 1" in table.attrs["said"] and "logo.png" in table.attrs["said"]


def test_the_drawn_test(home, scanned, tried):
    table = scanned("briar")
    assert table.groupby("split")["outfit"].agg(set)[["gallery", "probe"]].tolist() == [{"set2"}, {"set1"}]
    assert table.loc[table["split"] == "probe", "condition"].tolist() == ["370-600 m"] + ["close range"] * 5
    assert set(table.loc[table["role"] == "distractor", "identity"]) == {"G00038"}
    (absent,) = people(table, "probe") - people(table, "gallery")
    entries = ["G00038"] + [person for person in SUBJECTS if person != absent]
    ranks = [None if person == absent else entries.index(person) + 1 for person in ["G00001", *SUBJECTS]]
    assert tried(table)[:2] == (ranks, 5)
    assert len({frozenset(people(scanned("briar", seed=seed), "gallery")) for seed in range(3)}) > 1


def test_a_distractor_with_three_stills_is_one_gallery_entry(home, lay_out, scanned, tried):
    before = tried(scanned("briar"))[1]
    lay_out(f"BGC1/BTS1/distractors/G00039/controlled/images_jpg/wb/G00039_set2_wb{n}_a.jpg" for n in range(3))
    table = scanned("briar")
    assert tried(table)[1] == before + 1
    assert table.attrs["passed over"] == ["Face media: 1.", "Media in neither the gallery nor the probes: 13."]


def test_swapped_outfits_keep_the_distractors(home, scanned):
    table = scanned("briar", gallery_outfit="set1")
    distractor = table["role"] == "distractor"
    outfits = table[~distractor].groupby("split")["outfit"].agg(set)
    assert (outfits["gallery"], outfits["probe"], distractor.sum()) == ({"set1"}, {"set2"}, 1)


@pytest.mark.filterwarnings("ignore:Left out")
def test_releases(home, scanned):
    assert set(scanned("briar", releases="bgc1, BTS2")["release"]) == {"BRS1", "BTS1", "BTS2"}
    assert set(scanned("briar", releases=["BRS1", "BRS2"])["split"]) == {"train"}
    assert set(scanned("briar", home / "BGC2/BTS2/full")["release"]) == {"BTS2"}
    with pytest.raises(InputError, match="no release BTS9. It has: BGC1, BGC2, BRS1"):
        scan("briar", home, releases="BTS9")
    shutil.copytree(home / "BGC2/BTS2", home / "copy/BTS2")
    with pytest.raises(InputError, match="twice"):
        scan("briar", home)


def sigset(path, *signatures):
    """Each signature is its people, a file, and maybe a start, a stop and a unit."""
    text = ""
    for number, (subjects, file, *part) in enumerate(signatures):
        span = "".join(
            f"<e:{tag}>{value}</e:{tag}>" for tag, value in zip(("start", "stop", "unit"), part, strict=False)
        )
        text += f"<signature><name>s{number}</name>{''.join(f'<subjectId>{s}</subjectId>' for s in subjects.split())}"
        text += f"<sigmember><modality>wholeBody</modality><filePath>./{file}</filePath>{span}</sigmember></signature>"
    space = "http://www.nist.gov/briar/xml/sigset"
    path.write_text(f'<sigset xmlns="{space}" xmlns:e="{space}-eval"><signatures>{text}</signatures></sigset>')
    return path


@pytest.fixture
def gallery(tmp_path):
    return sigset(tmp_path / "g.xml", ("G00038", DISTRACTOR, "NA", "NA", "NA"), ("G00001", STILL), ("G00001", FACE))


def test_sigsets(home, gallery, scanned, tried, tmp_path):
    near = "BTS2/full/G00002/field/close_range/wb/G00002_set1_rand_a.mp4"
    parts = [("G00001", FAR, 0, 90, "frame"), ("G00001", FAR, 3, 4.5, "second")]
    probes = sigset(tmp_path / "p.xml", *parts, ("G00002", near), ("G00001 G00002", FAR))
    table = scanned("briar", gallery_sigset=gallery, probe_sigset=str(probes))
    listed = table.loc[table["split"] == "probe", ["start", "stop", "unit"]].astype(object).fillna("")
    assert listed.to_numpy().tolist() == [[0, 90, "frames"], [3, 4.5, "seconds"], ["", "", ""]]
    assert people(table, "train") == {"G00021", "G02003"}
    assert tried(table) == ([2, 2, None], 2, 0.5)
    assert table.attrs["said"].count("for faces or for several people") == 2
    table = scanned("briar", gallery_sigset=gallery, probe_sigset=probes, releases="BGC2")
    assert tried(table) == ([1, 1, None], 1, 1)


def test_spans_that_are_empty_or_past_the_end_are_clamped(home, gallery, scanned, tmp_path):
    with av.open(home / "BGC2" / FAR, "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=32, height=32)
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        container.mux(stream.encode())
    spans = [(5, 5, "frame"), (30, 40, "frame"), (0, 0, "frame"), (1, 1, "second"), (15, 40, "frame"), (7, 9, "second")]
    probes = sigset(tmp_path / "p.xml", *(("G00001", FAR, *span) for span in spans))
    table = scanned("briar", gallery_sigset=gallery, probe_sigset=probes)
    parts = table.loc[table["split"] == "probe", ["start", "stop"]].to_numpy().tolist()
    assert parts == [[4, 5], [19, 20], [0, 1], [9, 10], [15, 40]]
    assert "5 spans are empty or past the end" in table.attrs["said"] and "1, as clamping" in table.attrs["said"]


@pytest.mark.parametrize(
    ("signatures", "message"),
    [
        ([("G00001", FAR.replace("500m", "600m"))], "p.xml lists files that are not here"),
        ([("G00001", FAR, 1, 2)], "signature s0: .* not a span"),
        ([("G00001", FAR, 1, "end", "frame")], "signature s0: .* not a span"),
        ([("", FAR)], "needs a subjectId"),
        ([], "not a sigset"),
    ],
)
@pytest.mark.filterwarnings("ignore:Left out")
def test_bad_sigsets(home, gallery, tmp_path, signatures, message):
    with pytest.raises(InputError, match=message):
        scan("briar", home, gallery_sigset=gallery, probe_sigset=sigset(tmp_path / "p.xml", *signatures))
