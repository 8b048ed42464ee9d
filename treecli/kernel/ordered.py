"""The best cut of one ordered column at one node: gathering its values, and choosing the quickest exact route."""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.buckets import score_buckets
from cython.cimports.treecli.kernel.classes import score_classes
from cython.cimports.treecli.kernel.sort import sort_keys
from cython.cimports.treecli.kernel.steps import score_sorted, take_best
from cython.cimports.treecli.kernel.structs import (
    CONSTANT,
    IS_MISSING,
    LOST,
    SQUARED_ERROR,
    THRESHOLD,
    WON,
    Key,
    Search,
)

Span = cython.struct(low=cython.int, high=cython.int, has_missing=cython.bint)  # low and high of the values present
SORTED_UP_TO = cython.declare(cython.int, 24)  # rows; above this, buckets are quicker
FEWEST_BINS = cython.declare(cython.int, 16)  # fewer say too little about where the best cut is


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search_ordered(s: cython.pointer[Search]) -> cython.int:
    """Search `s.column`. If it WON, its cut is now the best split; otherwise it LOST or is CONSTANT at this node."""
    if s.criterion != SQUARED_ERROR or s.rows <= (8 if s.column.distinct <= 32 else SORTED_UP_TO):
        return _search_sorted(s)
    span: Span
    # Byte bins are a quarter the size of ranks, so they stay in cache, and they are the buckets already. With only
    # a few values to a bin, most nodes do better with bins of their own, which then hold one value each.
    if s.column.bins and not 255 < s.column.distinct <= 1024:
        gather_bins(s)
        span = _span_of_bins(s)
        if s.column.distinct <= 255 or span.high - span.low >= FEWEST_BINS:
            return CONSTANT if _is_constant(span) else _search_bins(s, span)
    span = _gather_ranks(s)
    return CONSTANT if _is_constant(span) else _record(s, _score_in_own_bins(s, span))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_constant(span: Span) -> cython.bint:
    return span.high == 0 or (span.low == span.high and not span.has_missing)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_bins(s: cython.pointer[Search], span: Span) -> cython.int:
    bins_are_ranks: cython.bint = s.column.distinct <= 255
    if _record(s, score_buckets(s, span.low, span.high, 0 if bins_are_ranks else -1)) == LOST:
        return LOST
    opened: cython.pointer[Key] = s.keys
    if bins_are_ranks or s.node.kind == IS_MISSING:
        return WON
    while opened[0] >> 32 != s.cut:
        opened += 1
    s.cut_bin = s.column.bins[s.column.rows[cython.cast(cython.uint, opened[0])] * s.column.bin_stride]
    return WON


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_sorted(s: cython.pointer[Search]) -> cython.int:
    ranks: cython.p_const_int = s.column.ranks
    rows: cython.p_const_int = s.column.rows
    keys: cython.pointer[Key] = s.keys
    low: cython.int = INT_MAX
    high: cython.int = 0
    rank: cython.int
    i: cython.Py_ssize_t
    bins: cython.p_const_uchar = s.column.bins if s.column.distinct <= 255 else cython.NULL  # the same, but smaller
    stride: cython.Py_ssize_t = s.column.bin_stride
    for i in range(s.rows):
        rank = bins[rows[i] * stride] if bins else ranks[rows[i]]
        keys[i] = cython.cast(Key, rank) << 32 | i
        low, high = min(low, rank), max(high, rank)
    if low == high:
        return CONSTANT
    if s.rows == 2 and s.min_weight == 0:  # Pair: there is one way to part two rows, and it leaves both pure.
        s.missing_rows, s.gains[0], s.steps[0].rank, s.steps[0].rows = low == 0, s.impurity, low, 1
        return _record(s, s.impurity)
    keys = sort_keys(keys, s.spare_keys, s.rows, low, high)
    keys[s.rows] = 0  # which ends the last run of equal ranks
    return _record(s, score_sorted(s, keys) if s.criterion == SQUARED_ERROR else score_classes(s, keys))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _record(s: cython.pointer[Search], top: cython.double) -> cython.int:
    best: cython.Py_ssize_t = take_best(s, top)
    if best < 0:
        return LOST
    has_missing: cython.bint = s.missing_rows > 0
    s.cut, s.cut_bin = s.steps[best >> has_missing].rank, 0
    s.node.kind, s.node.listed = THRESHOLD, 0
    s.node.missing_seen, s.node.missing_yes = has_missing, best & has_missing
    if s.steps[best >> has_missing].rows + s.missing_rows == s.rows:
        s.cut, s.node.kind, s.node.missing_yes = 0, IS_MISSING, True
    return WON


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def gather_bins(s: cython.pointer[Search]) -> cython.void:
    source: cython.p_const_uchar = s.column.bins
    rows: cython.p_const_int = s.column.rows
    bins: cython.p_uchar = s.bins
    count: cython.Py_ssize_t = s.rows
    stride: cython.Py_ssize_t = s.column.bin_stride
    i: cython.Py_ssize_t
    for i in range(0, count - 3, 4):
        bins[i], bins[i + 1] = source[rows[i] * stride], source[rows[i + 1] * stride]
        bins[i + 2], bins[i + 3] = source[rows[i + 2] * stride], source[rows[i + 3] * stride]
    for i in range(count - 3, count):
        bins[i] = source[rows[i] * stride]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _span_of_bins(s: cython.pointer[Search]) -> Span:
    bins: cython.p_uchar = s.bins
    count: cython.Py_ssize_t = s.rows
    i: cython.Py_ssize_t
    memset(bins + count, bins[0], 16)
    lowest: cython.uchar = 255
    below_present: cython.uchar = 255
    highest: cython.uchar = 0
    for i in range((count + 15) & ~15):  # whole vectors
        lowest, highest = min(lowest, bins[i]), max(highest, bins[i])
        below_present = min(below_present, cython.cast(cython.uchar, bins[i] - 1))  # missing wraps round to 255
    return Span(below_present + 1, highest, lowest == 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gather_ranks(s: cython.pointer[Search]) -> Span:
    source: cython.p_const_int = s.column.ranks
    rows: cython.p_const_int = s.column.rows
    ranks: cython.p_int = s.ranks
    count: cython.Py_ssize_t = s.rows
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
@cython.nogil
@cython.exceptval(check=False)
def _score_in_own_bins(s: cython.pointer[Search], span: Span) -> cython.double:
    """Bins over just the gathered ranks, and so as fine as this node allows."""
    ranks: cython.p_int = s.ranks
    bins: cython.p_uchar = s.bins
    shift: cython.int = 0
    while (span.high - span.low) >> shift > 254:
        shift += 1
    base: cython.int = span.low - (1 << shift)  # which leaves bin 0 to the missing values
    i: cython.Py_ssize_t
    for i in range(s.rows):
        bins[i] = max(ranks[i] - base, 0) >> shift
    return score_buckets(s, 1, (span.high - base) >> shift, -1 if shift else base)
