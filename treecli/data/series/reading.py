"""From a source to the Panel to forecast."""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note, TreecliError, UsageError, counted, quoted, some
from treecli.data.checks.odd_rows import without_odd_rows
from treecli.data.checks.sentinels import check_no_sentinels
from treecli.data.checks.spellings import note_spellings
from treecli.data.encode import Encoder
from treecli.data.infer.features import ColumnReader
from treecli.data.infer.kinds import KindFinder
from treecli.data.infer.vocabulary import categorical_column
from treecli.data.roles import Roles
from treecli.data.series.options import ForecastOptions
from treecli.data.series.rows import SeriesRows, on_a_grid
from treecli.data.series.series_table import SeriesTable, lay_out
from treecli.data.series.sums import summed
from treecli.data.series.time_parts import read_row_times
from treecli.data.target import check_numeric_target, note_rows_without_target
from treecli.io.cells.markers import Markers
from treecli.io.column_names import Header
from treecli.io.frames.conversion import as_pandas
from treecli.io.options import Data, ReadOptions
from treecli.io.source import open_source
from treecli.io.table import Cells, ColumnRequest, SourceHints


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
    table = without_odd_rows(table, table.columns, note)
    roles = replace(roles, candidates=[name for name in roles.candidates if name in table.columns])
    kinds = KindFinder(table, markers, reading, note, time_names[0])
    reader = ColumnReader(table, roles, kinds, Encoder(markers, reading), options.case_sensitive)
    labels = {name: cells for name in series_names if isinstance(cells := table.columns[name], Cells)}
    rows = _read_rows(reader, time_names, labels, options, note)
    rows, step = summed(rows, options.every, note) if options.every else on_a_grid(rows)
    return lay_out(rows, step, reader, labels, options.horizon, note)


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
    reader: ColumnReader, time_names: list[str], labels: dict[str, Cells], options: ForecastOptions, note: Note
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
    series = _number_series(reader, labels, note)[kept]
    moments = times.values[kept].astype(np.int64)
    return SeriesRows(
        series=series, times=moments, values=values[kept], places=kept, table=table, row_times=times
    ).in_order()


def _number_series(reader: ColumnReader, labels: dict[str, Cells], note: Note) -> Ints:
    """Each row's series, numbered in the order of their names. NA is a name like any other, and so is a blank."""
    encoder, numbers = Encoder(Markers(removed=["NA"], built_in=())), np.zeros(reader.table.rows, np.int64)
    for name, cells in labels.items():
        decimal = reader.kinds.decimal_of(name)
        column = categorical_column(name, cells, decimal, encoder, reader.case_sensitive, group_rare=False)
        note_spellings(column, reader.table, encoder.markers, note)
        own = np.nan_to_num(encoder.category_indices(cells, column) + 1).astype(np.int64)
        numbers = np.unique(numbers * (own.max() + 1) + own, return_inverse=True)[1]
    return numbers
