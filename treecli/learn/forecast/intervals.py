"""Ranges round forecasts, from the errors of earlier ones."""

import numpy as np

from treecli.common.arrays import Floats
from treecli.learn.forecast.forecaster import Candidates

_GROWTH = 0.03, 0.7  # the least and the most power of the step by which ranges widen, beyond what `spread` does
_RECENCY = 8.0  # how much more the last fold weighs than the first, which had less history to go by


def half_widths(found: Candidates, tested: Candidates, errors: Floats, level: float) -> Floats:
    """How far to either side of each forecast the truth should lie so often. `errors` are those of the tested ones."""
    sizes = np.abs(errors) / tested.spread
    growth = _growth(tested, np.minimum(sizes, np.quantile(sizes, 0.95)))
    # A new error is below the k-th of n with chance k / (n + 1). Past the last, errors are taken to be exponential.
    count = len(np.unique(tested.slots))
    reached = min(level, count / (count + 1))
    weights = _RECENCY ** np.linspace(0, 1, len(sizes))
    rank = min(reached * (count + 1) / count, 1)
    quantile = np.quantile(sizes / tested.steps**growth, rank, weights=weights, method="inverted_cdf")
    widths: Floats = quantile * np.log1p(-level) / np.log1p(-reached) * found.spread * found.steps**growth
    return widths


def _growth(tested: Candidates, sizes: Floats) -> float:
    steps, places, counts = np.unique(tested.steps, return_inverse=True, return_counts=True)
    means = np.bincount(places, sizes) / counts
    if len(steps) < 2 or not means.all():
        return _GROWTH[0]
    return float(np.clip(np.polyfit(np.log(steps), np.log(means), 1, w=np.sqrt(counts))[0], *_GROWTH))
