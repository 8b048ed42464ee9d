"""Ranges round forecasts, from the errors of earlier ones.

An error's size is taken to be the series' usual error times powers of four things: the step ahead, how far its level
could wander by then, its seasonal index, and how erratic it has lately been. The backtest's errors choose the powers,
and then give the quantile.
"""

from itertools import product

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.series.panel import Panel
from treecli.learn.forecast.blend import soft_choice
from treecli.learn.forecast.candidates import Candidates
from treecli.learn.forecast.gaps import ratio

# The step's power is never 0, so that a range always widens.
_POWERS = np.array(list(product((0.03, 0.1, 0.2, 0.35, 0.5, 0.7), (0, 0.33, 0.67, 1), (0, 0.5, 1), (0, 0.5, 1))))
_LOG_PRIOR = -4 * ((_POWERS - [0.1, 1, 0.75, 0.75]) ** 2).sum(axis=1)
_SHARPNESS, _MOST_ROWS, _LARGEST = 10.0, 10_000, 50  # for choosing the powers. The last is in usual errors
_RECENCY = 8.0  # how much more the last fold weighs than the first, which had less history to go by


def half_widths(panel: Panel, found: Candidates, tested: Candidates, errors: Floats, level: float) -> Floats:
    """How far to either side of each forecast the truth should lie so often. `errors` are those of the tested ones."""
    series, own = panel.series[tested.slots], panel.series[found.slots]
    usual = np.exp(
        ratio(np.bincount(series, np.log(tested.error), panel.count), np.bincount(series, None, panel.count))
    )
    scales = np.where(np.isnan(usual[own]), found.error, usual[own])
    sizes, logs, count = np.abs(errors) / usual[series], _log_terms(tested, usual[series]), len(np.unique(tested.slots))
    powers = _choose_powers(sizes, logs, count)
    # A new error is below the k-th of n with chance k / (n + 1). Past the last, errors are taken to be exponential.
    reached = min(level, count / (count + 1))
    rank, weights = min(reached * (count + 1) / count, 1), _RECENCY ** np.linspace(0, 1, len(sizes))
    quantile = np.quantile(sizes / np.exp(powers @ logs), rank, weights=weights, method="inverted_cdf")
    widths: Floats = (
        quantile * np.log1p(-level) / np.log1p(-reached) * scales * np.exp(powers @ _log_terms(found, scales))
    )
    return widths


def _log_terms(found: Candidates, usual: Floats) -> Floats:
    wander = np.sqrt(1 + (found.steps - 1) * found.alpha**2)  # of exponential smoothing's error, over that at step 1
    return np.log([found.steps, wander, np.maximum(found.seasonal, 0.01), found.error / usual])


def _choose_powers(sizes: Floats, logs: Floats, count: int) -> Floats:
    """A mean of the powers, weighted by likelihood. That is for errors with long tails, so outliers do not decide."""
    rows = np.random.default_rng(0).permutation(len(sizes))[:_MOST_ROWS]
    scales = _POWERS @ logs[:, rows]
    roots = np.sqrt(np.minimum(sizes[rows], _LARGEST) / np.exp(scales))
    losses = 2 * np.log(roots.mean(axis=1) + 1e-12) + scales.mean(axis=1)
    return soft_choice(_POWERS, _LOG_PRIOR - _SHARPNESS * np.sqrt(count) * losses)
