"""Bounded bins: an exact search that sorts only the rows of the bins that could hold the best cut.

With targets in 0..1, a bin's rows amount to some weight of ones and some of zeros. However they are ordered, the
running totals stay inside the parallelogram between "ones first" and "zeros first". Gain is convex in those totals,
so no cut inside the bin gains more than one of the four corners.
"""

import cython
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.candidates import add_sorted_cuts, allowed_gain, no_candidates
from cython.cimports.treecli.kernel.common.search import Candidates, RankedColumn, Search, Totals, plus
from cython.cimports.treecli.kernel.common.structs import Key
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import Bins, fill_histogram, open_bins


def list_bounded_cuts(s: pointer[Search], column: pointer[cython.const[RankedColumn]], bins: Bins) -> Candidates:
    """The cuts of each bin that could beat both the earlier columns and the other bins."""
    suspects = declare(cython.int[256])
    gains = declare(double[256])
    promising = declare(cython.uchar[256])
    histogram = declare(Totals[256])
    fill_histogram(s, bins, histogram)
    missing: Totals = histogram[0]
    count: Py_ssize_t = _accumulate(s, histogram, bins.low, bins.high, missing.rows > 0, suspects)
    top: double = -1
    i: Py_ssize_t
    for i in range(count):  # a cut between bins is a real cut, so the best gains at least as much
        gains[i] = allowed_gain(s, histogram[suspects[i]], True)
        if missing.rows:
            gains[i] = max(gains[i], allowed_gain(s, plus(histogram[suspects[i]], missing), True))
        top = max(top, gains[i])
    floor: double = max(top - 1e-12 * top - s.node.tolerance, s.best.best_gain)
    rate: double = (floor - s.node.tolerance) / s.node.weight
    # Both ends of the column have an excess of zero, give or take rounding.
    margin: double = 1e-13 * floor * s.node.weight if rate > 0 else -INFINITY
    excess: double
    found: bint = False
    memset(promising, 0, 256)
    for i in range(count):
        excess = _most_excess(s, address(histogram[suspects[i] - 1]), Totals(0, 0, 0), rate)
        if missing.rows:
            excess = max(excess, _most_excess(s, address(histogram[suspects[i] - 1]), missing, rate))
        # Between two bins of one target each, the best cut is itself a corner, and may be within the margin.
        promising[suspects[i]] = (excess > margin) | (gains[i] >= max(floor, 0.0))
        found |= promising[suspects[i]]
    return _open(s, column, histogram, promising, missing) if found else no_candidates(s, missing.rows)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _break_even(s: pointer[Search], weight: double, rate: double) -> double:
    """The squared residual sum at which a side gains `rate` times the node's weight. Testing it needs no division."""
    return rate * weight * (s.node.weight - weight)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _accumulate(
    s: pointer[Search],
    histogram: pointer[Totals],
    low: cython.int,
    high: cython.int,
    suspect_all: bint,
    suspects: cython.p_int,
) -> Py_ssize_t:
    """Turn the bins into running totals, and list those that a quick, loose bound cannot put below the best gain."""
    rate: double = 0.0 if suspect_all else max(s.best.best_gain - s.node.tolerance, 0.0) / s.node.weight
    mean: double = s.node.mean
    below: Totals = Totals(0, 0, 0)
    at_end: double = 0
    at_start: double
    count: Py_ssize_t = 0
    i: Py_ssize_t
    histogram[low - 1] = below
    for i in range(low, high + 1):
        own: Totals = histogram[i]
        # The farthest from zero that the residual sum gets inside the bin.
        reach: double = fabs(below.residual_sum + 0.5 * own.residual_sum) + own.weight * (mean * (1 - mean))
        reach += own.residual_sum * (0.5 - mean)
        histogram[i] = below = plus(below, own)
        at_start, at_end = at_end, _break_even(s, below.weight, rate)
        suspects[count] = i
        count += (reach * reach >= min(at_start, at_end)) & (own.rows > 0)
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _excess(s: pointer[Search], weight: double, residual_sum: double, rate: double) -> double:
    return residual_sum * residual_sum - _break_even(s, weight, rate)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _most_excess(s: pointer[Search], running: pointer[Totals], extra: Totals, rate: double) -> double:
    """The greatest excess at a corner of the bin between two `running` totals, with `extra` added to the Yes side."""
    start: Totals = plus(running[0], extra)
    end: Totals = plus(running[1], extra)
    weight: double = running[1].weight - running[0].weight
    ones: double = running[1].residual_sum - running[0].residual_sum + s.node.mean * weight
    zeros: double = weight - ones
    return max(
        max(_excess(s, start.weight, start.residual_sum, rate), _excess(s, end.weight, end.residual_sum, rate)),
        max(
            _excess(s, start.weight + ones, start.residual_sum + ones * (1 - s.node.mean), rate),
            _excess(s, start.weight + zeros, start.residual_sum - zeros * s.node.mean, rate),
        ),
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _open(
    s: pointer[Search],
    column: pointer[cython.const[RankedColumn]],
    running: pointer[Totals],
    promising: cython.p_uchar,
    missing: Totals,
) -> Candidates:
    """Scan each promising bin from the running totals before it."""
    count: Py_ssize_t = 0
    keys: pointer[Key] = open_bins(s, column, promising, address(count))
    bins: cython.p_uchar = s.scratch.bins
    cuts: Candidates = no_candidates(s, missing.rows)
    i: Py_ssize_t = 0
    while i < count:
        own: cython.int = bins[cast(cython.uint, keys[i])]
        rows: cython.int = running[own].rows - running[own - 1].rows
        add_sorted_cuts(s, address(cuts), keys + i, rows, running[own - 1], missing)
        i += rows
    return cuts
