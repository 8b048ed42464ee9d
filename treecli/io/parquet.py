"""A Parquet file as a source of rows."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from treecli.errors import TreecliError
from treecli.io.frame import FileFrame
from treecli.io.names import Header
from treecli.io.table import Request, Table
from treecli.io.table_file import TableFile

CELLS_AT_A_TIME = 1 << 19


class ParquetFile:
    def __init__(self, file: TableFile, stream: IO[bytes]) -> None:
        self._file = file
        with self._explained():
            # Spark's timestamps would otherwise be nanoseconds, in which the year 9999 wraps round.
            self._parquet = pq.ParquetFile(
                stream, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=1 << 16
            )
            schema = self._parquet.schema_arrow
            reasons = {field.name.strip(): reason for field in schema if (reason := _why_no_feature(field))}
        self.header = Header(file.name, schema.names, left_out=reasons)
        if not self._parquet.metadata.num_rows:
            raise TreecliError(f"{file.name} has a header but no data rows.")

    def read_for_training(self, request: Request, target: str, jobs: int | None) -> Table:
        with self._explained():
            frame = self._frame(self._parquet.read(self._stored(request), use_threads=jobs != 1), request, 1)
            return frame.read_for_training(request, target, jobs)

    def blocks(self, request: Request) -> Iterator[Table]:
        first, size = 1, max(CELLS_AT_A_TIME // max(len(request.columns), 8), 1024)
        with self._explained():
            for batch in self._parquet.iter_batches(size, columns=self._stored(request), use_threads=False):
                yield from self._frame(batch, request, first).blocks(request)
                first += batch.num_rows

    def _stored(self, request: Request) -> list[str]:
        return [self.header.cells[self.header.positions[name]] for name in request.columns]

    def _frame(self, rows: Any, request: Request, first: int) -> FileFrame:
        columns = {
            name: pd.arrays.ArrowExtensionArray(_as_in_csv(rows[stored]))
            for name, stored in zip(request.columns, self._stored(request), strict=True)
        }
        frame = pd.DataFrame(columns, index=pd.RangeIndex(rows.num_rows), copy=False)
        lines = np.arange(first, first + rows.num_rows)
        return FileFrame(frame, Header(self._file.name, list(columns)), lines, self._file.options.date_format)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
            if isinstance(error, MemoryError):
                raise
            raise TreecliError(f"{self._file.name} is a damaged or incomplete Parquet file: {error}") from None


def _why_no_feature(field: Any) -> str | None:
    if field.name.startswith("__index_level_"):
        return "it is a saved row index"
    return "it is nested" if pa.types.is_nested(getattr(field.type, "storage_type", field.type)) else None


def _as_in_csv(column: Any) -> Any:
    """In the type that gives the values that the column's text would."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _as_in_csv(column.cast(kind.value_type))
    if pa.types.is_float16(kind):
        return column.cast(pa.float64())
    if pa.types.is_decimal(kind) and not kind.scale:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
        return column.cast(pa.string())
    if pa.types.is_decimal(kind) or pa.types.is_float32(kind):  # by way of text, so that 0.1 stays 0.1
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_primitive(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column
    with suppress(pa.ArrowException):  # older writers store text as bytes
        if not isinstance(kind, pa.BaseExtensionType) and not pa.types.is_nested(kind):
            return column.cast(pa.large_string())
    return pa.array(map(_text, column.to_pylist()), pa.large_string())


def _text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_text)
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)
