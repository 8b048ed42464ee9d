"""Each note that leads to an honest score comes when it should, and not on an ordinary table."""

import numpy as np
import pandas as pd
import pytest
from tables import CONCRETE, IRIS, PENGUINS, mixed_table

import treecli

DAYS = pd.DataFrame({"d": pd.date_range("2024-01-01", periods=100), "y": np.arange(100) + 0.5})
CUSTOMERS = np.arange(300) // 5 + 1000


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


@pytest.mark.parametrize("name", ["id", "customer_id", "PatientID", "userid", "patient_nbr", "Account No"])
@pytest.mark.parametrize("values", [CUSTOMERS, [f"C-{number}" for number in CUSTOMERS]], ids=["numbers", "text"])
def test_a_repeating_id_names_the_group(notes, name, values):
    assert f"has 60 values in 300 rows. The score may not hold for new ones: `group='{name}'`" in notes(
        plain_rows().assign(**{name: values})
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("region_id", CUSTOMERS % 4),
        ("id", np.minimum(np.arange(300), 297)),
        ("id", np.where(np.arange(300) < 100, np.arange(300), np.nan)),
        ("paid", CUSTOMERS),
        ("key", CUSTOMERS % 12),
        ("row", CUSTOMERS),
        ("pipe_id", CUSTOMERS / 8),
    ],
    ids=["a category", "hardly repeats", "gaps", "a word", "music", "a place", "inner diameter"],
)
def test_what_is_no_repeating_id_gets_no_note(notes, name, values):
    assert "group" not in notes(plain_rows().assign(**{name: values}))


@pytest.mark.parametrize("options", [{"ignore": "id"}, {"features": "size"}], ids=str)
def test_an_id_that_is_left_out_still_shows_that_rows_belong_together(notes, options):
    plain_rows().assign(id=CUSTOMERS).to_csv("rows.csv", index=False)
    assert "`group='id'`" in notes("rows.csv", **options)
    assert not notes(plain_rows().assign(id=[[1, 2]] * 300), **options)


def test_ids_that_repeat_only_in_rows_with_no_target_get_no_note(notes):
    frame = plain_rows().assign(id=CUSTOMERS)
    assert "group" not in notes(frame.assign(y=frame.y.mask(frame.id.duplicated())))


@pytest.mark.parametrize("options", [{"group_duplicates": True}, {"time": "count"}, {"cv": 0}, {"test": True}], ids=str)
def test_there_is_no_advice_where_it_is_taken_or_could_change_nothing(notes, options):
    frame = pd.concat([plain_rows().assign(id=CUSTOMERS)] * 2)
    assert ("`group=" in notes(frame), "`group_duplicates`" in notes(frame)) == (True, True)
    assert "group" not in notes(frame, **options | ({"test": frame} if "test" in options else {}))


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(("copied", "noted"), [(5, False), (60, True), (300, True)])
def test_many_copied_rows_name_the_flag(notes, classes, copied, noted):
    frame = plain_rows(classes=classes)
    assert ("`group_duplicates`" in notes(pd.concat([frame, frame[:copied]]))) == noted


def test_copies_are_noted_beside_a_group_only_if_they_cross_groups(notes):
    frame = pd.concat([plain_rows()] * 2)
    assert not notes(frame.assign(g=frame.index), group="g")
    assert "(50%) repeat another row" in notes(frame.assign(g=np.arange(600) // 2), group="g")


@pytest.mark.parametrize("classes", [0, 2])
def test_rows_that_are_alike_because_their_columns_have_few_values_get_no_note(notes, classes):
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.integers(0, 3, (2000, 5))).add_prefix("q")
    town = random.integers(0, 25, 2000)
    restated = pd.DataFrame({name: random.permutation(25)[town] for name in ("town", "size", "age", "rent")})
    for frame in (answers, restated, pd.get_dummies(answers.astype(str))):
        target = frame.iloc[:, 0] / frame.iloc[:, 0].std() + random.normal(size=2000)
        assert not notes(frame.assign(y=target > 1 if classes else target))
    assert "group" not in notes(answers.assign(y=answers.q0 + answers.q1))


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


def test_an_id_that_gives_the_target_away_is_to_be_grouped_and_not_ignored(notes):
    said = notes(pd.DataFrame({"id": np.arange(2000) // 10, "y": np.sin(np.arange(2000) // 10 * 7.0)}))
    assert ("`group='id'`" in said, "ignore" in said) == (True, False)


def test_shuffled_dates_name_the_time_flag_until_it_is_given(cli):
    DAYS.assign(g=np.arange(100) // 2).to_csv("days.csv", index=False)
    assert "Give --time d for" in cli("fit days.csv -t y").out
    assert "Give later rows as --test" in cli("fit days.csv -t y --group g").out
    assert "flatter" not in cli("fit days.csv -t y --time d").out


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
