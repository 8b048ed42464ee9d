"""Growth or decay by a steady percentage, which a straight line would fall behind.

It is found in a window's means over whole seasons. A rate is followed only as far as an exponential curve fits those
better than a line does, the rate is steady, and it has lately kept up.
"""

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.learn.forecast.gaps import mean, moving_mean, ratio, slope

_LEAST_MEANS = 6  # and a season of them
_BETTER = 3.0  # the line's squared error over the curve's, at which half the rate is followed
_STEADY = 8.0  # the squared t-statistic at which half is
_LEAST_SHARE = 0.05  # below which a series is left exactly as it is
_LATELY = 2  # periods, over which a mean's weight falls by a factor of e


def growth_rates(windows: Floats, seasons: list[float]) -> Floats:
    """Each window's change in logs over a period, or 0."""
    length, rates = round(max(seasons, default=1)), np.zeros((len(windows), 1))
    means = np.where(np.isnan(windows[:, length - 1 :]), np.nan, moving_mean(windows, length))
    rows = ~(means <= 0).any(axis=1) & ((means > 0).sum(axis=1) >= max(_LEAST_MEANS, length))
    if rows.any():
        with np.errstate(all="ignore"):  # values that span hundreds of digits overflow, and get 0
            rates[rows] = _followed_rates(np.log(means[rows]), length)
    return rates


def compounded(rates: Floats, steps: Ints, counts: Ints) -> Floats:
    """The factor at each step ahead. No rate lasts, so it has halved once it has run for as long as it was seen."""
    factors: Floats = (1 + steps / counts) ** (rates * counts)
    return factors


def _followed_rates(logs: Floats, length: int) -> Floats:
    lags, weights = np.arange(logs.shape[1]), 1.0 * ~np.isnan(logs)
    rate = slope(logs, weights)
    values, curve = np.exp(logs - mean(logs + rate * lags)[:, None]), np.exp(-rate * lags)
    # The line too is fitted and judged by its relative errors.
    heights = values + slope(values, weights / curve**2) * lags
    line_error = mean(((heights - mean(heights, curve**-2)[:, None]) / curve) ** 2)
    curve_error = mean((values / curve - 1) ** 2)
    fit = 1 / (1 + (_BETTER * curve_error / line_error) ** 4)[:, None]
    noise = length * mean((np.diff(logs) + rate) ** 2) / (weights.sum(axis=1) + length - 1)
    steadiness = ratio(rate**2, rate**2 + _STEADY * noise[:, None])
    kept_up = np.clip(slope(logs, weights * np.exp(-lags / _LATELY)) / rate, 0, 1) ** 2
    share = fit * steadiness * kept_up
    return np.where(share > _LEAST_SHARE, rate * share, 0)
