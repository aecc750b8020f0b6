import numpy as np
import pandas as pd
import pytest

from bodylib import tables
from bodylib.errors import InputError
from bodylib.tables import flags, numbers, read_table, write_table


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
        ("identity\nZoë\n".encode("cp1252"), "Save it as UTF-8"),
        ("identity\na\n".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_bad_files_are_named_with_the_row(read, content, message):
    with pytest.raises(InputError, match=f"people.csv.*{message}"):
        read(content)


def test_missing_and_oversized_files(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="absent.csv"):
        read_table(tmp_path / "absent.csv", required=[])
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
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
