"""Every view speaks of the column and the term."""

import pandas as pd
import pytest
from tables import booster, plain_tree
from tickets import marked, tickets

import treecli


@pytest.fixture
def fitted(cli):
    tickets().to_csv("data.csv", index=False)
    return cli("fit data.csv -t y --max-depth 3 --features note")


def test_a_listing_asks_whether_the_column_contains_a_term(cli, fitted):
    assert 'note contains "refund"?  (400 rows)\n├─ Yes: note contains "thanks"?' in fitted.out
    top = cli("show --json").json["nodes"][0]
    assert (top["feature"], top["contains"], top["missing"], "threshold" in top) == ("note", "refund", "no", False)
    assert cli("show --competitors --data data.csv --json").json["competitors"][0]["contains"] == "refund"


def test_rules_and_segments_merge_what_a_path_asks_of_a_text(cli, fitted):
    rules = [rule["conditions"] for rule in cli("show --rules --depth 2 --json").json["rules"]]
    assert rules == [
        ['note contains "refund" and "thanks"'],
        ['note contains "refund" and note does not contain "thanks"'],
        ["note is missing"],
        ['note is not missing and note does not contain "refund"'],
    ]
    assert 'note does not contain "refund" or "thanks"' in cli("show --segments --data data.csv").out


@pytest.mark.parametrize("flags", ["", "--n-trees 20", "--model boost"])
def test_importance_adds_up_by_column_and_lists_the_leading_terms(cli, flags):
    tickets().to_csv("data.csv", index=False)
    cli(f"fit data.csv -t y {flags}")
    note, amount = cli("importance --json").json["features"]
    assert (note["name"], note["importance"] + amount["importance"]) == ("note", pytest.approx(1))
    assert ([one["term"] for one in note["terms"][:2]], "terms" in amount) == (["refund", "thanks"], False)
    assert '"refund"' in cli("importance").out
    assert treecli.load("model.joblib").terms() == {"note": {one["term"]: one["importance"] for one in note["terms"]}}
    assert [line.count(",") for line in cli("importance --csv").out.splitlines()] == [1] * 3


def test_shuffling_a_text_moves_all_its_terms():
    frame = marked("refund", 300).assign(x=range(1, 600, 2))
    assert plain_tree(frame).importance(frame) == {"note": pytest.approx(8 / 9, abs=0.06), "x": 0}


def test_shapley_values_add_up_by_column_and_name_the_terms():
    model, new = booster(tickets()), pd.DataFrame({"note": ["REFUND, please", "thanks", "hello", None], "amount": 0.5})
    first = model.explain(new, 1)
    assert (list(first["contributions"]), first["values"]["note"]) == (["note", "amount"], "REFUND, please")
    assert first["base"] + sum(first["contributions"].values()) == pytest.approx(model.predict(new)[0])
    assert [(one["term"], one["contains"]) for one in first["terms"]["note"][:2]] == [
        ("refund", True),
        ("thanks", False),
    ]
    reasons = model.predict_frame(new, reasons=3)
    assert reasons["effect_1"][0] == pytest.approx(first["contributions"]["note"])
    assert reasons["reason_1"].tolist()[:2] == ['note contains "refund"', 'note contains "thanks"']
    assert (reasons["reason_1"][3], reasons["effect_3"].isna().all()) == ("note = missing", True)


def test_a_reason_may_be_a_term_that_is_absent():
    found = plain_tree(marked("refund")).predict_frame(pd.DataFrame({"note": ["hello"]}), reasons=1, positive="a")
    assert found["reason_1"].tolist() == ['note does not contain "refund"']


def test_explain_cuts_a_long_text_short(cli, fitted):
    pd.DataFrame({"note": ["a\nrefund " + "\x1b[31mword " * 500]}).to_csv("new.csv", index=False)
    printed = cli("explain model.joblib new.csv --row 1").out
    assert ("note = a refund" in printed, '· contains "refund"' in printed) == (True, True)
    assert max(map(len, printed.splitlines())) < 150
    assert "\x1b" not in printed


def test_an_effect_adds_each_leading_term_to_every_text(cli):
    frame = tickets()
    model = booster(frame)
    points = {point["value"]: point["prediction"] for point in model.effect(frame, "note")["points"]}
    for term in list(points)[:4]:
        added = frame.assign(note=frame["note"].fillna("") + f" zzz {term}")
        assert points[term] == pytest.approx(model.predict(added).mean())
    model.save("model.joblib"), frame.to_csv("data.csv", index=False)
    assert '"refund"' in cli("effect model.joblib data.csv --column note").out


def test_a_text_with_no_term_in_use_has_no_effect_to_show():
    frame = tickets().assign(y=lambda rows: rows["amount"])
    with pytest.raises(treecli.TreecliError, match="asks about no word in 'note'"):
        plain_tree(frame).effect(frame, "note")


def test_the_page_and_the_pictures_name_the_terms():
    model = plain_tree(frame := tickets(), max_depth=3)
    page = model.export("html", data=frame).replace("&quot;", '"')
    assert all(
        words in page for words in ('note contains "refund"?', 'does not contain "refund"', 'class="terms">"refund"')
    )
    assert "each of its leading terms added" in page
    assert all("refund" in model.export(name) for name in ("svg", "dot"))
