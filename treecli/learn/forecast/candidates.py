"""Forecasts by each method, before the backtest has weighed them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidates:
    """Each array has one entry for each origin and step ahead."""

    slots: Ints  # that they are for
    steps: Ints
    baseline: Floats
    correction: Floats  # the booster's, to add to the baseline
    is_corrected: Mask  # not a closed day, nor from a window that is too short or never changes
    naive: Floats  # the last season repeated
    error: Floats  # the usual size of an error one step ahead
    alpha: Floats  # how fast the baseline's level follows the values
    seasonal: Floats  # its index
    is_intermittent: Mask  # mostly 0, at random
    floors: Floats

    def take(self, rows: Mask | Ints) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(**{one.name: np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)})
