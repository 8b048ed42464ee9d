"""What the booster is told about a step ahead from an origin.

Amounts are differences from the baseline, in multiples of its usual error, so that series of any size are learned
together. A series' size and age are withheld: they would let a tree tell origins apart, and recall what came next.
"""

from collections.abc import Iterator

import numpy as np

from treecli.common.arrays import Array, Floats, Ints
from treecli.data.series.panel import Panel
from treecli.data.series.steps import cast, days_into_month
from treecli.learn.forecast.baseline import BaselineFit
from treecli.learn.forecast.gaps import at_lags, mean, median
from treecli.learn.forecast.season_lengths import shortest

_SAME_PHASES = 6  # how many earlier ones are looked at
_LEAST_DAYS = 365  # of history, with fewer of which the day of the month would single out dates


def same_phase(windows: Floats, season: int, steps: Ints) -> Floats:
    """For each step, the last few values at the same point of the season, with the known ones first."""
    values = at_lags(windows, (-steps % season)[..., None] + season * np.arange(_SAME_PHASES))
    return np.take_along_axis(values, np.argsort(np.isnan(values), axis=-1, kind="stable"), axis=-1)


def history_features(base: BaselineFit, seasons: list[float], steps: Ints) -> Iterator[Array]:
    season = shortest(seasons)
    same, lags = same_phase(base.values, season, steps), np.arange(base.values.shape[1])
    changes = base.values - at_lags(base.values, lags[None] + season)  # over a season
    latest = mean(changes[:, :season], 0.5 ** lags[:season])[:, None]
    rivals = [same[..., 0], same[..., 1], median(same[..., :3]), median(same), same[..., 0] + latest]
    levels = [*base.levels[[0, 2, 4, -1]], median(base.plain.values[:, : max(season, 3)])[:, None]]
    slopes = [base.plain.slope(span) for span in (max(season / 3, 1.5), max(season, 4), max(3 * season, 10))]
    amounts = [
        *(rival - base.forecast for rival in rivals),
        *((level - base.level) * base.factors for level in levels),
        *((slope - base.drift) * steps for slope in slopes),
        base.drift * steps,
        (base.factors - 1) * base.level,
        (base.unshrunk - base.factors) * base.level,
        mean(np.abs(np.diff(same[..., :4]))),
        latest,
        *(mean(one)[:, None] for one in (changes[:, :season], np.abs(changes[:, :season]))),
        mean(np.abs(changes), 0.99 ** (lags * min(12 / season, 1)))[:, None],
    ]
    yield from (amount / base.error for amount in amounts)
    count = np.minimum((~np.isnan(base.values)).sum(axis=1, keepdims=True), 2 * season + 2)
    yield from (steps, base.alpha, base.steadiness, count)


def calendar_features(panel: Panel, seasons: list[float], slots: Ints) -> Iterator[Array]:
    has_dates = panel.step.is_daily and panel.lengths.max() >= _LEAST_DAYS
    yield from (panel.periods(slots) % periods for periods in seasons if not (has_dates and periods % 1))
    if has_dates:
        day = days_into_month(times := panel.times(slots))
        yield from (day, day + 31 * (cast(times, "us", "M") % 12) if seasons[1:] else day)
