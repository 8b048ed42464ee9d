"""One column of the training table as a feature, or the reason to leave it out."""

from dataclasses import replace

import numpy as np

from treecli.arrays import Floats
from treecli.data.calendars import dated
from treecli.data.encode import Encoder
from treecli.data.identifiers import (
    are_emails,
    are_long_codes,
    are_repeated_ids,
    why_numbers_are_no_feature,
    why_text_is_no_feature,
)
from treecli.data.kinds import KindFinder
from treecli.data.options import ColumnOptions
from treecli.data.roles import Roles
from treecli.data.schema import Column
from treecli.data.target import (
    categorical_column,
)
from treecli.errors import TreecliError
from treecli.io.table import Cells, Moments, Table, Values
from treecli.options import spell
from treecli.words import quoted


def read_feature(
    table: Table,
    name: str,
    roles: Roles,
    may_leave_out: bool,
    kinds: KindFinder,
    encoder: Encoder,
    options: ColumnOptions,
) -> tuple[Column, Floats] | str:
    """The column and its values, or the reason to leave it out."""
    found = _read_as_written(table, name, roles, may_leave_out, kinds, encoder, options)
    if isinstance(found, str) or not _are_labels(table.columns[name], *found, roles):
        return found
    as_text = replace(table, columns={name: _as_cells(table.columns[name], found[1])})
    labels = _read_categories(as_text, name, may_leave_out, ".", encoder, options)
    return labels if isinstance(labels, str) else (replace(labels[0], markers=found[0].markers), labels[1])


def _read_as_written(
    table: Table,
    name: str,
    roles: Roles,
    may_leave_out: bool,
    kinds: KindFinder,
    encoder: Encoder,
    options: ColumnOptions,
) -> tuple[Column, Floats] | str:
    cells = table.columns[name]
    if isinstance(cells, Moments):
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
        return _read_categories(table, name, may_leave_out, kinds.decimal_of(name), encoder, options)
    values = encoder.unmarked(values, column)
    if name not in roles.never_dates:
        column, values = dated(table, column, values, name == roles.time)
    return (may_leave_out and not column.units and why_numbers_are_no_feature(name, values)) or (column, values)


def _read_categories(
    table: Table, name: str, may_leave_out: bool, decimal: str, encoder: Encoder, options: ColumnOptions
) -> tuple[Column, Floats] | str:
    cells = table.columns[name]
    assert isinstance(cells, Cells)
    filled = np.array([text not in encoder.markers.anywhere for text in cells.texts])
    if may_leave_out and (reason := why_text_is_no_feature(int(filled.sum()), int(cells.counts[filled].sum()))):
        return reason
    column = categorical_column(name, cells, decimal, encoder, options.case_sensitive, group_rare=True)
    return column, encoder.encode(table, name, column)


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
