"""The seasonal pattern that long series have in common, lent to those too short to show their own."""

import numpy as np

from treecli.data.series.panel import Panel
from treecli.learn.forecast.effects import LOG_SHIFT, Effects
from treecli.learn.forecast.gaps import ratio
from treecli.learn.forecast.seasons import CYCLES, phases, seasonal_factors

_MOST_LENDERS, _LEAST_CYCLES = 200, 2


def shared_season(panel: Panel, seasons: list[float]) -> Effects:
    known = panel.known()
    counts, lasts = np.bincount(panel.series[known], minlength=panel.count), np.zeros(panel.count, np.intp)
    np.maximum.at(lasts, panel.series[known], known)
    can_multiply = ~(np.fmin.reduceat(panel.values, panel.starts[:-1]) < 0)
    factors, slots = np.ones(len(panel.values)), np.arange(len(panel.values))
    for at, periods in enumerate(seasons):
        is_long = counts >= _LEAST_CYCLES * periods
        lenders, borrowers = np.flatnonzero(is_long & can_multiply), slots[(~is_long & can_multiply)[panel.series]]
        if not len(lenders) or not len(borrowers):
            continue
        origins = lasts[lenders[:: len(lenders) // _MOST_LENDERS + 1]]
        steps = np.tile(np.arange(1, round(periods) + 1), (len(origins), 1))
        windows = panel.windows(origins, min(round(CYCLES * periods), panel.lengths.max()))
        with_it, without = (seasonal_factors(windows, seasons[:count], steps)[1] for count in (at + 1, at))
        places = phases(panel.periods(origins)[:, None] + steps, periods).ravel()
        sums, totals = (np.bincount(places, one.ravel(), round(periods)) for one in (with_it, without))
        indices = (ratio(sums, totals, 1) + LOG_SHIFT) / (1 + LOG_SHIFT)
        factors[borrowers] *= indices[phases(panel.periods(borrowers), periods)]
    sizes = ratio(np.bincount(panel.series[known], panel.values[known], panel.count), counts, 0)
    return Effects(factors, LOG_SHIFT * sizes[panel.series] * (factors - 1))
