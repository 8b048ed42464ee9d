"""The first pass over a large table: a sample of its rows to settle the schema on, with what a sample would miss.

Each part of a `Survey` sees the blocks in order. Adding the part for some later rows gives the part for both.
"""

import operator
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import Note
from treecli.data.checks.suspects import names_people
from treecli.data.large.table import LargeTable, Purpose, draws, numbers_of
from treecli.data.large.tallies import Tallies
from treecli.data.large.witnesses import Ends, OddCells
from treecli.io.joining import joined_tables
from treecli.io.table import Cells, ColumnRequest, Table, Timestamps

_ROWS_OF_PEOPLE = 6000
_MOST_PARTS = 64  # tables, each of which costs far more than a row


@dataclass
class RowSample:
    share: float
    seed: int
    rows: Sequence[Table] = ()

    def see(self, table: Table) -> None:
        if (is_drawn := draws(numbers_of(table), self.seed, Purpose.SAMPLE) < self.share).any():
            self._keep([table.take(is_drawn)])

    def __add__(self, later: "RowSample") -> "RowSample":
        self._keep(later.rows)
        return self

    def _keep(self, more: Sequence[Table]) -> None:
        rows = [*self.rows, *more]
        self.rows = [_joined(rows)] if len(rows) > _MOST_PARTS else rows


@dataclass
class PeopleSample:
    """All the rows of some people, of whom a plain sample would have one row each: those with the lowest draws."""

    column: str | None
    rows: Table | None = None
    _latest: float = 1.0  # the draw from which no row can be wanted

    def see(self, table: Table) -> None:
        if self.column and (is_wanted := self._draws(table) < self._latest).any():
            self._keep(table.take(is_wanted))

    def __add__(self, later: "PeopleSample") -> "PeopleSample":
        if later.rows:
            self._keep(later.rows)
        return self

    def _keep(self, more: Table) -> None:
        keys = self._draws(table := _joined([self.rows, more]) if self.rows else more)
        self.rows = table.take(kept := np.sort(keys.argsort(kind="stable")[:_ROWS_OF_PEOPLE]))
        self._latest = float(keys[kept].max()) if len(kept) == _ROWS_OF_PEOPLE else 1.0

    def _draws(self, table: Table) -> Floats:
        if isinstance(cells := table.columns[str(self.column)], Cells):
            keys = np.array([zlib.crc32(text.encode(errors="replace")) if text else np.nan for text in cells.texts])
            keys = keys[cells.codes]
        else:
            keys = cells.microseconds if isinstance(cells, Timestamps) else cells
        return np.where(np.isnan(keys), 1.0, draws(keys, Purpose.GROUP))


class Survey(NamedTuple):
    sample: RowSample
    people: PeopleSample
    tallies: Tallies
    ends: Ends
    odd_cells: OddCells

    def __add__(self, later: "Survey") -> "Survey":  # type: ignore[override]
        return Survey._make(map(operator.add, self, later))

    def sampled_table(self) -> Table:
        table = _in_order(_joined([*self.sample.rows, *self.ends.rows, *self.odd_cells.rows]))
        return replace(table, tallies=self.tallies.beside(table))

    def people_table(self) -> Table | None:
        return self.people.rows and replace(_in_order(self.people.rows), tallies=self.tallies.beside(self.people.rows))


@dataclass(frozen=True)
class Surveyor:
    table: LargeTable
    request: ColumnRequest
    target: str
    has_task: bool
    share: float  # of the rows to sample
    seed: int
    seeks_people: bool

    def __call__(self, rows: range, advance: Callable[[int], None], note: Note) -> Survey:
        request = self.request
        named = (name for name in request.columns if self.seeks_people and name != self.target and names_people(name))
        samples = RowSample(self.share, self.seed), PeopleSample(next(named, None))
        # Unless a task is given, whether the target is read as numbers turns on the first file's first rows.
        ends = Ends(name for name in request.numbers if self.has_task or name != self.target)
        found = Survey(*samples, Tallies(request, self.target), ends, OddCells(request))
        with self.table.open(note) as source:
            for table in self.table.blocks(source, request, rows, advance):
                for part in found:
                    part.see(table)
        return found


def _joined(tables: Sequence[Table]) -> Table:
    return joined_tables([replace(one, columns=dict(one.columns)) for one in tables], list(tables[0].columns))


def _in_order(table: Table) -> Table:
    """Each row once, by number, with each column's cells in the order that they come, as if it were read whole."""
    table = table.take(np.unique(numbers_of(table), return_index=True)[1])

    def ordered(cells: Cells) -> Cells:
        order = np.unique(cells.codes, return_index=True)[1].argsort()
        raw, typed = [cells.raw[at] for at in order], None if cells.typed is None else cells.typed[order]
        return replace(cells, raw=raw, codes=order.argsort()[cells.codes], typed=typed, originals=None)

    columns = {name: ordered(one) if isinstance(one, Cells) else one for name, one in table.columns.items()}
    return replace(table, columns=columns)
