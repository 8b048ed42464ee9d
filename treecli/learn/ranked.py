"""Each column as ranks and byte bins, which is the form that a tree searches. Every fold and tree shares one copy."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Ints
from treecli.common.memory import trim_heap
from treecli.common.threads import run_in_slices
from treecli.data.dataset import ALL_FEATURES, Dataset
from treecli.kernel.common.dtypes import COLUMN_KINDS
from treecli.kernel.tree.rank import write_ranks

_CELLS_AT_A_TIME = 200_000
BINS_IN_CACHE = 1 << 19


@dataclass(frozen=True, eq=False, kw_only=True)
class RankedDataset(Dataset):
    ranks: NDArray[np.int32]  # features by rows: from 1 up by value, or a category's index plus one; 0 for missing
    bins: NDArray[np.uint8]  # the ranks, if those fit; or else coarser ranks of a number or a date
    row_bins: NDArray[np.uint8]  # the bins again, rows by features, if that would pay; or else empty
    distinct: NDArray[np.int32]  # for each feature, its highest rank
    is_plain: bool  # no category, text or missing value

    def take(self, rows: Ints, columns: slice | Ints = ALL_FEATURES) -> Self:
        ranks, bins = self.ranks[columns].take(rows, axis=1), self.bins[columns].take(rows, axis=1)
        taken = super().take(rows, columns)
        return replace(taken, ranks=ranks, bins=bins, row_bins=_by_row(bins), distinct=self.distinct[columns])


def rank(data: Dataset, jobs: int | None = None) -> RankedDataset:
    """The dataset with its ranks, which are worked out only if it has none yet."""
    if isinstance(data, RankedDataset):
        return data
    trim_heap(data.values.nbytes)
    ranks, bins = np.empty(data.values.shape, np.int32), np.zeros(data.values.shape, np.uint8)
    distinct, is_text = np.zeros(data.dense_count, np.int32), data.is_text

    def rank_columns(part: slice) -> None:
        block, categorical = data.values[part], data.kinds[part] == COLUMN_KINDS["categorical"]
        if is_text[part].any():  # a text has one rank, unless it is missing
            block = np.where(is_text[part, None] & ~np.isnan(block), 0, block)
        if not categorical.all():
            write_ranks(block, ranks[part], bins[part], distinct[part])
        ranks[part][categorical] = codes = np.nan_to_num(block[categorical] + 1).astype(np.int32)
        bins[part][categorical] = codes.clip(max=255)
        distinct[part][categorical] = data.frequent_counts[part][categorical] + 1

    run_in_slices(rank_columns, data.dense_count, max(_CELLS_AT_A_TIME // data.rows, 1), jobs)
    is_plain = bool(bins.min(initial=1) and (data.kinds != COLUMN_KINDS["categorical"]).all() and not is_text.any())
    return RankedDataset(
        **vars(data), ranks=ranks, bins=bins, row_bins=_by_row(bins), distinct=distinct, is_plain=is_plain
    )


def _by_row(bins: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pays = bins.size > BINS_IN_CACHE and len(bins) <= 128
    return np.ascontiguousarray(bins.T if pays else bins.T[:0])
