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
BINS_IN_CACHE = 1 << 19


@dataclass(frozen=True)
class Ranked:
    values: Floats  # features by rows
    ranks: Ints  # likewise: from 1 up in order of value, or a category's index plus one; 0 for missing
    bins: NDArray[np.uint8]  # coarser ranks, for numbers and dates
    distinct: Ints
    row_bins: NDArray[np.uint8]  # the bins again, rows by features, if that would pay; or else empty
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
        bins = self.bins[columns].take(rows, axis=1)
        return replace(
            self,
            values=self.values[columns].take(rows, axis=1),
            ranks=self.ranks[columns].take(rows, axis=1),
            bins=bins,
            row_bins=_by_row(bins),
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
            write_ranks(block, ranks[part], bins[part], distinct[part])
        ranks[part][categorical] = np.nan_to_num(block[categorical] + 1)

    run_in_slices(rank_columns, len(values), max(_CELLS_AT_A_TIME // len(targets), 1), jobs)
    return Ranked(
        values,
        ranks,
        bins,
        distinct,
        _by_row(bins),
        kinds,
        listable,
        np.ascontiguousarray(targets),
        len(schema.classes),
    )


def _by_row(bins: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pays = bins.size > BINS_IN_CACHE and len(bins) <= 128
    return np.ascontiguousarray(bins.T if pays else bins.T[:0])


def balanced(data: Ranked, weights: Floats) -> Floats:
    """The weights, scaled class by class so that every class present has the same total."""
    labels = data.targets.astype(np.intp)
    totals = np.bincount(labels, weights)
    scales = np.divide(totals.sum() / np.count_nonzero(totals), totals, out=np.zeros(len(totals)), where=totals > 0)
    scaled: Floats = weights * scales[labels]
    return scaled
