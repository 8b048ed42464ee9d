from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from tables import kinds, plain_tree, write

import treecli
from treecli.data.derived.base import SourceValues
from treecli.data.derived.date_parts import DatePart
from treecli.io.cells.dates import EARLIEST, LATEST, to_datetime, to_microseconds

DAYS = pd.date_range("2023-01-01", periods=400)
WEEKENDS = pd.DataFrame({"d": DAYS.strftime("%Y-%m-%d"), "y": np.where(DAYS.day_of_week >= 5, "off", "work")})
NEW = pd.DataFrame({"d": ["2031-06-06", "2031-06-07", "2031-06-08", "2031-06-09"]})


def test_parts_are_the_calendars_from_the_year_1_to_9999():
    edges = [to_microseconds(datetime(year, 3, 1)) + step for year in (1900, 1970, 2000, 2024) for step in (-1, 0)]
    moments = np.r_[np.random.default_rng(0).uniform(EARLIEST, LATEST, 2000).round(), EARLIEST, LATEST, -1, edges]
    found = np.array(
        [DatePart(0, unit).values(SourceValues(moments)) for unit in ("month", "weekday", "day", "hour")]
    ).T.tolist()
    assert found == [[at.month - 1, at.weekday(), at.day, at.hour] for at in map(to_datetime, moments)]
    assert np.isnan(DatePart(0, "day").values(SourceValues(np.array([np.nan])))).all()


def test_every_view_names_the_part_but_the_features_are_the_files(cli):
    WEEKENDS.to_csv("days.csv", index=False)
    assert "1 column and 3 date parts" in cli("fit days.csv -t y --date-parts").out
    assert "weekday(d) is Sat or Sun?" in cli("show").out
    rules = cli("show --rules").out
    assert "if (weekday(d) is Sat or Sun) then off" in rules and "if (weekday(d) is not Sat or Sun) then work" in rules
    root = cli("show --json").json["nodes"][0]
    assert (root["feature"], root["categories"]) == ("weekday(d)", ["Sat", "Sun"])
    for flags in ("", "--data days.csv"):
        assert cli(f"importance --json {flags}").json["features"][0]["name"] == "weekday(d)"
    assert "it is Sun" in cli("explain model.joblib days.csv --row 1").out
    for picture in ("svg", "dot", "html"):
        assert "weekday(d)" in cli(f"export model.joblib --format {picture}").out
    model = treecli.load("model.joblib")
    assert (model.features, kinds(model)) == (["d"], {"d": "date"})
    assert model.predict(NEW).tolist() == ["work", "off", "off", "work"]
    assert model.explain(NEW, 2)["values"] == {"weekday(d)": "Sat"}


def test_rules_say_where_a_missing_date_goes():
    frame = WEEKENDS.assign(d=WEEKENDS.d.mask(np.arange(400) % 14 == 0))
    model = plain_tree(frame, date_parts=True)
    assert "weekday(d) is Sat or Sun or missing?" in str(model)
    assert model.predict(pd.DataFrame({"d": [None, "2031-06-06"]})).tolist() == ["off", "work"]


def test_a_part_that_never_varies_is_not_offered():
    hours = pd.date_range("2024-05-01", periods=200, freq="h")
    model = plain_tree(pd.DataFrame({"d": hours, "y": hours.hour >= 17}), date_parts=True)
    assert set(model.importance()) == {"d", "weekday(d)", "day(d)", "hour(d)"}
    assert "hour(d) <= 16.5?" in str(model)


@pytest.mark.parametrize("model", ["tree", "forest", "boost"])
def test_every_model_has_parts_unless_told_not_to(cli, model):
    WEEKENDS.to_csv("days.csv", index=False)
    assert "weekday(d)" in cli(f"fit days.csv -t y --model {model}").out
    assert "weekday" not in cli(f"fit days.csv -t y --model {model} --no-date-parts").out


@pytest.mark.parametrize(
    ("dates", "parts"),
    [
        (pd.date_range("1990-01-01", periods=60, freq="MS"), ["month"]),
        (pd.date_range("1990-01-01", periods=60, freq="BME"), ["month"]),
        (pd.date_range("1990-01-01", periods=60, freq="QE"), ["month"]),
        (pd.date_range("1950-01-01", periods=60, freq="BYE"), []),
        (pd.date_range("1990-01-01", periods=60, freq="W"), ["month", "day"]),
        (pd.date_range("2024-03-01", periods=60, tz="Europe/Berlin").tz_convert("UTC"), ["month", "weekday", "day"]),
        (pd.date_range("2024-03-01", periods=160, freq="12h"), ["month", "weekday", "day", "hour"]),
    ],
    ids=["monthly", "last working days", "quarterly", "yearly", "weekly", "summer time", "twice a day"],
)
def test_a_part_that_is_an_artefact_of_the_dates_step_is_not_offered(dates, parts):
    model = plain_tree(pd.DataFrame({"d": dates, "y": np.arange(len(dates)) + 0.5}), date_parts=True)
    assert set(model.importance()) == {"d", *(f"{part}(d)" for part in parts)}


def test_asking_for_parts_with_no_date_gets_a_note(cli):
    WEEKENDS.assign(d=DAYS.strftime("%d%m%Y").astype(int)).to_csv("days.csv", index=False)
    assert "No feature was read as a date" in cli("fit days.csv -t y --date-parts").err
    assert "No feature" not in cli("fit days.csv -t y --time d").err
    WEEKENDS.to_csv("days.csv", index=False)
    assert "No feature" not in cli("fit days.csv -t y --date-parts").err


def test_a_column_with_a_parts_name_stays_apart_from_it():
    frame = WEEKENDS.assign(**{"weekday(d)": np.arange(400) % 2})
    model = plain_tree(frame, date_parts=True)
    assert next(iter(model.importance())) == "weekday(d)_"
    assert model.predict(NEW).tolist() == ["work", "off", "off", "work"]


def test_the_date_must_be_there_if_only_its_part_is_asked_about():
    with pytest.raises(treecli.TreecliError, match="no column 'd'"):
        plain_tree(WEEKENDS, date_parts=True).predict(pd.DataFrame({"weekday(d)": ["Sat"]}))
    with pytest.raises(treecli.TreecliError, match="no column 'd'"):
        treecli.fit(WEEKENDS, "y", date_parts=True, test=write("x,y / 1,off"))


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Kolkata", "America/Chicago"])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_parts_are_by_the_clock_that_a_date_was_written_in(zone, form):
    moments = pd.date_range("2024-01-01", periods=900, freq="7h", tz=zone)
    frame = pd.DataFrame({"d": moments, "y": np.where(moments.hour < 12, "morning", "later")})
    if form == "parquet":
        pytest.importorskip("pyarrow")
    if form != "frame":
        getattr(frame, f"to_{form}")(f"days.{form}", index=False)
    model = plain_tree(frame if form == "frame" else f"days.{form}", date_parts=True)
    assert (model.summary()["leaves"], "hour(d) <= 11.5?" in str(model)) == (2, True)
    new = write("d / 2025-01-01T11:00:00+09:00 / 2025-01-01T12:00:00+09:00 / 2025-07-01 11:30 / 2025-07-01T20:00Z")
    assert model.predict(new).tolist() == ["morning", "later"] * 2
