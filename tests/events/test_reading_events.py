"""How an exposure or an event column is read, and what is refused."""

import pandas as pd
import pytest
from lives import customers
from tables import write

import treecli
from treecli.learn.survival.learner import SurvivalLearner

EVENT, EXPOSURE = "fit data.csv -t y --event e", "fit data.csv -t y --exposure e"


@pytest.mark.parametrize(
    ("command", "rows", "words"),
    [
        (EVENT, "1,1,5 / 2,0,-3", "line 3, column 'y': a time watched cannot be negative"),
        (EVENT, "1,0,5 / 2,no,6", "from line 2 to line 3: every 'e' is"),
        (EVENT, "1,1,5 / 2,0,6 / 3,2,7 / 4,2,7", "line 4, column 'e': '2' is neither '0' nor '1'"),
        (EVENT, "1,yes,5 / 2,maybe,6 / 3,no,7", "line 3, column 'e': 'maybe' is neither 'no' nor 'yes'"),
        (EVENT, "1,dead,5 / 2,alive,6 / 3,lost,7 / 4,dead,1 / 5,alive,1", "line 4, column 'e': 'lost' is neither"),
        (EVENT, "1,1,5 / 2,2,6", "has '1', '2', and not 1 and 0 or yes and no. Say which value is the event"),
        (EVENT, "1,yes,5 / 2,,6 / 3,yes,7", "line 3, column 'e': the cell is empty, and every complete row is 'yes'"),
        (EVENT, "1,1,5 / 2,0, / 3,1,7", "line 3, column 'y': the cell is empty"),
        (EVENT, "1,,5 / 2,,6", "no row with both a target and 'e'"),
        (EVENT, "1,1,2024-01-05 / 2,0,2024-03-01", "The times watched, such as days since joining, must be numbers"),
        (EXPOSURE, "1,2,0 / 2,0,5", "line 3, column 'e': the exposure is 0, yet the target is 5"),
        (EXPOSURE, "1,2,0 / 2,,5", "line 3, column 'e': the exposure is missing, yet the target is 5"),
        (EXPOSURE, "1,2,1 / 2,-1,0", "line 3, column 'e': an exposure cannot be negative"),
        (EXPOSURE, "1,2,1 / 2,inf,0", "line 3, column 'e': an exposure is out of range"),
        (EXPOSURE, "1,2,1 / 2,1,-4", "line 3, column 'y': a count or an amount cannot be negative"),
        (EXPOSURE, "1,2,0 / 2,1,0", "from line 2 to line 3: every 'y' is 0"),
        (EXPOSURE, "1,long,1 / 2,short,0", "Exposures must be numbers"),
    ],
)
def test_a_bad_table_gets_an_error_that_says_where(cli, command, rows, words):
    write("x,e,y / " + rows)
    assert words in cli(command, code=1).err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--event e --exposure x", "but not both"),
        ("--task survival", "needs --event"),
        ("--event e --task regression", "--event is for --task survival"),
        ("--exposure e --criterion absolute_error", "--exposure is for --criterion poisson"),
        ("--event e --class-weight balanced", "--class-weight is for --task classification"),
        ("--event e --threshold 0.3", "need two classes"),
        ("--event e --weight e", "no other role"),
        ("--exposure e --features x,e", "nor be a feature"),
        ("--event y", "no other role"),
        ("--event e --positive 7", "--positive takes one of two values"),
    ],
)
def test_options_that_do_not_go_together_are_a_usage_error(cli, flags, words):
    write("x,e,y / 1,1,5 / 2,0,6")
    assert words in " ".join(cli(f"fit data.csv -t y {flags}", code=2).err.split())


@pytest.mark.parametrize(
    ("no", "yes", "options"),
    [
        ("no", "Yes", {}),
        (False, True, {}),
        (0.0, 1.0, {}),
        ("0.00", "1.00", {}),
        ("active", "gone", {"positive": "Gone"}),
        (1, 2, {"positive": 2}),
        (1, 0, {"positive": 0}),
    ],
    ids=str,
)
def test_any_two_values_give_the_model_that_1_and_0_do(no, yes, options):
    plain = customers(200)
    spelled = plain.assign(left=plain["left"].map({0: no, 1: yes}))
    expected = treecli.fit(plain, "months", event="left", max_depth=2)
    model = treecli.fit(spelled, "months", event="left", max_depth=2, **options)
    assert model.evaluate(spelled) == expected.evaluate(plain)


def test_a_table_in_which_every_row_ended_can_be_scored_on_one_where_some_did_not():
    frame = customers(300)
    model = treecli.fit(frame[frame["left"] == 1], "months", event="left", max_depth=1)
    assert model.evaluate(frame.assign(left=frame["left"].map({0: "no", 1: "yes"})))["events"] == frame["left"].sum()


@pytest.mark.parametrize(
    ("command", "rows"),
    [(EVENT, "1,1,5 / 2,,6 / 3,0,7"), (EXPOSURE, "1,1,5 / 2,0,0 / 3,2,7")],
    ids=["event", "exposure"],
)
def test_a_row_that_can_tell_nothing_is_left_out_with_a_note(cli, command, rows):
    write("x,e,y / " + rows)
    fitted, scored = cli(command + " --json"), cli("evaluate model.joblib data.csv --json")
    assert (fitted.json["rows"], scored.json["rows"]) == (2, 2)
    assert all("left out 1 row with no 'e', from line 3" in one.err for one in (fitted, scored))


def test_rows_to_score_on_are_held_to_the_same_rules(cli):
    write("x,e,y / 1,1,5 / 2,0,6")
    cli(EVENT)
    for rows, words in [("x,e,y / 1,3,5", "line 2, column 'e'"), ("x,y / 1,5", "it goes with the model's target")]:
        assert words in cli("evaluate model.joblib", write(rows, "new.csv"), code=1).err
    assert cli("evaluate --json model.joblib", write("x,e,y / 1,0,5", "new.csv")).json["concordance"] is None


def test_a_test_file_that_lacks_the_first_questions_column_fails_before_training(monkeypatch):
    monkeypatch.setattr(SurvivalLearner, "learn", lambda *_, **__: pytest.fail("it trained"))
    with pytest.raises(treecli.TreecliError, match="no column 'plan'"):
        treecli.fit(customers(300), "months", event="left", max_depth=3, test=customers(50, 1).drop(columns="plan"))


def test_a_test_share_that_takes_the_only_event_is_refused():
    frame = pd.DataFrame({"x": range(4), "day": range(4), "e": [0, 0, 0, 1], "y": [3, 4, 5, 6]})
    with pytest.raises(treecli.TreecliError, match="leaves no row with an event"):
        treecli.fit(frame, "y", event="e", time="day", test_size=0.3)
