"""Training rows in the form that the kernel searches."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats, Ints
from treecli.data.schema import Schema
from treecli.kernel.layout import COLUMN_KINDS
from treecli.kernel.rank import write_ranks
from treecli.threads import run_in_slices

_CELLS_AT_A_TIME = 200_000


@dataclass(frozen=True)
class Ranked:
    values: Floats  # features by rows
    ranks: Ints  # likewise: from 1 up in order of value, or a category's index plus one; 0 for missing
    bins: NDArray[np.uint8]  # coarser ranks, for numbers and dates
    distinct: Ints
    kinds: Ints
    listable: Ints
    targets: Floats
    class_count: int

    @property
    def rows(self) -> int:
        return len(self.targets)

    @property
    def features(self) -> int:
        return len(self.kinds)

    def take(self, rows: Ints, columns: slice = slice(None)) -> "Ranked":
        return replace(
            self,
            values=self.values[columns].take(rows, axis=1),
            ranks=self.ranks[columns].take(rows, axis=1),
            bins=self.bins[columns].take(rows, axis=1),
            distinct=self.distinct[columns],
            kinds=self.kinds[columns],
            listable=self.listable[columns],
            targets=self.targets[rows],
        )


def rank(schema: Schema, values: Floats, targets: Floats, jobs: int | None) -> Ranked:
    kinds = np.array([COLUMN_KINDS[column.kind] for column in schema.features], np.int32)
    listable = np.array([column.vocabulary.listable for column in schema.features], np.int32)
    ranks, bins = np.empty(values.shape, np.int32), np.zeros(values.shape, np.uint8)
    distinct = np.zeros(len(values), np.int32)

    def rank_columns(part: slice) -> None:
        block, categorical = values[part], kinds[part] == COLUMN_KINDS["categorical"]
        if not categorical.all():
            write_ranks(*_sorted(block), ranks[part], bins[part], distinct[part])
        ranks[part][categorical] = np.nan_to_num(block[categorical] + 1)

    run_in_slices(rank_columns, len(values), max(_CELLS_AT_A_TIME // len(targets), 1), jobs)
    return Ranked(values, ranks, bins, distinct, kinds, listable, np.ascontiguousarray(targets), len(schema.classes))


def _sorted(columns: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each column ascending, with NaN at either end, and the rows in that order.

    Packed sort: a value's last bits make way for its row, since sorting is several times quicker than `argsort`.
    """
    rows, bits = columns.shape[1], columns.view(np.int64)
    row_bits = (1 << rows.bit_length()) - 1
    order = bits >> 63
    order &= 2**63 - 1
    order ^= bits  # now negative numbers too rise as integers
    order &= ~row_bits
    order |= np.arange(rows)
    order.sort()
    order &= row_bits
    values = columns.take(order + np.arange(0, columns.size, rows)[:, None])
    for at in np.flatnonzero((values[:, 1:] < values[:, :-1]).any(axis=1)):
        # Some differ only in the lost bits. The stable sort is quick on what is nearly in order.
        mended = values[at].argsort(kind="stable")
        values[at], order[at] = values[at, mended], order[at, mended]
    return values, order


def balanced(data: Ranked, weights: Floats) -> Floats:
    """The weights, scaled class by class so that every class present has the same total."""
    labels = data.targets.astype(np.intp)
    totals = np.bincount(labels, weights)
    scales = np.divide(totals.sum() / np.count_nonzero(totals), totals, out=np.zeros(len(totals)), where=totals > 0)
    scaled: Floats = weights * scales[labels]
    return scaled
