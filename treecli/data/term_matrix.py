"""Which rows have which terms, held sparse: a row takes room only for the terms that it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints, distinct
from treecli.kernel.common.dtypes import HAS_TERM
from treecli.kernel.common.terms import write_bitmap


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """Compressed sparse rows. Each (row, term) that it holds is an entry."""

    starts: NDArray[np.int64]  # row r has the entries from starts[r] up to starts[r + 1]
    indices: NDArray[np.int32]  # each entry's term, ascending within a row
    sources: Ints  # each term's text column, ascending

    @staticmethod
    def of(row_count: int, rows: Ints, terms: Ints, sources: Ints) -> "TermMatrix":
        """From entries in any order, which may repeat."""
        if not len(sources):
            return NO_TERMS
        entries = distinct(rows.astype(np.int64) << 32 | terms)
        return TermMatrix(entries.searchsorted(np.arange(row_count + 1) << 32), entries.astype(np.int32), sources)

    @staticmethod
    def joined(parts: Sequence["TermMatrix"]) -> "TermMatrix":
        """The parts' rows one after another."""
        if len(parts) == 1 or not parts[0].count:
            return parts[0]
        starts = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        return TermMatrix(starts, np.concatenate([part.indices for part in parts]), parts[0].sources)

    @property
    def count(self) -> int:
        return len(self.sources)

    @property
    def lengths(self) -> Ints:
        """How many terms each row has."""
        return np.diff(self.starts)

    @property
    def entry_rows(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), self.lengths)

    @cached_property
    def bitmap(self) -> NDArray[np.uint64]:
        """An index of a bit for each term and row, by which a question is answered with no search."""
        bitmap = np.zeros((self.count, len(self.starts) // 64 + 1), np.uint64)
        write_bitmap(self.starts, self.indices, bitmap)
        return bitmap

    def values(self, terms: Ints, rows: slice = slice(None)) -> Floats:
        """These terms by rows, as the numbers that a tree's thresholds compare."""
        start, stop, _ = rows.indices(len(self.starts) - 1)
        words = self.bitmap[terms, start // 64 : stop // 64 + 1].astype("<u8", order="C")
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        return np.where(bits[:, start % 64 :][:, : stop - start], HAS_TERM, 0.0)

    def take(self, rows: Ints | slice) -> "TermMatrix":
        if not self.count:
            return self
        firsts, lengths = self.starts[:-1][rows], self.lengths[rows]
        starts = np.append(0, lengths.cumsum())
        entries = np.repeat(firsts - starts[:-1], lengths)
        entries += np.arange(len(entries))
        return TermMatrix(starts, self.indices[entries], self.sources)

    def keeping(self, terms: Ints, sources: Ints) -> "TermMatrix":
        """Only these ascending terms, whose columns are now `sources`."""
        if not len(terms):
            return NO_TERMS
        numbers = np.full(self.count, -1, np.int32)
        numbers[terms] = np.arange(len(terms))
        is_kept = (indices := numbers[self.indices]) >= 0
        return TermMatrix(np.append(0, is_kept.cumsum())[self.starts], indices[is_kept], sources)

    def with_added(self, terms: Ints) -> "TermMatrix":
        """As if every row had these terms too."""
        count = len(self.starts) - 1
        rows: Ints = np.append(self.entry_rows, np.repeat(np.arange(count), len(terms)))
        return TermMatrix.of(count, rows, np.append(self.indices, np.tile(terms, count)), self.sources)

    def shuffled(self, source: int, order: Ints) -> "TermMatrix":
        """With one column's terms taken from the rows in this order."""
        if source not in self.sources:
            return self
        rows = np.where(self.sources[self.indices] == source, order.argsort()[self.entry_rows], self.entry_rows)
        return TermMatrix.of(len(order), rows, self.indices, self.sources)


NO_TERMS = TermMatrix(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.intp))
