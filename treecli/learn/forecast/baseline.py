"""The baseline forecast: (level + drift * steps) * seasonal index, from one window of the past.

It is akin to the theta method. The level is a blend of exponential smoothings, weighted by how well each has forecast
one step ahead. The drift is part of the long-run slope, and the steadier that slope, the larger the part.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.learn.forecast.gaps import mean, ratio
from treecli.learn.forecast.seasons import seasonal_factors

ALPHAS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.8, 0.999])[:, None]
_SHIFT = 100  # ranges. Far enough above zero, multiplying by an index is the same as adding one
_LEAST_DRIFT, _STEADY = 0.3, 2.0  # the share of any slope, and the squared t-statistic that earns half of the rest
_MEMORY = 100  # periods of errors that choose among the smoothings, or three seasons if that is more
_SHARPNESS = 3.0  # with which the better smoothings are preferred
_FIRST_ERROR = 0.4  # of its size: the error assumed for a series with no values, and halved by each one that it has


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """Each array has a row for each window. They are in units in which its values are from 0 to 1."""

    unit: Floats
    zero: Floats  # a value is unit * (its restatement - zero)
    values: Floats
    adjusted: Floats  # the values without their seasons
    slope: Callable[[Floats], Floats]  # of those, per period, with these weights on the lags
    factors: Floats  # seasonal, at the steps ahead
    unshrunk: Floats
    levels: Floats  # one for each of ALPHAS, on a first axis
    level: Floats
    alpha: Floats
    drift: Floats
    steadiness: Floats  # the slope's t-statistic
    error: Floats  # the usual absolute error one step ahead, and never 0
    forecast: Floats

    def restored(self, values: Floats) -> Floats:
        return (values - self.zero) * self.unit


def fit_baseline(windows: Floats, seasons: list[float], steps: Ints) -> Baseline:
    """Column 0 of a window is its origin, which has a value. `steps` has a row for each window."""
    low, high = np.nanmin(windows, axis=1, keepdims=True), np.nanmax(windows, axis=1, keepdims=True)
    shift = np.where(low < 0, _SHIFT * (high - low) - 2 * low, 0)
    unit = np.where(high + shift > 0, high + shift, 1)
    values, lags = (windows + shift) / unit, np.arange(windows.shape[1])
    past, factors, unshrunk = seasonal_factors(values, seasons, steps)
    # A period counts in proportion to its index, so a closed day, which is always 0, says nothing of the level.
    exposures, adjusted = past * ~np.isnan(values), ratio(values, past)
    counts = (~np.isnan(values)).sum(axis=1, keepdims=True)

    def slope(recency: Floats) -> Floats:
        weights = recency * exposures
        centred = ratio((weights * lags).sum(axis=1), weights.sum(axis=1), 0)[:, None] - lags
        return ratio((weights * centred * np.nan_to_num(adjusted)).sum(axis=1), (weights * centred**2).sum(axis=1), 0)[
            :, None
        ]

    long_run = slope(np.ones(1))
    variance = mean((np.diff(adjusted) + long_run) ** 2, exposures[:, :-1] * exposures[:, 1:])[:, None]
    t_squared = np.nan_to_num(long_run**2 * counts / (variance + 1e-30)) * (counts > 2)
    drift = long_run * (_LEAST_DRIFT + (1 - _LEAST_DRIFT) * t_squared / (t_squared + _STEADY))
    memory = max([_MEMORY, *(3 * round(periods) for periods in seasons[:1] if periods < _MEMORY)])
    brought_forward = np.nan_to_num(values) + drift * lags * exposures
    levels, shares, error = _smoothed(brought_forward[:, :memory], exposures[:, :memory], values[:, :memory])
    level, size = (shares * levels).sum(axis=0)[:, None], mean(np.abs(windows))[:, None] / unit
    least = np.maximum(size * np.maximum(_FIRST_ERROR * 0.5**counts, 1e-9), 0.02 * (high - low) / unit)
    return Baseline(
        unit=unit,
        zero=shift / unit,
        values=values,
        adjusted=adjusted,
        slope=slope,
        factors=factors,
        unshrunk=unshrunk,
        levels=levels[:, :, None],
        level=level,
        alpha=(shares * ALPHAS).sum(axis=0)[:, None],
        drift=drift,
        steadiness=np.sign(long_run) * np.sqrt(t_squared),
        error=np.fmax(error[:, None], np.maximum(least, 1e-12)),
        forecast=np.maximum((level + drift * steps) * factors, 0),
    )


def _smoothed(values: Floats, exposures: Floats, window: Floats) -> tuple[Floats, Floats, Floats]:
    """The smoothings' last levels and their shares, both alphas by windows; and the best one's mean absolute error."""
    count, width = values.shape
    is_known, has_zeros = ~np.isnan(window), (window == 0).mean(axis=1) > 0.25
    sums, totals, errors, squares = np.zeros((4, len(ALPHAS), count))
    levels, weights = np.zeros(sums.shape), np.zeros(count)
    for lag in range(width - 1, -1, -1):
        value, exposure = values[:, lag], exposures[:, lag]
        weight = np.exp(-lag / max(width, _MEMORY)) * (is_known[:, lag] & (totals[0] > 0))
        missed = np.abs(value - levels * exposure)
        errors += weight * missed
        squares += weight * missed**2
        weights += weight
        sums, totals = sums * (1 - ALPHAS) + value, totals * (1 - ALPHAS) + exposure
        np.divide(sums, totals, out=levels, where=totals > 0)
    losses = np.where(has_zeros, squares, errors)  # among zeros, absolute errors cannot tell a mean from the last value
    shares = np.sqrt(ALPHAS) * ratio(losses.min(axis=0), losses, 1) ** (_SHARPNESS * np.sqrt(weights))
    return levels, shares / shares.sum(axis=0), ratio(errors.min(axis=0), weights)
