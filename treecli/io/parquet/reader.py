"""A Parquet file as a source of rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from treecli.common.messages import NoRows, Note, TreecliError, quoted
from treecli.io.column_names import Header
from treecli.io.frames.reader import FileFrame, rows_at_a_time
from treecli.io.parquet.batches import COLUMNS_AT_A_TIME, batches
from treecli.io.parquet.column_types import as_in_csv, as_pandas_had_it, durations, is_known_zone, why_no_feature
from treecli.io.table import ColumnRequest, SourceHints, Table
from treecli.io.table_file import TableFile


class ParquetFile:
    def __init__(self, file: TableFile, stream: IO[bytes], needed: SourceHints, note: Note) -> None:
        self._file, self._as_shown, self._note = file, needed.as_shown, cache(note)
        with self._explained():
            # Spark's timestamps would otherwise be nanoseconds, in which the year 9999 wraps round.
            self._parquet = pq.ParquetFile(
                stream, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=1 << 16
            )
            schema = self._parquet.schema_arrow
            reasons = {field.name.strip(): reason for field in schema if (reason := why_no_feature(field))}
            self._fields = {field.name: field for field in schema}
            # pyarrow gives an interval as 12 bytes, and only the file's own schema tells what they are.
            self._intervals = {one.path for one in self._parquet.schema if one.converted_type == "INTERVAL"}
        self.header = Header(file.name, schema.names, left_out=reasons)
        if not self._parquet.metadata.num_rows:
            raise NoRows(f"{file.name} has a header but no data rows.")

    def read_for_training(self, request: ColumnRequest, target: str | None, jobs: int | None) -> Table:
        with self._explained():
            frame = self._frame(self._parquet.read(self._stored(request), use_threads=jobs != 1), request, 1)
            return frame.without_totals(self._note).read_for_training(request, target, jobs)

    def for_training(self, request: ColumnRequest, target: str | None) -> ColumnRequest:
        names, numbers = list(request.columns), dict[str, str]()
        with self._explained():
            for at in range(0, len(names), COLUMNS_AT_A_TIME):
                part = replace(request, columns=names[at : at + COLUMNS_AT_A_TIME])
                numbers |= (
                    next(self._frames(part)).for_training(part, target if target in part.columns else None).numbers
                )
        return replace(request, numbers=numbers)

    def blocks(self, request: ColumnRequest) -> Iterator[Table]:
        with self._explained():
            for frame in self._frames(request):
                yield from frame.blocks(replace(request, span=None))
        pa.default_memory_pool().release_unused()  # or each thread would keep some pages of every column

    def _frames(self, request: ColumnRequest) -> Iterator[FileFrame]:
        columns, size = self._stored(request), rows_at_a_time(request)
        if request.span:
            yield from (
                self._frame(batch, request, row + 1)
                for row, batch in batches(self._parquet, columns, size, request.span)
            )
            return
        first = 1
        for batch in self._parquet.iter_batches(size, columns=columns, use_threads=False):
            yield self._frame(batch, request, first)
            first += batch.num_rows

    def _stored(self, request: ColumnRequest) -> list[str]:
        return [self.header.cells[self.header.positions[name]] for name in request.columns]

    def _frame(self, rows: Any, request: ColumnRequest, first: int) -> FileFrame:
        columns = {
            name: self._column(rows[stored], stored)
            for name, stored in zip(request.columns, self._stored(request), strict=True)
        }
        frame = pd.DataFrame(columns, index=pd.RangeIndex(rows.num_rows), copy=False)
        lines = np.arange(first, first + rows.num_rows)
        return FileFrame(frame, Header(self._file.name, list(columns)), lines, self._file.options.date_format)

    def _column(self, column: Any, name: str) -> Any:
        if self._as_shown and name in self._intervals:
            column = durations(column)
        elif self._as_shown and (own := as_pandas_had_it(column, self._fields[name])) is not None:
            return own
        elif (zone := getattr(column.type, "tz", None)) and not is_known_zone(zone):
            self._note(f"{self._file.name}: the time zone {quoted(zone)} is unknown, so {quoted(name)} is read in UTC.")
            column = column.cast(pa.timestamp(column.type.unit, "UTC"))
        return pd.arrays.ArrowExtensionArray(as_in_csv(column))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
            if isinstance(error, MemoryError):
                raise
            raise TreecliError(f"{self._file.name} is a damaged or incomplete Parquet file: {error}") from None
