"""A dataset in the form that the kernel searches. Ranking is done once, and every fold and tree shares it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Ints
from treecli.data.dataset import Dataset
from treecli.kernel.layout import COLUMN_KINDS, RankedFeatures
from treecli.kernel.rank import write_ranks
from treecli.memory import hand_back_free_memory
from treecli.threads import run_in_slices

_CELLS_AT_A_TIME = 200_000
BINS_IN_CACHE = 1 << 19


@dataclass(frozen=True, eq=False, kw_only=True)
class RankedDataset(Dataset):
    """`RankedFeatures` describes these fields."""

    ranks: NDArray[np.int32]
    bins: NDArray[np.uint8]
    row_bins: NDArray[np.uint8]
    distinct: NDArray[np.int32]
    is_plain: bool  # no category and no missing value

    @property
    def ranked_features(self) -> RankedFeatures:
        return RankedFeatures(
            self.values, self.ranks, self.bins, self.row_bins, self.distinct, self.kinds, self.frequent_counts
        )

    def take(self, rows: Ints, columns: slice | Ints = slice(None)) -> Self:
        ranks, bins = self.ranks[columns].take(rows, axis=1), self.bins[columns].take(rows, axis=1)
        taken = super().take(rows, columns)
        return replace(taken, ranks=ranks, bins=bins, row_bins=_by_row(bins), distinct=self.distinct[columns])


def rank(data: Dataset, jobs: int | None = None) -> RankedDataset:
    """Costs nothing if the dataset is ranked already."""
    if isinstance(data, RankedDataset):
        return data
    hand_back_free_memory(data.values.nbytes)
    ranks, bins = np.empty(data.values.shape, np.int32), np.zeros(data.values.shape, np.uint8)
    distinct = np.zeros(data.feature_count, np.int32)

    def rank_columns(part: slice) -> None:
        block, categorical = data.values[part], data.kinds[part] == COLUMN_KINDS["categorical"]
        if not categorical.all():
            write_ranks(block, ranks[part], bins[part], distinct[part])
        ranks[part][categorical] = np.nan_to_num(block[categorical] + 1)

    run_in_slices(rank_columns, data.feature_count, max(_CELLS_AT_A_TIME // data.rows, 1), jobs)
    is_plain = bool(bins.min(initial=1) and (data.kinds != COLUMN_KINDS["categorical"]).all())
    return RankedDataset(
        **vars(data), ranks=ranks, bins=bins, row_bins=_by_row(bins), distinct=distinct, is_plain=is_plain
    )


def _by_row(bins: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pays = bins.size > BINS_IN_CACHE and len(bins) <= 128
    return np.ascontiguousarray(bins.T if pays else bins.T[:0])
