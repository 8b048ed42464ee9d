"""A table's rows in order of series and time, and the checks that they lie on an even grid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import TreecliError, counted, spell
from treecli.data.series.steps import TimeStep, find_step
from treecli.data.series.time_column import RowTimes
from treecli.io.table import Table

_LEAST_NEXT = 0.2  # the share of rows that must come just one step after another
_MOST_EMPTY = 20  # periods for each row
_MOST_STRAYS = 2  # times that can be taken for slips


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesRows:
    series: Ints
    times: Ints
    values: Floats
    places: Ints  # each one's row in the table
    table: Table
    row_times: RowTimes

    @property
    def follows(self) -> Mask:
        """For each row after the first, whether it is of the same series as the one before."""
        follows: Mask = np.diff(self.series) == 0
        return follows

    @property
    def heads(self) -> Ints:
        """Each series' first row."""
        return np.flatnonzero(np.r_[True, ~self.follows])

    def take(self, rows: Mask | Ints) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in ("series", "times", "values", "places")})

    def in_order(self) -> Self:
        return self.take(np.lexsort((self.times, self.series)))

    def by_steady_clock(self) -> Self:
        """For steps within a day, which must pass over the hour that summer time skips or repeats."""
        steady = self.row_times.steady
        return self if steady is None else replace(self, times=steady[self.places].astype(np.int64)).in_order()

    def place(self, row: int) -> str:
        return f"{self.table.source}, {self.table.line(self.places[row])}"

    def time_text(self, row: int) -> str:
        return self.row_times.text(self.times[row])


def on_a_grid(rows: SeriesRows) -> tuple[SeriesRows, TimeStep]:
    """The rows with their step, if each series has one row at most in each period and few periods are empty."""
    steady = rows.by_steady_clock()
    _check_no_repeats(steady)
    if (step := find_step(rows.times, rows.follows, rows.row_times.are_dates)).is_within_a_day:
        rows, step = steady, find_step(steady.times, steady.follows, are_dates=True)
    check_no_strays(rows, rows.series)
    later = np.flatnonzero(rows.follows) + 1
    gaps = np.diff(step.ticks(rows.times))[later - 1] // step.size
    sizes, counts = np.unique(gaps, return_counts=True)
    if len(gaps) and ((gaps == 1).sum() < max(_LEAST_NEXT * len(gaps), counts.max() / 2) or gaps.mean() > _MOST_EMPTY):
        usual = sizes[counts.argmax()]
        is_short = gaps < 0.9 * usual
        row = later[is_short.argmax() if is_short.any() else (gaps % usual).argmax() if usual > 1 else gaps.argmax()]
        fix = f", or add the rows up by period with {spell('every')}" * rows.row_times.are_dates
        raise TreecliError(
            f"{rows.place(row)}: the times are not evenly spaced: {rows.time_text(row)} follows "
            f"{rows.time_text(row - 1)}. Correct them{fix}."
        )
    return rows, step


def _check_no_repeats(rows: SeriesRows) -> None:
    if (repeats := rows.follows & (np.diff(rows.times) == 0)).any():
        row = int(repeats.argmax())
        raise TreecliError(
            f"{rows.place(row + 1)} is for {rows.time_text(row)}, as {rows.table.line(rows.places[row])} is. "
            f"If they are of different series, name the columns that tell them apart with {spell('series')}. "
            f"To add rows up by period, give {spell('every')}."
        )


def check_no_strays(rows: SeriesRows, series: Ints) -> None:
    """Refuse a time so far from all others that its year is likely a slip, unless its series is apart as a whole."""
    distinct = np.unique(rows.times)
    if len(distinct) < 4 * _MOST_STRAYS:
        return
    gaps = np.diff(distinct)
    at = int(gaps.argmax())
    before, after = at + 1, len(gaps) - at
    is_late = rows.times > distinct[at]
    if (
        min(before, after) <= _MOST_STRAYS
        and 2 * gaps[at] > gaps.sum()
        and np.isin(series[is_late], series[~is_late]).any()
    ):
        row = int((rows.times == distinct[at + (after < before)]).argmax())
        raise TreecliError(
            f"{rows.place(row)}: {rows.time_text(row)} is further from the {counted(max(before, after), 'other time')} "
            "than they are from first to last. Correct it, or remove the row."
        )
