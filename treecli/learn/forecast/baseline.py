"""The baseline forecast: (level + drift * steps) * seasonal index * compound growth, from one window of the past.

It is akin to the theta method. The level is a blend of exponential smoothings, weighted by how well each has forecast
one step ahead. The drift is a share of the long-run slope that grows with its steadiness, or the recent slope where
that is clearly another.
"""

from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.learn.forecast.effects import FAR_SHIFT
from treecli.learn.forecast.gaps import mean, ratio, slope
from treecli.learn.forecast.growth import compounded, growth_rates
from treecli.learn.forecast.seasons import adds_up, is_sparse, seasonal_factors

_ALPHAS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.8, 0.999])[:, None]
_LEAST_DRIFT, _STEADY = 0.3, 2.0  # the share of any slope, and the squared t-statistic that earns half of the rest
_RECENT, _TURNED = 8, 16.0  # the periods in a recent slope, and the squared t-statistic at which it counts for half
_SPIKE, _LAST_SPIKE = 10, 16  # in usual changes. The last value needs more, since it may be the start of a new level
_JUMP = 3  # times the next largest change
_LEAST_CHANGES = 8  # to tell a spike, a jump or a turn from noise
_MEMORY = 100  # periods of errors that choose among the smoothings, or three short seasons if that is more
_SHARPNESS = 3.0  # with which the better smoothings are preferred
_FIRST_ERROR = 0.4  # of its size: the error assumed for a series with no values, and halved by each one that it has
_LEAST_ERROR = 0.02  # of its range
_GROWTH_ERROR = 0.2  # of a period's compound growth, which is never certain even where it has been exact


@dataclass(frozen=True)
class Deseasonalised:
    """Windows without their seasons. A period weighs as much as its index, so a closed day tells nothing."""

    values: Floats
    weights: Floats

    @property
    def lags(self) -> Ints:
        return np.arange(self.values.shape[1])

    @property
    def changes(self) -> tuple[Floats, Floats]:
        """Each period's change from the one before, and its weight."""
        return -np.diff(self.values), self.weights[:, :-1] * self.weights[:, 1:]

    def slope(self, span: float = np.inf) -> Floats:
        """By least squares, in which a period's weight falls by a factor of e over each `span`."""
        return slope(self.values, np.exp(-self.lags / span) * self.weights)


@dataclass(frozen=True, kw_only=True)
class BaselineFit:
    """Each array has a row for each window. They are in units in which its values are from 0 to 1."""

    unit: Floats  # at the steps ahead, since it grows with the series
    zero: Floats  # a value is unit * (its restatement - zero)
    values: Floats
    plain: Deseasonalised
    factors: Floats  # seasonal, at the steps ahead
    unshrunk: Floats
    levels: Floats  # on a first axis, from the slowest smoothing to the fastest
    level: Floats
    alpha: Floats
    drift: Floats
    steadiness: Floats  # the long-run slope's t-statistic
    error: Floats  # the usual absolute error one step ahead, and never 0
    forecast: Floats

    def restored(self, values: Floats) -> Floats:
        return (values - self.zero) * self.unit


def fit_baseline(windows: Floats, seasons: list[float], steps: Ints, horizon: int) -> BaselineFit:
    """Column 0 of a window is its origin, which has a value. `steps` has a row for each window."""
    rates = growth_rates(windows, seasons)
    windows = windows * np.exp(rates * np.arange(windows.shape[1]))
    low, high = np.nanmin(windows, axis=1, keepdims=True), np.nanmax(windows, axis=1, keepdims=True)
    is_additive = (low < 0) | (adds_up(windows, seasons[0]) if seasons else False)
    shift = is_additive * (FAR_SHIFT * (high - low) - 2 * np.minimum(low, 0))
    unit = np.where(high + shift > 0, high + shift, 1)
    values, counts = (windows + shift) / unit, (~np.isnan(windows)).sum(axis=1, keepdims=True)
    zero = shift / unit
    past, factors, unshrunk = seasonal_factors(values, seasons, steps)
    sparse = is_sparse(np.where(past > 0.5, windows, np.nan))
    plain = _without_spikes(Deseasonalised(ratio(values, past), past * ~np.isnan(values)), sparse)
    drift, steadiness = _drift(plain, counts, horizon)
    memory = max([_MEMORY, *(3 * round(periods) for periods in seasons[:1] if periods < _MEMORY)])
    levels, shares, error = _smoothed(plain, drift, memory, sparse)
    level = (shares * levels).sum(axis=0)[:, None]
    least = np.fmax(
        mean(np.abs(windows))[:, None] / unit * _FIRST_ERROR * 0.5**counts,
        _LEAST_ERROR * (np.fmax.reduce(plain.values, axis=1) - np.fmin.reduce(plain.values, axis=1))[:, None],
    )
    least = np.fmax(least, _GROWTH_ERROR * np.abs(rates * (level - zero)))
    return BaselineFit(
        unit=unit * compounded(rates, steps, counts),
        zero=zero,
        values=values,
        plain=plain,
        factors=factors,
        unshrunk=unshrunk,
        levels=levels[:, :, None],
        level=level,
        alpha=(shares * _ALPHAS).sum(axis=0)[:, None],
        drift=drift,
        steadiness=steadiness,
        error=np.fmax(error[:, None], np.maximum(least, 1e-12)),
        forecast=np.maximum((level + drift * steps) * factors, 0),
    )


def _without_spikes(plain: Deseasonalised, sparse: Mask) -> Deseasonalised:
    """With any lone value that is far from both its neighbours replaced. A change that lasts is kept."""
    values, (changes, weights) = plain.values, plain.changes
    if values.shape[1] <= _LEAST_CHANGES:
        return plain
    usual = np.where(
        ~sparse & ((weights > 0).sum(axis=1) >= _LEAST_CHANGES), mean(np.abs(changes) ** 0.5, weights), np.inf
    )
    before, after = values[:, 2:], values[:, :-2]
    medians = np.clip(values[:, 1:-1], np.minimum(before, after), np.maximum(before, after))
    expected = np.pad(medians, ((0, 0), (1, 1)), mode="edge")
    limits = np.where(plain.lags, _SPIKE, _LAST_SPIKE) * usual[:, None] ** 2
    return Deseasonalised(np.where(np.abs(values - expected) > limits + 1e-9, expected, values), plain.weights)


def _without_jump(plain: Deseasonalised) -> Deseasonalised:
    """With the values before a change that dwarfs all others moved to the new level. One step is no trend."""
    changes, weights = plain.changes
    if changes.shape[1] < _LEAST_CHANGES:
        return plain
    sizes = np.nan_to_num(np.abs(changes)) * (weights > 0.25)
    second = np.partition(sizes, -2, axis=1)[:, -2:-1]
    is_jump = (sizes > _JUMP * second) & ((weights > 0).sum(axis=1, keepdims=True) >= _LEAST_CHANGES)
    return Deseasonalised(
        plain.values + np.pad(np.where(is_jump, changes, 0), ((0, 0), (1, 0))).cumsum(axis=1), plain.weights
    )


def _drift(plain: Deseasonalised, counts: Ints, horizon: int) -> tuple[Floats, Floats]:
    """The change to expect in each period, and the long-run slope's t-statistic."""
    plain = _without_jump(plain)
    (changes, weights), long_run = plain.changes, plain.slope()
    variance = mean((changes - long_run) ** 2, weights)[:, None]
    steady = np.nan_to_num(long_run**2 * counts / (variance + 1e-30)) * (counts > 2)
    drift = long_run * (_LEAST_DRIFT + (1 - _LEAST_DRIFT) * steady / (steady + _STEADY))
    # A turn must have lasted for a good part of the time that it is to be continued.
    weights = weights * np.exp(-plain.lags[:-1] / max(_RECENT, horizon / 2))
    turn = mean(changes - drift, weights)[:, None]
    doubt = mean((changes - drift - turn) ** 2, weights) * ratio((weights**2).sum(axis=1), weights.sum(axis=1) ** 2)
    odds = (turn**2 / (_TURNED * doubt[:, None] + 1e-30)) ** 2 * (counts > _LEAST_CHANGES)
    return drift + np.nan_to_num(turn * odds / (odds + 1)), np.sign(long_run) * np.sqrt(steady)


def _smoothed(plain: Deseasonalised, drift: Floats, memory: int, sparse: Mask) -> tuple[Floats, Floats, Floats]:
    """The smoothings' last levels and their shares, both alphas by windows; and the best one's mean absolute error."""
    exposures, lags = plain.weights[:, :memory], plain.lags[:memory]
    values = (np.nan_to_num(plain.values[:, :memory]) + drift * lags) * exposures  # as if all were at the origin
    levels, sums, totals, errors, squares = np.zeros((5, len(_ALPHAS), len(values)))
    weights = np.zeros(len(values))
    for lag in lags[::-1]:
        value, exposure = values[:, lag], exposures[:, lag]
        weight = np.exp(-lag / memory) * ((exposure > 0) & (totals[0] > 0))
        missed = np.abs(value - levels * exposure)
        errors += weight * missed
        squares += weight * missed**2
        weights += weight
        sums, totals = sums * (1 - _ALPHAS) + value, totals * (1 - _ALPHAS) + exposure
        np.divide(sums, totals, out=levels, where=totals > 0)
    # Among zeros, absolute errors cannot tell a mean from the last value, and the slow smoothings are the likelier.
    losses, prior = np.where(sparse, squares, errors), _ALPHAS ** np.where(sparse, -1, 0.5)
    shares = prior * ratio(losses.min(axis=0), losses, 1) ** (_SHARPNESS * np.sqrt(weights))
    return levels, shares / shares.sum(axis=0), ratio(errors.min(axis=0), weights)
