"""Extra trees (Geurts, Ernst and Wehenkel 2006): one threshold, drawn evenly from the range of a node's values."""

import cython
import numpy as np
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, fmin, isnan
from cython.cimports.treecli.kernel.candidates import add_cut, no_candidates, take_cut
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.ordered import list_cuts
from cython.cimports.treecli.kernel.rng import draw_share
from cython.cimports.treecli.kernel.search import (
    CONSTANT,
    SEARCHED,
    Candidates,
    Column,
    Contribution,
    Outcome,
    Search,
    Totals,
    plus,
    plus_row,
)
from cython.cimports.treecli.kernel.structs import unlikely
from cython.cimports.treecli.kernel.vectors import Vectorised

FAR_BELOW = cython.declare(cython.double[2], [0.0, -np.inf])  # a look-up, since a branch would be mispredicted
LANES = cython.declare(cython.Py_ssize_t, 16)  # as in squared_error.py
SIDES = cython.declare(cython.int[3], [0, 1, 2])  # as ranks: missing, up to the threshold, and above it


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search_at_random(
    s: cython.pointer[Search],
    criterion: Criterion,
    column: cython.pointer[cython.const[Column]],
    values: cython.p_const_double,
) -> Outcome:
    """Like `search_ordered`. Missing values are still tried on each side, and alone."""
    own: cython.p_double = s.scratch.values
    rows: cython.p_const_int = column.rows
    count: cython.Py_ssize_t = s.node.rows
    low: cython.double = INFINITY
    high: cython.double = -INFINITY
    missing: cython.bint = False
    first: cython.double
    second: cython.double
    i: cython.Py_ssize_t
    for i in range(0, count, 2):  # in pairs, so that half as many comparisons wait for the one before
        first, second = values[rows[i]], values[rows[min(i + 1, count - 1)]]
        own[i], own[i + 1] = first, second
        if unlikely(first != first or second != second):
            missing, first, second = True, fmin(first, second), fmin(first, second)
        low, high = _least(_least(first, second), low), _greatest(_greatest(first, second), high)
    if low > high or (low == high and not missing):
        return CONSTANT
    share: cython.double = draw_share(cython.address(s.random_state))
    threshold: cython.double = max(low, -DBL_MAX) * (1 - share) + min(high, DBL_MAX) * share
    threshold = threshold if low <= threshold < high else low
    cuts: Candidates = list_cuts_at(s, criterion, threshold, missing)
    if take_cut(s, cython.address(cuts), column.feature):
        s.best.node.threshold, s.best.rank = threshold, column.ranks[rows[_last_yes(s, threshold)]]
    return SEARCHED


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _least(value: cython.double, so_far: cython.double) -> cython.double:
    return value if value < so_far else so_far  # which passes over a NaN value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _greatest(value: cython.double, so_far: cython.double) -> cython.double:
    return value if value > so_far else so_far


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _last_yes(s: cython.pointer[Search], threshold: cython.double) -> cython.Py_ssize_t:
    """A row with the greatest value up to the threshold."""
    own: cython.p_double = s.scratch.values
    greatest: cython.double = -INFINITY
    i: cython.Py_ssize_t
    for i in range(s.node.rows):
        greatest = _greatest(own[i] + FAR_BELOW[own[i] > threshold], greatest)
    i = 0
    while own[i] != greatest:
        i += 1
    return i


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def list_cuts_at(
    s: cython.pointer[Search], criterion: Criterion, threshold: cython.double, has_missing: cython.bint
) -> Candidates:
    """Of the scratch's `values`, which must not all be on one side."""
    own: cython.p_double = s.scratch.values
    cuts = cython.declare(Candidates)
    i: cython.Py_ssize_t
    if not s.node.by_residuals:
        for i in range(s.node.rows):
            s.scratch.sides_of_rows[i] = (own[i] <= threshold) + 2 * (own[i] > threshold)
        sides: Column = Column(s.scratch.sides_of_rows, cython.address(SIDES[0]), cython.NULL, 0, 2, 0)
        list_cuts(s, criterion, cython.address(sides), cython.address(cuts))
        return cuts
    below: Totals = _totals_below(s, threshold)
    missing: Totals = Totals(0, 0, 0)
    for i in range(s.node.rows if has_missing else 0):
        if isnan(own[i]):
            missing = plus_row(missing, s.node.contributions[i])
    cuts = no_candidates(s, missing.rows)
    add_cut(s, cython.address(cuts), below, missing, 1, True)
    if missing.rows:
        present: Totals = Totals(s.node.weight - missing.weight, -missing.residual_sum, s.node.rows - missing.rows)
        add_cut(s, cython.address(cuts), present, missing, 2, True)
    return cuts


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _totals_below(s: cython.pointer[Search], threshold: cython.double) -> Totals:
    """Each row is added, times 0 or 1, so that nothing branches."""
    below = cython.declare(Totals, Totals(0, 0, 0))
    own: cython.p_double = s.scratch.values
    rows: cython.pointer[Contribution] = s.node.contributions
    in_lanes: cython.Py_ssize_t = s.node.rows & ~15 if s.node.rows >= 64 else 0
    is_yes: cython.int
    i: cython.Py_ssize_t
    if in_lanes:
        _total_in_lanes(s, threshold, in_lanes, cython.address(below))
    for i in range(in_lanes, s.node.rows):
        is_yes = own[i] <= threshold
        below = plus(below, Totals(rows[i].weight * is_yes, rows[i].amount * is_yes, is_yes))
    return below


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _total_in_lanes(
    s: cython.pointer[Search], threshold: cython.double, count: cython.Py_ssize_t, below: cython.pointer[Totals]
) -> Vectorised:
    """Sixteen rows at a time, each with totals of its own."""
    weights = cython.declare(cython.double[16], [0.0] * 16)
    amounts = cython.declare(cython.double[16], [0.0] * 16)
    counts = cython.declare(cython.double[16], [0.0] * 16)
    own: cython.p_double = s.scratch.values
    rows: cython.pointer[Contribution] = s.node.contributions
    is_yes: cython.double
    first: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for first in range(0, count, 16):
        for lane in range(LANES & ~3):
            is_yes = 1.0 if own[first + lane] <= threshold else 0.0
            weights[lane] += rows[first + lane].weight * is_yes
            amounts[lane] += rows[first + lane].amount * is_yes
            counts[lane] += is_yes
    for lane in range(16):
        below[0] = plus(below[0], Totals(weights[lane], amounts[lane], cython.cast(cython.int, counts[lane])))
