"""How many of a large table's rows have each text, so that every category and class is known, however rare."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from treecli.common.arrays import Label
from treecli.data.infer.identifiers import names_codes
from treecli.io.joining import as_cells
from treecli.io.table import Cells, ColumnRequest, Table, Timestamps

_MOST_CATEGORIES = 5000  # that a question may name. Each 254 of them cost a byte a row
_LEAST_CELLS, _MOST_CELLS, _CELLS_IN_ALL = 2000, 100_000, 1_000_000  # distinct ones, in a column and in the table
_LONGEST_CELL = 200


class Tallies:
    """Of the columns of text, and of numbers that may be labels. One with too many cells is given up."""

    def __init__(self, request: ColumnRequest, target: str) -> None:
        names = [name for name in request.columns if name not in request.numbers or names_codes(name)]
        self._counts, self._target = {name: Counter[str]() for name in names}, target
        self._most = min(max(_CELLS_IN_ALL // max(len(names), 1), _LEAST_CELLS), _MOST_CELLS)
        self._labels: dict[str, Label] = {}  # what a DataFrame held for each of the target's texts

    def see(self, table: Table) -> None:
        for name in list(self._counts):
            if isinstance(column := table.columns[name], Timestamps):
                self._count(name, None)
                continue
            cells, counts = as_cells(column), Counter[str]()
            for text, count in zip(cells.raw, cells.counts.tolist(), strict=True):
                counts[text] += count
            self._count(name, +counts)
            if name == self._target and cells.originals:
                self._labels = dict(zip(cells.raw, cells.originals, strict=True)) | self._labels

    def __add__(self, later: "Tallies") -> "Tallies":
        self._labels = later._labels | self._labels
        for name in list(self._counts):
            self._count(name, later._counts.get(name))
        return self

    def _count(self, name: str, counts: Mapping[str, int] | None) -> None:
        self._counts[name].update(counts or {})
        if counts is None or len(self._counts[name]) > self._most or max(map(len, counts), default=0) > _LONGEST_CELL:
            del self._counts[name]

    def beside(self, sample: Table) -> dict[str, Cells]:
        """As a table has them. Cells past the commonest are counted once, which makes them rare."""
        tallies = {}
        for name, counts in self._counts.items():
            raw = [text for _, text in sorted((-count, text) for text, count in counts.items())]
            repeats = np.array([counts[text] if at < _MOST_CATEGORIES else 1 for at, text in enumerate(raw)])
            from_file = getattr(sample.columns[name], "from_file", True)
            originals = [self._labels.get(text, text) for text in raw] if name == self._target else None
            tallies[name] = Cells(raw, np.arange(len(raw)), originals, from_file=from_file, repeats=repeats)
        return tallies
