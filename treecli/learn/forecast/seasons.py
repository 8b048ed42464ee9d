"""Seasonal indices by classical decomposition: the mean ratio of each phase's values to a moving average.

Recent cycles weigh more, outliers such as holidays weigh less, and the indices are shrunk towards 1 by the share of
their spread that noise would explain. A window's column k is k periods before its origin, and a cycle may be a
fractional number of periods, as a year of weeks is.
"""

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.series.panel import Panel
from treecli.learn.forecast.gaps import at_lags, centred_mean, mean, median, moving_mean, ratio

CYCLES = 8  # that the indices are learned from
_DECAY = 0.75  # of a cycle's weight, from one to the one before
_OUTLIER = 1.5  # mean deviations from its phase's median, past which a value loses weight
_LONG, _SMOOTHING = 50, 48  # a long season first has a smooth pass, which reaches this fraction of it to either side
_LEAST_SECOND = 1.5  # cycles of history, for any season but the shortest
_LONGEST_FOUND, _MOST_SEARCHED, _LEAST_CORRELATION = 400, 500, 0.25


def choose_seasons(panel: Panel, given: int | None) -> list[float]:
    """The seasons to learn, in periods: the one given, or those of the calendar that the history is long enough for."""
    if given:
        return [given] * (given > 1)
    if (seasons := panel.step.seasons) is None:
        return _found_season(panel)
    return [periods for at, periods in enumerate(seasons) if panel.lengths.max() >= round(periods * _LEAST_SECOND**at)]


def _found_season(panel: Panel) -> list[float]:
    """For times with no calendar: the first lag at which changes clearly repeat, both once and twice over."""
    width = min(int(panel.lengths.max()), 4 * _LONGEST_FOUND)
    changes = np.diff(panel.windows(panel.ends[np.argsort(-panel.lengths, kind="stable")[:_MOST_SEARCHED]], width))
    changes = changes - mean(changes)[:, None]
    changes = ratio(changes, np.abs(np.nan_to_num(changes)).max(axis=1, keepdims=True))
    changes = np.nan_to_num(ratio(changes, np.sqrt(mean(changes**2))[:, None]))
    sums = np.fft.irfft(np.abs(np.fft.rfft(changes, 2 * width)) ** 2).sum(axis=0)[:width]
    correlations, lags = ratio(sums, sums[0], 0), np.arange(2, width // 3 + 1)
    least = max(_LEAST_CORRELATION, 3 / np.sqrt(max(sums[0], 1)))
    lags = lags[(correlations[lags] > least) & (correlations[2 * lags] > least / 2)]
    lags = lags[correlations[lags] >= np.maximum(correlations[lags - 1], correlations[lags + 1])]
    return [int(lags[correlations[lags] >= 0.8 * correlations[lags].max()][0])] if len(lags) else []


def seasonal_factors(windows: Floats, seasons: list[float], steps: Ints) -> tuple[Floats, Floats, Floats]:
    """The product of all seasons' indices: over the windows, at the steps ahead, and there again with no shrinking."""
    past, ahead, unshrunk = np.ones(windows.shape), np.ones(steps.shape), np.ones(steps.shape)
    for periods in seasons:
        for reach in [max(int(periods // _SMOOTHING), 2)] * (periods > _LONG) + [0] * (
            periods < 100 or not periods % 1
        ):
            plain, trust = _indices(ratio(windows, past), periods, reach)
            indices = 1 + (plain - 1) * trust
            past *= indices[:, _phases(np.arange(windows.shape[1]), periods)]
            unshrunk = ahead * at_lags(plain, _phases(-steps, periods))
            ahead *= at_lags(indices, _phases(-steps, periods))
    return past, ahead, unshrunk


def _phases(lags: Ints, periods: float) -> Ints:
    return np.round(lags % periods).astype(np.intp) % round(periods)


def _indices(windows: Floats, periods: float, reach: int) -> tuple[Floats, Floats]:
    """Each window's indices by phase, and the share of them to believe."""
    length = round(periods)
    windows = windows[:, : round(periods * CYCLES) + length // 2]
    if windows.shape[1] <= length:
        return np.ones((len(windows), length)), np.zeros((len(windows), 1))
    ratios = ratio(windows, _trend(windows, length))
    cycles = np.arange(np.ceil(windows.shape[1] / periods))[:, None]
    lags = np.round(cycles * periods).astype(np.intp) + np.arange(length)
    ratios = at_lags(centred_mean(ratios, reach) if reach else ratios, lags[None])  # windows by cycles by phases
    recency = _DECAY**cycles * ~np.isnan(ratios)
    deviations = np.abs(ratios - median(ratios, axis=1)[:, None])
    weights = recency * np.minimum(ratio(_OUTLIER * mean(deviations, axis=(1, 2))[:, None, None], deviations, 1), 1)
    weights = np.nan_to_num(weights)
    indices, totals = mean(ratios, weights, axis=1), weights.sum(axis=1)
    squares = np.nansum(weights * (ratios - indices[:, None]) ** 2, axis=(1, 2))
    freedom = (totals - ratio((weights**2).sum(axis=1), totals, 0)).sum(axis=1)
    noise = ratio(squares, freedom - 1e-9) * mean(ratio((recency**2).sum(axis=1), recency.sum(axis=1) ** 2))
    indices = np.nan_to_num(ratio(indices, mean(indices)[:, None]), nan=1)
    return indices, np.fmax(1 - ratio(noise, indices.var(axis=1)), 0)[:, None]


def _trend(windows: Floats, length: int) -> Floats:
    """A centred mean over one cycle. At either end, where no whole cycle fits, it goes on in a straight line."""
    means, width = moving_mean(windows, length), windows.shape[1]
    last = np.maximum(width - np.isnan(windows[:, ::-1]).argmin(axis=1) - length, 0)[:, None]
    places, reach = np.arange(width) - (length - 1) / 2, np.minimum(last, length)

    def at(columns: Floats | Ints) -> Floats:
        return np.take_along_axis(means, np.clip(columns, 0, last).astype(np.intp), axis=1)

    newest = np.minimum(places, 0) * ratio(at(reach) - means[:, :1], reach, 0)
    oldest = np.maximum(places - last, 0) * ratio(at(last) - at(last - reach), reach, 0)
    trend: Floats = (at(np.floor(places)) + at(np.ceil(places))) / 2 + np.nan_to_num(newest) + np.nan_to_num(oldest)
    return trend
