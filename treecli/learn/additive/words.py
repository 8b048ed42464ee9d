"""A text's terms as an additive model learns them: each is one effect, added to the rows that have it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints, Mask, sums_by
from treecli.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class WordRows:
    """Compressed sparse columns."""

    features: Ints
    starts: NDArray[np.int64]  # word i is in rows[starts[i]:starts[i + 1]]
    rows: NDArray[np.int32]

    @staticmethod
    def of(data: Dataset) -> "WordRows":
        terms = data.terms
        starts = np.append(0, np.bincount(terms.indices, minlength=terms.count).cumsum())
        rows = terms.entry_rows[terms.indices.argsort(kind="stable")]
        return WordRows(data.dense_count + np.arange(terms.count), starts, rows)

    def keeping(self, is_kept: Mask) -> "WordRows":
        sizes = np.diff(self.starts)
        return WordRows(self.features[is_kept], np.append(0, sizes[is_kept].cumsum()), self.rows[is_kept.repeat(sizes)])

    def totals(self, by_row: Floats) -> Floats:
        """For each word, the sum over the rows that have it."""
        words = np.arange(len(self.features)).repeat(np.diff(self.starts))
        return sums_by(words, by_row[self.rows], len(self.features))

    def spreads(self, effects: Floats, by_row: Floats) -> Floats:
        """For each word, the sum of squares of what it adds about the mean of that, with the rows weighted so."""
        present = self.totals(by_row)
        spreads: Floats = present * (1 - present / (by_row.sum() + 1e-300)) * effects**2
        return spreads

    def added(self, effects: Floats, row_count: int) -> Floats:
        """For each row, the sum over the words that it has."""
        return sums_by(self.rows, effects.repeat(np.diff(self.starts)), row_count)


NO_WORDS = WordRows(np.zeros(0, np.intp), np.zeros(1, np.int64), np.zeros(0, np.int32))
