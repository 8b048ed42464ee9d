"""One table from parts that were read apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import exact_number
from treecli.io.cells.dates import iso_text
from treecli.io.table import Cells, Table, Timestamps, Values


def joined_tables(tables: Sequence[Table], names: Sequence[str]) -> Table:
    """These columns of the parts, one part after another. The parts lose them, so that they are not held twice."""
    # Where any file allows a decimal comma, 1,250 is in doubt.
    separators = sorted({table.separator for table in tables}, key=lambda mark: (mark in (",", None), mark or "~"))
    marks = {table.decimal for table in tables} - {None}
    decimal = marks.pop() if len(marks) == 1 else None
    return replace(
        tables[0],
        columns={name: _joined([table.columns.pop(name) for table in tables], decimal) for name in names},
        lines=np.concatenate([table.lines for table in tables]),
        separator=separators[0],
        decimal=decimal,
        forms={name: forms for name in names if (forms := {one for t in tables for one in t.forms.get(name, ())})},
    )


def _joined(parts: Sequence[Values], decimal: str | None) -> Values:
    """One column from its parts, as text if their types differ."""
    if isinstance(parts[0], Cells) or len(set(map(type, parts))) > 1:
        return Cells.joined([as_cells(part, decimal) for part in parts])
    if moments := [part for part in parts if isinstance(part, Timestamps)]:
        offsets = [np.zeros(len(one.microseconds)) if one.offsets is None else one.offsets for one in moments]
        is_zoned = any(one.offsets is not None for one in moments)
        return Timestamps(
            np.concatenate([one.microseconds for one in moments]), np.concatenate(offsets) if is_zoned else None
        )
    return np.concatenate([part for part in parts if isinstance(part, np.ndarray)])


def as_cells(column: Values, decimal: str | None = None) -> Cells:
    """The column as text. Numbers get the `decimal` mark that they were read with, or else keep their type."""
    if isinstance(column, Cells):
        return column
    values: Floats = column.microseconds if isinstance(column, Timestamps) else column
    distinct, codes = np.unique(values, return_inverse=True)
    written = iso_text if isinstance(column, Timestamps) else lambda one: exact_number(one).replace(".", decimal or ".")
    texts = ["" if np.isnan(value) else written(value) for value in distinct.tolist()]
    return Cells(texts, codes, typed=None if decimal or isinstance(column, Timestamps) else distinct)
