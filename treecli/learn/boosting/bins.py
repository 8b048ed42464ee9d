"""A dataset in the form that the booster searches: a byte for each cell. Every fold and round shares it.

A feature is one column of bins. One with more categories than a byte can tell apart is several, each of which names
its own share of them, so that a question can name any category that is not rare.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.threads import run_in_slices
from treecli.data.dataset import Dataset
from treecli.data.term_matrix import TermMatrix
from treecli.kernel.common.dtypes import BINNED_COLUMN, COLUMN_KINDS, MAX_BINS
from treecli.kernel.common.levels import write_bins
from treecli.kernel.common.threshold import date_threshold, number_threshold

_CELLS_AT_A_TIME = 200_000
_CATEGORIES_A_COLUMN = MAX_BINS - 2  # the other two bins are for missing values and for all other categories
_TAIL_SHARE = 0.19  # of a column's bins. So many rows at each end can be cut off at any value: 48 for 255 bins


@dataclass(frozen=True, eq=False, kw_only=True)
class BinnedRows:
    by_column: NDArray[np.uint8]  # columns by rows, with 0 for missing
    by_row: NDArray[np.uint8]
    columns: Array  # of the kernel's BINNED_COLUMN, and one more for where the last ends
    terms: TermMatrix  # which need no bins
    meanings: Floats  # columns by bins: the threshold at the top of a number's bin, or a category's index
    frequent_counts: Ints  # by feature
    targets: Floats
    weights: Floats

    @property
    def features(self) -> Ints:
        """The feature that each column of bins belongs to, and then each term's."""
        features, first_term = self.columns["feature"][:-1], self.columns["feature"][-1]
        return np.append(features, first_term + np.arange(self.terms.count))

    @property
    def cell_count(self) -> int:
        """How many sums the rows add to."""
        return self.by_row.size + len(self.terms.indices)

    @property
    def total_bins(self) -> int:
        return int(self.columns["start"][-1]) + self.terms.count


def bin_dataset(data: Dataset, jobs: int | None, most_bins: int = MAX_BINS - 1) -> BinnedRows:
    is_categorical = data.kinds == COLUMN_KINDS["categorical"]
    widths = np.maximum(-(-data.frequent_counts // _CATEGORIES_A_COLUMN), 1)
    features, firsts = np.repeat(np.arange(data.dense_count), widths), widths.cumsum() - widths
    count = len(features)
    by_column, by_row = np.empty((count, data.rows), np.uint8), np.empty((data.rows, count), np.uint8)
    meanings, columns = np.full((count, MAX_BINS), np.inf), np.zeros(count + 1, BINNED_COLUMN)
    columns["categorical"][:-1], columns["feature"] = is_categorical[features], [*features, data.dense_count]

    def bin_columns(part: slice) -> None:
        for at, feature in enumerate(features[part].tolist(), part.start):
            values = data.values[feature]
            if is_categorical[feature]:
                frequent = int(data.frequent_counts[feature])
                named = np.array_split(np.arange(frequent), widths[feature])[at - firsts[feature]]
                found = _bin_categories(values, named, frequent, by_column[at])
                meanings[at, 1 : len(found) + 1] = found
            elif data.kinds[feature] == COLUMN_KINDS["text"]:  # its own bins say only whether it is missing
                found, by_column[at] = [], ~np.isnan(values)
            else:
                found = _thresholds(values, data.kinds[feature] == COLUMN_KINDS["date"], most_bins)
                meanings[at, 1 : len(found) + 1] = found
                write_bins(values, meanings[at, 1 : len(found) + 2], by_column[at])
            columns["bins"][at] = len(found) + 2

    def transpose(rows: slice) -> None:
        by_row[rows] = by_column[:, rows].T

    run_in_slices(bin_columns, count, max(_CELLS_AT_A_TIME // data.rows, 1), jobs)
    run_in_slices(transpose, data.rows, max(2 * _CELLS_AT_A_TIME // count, 1), jobs)
    columns["start"][1:] = columns["bins"][:-1].cumsum()
    return BinnedRows(
        by_column=by_column,
        by_row=by_row,
        columns=columns,
        terms=data.terms,
        meanings=meanings,
        frequent_counts=np.pad(data.frequent_counts, (0, data.terms.count)),
        targets=data.targets,
        weights=data.weights,
    )


def _thresholds(values: Floats, is_date: bool, most_bins: int) -> list[float]:
    ordered, starts = bin_starts(values, most_bins, _TAIL_SHARE)
    return list(map(date_threshold if is_date else number_threshold, ordered[starts - 1], ordered[starts]))


def bin_starts(values: Floats, most_bins: int, tail_share: float) -> tuple[Floats, Ints]:
    """The values in order, and where each bin but the first starts among them. If they are few, each has a bin.

    Otherwise the values of the outermost rows still get a bin each, since what is rare often lies at a far end, and
    those between are cut into runs of about as many rows.
    """
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    starts = np.flatnonzero(ordered[1:] != ordered[:-1])
    starts += 1
    if len(starts) >= most_bins:
        tail = int(most_bins * tail_share)
        low, high = (max(int(one.sum()), 1) for one in (starts[:tail] <= tail, starts[-tail:] >= len(ordered) - tail))
        middle, bins = starts[low - 1 : len(starts) - high + 1], most_bins - low - high
        if len(middle) > 0.99 * (rows := middle[-1] - middle[0]):
            cuts = middle[middle.searchsorted(middle[0] + np.arange(1, bins) * rows // bins)]
        else:
            cuts = middle[1 + even_cuts(np.diff(middle), bins)]
        starts = np.unique(np.concatenate([starts[:low], cuts, starts[-high:]]))
    return ordered, starts


def even_cuts(counts: Ints, most_bins: int) -> Ints:
    """The values after which to cut. A common value gets one bin, and leaves the rest to the others."""
    largest = np.sort(counts)[::-1][:most_bins]
    shares = (counts.sum() - (largest.cumsum() - largest)) / np.arange(most_bins, 0, -1)
    sizes = np.minimum(counts / shares[np.argmax(largest <= shares)], 1)
    return np.flatnonzero(np.diff(np.floor(sizes.cumsum() - sizes / 2 + 1e-6)))


def _bin_categories(values: Floats, named: Ints, frequent_count: int, bins: NDArray[np.uint8]) -> list[float]:
    """Write the bins, and return the categories that have one to themselves. All others share the last."""
    bin_of = np.full(frequent_count + 2, len(named) + 1, np.uint8)
    bin_of[0], bin_of[named + 1] = 0, np.arange(1, len(named) + 1)
    bins[:] = bin_of[np.nan_to_num(values + 1).astype(np.intp)]
    return list(map(float, named))
