"""Which seasons a table has, and how many periods long each is."""

import numpy as np

from treecli.data.series.panel import Panel
from treecli.learn.forecast.gaps import mean, ratio

_LEAST_SECOND = 1.5  # cycles of history, for any season but the shortest
_LONGEST_FOUND, _MOST_SEARCHED, _LEAST_CORRELATION = 400, 500, 0.25


def choose_seasons(panel: Panel, given: int | None) -> list[float]:
    """The seasons to learn, in periods: the one given, or those of the calendar that the history is long enough for."""
    if given:
        return [given] * (given > 1)
    if (seasons := panel.step.seasons) is None:
        return _found_season(panel)
    return [periods for at, periods in enumerate(seasons) if panel.lengths.max() >= round(periods * _LEAST_SECOND**at)]


def shortest(seasons: list[float]) -> int:
    """The season that a naive forecast repeats, or 1."""
    return round(seasons[0]) if seasons else 1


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
