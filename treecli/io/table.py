"""A table in memory, before its columns have kinds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from treecli.common.arrays import Floats, Ints, Label, Mask
from treecli.common.messages import quoted
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import parse_numbers
from treecli.io.cells.patterns import LEAST_OF_A_FORM, CellPatterns
from treecli.io.cells.quantities import CLOCK, Units, parse_quantity, split_unit
from treecli.io.cells.times import parse_time
from treecli.io.column_names import Header, with_line_feeds


@dataclass(frozen=True)
class Cells:
    """A column of text: its distinct cells, and which one each row has. So each is parsed only once."""

    raw: list[str]
    codes: Ints
    originals: list[Label] | None = None  # what a DataFrame held for each text
    declared_categorical: bool = False
    typed: Floats | None = None  # each cell's value where it has a number's type, which no decimal mark can change
    from_file: bool = True
    repeats: Ints | None = None  # if it is a tally: how many rows have each cell, whatever the codes say

    @cached_property
    def texts(self) -> list[str]:
        """What the cells mean, which in a file does not depend on its line ends."""
        texts = list(map(str.strip, self.raw))
        return list(map(with_line_feeds, texts)) if self.from_file and "\r" in "".join(texts) else texts

    @cached_property
    def forms(self) -> CellPatterns:
        return CellPatterns(self.texts)

    def missing_among_numbers(self, markers: Markers) -> Mask:
        if len(self.raw) < LEAST_OF_A_FORM or any(map(str.isdigit, "".join(markers.anywhere))):
            return np.fromiter(map(markers.missing_among_numbers, self.texts), bool, len(self.raw))
        return self.forms.where(markers.missing_among_numbers)

    def numbers(self, decimal: str, units: Units | None = None) -> Floats:
        """Each distinct text's number, or NaN."""
        if units and (CLOCK in units or any(units.values())):
            values = np.array([parse_quantity(text, decimal, units) for text in self.texts])
        elif units:
            values = self.without(units).numbers(decimal)
        elif len(self.raw) < LEAST_OF_A_FORM:
            values = parse_numbers(self.texts, decimal)
        else:
            values = self.forms.numbers(decimal)
        return values if self.typed is None else np.where(np.isnan(self.typed), values, self.typed)

    def without(self, units: Units) -> "Cells":
        return replace(self, raw=[split_unit(text, units)[0] for text in self.texts]) if units else self

    def spelled(self, decimal: str | None) -> list[str]:
        """The texts, with this decimal mark in those of typed numbers."""
        if decimal != "," or self.typed is None:
            return self.texts
        return [
            text if np.isnan(value) else text.replace(".", ",")
            for text, value in zip(self.texts, self.typed, strict=True)
        ]

    def dates(self, style: str) -> Floats:
        return self.forms.dates(style)

    def times(self) -> Floats:
        return np.fromiter(map(parse_time, self.texts), np.float64, len(self.raw))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.raw)) if self.repeats is None else self.repeats

    def first_row(self, among: Mask) -> int:
        """The first row whose cell is one of the marked texts."""
        return int(among[self.codes].argmax())

    def text_at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def __getitem__(self, rows: Mask | Ints) -> "Cells":
        return self.with_codes(self.codes[rows])

    @staticmethod
    def joined(parts: Sequence["Cells"]) -> "Cells":
        """The parts' rows one after another, without a DataFrame's own labels."""
        if len(parts) == 1:
            return parts[0]
        import pandas as pd  # which would slow the start of commands that read no table

        merged, raw = pd.factorize(np.fromiter(chain.from_iterable(part.raw for part in parts), object))
        starts = np.cumsum([0, *(len(part.raw) for part in parts)])
        codes = np.concatenate([merged[start + part.codes] for part, start in zip(parts, starts, strict=False)])
        typed = np.full(len(raw), np.nan) if any(part.typed is not None for part in parts) else None
        for part, start in zip(parts, starts, strict=False):
            if typed is not None and part.typed is not None:
                typed[merged[start : start + len(part.raw)]] = part.typed
        is_declared = all(part.declared_categorical for part in parts)
        return Cells(raw.tolist(), codes, None, is_declared, typed, parts[0].from_file)

    def with_codes(self, codes: Ints) -> "Cells":
        """The column for other rows, keeping only the cells that they have."""
        used, codes = np.unique(codes, return_inverse=True)
        originals = self.originals and [self.originals[code] for code in used]
        typed = None if self.typed is None else self.typed[used]
        return replace(self, raw=[self.raw[code] for code in used], codes=codes, originals=originals, typed=typed)


@dataclass(frozen=True)
class Timestamps:
    """A column of typed dates."""

    microseconds: Floats
    offsets: Floats | None = None  # from UTC in seconds, if they have a time zone

    def __getitem__(self, rows: Mask | Ints) -> "Timestamps":
        return Timestamps(self.microseconds[rows], None if self.offsets is None else self.offsets[rows])


Values = Floats | Cells | Timestamps
Results = Cells | Floats | Ints  # a column to write, in which NaN is an empty cell
LINES_IN_A_FILE = 1 << 40  # in a table of several files, each one's lines are numbered from a multiple of this


@dataclass(frozen=True)
class Table:
    source: str
    columns: dict[str, Values]
    lines: Ints  # where each row starts in its file; otherwise its row on a sheet, or its position from 1
    separator: str | None = None  # None unless it is delimited text
    decimal: str | None = None  # the mark of the columns that are numbers already, if they show one
    forms: Mapping[str, Collection[str]] = field(default_factory=dict)  # of their cells that were no plain number
    files: Sequence[str] = ()  # their names, if it has several
    durations: Collection[str] = ()  # the columns whose typed durations became seconds
    tallies: Mapping[str, Cells] = field(default_factory=dict)  # if it is a sample: some columns' cells in all rows

    @property
    def rows(self) -> int:
        return len(self.lines)

    def take(self, rows: Mask | Ints) -> "Table":
        if rows.dtype == bool and rows.all():
            return self
        return replace(
            self, columns={name: cells[rows] for name, cells in self.columns.items()}, lines=self.lines[rows]
        )

    def cells(self, name: str) -> Cells:
        """A column that was asked for as text."""
        cells = self.columns[name]
        assert isinstance(cells, Cells)
        return cells

    def only(self, names: Collection[str]) -> "Table":
        return replace(self, columns={name: self.columns[name] for name in names if name in self.columns})

    def line(self, row: int) -> str:
        file, line = divmod(int(self.lines[row]), LINES_IN_A_FILE)
        return f"{'line' if self.separator else 'row'} {line}" + (f" of {self.files[file]}" if self.files else "")

    def place(self, name: str, row: int) -> str:
        return f"{self.source}, {self.line(row)}, column {quoted(name)}"


@dataclass(frozen=True)
class SourceHints:
    """What is known of the caller's wishes before a source is opened."""

    names: list[str]  # the columns that it cannot do without
    training: bool = False  # if so, a table of nothing else would not do
    every_row: bool = False  # even an empty one or a DataFrame's totals, since the answers must line up
    as_shown: bool = True  # see Schema.reads_as_shown

    def skips_empty_rows(self, header: Header) -> bool:
        """For new rows that need no answer each. In a table of one column, an empty row is an empty cell."""
        return not (self.every_row or self.training) and len(header.names) > 1


class RowSpan(NamedTuple):
    """Some of the rows of one of a table's files. Both are numbered from 0."""

    file: int
    rows: range

    def within(self, first: int, count: int) -> slice:
        """Its part of a block of so many rows."""
        return slice(*(min(max(end - first, 0), count) for end in (self.rows.start, self.rows.stop)))


@dataclass(frozen=True)
class ColumnRequest:
    """Which columns to read, and how."""

    columns: Collection[str]
    numbers: Mapping[str, str] = field(default_factory=dict)  # columns likely to be plain numbers, with their marks
    texts: Collection[str] = ()  # columns whose spelling matters, even where a DataFrame holds numbers
    markers: Markers = field(default_factory=Markers)
    optional: Collection[str] = ()  # those of the columns to go without, if they cannot be read
    span: RowSpan | None = None  # if only these rows are wanted, in blocks


class Source(Protocol):
    """A file or a DataFrame, opened."""

    header: Header

    def read_for_training(self, request: ColumnRequest, target: str | None, jobs: int | None) -> Table:
        """All rows but the empty ones. The target comes as text unless its values are too many to be classes."""

    def for_training(self, request: ColumnRequest, target: str | None) -> ColumnRequest:
        """The request by which `blocks` gives columns of about the types that `read_for_training` would."""

    def blocks(self, request: ColumnRequest) -> Iterator[Table]:
        """All rows, a bounded number at a time."""
