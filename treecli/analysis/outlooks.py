"""The largest series of a forecast, each with its recent past, to draw and to sum up."""

from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.model.forecast import ForecastResult

_HORIZONS, _SEASONS, _LEAST_PERIODS = 3, 3, 24  # of history to show


@dataclass(frozen=True, eq=False, kw_only=True)
class Outlook:
    name: str  # empty if the table is one series
    past_times: Ints
    past: Floats
    times: Ints
    predictions: Floats
    lower: Floats
    upper: Floats
    earlier: Floats  # the same periods, `comparison_lag` before


def largest_outlooks(result: ForecastResult, most: int) -> list[Outlook]:
    """By the size of their forecasts, largest first."""
    series = result.panel.series[result.slots]
    numbers, places = np.unique(series, return_inverse=True)
    order = np.argsort(-np.bincount(places, np.abs(result.predictions)), kind="stable")
    return [_outlook(result, number, np.flatnonzero(series == number)) for number in numbers[order[:most]]]


def comparison_lag(result: ForecastResult) -> int:
    """How many periods earlier the forecast's counterparts lie: the fewest whole seasons that reach past it."""
    horizon, seasons = result.panel.horizon, result.seasons or [1]
    season = next((periods for periods in seasons if periods >= horizon), seasons[0])
    return -(-horizon // season) * season


def earlier_values(result: ForecastResult, slots: Ints) -> Floats:
    panel, lag = result.panel, comparison_lag(result)
    return np.where(panel.ages(slots) >= lag, panel.values.take(slots - lag, mode="clip"), np.nan)


def _outlook(result: ForecastResult, number: int, rows: Ints) -> Outlook:
    panel, slots = result.panel, result.slots[rows]
    start, end = panel.starts[number], panel.ends[number]
    shown = max(
        _HORIZONS * panel.horizon, _SEASONS * (result.seasons or [1])[0], _LEAST_PERIODS, comparison_lag(result)
    )
    past = np.arange(max(start, end + 1 - shown), end + 1)
    return Outlook(
        name=", ".join(cells.text_at(number) or "(blank)" for cells in result.table.labels.values()),
        past_times=panel.times(past),
        past=panel.values[past],
        times=panel.times(slots),
        predictions=result.predictions[rows],
        lower=result.lower[rows],
        upper=result.upper[rows],
        earlier=earlier_values(result, slots),
    )
