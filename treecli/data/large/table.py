"""A table whose rows are numbered from 0 across its files, so that any run of them can be read on any machine."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.input_files import files_of
from treecli.common.messages import NoRows, Note, TreecliError
from treecli.data.checks.odd_rows import repeat_the_header
from treecli.data.row_hashes import row_hashes
from treecli.io.options import Data, ReadOptions
from treecli.io.source import open_source
from treecli.io.table import ColumnRequest, RowSpan, Source, SourceHints, Table

MAX_ROWS = 2**31 - 1
_NUMBER = "\0"  # the name of a column of row numbers, which no file can have

LeaveOut = Callable[[Table, Mask, str], None]  # is told of some rows, and of what they are left out with


def unheeded(*_: object) -> None:
    """For notes that another pass gives."""


class Purpose(IntEnum):
    """Part of the seed of some `draws`, so that those for one purpose say nothing of those for another."""

    SAMPLE = 0
    HOLD_OUT = 1
    CHOOSE = 2
    GROUP = 3
    FOREST = 4


@dataclass(frozen=True)
class LargeTable:
    data: Data
    reading: ReadOptions
    hints: SourceHints
    counts: Sequence[int] = ()  # the rows of each file, once they are known

    @property
    def rows(self) -> int:
        return sum(self.counts)

    @property
    def files(self) -> range:
        """A DataFrame is one."""
        return range(len(list(files_of(self.data))) or 1)

    @property
    def paths(self) -> list[str]:
        """As another process would open them. None if it is a DataFrame or a pipe."""
        paths = list(files_of(self.data))
        return list(map(os.path.abspath, paths)) if all(type(one) is str for one in paths) else []

    def open(self, note: Note) -> AbstractContextManager[Source]:
        return open_source(self.data, self.reading, self.hints, note)

    def block_sizes(self, source: Source, file: int) -> Iterator[int]:
        """The rows in each block of one file. No cell is parsed."""
        with suppress(NoRows):
            yield from (one.rows for one in source.blocks(ColumnRequest([], span=RowSpan(file, range(1 << 62)))))

    def blocks(
        self,
        source: Source,
        request: ColumnRequest,
        rows: range,
        advance: Callable[[int], None],
        leave_out: LeaveOut = unheeded,
    ) -> Iterator[Table]:
        """These rows, less any that repeat the header, with their numbers for `numbers_of`."""
        for file, (count, end) in enumerate(zip(self.counts, accumulate(self.counts), strict=True)):
            own = range(count)[RowSpan(file, rows).within(end - count, count)]
            first = end - count + own.start
            for table in source.blocks(replace(request, span=RowSpan(file, own))) if own else ():
                repeats, numbers = repeat_the_header(table), np.arange(first, first + table.rows, dtype=np.float64)
                table, first = replace(table, columns=table.columns | {_NUMBER: numbers}), first + table.rows
                leave_out(table, repeats, "the header's text again")
                advance(table.rows)
                if not repeats.all():
                    yield table.take(~repeats)
            if own and first != end - count + own.stop:
                raise TreecliError(f"{source.header.source} changed while it was being read.")


def numbers_of(table: Table) -> Ints:
    numbers = table.columns[_NUMBER]
    assert isinstance(numbers, np.ndarray)
    return numbers.astype(np.int64)


def draws(keys: Ints | Floats, *seed: int) -> Floats:
    """For each key, a number from 0 up to 1 that looks random and follows from the key and the seed alone."""
    start = np.full(len(keys), np.random.SeedSequence(seed).generate_state(1, np.uint64)[0], np.uint64)
    # Twice, since the bits of whole numbers as floats differ too little for one round to mix them.
    hashes = row_hashes(np.broadcast_to(keys.astype(np.float64), (2, len(keys))), start)
    shares: Floats = (hashes >> np.uint64(11)).astype(np.int64) / 2.0**53
    return shares
