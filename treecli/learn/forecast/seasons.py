"""Seasonal indices by classical decomposition: the mean ratio of each phase's values to a moving average.

Recent cycles weigh more, outliers such as holidays weigh less, and the indices are shrunk towards 1 by the share of
their spread that noise would explain. A window's column k is k periods before its origin, and a cycle may be a
fractional number of periods, as a year of weeks is.
"""

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.learn.forecast.gaps import at_lags, centred_mean, mean, median, moving_mean, ratio

CYCLES = 8  # that the indices are learned from
_DECAY = 0.75  # of a cycle's weight, from one to the one before
_CLOSED = 0.8  # the trust at which a phase that has always been 0 is taken to stay so
_SPARSE = 0.25  # the share of zeros
_CLEARLY = 0.9  # an additive season must leave less than this share of the error that a multiplied one does
_OUTLIER = 5.0  # usual deviations from its phase's median, past which a value loses weight
_LONG, _SMOOTHING = 50, 48  # a long season first has a smooth pass, which reaches this fraction of it to either side


def seasonal_factors(windows: Floats, seasons: list[float], steps: Ints) -> tuple[Floats, Floats, Floats]:
    """The product of all seasons' indices: over the windows, at the steps ahead, and there again with no shrinking."""
    past, ahead, unshrunk = np.ones(windows.shape), np.ones(steps.shape), np.ones(steps.shape)
    for periods in seasons:
        for reach in [max(int(periods // _SMOOTHING), 2)] * (periods > _LONG) + [0] * (
            periods < 100 or not periods % 1
        ):
            plain, trust = _indices(ratio(windows, past), periods, reach)
            indices = np.where((plain == 0) & (trust > _CLOSED), 0, 1 + (plain - 1) * trust)
            past *= indices[:, phases(np.arange(windows.shape[1]), periods)]
            unshrunk = ahead * at_lags(plain, phases(-steps, periods))
            ahead *= at_lags(indices, phases(-steps, periods))
    return past, ahead, unshrunk


def phases(lags: Ints, periods: float) -> Ints:
    return np.round(lags % periods).astype(np.intp) % round(periods)


def adds_up(windows: Floats, periods: float) -> Mask:
    """For each window, whether its season is clearly a fixed amount, and not a share of the trend."""
    windows = windows[:, : round(periods * CYCLES)]
    if windows.shape[1] < 2 * periods:
        return np.zeros((len(windows), 1), bool)
    values, trend = (_by_cycle(one, periods) for one in (windows, _trend(windows, round(periods))))
    added = values - trend - mean(values - trend, axis=1)[:, None]
    multiplied = values - trend * mean(ratio(values, trend), axis=1)[:, None]
    return (mean(np.abs(added), axis=(1, 2)) < _CLEARLY * mean(np.abs(multiplied), axis=(1, 2)))[:, None]


def _by_cycle(windows: Floats, periods: float) -> Floats:
    """Windows by cycles by phases."""
    starts = np.round(np.arange(np.ceil(windows.shape[1] / periods)) * periods).astype(np.intp)
    return at_lags(windows, (starts[:, None] + np.arange(round(periods)))[None])


def _indices(windows: Floats, periods: float, reach: int) -> tuple[Floats, Floats]:
    """Each window's indices by phase, and the share of them to believe."""
    length = round(periods)
    windows = windows[:, : round(periods * CYCLES) + length // 2]
    if windows.shape[1] <= length:
        return np.ones((len(windows), length)), np.zeros((len(windows), 1))
    ratios = ratio(windows, _trend(windows, length))
    ratios = _by_cycle(centred_mean(ratios, reach) if reach else ratios, periods)
    recency = _DECAY ** np.arange(ratios.shape[1])[:, None] * ~np.isnan(ratios)
    deviations = np.abs(ratios - median(ratios, axis=1)[:, None])
    usual = np.where(is_sparse(windows), np.inf, mean(np.sqrt(deviations), axis=(1, 2)) ** 2)[:, None, None]
    weights = recency * np.fmin(ratio(_OUTLIER * usual, deviations), 1) ** 2
    indices, totals = mean(ratios, weights, axis=1), weights.sum(axis=1)
    squares = np.nansum(weights * (ratios - indices[:, None]) ** 2, axis=(1, 2))
    freedom = (totals - ratio((weights**2).sum(axis=1), totals, 0)).sum(axis=1)
    noise = ratio(squares, freedom - 1e-9) * mean(ratio((recency**2).sum(axis=1), recency.sum(axis=1) ** 2))
    indices = np.nan_to_num(ratio(indices, mean(indices)[:, None]), nan=1)
    return indices, np.fmax(1 - ratio(noise, indices.var(axis=1)), 0)[:, None]


def is_sparse(windows: Floats) -> Mask:
    """Whether a window has so many zeros that its other values are no outliers, but all that there is."""
    sparse: Mask = (windows == 0).sum(axis=1) > _SPARSE * (~np.isnan(windows)).sum(axis=1)
    return sparse


def _trend(windows: Floats, length: int) -> Floats:
    """A centred mean over one cycle. At either end, where no whole cycle fits, it goes on in a straight line."""
    width, is_gap = windows.shape[1], np.isnan(windows)
    spans = width - is_gap[:, ::-1].argmin(axis=1)[:, None]
    # A mean that lacked a high or a low phase would be biased, so a gap takes its phase's nearest values.
    rows, lags = np.nonzero(is_gap & (np.arange(width) < spans))
    nearby = lags[:, None] + length * np.array([-1, 1, -2, 2, -3, 3])
    found = np.where((nearby >= 0) & (nearby < width), windows[rows[:, None], np.clip(nearby, 0, width - 1)], np.nan)
    windows = windows.copy()
    windows[rows, lags] = mean(found, [1, 1, 1e-2, 1e-2, 1e-4, 1e-4])
    means, last = moving_mean(windows, length), np.maximum(spans - length, 0)
    places, reach = np.arange(width) - (length - 1) / 2, np.minimum(last, length)

    def at(columns: Floats | Ints) -> Floats:
        return np.take_along_axis(means, np.clip(columns, 0, last).astype(np.intp), axis=1)

    newest = np.minimum(places, 0) * ratio(at(reach) - means[:, :1], reach, 0)
    oldest = np.maximum(places - last, 0) * ratio(at(last) - at(last - reach), reach, 0)
    trend: Floats = (at(np.floor(places)) + at(np.ceil(places))) / 2 + np.nan_to_num(newest) + np.nan_to_num(oldest)
    return trend
