"""Delimited text as records, in any dialect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treecli.common.arrays import Array, Ints, Mask
from treecli.io.options import MAX_COLUMNS, NO_QUOTE, WHITESPACE, ReadOptions
from treecli.kernel.csv.records import scan_records

_OPENING_BYTES = 4096


@dataclass(frozen=True)
class CsvDialect:
    separator: str  # a character, or WHITESPACE
    options: ReadOptions

    @property
    def mark(self) -> str:
        """What parts the cells of the restated text."""
        return "\t" if self.separator == WHITESPACE else self.separator

    @property
    def quote(self) -> str:
        return "" if self.options.quote == NO_QUOTE else self.options.quote or '"'

    def scan(self, data: bytes, first_line: int, width: int = 1) -> "Records":
        """The whole records that `data` starts with."""
        escape, padded = self.options.escape, np.zeros(width, np.uint8)
        rules = {
            "separator": ord(self.mark),
            "quote": ord(self.quote) if self.quote else -1,
            "escape": ord(escape) if escape and escape != self.quote else -1,  # a doubled quote is always read
            "blanks": self.separator == WHITESPACE,
        }
        text, shapes = scan_records(data, rules, padded)
        return Records(text, shapes, self.mark, first_line, padded.view(bool))


@dataclass(frozen=True)
class Records:
    text: bytes  # standard CSV
    shapes: Array  # of kernel.records.RECORD
    mark: str
    first_line: int
    padded: Mask  # for each column, whether a cell starts like 007

    @cached_property
    def last_lines(self) -> Ints:
        lines: Ints = self.shapes["lines"].cumsum(dtype=np.int64) + (self.first_line - 1)
        return lines

    @cached_property
    def first_lines(self) -> Ints:
        lines: Ints = self.last_lines - self.shapes["lines"] + 1
        return lines

    @property
    def bytes_used(self) -> int:
        return int(self.shapes["end"][-1]) if len(self.shapes) else 0

    @property
    def next_line(self) -> int:
        return int(self.last_lines[-1]) + 1 if len(self.shapes) else self.first_line

    def without_blank_end(self) -> "Records":
        return self.first(len(np.trim_zeros(self.shapes["cells"], "b")))

    def first(self, count: int) -> "Records":
        return Records(self.text[: self._offset(count)], self.shapes[:count], self.mark, self.first_line, self.padded)

    def cells(self, at: int) -> list[str]:
        """Past the limit on columns, the rest may be left as one cell."""
        text = self.text[self._offset(at) : self._offset(at + 1) - 1].decode()
        return (
            text.split(self.mark, MAX_COLUMNS + 1) if self.shapes["filled"][at] > MAX_COLUMNS + 1 else self._split(text)
        )

    def opening(self, at: int) -> list[str]:
        """The first cells alone, which is quick however long the record is."""
        start, end = self._offset(at), self._offset(at + 1) - 1
        text = self.text[start : min(end, start + _OPENING_BYTES)].decode(errors="ignore")
        cells = self._split(text)
        return cells if end <= start + _OPENING_BYTES else cells[:-1]

    def _split(self, text: str) -> list[str]:
        """By NumPy, since the csv module limits a cell's length, and only for the whole process can that be lifted."""
        if '"' not in text:
            return text.split(self.mark, MAX_COLUMNS + 1)
        return list(np.loadtxt([text], object, comments=None, delimiter=self.mark, quotechar='"', ndmin=1))

    def _offset(self, at: int) -> int:
        return int(self.shapes["restated_end"][at - 1]) if at else 0
