"""A few points that chart how scored rows fared, small enough to keep in a model."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from treecli.arrays import Floats, Mask
from treecli.data.dataset import Dataset
from treecli.model.decision import Decision
from treecli.model.outcomes import Outcomes
from treecli.model.ranking import BANDS

_LEAST_ROWS_A_BAND = 10


class Spread(Struct, frozen=True):
    """The true values of some rows with like predictions: their mean, and the range of the middle 80%."""

    predicted: float
    actual: float
    low: float
    high: float


class Curves(Struct, frozen=True, omit_defaults=True):
    roc: Sequence[tuple[float, float]] = ()
    spreads: Sequence[Spread] = ()  # from the lowest prediction up


def curves_of(data: Dataset, outcomes: Outcomes, decision: Decision) -> Curves:
    if not data.classes:
        return Curves(spreads=_spreads(data.targets, outcomes.outputs[:, 0], data.scaled_weights))
    return Curves(roc=ranking.roc()) if (ranking := outcomes.ranking(data, decision)) else Curves()


def _spreads(truth: Floats, guesses: Floats, weights: Floats) -> list[Spread]:
    count = min(max(len(truth) // _LEAST_ROWS_A_BAND, 1), BANDS)
    bands = np.searchsorted(np.quantile(guesses, np.arange(1, count) / count), guesses)

    def spread(own: Mask) -> Spread:
        means = (np.average(values[own], weights=weights[own]) for values in (guesses, truth))
        ends = np.quantile(truth[own], [0.1, 0.9], weights=weights[own], method="inverted_cdf")
        return Spread(*map(float, [*means, *ends]))

    return [spread(bands == band) for band in np.flatnonzero(np.bincount(bands, weights))]
