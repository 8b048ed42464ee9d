"""The backtest sees only the past, the simple method is used where it wins, and ranges hold what they promise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from test_patterns import forecast_of, noisy, table_of

import treecli
from treecli.data.series.options import ForecastOptions
from treecli.data.series.reading import read_series
from treecli.io.options import ReadOptions
from treecli.learn.forecast.forecaster import Forecaster
from treecli.learn.monitor import Monitor


def walks(count, length):
    return 500 + np.random.default_rng(0).normal(0, 3, (count, length)).cumsum(axis=1)


def test_nothing_after_an_origin_changes_its_forecasts():
    values, prices = walks(8, 60), np.random.default_rng(1).random((8, 60))
    values[:, -6:] = np.nan
    table = (
        table_of(values + 20 * prices, "MS", x=prices).drop(range(30)).drop(range(110, 120))
    )  # a late and an early one
    panel = read_series(table, ReadOptions(), ForecastOptions(target="y", time="d", series="s"), print).panel
    periods = panel.periods(np.arange(len(panel.values)))
    cutoff = int(periods.max()) - 16
    other = replace(panel, values=np.where(periods > cutoff + 2, panel.values * 3, panel.values))
    origins = np.flatnonzero(periods == cutoff + 2)
    first, second = (Forecaster.fit(one, cutoff, [12], 1, Monitor()).candidates(origins) for one in (panel, other))
    assert first.correction.any() and panel.drivers
    for name, found in vars(first).items():
        assert np.array_equal(found, getattr(second, name)), name


def test_the_backtest_on_noise_is_no_better_than_knowing_the_mean():
    scores = forecast_of(noisy(np.full((6, 80), 50.0)), "MS", 6).summary()["backtest"]
    assert 0.97 < scores["mae"] / np.sqrt(2 / np.pi) < 1.1
    assert scores["naive_mae"] == pytest.approx(2 / np.sqrt(np.pi), rel=0.1)


def seasonal_walks(count):
    """Each month goes on from that month a year before, so nothing beats repeating the last year."""
    return 500 + np.random.default_rng(0).normal(0, 20, (count, 8, 12)).cumsum(axis=1).reshape(count, -1)


def test_the_last_season_is_repeated_if_nothing_beats_it():
    values = seasonal_walks(3)
    found = forecast_of(values, "MS", 12)
    assert found.frame["prediction"].tolist() == values[:, -24:-12].ravel().tolist()
    assert found.summary()["backtest"]["mae"] == found.summary()["backtest"]["naive_mae"]
    assert "repeats the last 12 months" in str(found)


def test_it_is_repeated_only_for_the_series_on_which_it_wins():
    pattern = np.r_[np.tile([5.0, 9, 2, 40], 6), np.tile([30.0, 2, 70, 11], 6)]
    found = forecast_of(np.array([pattern, noisy(100 + 5 * np.arange(48.0))]), "QS", 4)
    assert found.summary()["repeated"] == 1 and found.frame["prediction"][7] == pytest.approx(335, abs=3)


def test_ranges_hold_what_they_promise_and_widen_as_a_random_walk_does():
    values = walks(150, 40)
    found = forecast_of(values, "YS", 9, interval=0.8)
    truth, widths = values[:, -9:].ravel(), (found.frame["upper"] - found.frame["lower"]).to_numpy().reshape(-1, 9)
    assert 0.74 < pd.Series(truth).between(found.frame["lower"], found.frame["upper"]).mean() < 0.88
    assert 0.72 < found.summary()["backtest"]["coverage"] < 0.88
    assert (np.diff(widths) > 0).all() and 2.3 < np.median(widths[:, -1] / widths[:, 0]) < 4


def test_a_higher_level_is_wider_even_with_few_errors_to_go_by():
    table = pd.DataFrame({"d": range(2019, 2025), "y": [10, 13, 13, 17, 16, 21]})
    uppers = [
        treecli.forecast(table, "y", time="d", horizon=1, interval=level).frame["upper"][0]
        for level in (0.5, 0.9, 0.99)
    ]
    assert uppers[0] < uppers[1] < uppers[2]


def test_threads_and_the_order_of_rows_change_nothing():
    table = table_of(walks(12, 40), "QS")
    first, second = (
        treecli.forecast(rows, "y", time="d", series="s", horizon=4, interval=0.8, jobs=jobs).summary()
        for rows, jobs in ((table, 1), (table.sample(frac=1, random_state=0), 3))
    )
    assert first == second


@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gets_a_sane_forecast(seed):
    random = np.random.default_rng(seed)
    length = random.choice([5, 8, 13, 26, 45])
    shapes = [
        random.normal(size=length),
        random.poisson(0.2, length),
        np.zeros(length),
        np.exp(random.normal(0, 6, length)),
        5.0 * (np.arange(length) % 4 == 3),
    ]
    table = table_of(random.permutation(shapes)[:3], random.choice(["MS", "QS", "D", "h"]))
    table = table[(table["s"] == 0) | (random.random(len(table)) > random.random())]
    found = treecli.forecast(table, "y", time="d", series="s", horizon=int(random.integers(1, 9)), interval=0.9).frame
    assert (found["lower"] <= found["prediction"]).all() and (found["prediction"] <= found["upper"]).all()
    for name, rows in found.groupby("s"):
        past = table["y"][table["s"] == name]
        assert rows["prediction"].abs().max() <= 20 * past.abs().max() and (past.min() < 0 or rows["lower"].min() >= 0)
