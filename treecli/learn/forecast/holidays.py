"""Days that stand out every year in a daily series: a date such as 25 December, or a month's fourth Thursday."""

from itertools import pairwise

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.series.panel import Panel
from treecli.data.series.steps import DAY, cast, days_into_month, days_left_in_month
from treecli.learn.forecast.effects import LOG_SHIFT, Effects
from treecli.learn.forecast.gaps import at_lags, median, ratio

_WEEKS = np.array([-3, -2, -1, 1, 2, 3])  # whose same weekday says what a day would have been
_NOISE, _SCATTER = 3, 2  # standard errors that an effect must pass: by the series' noise, and by its own years


def holiday_effects(panel: Panel, seasons: list[float]) -> Effects | None:
    if not panel.step.is_daily or len(seasons) < 2:
        return None
    effects = Effects.none(panel)
    for start, end in pairwise(panel.starts.tolist()):
        values = panel.values[start:end]
        if np.fmin.reduce(values) >= 0 and (shift := LOG_SHIFT * np.nanmean(values)) > 0:
            days = panel.times(np.arange(start, end)) // DAY
            effects.factors[start:end] = _factors(values + shift, days, round(seasons[0]))
            effects.shifts[start:end] = shift * (effects.factors[start:end] - 1)
    return effects


def _factors(values: Floats, days: Ints, week: int) -> Floats:
    usual = median(at_lags(values[None], (np.arange(len(values))[:, None] + week * _WEEKS)[None]))[0]
    ratios, factors = values / usual, np.ones(len(values))
    noise = np.zeros(7)  # by weekday: a standard deviation that the holidays do not inflate
    for weekday in set(days[:7] % 7):
        noise[weekday] = 1.5 * median(np.abs(ratios[days % 7 == weekday] - 1))
    months = cast(days, "D", "M")
    since, until = days_into_month(days * DAY), days_left_in_month(days * DAY)
    for place in (since, since // 7 * 7 + days % 7, until // 7 * 7 + days % 7):
        keys, is_known = months % 12 * 35 + place, ~np.isnan(ratios)
        excess = (ratios / factors - 1)[is_known]
        years, sums, squares = (np.bincount(keys[is_known], excess**power, 12 * 35) for power in range(3))
        means = ratio(sums, years)
        noises = ratio(np.bincount(keys[is_known], noise[days[is_known] % 7] ** 2, 12 * 35), years)
        variances = np.maximum(_SCATTER**2 * ratio(squares - sums * means, years - 1), _NOISE**2 * noises)
        doubts = ratio(variances, years * means**2)
        factors *= 1 + np.nan_to_num(means * np.maximum(1 - doubts**2, 0))[keys]
    return factors
