import warnings

import numpy as np
import pandas as pd
import pytest

from bodylib import average_ratings
from bodylib.cohort.raters import draw_raters, simulate_ratings
from bodylib.cohort.words import WORDS
from bodylib.data import pictured
from bodylib.errors import InputError
from bodylib.formats.surveys.reading import read_ratings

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
    def read(*texts, **options):
        paths = [tmp_path / name for name in ["ratings.csv", "more.csv"][: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            ratings = read_ratings(paths if len(paths) > 1 else paths[0], **options)
        assert [str(warning.message) for warning in caught] == ratings.attrs["notices"]
        assert str(tmp_path) not in notices(ratings)
        return ratings

    return read


def notices(ratings):
    return " ".join(ratings.attrs["notices"])


def tall(*answers):
    return "identity;rater;tall\n" + "".join(f"p{at};a;{answer}\n" for at, answer in enumerate(answers))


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
        ("identity,tall\np,1\n", "no column named rater.*`columns`.*`pattern`"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=f"ratings.csv.*{message}"):
        read(text)


def test_the_cohorts_ratings_are_read_whole_and_without_notice(read):
    truth = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30)), columns=list(WORDS)).rename("p{}".format)
    written = simulate_ratings(truth, draw_raters(0), seed=0)
    ratings = read(written.to_csv(index=False), scale=[], words=[])
    expected = written.melt(["identity", "rater"], var_name="word", value_name="rating").dropna()
    assert ratings.to_dict("list") == expected.to_dict("list")
    assert ratings.attrs == {"notices": []}


def test_long_wide_and_excel_files_join(tmp_path):
    pd.DataFrame({"identity": ["007", 7], "rater": "a", "Tall": [1, 4]}).to_excel(tmp_path / "a.xlsx", index=False)
    (tmp_path / "b.csv").write_text("identity,rater,word,rating\n007,b,lean,3\n007,b,tall,2\n")
    means = average_ratings(read_ratings([tmp_path / "a.xlsx", str(tmp_path / "b.csv")]))
    assert (list(means.index), list(means.columns)) == (["007", "7"], ["tall", "lean"])
    np.testing.assert_array_equal(means, [[1.5, 3], [4, np.nan]])


@pytest.mark.parametrize(
    ("answers", "scale", "expected"),
    [
        (["STRONGLY disagree", "Neither agree nor disagree", "agree."], None, [1, 3, 4]),
        (["Somewhat disagree", "Neutral", "Strongly agree"], None, [2, 3, 5]),
        (["Somewhat disagree", "Neutral", "Agree"], None, [3, 4, 6]),
        (["Applies perfectly", "Does not apply", "Not applicable", "applies somewhat"], None, [3, 1, 2]),
        (
            ["4 - Agree", "0=never", "(2) So-so", "Very (5)", "3. Neutral", "-1: no", "1 (low)"],
            [],
            [4, 0, 2, 5, 3, -1, 1],
        ),
        (["NA", "n/a", "-", "Don’t know", "SKIP", "", "9 - don't know", "Prefer not to say", "2"], None, [2]),
        (["oui", "Non", "0 - non", "2", "NA"], ["non", "Peut-être", "OUI"], [3, 1, 1, 2]),
        (["don't know", "yes"], ["no", "Don't know", "yes"], [2, 3]),
        (["low", "2", "high"], ["low", "2", "3", "high"], [1, 2, 4]),
        (["\N{MINUS SIGN}3", "2,5", "1,125"], ["-3", "3"], [-3, 2.5, 1.125]),
    ],
)
def test_answers(read, answers, scale, expected):
    assert list(read(tall(*answers), scale=scale)["rating"]) == expected


def test_wording_is_judged_over_all_files_and_its_coding_is_stated(read):
    ratings = read(tall("agree", "neutral"), "identity,rater,lean\np,b,somewhat agree\n")
    assert list(ratings["rating"]) == [6, 4, 5]
    assert "count 1 to 7: strongly disagree, disagree, somewhat disagree" in notices(ratings)


@pytest.mark.parametrize(
    ("answers", "scale", "message"),
    [
        (["strongly disagree", "disagree", "agree", "strongly agree"], None, "row 2.*steps.*`scale`"),
        (["agree", "neutral", "kind of"], None, "^ratings.csv, row 4, column tall: 'kind of'.*`scale`"),
        (["agree", "neutral", "applies somewhat"], None, "row 4.*`scale`"),
        (["agree", "neutral", "0"], None, "row 4.*off the scale of 1 to 5"),
        (["4", "04-May"], None, "row 3.*not a number"),
        (["4", "2-3"], None, "row 3.*not a number"),
        (["4", "1,234"], None, "row 3.*ambiguous"),
        (["4", "1.000"], None, "row 3.*ambiguous"),
        (["agree"], [1, 5], "row 2.*not a number"),
        (["0", "3", "6"], [1, 5], "ratings.csv, row 2.*ratings.csv, row 4.*off the scale of 1 to 5"),
        *((["1"], scale, "scale is the lowest") for scale in ([5, 1], [1], "15", ["a", "A"])),
    ],
)
def test_bad_answers(read, answers, scale, message):
    with pytest.raises(InputError, match=message):
        read(tall(*answers), scale=scale)


@pytest.mark.parametrize("strays", [[55], [99] * 4, [-9], [9], [-1], [11, 22, 33, 44, -99]])
def test_strays_are_refused_unless_the_scale_holds_them(read, strays):
    answers = tall(*strays, *[1, 2, 3, 3, 4, 5] * 2)
    with pytest.raises(InputError, match=f"ratings.csv, row 2, column tall: '{strays[0]}'") as error:
        read(answers)
    assert str(error.value).count("row") == len(strays)
    assert list(read(answers, scale=[-100, 100])["rating"][: len(strays)]) == strays


@pytest.mark.parametrize(
    "answers", [[1, 5], [0, 25, 50, 75, 100], range(-3, 4), np.random.default_rng(0).normal(size=500)]
)
def test_sound_scales_raise_no_notice(read, answers):
    assert notices(read(tall(*answers))) == ""


def test_files_on_different_scales_are_refused(read):
    files = tall(*[1, 2, 3, 4, 5] * 20), tall(*[0, 1, 2, 3, 4] * 20).replace(";a;", ";b;")
    with pytest.raises(InputError, match="more.csv has 0 to 4; ratings.csv has 1 to 5.*`scale`"):
        read(*files)
    assert len(read(*files, scale=[0, 5])) == 200


def test_continuous_files_need_not_reach_the_same_ends(read):
    one, other = np.random.default_rng(0).normal(size=(2, 200))
    assert notices(read(tall(*one), tall(*other).replace(";a;", ";b;"))) == ""


@pytest.mark.parametrize("slip", [0, 6])
def test_a_rare_answer_just_off_the_scale_is_refused(read, slip):
    with pytest.raises(InputError, match=f"row 2, column tall: '{slip}'"):
        read(tall(slip, *[1, 2, 3, 4, 5] * 40))


def test_survey_columns_are_left_out_and_named_without_their_content(read):
    text = (
        "Timestamp,Email Address,identity,rater,Age,tall,Duration (in seconds),Anything else?,contact,lean,aged\n"
        "2024-01-02,ann@lab.org,p,a,4,3,2,it was hard to see them,ann@lab.org,,1\n"
        "2024-01-03,bo@lab.org,,,5,,1,,,,\n"
    )
    with pytest.raises(InputError, match="ratings.csv, row 2, column timestamp.*`words`"):
        read(text)
    ratings = read(text, words=["tall", "aged"])
    assert ratings[["word", "rating"]].to_numpy().tolist() == [["tall", 3], ["aged", 1]]
    assert notices(ratings).endswith(
        ": timestamp, email address, age, duration (in seconds), anything else?, contact, lean."
    )


@pytest.mark.parametrize("other", ["34", "slim"])
def test_a_column_that_may_be_a_word_needs_words(read, other):
    text = f"identity,rater,tall,other,age\np,a,3,{other},2\n"
    with pytest.raises(InputError, match="ratings.csv, row 2, column other.*`words`"):
        read(text)
    ratings = read(text, words=["Tall", "age"])
    assert list(ratings["word"]) == ["tall", "age"] and notices(ratings).endswith(": other.")


def test_words_choose_among_long_rows_and_must_exist(read):
    assert notices(read(LONG, words=["tall"])).endswith(": broad shoulders, comment.")
    with pytest.raises(InputError, match="`words` names tal,"):
        read(LONG, words=["tall", "tal"])


@pytest.mark.parametrize("ids", ["", ",".join(['"{""ImportId"":""QID1""}"'] * 6) + "\n"])
def test_qualtrics_header_rows(read, ids):
    header = "StartDate,Progress,Finished,identity,rater,tall\nStart Date,Progress,Finished,Who?,You?,How tall?\n"
    ratings = read(f"{header}{ids}2024-01-02,100,1,p,a,4\n", words=["tall"])
    assert ratings.to_numpy().tolist() == [["p", "a", "tall", 4]]
    assert f"down to row {3 if ids else 2}" in notices(ratings)


def test_a_rater_entered_twice_is_named_and_counts_once(read):
    ratings = read("identity,rater,tall\np,bo@lab.org,5\np,cy,2\n", "identity,rater,tall\nq,cy,1\np,bo@lab.org,3\n")
    assert average_ratings(ratings).loc["p", "tall"] == 3
    assert notices(ratings).endswith(": ratings.csv, row 2 ('(e-mail)' on 'p'); more.csv, row 3 ('(e-mail)' on 'p').")


def test_a_file_given_twice_changes_no_mean(read, tmp_path):
    once = average_ratings(read(WIDE))
    with pytest.warns(UserWarning, match=r"ratings.csv \(file 1\), row 2 .*ratings.csv \(file 2\), row 2"):
        twice = average_ratings(read_ratings([tmp_path / "ratings.csv"] * 2))
    pd.testing.assert_frame_equal(once, twice)


@pytest.mark.parametrize(("one", "other"), [("Ann", "ann"), ("Zoë B.", "zoe_b"), ("r-01", "R1")])
def test_two_spellings_of_a_rater_are_named_and_stay_apart(read, one, other):
    ratings = read(f"identity,rater,tall\np,{one},1\np,r10,2\nq,{other},3\n")
    assert list(ratings["rater"]) == [one, "r10", other]
    assert notices(ratings).endswith(f"ratings.csv, row 2 ('{one}' on 'p'); ratings.csv, row 4 ('{other}' on 'q').")


def qualtrics(header, *rows):
    """An export, with its row of questions and its row of import ids."""
    more = header.count(",") + 1
    top = [f"StartDate,{header}", "Start Date" + ",Question" * more, '"{""ImportId"":""a""}"' + ",id" * more]
    return "\n".join([*top, *(f"2025-03-01 10:00:00,{row}" for row in rows)]) + "\n"


def means(ratings):
    return average_ratings(ratings).to_dict("index")


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [("Status", "IP Address", "Survey Preview"), ("Status", 0, 8), ("AssignmentStatus", "Approved", "Rejected")],
)
def test_previews_spam_and_rejected_work_are_never_averaged(read, column, good, bad):
    text = qualtrics(f"{column},identity,rater,tall", f"{bad},p,a,1", f"{good},p,b,5", f"{good},p,c,5")
    with pytest.raises(InputError, match=rf"ratings.csv: .*'{bad}' \(row 4\).*`keep`"):
        read(text, words=["tall"])
    ratings = read(text, words=["tall"], keep={column: [good]})
    assert means(ratings) == {"p": {"tall": 5}}
    assert f"passed over 1 rows whose {column} is not {good}" in notices(ratings)


@pytest.mark.parametrize(("row", "key"), [("p,Mean,3", "rater"), ("p,SD,1.41", "rater"), ("Average,a,3", "identity")])
def test_summary_rows_are_refused(read, row, key):
    text = f"identity,rater,tall\np,a,4\np,b,2\n{row}\n"
    with pytest.raises(InputError, match=f"ratings.csv, row 4: the {key} .*`keep`"):
        read(text)
    assert means(read(text, keep={key: ["p", "a", "b"]})) == {"p": {"tall": 3}}


def test_names_that_only_look_like_summaries(read):
    assert len(read("identity,rater,average,mean\np,SD,4,1\np,Max,2,2\n")) == 4
    assert len(read("identity,rater,tall\np,mean,4.25\nq,mean,2\n")) == 2
    assert len(read("identity,rater,tall\np,Mean,4\np,b,2\n", keep={"rater": ["Mean", "b"]})) == 2


@pytest.mark.parametrize(
    "text",
    [
        qualtrics("identity,rater,tall,T1_Click Count", "p,a,4,1", "p,b,5,2"),
        "identity,tall,trials.thisN,rater,date,\np,4,0,a,2025-03-01_10h00,\nq,2,1,a,2025-03-01_10h00,\n",
        "identity,rater,tall,tall.rt\np,a,4,1.52\nq,a,2,2.31\n",
    ],
)
def test_an_export_needs_words(read, text):
    with pytest.raises(InputError, match=r"ratings.csv, row \d, column .*`words`"):
        read(text)
    assert set(read(text, words=["tall"])["word"]) == {"tall"}


@pytest.mark.parametrize(
    ("value", "doubt"), [("4 - person", "one value for each person"), ("rater + 1", "one value for each rater")]
)
def test_a_fact_about_the_person_or_the_rater_is_in_doubt(read, value, doubt):
    rows = pd.MultiIndex.from_product([range(4), range(4)], names=["person", "rater"]).to_frame(index=False)
    rows = rows.assign(tall=rows.eval("(2 * person + rater) % 5 + 1"), other=rows.eval(value))
    with pytest.raises(InputError, match=f"column other.*{doubt}.*`words`"):
        read(rows.to_csv(index=False), columns={"identity": "person"})


def test_trial_numbers_are_in_doubt(read):
    rows = [f"p{trial},{rater},{(2 * trial + rater) % 5},{trial}\n" for rater in range(4) for trial in range(5)]
    with pytest.raises(InputError, match="column trial.*counts up.*`words`"):
        read("identity,rater,tall,trial\n" + "".join(rows))


@pytest.mark.parametrize("words", [[], ["tall"], ["response"]])
def test_answers_inside_json_are_refused(read, words):
    with pytest.raises(InputError, match="ratings.csv.*response"):
        read('trial_index,identity,rater,response\n1,p,a,"{""tall"":3,""lean"":0}"\n', words=words)


def test_a_lone_word_among_ids_is_in_no_doubt(read):
    top = "ResponseID,identity,rater,tall\nResponseID,Who,You,How tall?\n" + ",".join(["{'ImportId': 'a'}"] * 4)
    ratings = read(f"{top}\nR_1,p,a,4\n")
    assert means(ratings) == {"p": {"tall": 4}} and notices(ratings).endswith(": responseid.")


@pytest.mark.parametrize("scale", [None, ["not at all", "slightly", "moderately", "very", "extremely"]])
def test_numbers_between_worded_anchors_are_not_guessed(read, scale):
    answers = ["Not at all", "1", "Moderately", "3", "Extremely"]
    with pytest.raises(InputError, match="ratings.csv, row 3.*numbers among worded answers.*`scale`"):
        read(tall(*answers), scale=scale)
    assert list(read(tall(*answers), scale=answers)["rating"]) == [1, 2, 3, 4, 5]


def test_anchors_after_a_space(read):
    assert list(read(tall("1 Not at all", 3, "5 Very much"))["rating"]) == [1, 3, 5]


def test_what_means_no_answer_is_counted(read):
    ratings = read(tall(4, "#NULL!", ".", " "))
    assert list(ratings["rating"]) == [4] and "passed over 2 cells" in notices(ratings)
    with pytest.raises(InputError, match="row 4.*`missing`"):
        read(tall(4, 5, -99, 3))
    for code, missing in [(-99, [-99]), (0, 0)]:
        ratings = read(tall(4, 5, code, 3), missing=missing)
        assert list(ratings["rating"]) == [4, 5, 3] and f"passed over 1 cells coded {code}" in notices(ratings)


def test_a_title_above_the_header_is_counted(read):
    assert "passed over 1 lines above the header" in notices(read("My survey\n" + tall(4)))


def test_a_utf16_export(tmp_path):
    text = qualtrics("Progress,identity,rater,tall", "100,p,a,4").replace(",", "\t")
    (tmp_path / "export.tsv").write_text(text, encoding="utf-16")
    with pytest.warns(UserWarning):
        assert means(read_ratings(tmp_path / "export.tsv", words=["tall"])) == {"p": {"tall": 4}}


def test_other_names_for_the_columns(read):
    ratings = read("stimulus,Participant,tall\np,a,4\n", columns={"identity": "stimulus", "rater": "participant"})
    assert ratings.to_numpy().tolist() == [["p", "a", "tall", 4]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("rater,P 1_tall,P 1_lean,Zoë_tall,Zoë_lean\na,4,2,1,5\nb,5,3,2,4\n", {}),
        (
            qualtrics("ResponseId,P 1_tall,P 1_lean,Zoë_tall,Zoë_lean", "R_1,4,2,1,5", "R_2,5,3,2,4"),
            {"columns": {"rater": "ResponseId"}},
        ),
    ],
)
def test_a_row_a_rater(read, text, options):
    ratings = read(text, pattern="{identity}_{word}", **options)
    assert means(ratings) == {"P 1": {"tall": 4.5, "lean": 2.5}, "Zoë": {"tall": 1.5, "lean": 4.5}}


def test_a_workbooks_column_names_keep_their_case(tmp_path):
    pd.DataFrame({"Rater": ["a"], "Ann [Long legs]": [4]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert means(read_ratings(tmp_path / "a.xlsx", pattern="{identity} [{word}]")) == {"Ann": {"long legs": 4}}


@pytest.mark.parametrize(
    ("header", "pattern", "message"),
    [
        ("p_long_legs,q_long_legs", "{identity}_{word}", "more than one way"),
        ("p-tall,q-tall", "{identity}_{word}", "fits none of the columns p-tall, q-tall"),
        ("p_tall,q_tall", "{person}_{word}", "names identity, word or both"),
        ("p_tall,q_tall", "(?P<identity>.+", "cannot be read"),
        ("p,q", "{identity}", "finds the words"),
        ("identity,p_tall", "{identity}_{word}", "has a column for the identity"),
        ("p_tall,q_tall,Q_Score", "{identity}_{word}", "column q_score.*not asked about everyone"),
    ],
)
def test_bad_patterns(read, header, pattern, message):
    with pytest.raises(InputError, match=message):
        read(f"rater,{header}\na{',1' * len(header.split(','))}\n", pattern=pattern)


BY_TRAIT = "trait,type,user,rater_age,ann,bo\nbold,body,007,25,1,2\nbold,face,8,31,7,7\ncalm,body,9,19,3,4\n"
CARD = "columns: {rater: user, word: trait}\nkeep: {type: body}\npattern: (?!rater_)(?P<identity>.+)\nscale: [1, 7]\n"


def test_a_card_holds_the_options_and_an_argument_overrides_it(read, tmp_path):
    (tmp_path / "ratings.yml").write_text(CARD)
    ratings = read(BY_TRAIT, scale=[], words=[])
    assert means(ratings) == {"ann": {"bold": 1, "calm": 3}, "bo": {"bold": 2, "calm": 4}}
    assert "1 rows whose type is not body" in notices(ratings) and notices(ratings).endswith(": rater age.")
    assert means(read(BY_TRAIT, keep={"type": "face"})) == {"ann": {"bold": 7}, "bo": {"bold": 7}}


def test_a_cards_values_are_text(read, tmp_path):
    (tmp_path / "ratings.yml").write_text("scale: [no, yes]\nwords: [tall]\nmissing: [0]")
    assert list(read(tall("Yes", 0, "No"))["rating"]) == [2, 1]


@pytest.mark.parametrize("card", ["word: [tall]", "words: tall", "- a", "pattern: {identity}", "scale: [1"])
def test_bad_cards(read, tmp_path, card):
    (tmp_path / "ratings.yml").write_text(card)
    with pytest.raises(InputError, match="ratings.yml is not a valid card"):
        read(tall(1))


def test_cards_and_forms_must_agree_on_the_scale(read, tmp_path):
    form = "identity,rater,word,rating,form_scale\np,a,tall,1,{0}\nq,a,tall,1,{0}\nr,a,tall,{1},{0}\n".format
    assert list(read(form("1 to 99", 99))["rating"]) == [1, 1, 99]
    with pytest.raises(InputError, match="share one scale, but ratings.csv .* more.csv"):
        read(form("1 to 5", 2), form("no|somewhat|yes", 2))
    (tmp_path / "ratings.yml").write_text("scale: [1, 5]")
    (tmp_path / "more.yml").write_text("scale: [1, 7]")
    with pytest.raises(InputError, match="share one scale, but ratings.csv .* more.csv"):
        read(tall(1), tall(2))


@pytest.mark.parametrize(
    ("row", "key"), [("98,a,long legs", "identity"), ("098,A,long legs", "rater"), ("098,a,longlegs", "word")]
)
def test_two_spellings_across_files_are_refused(read, row, key):
    header = "identity,rater,word,rating\n"
    with pytest.raises(InputError, match=f"{key} is spelled in two ways.* in ratings.csv and .* in more.csv"):
        read(f"{header}098,a,long legs,1\n", f"{header}{row},2\n")


def test_ratings_and_pictures_spell_people_alike():
    ratings = pd.DataFrame({"identity": ["Ann", "bo", "cy"]})
    assert pictured(ratings, pd.DataFrame({"identity": ["Ann", "bo", "di"]})) == (["cy"], ["di"])
    with pytest.raises(InputError, match="'Ann' in the ratings and 'ann' in the rated data"):
        pictured(ratings, pd.DataFrame({"identity": ["ann", "bo"]}))
