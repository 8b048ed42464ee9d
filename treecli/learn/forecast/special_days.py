"""Days that stand out in a daily series: every month, as a pay day does, or every year, as a holiday does.

A day's place in its month can be told in several ways, such as "the 30th", "the last" or "the last Friday". The way
that explains most is taken first, so that the others do not claim part of its effect.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.series.panel import Panel
from treecli.data.series.steps import DAY, cast, days_into_month, days_left_in_month
from treecli.learn.forecast.effects import FAR_SHIFT, LOG_SHIFT, Effects
from treecli.learn.forecast.gaps import at_lags, median, ratio


class _Cycle(NamedTuple):
    """A month or a year, and the evidence that an effect in it needs."""

    places: int
    occurrences: int
    noise: float  # standard errors, by the series' noise
    scatter: float  # and by how much its own occurrences differ


_MONTH, _YEAR = _Cycle(35, 3, 4, 4), _Cycle(12 * 35, 2, 3, 2)
_WEEKS = np.array([-3, -2, -1, 1, 2, 3])  # whose same weekday says what a day would have been
_SPORADIC = 0.01  # the share of days that have a value where 0 is usual


def special_day_effects(panel: Panel, seasons: list[float]) -> Effects | None:
    if not panel.step.is_daily or not seasons or seasons[0] not in (panel.step.seasons or ()):
        return None
    effects, days = Effects.none(panel), panel.times(np.arange(len(panel.values))) // DAY
    first, places = days.min(), _places(np.arange(days.min(), days.max() + 1))
    for (start, end), size in zip(pairwise(panel.starts.tolist()), panel.magnitudes(), strict=True):
        if size > 0:
            own = days[start:end]
            monthly, yearly = (one[:, own - first] for one in places)
            factors, shift = _of_series(panel.values[start:end], size, own % 7, monthly, yearly, seasons)
            effects.factors[start:end], effects.shifts[start:end] = factors, shift * (factors - 1)
    return effects


def _of_series(
    values: Floats, size: float, weekdays: Ints, monthly: Ints, yearly: Ints, seasons: list[float]
) -> tuple[Floats, float]:
    """Each day's factor, and the shift of the values that they apply to."""
    nearby = np.arange(len(values))[:, None] + round(seasons[0]) * _WEEKS
    usual = median(at_lags(values[None], nearby[None]))[0]
    if ((usual == 0) & (values > 0)).sum() > _SPORADIC * (values >= 0).sum():
        # A ratio to 0 means nothing, and among zeros two sales on one date are no holiday.
        shift = FAR_SHIFT * size
        noise = np.full(len(values), np.nanstd(values / shift))
        return _factors((values + shift) / (usual + shift), noise, monthly, _MONTH), shift
    shift = FAR_SHIFT * size if np.nanmin(values) < 0 else LOG_SHIFT * float(np.nanmean(values))
    is_open = np.isin(weekdays, weekdays[np.abs(values) > 0])
    ratios = np.where(is_open, (values + shift) / (usual + shift), np.nan)
    noise = _noise_by_weekday(ratios, weekdays)
    factors = _factors(ratios, noise, monthly, _MONTH)
    if seasons[1:]:
        factors *= _factors(ratios / factors, noise, yearly, _YEAR)
    return np.where(is_open, factors, 1), shift


def _places(days: Ints) -> tuple[Ints, Ints]:
    """Each day's place in its month and in its year, with a row for each way to tell it."""
    since, until, dates = days_into_month(days * DAY), days_left_in_month(days * DAY), days.astype("datetime64[D]")
    by_weekday = [since // 7 * 7 + days % 7, until // 7 * 7 + days % 7]
    worked = np.busday_count(dates - since, dates), np.busday_count(dates + 1, dates + until + 1)
    by_working_day = np.where(np.is_busday(dates), worked, _MONTH.places - 1)  # weekends share the last place
    monthly = np.array([since, *by_weekday, until, *by_working_day])
    return monthly, cast(days, "D", "M") % 12 * _MONTH.places + monthly[:3]


def _noise_by_weekday(ratios: Floats, weekdays: Ints) -> Floats:
    """For each day, a standard deviation that special days do not inflate."""
    noise = np.zeros(7)
    for weekday in set(weekdays[:7]):
        noise[weekday] = 1.5 * median(np.abs(ratios[weekdays == weekday] - 1))
    return noise[weekdays]


def _factors(ratios: Floats, noise: Floats, places: Ints, cycle: _Cycle) -> Floats:
    """Each day's. `places` has a row for each way to tell them."""
    factors, is_known = np.ones(len(ratios)), ~np.isnan(ratios)
    while len(places):
        by_place = _by_place((ratios / factors)[is_known], noise[is_known], places[:, is_known], cycle)
        if (by_place == 1).all():
            break
        found = np.take_along_axis(by_place, places, axis=1)
        best = np.square(found[:, is_known] - 1).sum(axis=1).argmax()
        factors, places = factors * found[best], np.delete(places, best, axis=0)
    return factors


def _by_place(ratios: Floats, noise: Floats, places: Ints, cycle: _Cycle) -> Floats:
    """Each place's factor, shrunk to 1 by its doubt. It is against the usual place, since ratios may be skewed."""
    counts, sums, squares, noises = (
        np.array([np.bincount(way, one, cycle.places) for way in places]) for one in (None, ratios, ratios**2, noise**2)
    )
    means = ratio(sums, counts)
    usual, scatters = median(means)[:, None], ratio(squares - sums * means, counts - 1)
    # A timetable has no noise but on odd days. And noise more often doubles a value than takes all of it.
    chance = np.fmax(ratio(noises, counts), median(scatters)[:, None]) * np.maximum(means, 1)
    doubts = ratio(np.maximum(cycle.scatter**2 * scatters, cycle.noise**2 * chance), counts * (means - usual) ** 2)
    trust = np.maximum(1 - doubts**2, 0) * (counts >= cycle.occurrences)
    factors: Floats = 1 + np.nan_to_num((means / usual - 1) * trust)
    return factors
