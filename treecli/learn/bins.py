"""A dataset in the form that the booster searches: a byte for each cell. Every fold and round shares it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats, Ints
from treecli.data.dataset import Dataset
from treecli.kernel.layout import COLUMN, COLUMN_KINDS, MAX_BINS
from treecli.kernel.levels import write_bins
from treecli.kernel.threshold import date_threshold, number_threshold
from treecli.threads import run_in_slices

_CELLS_AT_A_TIME = 200_000


@dataclass(frozen=True, eq=False, kw_only=True)
class BinnedRows:
    by_column: NDArray[np.uint8]  # features by rows, with 0 for missing
    by_row: NDArray[np.uint8]
    columns: NDArray[Any]  # of kernel.layout.COLUMN, and one more for where the last ends
    meanings: Floats  # features by bins: the threshold at the top of a number's bin, or a category's index
    frequent_counts: Ints
    targets: Floats
    weights: Floats

    @property
    def total_bins(self) -> int:
        return int(self.columns["start"][-1])


def binned(data: Dataset, jobs: int | None, most_bins: int = MAX_BINS - 1) -> BinnedRows:
    by_column, by_row = np.empty(data.values.shape, np.uint8), np.empty(data.values.shape[::-1], np.uint8)
    meanings, columns = np.full((data.feature_count, MAX_BINS), np.inf), np.zeros(data.feature_count + 1, COLUMN)
    columns["categorical"][:-1] = data.kinds == COLUMN_KINDS["categorical"]

    def bin_columns(part: slice) -> None:
        for at in range(part.start, part.stop):
            values = data.values[at]
            if columns["categorical"][at]:
                found = _bin_categories(values, int(data.frequent_counts[at]), by_column[at])
                meanings[at, 1 : len(found) + 1] = found
            else:
                found = _thresholds(values, data.kinds[at] == COLUMN_KINDS["date"], most_bins)
                meanings[at, 1 : len(found) + 1] = found
                write_bins(values, meanings[at, 1 : len(found) + 2], by_column[at])
            columns["bins"][at] = len(found) + 2

    def transpose(rows: slice) -> None:
        by_row[rows] = by_column[:, rows].T

    run_in_slices(bin_columns, data.feature_count, max(_CELLS_AT_A_TIME // data.rows, 1), jobs)
    run_in_slices(transpose, data.rows, max(2 * _CELLS_AT_A_TIME // data.feature_count, 1), jobs)
    columns["start"][1:] = columns["bins"][:-1].cumsum()
    return BinnedRows(
        by_column=by_column,
        by_row=by_row,
        columns=columns,
        meanings=meanings,
        frequent_counts=data.frequent_counts,
        targets=data.targets,
        weights=data.weights,
    )


def _thresholds(values: Floats, is_date: bool, most_bins: int) -> list[float]:
    """One between every two values if those are few, or else between runs of about as many rows."""
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    rises = ordered[1:] != ordered[:-1]
    distinct = np.count_nonzero(rises) + 1
    if distinct <= most_bins:
        starts = np.flatnonzero(rises) + 1
    elif distinct > 0.99 * len(ordered):
        starts = ordered.searchsorted(ordered[np.arange(1, most_bins) * len(ordered) // most_bins])
    else:
        starts = np.flatnonzero(rises) + 1
        starts = starts[_even_cuts(np.diff(starts, prepend=0, append=len(ordered)), most_bins)]
    starts = np.unique(starts[starts > 0])
    return list(map(date_threshold if is_date else number_threshold, ordered[starts - 1], ordered[starts]))


def _even_cuts(counts: Ints, most_bins: int) -> Ints:
    """The values after which to cut. A common value gets one bin, and leaves the rest to the others."""
    largest = np.sort(counts)[::-1][:most_bins]
    shares = (counts.sum() - (largest.cumsum() - largest)) / np.arange(most_bins, 0, -1)
    sizes = np.minimum(counts / shares[np.argmax(largest <= shares)], 1)
    return np.flatnonzero(np.diff(np.floor(sizes.cumsum() - sizes / 2 + 1e-6)))


def _bin_categories(values: Floats, frequent_count: int, bins: NDArray[np.uint8]) -> list[float]:
    """The commonest get a bin each, and are returned. All others share the last."""
    codes = np.nan_to_num(values + 1).astype(np.intp)
    counts = np.bincount(codes, minlength=frequent_count + 2)[1 : frequent_count + 1]
    named = np.sort((-counts).argsort(kind="stable")[: MAX_BINS - 2])
    bin_of = np.full(frequent_count + 2, len(named) + 1, np.uint8)
    bin_of[0], bin_of[named + 1] = 0, np.arange(1, len(named) + 1)
    bins[:] = bin_of[codes]
    return list(map(float, named))
