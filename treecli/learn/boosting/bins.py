"""A dataset in the form that the booster searches: a byte for each cell. Every fold and round shares it.

A feature is one column of bins. One with more categories than a byte can tell apart is several, each of which names
its own share of them, so that a question can name any category that is not rare.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.threads import run_in_slices
from treecli.data.dataset import Dataset
from treecli.data.term_matrix import NO_TERMS, TermMatrix
from treecli.kernel.common.dtypes import BINNED_COLUMN, COLUMN_KINDS, MASK_BITS, MAX_BINS, TERM_THRESHOLD, SplitKind
from treecli.kernel.common.levels import write_bins
from treecli.kernel.common.threshold import date_threshold, number_threshold
from treecli.kernel.tree import shape

_CELLS_AT_A_TIME = 200_000
_CATEGORIES_A_COLUMN = MAX_BINS - 2  # the other two bins are for missing values and for all other categories
_TAIL_SHARE = 0.19  # of a column's bins. So many rows at each end can be cut off at any value: 48 for 255 bins


@dataclass(frozen=True, eq=False, kw_only=True)
class BinLayout:
    """What each byte of a table's rows stands for."""

    rows: int
    columns: Array  # of the kernel's BINNED_COLUMN, and one more for where the last ends
    meanings: Floats  # columns by bins: the threshold at the top of a number's bin, or a category's index
    frequent_counts: Ints  # by feature
    terms: TermMatrix = NO_TERMS  # which need no bins

    @property
    def width(self) -> int:
        return len(self.meanings)

    @property
    def features(self) -> Ints:
        """The feature that each column of bins belongs to, and then each term's."""
        features, first_term = self.columns["feature"][:-1], self.columns["feature"][-1]
        return np.append(features, first_term + np.arange(self.terms.count))

    @property
    def cell_count(self) -> int:
        """How many sums the rows add to."""
        return self.rows * self.width + len(self.terms.indices)

    @property
    def total_bins(self) -> int:
        return int(self.columns["start"][-1]) + self.terms.count

    def directions(self, monotonic_cst: Sequence[int]) -> NDArray[np.int8]:
        """Of each column, from those of the features. Empty if none has one."""
        return np.array(monotonic_cst, np.int8)[self.features if monotonic_cst else []]

    def binned(self, values: Floats, jobs: int | None) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """Some rows' bins, with 0 for missing: as columns by rows, and as rows by columns."""
        rows = values.shape[1]
        by_column, by_row = np.empty((self.width, rows), np.uint8), np.empty((rows, self.width), np.uint8)

        def bin_columns(part: slice) -> None:
            for at, (_, bins, is_categorical, feature) in enumerate(self.columns[part].tolist(), part.start):
                if is_categorical:
                    bin_of = np.full(self.frequent_counts[feature] + 2, bins - 1, np.uint8)
                    bin_of[0], bin_of[self.meanings[at, 1 : bins - 1].astype(np.intp) + 1] = 0, np.arange(1, bins - 1)
                    by_column[at] = bin_of[np.nan_to_num(values[feature] + 1).astype(np.intp)]
                else:
                    write_bins(values[feature], self.meanings[at, 1:bins], by_column[at])

        def transpose(part: slice) -> None:
            by_row[part] = by_column[:, part].T

        run_in_slices(bin_columns, self.width, max(_CELLS_AT_A_TIME // rows, 1), jobs)
        run_in_slices(transpose, rows, max(2 * _CELLS_AT_A_TIME // self.width, 1), jobs)
        return by_column, by_row

    def nodes_of(self, records: Array) -> tuple[Array, Ints]:
        """The nodes and lists of whole trees, from the kernel's records, which name bins and columns of those."""
        nodes = records["node"].copy()
        kinds, columns = nodes["kind"], records["node"]["feature"]
        nodes["feature"] = self.features[columns]
        asks_term = columns >= self.width
        compares, lists = (kinds == SplitKind.THRESHOLD) & ~asks_term, kinds == SplitKind.FEW_CATEGORIES
        nodes["threshold"][compares] = self.meanings[columns[compares], records["cut"][compares]]
        nodes["threshold"][asks_term] = TERM_THRESHOLD
        many = lists & (self.frequent_counts[nodes["feature"]] > MASK_BITS)
        few = lists & ~many
        nodes["listed"][few] = np.ascontiguousarray(records["yes_bins"][few, :8]).view("<u8")[:, 0] >> 1
        kinds[many] = SplitKind.MANY_CATEGORIES
        shape.link_nodes(nodes)
        listed: list[float] = []
        for node in np.flatnonzero(many):
            categories = self.meanings[columns[node], np.unpackbits(records["yes_bins"][node], bitorder="little") > 0]
            nodes["listed"][node] = len(listed)
            listed += [len(categories), *categories]
        return nodes, np.array(listed, np.int32)


@dataclass(frozen=True, eq=False, kw_only=True)
class BinnedRows(BinLayout):
    by_column: NDArray[np.uint8]
    by_row: NDArray[np.uint8]
    targets: Floats
    weights: Floats


def bin_dataset(data: Dataset, jobs: int | None, most_bins: int = MAX_BINS - 1) -> BinnedRows:
    layout = even_layout(data, jobs, most_bins)
    by_column, by_row = layout.binned(data.values, jobs)
    return BinnedRows(**vars(layout), by_column=by_column, by_row=by_row, targets=data.targets, weights=data.weights)


def even_layout(data: Dataset, jobs: int | None, most_bins: int = MAX_BINS - 1) -> BinLayout:
    is_date = data.kinds == COLUMN_KINDS["date"]
    return layout_by(data, lambda at: _thresholds(data.values[at], is_date[at], most_bins), jobs)


def layout_by(data: Dataset, thresholds_of: Callable[[int], Sequence[float]], jobs: int | None) -> BinLayout:
    """A text's own bins say only whether it is missing."""
    is_categorical, is_text = data.kinds == COLUMN_KINDS["categorical"], data.is_text
    widths = np.maximum(-(-data.frequent_counts // _CATEGORIES_A_COLUMN), 1)
    features, firsts = np.repeat(np.arange(data.dense_count), widths), widths.cumsum() - widths
    meanings, columns = np.full((len(features), MAX_BINS), np.inf), np.zeros(len(features) + 1, BINNED_COLUMN)
    columns["categorical"][:-1], columns["feature"] = is_categorical[features], [*features, data.dense_count]

    def lay_out(part: slice) -> None:
        for at, feature in enumerate(features[part].tolist(), part.start):
            if is_categorical[feature]:
                shares = np.array_split(np.arange(data.frequent_counts[feature]), widths[feature])
                found = shares[at - firsts[feature]].tolist()
            else:
                found = [] if is_text[feature] else thresholds_of(feature)
            meanings[at, 1 : len(found) + 1], columns["bins"][at] = found, len(found) + 2

    run_in_slices(lay_out, len(features), max(_CELLS_AT_A_TIME // data.rows, 1), jobs)
    columns["start"][1:] = columns["bins"][:-1].cumsum()
    frequent_counts = np.pad(data.frequent_counts, (0, data.terms.count))
    return BinLayout(
        rows=data.rows, columns=columns, meanings=meanings, frequent_counts=frequent_counts, terms=data.terms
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
