"""A forecast's times: the step that is found, how later times are written, and adding rows up by period."""

import numpy as np
import pandas as pd
import pytest

import treecli
from treecli import TreecliError
from treecli.data.series.options import ForecastOptions
from treecli.data.series.reading import read_series
from treecli.io.options import ReadOptions


def dates(freq, count, start="2021-01-01"):
    return pd.date_range(start, periods=count, freq=freq)


def saved(**columns):
    table = pd.DataFrame(columns)
    (table if "y" in table else table.assign(y=7)).to_csv("t.csv", index=False)
    return "t.csv"


def next_rows(time, horizon=2, **columns):
    found = treecli.forecast(saved(**columns), "y", time=time, horizon=horizon).summary()
    return found["step"], [",".join(map(str, list(row.values())[:-1])) for row in found["rows"]]


@pytest.mark.parametrize(
    ("freq", "step", "seasons"),
    [
        ("15min", "15 minutes", [96]),
        ("h", "hour", [24]),
        ("D", "day", [7]),
        ("B", "working day", [5]),
        ("bh", "working hour", [8, 40]),
        ("W-WED", "week", [52]),
        ("2W", "2 weeks", [26]),
        ("4W", "4 weeks", [13]),
        ("MS", "month", [12]),
        ("ME", "month", [12]),
        ("QS-FEB", "quarter", [4]),
        ("QE", "quarter", [4]),
        ("6MS", "6 months", [2]),
        ("YS", "year", []),
    ],
)
def test_the_step_is_found_despite_gaps_and_goes_on_as_pandas_would(freq, step, seasons):
    times = dates(freq, 153)
    found = treecli.forecast(saved(d=times[:150].delete([20, 21, 77])), "y", time="d", horizon=3)
    assert (found.summary()["step"], found.summary()["seasons"]) == (step, seasons)
    assert found.frame["d"].tolist() == times[150:].tolist()


@pytest.mark.parametrize(
    ("times", "step", "later"),
    [
        (dates("BME", 14), "month", ["2022-03-31", "2022-04-30"]),
        (dates("MS", 12) + pd.Timedelta(days=14), "month", ["2022-01-15", "2022-02-15"]),
        (dates("YS", 4, "2017"), "year", ["2021-01-01", "2022-01-01"]),
        (dates("B", 10, "2024-01-01"), "working day", ["2024-01-15", "2024-01-16"]),
        (
            [day for day in dates("D", 28, "2024-01-01") if day.weekday() < 6],
            "working day",
            ["2024-01-29", "2024-01-30"],
        ),
        (dates("h", 24), "hour", ["2021-01-02 00:00:00", "2021-01-02 01:00:00"]),
        (dates("h", 5).strftime("%Y-%m-%dT%H:%MZ"), "hour", ["2021-01-01T05:00:00Z", "2021-01-01T06:00:00Z"]),
        (["2023-Q3", "2023-Q4", "2024-Q1", "2024-Q2"], "quarter", ["2024-07-01", "2024-10-01"]),
        (dates("MS", 14).strftime("%m/%d/%Y"), "month", ["2022-03-01", "2022-04-01"]),
        (dates("MS", 14).strftime("%d/%m/%Y"), "month", ["2022-03-01", "2022-04-01"]),
        (dates("MS", 14).strftime("%b-%y"), "month", ["2022-03-01", "2022-04-01"]),
        ([1, 2, 3, 5, 6], "period", ["7", "8"]),
        ([-20, -10, 0, 10], "10 periods", ["20", "30"]),
        ([2000, 2005, 2010, 2015], "5 years", ["2020", "2025"]),
        ([202309, 202310, 202311, 202312], "month", ["202401", "202402"]),
        ([202349, 202350, 202351, 202352], "week", ["202401", "202402"]),
        ([20231, 20232, 20233, 20234], "quarter", ["20241", "20242"]),
        ([2023, 2023.25, 2023.5, 2023.75], "quarter", ["2024.0", "2024.25"]),
        ([1949.667, 1949.75, 1949.833, 1949.917], "month", ["1950.0", "1950.083"]),
    ],
)
def test_later_times_in_one_column(times, step, later):
    assert next_rows("d", d=times) == (step, later)


@pytest.mark.parametrize(
    ("columns", "later"),
    [
        ({"year": 2023, "month": [8, 9, 10, 11]}, ["2023,12", "2024,1"]),
        ({"month": ["08", "09", "10", "11"], "year": 2023}, ["12,2023", "01,2024"]),
        ({"year": "2.023e3", "month": [8, 9, 10, 11]}, ["2023,12", "2024,1"]),
        ({"Jahr": 2023, "Monat": [9, 10, 11, 12]}, ["2024,1", "2024,2"]),
        ({"year": 2023, "m": ["Aug", "Sep", "Oct", "Nov"]}, ["2023,Dec", "2024,Jan"]),
        ({"year": 2023, "m": ["May", "June", "July", "August"]}, ["2023,September", "2023,October"]),
        ({"year": 2023, "period": ["Q1", "Q2", "Q3", "Q4"]}, ["2024,Q1", "2024,Q2"]),
        ({"year": 2020, "week_of_year": [49, 50, 51, 52]}, ["2020,53", "2021,1"]),
        ({"year": 2024, "month": 2, "day": [25, 26, 27, 28]}, ["2024,2,29", "2024,3,1"]),
        ({"date": "2024-02-29", "hr": [19, 20, 21, 22]}, ["2024-02-29,23", "2024-03-01,0"]),
        ({"date": "2024-02-29", "hour": [21, 22, 23, 24]}, ["2024-03-01,1", "2024-03-01,2"]),
        ({"date": "2024-02-29", "at": ["22:00", "22:30", "23:00", "23:30"]}, ["2024-03-01,00:00", "2024-03-01,00:30"]),
    ],
)
def test_times_in_parts_go_on_as_they_came(columns, later):
    assert next_rows(list(columns), **columns)[1] == later


@pytest.mark.parametrize("is_frame", [False, True])
@pytest.mark.parametrize(("freq", "step"), [("h", "hour"), ("D", "day")])
def test_summer_time_is_no_gap_and_no_repeat(freq, step, is_frame):
    times = pd.date_range(end="2023-10-31", periods=100, freq=freq, tz="Europe/Berlin")
    table = pd.DataFrame({"d": times[:-1], "y": 1})
    found = treecli.forecast(table if is_frame else saved(**table), "y", time="d", horizon=1)
    assert found.summary()["step"] == step and "unknown" not in str(found)
    assert found.frame["d"][0].tz_localize(None) == times[-1].tz_localize(None)


@pytest.mark.parametrize(
    ("freq", "horizon", "words"),
    [("15min", 96, "1 day"), ("15min", 3, "45 minutes"), ("15min", 97, "97 periods"), ("6MS", 3, "18 months")],
)
def test_steps_of_several_units_are_counted_in_the_calendars(freq, horizon, words):
    assert f"{words} ahead" in str(treecli.forecast(saved(d=dates(freq, 100)), "y", time="d", horizon=horizon))


def test_each_series_goes_on_from_its_own_end_and_weekday():
    times = [*dates("W-MON", 9, "2024-01-01"), *dates("W-SUN", 2, "2023-06-04")]
    found = treecli.forecast(saved(s=[10] * 9 + [9] * 2, d=times), "y", time="d", series="s", horizon=1).summary()
    assert [(row["s"], row["d"]) for row in found["rows"]] == [("9", "2023-06-18"), ("10", "2024-03-04")]


@pytest.mark.parametrize(
    ("columns", "time", "message"),
    [
        ({"d": [*dates("MS", 9), pd.Timestamp("2021-03-15")]}, "d", "line 11: .*not evenly spaced: 2021-03-15.*every"),
        ({"d": [1, 4, 20, 22, 29, 47]}, "d", "not evenly spaced"),
        ({"d": [*dates("MS", 24), pd.Timestamp("2032-01-01")]}, "d", "line 26: 2032-01-01 is further from"),
        ({"d": [1, 2, 3, 4, 2]}, "d", "line 6 is for 2, as line 3 is.*`series`.*`every`"),
        ({"d": dates("MS", 9).strftime("%m/%d/%Y")}, "d", "the day or the month first"),
        ({"d": dates("D", 90).strftime("%b-%d")}, "d", "`date_format`"),
        ({"year": 2023, "month": ["about 1", *range(2, 13)]}, "year,month", "line 2.*'about 1' is not a number"),
        ({"d": [1, 2, 3]}, "d", "too few periods"),
        ({"d": range(9), "y": [1, None] * 4 + [1]}, "d", "no two values in a row"),
        ({"d": [2020, 2020.2, 2020.4, 2020.6]}, "d", "line 3.*no date or whole number"),
        ({"d": [2020.08, 2020.09, 2020.1, 2020.11]}, "d", "line 2.*no date or whole number"),
        ({"d": [2020, 2021, np.inf, 2023]}, "d", "line 4.*no date or whole number"),
        ({"d": ["a", "b", "c", "d"]}, "d", "no date or number"),
        ({"d": ["09:00", "10:00", "11:00", "12:00"]}, "d", "times of day"),
        ({"d": [f"9999-{month}-01" for month in ("09", 10, 11, 12)]}, "d", "past the year 9999"),
        ({"year": 2023, "month": [10, 11, 12, 13]}, "year,month", "line 5: the calendar has no year 2023, month 13"),
        ({"year": 2023, "month": 2, "day": [26, 27, 28, 29]}, "year,month,day", "line 5: the calendar has no"),
        ({"shop": 7, "month": [1, 2, 3, 4]}, "shop,month", "do not make a time.*`series`"),
        ({"shop": "north", "month": [1, 2, 3, 4]}, "shop,month", "do not make a time.*`series`"),
    ],
)
def test_bad_times_are_refused(columns, time, message):
    with pytest.raises(TreecliError, match=message):
        next_rows(time, **columns)


def test_a_horizon_far_beyond_the_history_is_refused():
    assert len(next_rows("d", 20, d=range(10))[1]) == 20
    with pytest.raises(TreecliError, match=r"history of 10 periods.*20 at most"):
        next_rows("d", 10**12, d=range(10))


def sums_of(every, **columns):
    notes, series = [], [name for name in columns if name == "s"]
    options = ForecastOptions(target="y", time=["d"], series=series, every=every, horizon=1)
    panel = read_series(saved(**columns), ReadOptions(), options, notes.append).panel
    return panel.values[panel.known()].tolist(), pd.to_datetime(panel.times(panel.known()), unit="us"), notes


@pytest.mark.parametrize(("every", "rule"), [("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q")])
def test_sums_match_pandas_without_the_unfinished_ends(every, rule):
    random = np.random.default_rng(0)
    times = pd.Timestamp("2020-02-12 13:00") + pd.to_timedelta(random.integers(0, 600 * 86400, 20_000), unit="s")
    amounts = pd.Series(random.integers(-5, 50, len(times)))
    values, starts, notes = sums_of(every, d=times, y=amounts)
    wanted = amounts.groupby(times.to_period(rule)).sum().iloc[1:-1]
    assert values == wanted.tolist() and starts.tolist() == wanted.index.start_time.tolist()
    assert [f"unfinished {every}" in note for note in notes] == [True, True]


@pytest.mark.parametrize(
    ("times", "every", "periods"),
    [
        (pd.date_range("2023-01-02", "2023-09-29", freq="B"), "month", 9),  # from a Monday to a Friday
        (pd.date_range("2023-01-02", "2023-08-29", freq="B"), "month", 7),
        (dates("MS", 60), "year", 5),
        (dates("MS", 59), "year", 4),
        (dates("D", 9), "day", 9),
        (dates("min", 301), "hour", 5),
    ],
)
def test_a_period_is_whole_if_no_more_rows_were_due_in_it(times, every, periods):
    assert len(sums_of(every, d=times)[0]) == periods


def test_a_series_that_begins_in_the_unfinished_period_is_left_out_with_a_note():
    values, _, notes = sums_of(
        "week", s=[*"a" * 30, "b"], d=[*dates("D", 30, "2024-01-01"), pd.Timestamp("2024-01-30")]
    )
    assert values == [49] * 4 and "1 series whose first row" in notes[-1]


def test_an_empty_period_is_zero_up_to_the_tables_end():
    times = [*dates("D", 6), *dates("2D", 2, "2021-01-02")]
    assert sums_of("day", s=[*"aaaaaa", *"bb"], d=times)[0] == [7] * 6 + [7, 0, 7, 0, 0]


@pytest.mark.parametrize(
    ("times", "message"),
    [(dates("MS", 9), "one time in each month"), (range(9), "needs dates"), (dates("D", 3), "no whole week")],
)
def test_sums_that_make_no_sense_are_refused(times, message):
    with pytest.raises(TreecliError, match=message):
        sums_of("week", d=times)
