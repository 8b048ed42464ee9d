"""Reading one column of the training table: as the target, or as a feature unless it should be left out."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import TreecliError, quoted, spell
from treecli.data.encode import Encoder
from treecli.data.infer.identifiers import (
    are_emails,
    are_long_codes,
    are_repeated_ids,
    why_numbers_are_no_feature,
    why_text_is_no_feature,
)
from treecli.data.infer.kinds import KindFinder, Parsed
from treecli.data.infer.rare_dates import numbers_as_dates
from treecli.data.infer.vocabulary import categorical_column
from treecli.data.roles import Roles
from treecli.data.schema import Column
from treecli.data.text.detection import is_free_text
from treecli.io.cells.quantities import CLOCK
from treecli.io.table import Cells, Table, Timestamps, Values


@dataclass(frozen=True)
class ColumnReader:
    table: Table
    roles: Roles
    kinds: KindFinder
    encoder: Encoder
    case_sensitive: bool

    def read(self, name: str, may_leave_out: bool) -> Parsed | str:
        """The column and its values, or the reason to leave it out."""
        cells, found = self.table.columns[name], self._as_written(name, may_leave_out)
        if isinstance(found, str) or not _are_labels(cells, *found, self.roles):
            return found
        labels = self._as_categories(name, _as_cells(cells, found[1]), ".", may_leave_out)
        return labels if isinstance(labels, str) else (replace(labels[0], markers=found[0].markers), labels[1])

    def as_text(self, name: str) -> Parsed | None:
        """The column as free text, if it is that or is said to be."""
        cells, roles, column = self.table.columns[name], self.roles, Column(name, "text")
        if name not in roles.text:
            is_open = name not in {*roles.categorical, *roles.numeric, roles.time}
            if not (is_open and isinstance(cells, Cells) and is_free_text(name, cells, self.encoder.markers)):
                return None
        return column, self.encoder.encode(self.table, name, column)

    def numbers(self, name: str, role: str) -> Parsed:
        """A column that must be numbers. `role` names it in the error."""
        column = Column(
            name, "numeric", self.table.decimal or ".", units={CLOCK: 0} if name in self.table.durations else {}
        )
        try:
            if isinstance(self.table.columns[name], Cells):
                column, values = self.kinds.numbers(name, "another column")
                return column, self.encoder.unmarked(values, column)
            return column, self.encoder.encode(self.table, name, column)
        except TreecliError as error:
            raise TreecliError(f"{role} must be numbers. {error}") from None

    def labels(self, name: str, cells: Cells, unpadded: bool) -> Column:
        """A column whose every category counts, however rare. With `unpadded`, 007 is the number 7."""
        decimal, cells = self.kinds.decimal_of(name), self.table.tallies.get(name, cells)
        return categorical_column(name, cells, decimal, self.encoder, self.case_sensitive, False, unpadded)

    def _as_written(self, name: str, may_leave_out: bool) -> Parsed | str:
        table, roles, kinds = self.table, self.roles, self.kinds
        cells = table.columns[name]
        if isinstance(cells, Timestamps):
            if name in roles.numeric:
                raise TreecliError(f"{table.source}: {quoted(name)} holds dates, so it cannot be {spell('numeric')}.")
            column, values = Column(name, "date"), cells.microseconds
        elif not isinstance(cells, Cells):
            column, values = Column(name, "numeric", table.decimal or kinds.file_decimal or "."), cells
        elif (name in roles.numeric or not (name in roles.categorical or cells.declared_categorical)) and (
            parsed := kinds.parse(name, spell("categorical"), name in roles.numeric)
        ):
            column, values = parsed
        elif name not in roles.insisted and are_emails(cells.texts):
            return "it holds e-mail addresses"
        else:
            return self._as_categories(name, cells, kinds.decimal_of(name), may_leave_out)
        values = self.encoder.unmarked(values, column)
        if name not in roles.never_dates:
            column, values = numbers_as_dates(table, column, values, name == roles.time)
        return (may_leave_out and not column.units and why_numbers_are_no_feature(name, values)) or (column, values)

    def _as_categories(self, name: str, cells: Cells, decimal: str, may_leave_out: bool) -> Parsed | str:
        every = self.table.tallies.get(name, cells)
        filled = np.array([text not in self.encoder.markers.anywhere for text in every.texts])
        if may_leave_out and (reason := why_text_is_no_feature(int(filled.sum()), int(every.counts[filled].sum()))):
            return reason
        column = categorical_column(name, every, decimal, self.encoder, self.case_sensitive, group_rare=True)
        return column, self.encoder.category_indices(cells, column)


def _are_labels(cells: Values, column: Column, values: Floats, roles: Roles) -> bool:
    if column.kind != "numeric" or column.units or column.name in roles.ordered:
        return False
    return are_repeated_ids(column.name, values) or (isinstance(cells, Cells) and are_long_codes(cells, values))


def _as_cells(cells: Values, numbers: Floats) -> Cells:
    """Whole numbers as text. Cells that are text already stay so, since a float cannot hold a long ID."""
    if isinstance(cells, Cells) and np.nanmax(np.abs(numbers)) >= 2**53:
        return cells
    distinct, codes = np.unique(numbers, return_inverse=True)
    return Cells(["" if np.isnan(number) else str(int(number)) for number in distinct], codes)
