"""A node's rows in bins of neighbouring values, so that most of them need never be sorted.

Bins rise with rank, and bin 0 holds the missing values. Each row's bin goes in the scratch.
"""

import cython
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.search import (
    Contribution,
    RankedColumn,
    Search,
    Totals,
    plus_row,
    tallied_ones,
    tallied_rows,
    tallied_weight,
)
from cython.cimports.treecli.kernel.common.sort import sort_keys
from cython.cimports.treecli.kernel.common.structs import Key, prefetch
from cython.cimports.treecli.kernel.common.vectors import Vectorised
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import SHARED_BINS, Bins, is_constant

FEWEST_BINS = declare(cython.int, 16)  # fewer say too little about where the best cut is


def bin_rows(s: pointer[Search], column: pointer[cython.const[RankedColumn]], rows_a_bin: cython.int) -> Bins:
    """Bin the node's rows. Bins that hold several values are merged until each has about `rows_a_bin` rows."""
    found = declare(Bins)
    _bin_rows(s, column, 10 + s.node.rows // rows_a_bin, address(found))
    return found


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bin_rows(
    s: pointer[Search], column: pointer[cython.const[RankedColumn]], most_shared: cython.int, found: pointer[Bins]
) -> Vectorised:
    # The column's own bins are a quarter the size of its ranks, so they stay in cache. But with only a few values
    # to a bin, most nodes do better with bins of their own, which then hold one value each.
    has_own: bint = column.bins != cython.NULL and not 255 < column.distinct <= 1024
    if has_own:
        found[0] = _gather_bins(s, column)
    if not has_own or (found.rank_offset == SHARED_BINS and found.high - found.low < FEWEST_BINS):
        found[0] = _bin_ranks(s, _gather_ranks(s, column))
    if found.rank_offset == SHARED_BINS or found.high - found.low >= 3 * s.node.rows:
        _merge(s, found, most_shared)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gather_bins(s: pointer[Search], column: pointer[cython.const[RankedColumn]]) -> Bins:
    source: cython.p_const_uchar = column.bins
    rows: cython.p_const_int = column.rows
    stride: Py_ssize_t = column.bin_stride
    bins: cython.p_uchar = s.scratch.bins
    count: Py_ssize_t = s.node.rows
    i: Py_ssize_t
    for i in range(0, count - 3, 4):
        bins[i], bins[i + 1] = source[rows[i] * stride], source[rows[i + 1] * stride]
        bins[i + 2], bins[i + 3] = source[rows[i + 2] * stride], source[rows[i + 3] * stride]
    for i in range(count - 3, count):  # always three, so that there is no loop to mispredict
        bins[i] = source[rows[i] * stride]
    memset(bins + count, bins[0], 32)
    lowest: cython.uchar = 255
    below_present: cython.uchar = 255
    highest: cython.uchar = 0
    for i in range((count + 31) & ~31):  # whole vectors
        lowest, highest = min(lowest, bins[i]), max(highest, bins[i])
        below_present = min(below_present, cast(cython.uchar, bins[i] - 1))  # missing wraps round to 255
    return Bins(below_present + 1, highest, lowest == 0, 0 if column.distinct <= 255 else SHARED_BINS)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gather_ranks(s: pointer[Search], column: pointer[cython.const[RankedColumn]]) -> Bins:
    """Copy the rows' ranks to the scratch, and return their span, as if each rank were a bin."""
    source: cython.p_const_int = column.ranks
    rows: cython.p_const_int = column.rows
    ranks: cython.p_int = s.scratch.ranks
    count: Py_ssize_t = s.node.rows
    i: Py_ssize_t
    for i in range(0, count - 3, 4):
        ranks[i], ranks[i + 1] = source[rows[i]], source[rows[i + 1]]
        ranks[i + 2], ranks[i + 3] = source[rows[i + 2]], source[rows[i + 3]]
    for i in range(count - 3, count):
        ranks[i] = source[rows[i]]
    first: cython.int = ranks[0]
    for i in range(32):  # to fill whole vectors
        ranks[count + i] = first
    lowest: cython.int = INT_MAX
    below_present: cython.uint = INT_MAX - 1
    highest: cython.int = 0
    for i in range((count + 7) & ~7):
        lowest, highest = min(lowest, ranks[i]), max(highest, ranks[i])
        below_present = min(below_present, cast(cython.uint, ranks[i] - 1))
    return Bins(below_present + 1, highest, lowest == 0, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bin_ranks(s: pointer[Search], span: Bins) -> Bins:
    """Bin just the gathered ranks, and so as finely as this node allows."""
    if is_constant(span):
        return span
    ranks: cython.p_int = s.scratch.ranks
    bins: cython.p_uchar = s.scratch.bins
    shift: cython.int = 0
    while (span.high - span.low) >> shift > 254:
        shift += 1
    base: cython.int = span.low - (1 << shift)  # which leaves bin 0 to the missing values
    i: Py_ssize_t
    for i in range((s.node.rows + 31) & ~31):
        bins[i] = max(ranks[i] - base, 0) >> shift
    return Bins(1, (span.high - base) >> shift, span.has_missing, SHARED_BINS if shift else base)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge(s: pointer[Search], found: pointer[Bins], most: cython.int) -> cython.void:
    bins: cython.p_uchar = s.scratch.bins
    shift: cython.int = 0
    i: Py_ssize_t
    while (found.high - found.low) >> shift >= most:
        shift += 1
    if shift:
        found.low, found.high = ((found.low - 1) >> shift) + 1, ((found.high - 1) >> shift) + 1
        found.rank_offset = SHARED_BINS
        for i in range((s.node.rows + 31) & ~31):
            bins[i] = cast(cython.ushort, bins[i] + (1 << shift) - 1) >> (shift & 7)


def fill_histogram(s: pointer[Search], bins: Bins, histogram: pointer[Totals]) -> cython.void:
    """Total the node's rows by bin. Bins outside its span, other than bin 0, are left as they were."""
    row_bins: cython.p_uchar = s.scratch.bins
    contributions: pointer[Contribution] = s.node.contributions
    i: Py_ssize_t
    if s.node.has_tallies and s.node.rows > 2 * (bins.high - bins.low):
        _fill_by_tallies(s, bins, histogram)
        return
    histogram[0] = Totals(0, 0, 0)
    memset(histogram + bins.low, 0, (bins.high - bins.low + 1) * sizeof(Totals))
    for i in range(s.node.rows):
        histogram[row_bins[i]] = plus_row(histogram[row_bins[i]], contributions[i])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill_by_tallies(s: pointer[Search], bins: Bins, histogram: pointer[Totals]) -> cython.void:
    sums = declare(cython.longlong[512])  # two for each bin, which rows take in turn, so that half as many wait
    row_bins: cython.p_uchar = s.scratch.bins
    tallies: cython.p_longlong = s.node.tallies
    count: Py_ssize_t = s.node.rows
    i: Py_ssize_t
    sums[0] = sums[1] = 0
    memset(address(sums[2 * bins.low]), 0, 2 * (bins.high - bins.low + 1) * sizeof(cython.longlong))
    sums[2 * row_bins[0]] = tallies[0] if count & 1 else 0
    for i in range(count & 1, count, 2):
        sums[2 * row_bins[i]] += tallies[i]
        sums[2 * row_bins[i + 1] + 1] += tallies[i + 1]
    mean: double = s.node.mean
    histogram[0] = _untallied(sums[0] + sums[1], mean)
    for i in range(bins.low, bins.high + 1):
        histogram[i] = _untallied(sums[2 * i] + sums[2 * i + 1], mean)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _untallied(tally: cython.longlong, mean: double) -> Totals:
    weight: double = tallied_weight(tally)
    ones: double = tallied_ones(tally)
    return Totals(weight, ones * (1 - mean) - (weight - ones) * mean, tallied_rows(tally))


def open_bins(
    s: pointer[Search],
    column: pointer[cython.const[RankedColumn]],
    promising: cython.p_const_uchar,
    opened: pointer[Py_ssize_t],
) -> pointer[Key]:
    """The rows of the promising bins by rank, and then a key of 0. `opened` gets their number."""
    keys: pointer[Key] = s.scratch.keys
    bins: cython.p_uchar = s.scratch.bins
    count: Py_ssize_t = 0
    first: Py_ssize_t
    i: Py_ssize_t
    memset(bins + s.node.rows, 0, 8)  # as if missing, which is never opened
    for first in range(0, s.node.rows, 8):
        for i in range(8):
            keys[count] = first + i
            count += promising[bins[first + i]]
    low: cython.int = INT_MAX
    high: cython.int = 0
    for i in range(count):
        rank: cython.int = column.ranks[column.rows[keys[i]]]
        prefetch(s.node.contributions + keys[i])
        low, high = min(low, rank), max(high, rank)
        keys[i] |= cast(Key, rank) << 32
    keys = sort_keys(keys, s.scratch.spare_keys, count, low, high)
    keys[count], opened[0] = 0, count
    return keys
