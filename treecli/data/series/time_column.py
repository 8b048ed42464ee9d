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
from treecli.data.series.steps import DAY, Step
from treecli.io.table import Cells, Results

YEARS = range(1000, 2300)  # whole numbers that are taken for years


@dataclass(frozen=True)
class RowTimes:
    """Each row's time: a whole number, or a date in microseconds by the local clock. NaN where it has none."""

    names: list[str]  # of the columns that they came from
    values: Floats
    are_dates: bool
    write: Callable[[Ints, Step], list[Results]]  # other times, in those columns
    date_column: str | None = None  # the one that is written as ISO dates
    steady: Floats | None = None  # dates with time zones, by a clock that has no summer time

    def text(self, time: int, step: Step) -> str:
        columns = self.write(np.array([time]), step)
        return ",".join(one.text_at(0) if isinstance(one, Cells) else str(one[0]) for one in columns)


def read_time_column(reader: ColumnReader, name: str) -> RowTimes:
    table = reader.table
    column, values = read_order(table, name, reader.kinds, reader.encoder, name in reader.roles.numeric)
    if column.kind == "time":
        raise TreecliError(
            f"{table.source}: {quoted(name)} holds times of day. Give the column of dates too, "
            f"as in {spell('time', f'date,{name}')}."
        )
    if column.kind == "numeric":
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


def _iso_dates(times: Ints, step: Step, mark: str, zone: str) -> list[Results]:
    def texts(distinct: Ints) -> list[str]:
        if not step.is_within_a_day:
            return list(np.datetime_as_string((distinct // DAY).astype("datetime64[D]")).tolist())
        moments = np.datetime_as_string(distinct.astype("datetime64[us]"), "us" if (distinct % 10**6).any() else "s")
        return [text.replace("T", mark) + zone for text in moments.tolist()]

    return [as_cells(times, texts)]


def as_cells(values: Array, texts: Callable[[Array], list[str]]) -> Cells:
    """A column of text, for which each distinct value is spelled once."""
    distinct, codes = np.unique(values, return_inverse=True)
    return Cells(texts(distinct), codes)
