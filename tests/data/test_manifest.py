import pandas as pd
import pytest

from bodylib import read_manifest
from bodylib.data.cards import Protocol, protocol_of
from bodylib.data.manifest import join_manifests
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
    joined = join_manifests([a, b])
    assert list(joined["source"]) == ["a", "a", "a", "b"]
    assert list(joined["identity"]) == ["a/1", "a/1", "2", "b/1"]
    assert list(joined["id"]) == ["a/1.jpg", "a/2.jpg", "a/3.jpg", "b/1.jpg"]
    assert list(joined["recording"].factorize()[0]) == [0, 0, 1, 2]
    assert joined["own_id"][0] == "mine"
