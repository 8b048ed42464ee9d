"""A DataFrame as a source of rows."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from treecli.arrays import Label
from treecli.errors import TreecliError
from treecli.io.dates import EARLIEST, LATEST
from treecli.io.names import Header
from treecli.io.options import MAX_CLASSES
from treecli.io.table import Cells, Moments, Request, Table, Values
from treecli.words import exact_number, quoted


class Frame:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self.header = Header("the DataFrame", list(map(str, frame.columns.tolist())))

    def read_for_training(self, request: Request, target: str, jobs: int | None) -> Table:
        if not len(self._frame):
            raise TreecliError("the DataFrame has no rows.")
        values = self._column(target)
        few = values.dtype.kind not in "iuf" or values.nunique() <= MAX_CLASSES
        return self._table(request, {*request.texts, target} if few else set(request.texts) - {target})

    def blocks(self, request: Request) -> Iterator[Table]:
        yield self._table(request, set(request.texts))

    def _column(self, name: str) -> "pd.Series[Any]":
        return self._frame.iloc[:, self.header.positions[name]]

    def _table(self, request: Request, texts: set[str]) -> Table:
        positions, dtypes = self.header.positions, self._frame.dtypes.tolist()
        # All at once: taking columns one by one costs more than growing a forest on a wide table.
        numbers = [name for name in request.columns if name not in texts and dtypes[positions[name]].kind in "iuf"]
        block = self._frame.iloc[:, _as_slice([positions[name] for name in numbers])]
        # The kernel needs aligned numbers, which a frame that came over a network may not hold.
        matrix = np.require(block.to_numpy(np.float64, na_value=np.nan), requirements="A")
        read: dict[str, Values] = dict(zip(numbers, matrix.T, strict=True))
        columns = {name: read[name] if name in read else self._other(name, name in texts) for name in request.columns}
        return Table(self.header.source, columns, np.arange(1, len(self._frame) + 1))

    def _other(self, name: str, as_text: bool) -> Values:
        column = self._column(name)
        if column.dtype.kind == "M" and not as_text:
            moments = column.to_numpy("datetime64[us]")
            microseconds = np.where(np.isnat(moments), np.nan, moments.view(np.int64))
            if ((microseconds < EARLIEST) | (microseconds > LATEST)).any():
                raise TreecliError(f"the DataFrame's column {quoted(name)} has dates outside the years 1 to 9999.")
            return Moments(microseconds)
        if column.dtype.kind == "m" and not as_text:
            return np.asarray(column.dt.total_seconds(), np.float64)
        try:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
        except TypeError:
            raise TreecliError(f"the DataFrame's column {quoted(name)} holds lists or the like; ignore it.") from None
        labels = [_as_label(value) for value in distinct.tolist()]
        texts = [exact_number(label) if isinstance(label, float) else str(label) for label in labels]
        return Cells(texts, codes, labels, isinstance(column.dtype, pd.CategoricalDtype))


def _as_slice(positions: list[int]) -> slice | list[int]:
    """pandas copies for a list, but not for a slice."""
    if positions and positions == list(range(positions[0], positions[-1] + 1)):
        return slice(positions[0], positions[-1] + 1)
    return positions


def _as_label(value: Any) -> Label:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return value if type(value) in (bool, int, float, str) else str(value)
