"""Squared-error cuts from totals over bins of neighbouring values, so that most rows are never sorted.

Bins rise with rank, and bin 0 holds the missing values. Where each value has a bin of its own, the bins are the
cuts. Otherwise bounds.py finds the few bins that have to be opened.
"""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.bounds import list_bounded_cuts
from cython.cimports.treecli.kernel.candidates import add_cut, no_candidates
from cython.cimports.treecli.kernel.search import Candidates, Column, Contribution, Search, Totals, plus, plus_row

Span = cython.struct(low=cython.int, high=cython.int, has_missing=cython.bint)  # low and high of the values present
FEWEST_BINS = cython.declare(cython.int, 16)  # fewer say too little about where the best cut is
SHARED_BINS = cython.declare(cython.int, -1)  # in place of a rank offset, where a bin may hold several ranks


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def list_binned_cuts(
    s: cython.pointer[Search], column: cython.pointer[cython.const[Column]], cuts: cython.pointer[Candidates]
) -> cython.bint:
    """Like `list_cuts`, for a node that is weighed by residuals."""
    span: Span
    # The column's own bins are a quarter the size of its ranks, so they stay in cache. But with only a few values
    # to a bin, most nodes do better with bins of their own, which then hold one value each.
    if column.bins and not 255 < column.distinct <= 1024:
        span = _gather_bins(s, column)
        if column.distinct <= 255 or span.high - span.low >= FEWEST_BINS:
            if _is_constant(span):
                return False
            cuts[0] = _cuts_of_bins(s, column, span.low, span.high, 0 if column.distinct <= 255 else SHARED_BINS)
            return True
    span = _gather_ranks(s, column)
    if _is_constant(span):
        return False
    cuts[0] = _cuts_of_ranks(s, column, span)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_constant(span: Span) -> cython.bint:
    return span.high == 0 or (span.low == span.high and not span.has_missing)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gather_bins(s: cython.pointer[Search], column: cython.pointer[cython.const[Column]]) -> Span:
    source: cython.p_const_uchar = column.bins
    rows: cython.p_const_int = column.rows
    stride: cython.Py_ssize_t = column.bin_stride
    bins: cython.p_uchar = s.scratch.bins
    count: cython.Py_ssize_t = s.node.rows
    i: cython.Py_ssize_t
    for i in range(0, count - 3, 4):
        bins[i], bins[i + 1] = source[rows[i] * stride], source[rows[i + 1] * stride]
        bins[i + 2], bins[i + 3] = source[rows[i + 2] * stride], source[rows[i + 3] * stride]
    for i in range(count - 3, count):  # always three, so that there is no loop to mispredict
        bins[i] = source[rows[i] * stride]
    memset(bins + count, bins[0], 16)
    lowest: cython.uchar = 255
    below_present: cython.uchar = 255
    highest: cython.uchar = 0
    for i in range((count + 15) & ~15):  # whole vectors
        lowest, highest = min(lowest, bins[i]), max(highest, bins[i])
        below_present = min(below_present, cython.cast(cython.uchar, bins[i] - 1))  # missing wraps round to 255
    return Span(below_present + 1, highest, lowest == 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gather_ranks(s: cython.pointer[Search], column: cython.pointer[cython.const[Column]]) -> Span:
    source: cython.p_const_int = column.ranks
    rows: cython.p_const_int = column.rows
    ranks: cython.p_int = s.scratch.ranks
    count: cython.Py_ssize_t = s.node.rows
    i: cython.Py_ssize_t
    for i in range(0, count - 3, 4):
        ranks[i], ranks[i + 1] = source[rows[i]], source[rows[i + 1]]
        ranks[i + 2], ranks[i + 3] = source[rows[i + 2]], source[rows[i + 3]]
    for i in range(count - 3, count):
        ranks[i] = source[rows[i]]
    low: cython.int = INT_MAX
    high: cython.int = 0
    for i in range(count):
        low, high = min(low, ranks[i]), max(high, ranks[i])
    if low:
        return Span(low, high, False)
    low = high
    for i in range(count):
        low = min(low, ranks[i] if ranks[i] else high)
    return Span(low, high, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cuts_of_ranks(s: cython.pointer[Search], column: cython.pointer[cython.const[Column]], span: Span) -> Candidates:
    """Bin just the gathered ranks, and so as finely as this node allows."""
    ranks: cython.p_int = s.scratch.ranks
    bins: cython.p_uchar = s.scratch.bins
    shift: cython.int = 0
    while (span.high - span.low) >> shift > 254:
        shift += 1
    base: cython.int = span.low - (1 << shift)  # which leaves bin 0 to the missing values
    i: cython.Py_ssize_t
    for i in range(s.node.rows):
        bins[i] = max(ranks[i] - base, 0) >> shift
    return _cuts_of_bins(s, column, 1, (span.high - base) >> shift, SHARED_BINS if shift else base)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cuts_of_bins(
    s: cython.pointer[Search],
    column: cython.pointer[cython.const[Column]],
    low: cython.int,
    high: cython.int,
    rank_offset: cython.int,
) -> Candidates:
    """The rows' bins are in the scratch, from low to high. A bin's rank is its number plus the offset."""
    histogram = cython.declare(Totals[256])
    bins: cython.p_uchar = s.scratch.bins
    rows: cython.Py_ssize_t = s.node.rows
    shift: cython.int = 0
    i: cython.Py_ssize_t
    if rank_offset == SHARED_BINS or high - low >= 3 * rows:  # merge bins until each has a few rows
        while (high - low) >> shift >= 10 + rows // 6:
            shift += 1
    if shift:
        low, high, rank_offset = ((low - 1) >> shift) + 1, ((high - 1) >> shift) + 1, SHARED_BINS
        for i in range((rows + 15) & ~15):  # whole vectors
            bins[i] = cython.cast(cython.ushort, bins[i] + (1 << shift) - 1) >> (shift & 7)
    _fill(s, histogram, low, high)
    if rank_offset == SHARED_BINS:
        return list_bounded_cuts(s, column, histogram, low, high)
    return _count_table(s, histogram, low, high, rank_offset)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clear(histogram: cython.pointer[Totals], low: cython.int, high: cython.int) -> cython.void:
    histogram[0] = Totals(0, 0, 0)
    memset(histogram + low, 0, (high - low + 1) * cython.sizeof(Totals))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fill(
    s: cython.pointer[Search], histogram: cython.pointer[Totals], low: cython.int, high: cython.int
) -> cython.void:
    odd = cython.declare(Totals[256])
    bins: cython.p_uchar = s.scratch.bins
    contributions: cython.pointer[Contribution] = s.node.contributions
    rows: cython.Py_ssize_t = s.node.rows
    done: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    _clear(histogram, low, high)
    # Two halves: with many rows to a bin, a sum would often wait for the one before, so odd rows are totalled apart.
    if rows >= 4 * (high - low + 8):
        _clear(odd, low, high)
        done = rows & ~1
        for i in range(0, done, 2):
            histogram[bins[i]] = plus_row(histogram[bins[i]], contributions[i])
            odd[bins[i + 1]] = plus_row(odd[bins[i + 1]], contributions[i + 1])
        histogram[0] = plus(histogram[0], odd[0])
        for i in range(low, high + 1):
            histogram[i] = plus(histogram[i], odd[i])
    for i in range(done, rows):
        histogram[bins[i]] = plus_row(histogram[bins[i]], contributions[i])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_table(
    s: cython.pointer[Search],
    histogram: cython.pointer[Totals],
    low: cython.int,
    high: cython.int,
    rank_offset: cython.int,
) -> Candidates:
    """Count table: the cut after each bin that has rows."""
    filled = cython.declare(cython.int[256])
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(low, high + 1):
        filled[count] = i
        count += histogram[i].rows > 0
    below: Totals = Totals(0, 0, 0)
    missing: Totals = histogram[0]
    cuts: Candidates = no_candidates(s, missing.rows)
    for i in range(count - (missing.rows == 0)):  # a cut after the last parts it only from missing values
        below = plus(below, histogram[filled[i]])
        add_cut(s, cython.address(cuts), below, missing, filled[i] + rank_offset, True)
    return cuts
