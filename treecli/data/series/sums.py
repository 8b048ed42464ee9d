"""Adding up rows, such as orders, by calendar period."""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note, TreecliError, counted, spell
from treecli.data.series.rows import SeriesRows, check_no_strays
from treecli.data.series.steps import CALENDAR_STEPS, DAY, HOUR, MINUTE, TimeStep, find_step

_USUAL_GAPS = 0.95  # a quantile. A longer wait than this for the next row means that the table stops short
_MOST_PERIODS = 100_000_000  # of all series together


def summed(rows: SeriesRows, every: str, note: Note) -> tuple[SeriesRows, TimeStep]:
    """A row for each period from a series' first row to the table's last whole period."""
    step, source = CALENDAR_STEPS[every], rows.table.source
    if not rows.row_times.are_dates:
        raise TreecliError(f"{source}: {spell('every')} needs dates, but the times are plain numbers.")
    rows = rows.by_steady_clock() if step.is_within_a_day else rows
    check_no_strays(rows, np.zeros_like(rows.series))  # every series runs to the last period
    periods = step.ticks(rows.times) // step.size
    first, last = _whole_periods(rows, step, periods, note)
    if not (kept := (periods >= first) & (periods <= last)).any():
        raise TreecliError(f"{source} has no whole {every}. Give {spell('every')} a shorter period.")
    # A series whose only early rows are in the unfinished period has begun, so its empty periods count.
    heads = rows.heads
    series = rows.series[heads]
    firsts = np.maximum(periods[heads], first)
    lengths = np.maximum(last - firsts + 1, 0)
    if lengths.sum() > _MOST_PERIODS:
        raise TreecliError(
            f"{source} comes to {counted(int(lengths.sum()), every)} over all its series, and the limit is "
            f"{_MOST_PERIODS:,}. Give {spell('every')} a longer period."
        )
    if late := int((lengths == 0).sum()):
        note(f"Left out {counted(late, 'series', 'series')} whose first row is in the unfinished last {every}.")
    shifts = lengths.cumsum() - lengths - firsts  # from a period to its place in the result
    places = (shifts[series.searchsorted(rows.series)] + periods)[kept]
    return replace(
        rows,
        series=series.repeat(lengths),
        times=step.times((np.arange(lengths.sum()) - shifts.repeat(lengths)) * step.size),
        values=np.bincount(places, rows.values[kept], lengths.sum()).astype(float),
        places=rows.places[heads].repeat(lengths),
    ), step


def _whole_periods(rows: SeriesRows, step: TimeStep, periods: Ints, note: Note) -> tuple[int, int]:
    """The first and last periods that the table covers fully: at its own pace, no further row was due in them."""
    resolution = MINUTE if step.is_within_a_day else HOUR if step.is_daily else DAY
    distinct = np.unique(rows.times // resolution) * resolution
    own = find_step(distinct, np.ones(len(distinct) - 1, bool), are_dates=True)
    ticks, first, last = own.ticks(distinct), int(periods.min()), int(periods.max())
    if len(ticks) > 2 and np.diff(np.unique(periods)).min(initial=last - first) > 1 and np.ptp(np.diff(ticks)) == 0:
        raise TreecliError(
            f"{rows.table.source} has one time in each {own.name}, which {spell('every', step.name)} cannot split up."
        )
    wait = np.quantile(np.diff(ticks), _USUAL_GAPS, method="lower") if len(ticks) > 1 else 0
    due = step.ticks(own.times(ticks[[0, -1]] + [-wait, wait])) // step.size
    for end, period, next_period, time in zip(("starts", "ends"), (first, last), due, distinct[[0, -1]], strict=True):
        if next_period == period:
            start = rows.row_times.text(int(step.times(np.array([period * step.size]))[0]))
            note(
                f"Left out the unfinished {step.name} from {start}: the table {end} on "
                f"{rows.time_text(int((rows.times // resolution == time // resolution).argmax()))}."
            )
    return first + int(due[0] == first), last - int(due[1] == last)
