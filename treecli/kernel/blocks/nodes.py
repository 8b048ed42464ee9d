"""One block's share of a growing tree. `order` lists its rows, and `spans` says where in that each node's are."""

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, declare, double, pointer
from cython.cimports.treecli.kernel.boosting.grower import partition_by_bins
from cython.cimports.treecli.kernel.boosting.histogram import sum_columns
from cython.cimports.treecli.kernel.boosting.structs import BLOCK, BinnedColumn, Span, Sums, plus
from cython.cimports.treecli.kernel.common.structs import prefetch


def partition(
    by_column: cython.const[cython.uchar][:, ::1],
    order: cython.int[::1],
    spans: Span[::1],
    splits: cython.const[cython.int][:, ::1],
    is_yes: cython.const[cython.uchar][:, ::1],
) -> None:
    """Each split is a node, its Yes child with No next, and a column. `is_yes` has the answer of each of its bins."""
    spare: cython.int[::1] = np.empty(order.shape[0], np.int32)
    at: Py_ssize_t
    with cython.nogil:
        for at in range(splits.shape[0]):
            span: Span = spans[splits[at, 0]]
            bins: cython.p_const_uchar = address(by_column[splits[at, 2], 0])
            middle: cython.int = partition_by_bins(
                address(order[0]), span, bins, address(is_yes[at, 0]), address(spare[0])
            )
            spans[splits[at, 1]], spans[splits[at, 1] + 1] = Span(span.start, middle), Span(middle, span.end)


def add_histograms(
    by_row: cython.const[cython.uchar][:, ::1],
    columns: cython.const[BinnedColumn][::1],
    amounts: cython.const[Sums][::1],
    labels: cython.const[double][::1],
    order: cython.const[cython.int][::1],
    spans: cython.const[Span][::1],
    square_scale: double,
    histograms: Sums[:, :, ::1],
) -> None:
    """Add the rows of each of these spans to its own histogram, or with several, to that of the row's label.

    One more bin, after the columns', gets the sum of the gradients' squares times a scale, if that is not 0.
    """
    own = declare(Sums[2048])
    cells = declare(cython.p_const_uchar[2048])
    width: Py_ssize_t = by_row.shape[1]
    at: Py_ssize_t
    i: Py_ssize_t
    column: Py_ssize_t
    with cython.nogil:
        for at in range(spans.shape[0]):
            start: Py_ssize_t = spans[at].start
            while start < spans[at].end:
                rows: cython.p_const_int = address(order[start])
                count: Py_ssize_t = min(spans[at].end - start, BLOCK)
                start += count
                for i in range(count):
                    own[i], cells[i] = amounts[rows[i]], address(by_row[rows[i], 0])
                    prefetch(cells[i])
                    prefetch(cells[i] + width - 1)
                squares: cython.longlong = 0
                for i in range(count if square_scale else 0):
                    squares += cast(cython.longlong, square_scale * own[i].gradient * own[i].gradient)
                histograms[at, 0, columns[width].start].gradient += squares
                if histograms.shape[1] == 1:
                    sum_columns(address(columns[0]), Span(0, width), cells, own, count, address(histograms[at, 0, 0]))
                    continue
                for i in range(count):
                    histogram: pointer[Sums] = address(histograms[at, cast(Py_ssize_t, labels[rows[i]]), 0])
                    for column in range(width):
                        into: pointer[Sums] = histogram + columns[column].start + cells[i][column]
                        into[0] = plus(into[0], own[i])


def add_values(
    order: cython.const[cython.int][::1],
    spans: cython.const[Span][::1],
    values: cython.const[double][::1],
    scores: double[::1],
) -> None:
    """Add to each row's score the value of the span that it is in."""
    at: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for at in range(spans.shape[0]):
            for i in range(spans[at].start, spans[at].end):
                scores[order[i]] += values[at]
