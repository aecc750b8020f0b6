import numpy as np
import pandas as pd
import pytest

from bodylib.data.ratings import average_ratings, read_ratings
from bodylib.errors import InputError

WIDE = "Identity;Rater;Tall;Broad Shoulders\n007;a;;2,5\n7;a;4;1\nNA;b;0;\n"
LONG = """identity,rater,word,rating,comment
007,a,tall,,unsure
007,a,Broad_Shoulders,2.5,
7,a,TALL,4,
7,a,broad  shoulders,1,
NA,b,tall,0,
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "ratings.csv").write_text(text, encoding="utf-8")
        return read_ratings(tmp_path / "ratings.csv")

    return read


@pytest.mark.parametrize("text", [WIDE, LONG])
def test_long_and_wide_give_the_same_answers_in_the_files_word_order(read, text):
    assert read(text).to_dict("list") == {
        "identity": ["7", "NA", "007", "7"],
        "rater": ["a", "b", "a", "a"],
        "word": ["tall", "tall", "broad shoulders", "broad shoulders"],
        "rating": [4, 0, 2.5, 1],
    }


def test_a_word_typed_in_several_ways_is_one_word(read):
    spellings = ["\u00e9lanc\u00e9", "e\u0301lance\u0301", "\u00c9lanc\u00e9.", "\u00e9\uff4canc\u00e9"]
    ratings = read("identity,rater,word,rating\n" + "".join(f"p,a,{word},1\n" for word in spellings))
    assert list(ratings["word"]) == ["\u00e9lanc\u00e9"] * 4


def test_means_keep_word_order_and_gaps(read):
    means = average_ratings(read(WIDE))
    assert means.index.name == "identity"
    assert (list(means.index), list(means.columns)) == (["007", "7", "NA"], ["tall", "broad shoulders"])
    np.testing.assert_array_equal(means, [[np.nan, 2.5], [4, 1], [0, np.nan]])


def test_a_rater_who_answers_three_times_counts_once():
    ratings = pd.DataFrame({"identity": "p", "rater": list("aaab"), "word": "tall", "rating": [1, 1, 4, 5]})
    assert average_ratings(ratings).loc["p", "tall"] == 3.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("identity,rater,long legs\np,a,1\nq,a,very\n", "row 3, column long_legs: 'very'"),
        ("identity,rater,word,rating\np,a,tall,yes\n", "row 2, column rating: 'yes'"),
        ("identity,rater,tall\np,a,1\n,a,2\n", "row 3: the identity is empty"),
        ("identity,rater,tall\np,,1\n", "row 2: the rater is empty"),
        ("identity,rater,word,rating\np,a,,1\n", "row 2: the word is empty"),
        ("identity,rater,word,score\np,a,tall,1\n", "word and rating"),
        ("identity,rater\np,a\n", "column for each word"),
        ("identity,rater,tall\np,a,\n", "no ratings"),
        ("identity,tall\np,1\n", "no column named rater"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=f"ratings.csv.*{message}"):
        read(text)
