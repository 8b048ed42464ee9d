"""Rows in order of one class's probability: the ROC curve, lift, and what any threshold would flag."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from treecli.common.arrays import Floats, Ints, Mask, sums_by

BANDS = 10
_CURVE_POINTS = 60


class Band(Struct, frozen=True):
    """A tenth of the weight. With no positive row, `lift` and `captured` are undefined."""

    predicted: float
    actual: float
    lift: float | None
    captured: float | None


class Flagged(NamedTuple):
    """What a threshold gets right and wrong, as shares of all the weight."""

    hits: float
    false_alarms: float
    misses: float


class Ranking:
    """Tied rows make one level, so nothing here depends on the order of the file."""

    def __init__(self, is_positive: Mask, probabilities: Floats, weights: Floats) -> None:
        descending, level = np.unique(-probabilities, return_inverse=True)
        self._levels = -descending
        self._hits, self._alarms = sums_by(level, weights * is_positive), sums_by(level, weights * ~is_positive)
        self._found, self._raised = _running(self._hits), _running(self._alarms)

    @cached_property
    def _seen(self) -> Floats:
        return self._found + self._raised

    @property
    def auc(self) -> float | None:
        if not (self._found[-1] and self._raised[-1]):
            return None
        return float((self._alarms / self._raised[-1] * (self._found[1:] - self._hits / 2) / self._found[-1]).sum())

    @property
    def average_precision(self) -> float | None:
        if not self._found[-1]:
            return None
        return float((self._hits / self._found[-1] * self._found[1:] / self._seen[1:]).sum())

    def bands(self) -> list[Band]:
        return _bands(self._levels, self._hits + self._alarms, self._hits, most=1)

    def roc(self) -> list[tuple[float, float]]:
        """Some of the curve's points, evenly spread along it, as false and true positive rates."""
        if self.auc is None:
            return []
        across, up = self._raised / self._raised[-1], self._found / self._found[-1]
        after = np.searchsorted(across + up, np.linspace(0, 2, _CURVE_POINTS))
        is_long = np.diff(across + up) > 2 / _CURVE_POINTS  # a straight stretch needs both its ends
        kept = np.union1d(after, np.flatnonzero(is_long))
        return list(zip(across[kept].tolist(), up[kept].tolist(), strict=True))

    def flagged(self, least: float) -> Flagged:
        count = np.searchsorted(-self._levels, -least, "right")
        found, raised = self._found[count], self._raised[count]
        return Flagged(*(float(part / self._seen[-1]) for part in (found, raised, self._found[-1] - found)))


def lift_bands(rates: Floats, predictions: Floats, exposures: Floats) -> list[Band]:
    descending, level = np.unique(-predictions, return_inverse=True)
    return _bands(-descending, sums_by(level, exposures), sums_by(level, exposures * rates), most=np.inf)


def _bands(levels: Floats, weights: Floats, hits: Floats, most: float) -> list[Band]:
    """The tenths of the weight, from the highest level down. A level that crosses an edge is shared in proportion."""
    seen = _running(weights)
    edges = np.linspace(0, seen[-1], BANDS + 1)
    found, expected = (np.interp(edges, seen, _running(amounts)) for amounts in (hits, levels * weights))
    predicted, actual = (np.clip(np.diff(totals) / edges[1], 0, most).tolist() for totals in (expected, found))
    return [
        Band(
            predicted[at],
            actual[at],
            float(BANDS * (found[at + 1] - found[at]) / found[-1]) if found[-1] else None,
            float(found[at + 1] / found[-1]) if found[-1] else None,
        )
        for at in range(BANDS)
    ]


def _running(amounts: Floats | Ints) -> Floats:
    return np.append(0.0, amounts.cumsum())
