"""Many series on one even grid, which is all that the forecaster sees of a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.schema import Column
from treecli.data.series.steps import TimeStep


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """The series lie end to end, each with a slot for every period from its first value to its last forecast."""

    values: Floats  # by slot, with NaN where it is unknown or still to come
    starts: Ints  # each series' first slot, and then the number of slots
    first_ticks: Ints  # by series
    step: TimeStep
    horizon: int
    drivers: list[Column]
    driver_values: Floats  # drivers by slots

    @property
    def count(self) -> int:
        return len(self.first_ticks)

    @property
    def ends(self) -> Ints:
        """Each series' last slot of history."""
        return self.starts[1:] - self.horizon - 1

    @property
    def lengths(self) -> Ints:
        """Of each series' history, in periods."""
        return np.diff(self.starts) - self.horizon

    @cached_property
    def series(self) -> Ints:
        """Each slot's series."""
        return np.repeat(np.arange(self.count, dtype=np.int32), np.diff(self.starts))

    def magnitudes(self) -> Floats:
        """Each series' largest absolute value."""
        return np.fmax.reduceat(np.abs(self.values), self.starts[:-1])

    def ages(self, slots: Ints) -> Ints:
        """How many periods of its series come before each slot."""
        return slots - self.starts[self.series[slots]]

    def periods(self, slots: Ints) -> Ints:
        """The periods' numbers, which all series share."""
        return self.first_ticks[self.series[slots]] // self.step.size + self.ages(slots)

    def times(self, slots: Ints) -> Ints:
        return self.step.times(self.first_ticks[self.series[slots]] + self.step.size * self.ages(slots))

    def known(self) -> Ints:
        """The slots that have a value."""
        return np.flatnonzero(~np.isnan(self.values))

    def origins(self, before: int) -> Ints:
        """The slots before a period that have a value, and a later one in their series."""
        known = self.known()
        return known[(self.periods(known) < before) & (known < self.ends[self.series[known]])]

    def until(self, period: int) -> Self:
        """The panel as it was known in that period."""
        return replace(self, values=np.where(self.periods(np.arange(len(self.values))) <= period, self.values, np.nan))

    def windows(self, origins: Ints, width: int) -> Floats:
        """A row for each origin: its value, the one before, and so on back, with NaN before its series starts."""
        lags = np.arange(width)
        return np.where(
            lags <= self.ages(origins)[:, None], self.values.take(origins[:, None] - lags, mode="clip"), np.nan
        )
