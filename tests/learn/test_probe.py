"""With no flag, rows are held out by whatever would flatter the score, and the model stays the shuffled one."""

import numpy as np
import pandas as pd
import pytest
from tables import CONCRETE, IRIS, PENGUINS, mixed_table, nodes_of

import treecli
from treecli.data.options import ColumnOptions
from treecli.data.training import read_training_data
from treecli.io.options import ReadOptions
from treecli.tasks.inference import read_target

WHO = np.arange(600) // 5
DAYS = pd.date_range("2020-01-01", periods=600)
RANDOM = {"by": "random", "column": None, "found": False}


def panel(name="patient_id", seed=0):
    """Two columns tell the people apart, and the target is a coin that each has tossed."""
    random = np.random.default_rng(seed)
    fixed = {column: random.random(120)[WHO] for column in "pq"}
    target = np.where(random.permutation(120) % 2, "a", "b")[WHO]
    return pd.DataFrame({name: 13 + 7 * WHO, **fixed, "x": random.random(600), "y": target})


def trend(seed=0):
    return pd.DataFrame({"d": DAYS, "y": np.arange(600) + np.random.default_rng(seed).normal(0, 5, 600)})


def held_out(frame, **options):
    return treecli.fit(frame, "y", **{"max_depth": 2} | options).summary()["held_out"]


def suspects(frame, **options):
    table = read_training_data(
        frame, ReadOptions(), ColumnOptions(target="y", date_parts=False, **options), None, read_target, 1, print, True
    )
    return [one.column or one.by for one in table.suspects]


@pytest.mark.parametrize(
    "options", [{}, {"n_trees": 30}, {"n_trees": 60, "learning_rate": 0.3}, {"model": "best"}], ids=str
)
def test_new_people_are_scored_at_chance_and_the_model_is_the_shuffled_one(options):
    found, shuffled = (treecli.fit(panel(), "y", **options, **more) for more in ({}, {"shuffle": True}))
    scores = found.summary()["scores"]
    assert found.summary()["held_out"] == {"by": "group", "column": "patient_id", "found": True}
    assert (scores["cv"]["accuracy"] < 0.65, scores["shuffled"]["accuracy"] > 0.85) == (True, True)
    assert (found.predict_proba(panel(seed=1)) == shuffled.predict_proba(panel(seed=1))).all()
    assert scores["shuffled"] == list(shuffled.summary()["scores"].values())[1]
    assert shuffled.summary()["held_out"] == RANDOM


def test_the_summary_and_the_page_give_both_figures(cli):
    panel().to_csv("rows.csv", index=False)
    for text in (cli("fit rows.csv -t y").out, cli("export model.joblib --format html").out):
        assert ("for a new patient" in text, "for a patient already seen" in text) == (True, True)


def test_a_model_that_asks_who_a_row_is_suggests_the_group(cli):
    panel().to_csv("rows.csv", index=False)
    assert "give --group patient_id" in cli("fit rows.csv -t y --n-trees 20").out
    assert "--group" not in cli("fit rows.csv -t y --n-trees 20 --ignore patient_id").out


def test_a_test_share_is_held_out_by_what_is_found():
    summary = treecli.fit(panel(), "y", test_size=0.3, n_trees=20).summary()
    assert (summary["held_out"]["by"], summary["rows"] % 5) == ("group", 0)
    assert summary["scores"]["test"]["accuracy"] < 0.7 < 0.85 < summary["scores"]["shuffled"]["accuracy"]


def test_the_greedy_tree_is_scored_on_the_same_cautious_rows():
    found = treecli.fit(trend(), "y", lookahead=True, max_depth=2).summary()
    assert found["lookahead"]["greedy_score"] == pytest.approx(found["scores"]["cv"]["rmse"], rel=0.2)


@pytest.mark.parametrize("options", [{}, {"ignore": "nr"}, {"features": "p,q,x"}], ids=str)
def test_people_are_found_under_any_name_and_when_left_out(options):
    panel("nr").to_csv("rows.csv", index=False)
    assert held_out("rows.csv", **options)["column"] == "nr"


@pytest.mark.parametrize("name", ["id", "PatientID", "userid", "patient_nbr", "Account No", "subject", "Firm", "chick"])
@pytest.mark.parametrize("values", [WHO, [f"C-{number}" for number in WHO]], ids=["numbers", "text"])
def test_a_name_like_an_ids_or_a_persons_makes_a_suspect(name, values):
    assert suspects(mixed_table(0, 600, dates=False).assign(**{name: values})) == [name]


def test_e_mail_addresses_that_repeat_make_a_suspect():
    assert suspects(mixed_table(0, 600, dates=False).assign(to=[f"u{who}@example.com" for who in WHO])) == ["to"]


@pytest.mark.parametrize(
    "columns",
    [
        {"region_id": WHO % 4},
        {"id": np.minimum(np.arange(600), 597)},
        {"paid": WHO},
        {"pipe_id": WHO / 8},
        {"child": np.random.default_rng(0).poisson(1, 600)},
        {"store": WHO, "floor": WHO % 7, "rent": WHO % 11},
        {"months": WHO, "square": WHO**2, "band": WHO // 10},
        {
            "ticket": np.arange(600) * 3 // 4,
            "fare": np.sin(np.arange(600) * 3 // 4),
            "deck": np.arange(600) * 3 // 4 % 5,
        },
        {"date_of_birth": DAYS},
        {"cancelled": DAYS.where(WHO % 2 == 0)},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_what_is_ordinary_makes_no_suspect(columns):
    assert suspects(mixed_table(0, 600, dates=False).assign(**columns)) == []


def test_a_column_that_is_left_out_may_hold_anything():
    frame = mixed_table(0, dates=False).assign(id=[[1, 2]] * 300, when=["01/02/2024", "03/04/2024"] * 150)
    assert suspects(frame, ignore=["id", "when"]) == []


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(("copied", "found"), [(5, []), (60, ["duplicates"]), (300, ["duplicates"])])
def test_many_copied_rows_make_a_suspect(classes, copied, found):
    frame = mixed_table(0, 300, classes, dates=False)
    assert suspects(pd.concat([frame, frame[:copied]])) == found


def test_a_class_that_was_oversampled_is_held_out_by_its_copies():
    frame = pd.DataFrame(np.random.default_rng(0).random((2000, 3))).add_prefix("x").assign(y=np.arange(2000) < 40)
    assert held_out(pd.concat([frame, *[frame[:40]] * 4]))["by"] == "duplicates"


@pytest.mark.parametrize("classes", [0, 2])
def test_rows_that_are_alike_because_their_columns_have_few_values_are_no_copies(classes):
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.integers(0, 3, (2000, 5))).add_prefix("q")
    town = random.integers(0, 25, 2000)
    restated = pd.DataFrame({name: random.permutation(25)[town] for name in ("town", "size", "age", "rent")})
    for frame in (answers, restated, pd.get_dummies(answers.astype(str))):
        target = frame.iloc[:, 0] / frame.iloc[:, 0].std() + random.normal(size=2000)
        assert "duplicates" not in suspects(frame.assign(y=target > 1 if classes else target))
    assert suspects(answers.assign(y=answers.q0 + answers.q1)) == []


def test_a_suspect_that_does_not_matter_is_seldom_acted_on():
    def table(seed):
        random = np.random.default_rng(seed)
        x = random.random(600)
        frame = pd.DataFrame({"user_id": random.permutation(WHO), "d": DAYS, "x": x, "z": random.random(600)})
        return frame.assign(y=3 * x + random.normal(size=600))

    assert sum(held_out(table(seed)) != RANDOM for seed in range(20)) <= 1


def test_the_worst_suspect_is_taken_and_a_named_id_within_noise():
    frame = trend().assign(user_id=np.arange(600) % 50, x=np.sin(np.arange(600)))
    assert held_out(frame.assign(y=frame.y + 10 * (frame.user_id % 3)))["by"] == "time"
    assert held_out(panel().drop(columns="x"))["column"] == "patient_id"
    assert held_out(panel("nr").drop(columns="x"))["by"] == "duplicates"


def test_by_time_r2_and_the_baseline_know_only_earlier_rows():
    """Six spans of 100 rows. Each lies wholly above the last, whose top is all that a tree can answer."""
    scores = treecli.fit(trend().assign(y=np.arange(600) + 0.5), "y").summary()["scores"]
    errors = [np.arange(100 * span, 100 * span + 100) - (100 * span - 1) / 2 for span in range(1, 6)]
    assert scores["cv"]["baseline"] == pytest.approx(np.square(errors).mean() ** 0.5)
    assert scores["cv"]["r2"] == pytest.approx(1 - scores["cv"]["rmse"] ** 2 / np.arange(100).var())
    assert scores["cv"]["r2"] < -2 < 0.99 < scores["shuffled"]["r2"]


@pytest.mark.parametrize("options", [{}, {"time": "d"}], ids=str)
def test_intervals_cover_later_rows_that_drift_as_the_last_folds_did(options):
    frame = trend()
    found = treecli.fit(frame[:520], "y", **options).predict_frame(frame[520:], interval=0.9)
    assert frame.y[520:].between(found.lower, found.upper).mean() > 0.85


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"shuffle": True}, RANDOM),
        ({"group": "patient_id"}, {"by": "group", "column": "patient_id", "found": False}),
        ({"group_duplicates": True}, {"by": "duplicates", "column": None, "found": False}),
        ({"time": "x"}, {"by": "time", "column": "x", "found": False}),
        ({"test": panel(seed=1)}, {"by": "file", "column": None, "found": False}),
        ({"cv": 0}, None),
    ],
    ids=["shuffle", "group", "duplicates", "time", "test", "no folds"],
)
def test_nothing_is_looked_for_once_an_option_says_how_to_score(options, expected):
    assert held_out(panel(), **options) == expected


def test_shuffle_cannot_go_with_another_scheme(cli):
    assert "--shuffle" in cli("fit -t species --shuffle --group island", PENGUINS, code=2).err


@pytest.mark.parametrize(
    ("path", "target"), [(IRIS, "species"), (PENGUINS, "species"), (CONCRETE, "compressive_strength")]
)
def test_the_sample_files_are_scored_at_random_with_no_warning(path, target):
    model = treecli.fit(path, target)
    assert (model.summary()["held_out"], model.summary()["warnings"]) == (RANDOM, [])
    assert nodes_of(model) == nodes_of(treecli.fit(path, target, shuffle=True))
