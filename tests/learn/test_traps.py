"""Each warning comes when it should, and not on an ordinary table."""

import numpy as np
import pandas as pd
import pytest
from tables import CONCRETE, IRIS, PENGUINS, mixed_table

import treecli

DAYS = pd.DataFrame({"d": pd.date_range("2024-01-01", periods=100), "y": np.arange(100) + 0.5})


@pytest.fixture
def notes(caplog):
    def of(data, **options):
        caplog.clear()
        treecli.fit(data, "y", **{"max_depth": 2} | options)
        return caplog.text

    return of


def plain_rows(count=300, classes=2):
    return mixed_table(0, count, classes, dates=False)


@pytest.mark.parametrize(
    ("path", "target"), [(IRIS, "species"), (PENGUINS, "species"), (CONCRETE, "compressive_strength")]
)
def test_the_sample_files_get_no_note(cli, path, target):
    assert cli(f"fit -t {target}", path).err + cli("predict model.joblib", path).err == ""


def test_copies_are_warned_of_beside_a_group_only_if_they_cross_groups(notes):
    frame = pd.concat([plain_rows()] * 2)
    assert not notes(frame.assign(g=frame.index), group="g")
    assert "`group_duplicates`" in notes(frame.assign(g=np.arange(600) // 2), group="g")


def test_a_test_file_is_warned_of_only_if_it_has_training_rows(notes):
    frame = plain_rows(600)
    frame = frame.drop(columns="town").dropna(subset="size").reset_index(drop=True)[:500]
    assert "In 100 of 300 rows given to test on, the features equal" in notes(frame[:300], test=frame[200:])
    assert not notes(frame[:300], test=frame[300:])


@pytest.mark.parametrize(("rows", "kinds"), [(99, []), (100, ["leak"]), (3000, ["leak"])])
def test_a_leak_is_kept_in_the_model_and_shown_everywhere(cli, rows, kinds):
    frame = plain_rows(rows)
    frame.assign(later=9 * (frame.y == "c0") + np.sin(np.arange(rows))).to_csv("rows.csv", index=False)
    told = cli("fit rows.csv -t y --json")
    assert [(one["kind"], one["column"]) for one in told.json["warnings"]] == [(kind, "later") for kind in kinds]
    assert treecli.load("model.joblib").summary()["warnings"] == told.json["warnings"]
    texts = told.err, cli("fit rows.csv -t y -q").out, cli("export model.joblib --format html").out
    assert ["means a leak" in text for text in texts] == [bool(kinds)] * 3
    assert not cli("fit rows.csv -t y --json -q").err


def lifeboats(rows, slips=0.03, rate=0.4):
    random = np.random.default_rng(0)
    survived = random.random(rows) < rate
    boat = np.where(survived != (random.random(rows) < slips), random.choice(list("ABCD"), rows), "")
    return pd.DataFrame({"age": random.random(rows), "boat": boat, "y": survived})


@pytest.mark.parametrize(
    ("frame", "noted"),
    [
        (lifeboats(100), True),
        (lifeboats(3000, 0), True),
        (lifeboats(3000, 0.001, rate=0.02), True),
        (lifeboats(300).assign(y=lambda rows: rows.y * 100 + rows.age), True),
        (lifeboats(300).assign(y=lambda rows: np.where(rows.y, 0, 1 + (rows.age > 0.5))), True),
        (lifeboats(99), False),
        (lifeboats(300, 0.2), False),
        (lifeboats(3000, 0.02, rate=0.01), False),
        (lifeboats(3000, 0, rate=0.01).assign(y=lambda rows: np.where(rows.y, "x", np.ceil(rows.age * 9))), False),
    ],
    ids=["few", "exact", "rare", "number", "one of three", "too few", "weak", "right on the common class", "minor"],
)
def test_a_column_whose_being_filled_in_tells_the_target_is_a_likely_leak(notes, frame, noted):
    said = notes(frame, task="classification" if frame.y.nunique() < 20 else "regression", ignore="age")
    assert (said.count("leak"), "Whether 'boat' is filled in" in said and "`ignore`" in said) == (noted, noted)


def test_a_trend_or_a_groups_own_effect_is_no_leak_once_rows_are_held_out_by_it(notes):
    frame = pd.DataFrame({"t": np.arange(2000) // 10, "y": np.arange(2000) // 10 + 0.5})
    assert ("leak" in notes(frame), "leak" in notes(frame, time="t")) == (True, False)
    frame["y"] = np.sin(frame.t**2.0)
    assert ("leak" in notes(frame), "leak" in notes(frame, group="t", include="t")) == (True, False)


def test_an_id_that_gives_the_target_away_is_held_out_by_and_is_no_leak(notes):
    frame = pd.DataFrame({"id": np.arange(2000) // 10, "y": np.sin(np.arange(2000) // 10 * 7.0)})
    assert ("leak" in notes(frame, max_depth=None), "leak" in notes(frame, max_depth=None, shuffle=True)) == (
        False,
        True,
    )


def test_dates_are_warned_of_only_beside_groups_that_were_asked_for(cli):
    DAYS.assign(g=np.arange(100) // 2).to_csv("days.csv", index=False)
    assert "Give later rows as --test" in cli("fit days.csv -t y --group g").out
    for flags in ("", "--time d", "--shuffle"):
        assert "forecast" not in cli(f"fit days.csv -t y {flags}").out


def test_predict_notes_dates_later_than_any_trained_on(cli, caplog):
    DAYS.to_csv("days.csv", index=False)
    cli("fit days.csv -t y")
    assert not cli("predict model.joblib days.csv").err
    cli("fit days.csv -t y --time d --test-size 0.1")
    assert "'d' is later than any in training (2024-03-30) in 10 rows" in cli("predict model.joblib days.csv").err
    assert not cli("evaluate model.joblib days.csv").err
    treecli.fit(DAYS.assign(d=DAYS.index), "y", time="d").predict(pd.DataFrame({"d": [99, 100, None]}))
    assert "(99) in 1 row." in caplog.text


def test_the_estimators_give_no_advice_since_they_bring_their_own_folds(caplog):
    pytest.importorskip("sklearn")
    from treecli.estimators import RandomForestRegressor

    frame = pd.concat([DAYS.assign(id=np.arange(100) // 2, x=np.sin(DAYS.y))] * 2)
    forest = RandomForestRegressor(30, oob_score=True).fit(frame.drop(columns="y"), frame.y)
    forest.predict(frame.drop(columns="y").assign(d=pd.Timestamp("2030-01-01")))
    assert (caplog.text, forest.n_features_in_, len(forest.feature_importances_)) == ("", 3, 3)
