import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from bodylib.errors import InputError
from bodylib.formats import tables
from bodylib.formats.tables import Layout, flags, numbers, read_table, typed, write_table


@pytest.fixture
def read(tmp_path):
    def read(content, required=("identity",)):
        path = tmp_path / "people.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, required=required)

    return read


def column(*cells):
    return pd.DataFrame({"x": cells}, index=range(2, 2 + len(cells)), dtype=str)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("identity,distance_m\n007,5\nNA,\n", [2, 3]),
        ("\ufeffIdentity;Distance M\r\n007;5\r\nNA;", [2, 3]),
        ("identity\tdistance_m\r007\t5\rNA\t\r", [2, 3]),
        (' identity , "distance_m"\n 007 , "5"\nNA, \n', [2, 3]),
        ("sep=;\nidentity;distance_m\n007;5\nNA;\n", [3, 4]),
        ('"People, by identity\n\nidentity,distance_m\n007,5\n,\n\nNA,\n,,,\n', [4, 7]),
        ("identity,distance_m,,\n007,5,,\nNA,,,\n", [2, 3]),
        ("identity,distance_m\n007,5,\nNA,,\n", [2, 3]),
        ("identity,distance_m,\n007,5\nNA,\n", [2, 3]),
        (",identity,distance_m\n0,007,5\n1,NA,\n", [2, 3]),
        ("identity,distance_m\n007,5\nidentity,distance_m\nNA,\n", [2, 4]),
    ],
)
def test_forms_of_one_table(read, text, lines):
    table = read(text)
    assert table.to_dict("list") == {"identity": ["007", "NA"], "distance_m": ["5", ""]}
    assert list(table.index) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zoë", "é", "€5", "O’Brien", "±°µ½"])
@pytest.mark.parametrize("plain_rows", [0, 3000])
def test_text_as_excel_saves_it(read, encoding, name, plain_rows):
    text = "identity\tx\r\n" + "a\t1\r\n" * plain_rows + f"{name}\t1\r\n"
    assert read(text.encode(encoding))["identity"].iloc[-1] == name


def test_line_numbers_count_breaks_inside_cells(read):
    assert read('identity,note\na,"x,\ny"\nb,z\n')["note"].to_dict() == {2: "x,\ny", 4: "z"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("identity,x\n", "no rows"),
        ("Title\nperson;x\na;1\n", "row 2: no column named identity. Found person, x"),
        ("identity,X,x\na,1,2\n", "row 1: more than one column is named x"),
        ("identity,x\na,1\nb\n", "row 3: 1 cells"),
        ("identity,x\na\nb\n", "row 2: 1 cells"),
        ("identity,x,y\na,1,5,\nb,2,\n", "row 2: 4 cells"),
        ("identity,x\na,1,5\n", "row 2: '5' is in column 3"),
        ('identity,x\na,"1\nb,2\n', "row 2: .*quotes"),
        (b"identity\n\x81\x8d\n", "Save it as UTF-8"),
        ("identity\na\n".encode("utf-16-le"), "Save it as UTF-8"),
    ],
)
def test_bad_files_are_named_with_the_row(read, content, message):
    with pytest.raises(InputError, match=f"people.csv.*{message}"):
        read(content)


def test_missing_and_oversized_files(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="absent.csv"):
        read_table(tmp_path / "absent.csv", required=[])
    monkeypatch.setattr(tables.text, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit of 10 bytes"):
        read("identity\nabc\n")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234", "", "-2e-3", ".5", "\N{MINUS SIGN}1", "+3"], [1.234, np.nan, -0.002, 0.5, -1, 3]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["0,123", "2.5"], [0.123, 2.5]),
        (["", ""], [np.nan, np.nan]),
    ],
)
def test_numbers(cells, expected):
    np.testing.assert_array_equal(numbers(column(*cells), "x", "f.csv"), expected)


@pytest.mark.parametrize(
    ("good", "bad"),
    [("7", "1,234"), ("2.5", "1,234"), ("2,5", "1.234")]
    + [("7", bad) for bad in ["tall", "nan", "inf", "1e999", "1_0", "1,234.5", "5%"]],
)
def test_bad_and_ambiguous_numbers(good, bad):
    with pytest.raises(InputError, match=f"f.csv, row 3, column x: '{bad}'"):
        numbers(column(good, bad), "x", "f.csv")


def test_flags():
    assert list(flags(column("TRUE", "Yes", "1", "False", "NO", "0", ""), "x", "f.csv")) == [True] * 3 + [False] * 4
    with pytest.raises(InputError, match="f.csv, row 3, column x: 'maybe'"):
        flags(column("no", "maybe"), "x", "f.csv")


def test_written_text_is_never_a_formula(tmp_path):
    frame = pd.DataFrame({"=h": pd.Categorical(["=1+1", "@a"]), "n": [-1.5, np.nan], "mixed": [-2, "-2"]})
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b"'=h,n,mixed\n'=1+1,-1.5,-2\n'@a,,'-2\n"
    assert frame.iloc[0, 0] == "=1+1"


def test_a_carriage_return_stays_inside_its_cell(tmp_path):
    write_table(pd.DataFrame({"note": ["x\r=y"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b'note\n"x\n=y"\n'


def test_text_and_numbers_round_trip(tmp_path):
    text = ["=a", "'=a", "''+a", "' -a", "'a", "-", "-1", "007", "NA", "", 'a "b", c;d', "x\ny", "Zoë"]
    values = np.random.default_rng(0).normal(size=len(text))
    write_table(pd.DataFrame({"@text": text, "value": values}), tmp_path / "out.csv")
    table = read_table(tmp_path / "out.csv", required=["@text"])
    assert list(table["@text"]) == text
    np.testing.assert_array_equal(numbers(table, "value", "out.csv"), values)


def test_an_accent_has_one_spelling_in_names_but_paths_stay_as_they_are(read):
    table = read("identity,path\nZoe\u0308,Zoe\u0308.jpg\n")
    assert table.loc[2].to_list() == ["Zo\u00eb", "Zoe\u0308.jpg"]


def workbook(*sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in zip("ABC", sheets, strict=False):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read_book(tmp_path):
    def read_book(book, *edits):
        """Each edit swaps two pieces of XML, to give what programs other than openpyxl write."""
        book.save(tmp_path / "plain.xlsx")
        with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain:
            parts = {name: plain.read(name) for name in plain.namelist()}
        for old, new in edits:
            assert any(old in part for part in parts.values())
            parts = {name: part.replace(old, new) for name, part in parts.items()}
        with zipfile.ZipFile(tmp_path / "people.XLSX", "w", zipfile.ZIP_DEFLATED) as edited:
            for name, part in parts.items():
                edited.writestr(name, part)
        return read_table(tmp_path / "people.XLSX", required=["identity"])

    return read_book


def test_a_sheet_reads_as_its_csv_would(read, read_book):
    rows = [
        ['People, "all"'],
        [],
        [None, "Identity", "Distance\nM"],
        [None, "007", 2.5],
        [],
        [None, 7],
        [None, " NA ", 5],
    ]
    book = workbook([["Read me"]], rows)
    book["B"].merge_cells("A1:C1")
    table = read_book(book, (b"<v>7</v>", b"<v>7.0</v>"), (b'ref="A1:C7"', b'ref="A1:B4"'))
    pd.testing.assert_frame_equal(table, read("People\n\nidentity,distance_m\n007,2.5\n\n7,\nNA,5\n"))


def test_cells_of_every_kind(read_book):
    cells = [7, 123456789012345, 1e-7, True, datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30), "'=a", "x\ny", 0]
    book = workbook([["identity"], *([cell] for cell in cells)])
    book["A"]["A2"].number_format = "000"
    expected = ["007", "123456789012345", "1e-07", "True", "2024-02-01", "2024-02-01 09:30:00", "=a", "x\ny", "0"]
    assert read_book(book)["identity"].to_dict() == dict(enumerate(expected, 2))


def test_the_table_must_be_in_one_visible_sheet(read_book):
    book = workbook([["identity"], ["a"]], [["identity"], ["b"]])
    with pytest.raises(InputError, match="people.XLSX has the table in sheets A, B"):
        read_book(book)
    book["B"].sheet_state = "hidden"
    assert list(read_book(book)["identity"]) == ["a"]
    with pytest.raises(InputError, match="sheet A is empty.*sheet B, row 1: no column named identity. Found person"):
        read_book(workbook([], [["person"], ["a"]]))


def test_a_formula_gives_its_stored_value_or_is_refused(read_book):
    book, unset = workbook([["identity", "x"], ["a", "=1-1"]]), b"<f>1-1</f><v />"
    calculated = (b' fullCalcOnLoad="1"', b"")
    assert read_book(book, (unset, b"<f>1-1</f><v>0</v>"), calculated).loc[2, "x"] == "0"
    assert read_book(book, (b'r="B2"', b'r="B2" t="str"')).loc[2, "x"] == ""
    for edits in ([], [calculated], [(unset, b"<f>1-1</f><v>0</v>")]):
        with pytest.raises(InputError, match=r"people.XLSX, row 2 \(B2\): the formula has no stored value"):
            read_book(book, *edits)


def test_merged_cells_and_errors_are_refused(read_book):
    book = workbook([["identity", "x"], ["a", 1], [None, 2]])
    book["A"].merge_cells("A2:A3")
    with pytest.raises(InputError, match=r"row 3 \(A2:A3\): the cells are merged"):
        read_book(book)
    with pytest.raises(InputError, match=r"row 2 \(A2\): the cell holds an error"):
        read_book(workbook([["identity"], ["#N/A"]]))


def test_workbooks_past_the_limits(read_book, monkeypatch):
    book = workbook([["identity"], ["a"]])
    book["A"]["XFD1000"] = "far"
    with pytest.raises(InputError, match="row 1000: the sheet is over the limit of 10,000,000 cells"):
        read_book(book)
    monkeypatch.setattr(tables.workbooks, "MAX_UNPACKED", 100_000)
    with pytest.raises(InputError, match="unpacks to over the limit of 100,000 bytes"):
        read_book(book, (b"<sheetData>", b"<sheetData>" + b" " * 100_000))


@pytest.mark.parametrize(("name", "message"), [("a.xls", "old .xls workbook"), ("a.xlsx", "damaged, has a password")])
def test_old_and_damaged_workbooks(tmp_path, name, message):
    (tmp_path / name).write_bytes(bytes.fromhex("d0cf11e0a1b11ae1"))
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(tmp_path / name, required=[])


@pytest.mark.parametrize(
    ("value", "default", "expected"),
    [
        *[("Yes", False, True), (" 0", True, False), (False, True, False), (1, False, True)],
        *[("-3", 1, -3), (3.0, 1, 3), (np.int64(3), 1, 3), ("5e-5", 0.1, 5e-5), ("2", 0.1, 2.0), (2, 0.1, 2)],
        *[(" 007", "", " 007"), (7, "", "7"), (0.5, "", "0.5"), (["a"], "", ["a"]), (None, 1, None)],
        *[("a,b", [], ["a", "b"]), ("[a, b]", (), ["a", "b"]), ("", [1], []), ("[]", [], []), (3, [], [3])],
        *[("[0.1, 2]", [0.5], [0.1, 2.0]), ("(1, 2,)", (8, 8), [1, 2]), ("3, 1.10", ["a"], ["3", "1.10"])],
        *[(["5e-5", 1], [0.5], [5e-5, 1]), ((1, 2), [8], (1, 2)), (["3"], [], ["3"]), (3, ["a"], ["3"])],
        ("3, 0.1, 007, 1.10, nan, '4', \"a, b\", it's", [], [3, 0.1, "007", "1.10", "nan", "4", "a, b", "it's"]),
        *[("{'a': 1}", {}, {"a": 1}), ("3", None, 3), ("None", None, None), ("a b", None, "a b"), ("", None, "")],
        *[("007", None, "007"), ("{[1]: 2}", {}, "{[1]: 2}"), (0.5, None, 0.5)],
    ],
)
def test_a_setting_takes_the_type_of_its_default(value, default, expected):
    assert repr(typed("x", value, default)) == repr(expected)


@pytest.mark.parametrize(
    ("values", "default", "kind"),
    [
        (["maybe", "", 2], True, "true or false"),
        (["1.5", "", "many", 1.5, True, [1], float("inf")], 1, "a whole number"),
        (["nan", "inf", "1e999", "fast", float("nan"), True], 0.1, "a number"),
        (["a", 1.5], [1], "a whole number"),
    ],
)
def test_a_setting_of_another_kind_is_refused(values, default, kind):
    for value in values:
        with pytest.raises(InputError) as refusal:
            typed("x", value, default)
        assert str(refusal.value) == f"x must be {kind}, not {value!r}."


@pytest.mark.parametrize("text", ["identity;x\na;50\nb;1.000\n", "identity\tx\na\t370\nb\t1.000\n"])
def test_a_point_that_may_group_thousands_is_refused(read, text):
    with pytest.raises(InputError, match="row 3, column x: '1.000' is ambiguous"):
        numbers(read(text), "x", "f.csv")


@pytest.mark.parametrize("text", ["identity;x\na;0.5\nb;1.000\n", "identity,x\na,370\nb,1.000\n"])
def test_a_point_that_is_shown_to_be_decimal_is_read(read, text):
    assert numbers(read(text), "x", "f.csv")[3] == 1


def test_what_is_left_out_of_a_table_is_said(read):
    assert read("identity\na\n").attrs["passed over"] == []
    said = " ".join(read("Title\n,identity\n0,a\n,identity\n1,b\n").attrs["passed over"])
    assert "1 lines above" in said and "header in rows 4" in said and "first column" in said


@pytest.fixture
def theirs(tmp_path):
    path = tmp_path / "theirs.csv"
    path.write_text("Subject ID,identity,Kind,tall\n99,x,Body,99.0\nb,y,face,2\nc,z,body,n/a\nd,w,body,4\n")
    return lambda **options: read_table(path, required=["identity"], layout=Layout(**options))


def test_a_layout_renames_keeps_and_empties_and_counts(theirs):
    table = theirs(columns={"identity": "Subject ID"}, missing=[99, "N/A"], keep={"kind": "body"})
    assert table["identity"].to_dict() == {2: "99", 4: "c", 5: "d"}
    assert list(table["own_identity"]) == ["x", "z", "w"] and list(table["tall"]) == ["", "", "4"]
    assert table.attrs["passed over"] == [
        "theirs.csv: passed over 1 rows whose kind is not body.",
        "theirs.csv: passed over 2 cells coded 99 or N/A.",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"identity": "person"}}, "no column named person"),
        ({"columns": {"camera": "cam"}}, "no column named cam"),
        ({"keep": {"status": "done"}}, "no column named status"),
        ({"keep": {"kind": ["hand", "foot"]}}, "no row has kind hand, foot. Found Body, face"),
        ({"columns": ["identity"]}, "map names to values"),
    ],
)
def test_a_layout_that_does_not_fit_is_refused(theirs, options, message):
    with pytest.raises(InputError, match=message):
        theirs(**options)
