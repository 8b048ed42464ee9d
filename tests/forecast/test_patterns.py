"""Forecasts of series whose true means are known, under noise with a standard deviation of 1."""

import numpy as np
import pandas as pd
import pytest

import treecli
from treecli.learn.forecast.growth import growth_rates

MONTHS, DAYS, HOURS = np.arange(84), np.arange(210), np.arange(24 * 28)
WAVE, DECEMBER = np.sin(MONTHS * np.pi / 6), MONTHS % 12 == 11
RANDOM = np.random.default_rng(1)
PRICES, IS_OPEN = RANDOM.uniform(5, 15, len(DAYS)), RANDOM.random(len(DAYS)) > 0.15


def table_of(values, freq, **drivers):
    values = np.atleast_2d(values)
    count, length = values.shape
    times = pd.date_range("2018-01-01", periods=length, freq=freq) if freq else np.arange(length)
    columns = {name: np.broadcast_to(one, values.shape).ravel() for name, one in (drivers | {"y": values}).items()}
    return pd.DataFrame({"s": np.arange(count).repeat(length), "d": np.tile(times, count), **columns})


def forecast_of(values, freq, horizon, kept=slice(None), drivers={}, **options):  # noqa: B006
    """Of the last values, which are blanked."""
    values = np.atleast_2d(values).astype(float)
    values[:, -horizon:] = np.nan
    return treecli.forecast(table_of(values, freq, **drivers)[kept], "y", time="d", series="s", **options)


def noisy(means):
    return means + np.random.default_rng(0).normal(size=np.shape(means))


def errors(found, means):
    return np.abs(found.frame["prediction"].to_numpy() - np.ravel(means))


@pytest.mark.parametrize(
    ("means", "freq", "horizon", "most"),
    [
        pytest.param(100 + 5 * MONTHS, "MS", 12, 1, id="a trend"),
        pytest.param((100 + 2 * MONTHS) * (1 + DECEMBER / 2), "MS", 12, 1.5, id="a season that grows"),
        pytest.param(100 + 2 * MONTHS + 30 * WAVE, "MS", 12, 1.5, id="a season that does not"),
        pytest.param(20 - MONTHS + 5 * WAVE, "MS", 12, 2, id="through zero"),
        pytest.param(1e9 + 10 * WAVE, "MS", 12, 1.5, id="far from zero"),
        pytest.param(100 + 50 * (MONTHS > 55), "MS", 12, 2, id="a new level"),
        pytest.param(300 - 3 * np.abs(MONTHS - 40), "MS", 12, 5, id="a turn"),
        pytest.param(100 + MONTHS + 20 * WAVE, None, 12, 1.5, id="a season with no calendar"),
        pytest.param(
            30 + 10 * np.sin(HOURS * np.pi / 12) + 15 * (HOURS // 24 % 7 < 5), "h", 168, 1, id="hour and weekday"
        ),
    ],
)
def test_patterns_go_on(means, freq, horizon, most):
    assert errors(forecast_of(noisy(means), freq, horizon), means[-horizon:]).mean() < most


@pytest.mark.parametrize("rate", [0.03, -0.03])
@pytest.mark.parametrize("season", [0, 0.3])
def test_growth_or_decay_by_a_steady_percentage_goes_on(rate, season):
    means = 1000 * np.exp(rate * MONTHS) * (1 + season * WAVE)
    found = forecast_of(means * (1 + noisy(0 * means) / 50), "MS", 12)
    assert (errors(found, means[-12:]) / means[-12:]).max() < 0.07


def test_growth_is_not_compounded_once_it_has_levelled_off_or_if_it_is_a_line():
    years = np.arange(35)[::-1]
    rates = growth_rates(np.array([1.15**years, 1.15 ** np.minimum(years, 28), 1.0 + years]), [])
    assert rates.ravel() == pytest.approx([np.log(1.15), 0, 0])


def test_weekday_time_of_year_and_holidays_all_at_once():
    days = pd.date_range("2018-01-01", "2020-12-31")
    is_holiday = ((days.month == 12) & (days.day == 25)) | (
        (days.month == 11) & (days.day_of_week == 3) & ((days.day - 1) // 7 == 3)
    )
    means = np.array(
        (100 + 30 * np.sin(days.day_of_year / 58.1) + 15 * (days.day_of_week > 4)) * (1 - 0.7 * is_holiday)
    )
    found = forecast_of(noisy(means), "D", 60)
    assert found.summary()["seasons"] == [7, 365]
    assert errors(found, means[-60:]).mean() < 1.5 and errors(found, means[-60:]).max() < 10  # a holiday takes 50 off


@pytest.mark.parametrize(
    ("freq", "level", "count"), [("MS", 100, 900), ("ME", 100, 250), ("BMS", 0, 250), ("WOM-3FRI", 100, 250)]
)
def test_a_day_that_stands_out_every_month_is_found(freq, level, count):
    days = pd.date_range("2018-01-01", periods=count)
    means = level + 400 * days.isin(pd.date_range(days[0], days[-1], freq=freq))
    assert errors(forecast_of(noisy(means), "D", 40), means[-40:]).max() < 20


def test_rent_is_due_on_the_first_and_on_no_other_day():
    rents = 900 * (pd.date_range("2018-01-01", periods=400).day == 1)
    assert errors(forecast_of(rents, "D", 40), rents[-40:]).max() < 20


def test_rare_sales_on_one_date_in_two_years_make_no_holiday():
    sales = np.random.default_rng(0).poisson(0.3, (3, 900))
    assert errors(forecast_of(sales, "D", 60), 0.3).max() < 0.3


def test_exact_growth_in_one_series_does_not_throw_the_others():
    values = np.array([1.4 ** MONTHS[:60], 0.6 ** MONTHS[:60], *noisy(np.full((3, 60), 20))])
    assert np.abs(forecast_of(values, "YS", 8).frame["prediction"][16:] - 20).max() < 5


@pytest.mark.parametrize(("freq", "count"), [("D", 66), ("D", 806), ("MS", 24), ("YS", 14)])
def test_a_slip_of_three_digits_is_no_season_and_no_trend(freq, count):
    values = noisy(np.full((6, count), 100))
    values[range(6), np.linspace(0, count - 7, 6).astype(int)] *= 1000
    assert errors(forecast_of(values, freq, 6), 100).max() < 10


def test_the_zeros_before_a_launch_are_no_season_and_no_trend():
    means = (100 + 40 * WAVE) * (MONTHS > 53)
    assert errors(forecast_of(means * (1 + noisy(0 * means) / 10), "MS", 12), means[-12:]).mean() < 12


def test_the_booster_does_not_learn_the_jump_at_a_launch():
    means = np.tile(100.0 * (np.arange(73) > 36), (6, 1))
    assert errors(forecast_of(means * (1 + noisy(0 * means) / 10), "W", 13), 100).mean() < 12


def test_a_promotion_multiplies_the_rate_of_rare_sales():
    rates = 0.3 + 0.9 * ~IS_OPEN
    sales = np.random.default_rng(0).poisson(rates, (6, len(DAYS)))
    assert errors(forecast_of(sales, "D", 28, drivers={"x": IS_OPEN}), np.tile(rates[-28:], 6)).mean() < 0.15


def test_a_season_can_be_given_or_switched_off():
    means = 100 + 20 * (MONTHS % 5 == 0)
    assert errors(forecast_of(noisy(means), "MS", 10, season=5), means[-10:]).mean() < 1
    assert forecast_of(noisy(means), None, 10, season=1).summary()["seasons"] == []
    assert forecast_of(noisy(100 + MONTHS), None, 10).summary()["seasons"] == []


def test_a_missing_period_is_unknown_and_not_zero():
    means = 60 + 50 * (DAYS % 7 == 5)
    kept = (np.random.default_rng(0).random(len(DAYS)) > 0.3) | (DAYS >= 195)
    assert errors(forecast_of(noisy(means), "D", 14, kept), means[-14:]).mean() < 1


@pytest.mark.parametrize("at", [60, 71])
def test_one_spike_does_not_move_the_level(at):
    assert np.median(errors(forecast_of(noisy(100 + 1000 * (at == MONTHS)), "MS", 12), 100)) < 2


def test_a_new_series_borrows_the_season_of_the_others():
    means = np.arange(50, 150, 20)[:, None] * (1 + 0.4 * WAVE)
    found = forecast_of(noisy(means), "MS", 12, slice(67, None))  # the first has five months
    assert errors(found, means[:, -12:])[:12].mean() < 3


def test_rare_sales_get_their_average_rate_and_not_zero():
    found = forecast_of(np.random.default_rng(0).poisson(0.25, (10, 150)), "D", 14)
    assert found.frame["prediction"].mean() == pytest.approx(0.25, abs=0.05) and errors(found, 0.25).mean() < 0.15
    assert found.summary()["intermittent"] == 10 and "average rate" in str(found)


def test_a_closed_day_stays_at_zero():
    found = forecast_of(np.random.default_rng(0).poisson(50 * (DAYS % 7 != 6)), "D", 14, interval=0.8).frame
    is_closed = found["d"].dt.day_of_week == 6
    assert found["prediction"][is_closed].max() == 0 and found["prediction"][~is_closed].min() > 40


@pytest.mark.parametrize("value", [0, 7.1, -3, 1e-200, 1e130])
def test_a_constant_stays_exactly_as_it_is(value):
    assert forecast_of(np.full(30, value), "MS", 3).frame["prediction"].tolist() == [value] * 3


def test_only_a_series_that_was_never_negative_stops_at_zero():
    found = forecast_of(np.array([[360], [340]]) - 5 * MONTHS, "MS", 12, interval=0.9).frame
    assert found["lower"][:12].min() == found["prediction"][11] == 0 and found["prediction"][23] == pytest.approx(
        -75, abs=1
    )


@pytest.mark.parametrize(
    ("means", "driver", "most"),
    [
        pytest.param(200 - 10 * PRICES, PRICES, 1, id="added"),
        pytest.param(3000 * PRICES**-1.5 * (1 + 0.3 * (DAYS % 7 == 5)), PRICES, 3, id="multiplied"),
        pytest.param(100 + 2 * (PRICES - 11) ** 2, PRICES, 3, id="curved"),
        pytest.param(5 + 100 * IS_OPEN, np.where(IS_OPEN, "yes", "no"), 1, id="yes or no"),
        pytest.param(100 - 60 * (DAYS % 29 == 0), np.where(DAYS % 29, "", "fair"), 1, id="mostly blank"),
        pytest.param(100 + DAYS, PRICES, 1, id="useless"),
    ],
)
def test_a_driver_is_followed(means, driver, most):
    found = forecast_of(noisy(means), "D", 14, drivers={"x": driver})
    assert found.summary()["drivers"] == ["x"] and errors(found, means[-14:]).mean() < most


@pytest.mark.parametrize("ahead", [[np.nan] * 14, [50] + [np.nan] * 13, [0] * 14], ids=["blank", "lagged", "formula"])
def test_a_column_that_is_not_known_ahead_is_no_driver(ahead, caplog):
    values = noisy(np.full(len(DAYS), 50.0))
    found = forecast_of(values, "D", 14, drivers={"takings": np.r_[2 * values[:-14], ahead]})
    assert found.summary()["drivers"] == [] and "Left out 'takings'" in caplog.text


def test_one_series_blank_end_does_not_make_a_driver_for_all():
    table = table_of(noisy(np.full((2, 40), 50.0)), "MS", x=PRICES[:40])
    table.loc[74:, "y"] = np.nan
    assert treecli.forecast(table, "y", time="d", series="s", horizon=3).summary()["drivers"] == []
