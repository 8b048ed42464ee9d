"""Rows in order of one class's probability: the ROC curve, lift, and what any threshold would flag."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from treecli.common.arrays import Floats, Ints, Mask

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
        self._hits, self._alarms = np.bincount(level, weights * is_positive), np.bincount(level, weights * ~is_positive)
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
        """The tenths of the weight, from the likeliest down. Tied rows that cross an edge are shared in proportion."""
        edges, positives = np.linspace(0, self._seen[-1], BANDS + 1), float(self._found[-1])
        found = np.interp(edges, self._seen, self._found)
        expected = np.interp(edges, self._seen, _running(self._levels * (self._hits + self._alarms)))
        predicted, actual = (np.clip(np.diff(totals) / edges[1], 0, 1).tolist() for totals in (expected, found))
        return [
            Band(
                predicted[at],
                actual[at],
                float(BANDS * (found[at + 1] - found[at]) / positives) if positives else None,
                float(found[at + 1] / positives) if positives else None,
            )
            for at in range(BANDS)
        ]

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


def _running(amounts: Floats | Ints) -> Floats:
    return np.append(0.0, amounts.cumsum())
