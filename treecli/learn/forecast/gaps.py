"""Arithmetic on windows in which NaN is a gap. Unlike NumPy's own, it is quiet where a row has nothing but gaps."""

import numpy as np
from numpy.typing import ArrayLike

from treecli.common.arrays import Floats, Ints


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Floats:
    """The quotient, wherever the divisor is positive."""
    with np.errstate(all="ignore"):
        return np.where(np.greater(bottom, 0), np.divide(top, bottom), otherwise)


def mean(values: Floats, weights: ArrayLike = 1.0, axis: int | tuple[int, ...] = -1) -> Floats:
    is_known = ~np.isnan(values)
    return ratio((np.where(is_known, values, 0) * weights).sum(axis), np.multiply(weights, is_known).sum(axis))


def median(values: Floats, axis: int = -1) -> Floats:
    ordered, count = np.sort(values, axis), (~np.isnan(values)).sum(axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, axis) for at in (np.maximum(count - 1, 0) // 2, count // 2))
    middle: Floats = ((low + high) / 2).squeeze(axis)
    return middle


def moving_mean(values: Floats, width: int) -> Floats:
    """The mean of each run of so many columns."""
    is_known = ~np.isnan(values)
    sums, counts = (np.pad(one, ((0, 0), (1, 0))).cumsum(axis=1) for one in (np.where(is_known, values, 0), is_known))
    return ratio(sums[:, width:] - sums[:, :-width], counts[:, width:] - counts[:, :-width])


def centred_mean(values: Floats, reach: int) -> Floats:
    """The mean of each value with those so many columns to either side."""
    means = moving_mean(np.pad(values, ((0, 0), (reach, reach)), constant_values=np.nan), 2 * reach + 1)
    return np.where(np.isnan(values), np.nan, means)


def at_lags(windows: Floats, lags: Ints) -> Floats:
    """Each window's values at lags that have a row for each window, or one for all. Outside the window is a gap."""
    rows = np.arange(len(windows)).reshape(-1, *[1] * (lags.ndim - 1))
    is_inside = (lags >= 0) & (lags < windows.shape[1])
    return np.where(is_inside, windows[rows, lags * is_inside], np.nan)


def slope(windows: Floats, weights: Floats) -> Floats:
    """Each window's rise in a period, by weighted least squares. A gap must have no weight."""
    lags = np.arange(windows.shape[1])
    centred = ratio(weights @ lags, weights.sum(axis=1), 0)[:, None] - lags
    weights = weights * centred
    return ratio((weights * np.nan_to_num(windows)).sum(axis=1), (weights * centred).sum(axis=1), 0)[:, None]
