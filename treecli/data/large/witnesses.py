"""Rows that a sample of a large table would miss, and without which its columns of numbers would be misjudged."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice

import numpy as np

from treecli.data.large.table import numbers_of
from treecli.io.table import Cells, ColumnRequest, Table

_MOST_WITH_ENDS, _MOST_ODD_CELLS = 300, 50  # columns, and distinct cells
_ROWS_A_CELL = 2  # since a word is taken for missing only if it recurs

_End = tuple[float, int]  # the highest of a column's numbers times a sign, and the number of its first row


class Ends:
    """The rows with each column's lowest and highest number. So a flag that is seldom set can be asked about."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names, self._ends = list(islice(names, _MOST_WITH_ENDS)), dict[tuple[str, int], _End]()
        self.rows: list[Table] = []

    def see(self, table: Table) -> None:
        ends = {}
        for name in self._names:
            if isinstance(values := table.columns[name], np.ndarray):
                values = np.ascontiguousarray(values)
                for sign, end in ((-1, float(np.fmin.reduce(values))), (1, float(np.fmax.reduce(values)))):
                    if self._is_beyond((name, sign), sign * end):
                        ends[name, sign] = sign * end, int(numbers_of(table)[(values == end).argmax()])
        self._keep(ends, [table])

    def __add__(self, later: "Ends") -> "Ends":
        self._keep(later._ends, later.rows)
        return self

    def _is_beyond(self, key: tuple[str, int], value: float) -> bool:
        return value > self._ends.get(key, (-np.inf, 0))[0]

    def _keep(self, ends: dict[tuple[str, int], _End], rows: list[Table]) -> None:
        if beyond := {key: end for key, end in ends.items() if self._is_beyond(key, end[0])}:
            self._ends |= beyond
            wanted = [number for _, number in self._ends.values()]
            marked = ((table, np.isin(numbers_of(table), wanted)) for table in [*self.rows, *rows])
            self.rows = [table.take(own) for table, own in marked if own.any()]


class OddCells:
    """The first rows with each cell that is no number, in the columns that start with numbers."""

    def __init__(self, request: ColumnRequest) -> None:
        self._request, self._rows = request, dict[tuple[str, str], list[Table]]()

    @property
    def rows(self) -> list[Table]:
        return list(chain.from_iterable(self._rows.values()))

    def see(self, table: Table) -> None:
        found = defaultdict[tuple[str, str], list[int]](list)
        for name, mark in self._request.numbers.items():
            if isinstance(cells := table.columns[name], Cells):
                is_odd = np.isnan(cells.numbers(mark or ".")) & ~cells.missing_among_numbers(self._request.markers)
                for row in np.flatnonzero(is_odd[cells.codes]).tolist():
                    found[name, cells.text_at(row)].append(row)
        for cell in sorted(found, key=lambda cell: found[cell][0])[:_MOST_ODD_CELLS]:
            self._keep(cell, [table.take(np.array([row])) for row in found[cell][:_ROWS_A_CELL]])

    def __add__(self, later: "OddCells") -> "OddCells":
        for cell, rows in later._rows.items():
            self._keep(cell, rows)
        return self

    def _keep(self, cell: tuple[str, str], rows: list[Table]) -> None:
        if cell in self._rows or len(self._rows) < _MOST_ODD_CELLS:
            self._rows[cell] = [*self._rows.get(cell, ()), *rows][:_ROWS_A_CELL]
