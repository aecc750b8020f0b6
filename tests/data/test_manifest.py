import os
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest

from bodylib import read_manifest
from bodylib.data.cards import Protocol, protocol_of
from bodylib.data.manifest import join_manifests, write_manifest
from bodylib.errors import InputError


def write(folder, text, name="m.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_identities_are_text_and_other_columns_are_kept(tmp_path):
    manifest = read_manifest(write(tmp_path, "path,identity,site\na.jpg,007,x\nb.jpg,7,y\nc.jpg,NA,\n"))
    assert list(manifest["identity"]) == ["007", "7", "NA"]
    assert list(manifest["site"].fillna("none")) == ["x", "y", "none"]


def test_a_file_from_a_spreadsheet_reads_as_the_clean_one(tmp_path):
    clean = write(tmp_path, "path,identity,split,distance_m\np/é.jpg,Zoë,train,12.5\n", "clean.csv")
    saved = write(tmp_path, "\ufeffOur data\n\nPath; Identity;Split;Distance M\n\np\\é.jpg;Zoë;Train;12,5\n;;;\n")
    pd.testing.assert_frame_equal(read_manifest(saved), read_manifest(clean))


def test_paths_start_at_the_given_root_then_the_cards_then_the_folder(tmp_path):
    path = write(tmp_path, "path,identity\na.jpg,1\n")
    assert read_manifest(path)["path"][0] == str(tmp_path / "a.jpg")
    write(tmp_path, "root: pictures", "m.yml")
    assert read_manifest(path)["path"][0] == str(tmp_path / "pictures" / "a.jpg")
    assert read_manifest(path, root=tmp_path / "other")["path"][0] == str(tmp_path / "other" / "a.jpg")


def test_conditions_are_derived_unless_given(tmp_path):
    rows = ["50,ground,", "50,UAV,", "100,,", "370,,", "1000,,", "50,,indoors", "50,,100-300M", ",,"]
    text = "path,identity,distance_m,platform,condition\n" + "".join(f"{n}.jpg,a,{r}\n" for n, r in enumerate(rows))
    expected = ["close range", "UAV", "100-300 m", "370-600 m", "over 600 m", "indoors", "100-300 m", "unknown"]
    assert list(read_manifest(write(tmp_path, text))["condition"]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,identity\na.jpg,1\n\nb.jpg,\n", "row 4: identity is empty"),
        ("path,identity,split\na.jpg,1,test\n", "row 2: split must be one of train, gallery, probe"),
        ("path,identity,split\na.jpg,1,train\nb.jpg,1,\n", "row 3: split must be"),
        ("path,identity,distance_m\na.jpg,1,far\n", "row 2, column distance_m"),
        ("path,identity,x,y,width\na.jpg,1,0,0,5\n", "row 2: a box needs"),
        ("path,identity,x,y,width,height\na.jpg,1,0.1,0.1,0.5,0.5\n", "row 2: a box is at least one pixel"),
        ("path,person\na.jpg,1\n", "no column named identity"),
    ],
)
def test_bad_rows_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"m.csv.*{message}"):
        read_manifest(write(tmp_path, text))


@pytest.mark.parametrize(
    "card",
    ["protocol: {}", "protocols: {a: {galery: image}}", "protocols: {a: {exclude: camera}}", "[1", "- a"],
)
def test_a_bad_card_is_named(tmp_path, card):
    write(tmp_path, card, "m.yml")
    with pytest.raises(InputError, match="m.yml is not a valid card"):
        read_manifest(write(tmp_path, "path,identity\na.jpg,1\n"))


def test_a_protocol_chooses_rows():
    manifest = pd.DataFrame({"split": ["train", "probe", "probe", "gallery"], "camera": ["1", "1", "3", "1"]})
    card = {"protocols": {"first": {}, "third camera": {"rows": {"probe": {"camera": [3]}}}}}
    assert protocol_of(card).name == "first"
    assert list(protocol_of(card, "third camera").select(manifest).index) == [0, 2, 3]
    with pytest.raises(InputError, match="lacks: outfit"):
        Protocol(exclude=["outfit"]).select(manifest)


def test_joined_manifests_keep_their_people_and_clips_apart(tmp_path):
    a = write(tmp_path, "path,identity,clip,id\na/1.jpg,1,c,mine\na/2.jpg,1,c,\na/3.jpg,2,c,\n", "a.csv")
    b = write(tmp_path, "path,identity,clip\nb/1.jpg,1,c\n", "b.csv")
    joined = join_manifests([a, b], same_people=False)
    assert list(joined["source"]) == ["a", "a", "a", "b"]
    assert list(joined["identity"]) == ["a/1", "a/1", "2", "b/1"]
    assert list(joined["id"]) == ["a/1.jpg", "a/2.jpg", "a/3.jpg", "b/1.jpg"]
    assert list(joined["recording"].factorize()[0]) == [0, 0, 1, 2]
    assert joined["own_id"][0] == "mine"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.5,9,", "whole frame numbers. If they are times, write seconds"),
        ("0,2.5,Frames", "whole frame numbers"),
        ("0,-1,", "negative"),
        ("5,5,", "stop must be after start"),
        (",0,seconds", "stop must be after start"),
        ("0,5,ms", "unit must be frames, seconds or empty"),
    ],
)
def test_a_bad_part_of_a_video_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"m.csv, row 3: .*{message}"):
        read_manifest(write(tmp_path, f"path,identity,start,stop,unit\na.mp4,1,0.5,,Seconds\na.mp4,1,{row}\n"))


def test_a_unit_that_is_not_of_a_videos_part_is_left_alone(tmp_path):
    assert read_manifest(write(tmp_path, "path,identity,unit\na.mp4,1,Ward B\n"))["unit"][0] == "Ward B"
    assert read_manifest(write(tmp_path, "path,identity,start,unit\na.jpg,1,-0.5,Ward B\n"))["unit"][0] == "Ward B"


def test_a_video_takes_no_frame_number(tmp_path):
    with pytest.raises(InputError, match="row 2: frame is for pictures"):
        read_manifest(write(tmp_path, "path,identity,frame\na.mp4,1,12\n"))


def test_each_part_of_a_video_is_a_recording(tmp_path):
    rows = ["v.mp4,a,,,,", "v.mp4,a,0,10,,", "v.mp4,a,0,10,seconds,", "v.mp4,a,1234567,,,", "v.mp4,b,,,,s\\b.xml"]
    joined = join_manifests([write(tmp_path, "\n".join(["path,identity,start,stop,unit,boxes", *rows, "p.jpg,a,,,,"]))])
    assert list(joined["id"]) == ["v.mp4", "v.mp4#0-10", "v.mp4#0-10s", "v.mp4#1234567-", "v.mp4@b", "p.jpg"]
    assert joined["recording"].is_unique
    assert list(joined["recording"] == joined["id"]) == [False] * 5 + [True]
    assert joined["boxes"][4] == str(tmp_path / "s" / "b.xml")


def test_videos_that_share_a_clip_are_one_recording(tmp_path):
    joined = join_manifests([write(tmp_path, "path,identity,clip\n1.mp4,a,walk\n2.mp4,a,walk\n3.mp4,a,\n")])
    assert list(joined["recording"]) == ["a/walk", "a/walk", "a/3.mp4"]


def test_failed_is_a_flag_in_every_joined_row(tmp_path):
    a = write(tmp_path, "path,identity,failed\n1.jpg,1,Yes\n2.jpg,1,no\n3.jpg,1,\n", "a.csv")
    failed = join_manifests([a, write(tmp_path, "path,identity\n4.jpg,2\n", "b.csv")])["failed"]
    assert failed.dtype == bool and list(failed) == [True, False, False, False]


def test_stray_files_are_ignored(tmp_path):
    text = "path,identity\nThumbs.db,\np\\._a.jpg,1\np/.DS_Store,1\np/a._b.jpg,1\n"
    assert list(read_manifest(write(tmp_path, text))["path"]) == [str(tmp_path / "p/a._b.jpg")]


@pytest.mark.skipif(os.name == "nt", reason="Windows has drives")
def test_a_drive_letter_is_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match="row 3: path .* Windows drive.* relative"):
        read_manifest(write(tmp_path, "path,identity\na.jpg,1\nD:\\data\\b.jpg,1\n"))
    write(tmp_path, "root: D:\\data", "m.yml")
    with pytest.raises(InputError, match="card's root .* Windows drive"):
        read_manifest(write(tmp_path, "path,identity\na.jpg,1\n"))
    assert read_manifest(tmp_path / "m.csv", root=tmp_path)["path"][0] == str(tmp_path / "a.jpg")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_match_however_they_are_stored(tmp_path, form):
    folder = tmp_path / normalize("NFD", "Zoë")
    folder.mkdir()
    (folder / normalize("NFC", "é.jpg")).write_text("found")
    text = normalize(form, "path,identity\nZoë/é.jpg,Zoë\n") + "b.jpg,Zoë\n"
    joined = join_manifests([write(tmp_path, text)])
    assert Path(joined["path"][0]).read_text() == "found"
    assert list(joined["id"]) == ["Zoë/é.jpg", "b.jpg"] and set(joined["identity"]) == {"Zoë"}


@pytest.mark.parametrize("other", ["anna lee", "Anna  Lee", "AnnaLee", "Anna\N{NO-BREAK SPACE}Lee"])
def test_names_that_differ_only_in_case_or_spacing_are_refused(tmp_path, other):
    with pytest.raises(InputError, match="row 2, 4: 'Anna Lee', .* letter case or spacing"):
        read_manifest(write(tmp_path, f"path,identity\na.jpg,Anna Lee\nb.jpg,Bo\nc.jpg,{other}\n"))


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("bodylib.data.manifest.MAX_ROWS", 2)
    assert len(read_manifest(write(tmp_path, "path,identity\n" + "a.jpg,1\n" * 2))) == 2
    with pytest.raises(InputError, match="m.csv is over the limit of 2 rows"):
        read_manifest(write(tmp_path, "path,identity\n" + "a.jpg,1\n" * 3))


def test_sidecars_are_written_relative_to_the_root(tmp_path):
    text = "path,identity,mask,boxes,distractor\nv/a.mp4,1,,s/a.xml,False\nv/b.mp4,1,,,False\n"
    manifest = read_manifest(write(tmp_path, text))
    manifest.attrs["card"]["root"] = str(tmp_path)
    write_manifest(manifest, tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == text
