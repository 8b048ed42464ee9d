"""Scores and settings hold for rows later than those trained on."""

import numpy as np
import pandas as pd
import pytest
from tables import kinds, lines, saved_bytes, write

import treecli
from treecli import api
from treecli.learn.pipeline.fit import fit

DAYS = pd.date_range("2020-01-01", periods=600)
TREND = pd.DataFrame({"d": DAYS, "y": np.arange(600) + 0.5}).sample(frac=1, random_state=0)


def wandering(seed):
    """Neighbouring days are alike, but the past tells nothing of the next hundred days."""
    random = np.random.default_rng(seed)
    return pd.DataFrame({"d": DAYS, "y": np.repeat(random.permutation(120) % 2, 5)})


@pytest.mark.parametrize("options", [{}, {"prune": False}, {"n_trees": 20}], ids=str)
def test_what_only_neighbouring_days_know_scores_at_chance(options):
    def accuracy(frame, **more):
        scores = treecli.fit(frame, "y", **options, **more).summary()["scores"]
        return scores["oob" if options.get("n_trees") and "time" not in more else "cv"]["accuracy"]

    assert np.mean([accuracy(wandering(seed), time="d") for seed in range(6)]) == pytest.approx(0.5, abs=0.06)
    assert accuracy(wandering(0), shuffle=True, date_parts=False) > 0.8


@pytest.mark.parametrize("options", [{}, {"prune": False}, {"n_trees": 10}], ids=str)
def test_no_prediction_of_a_rising_target_reaches_the_first_row_that_is_held_out(options):
    fitted = fit(api._request(TREND, None, {"target": "y", "time": "d", **options}), print)
    outputs, day = fitted.held_out.outputs_of(slice(0, 600))[:, 0], TREND.y.to_numpy()
    assert np.isnan(outputs[day < 100]).all()
    assert (outputs < day // 100 * 100)[day > 100].all()
    assert fitted.model.report.scores["cv"].rows == 500


def test_a_forests_settings_are_chosen_on_later_rows():
    """Out of bag, small leaves win by copying the day before or after."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"t": np.arange(900), "y": np.repeat(random.normal(size=300), 3)})
    leaves = [
        treecli.fit(frame, "y", n_trees=2, **more).summary()["options"]["min_samples_leaf"]
        for more in ({}, {"time": "t"}, {"time": "t", "cv": 0})
    ]
    assert leaves == [1, 10, 10]


def test_the_latest_rows_are_the_test_and_equal_times_stay_together():
    frame = pd.DataFrame({"t": np.arange(100) // 30, "y": np.arange(100) + 0.5})
    model = treecli.fit(frame[::-1], "y", time="t", test_size=0.3)
    assert (model.summary()["rows"], model.summary()["scores"]["test"]["rows"]) == (60, 40)
    assert model.predict(frame).max() == 45


@pytest.mark.parametrize("options", [{}, {"n_trees": 5}, {"class_weight": "balanced"}], ids=str)
def test_a_class_may_first_come_up_in_the_test(options):
    frame = pd.DataFrame({"t": np.arange(200), "y": ["a", "b"] * 90 + ["new"] * 20})
    model = treecli.fit(frame, "y", time="t", test_size=0.1, **options)
    assert (model.summary()["scores"]["test"]["accuracy"], model.predict_proba(frame)[:, 2].max()) == (0, 0)


def test_the_time_stays_a_feature_with_its_parts_unless_the_user_says_otherwise():
    frame = TREND.assign(x=1.5, n=np.arange(600))
    assert "weekday(d)" in treecli.fit(frame, "y", time="d").importance()
    assert set(treecli.fit(frame, "y", time="d", date_parts=False).importance()) == {"d", "x"}
    assert "n" in treecli.fit(frame, "y", time="n").features
    ignored = treecli.fit(frame, "y", time="d", ignore="d")
    assert (set(ignored.importance()), ignored.summary()["scores"]["cv"]["rows"]) == ({"x"}, 500)


@pytest.mark.parametrize(
    ("cells", "options", "kind"),
    [
        ("31/01/2024|01/02/2024|01/01/2025", {}, "date"),
        ("9|10|100", {}, "numeric"),
        ("9|10|100", {"categorical": "t"}, "categorical"),
        ("01|02|10", {}, "categorical"),
        ("9:30|10:15|1:00 PM", {}, "time"),
        ("31012024|01022024|01012025", {"date_format": "%d%m%Y"}, "date"),
    ],
)
def test_times_are_ordered_by_value_however_they_are_written(cells, options, kind):
    rows = [f"{cell},{at}.5" for at, cell in enumerate(cells.split("|"))][::-1]
    model = treecli.fit(write(lines("t,y", rows)), "y", time="t", test_size=0.3, task="regression", **options)
    assert (kinds(model)["t"], model._trained.report.baseline) == (kind, [1])


@pytest.mark.parametrize("options", [{"time": "d"}, {"time": "d", "ignore": "d"}, {"time": "n", "categorical": "n"}])
def test_a_test_file_that_is_not_later_gets_a_note(options, caplog):
    frame = TREND.assign(n=TREND.y // 1)
    frame[frame.n < 500].to_csv("train.csv", index=False)
    for first in (500, 490):
        assert "flatter" not in caplog.text
        frame[frame.n >= first].to_csv("test.csv", index=False)
        treecli.fit("train.csv", "y", test="test.csv", max_depth=2, **options)
    assert f"In 10 of 110 rows given to test on, '{options['time']}' is no later than training's last" in caplog.text


@pytest.mark.parametrize(
    ("name", "values", "noted"),
    [
        ("t", DAYS.strftime("%Y%m%d").astype(int), False),
        ("t", DAYS.strftime("%d%m%Y").astype(int), True),
        ("order_date", np.arange(600) + 43831, True),
        ("OrderDate", np.arange(600) + 43831, True),
        ("update", np.arange(600), False),
        ("year", DAYS.year, False),
        ("date", DAYS, False),
    ],
)
def test_dates_that_were_read_as_numbers_get_a_note(name, values, noted, caplog):
    treecli.fit(pd.DataFrame({name: values, "y": np.arange(600) + 0.5}), "y", time=name, max_depth=1)
    assert ("have no month or weekday" in caplog.text) == noted


def test_rows_with_no_time_are_trained_on_and_never_scored(caplog):
    frame = TREND.assign(d=TREND.d.mask(TREND.y > 550))
    summary = treecli.fit(frame, "y", time="d", test_size=0.1).summary()
    assert (summary["rows"], summary["scores"]["test"]["rows"]) == (540, 60)
    assert "'d' is missing in 50 rows" in caplog.text


@pytest.mark.parametrize("options", [{}, {"n_trees": 5}], ids=str)
def test_few_times_lower_the_folds(options, caplog):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"year": np.repeat([2023, 2024], 300), "x": random.normal(size=600)})
    frame["y"] = (frame.x > 0) + random.normal(size=600)
    summary = treecli.fit(frame, "y", time="year", **options).summary()
    assert "With 2 distinct times, cross-validation has 1 fold, not 5" in caplog.text
    assert (summary["options"]["cv"], summary["scores"]["cv"]["rows"]) == (1, 300)
    assert summary["scores"]["cv"]["r2"] > 0  # which an unpruned tree's is not


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("t,x,y / 2024-01-01,1,a / 2024-01-01,2,b / ,3,b", "'t' has only one value"),
        ("t,x,y / ,1,a / ,2,b", "'t' is empty"),
        ("t,x,y / spring,1,a / summer,2,b", "line 2, column 't': 'spring' is no date or number"),
        ("t,x,y / 2024-01-01,1,a / 2024-01-02,1,a / soon,2,b", "line 4, column 't': 'soon' is no date or number"),
        ("t,x,y / 01/02/2024,1,a / 03/04/2024,2,b", "--date-format"),
    ],
)
def test_times_that_cannot_be_put_in_order_are_an_error(cli, table, message):
    assert message in cli("fit -t y --time t", write(table), code=1).err


def test_the_model_does_not_depend_on_threads():
    frame = TREND.join(pd.DataFrame(np.random.default_rng(0).random((600, 20))))
    for options in ({}, {"n_trees": 6}):
        assert len({saved_bytes(treecli.fit(frame, "y", time="d", jobs=jobs, **options)) for jobs in (1, 3)}) == 1
