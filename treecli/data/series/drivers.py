"""Choosing the drivers: other columns that are known for the periods to forecast, as a price or a holiday is."""

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import Note, quoted, some
from treecli.data.infer.features import ColumnReader
from treecli.data.schema import Column
from treecli.io.table import Cells, Timestamps, Values

_MOSTLY = 0.9  # how well filled the rows to come must be, as a share of how well the past's are
_SPARSE = 0.5  # a column that is filled in less often, such as a holiday's name, is blank on purpose


def read_drivers(
    reader: ColumnReader, past: Ints, future: Ints, periods: int, note: Note
) -> list[tuple[Column, Floats]]:
    """Each driver, with a value for every row of the table. `future` has the rows among so many `periods` to come."""
    found, unfilled = [], []
    for name in reader.roles.candidates if len(future) else ():
        is_filled = _filled(reader, reader.table.columns[name])
        before, ahead = is_filled[past].mean(), is_filled[future].sum() / periods
        is_sparse = before < _SPARSE and len(future) >= _MOSTLY * periods
        if not ahead or not (is_sparse or ahead >= _MOSTLY * before):
            unfilled.append(name)
        elif isinstance(read := reader.read(name, may_leave_out=True), str):
            note(f"Left out {quoted(name)}: {read}.")
        elif reason := _why_no_driver(read[0], read[1][past], read[1][future]):
            note(f"Left out {quoted(name)}: {reason}.")
        else:
            found.append(read)
    if unfilled:
        note(f"Left out {some(unfilled)}: not filled in for the periods to forecast.")
    return found


def _filled(reader: ColumnReader, cells: Values) -> Mask:
    if isinstance(cells, Cells):
        return ~np.isin(np.array(cells.texts, object), [*reader.encoder.markers.anywhere])[cells.codes]
    return ~np.isnan(cells.microseconds if isinstance(cells, Timestamps) else cells)


def _why_no_driver(column: Column, past: Floats, future: Floats) -> str | None:
    if column.kind == "date":
        return "it is a date"
    if len(np.unique(past)) < 2:
        return "it never changed, so what it does is unknown"
    if column.kind == "numeric" and not future.any() and past.all():
        return "it is 0 only in the rows to come, as a sheet's formula on the target would be"
    return None
