"""A DataFrame as a source of rows. A sheet and a Parquet file come this way too."""

import math
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from copy import copy
from dataclasses import replace
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from numbers import Number
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints, Label
from treecli.common.messages import NoRows, Note, TreecliError, exact_number, quoted
from treecli.io.cells.dates import EARLIEST, LATEST, iso_text, parse_date
from treecli.io.cells.times import DAY
from treecli.io.column_names import Header
from treecli.io.options import MAX_CLASSES
from treecli.io.structure.row_profile import COLUMNS_LOOKED_AT
from treecli.io.structure.totals import MOST_AT_THE_END, lines_of_totals
from treecli.io.table import Cells, ColumnRequest, Table, Timestamps, Values

CELLS_AT_A_TIME = 1 << 19
_LONG_COLUMN = 20_000  # rows


def rows_at_a_time(request: ColumnRequest) -> int:
    return max(CELLS_AT_A_TIME // max(len(request.columns), 8), 1024)


class Frame:
    from_file = False

    def __init__(self, frame: pd.DataFrame, header: Header | None = None, lines: Ints | None = None) -> None:
        self._frame, self._lines = frame, np.arange(1, len(frame) + 1) if lines is None else lines
        self.header = header or Header("the DataFrame", list(map(str, frame.columns.tolist())))

    def without_totals(self, note: Note) -> Self:
        rows = range(len(self._frame))
        picked = self._frame.iloc[sorted({*rows[:1], *rows[-MOST_AT_THE_END:]}), :COLUMNS_LOOKED_AT]
        if not any(dtype.kind in "OU" for dtype in picked.dtypes.tolist()):
            return self
        columns = [_figures_and_labels(column) for _, column in picked.items()]
        lines = np.union1d(self._lines[:1], self._lines[-MOST_AT_THE_END:]).tolist()
        ends = dict(zip(lines, zip(*columns, strict=True), strict=True))

        def read(names: list[str]) -> list[Table]:
            return [self._table(ColumnRequest(names), set())]

        if not (totals := lines_of_totals(ends, self.header.names, read, f"{self.header.source}, row ", note)):
            return self
        rest, kept = copy(self), ~np.isin(self._lines, totals)
        rest._frame, rest._lines = self._frame[kept].infer_objects(), self._lines[kept]
        return rest

    def read_for_training(self, request: ColumnRequest, target: str | None, jobs: int | None) -> Table:
        if not len(self._frame):
            raise NoRows(f"{self.header.source} has no rows.")
        texts = {*request.texts, *self._long_codes()}
        if target is not None and (values := self._column(target)).dtype.kind != "m":
            if values.dtype.kind not in "iuf" or values.nunique() <= MAX_CLASSES:
                texts.add(target)
            elif target not in request.texts:
                texts.discard(target)
        return self._table(request, texts)

    def for_training(self, request: ColumnRequest, target: str | None) -> ColumnRequest:
        found = self._rows(slice(_LONG_COLUMN)).read_for_training(request, target, 1).columns
        numbers = {name: "." for name, column in found.items() if isinstance(column, np.ndarray)}
        return replace(request, numbers=numbers)

    def blocks(self, request: ColumnRequest) -> Iterator[Table]:
        """A number where a date is wanted is read as its digits, such as 20240131."""
        others = [name for name in request.columns if name not in request.numbers]
        texts = {*request.texts, *(name for name in others if not _has_dates(self._column(name)))}
        if not request.span:
            yield self._table(request, texts)
            return
        rows, size = range(len(self._frame))[request.span.within(0, len(self._frame))], rows_at_a_time(request)
        for first in rows[::size]:
            yield self._rows(slice(first, min(first + size, rows.stop)))._table(request, texts)

    def _rows(self, rows: slice) -> Self:
        part = copy(self)
        part._frame, part._lines = self._frame.iloc[rows], self._lines[rows]
        return part

    def _column(self, name: str) -> "pd.Series[Any]":
        return self._frame.iloc[:, self.header.positions[name]]

    def _long_codes(self) -> Iterator[str]:
        """Columns of whole numbers that a float cannot hold. As text they keep every digit."""
        wholes = [at for at, dtype in enumerate(self._frame.dtypes.tolist()) if dtype.kind in "iu"]
        values = self._frame.iloc[:, _as_slice(wholes)].to_numpy(np.float64, na_value=0)
        are_long = (values.max(axis=0) >= 2**53) | (values.min(axis=0) <= -(2**53))
        return (self.header.names[wholes[at]] for at in np.flatnonzero(are_long))

    def _table(self, request: ColumnRequest, texts: set[str]) -> Table:
        positions, dtypes = self.header.positions, self._frame.dtypes.tolist()
        numbers = [name for name in request.columns if name not in texts and dtypes[positions[name]].kind in "iuf"]
        read: dict[str, Values] = dict(zip(numbers, self._numbers([positions[name] for name in numbers]), strict=True))
        for name in [name for name in request.columns if name not in read]:
            with suppress(TreecliError) if name in request.optional else nullcontext():
                read[name] = self._other(name, name in texts)
        columns = {name: read[name] for name in request.columns if name in read}
        durations = [name for name in columns if dtypes[positions[name]].kind == "m"]
        return Table(self.header.source, columns, self._lines, durations=durations)

    def _numbers(self, positions: list[int]) -> Iterable[Floats]:
        """All at once, or a wide table would cost more than its forest. But long columns apart would be copied so."""
        together = _as_slice(positions)
        if isinstance(together, slice) or len(self._frame) < _LONG_COLUMN:
            return _as_floats(self._frame.iloc[:, together]).T
        return [_as_floats(self._frame.iloc[:, at]) for at in positions]

    def _other(self, name: str, as_text: bool) -> Values:
        column, place = self._column(name), f"{self.header.source}'s column {quoted(name)}"
        if _has_dates(column) and not as_text:
            return _moments(column, place)
        if column.dtype.kind == "m" and not as_text:
            return np.asarray(pd.TimedeltaIndex(column.to_numpy()).total_seconds(), np.float64)
        try:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError):
            raise TreecliError(f"{place} holds lists or the like; ignore it.") from None
        try:
            values = distinct.tolist()
            labels = list(map(as_label, values))
        except (OverflowError, ValueError, NotImplementedError):  # Python has no year 10000, which a zone can bring
            moments = _moments(pd.Series(distinct), place).microseconds
            values = labels = ["" if math.isnan(one) else iso_text(one) for one in moments]
        return Cells(
            list(map(_label_text, labels)),
            codes,
            originals=None if self.from_file else labels,
            declared_categorical=isinstance(column.dtype, pd.CategoricalDtype),
            typed=np.fromiter(map(_typed_number, values), np.float64, len(values)),
            from_file=self.from_file,
        )


class FileFrame(Frame):
    """A file's typed cells, which give the model that its CSV would."""

    from_file = True

    def __init__(self, frame: pd.DataFrame, header: Header, lines: Ints, date_format: str | None) -> None:
        super().__init__(frame, header, lines)
        self._date_format = date_format

    def read_for_training(self, request: ColumnRequest, target: str | None, jobs: int | None) -> Table:
        texts = [*request.texts, *filter(self._are_digit_dates, request.columns if self._date_format else ())]
        table = super().read_for_training(
            ColumnRequest(request.columns, texts=texts, optional=request.optional), target, jobs
        )
        return table.take(self._frame.notna().any(axis=1).to_numpy())

    def _are_digit_dates(self, name: str) -> bool:
        column = self._column(name)
        firsts = column.dropna()[:1].tolist() if column.dtype.kind in "iuf" else []
        return any(not math.isnan(parse_date(cell_text(first), str(self._date_format))) for first in firsts)


def _figures_and_labels(column: "pd.Series[Any]") -> list[str]:
    """Other cells, such as dates and lists, come as empty."""
    cells = [None] * len(column) if column.dtype.kind == "M" else column.tolist()
    return [cell_text(cell) if isinstance(cell, str | Number) else "" for cell in cells]


def _has_dates(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)


def _moments(column: "pd.Series[Any]", place: str) -> Timestamps:
    """A period stands for its start."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type is date:
        column = column.astype("timestamp[us][pyarrow]")
    moments = column.to_numpy("datetime64[us]", na_value=np.datetime64("NaT", "us"))
    microseconds = np.where(np.isnat(moments), np.nan, moments.view(np.int64))
    if ((microseconds < EARLIEST - DAY) | (microseconds > LATEST + DAY)).any():
        raise TreecliError(f"{place} has dates outside the years 1 to 9999.")
    microseconds = microseconds.clip(EARLIEST, LATEST)  # a time zone can push 9999-12-31 over the end
    return Timestamps(microseconds, None if column.dt.tz is None else _offsets(moments, column.dt.tz))


def _as_floats(part: "pd.DataFrame | pd.Series[Any]") -> Floats:
    """The kernel needs aligned numbers, which a frame that came over a network may not hold."""
    return np.require(part.to_numpy(np.float64, na_value=np.nan), requirements="A")


def _offsets(moments: NDArray[np.datetime64], zone: tzinfo) -> Floats:
    """Each moment's offset from UTC in seconds. Outside the years that pandas can convert, the nearest is kept."""
    utc = pd.DatetimeIndex(moments.clip(np.datetime64("1700"), np.datetime64("2260")))
    return np.asarray((utc.tz_localize("UTC").tz_convert(zone).tz_localize(None) - utc).total_seconds(), np.float64)


def _as_slice(positions: list[int]) -> slice | list[int]:
    """pandas copies for a list, but not for a slice."""
    if positions and positions == list(range(positions[0], positions[-1] + 1)):
        return slice(positions[0], positions[-1] + 1)
    return positions


def cell_text(value: object) -> str:
    return _label_text(as_label(value))


def _label_text(label: Label) -> str:
    return exact_number(label) if isinstance(label, float) else str(label)


def as_label(value: Any) -> Label:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return value if type(value) in (bool, int, float, str) else str(value)


def _typed_number(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return float(value) if isinstance(value, float | np.floating | Decimal) else math.nan
