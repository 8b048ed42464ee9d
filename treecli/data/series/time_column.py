"""Reading a forecast's times from one column, and writing later times in the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import partial

import numpy as np

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.messages import TreecliError, exact_number, quoted, spell
from treecli.data.grouping import read_order
from treecli.data.infer.features import ColumnReader
from treecli.data.infer.kinds import Parsed
from treecli.data.schema import Column
from treecli.data.series.steps import DAY, cast, days_into_month
from treecli.io.cells.dates import DAY_FIRST, MONTH_FIRST
from treecli.io.table import Cells, Results

YEARS = range(1000, 2300)  # whole numbers that are taken for years
_MOST_MONTHS = 12 * 300


@dataclass(frozen=True)
class RowTimes:
    """Each row's time: a whole number, or a date in microseconds by the local clock. NaN where it has none."""

    names: list[str]  # of the columns that they came from
    values: Floats
    are_dates: bool
    write: Callable[[Ints, bool], list[Results]]  # other times in those columns, with or without the time of day
    date_column: str | None = None  # the one that is written as ISO dates
    steady: Floats | None = None  # dates with time zones, by a clock that has no summer time

    def text(self, time: int) -> str:
        columns = self.write(np.array([time]), time % DAY > 0)
        return ",".join(one.text_at(0) if isinstance(one, Cells) else str(one[0]) for one in columns)


def read_time_column(reader: ColumnReader, name: str) -> RowTimes:
    table = reader.table
    is_numeric = name in reader.roles.numeric
    column, values = _as_months(reader, name) or read_order(table, name, reader.kinds, reader.encoder, is_numeric)
    if column.kind == "time":
        raise TreecliError(
            f"{table.source}: {quoted(name)} holds times of day. Give the column of dates too, "
            f"as in {spell('time', f'date,{name}')}."
        )
    if column.kind == "numeric":
        if not is_numeric and (decimal_years := _as_decimal_years(name, values)):
            return decimal_years
        if (bad := ~np.isnan(values) & ((values != np.floor(values)) | (np.abs(values) > 1e15))).any():
            row = int(bad.argmax())
            raise TreecliError(
                f"{table.place(name, row)}: {exact_number(values[row])} is no date or whole number of up to 15 digits. "
                f"Give other columns, as in {spell('time', 'year,month')}, or {spell('date_format')}."
            )
        return RowTimes([name], values, False, lambda times, _: [times])
    cells, offsets = table.columns[name], reader.encoder.source(table, name, column, values).offsets
    forms = "".join(cells.forms.names) if isinstance(cells, Cells) else ""
    mark = "T" if "9T9" in forms else " "
    if not isinstance(offsets, np.ndarray) or np.isnan(values).all():
        return RowTimes([name], values, True, partial(_iso_dates, mark=mark, zone="Z" * ("9Z" in forms)), name)
    last = float(offsets[np.nanargmax(values)])
    zone = datetime.fromtimestamp(0, UTC).astimezone(timezone(timedelta(seconds=last))).isoformat()[19:]
    return RowTimes(
        [name], values + offsets * 1e6, True, partial(_iso_dates, mark=mark, zone=zone), name, values + last * 1e6
    )


def _as_months(reader: ColumnReader, name: str) -> Parsed | None:
    """1/2/2024 and Feb-24 can each be read in two ways, but as a run of months over years only one makes sense."""
    cells = reader.table.columns[name]
    if not isinstance(cells, Cells) or reader.encoder.overrides.date_format:
        return None
    is_filled = ~cells.missing_among_numbers(reader.encoder.markers)
    for style in (DAY_FIRST, MONTH_FIRST, "%b-%y", "%b %y") if 1 < is_filled.sum() < _MOST_MONTHS else ():
        if np.isnan(dates := cells.dates(style)[is_filled]).any():
            continue
        months = cast(dates.astype(np.int64), "us", "M")
        is_one_day = not np.ptp(days_into_month(dates.astype(np.int64)))
        if is_one_day and np.ptp(months // 12) and np.median(np.abs(np.diff(months))) < 12:
            column = Column(name, "date", date_style=style)
            return column, reader.encoder.encode(reader.table, name, column)
    return None


def _as_decimal_years(name: str, years: Floats) -> RowTimes | None:
    """Months or quarters as R writes them: 2024.25 is April."""
    known = years[~np.isnan(years)]
    if not ((known >= YEARS.start) & (known < YEARS.stop)).all() or not (known % 1).any():
        return None
    months = np.round(12 * (years - 1970))
    digits = next((digits for digits in range(1, 12) if (known.round(digits) == known).all()), 12)
    if np.nanmax(np.abs(years - 1970 - months / 12)) > min(0.51 * 10.0**-digits + 1e-9, 0.005):
        return None
    starts = np.where(np.isnan(years), np.nan, cast(np.nan_to_num(months).astype(np.int64), "M", "us"))
    return RowTimes([name], starts, True, lambda times, _: [(1970 + cast(times, "us", "M") / 12).round(max(digits, 2))])


def _iso_dates(times: Ints, has_clock: bool, mark: str, zone: str) -> list[Results]:
    def texts(distinct: Ints) -> list[str]:
        if not has_clock:
            return list(np.datetime_as_string((distinct // DAY).astype("datetime64[D]")).tolist())
        moments = np.datetime_as_string(distinct.astype("datetime64[us]"), "us" if (distinct % 10**6).any() else "s")
        return [text.replace("T", mark) + zone for text in moments.tolist()]

    return [as_cells(times, texts)]


def as_cells(values: Array, texts: Callable[[Array], list[str]]) -> Cells:
    """A column of text, for which each distinct value is spelled once."""
    distinct, codes = np.unique(values, return_inverse=True)
    return Cells(texts(distinct), codes)
