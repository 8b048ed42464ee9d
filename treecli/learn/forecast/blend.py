"""How far to follow the booster, and where to repeat the last season instead, going by past forecasts' errors."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.data.series.panel import Panel
from treecli.learn.forecast.candidates import Candidates

# The shares of the corrected baseline and of the naive forecast that are tried. The plain baseline has the rest.
_SHARES = np.array([pair for pair in product(range(5), repeat=2) if sum(pair) <= 4]) / 4
_LOG_PRIOR = -8 * (_SHARES[:, 0] - 0.5) ** 2 - _SHARES[:, 1]
_SHARPNESS = 4.0  # with which the better blends are preferred, for each square root of a period tested
_LARGEST_ERROR = 20  # in usual errors, so that one jump in a flat series cannot decide for all
_CLEAR_WIN, _LEAST_PERIODS = 0.8, 12  # for the naive forecast on one series: this share of the error, over so many


@dataclass(frozen=True, eq=False)
class Blend:
    panel: Panel
    shares: Floats
    repeats: Mask  # the series for which the naive forecast is used alone

    def predict(self, found: Candidates) -> Floats:
        """Intermittent series keep their baseline, which is a mean. The booster's median would always be 0."""
        blended = np.where(self.repeats[self.panel.series[found.slots]], found.naive, _mixed(found, self.shares))
        return np.maximum(np.where(found.is_intermittent, found.baseline, blended), found.floors)


def _mixed(found: Candidates, shares: Floats) -> Floats:
    mixed: Floats = found.baseline + shares[0] * found.correction + shares[1] * (found.naive - found.baseline)
    return np.maximum(mixed, found.floors)


def soft_choice(choices: Floats, log_weights: Floats) -> Floats:
    """The weighted mean of some rows of settings, which is steadier than the best one when errors are few."""
    chosen: Floats = np.average(choices, axis=0, weights=np.exp(log_weights - log_weights.max()))
    return chosen


def choose_blend(panel: Panel, tested: Candidates) -> Blend:
    """With little to go by, it takes half the correction."""
    tested = tested.take(~tested.is_intermittent)
    truth, series = panel.values[tested.slots], panel.series[tested.slots]
    scales = np.maximum(tested.error, (np.abs(truth - tested.baseline) + np.abs(truth - tested.naive)) / _LARGEST_ERROR)
    losses = np.array([(np.abs(_mixed(tested, shares) - truth) / scales).sum() for shares in _SHARES]) + 1e-9
    logs = _LOG_PRIOR - _SHARPNESS * np.sqrt(len(np.unique(tested.slots))) * np.log(losses)
    shares = soft_choice(_SHARES, logs).round(3) * [1, len(truth) > 0]
    own, naive = (
        np.bincount(series, np.abs(one - truth), panel.count) for one in (_mixed(tested, shares), tested.naive)
    )
    periods = np.bincount(panel.series[np.unique(tested.slots)], minlength=panel.count)
    return Blend(panel, shares, (naive < _CLEAR_WIN * own) & (periods >= _LEAST_PERIODS))
