"""Manifests in other people's terms, and labels in two spellings."""

import pandas as pd
import pytest

from bodylib import read_manifest
from bodylib.data import join_manifests, passed_over, protocol_of
from bodylib.data.columns import BOX
from bodylib.data.manifest import write_manifest
from bodylib.errors import InputError

BOXES = [
    ("width,height,xmin,ymin,xmax,ymax", "320,192,100,60,120,160", "x: xmin, y: ymin, right: xmax, bottom: ymax"),
    ("left,top,width,height", "100,60,20,100", "x: left, y: top"),
    ("bbox_x,bbox_y,bbox_w,bbox_h", "100,60,20,100", "x: bbox_x, y: bbox_y, width: bbox_w, height: bbox_h"),
    ("box0,box1,box2,box3", "100,60,20,100", "x: box0, y: box1, width: box2, height: box3"),
]


@pytest.fixture
def write(tmp_path):
    def write(text, card="", name="m"):
        (tmp_path / f"{name}.csv").write_text(text)
        (tmp_path / f"{name}.yml").write_text(card)
        return tmp_path / f"{name}.csv"

    return write


@pytest.mark.parametrize(("header", "cells", "columns"), BOXES)
def test_a_box_under_other_names_is_refused_until_the_card_names_it(write, header, cells, columns):
    text = f"path,identity,{header}\nscene.png,ann,{cells}\n"
    with pytest.raises(InputError, match="m.csv: there seems to be a box in .*`columns: "):
        read_manifest(write(text))
    manifest = read_manifest(write(text, f"columns: {{{columns}}}"))
    assert (
        manifest[BOX].to_numpy().tolist() == join_manifests([manifest])[BOX].to_numpy().tolist() == [[100, 60, 20, 100]]
    )
    disowned = ",".join(f"own_{name}" for name in header.split(","))
    assert "x" not in read_manifest(write(text.replace(header, disowned)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('path,identity,region\na.jpg,ann,"[100, 60, 20, 100]"', "seems to be a box in region"),
        ("path,identity,x,y,width,height\na.jpg,ann,31.25,31.25,6.25,52.08", "row 2: the boxes look like fractions"),
        ("path,identity,subset\na.jpg,ann,train\nb.jpg,bo,Query", "subset looks like a split.*split: subset"),
        ("path,identity,boxes_from\na.mp4,ann,2", "row 2: boxes_from must be 0, 1 or empty"),
    ],
)
def test_what_would_be_misread_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_manifest(write(text))


def test_ordinary_numbers_are_no_box(write):
    assert len(read_manifest(write("path,identity,width,height,age,max_speed,sex\na.jpg,ann,64,128,30,2,1"))) == 1


def test_a_query_is_a_probe(write):
    assert list(read_manifest(write("path,identity,split\na.jpg,ann,Query"))["split"]) == ["probe"]


def test_a_layout_in_the_card_or_the_call(write, tmp_path):
    text = "File,Subject,kind,outfit\na.jpg,ann,body,-9\nb.jpg,ann,face,1\nThumbs.db,ann,body,1\n"
    layout = {"columns": {"path": "File", "identity": "Subject"}, "missing": [-9], "keep": {"kind": ["body"]}}
    by_call = read_manifest(write(text), **layout)
    pd.testing.assert_frame_equal(by_call, read_manifest(path := write(text, str(layout))))
    assert list(by_call["identity"]) == ["ann"] and by_call["outfit"].isna().all()
    assert len(passed_over(join_manifests([path]))) == 3
    again = read_manifest(path)
    again.attrs["card"]["root"] = str(tmp_path)
    write_manifest(again, tmp_path / "again.csv")
    assert list(read_manifest(tmp_path / "again.csv")["identity"]) == ["ann"]


@pytest.mark.parametrize(
    ("column", "first", "second"), [("outfit", "coat", "Coat"), ("camera", "1", "1.0"), ("site", "01", "1")]
)
def test_a_label_in_two_spellings_is_refused_even_in_one_split(write, column, first, second):
    text = f"path,identity,split,{column}\na.jpg,ann,probe,{first}\nb.jpg,ann,probe,{second}\n"
    with pytest.raises(InputError, match=f"{column} is spelled in two ways: '{first}' in m, row 2 and .* m, row 3"):
        join_manifests([write(text, "protocols: {a: {}, b: {exclude: [site]}}")])


def test_a_protocols_rows_are_spelled_as_the_manifests(write):
    card = "protocols: {a: {rows: {probe: {camera: [1, 3]}}}}"
    table = join_manifests([write("path,identity,split,camera\na.jpg,ann,probe,1\nb.jpg,ann,probe,03", card)])
    with pytest.raises(InputError, match="'3' in protocol a and '03' in the manifest"):
        protocol_of(table.attrs["card"]).select(table)


def test_names_in_two_spellings_across_manifests_are_refused_unless_they_are_other_people(write):
    paths = [write(f"path,identity\n{name}.jpg,{name}", name=name) for name in ("98", "098")]
    with pytest.raises(InputError, match="identity is spelled in two ways"):
        join_manifests(paths, same_people=True)
    assert list(join_manifests(paths, same_people="no")["identity"]) == ["98", "098"]
