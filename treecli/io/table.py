"""A table in memory, before its columns have kinds."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from treecli.arrays import Floats, Ints, Label, Mask
from treecli.io.markers import Markers
from treecli.io.names import Header
from treecli.words import quoted


@dataclass(frozen=True)
class Cells:
    """A column of text: its distinct cells, and which one each row has. So each is parsed only once."""

    raw: list[str]
    codes: Ints
    originals: list[Label] | None = None  # what a DataFrame held for each text
    declared_categorical: bool = False

    @cached_property
    def texts(self) -> list[str]:
        return [text.strip() for text in self.raw]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.raw))

    def first_row(self, among: Mask) -> int:
        """The first row whose cell is one of the marked texts."""
        return int(among[self.codes].argmax())

    def text_at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def __getitem__(self, rows: Mask | Ints) -> "Cells":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        originals = self.originals and [self.originals[code] for code in used]
        return replace(self, raw=[self.raw[code] for code in used], codes=codes, originals=originals)


@dataclass(frozen=True)
class Moments:
    """A DataFrame's column of dates."""

    microseconds: Floats

    def __getitem__(self, rows: Mask | Ints) -> "Moments":
        return Moments(self.microseconds[rows])


Values = Floats | Cells | Moments


@dataclass(frozen=True)
class Table:
    source: str
    columns: dict[str, Values]
    lines: Ints  # where each row starts in its file; in a DataFrame, its position from 1
    separator: str | None = None  # None for a DataFrame
    decimal: str | None = None  # the mark of the columns that are numbers already, if they show one

    @property
    def rows(self) -> int:
        return len(self.lines)

    def take(self, rows: Mask | Ints) -> "Table":
        if rows.dtype == bool and rows.all():
            return self
        return replace(
            self, columns={name: cells[rows] for name, cells in self.columns.items()}, lines=self.lines[rows]
        )

    def line(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def place(self, name: str, row: int) -> str:
        return f"{self.source}, {self.line(row)}, column {quoted(name)}"


@dataclass(frozen=True)
class Request:
    """Which columns to read, and how."""

    columns: Collection[str]
    numbers: Mapping[str, str] = field(default_factory=dict)  # columns likely to be plain numbers, with their marks
    texts: Collection[str] = ()  # columns whose spelling matters, even where a DataFrame holds numbers
    markers: Markers = field(default_factory=Markers)


class Source(Protocol):
    """A file or a DataFrame, opened."""

    header: Header

    def read_for_training(self, request: Request, target: str, jobs: int | None) -> Table:
        """All rows but the empty ones. The target comes as text unless its values are too many to be classes."""

    def blocks(self, request: Request) -> Iterator[Table]:
        """All rows, a bounded number at a time."""
