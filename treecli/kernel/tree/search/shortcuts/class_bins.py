"""Class bins: the idea of bounded_bins.py for any number of classes, given whole weights and no missing value.

Each class is counted in each bin. From those counts the criterion bounds the gain inside each bin, and only the bins
that could hold the best cut are opened.
"""

import cython
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.candidates import (
    add_candidate,
    gain_of_scores,
    leaves_enough_rows,
    no_candidates,
)
from cython.cimports.treecli.kernel.common.search import BIN_STRIDE, Candidates, RankedColumn, Search
from cython.cimports.treecli.kernel.common.structs import Key
from cython.cimports.treecli.kernel.common.vectors import Vectorised
from cython.cimports.treecli.kernel.criteria.base import ClassBins, CountingCriterion
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import SHARED_BINS, Bins, open_bins


def list_counted_cuts(
    s: pointer[Search], criterion: CountingCriterion, column: pointer[cython.const[RankedColumn]], bins: Bins
) -> Candidates:
    """The cuts of each bin that could beat both the earlier columns and the other bins."""
    table = declare(ClassBins)
    promising = declare(cython.uchar[256])
    table.low, table.high = bins.low, bins.high
    _count(s, address(table))
    criterion.bound(s, address(table))
    cuts: Candidates = no_candidates(s, 0)
    top: double = _gain_after(s, criterion, address(table), _likeliest(s, address(table)))
    floor: cython.float = (max(top, s.best.best_gain) - 2 * s.node.tolerance) * (1 - 1e-6)
    found: cython.uchar = False
    i: Py_ssize_t
    memset(promising, 0, 256)
    for i in range(bins.low, bins.high + 1):
        promising[i] = (table.ceilings[i] >= floor) & (table.weights[i] > table.weights[i - 1])
        found |= promising[i]
    if found and bins.rank_offset == SHARED_BINS:
        _open(s, criterion, column, address(table), promising, address(cuts))
    elif found:
        for i in range(bins.low, bins.high):
            if promising[i]:
                top = _gain_after(s, criterion, address(table), i)
                add_candidate(address(cuts), top, i + bins.rank_offset, 0)
    return cuts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count(s: pointer[Search], table: pointer[ClassBins]) -> Vectorised:
    cells: cython.p_int = s.scratch.class_bins
    bins: cython.p_uchar = s.scratch.bins
    labels: cython.p_int = s.node.labels
    counts: cython.p_int = s.node.counts
    rows: Py_ssize_t = s.node.rows
    low: Py_ssize_t = table.low
    high: Py_ssize_t = table.high
    padded: Py_ssize_t = (high - low + 9) & ~7  # whole vectors, from the bin before the first
    weights: cython.p_int = address(table.weights[low - 1])
    own: cython.p_int
    total: cython.int
    first: Py_ssize_t
    at: Py_ssize_t
    i: Py_ssize_t
    for at in range(s.node.class_count):
        _clear(cells + s.node.classes[at] * BIN_STRIDE + low - 1, padded)
    for first in range(0, rows - 3, 4):
        for i in range(4):
            cells[labels[first + i] * BIN_STRIDE + bins[first + i]] += counts[first + i]
    for i in range(rows & ~3, rows):
        cells[labels[i] * BIN_STRIDE + bins[i]] += counts[i]
    _clear(weights, padded)
    for at in range(s.node.class_count):
        own, total = cells + s.node.classes[at] * BIN_STRIDE + low - 1, 0
        for first in range(0, padded, 8):
            for i in range(8):
                own[first + i] = total = total + own[first + i]
    for at in range(s.node.class_count):
        own = cells + s.node.classes[at] * BIN_STRIDE + low - 1
        for i in range(padded):
            weights[i] += own[i]
    _clear(address(table.rows[low - 1]), padded)
    if s.limits.min_samples_leaf > 1:
        for i in range(rows):
            table.rows[bins[i]] += 1
        for i in range(low, high + 1):
            table.rows[i] += table.rows[i - 1]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clear(counts: cython.p_int, padded: Py_ssize_t) -> cython.void:
    first: Py_ssize_t
    for first in range(0, padded, 8):
        memset(counts + first, 0, 8 * sizeof(cython.int))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_allowed(s: pointer[Search], table: pointer[ClassBins], at: Py_ssize_t) -> bint:
    weight: double = min(table.weights[at], s.node.weight - table.weights[at])
    return weight >= s.limits.min_weight_leaf and (
        s.limits.min_samples_leaf == 1 or leaves_enough_rows(s, table.rows[at])
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _likeliest(s: pointer[Search], table: pointer[ClassBins]) -> Py_ssize_t:
    """The bin after which a cut seems to gain the most."""
    first: Py_ssize_t = table.low
    last: Py_ssize_t = table.high - 1
    while first < last and not _is_allowed(s, table, first):
        first += 1
    while first < last and not _is_allowed(s, table, last):
        last -= 1
    # Floats from 0 up are in the order of their bits, the last eight of which can carry the bin.
    bits: cython.p_int = cast(cython.p_int, table.estimates)
    best: cython.int = first
    i: cython.int
    for i in range(first, last + 1):
        best = max(best, bits[i] & ~255 | i)
    return best & 255


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gain_after(s: pointer[Search], criterion: CountingCriterion, table: pointer[ClassBins], at: Py_ssize_t) -> double:
    if not _is_allowed(s, table, at):
        return -1
    yes: double = 0
    no: double = 0
    i: Py_ssize_t
    for i in range(s.node.class_count):
        own: cython.p_int = s.scratch.class_bins + s.node.classes[i] * BIN_STRIDE
        yes, no = yes + criterion.term(own[at]), no + criterion.term(own[table.high] - own[at])
    weight: double = table.weights[at]
    return gain_of_scores(s, criterion.score(yes, weight), criterion.score(no, s.node.weight - weight))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _open(
    s: pointer[Search],
    criterion: CountingCriterion,
    column: pointer[cython.const[RankedColumn]],
    table: pointer[ClassBins],
    promising: cython.p_uchar,
    cuts: pointer[Candidates],
) -> cython.void:
    """Scan each run of promising bins from the counts before it."""
    count: Py_ssize_t = 0
    keys: pointer[Key] = open_bins(s, column, promising, address(count))
    bins: cython.p_uchar = s.scratch.bins
    start: Py_ssize_t = 0
    end: Py_ssize_t = 0
    first: Py_ssize_t
    last: Py_ssize_t
    i: Py_ssize_t
    while start < count:
        first = last = bins[cast(cython.uint, keys[start])]
        while last < table.high and (promising[last + 1] or table.weights[last + 1] == table.weights[last]):
            last += 1
        while end < count and bins[cast(cython.uint, keys[end])] <= last:
            end += 1
        for i in range(s.node.class_count):
            s.scratch.side_counts[s.node.classes[i]] = s.scratch.class_bins[s.node.classes[i] * BIN_STRIDE + first - 1]
        criterion.scan(s, cuts, keys + start, end - start - (last == table.high), table.rows[first - 1])
        start = end
