import pandas as pd

from bodylib.study import findings

MODELS = {name: {"notebook": "mine"} for name in ("untrained", "weak", "strong")}


def results(protocol="changed", condition="all", **values):
    rows = pd.DataFrame({"model": list(values), "value": list(values.values())})
    rows = rows.assign(low=rows["value"] - 0.05, high=rows["value"] + 0.05, chance=0.1, probes=1200, gallery=10)
    return rows.assign(notebook="mine", protocol=protocol, condition=condition, metric="rank-1")


def test_the_answer_is_from_its_own_protocol_and_says_where_the_body_was_painted():
    rows = [results("same", untrained=0.9, weak=0.99, strong=0.95), results(condition="near", weak=0.8)]
    rows += [results(untrained=0.2, weak=0.3, strong=0.6), results("control-whole-picture", strong=0.55)]
    rows = pd.concat([*rows, results("control-body-only", strong=0.4)], ignore_index=True)
    best, second, baseline, body = findings.answer(rows, MODELS, "changed")
    assert "from strong" in best and "60.0% (55.0 to 65.0) of 1,200 probes" in best and "Chance is 10.0%" in best
    assert "weak, with 30.0%" in second and "20.0%" in baseline
    assert "in the test alone, strong scores 40.0%" in body and "whole pictures give 55.0%" in body
    retrained = MODELS | {"strong": {"notebook": "mine", "retrained": ["body only"]}}
    assert "in training and in the test" in findings.answer(rows, retrained, "changed")[-1]


def test_no_winner_is_made_of_chance():
    assert findings.answer(results(weak=0.12, strong=0.11), MODELS, "changed")[1:] == [
        "That is not clearly above chance."
    ]
    assert findings.answer(results(weak=0.5), MODELS, "another") == []


def test_only_what_applies_is_shown():
    rows = pd.concat([results(weak=0.3).assign(metric=metric) for metric in ("rank-1", "rank-5", "rank-10")])
    assert list(findings.models_table(rows, MODELS)) == ["model", "rank-1", "rank-5"]
    assert findings.explained({"ours": {"notebook": "mine"}}) == {}
    assert list(findings.explained({"inception + LDA": {"notebook": "10_beyond_the_papers"}})) == ["+ LDA"]
    assert list(findings.explained({"NLCRIM": {"notebook": "03_identity_transfer"}})) == ["NLCRIM", "[1]"]
    assert findings.is_limit("Clothes", "Probes: 4 (of 9 probes).") and not findings.is_limit("Clothes", "0 (passed).")
