"""Squared-error cuts from totals over a node's bins.

Where each value has a bin of its own, the bins are the cuts. Otherwise bounds.py finds the few that have to be opened.
"""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.bounds import list_bounded_cuts
from cython.cimports.treecli.kernel.candidates import add_candidate, add_cut, no_candidates
from cython.cimports.treecli.kernel.criteria.squared_error import squared_error_gain
from cython.cimports.treecli.kernel.node_bins import SHARED_BINS, Bins
from cython.cimports.treecli.kernel.search import Candidates, Column, Contribution, Search, Totals, plus, plus_row
from cython.cimports.treecli.kernel.vectors import Vectorised


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def list_binned_cuts(s: cython.pointer[Search], column: cython.pointer[cython.const[Column]], bins: Bins) -> Candidates:
    histogram = cython.declare(Totals[256])
    _fill(s, histogram, bins.low, bins.high)
    if bins.rank_offset == SHARED_BINS:
        return list_bounded_cuts(s, column, histogram, bins.low, bins.high)
    return _count_table(s, histogram, bins.low, bins.high, bins.rank_offset)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clear(histogram: cython.pointer[Totals], low: cython.int, high: cython.int) -> cython.void:
    histogram[0] = Totals(0, 0, 0)
    memset(histogram + low, 0, (high - low + 1) * cython.sizeof(Totals))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill(
    s: cython.pointer[Search], histogram: cython.pointer[Totals], low: cython.int, high: cython.int
) -> Vectorised:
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
        done = rows & ~3
        for i in range(0, done, 4):
            histogram[bins[i]] = plus_row(histogram[bins[i]], contributions[i])
            odd[bins[i + 1]] = plus_row(odd[bins[i + 1]], contributions[i + 1])
            histogram[bins[i + 2]] = plus_row(histogram[bins[i + 2]], contributions[i + 2])
            odd[bins[i + 3]] = plus_row(odd[bins[i + 3]], contributions[i + 3])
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
    node_weight: cython.double = s.node.weight
    least: cython.int = s.limits.min_samples_leaf
    most: cython.int = s.node.rows - least
    gain: cython.double
    for i in range(count - (missing.rows == 0)):  # a cut after the last parts it only from missing values
        below = plus(below, histogram[filled[i]])
        if not cuts.unhindered:
            add_cut(s, cython.address(cuts), below, missing, filled[i] + rank_offset, True)
        elif least <= below.rows <= most:
            gain = squared_error_gain(node_weight, below.weight, below.residual_sum)
            add_candidate(cython.address(cuts), gain, filled[i] + rank_offset, 0)
    return cuts
