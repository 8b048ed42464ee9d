"""Prediction intervals for numbers, from the errors that a model made on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.feature_matrix import FeatureMatrix
from treecli.model.ensemble import Ensemble

LEAST_ROWS = 10  # held out
LEAST_SCALE = 0.01  # or rows that were never wrong in training could never be


@dataclass(frozen=True, eq=False, kw_only=True)
class Intervals:
    """An error is `unit` * (centre + scale * z). Two small forests give a row's centre and scale, and z is shared."""

    features: Sequence[int]  # what those forests read, followed by the prediction
    centre: Ensemble
    scale: Ensemble
    unit: float
    quantiles: Sequence[float]  # of z, evenly spaced from the least to the greatest
    rows: int  # how many errors they summarise
    never_negative: bool  # training's targets

    def is_rough(self, level: float) -> bool:
        """Whether the errors were too few for any to fall outside such an interval."""
        return self._rank(level) < 1 - 1e-9

    def _rank(self, level: float) -> float:
        """The lower end's rank among the held-out errors. A new one is below the k-th with chance k / (n + 1)."""
        return (self.rows + 1) * (1 - level) / 2

    def z_scores(self, level: float) -> tuple[float, float]:
        """The z of an interval's lower and upper end."""
        tail = max(self._rank(level) - 1, 0) / (self.rows - 1)
        low, high = np.quantile(self.quantiles, [tail, 1 - tail]).tolist()
        return low, high

    def bounds(self, features: FeatureMatrix, predictions: Floats, level: float) -> tuple[Floats, Floats]:
        inputs = np.vstack([features.dense(np.array(self.features, np.intp)), predictions])
        centres, scales = self.centre.predict(inputs)[:, 0], self.scale.predict(inputs)[:, 0] + LEAST_SCALE
        low, high = (predictions + self.unit * (centres + scales * z) for z in self.z_scores(level))
        if self.never_negative:
            low = np.maximum(low, 0)
        return np.minimum(low, predictions), np.maximum(high, predictions)
