"""From a source to the Panel to forecast."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import Note, TreecliError, UsageError, counted, quoted, some, spell
from treecli.data.checks.odd_rows import without_odd_rows
from treecli.data.checks.sentinels import check_no_sentinels
from treecli.data.checks.spellings import note_spellings
from treecli.data.encode import Encoder
from treecli.data.infer.features import ColumnReader
from treecli.data.infer.kinds import KindFinder
from treecli.data.infer.vocabulary import categorical_column
from treecli.data.roles import Roles
from treecli.data.series.drivers import read_drivers
from treecli.data.series.options import ForecastOptions
from treecli.data.series.panel import Panel
from treecli.data.series.rows import SeriesRows, on_a_grid
from treecli.data.series.steps import Step
from treecli.data.series.sums import summed
from treecli.data.series.time_column import RowTimes
from treecli.data.series.time_parts import read_row_times
from treecli.data.target import check_numeric_target, note_rows_without_target
from treecli.io.cells.dates import LATEST
from treecli.io.cells.markers import Markers
from treecli.io.column_names import Header
from treecli.io.frames.conversion import as_pandas
from treecli.io.options import Data, ReadOptions
from treecli.io.source import open_source
from treecli.io.table import Cells, ColumnRequest, SourceHints, Table

LEAST_PERIODS, MOST_AHEAD = 4, 2  # in the longest series, and in multiples of its length


@dataclass(frozen=True)
class SeriesTable:
    target: str
    panel: Panel
    wanted: Mask  # series by steps ahead: the periods to give
    labels: dict[str, Cells]  # the columns that name the series, with a row for each
    times: RowTimes


def read_series(data: Data, reading: ReadOptions, options: ForecastOptions, note: Note) -> SeriesTable:
    markers, frame = options.markers, as_pandas(data)
    if frame is not None and (levels := [name for name in frame.index.names if name and name not in frame.columns]):
        data = frame.reset_index(levels)  # where pandas' users keep their times
    with open_source(data, reading, SourceHints([options.target], training=True), note) as source:
        roles, time_names, series_names = _assign_roles(source.header, options)
        texts = {*series_names, *roles.categorical, *(time_names if len(time_names) > 1 else ())}
        names = [roles.target, *time_names, *series_names, *roles.candidates]
        request = ColumnRequest(names, texts=texts, markers=markers, optional=roles.candidates)
        table = source.read_for_training(request, None, options.jobs)
    if not table.rows:
        raise TreecliError(f"{table.source} has a header but no data rows.")
    table = without_odd_rows(table, note)
    roles = replace(roles, candidates=[name for name in roles.candidates if name in table.columns])
    kinds = KindFinder(table, markers, reading, note, time_names[0])
    reader = ColumnReader(table, roles, kinds, Encoder(markers, reading), options.case_sensitive)
    rows = _read_rows(reader, time_names, series_names, options, note)
    rows, step = summed(rows, options.every, note) if options.every else on_a_grid(rows)
    return _laid_out(_with_history(rows, series_names, note), step, reader, series_names, options.horizon, note)


def _assign_roles(header: Header, options: ForecastOptions) -> tuple[Roles, list[str], list[str]]:
    """The roles, in which the candidates are the possible drivers; and the columns of the time and of the series."""
    target = header.require_one(options.target, "target")
    times, series, ignored, categorical, numeric = (
        header.require_all(getattr(options, name), name)
        for name in ("time", "series", "ignore", "categorical", "numeric")
    )
    given = [target, *times, *series, *ignored]
    if twice := [name for name in dict.fromkeys(given) if given.count(name) > 1]:
        raise UsageError(f"{some(twice)} can be only one of the target, the time, the series and ignored.")
    if taken := [name for name in (*series, *times) if name in ("prediction", "lower", "upper")]:
        raise TreecliError(
            f"{header.source}: the forecast has a column {quoted(taken[0])} of its own. Rename this one."
        )
    others = [name for name in header.names if name not in {*given, *header.left_out} and not options.every]
    return Roles(target, others, {*categorical}, {*numeric}, ordered={*numeric}, never_dates={*numeric}), times, series


def _read_rows(
    reader: ColumnReader, time_names: list[str], series_names: list[str], options: ForecastOptions, note: Note
) -> SeriesRows:
    table, target = reader.table, reader.roles.target
    column, values = reader.numbers(target, "The values to forecast")
    check_numeric_target(table, target, values)
    check_no_sentinels(table, column, values, options.markers)
    times = read_row_times(reader, time_names)
    if (untimed := np.isnan(times.values)).all():
        raise TreecliError(f"{table.source} has no rows with a value for the time, {some(time_names)}.")
    if untimed.any():
        first = table.line(int(untimed.argmax()))
        note(f"{table.source}: left out {counted(int(untimed.sum()), 'row')} with no time, from {first}.")
    unknown = np.isnan(values) | untimed
    if options.every or unknown.all():
        note_rows_without_target(table, target, column, unknown if unknown.all() else np.isnan(values), note)
    kept = np.flatnonzero(~(unknown if options.every else untimed))
    series = _number_series(reader, series_names, note)[kept]
    moments = times.values[kept].astype(np.int64)
    return SeriesRows(
        series=series, times=moments, values=values[kept], places=kept, table=table, row_times=times
    ).in_order()


def _number_series(reader: ColumnReader, names: list[str], note: Note) -> Ints:
    """Each row's series, numbered in the order of their names. NA is a name like any other, and so is a blank."""
    encoder, numbers = Encoder(Markers(removed=["NA"], built_in=())), np.zeros(reader.table.rows, np.int64)
    for name in names:
        cells, decimal = _cells(reader.table, name), reader.kinds.decimal_of(name)
        column = categorical_column(name, cells, decimal, encoder, reader.case_sensitive, group_rare=False)
        note_spellings(column, reader.table, encoder.markers, note)
        own = np.nan_to_num(encoder.category_indices(cells, column) + 1).astype(np.int64)
        numbers = np.unique(numbers * (own.max() + 1) + own, return_inverse=True)[1]
    return numbers


def _cells(table: Table, name: str) -> Cells:
    cells = table.columns[name]
    assert isinstance(cells, Cells)
    return cells


def _with_history(rows: SeriesRows, names: list[str], note: Note) -> SeriesRows:
    """The rows from each series' first value on, with the series that have one numbered from 0."""
    heads = np.flatnonzero(np.r_[True, ~rows.follows])
    is_known = ~np.isnan(rows.values)
    so_far = is_known.cumsum()
    has_begun = so_far > (so_far - is_known)[heads].repeat(np.diff(heads, append=len(is_known)))
    if len(empty := rows.places[heads[~np.logical_or.reduceat(is_known, heads)]]):
        listed = [", ".join(_cells(rows.table, name).text_at(row) for name in names) for row in empty]
        note(f"There is no forecast for {some(listed)}: no value has been seen yet.")
    rows = rows.take(has_begun)
    return replace(rows, series=np.r_[0, (~rows.follows).cumsum()])


def _laid_out(
    rows: SeriesRows, step: Step, reader: ColumnReader, names: list[str], horizon: int | None, note: Note
) -> SeriesTable:
    heads, ticks = np.flatnonzero(np.r_[True, ~rows.follows]), step.ticks(rows.times)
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
    periods = int(
        wanted[np.isin(np.arange(len(heads)), rows.series[is_future]) | (last_ticks == last_ticks.max())].sum()
    )
    drivers = read_drivers(reader, rows.places[is_known], rows.places[is_future], periods, note)
    panel = Panel(
        values=in_slots(rows.values),
        starts=starts,
        first_ticks=ticks[heads],
        step=step,
        horizon=steps,
        drivers=[column for column, _ in drivers],
        driver_values=np.array([in_slots(values[rows.places]) for _, values in drivers]).reshape(-1, starts[-1]),
    )
    labels = {name: _cells(rows.table, name)[rows.places[heads]] for name in names}
    labels = {name: replace(cells, raw=cells.texts) for name, cells in labels.items()}
    return SeriesTable(reader.roles.target, panel, wanted, labels, rows.row_times)


def _check_reach(source: str, step: Step, known: int, longest: int, horizon: int) -> None:
    if known < LEAST_PERIODS:
        raise TreecliError(
            f"{source} has too few periods to forecast from: {known} in its longest series, where {LEAST_PERIODS} "
            "are needed."
        )
    if horizon < 1:
        raise UsageError(
            f"Give {spell('horizon')}: how many periods to forecast. Or end the table with rows that have no target."
        )
    if horizon > MOST_AHEAD * longest:
        raise TreecliError(
            f"{source} has a history of {step.counted(longest)}, which is too short to see {horizon:,} ahead. "
            f"Give a {spell('horizon')} of {MOST_AHEAD * longest:,} at most."
        )
