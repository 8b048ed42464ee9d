"""Reading the columns that say which rows belong together and which came first, for holding rows out."""

import re
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.common.messages import Note, TreecliError, counted, quoted, spell
from treecli.data.encode import Encoder
from treecli.data.infer.kinds import KindFinder
from treecli.data.infer.rare_dates import numbers_as_dates
from treecli.data.infer.vocabulary import categorical_column
from treecli.data.row_hashes import row_hashes
from treecli.data.schema import Column, ColumnKind
from treecli.io.table import Cells, Table, Timestamps

_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?:date|timestamp))|Date")


@dataclass(frozen=True)
class Groups:
    column: Column
    values: Floats

    def numbered(self) -> Ints:
        """Each row's group, numbered from 0. A row with none is a group by itself."""
        return np.unique(self.values, return_inverse=True, equal_nan=False)[1]

    def overlap(self, others: Floats) -> tuple[int, str]:
        """How many of some other rows are not new, and in what way."""
        return int(np.isin(others, self.values).sum()), "is one that training has too"


@dataclass(frozen=True)
class Times:
    column: Column
    values: Floats

    def filled(self) -> Floats:
        """Each row's time. A row with none counts as the earliest, and so is never held out."""
        return np.where(np.isnan(self.values), np.nanmin(self.values), self.values)

    def overlap(self, others: Floats) -> tuple[int, str]:
        return int((others <= np.nanmax(self.values)).sum()), "is no later than training's last"


def read_groups(
    table: Table, name: str, kinds: KindFinder, encoder: Encoder, case_sensitive: bool, note: Note
) -> Groups:
    """The column of groups, whose cells match as categories do."""
    cells = table.columns[name]
    if isinstance(cells, Cells):
        column = categorical_column(name, cells, kinds.decimal_of(name), encoder, case_sensitive, group_rare=False)
        values = encoder.encode(table, name, column)
    else:
        column, values = _typed(table, name, encoder)
    _require_two(table, name, values, "group")
    _note_gaps(table, name, values, "Each is a group by itself.", note)
    return Groups(column, values)


def read_order(table: Table, name: str, kinds: KindFinder, encoder: Encoder, is_numeric: bool) -> tuple[Column, Floats]:
    """A column that puts rows in order, by dates, times of day or numbers."""
    if isinstance(table.columns[name], Cells):
        column, values = kinds.ordered(name, f"another column as {spell('time')}")
        values = encoder.unmarked(values, column)
    else:
        column, values = _typed(table, name, encoder)
    return (column, values) if is_numeric else numbers_as_dates(table, column, values, is_time=True)


def read_times(table: Table, name: str, kinds: KindFinder, encoder: Encoder, is_numeric: bool, note: Note) -> Times:
    column, values = read_order(table, name, kinds, encoder, is_numeric)
    _require_two(table, name, values, "time")
    _note_gaps(table, name, values, "They count as the earliest, so they are trained on and never scored.", note)
    if column.kind == "numeric" and (_DATE_NAME.search(name) or _have_eight_digits(values)):
        note(
            f"{quoted(name)} holds numbers, so they are put in order by size and have no month or weekday. "
            f"If they stand for dates, write them as dates, or give their form with {spell('date_format')}."
        )
    return Times(column, values)


def _have_eight_digits(values: Floats) -> bool:
    """Whether the numbers look like 20240131 or 31012024. 01022024 may have lost its zero."""
    return bool(np.nanmin(values) >= 1e6 and 1e7 <= np.nanmax(values) < 1e8)


def _typed(table: Table, name: str, encoder: Encoder) -> tuple[Column, Floats]:
    kind: ColumnKind = "date" if isinstance(table.columns[name], Timestamps) else "numeric"
    column = Column(name, kind, table.decimal or ".")
    return column, encoder.encode(table, name, column)


def _require_two(table: Table, name: str, values: Floats, option: str) -> None:
    if not np.fmin.reduce(values) < np.fmax.reduce(values):
        found = "is empty" if np.isnan(values).all() else "has only one value"
        raise TreecliError(
            f"{table.source}: {quoted(name)} {found}, and {spell(option)} needs two {option}s or more to hold one out."
        )


def _note_gaps(table: Table, name: str, values: Floats, outcome: str, note: Note) -> None:
    if (gaps := np.isnan(values)).any():
        note(
            f"{table.source}: {quoted(name)} is missing in {counted(int(gaps.sum()), 'row')}, "
            f"from {table.line(int(gaps.argmax()))}. {outcome}"
        )


def with_duplicates(groups: Ints | None, values: Floats, source: str) -> Ints:
    """The groups, merged so that rows with equal features are always in the same one."""
    copies = np.unique(row_hashes(values), return_inverse=True)[1]
    joined = copies if groups is None else _joined(groups, copies)
    if not joined.any():
        cause = "every row has the same features" if not copies.any() else "equal rows link all the groups"
        raise TreecliError(f"{source}: {cause}, so {spell('group_duplicates')} leaves one group and none to hold out.")
    return joined


def _joined(groups: Ints, copies: Ints) -> Ints:
    """The connected components, by hooking each root to a lower one and then shortening the paths."""
    one_group = np.empty(copies.max() + 1, np.intp)
    one_group[copies] = groups
    links, roots = np.array([groups, one_group[copies]]), np.arange(groups.max() + 1)
    while (links := roots[links[:, roots[links[0]] != roots[links[1]]]]).size:
        np.minimum.at(roots, links.max(axis=0), links.min(axis=0))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return np.unique(roots[groups], return_inverse=True)[1]
