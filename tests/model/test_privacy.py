"""A model keeps no cell that it has no use for, and yet knows its training rows in bulk."""

import numpy as np
import pandas as pd
import pytest
from tables import FIXTURES, mixed_table, saved_bytes

import treecli

WHO = np.arange(600) // 2
CLIENTS = pd.DataFrame(
    {
        "surname": [f"Name{who:03}son" for who in WHO],
        "mail": [f"u{who % 60}@example.com" for who in WHO],
        "desk": [f"desk {who % 5}\t" for who in WHO],
        "joined": pd.Timestamp("2001-02-03") + pd.to_timedelta(WHO * 37 % 11, unit="D"),
        "age": 20 + WHO % 60,
        "y": WHO % 60 > 30,
    }
)


def test_no_cell_of_a_column_that_is_never_asked_about_is_stored():
    model = treecli.fit(CLIENTS, "y", max_depth=1)
    assert not [text for text in (b"son", b"example.com", b"desk ", b"latest") if text in saved_bytes(model)]


def test_such_a_column_still_competes_and_has_an_effect_of_none():
    model, rows = treecli.fit(CLIENTS, "y", max_depth=1), CLIENTS.assign(desk=np.where(CLIENTS.y, "left", "right"))
    rivals = model.show(rows.assign(age=30), competitors=True)["competitors"]
    assert (rivals[0]["feature"], len(rivals[0]["categories"])) == ("desk", 1)
    points = model.effect(rows, "desk")["points"]
    assert ([one["value"] for one in points], points[0]["prediction"]) == (["left", "right"], points[1]["prediction"])


def test_no_rare_category_is_stored_and_each_answers_as_an_unseen_one():
    frame = pd.DataFrame({"town": ["north", "south"] * 100 + [f"hamlet {at}" for at in range(40)]})
    model = treecli.fit(frame.assign(y=frame.town.str.len() + 0.5 * (frame.town == "north")), "y", task="regression")
    assert b"hamlet" not in saved_bytes(model)
    assert model.predict(pd.DataFrame({"town": ["hamlet 31", "elsewhere"]})) == pytest.approx([8.75, 8.75], abs=0.1)


def test_e_mail_addresses_are_a_feature_only_by_name():
    frame = CLIENTS[["mail", "desk", "y"]]
    assert treecli.fit(frame, "y").summary()["left_out"] == [{"name": "mail", "reason": "it holds e-mail addresses"}]
    assert "mail" in treecli.fit(frame, "y", include="mail").features


@pytest.mark.parametrize("rows", [300, 40_000])
@pytest.mark.parametrize("classes", [0, 2])
def test_the_share_of_training_rows_is_estimated(rows, classes):
    frame = mixed_table(0, 2 * rows, classes, dates=False)
    model = treecli.fit(frame[:rows], "y", max_depth=8, cv=0)
    frame[:rows].sample(frac=1, random_state=0).to_csv("again.csv", index=False)
    found = [model.evaluate(part)["seen"] for part in ("again.csv", frame[rows // 2 :][:rows], frame[rows:])]
    assert found == [1, pytest.approx(0.5, abs=0.1), 0]


def test_new_rows_are_seldom_taken_for_training_rows_even_where_many_are_equal():
    def table(seed, rows):
        values = np.random.default_rng(seed).poisson(2, (rows, 4))
        return pd.DataFrame(values).add_prefix("x").assign(y=values.sum(axis=1) > 8)

    model = treecli.fit(table(0, 400), "y", cv=0)
    assert sum(model.evaluate(table(seed, 20 * seed))["seen"] > 0 for seed in range(1, 41)) <= 1


def test_the_text_leads_with_seen_rows_and_gives_the_held_out_score(cli):
    mixed_table(0, classes=0, dates=False).to_csv("rows.csv", index=False)
    rmse = cli("fit rows.csv -t y --n-trees 20 --json").json["scores"]["oob"]["rmse"]
    for command in ("evaluate model.joblib", "importance --data", "show --segments --data"):
        first = cli(f"{command} rows.csv").out.splitlines()[0]
        assert first == f"The model trained on these rows, so they flatter it. Its out-of-bag RMSE is {rmse:.4g}."
        assert cli(f"{command} rows.csv --json").json["seen"] == 1


def test_an_older_model_does_not_know():
    model, rows = treecli.load(FIXTURES / "v2_balanced_tree.joblib"), pd.read_csv(FIXTURES / "v2_defaults.csv")
    assert model.evaluate(rows.assign(y=model.predict(rows)))["seen"] is None


def test_an_estimators_model_keeps_no_unused_cell_and_takes_an_id_as_a_number():
    pytest.importorskip("sklearn")
    from treecli.estimators import DecisionTreeClassifier

    model = DecisionTreeClassifier(max_depth=1).fit(CLIENTS[["desk", "age"]].assign(user_id=WHO), CLIENTS.y).model_
    assert (b"desk 1" in saved_bytes(model), model.summary()["features"][-1]["kind"]) == (False, "numeric")


def test_other_rows_with_trainings_count_of_each_class_are_not_taken_for_them():
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(200), "y": list("ab") * 100})
    assert treecli.fit(frame[:100], "y", cv=0).evaluate(frame[100:])["seen"] == 0
