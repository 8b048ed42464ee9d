"""Laying a table's rows out as a Panel, with room for the periods to forecast."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import Note, TreecliError, UsageError, counted, some, spell
from treecli.data.infer.features import ColumnReader
from treecli.data.series.drivers import read_drivers
from treecli.data.series.panel import Panel
from treecli.data.series.rows import SeriesRows
from treecli.data.series.steps import TimeStep
from treecli.data.series.time_column import RowTimes
from treecli.io.cells.dates import LATEST
from treecli.io.table import Cells

_LEAST_PERIODS, _MOST_AHEAD = 4, 2  # in the longest series, and in multiples of its length


@dataclass(frozen=True)
class SeriesTable:
    target: str
    panel: Panel
    wanted: Mask  # series by steps ahead: the periods to give
    labels: dict[str, Cells]  # the columns that name the series, with a row for each
    times: RowTimes


def lay_out(
    rows: SeriesRows, step: TimeStep, reader: ColumnReader, labels: dict[str, Cells], horizon: int | None, note: Note
) -> SeriesTable:
    """`labels` are the table's columns that name the series."""
    rows = _with_history(rows, labels, note)
    heads, ticks = rows.heads, step.ticks(rows.times)
    ages = (ticks - ticks[heads][rows.series]) // step.size
    is_known = ~np.isnan(rows.values)
    lengths = np.maximum.reduceat(ages * is_known, heads) + 1
    ahead = ages - lengths[rows.series] + 1  # from 1 up for the rows to come
    steps = horizon or int(ahead.max())
    _check_reach(rows.table.source, step, int(np.add.reduceat(is_known, heads).max()), int(lengths.max()), steps)
    if not (is_known[1:] & is_known[:-1] & (np.diff(ages) == 1)).any():
        raise TreecliError(
            f"{rows.table.source} has no two values in a row, at its step ({step.name}). Remove the rows between."
        )
    if rows.row_times.are_dates and step.times(ticks[heads] + step.size * (lengths - 1 + steps)).max() > LATEST:
        raise TreecliError(f"{rows.table.source}: the forecast would go past the year 9999.")
    is_future, is_kept = (ahead > 0) & (ahead <= steps), ahead <= steps
    wanted = np.full((len(heads), steps), horizon is not None)
    wanted[rows.series[is_future], ahead[is_future] - 1] = True
    if without := int((~wanted.any(axis=1)).sum()):
        note(f"{counted(without, 'series', 'series')} had no rows to forecast. {spell('horizon')} forecasts all.")
    starts = np.r_[0, (lengths + steps).cumsum()]

    def in_slots(values: Floats) -> Floats:
        slots = np.full(starts[-1], np.nan)
        slots[(starts[rows.series] + ages)[is_kept]] = values[is_kept]
        return slots

    # A series that ended early may have no rows to come, which is no reason to go without a driver.
    last_ticks = ticks[heads] + step.size * lengths
    goes_on = np.logical_or.reduceat(is_future, heads) | (last_ticks == last_ticks.max())
    drivers = read_drivers(reader, rows.places[is_known], rows.places[is_future], int(wanted[goes_on].sum()), note)
    panel = Panel(
        values=in_slots(rows.values),
        starts=starts,
        first_ticks=ticks[heads],
        step=step,
        horizon=steps,
        drivers=[column for column, _ in drivers],
        driver_values=np.array([in_slots(values[rows.places]) for _, values in drivers]).reshape(-1, starts[-1]),
    )
    labels = {name: replace(cells, raw=cells.texts)[rows.places[heads]] for name, cells in labels.items()}
    return SeriesTable(reader.roles.target, panel, wanted, labels, rows.row_times)


def _with_history(rows: SeriesRows, labels: dict[str, Cells], note: Note) -> SeriesRows:
    """The rows from each series' first value on, with the series that have one numbered from 0."""
    heads = rows.heads
    is_known = ~np.isnan(rows.values)
    so_far = is_known.cumsum()
    has_begun = so_far > (so_far - is_known)[heads].repeat(np.diff(heads, append=len(is_known)))
    if len(empty := rows.places[heads[~np.logical_or.reduceat(is_known, heads)]]):
        listed = [", ".join(cells.text_at(row) for cells in labels.values()) for row in empty]
        note(f"There is no forecast for {some(listed)}: no value has been seen yet.")
    rows = rows.take(has_begun)
    return replace(rows, series=np.r_[0, (~rows.follows).cumsum()])


def _check_reach(source: str, step: TimeStep, known: int, longest: int, horizon: int) -> None:
    if known < _LEAST_PERIODS:
        raise TreecliError(
            f"{source} has too few periods to forecast from: {known} in its longest series, where {_LEAST_PERIODS} "
            "are needed."
        )
    if horizon < 1:
        raise UsageError(
            f"Give {spell('horizon')}: how many periods to forecast. Or end the table with rows that have no target."
        )
    if horizon > _MOST_AHEAD * longest:
        raise TreecliError(
            f"{source} has a history of {step.counted(longest)}, which is too short to see {horizon:,} ahead. "
            f"Give a {spell('horizon')} of {_MOST_AHEAD * longest:,} at most."
        )
