import pytest

from bodylib.errors import InputError
from bodylib.formats import xml
from bodylib.video.sidecars import read_sidecar


def thing(modality, x):
    return (
        f"<ObjectAnnotation><BiometricModality>{modality}</BiometricModality><BoundingBox><boundingBoxCoordinates>"
        f"<leftTopCoordinates><x>{x}</x><y>2</y></leftTopCoordinates><boxWidth>30</boxWidth><boxHeight>80</boxHeight>"
        "</boundingBoxCoordinates></BoundingBox></ObjectAnnotation>"
    )


def briar(path, *tracks):
    text = ""
    for track in tracks:
        frames = [f"<FrameAnnotation><FrameIndex>{n}</FrameIndex>{each}</FrameAnnotation>" for n, each in track.items()]
        text += f'<Track xmlns="http://standards.iso.org/iso-iec/30137/-4">{"".join(frames)}</Track>'
    path.write_text(
        '<mediaAnnotation xmlns="http://www.nist.gov/briar/xml/media"><subjectInfo><age>44</age></subjectInfo>'
        f"<detailedAnnotation><completeAnnotation>{text}</completeAnnotation></detailedAnnotation></mediaAnnotation>"
    )
    return path


def test_briar_gives_bodies_and_nothing_else(tmp_path):
    first = {0: thing(1, 99) + thing(15, 5), 1: "<NumDetections>0</NumDetections>", 2: thing(1, 99)}
    found = read_sidecar(briar(tmp_path / "a_WB_face_tracks.xml", first, {7: thing(15, 6.5)}))
    assert list(found) == ["frame", "x", "y", "width", "height", "track"]
    assert found.to_numpy().tolist() == [[0, 5, 2, 30, 80, "1"], [7, 6.5, 2, 30, 80, "2"]]
    assert read_sidecar(briar(tmp_path / "faces.xml", {0: thing(1, 99)})).empty


def test_loose_detections_are_not_taken_for_a_track(tmp_path):
    assert "track" not in read_sidecar(briar(tmp_path / "a_WB_face_detections.xml", {0: thing(15, 5)}))
    assert "track" not in read_sidecar(briar(tmp_path / "a_WB_face_tracks.xml", {0: thing(15, 5) + thing(15, 90)}))


def test_a_csv_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "a.csv").write_text("\ufeffFrame;X;Y;Width;Height;Track\n0;1,5;2;3;4;Ann\n1;;;;;\n2;0;0;0;0;Ann\n")
    assert read_sidecar(tmp_path / "a.csv").to_numpy().tolist() == [[0, 1.5, 2, 3, 4, "Ann"]]


@pytest.mark.parametrize("row", ["0.5,1,2,3,4", "-1,1,2,3,4", ",1,2,3,4", "1,1,2,,4", "1,1,2,-3,4", "1,left,2,3,4"])
def test_a_bad_csv_row_is_named(tmp_path, row):
    (tmp_path / "a.csv").write_text(f"frame,x,y,width,height\n0,1,2,3,4\n{row}\n")
    with pytest.raises(InputError, match="a.csv, row 3"):
        read_sidecar(tmp_path / "a.csv")


@pytest.mark.parametrize("x", ["left", "nan", ""])
def test_a_bad_xml_box_is_named(tmp_path, x):
    with pytest.raises(InputError, match="a.xml, track 1, frame '3'"):
        read_sidecar(briar(tmp_path / "a.xml", {3: thing(15, x)}))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<mediaAnnotation>\n<a>\n", "line 3"),
        ("<sigset/>", "not a BRIAR sidecar"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
        ("<a>" + " " * 100 + "</a>", "limit of 100 bytes"),
    ],
)
def test_unfit_xml_is_refused(tmp_path, monkeypatch, text, problem):
    monkeypatch.setattr(xml, "MAX_BYTES", 100)
    (tmp_path / "a.xml").write_text(text)
    with pytest.raises(InputError, match=f"a.xml.*{problem}"):
        read_sidecar(tmp_path / "a.xml")


@pytest.mark.parametrize("mark", [",", ", ", " "])
def test_mot_text(tmp_path, mark):
    rows = ["1,7,100,60,20,100,1,1,1.0", "1,8,5,5,20,100,0,7,1.0", "2,7,106,60,20,100,1,1,0.5"]
    (tmp_path / "gt.txt").write_text("\n".join(rows).replace(",", mark))
    found = read_sidecar(tmp_path / "gt.txt")
    assert found.to_numpy().tolist() == [[1, 100, 60, 20, 100, "7"], [2, 106, 60, 20, 100, "7"]]
    assert found.attrs == {"format": "MOT", "ignored": 1}


def test_mot_detections_have_no_track_and_short_rows_are_named(tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,100,60,20,100,0,-1,-1,-1\n")
    assert read_sidecar(tmp_path / "det.txt").to_numpy().tolist() == [[1, 100, 60, 20, 100]]
    (tmp_path / "det.txt").write_text("\n1,100,60,20,100\n")
    with pytest.raises(InputError, match="det.txt, row 2: with no header"):
        read_sidecar(tmp_path / "det.txt")
