"""Some rows of a Parquet file in batches, with little memory however many columns it has.

pyarrow holds a dictionary and a page of each column that it is reading: up to 3 MB. So a large row group of many
columns is first copied to disk, a few columns at a time, in batches that can then be read side by side.
"""

from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa

from treecli.common.spill import writing_spill
from treecli.io.table import RowSpan

COLUMNS_AT_A_TIME = 40
_SMALL_GROUP = 60e6  # bytes


def batches(file: Any, columns: list[str], size: int, span: RowSpan) -> Iterator[tuple[int, Any]]:
    """Each with the number of its first row. Only the row groups that overlap the span are read."""
    end = 0
    for number in range(file.metadata.num_row_groups):
        group = file.metadata.row_group(number)
        if (end := end + group.num_rows) > span.rows.start and (first := end - group.num_rows) < span.rows.stop:
            is_wide = len(columns) > COLUMNS_AT_A_TIME and group.total_byte_size > _SMALL_GROUP
            yield from (_by_way_of_disk if is_wide else _at_once)(file, number, first, columns, size, span)


def _at_once(
    file: Any, group: int, first: int, columns: list[str], size: int, span: RowSpan
) -> Iterator[tuple[int, Any]]:
    for batch in file.iter_batches(size, [group], columns, use_threads=False):
        if (own := span.within(first, batch.num_rows)).start < own.stop:
            yield first + own.start, batch[own]
        if (first := first + batch.num_rows) >= span.rows.stop:
            return


def _by_way_of_disk(
    file: Any, group: int, first: int, columns: list[str], size: int, span: RowSpan
) -> Iterator[tuple[int, Any]]:
    places = defaultdict[int, list[tuple[int, int]]](list)  # by a batch's first row, where each of its parts is
    with writing_spill():
        spill = TemporaryFile()  # noqa: SIM115
    with spill:
        for at in range(0, len(columns), COLUMNS_AT_A_TIME):
            for row, batch in _at_once(file, group, first, columns[at : at + COLUMNS_AT_A_TIME], size, span):
                with pa.ipc.new_stream(packed := pa.BufferOutputStream(), batch.schema) as stream:
                    stream.write_batch(batch)
                with writing_spill():
                    places[row].append((spill.tell(), spill.write(packed.getvalue())))
                    spill.flush()
        for row, own in places.items():
            parts = []
            for start, length in own:
                spill.seek(start)
                parts.append(pa.ipc.open_stream(spill.read(length)).read_next_batch())
            names = [name for part in parts for name in part.schema.names]
            yield row, pa.RecordBatch.from_arrays([column for part in parts for column in part.columns], names)
