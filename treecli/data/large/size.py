"""Telling whether a table fits in memory, at little cost to one that plainly does."""

from collections.abc import Callable

from treecli.common.input_files import files_of
from treecli.data.large.table import LargeTable, unheeded
from treecli.io.column_names import Header
from treecli.io.source import file_size, most_text_bytes

_BYTES_A_CELL = 24  # at a fit's peak
_PLAIN_CELL, _TEXT_COPIES = 12, 6  # a cell's bytes in a file beyond so many are text, which is held so many times
_SHORTEST_ROW, _SHORTEST_CELL = 8, 2  # bytes of CSV
_LEAST_ROWS = 1000  # so few always fit, since a sample would hold them all


def bytes_on_disk(table: LargeTable) -> int:
    return sum(map(file_size, files_of(table.data)))


def fits(table: LargeTable, room: float, bytes_a_row: float, count_columns: Callable[[Header], int]) -> bool:
    """Whether a fit that needs so many bytes for each row, besides its cells, has room. It counts no further."""
    if shape := getattr(table.data, "shape", None):
        most = shape[0] * (bytes_a_row + _BYTES_A_CELL * shape[1])
    else:
        as_text = sum(most_text_bytes(path, table.reading) for path in files_of(table.data))
        most = as_text * (_BYTES_A_CELL / _SHORTEST_CELL + bytes_a_row / _SHORTEST_ROW)
    if most <= room:
        return True
    with table.open(unheeded) as source:
        rows, columns, width = 0, count_columns(source.header), len(source.header.names)
        a_row = bytes_a_row + _BYTES_A_CELL * columns
        for count in (count for file in table.files for count in table.block_sizes(source, file)):
            if (rows := rows + count) > _LEAST_ROWS and rows * a_row > room:
                return False
    text = _TEXT_COPIES * max(bytes_on_disk(table) - _PLAIN_CELL * rows * width, 0) * columns / width
    return rows <= _LEAST_ROWS or rows * a_row + text <= room
