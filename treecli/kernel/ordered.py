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
FEWEST_BINS = cython.declare(cython.int, 8)  # fewer say too little about where the best cut is


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search_ordered(s: cython.pointer[Search]) -> cython.int:
    """Search `s.column`. If it WON, its cut is now the best split; otherwise it LOST or is CONSTANT at this node."""
    span: Span
    if s.criterion == SQUARED_ERROR and s.rows > SORTED_UP_TO and s.column.bins:
        # Byte bins: a quarter the size of ranks, so they stay in cache, and they are the buckets already.
        span = _gather_bins(s)
        if span.high == 0 or (s.column.bins_are_ranks and span.low == span.high and not span.has_missing):
            return CONSTANT
        if s.column.bins_are_ranks or span.high - span.low >= FEWEST_BINS:
            return _record(s, score_buckets(s, span.low, span.high, 0 if s.column.bins_are_ranks else -1))
    ranks: cython.p_const_int = s.column.ranks
    rows: cython.p_const_int = s.column.rows
    keys: cython.pointer[Key] = s.keys
    low: cython.int = INT_MAX
    high: cython.int = 0
    rank: cython.int
    i: cython.Py_ssize_t
    for i in range(s.rows):
        rank = ranks[rows[i]]
        keys[i] = cython.cast(Key, rank) << 32 | i
        low, high = min(low, rank), max(high, rank)
    if low == high:
        return CONSTANT
    if s.rows == 2 and s.min_weight == 0:  # Pair: there is one way to part two rows, and it leaves both pure.
        s.missing_rows, s.gains[0], s.steps[0].rank, s.steps[0].rows = low == 0, s.impurity, low, 1
        return _record(s, s.impurity)
    if s.criterion == SQUARED_ERROR and s.rows > SORTED_UP_TO:
        return _record(s, _score_in_own_bins(s, low, high))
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
    s.cut = s.steps[best >> has_missing].rank
    s.node.kind, s.node.listed = THRESHOLD, 0
    s.node.missing_seen, s.node.missing_yes = has_missing, best & has_missing
    if s.steps[best >> has_missing].rows + s.missing_rows == s.rows:
        s.cut, s.node.kind, s.node.missing_yes = 0, IS_MISSING, True
    return WON


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gather_bins(s: cython.pointer[Search]) -> Span:
    source: cython.p_const_uchar = s.column.bins
    rows: cython.p_const_int = s.column.rows
    bins: cython.p_uchar = s.bins
    count: cython.Py_ssize_t = s.rows
    i: cython.Py_ssize_t
    for i in range(0, count - 3, 4):
        bins[i], bins[i + 1] = source[rows[i]], source[rows[i + 1]]
        bins[i + 2], bins[i + 3] = source[rows[i + 2]], source[rows[i + 3]]
    for i in range(count - 3, count):
        bins[i] = source[rows[i]]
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
def _score_in_own_bins(s: cython.pointer[Search], low: cython.int, high: cython.int) -> cython.double:
    """For a node that lies within a few of the column's bins, make finer ones from the ranks in `s.keys`."""
    i: cython.Py_ssize_t
    rank: cython.int
    if low == 0:
        low = high
        for i in range(s.rows):
            rank = s.keys[i] >> 32
            low = min(low, rank if rank else high)
    shift: cython.int = 0
    while (high - low) >> shift > 254:
        shift += 1
    for i in range(s.rows):
        rank = s.keys[i] >> 32
        s.bins[i] = ((rank - low) >> shift) + 1 if rank else 0
    return score_buckets(s, 1, ((high - low) >> shift) + 1, -1 if shift else low - 1)
