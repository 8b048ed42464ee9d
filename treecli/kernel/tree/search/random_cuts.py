"""Extra trees (Geurts, Ernst and Wehenkel 2006): one threshold, drawn evenly from the range of a node's values."""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, declare, double, pointer
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, fmin, isnan
from cython.cimports.treecli.kernel.common.candidates import add_cut, no_candidates, take_cut
from cython.cimports.treecli.kernel.common.rng import draw_share
from cython.cimports.treecli.kernel.common.search import (
    CONSTANT,
    SEARCHED,
    Candidates,
    Contribution,
    Outcome,
    RankedColumn,
    Search,
    Totals,
    plus,
    plus_row,
)
from cython.cimports.treecli.kernel.common.structs import unlikely
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.tree.search.routes import list_cuts

FAR_BELOW = declare(double[2], [0.0, -np.inf])  # a look-up, since a branch would be mispredicted
SIDES = declare(cython.int[3], [0, 1, 2])  # as ranks: missing, up to the threshold, and above it


def search_at_random(
    s: pointer[Search], criterion: Criterion, column: pointer[cython.const[RankedColumn]], values: cython.p_const_double
) -> Outcome:
    """Like `search_ordered`. Missing values are still tried on each side, and alone."""
    own: cython.p_double = s.scratch.values
    rows: cython.p_const_int = column.rows
    count: Py_ssize_t = s.node.rows
    low: double = INFINITY
    high: double = -INFINITY
    missing: bint = False
    first: double
    second: double
    i: Py_ssize_t
    for i in range(0, count, 2):  # in pairs, so that half as many comparisons wait for the one before
        first, second = values[rows[i]], values[rows[min(i + 1, count - 1)]]
        own[i], own[i + 1] = first, second
        if unlikely(first != first or second != second):
            missing, first, second = True, fmin(first, second), fmin(first, second)
        low, high = _least(_least(first, second), low), _greatest(_greatest(first, second), high)
    if low > high or (low == high and not missing):
        return CONSTANT
    share: double = draw_share(address(s.random_state))
    threshold: double = max(low, -DBL_MAX) * (1 - share) + min(high, DBL_MAX) * share
    threshold = threshold if low <= threshold < high else low
    cuts: Candidates = list_cuts_at(s, criterion, threshold, missing)
    if take_cut(s, address(cuts), column.feature):
        s.best.node.threshold, s.best.rank = threshold, column.ranks[rows[_last_yes(s, threshold)]]
    return SEARCHED


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _least(value: double, so_far: double) -> double:
    return value if value < so_far else so_far  # which passes over a NaN value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _greatest(value: double, so_far: double) -> double:
    return value if value > so_far else so_far


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _last_yes(s: pointer[Search], threshold: double) -> Py_ssize_t:
    """A row with the greatest value up to the threshold."""
    own: cython.p_double = s.scratch.values
    greatest: double = -INFINITY
    i: Py_ssize_t
    for i in range(s.node.rows):
        greatest = _greatest(own[i] + FAR_BELOW[own[i] > threshold], greatest)
    i = 0
    while own[i] != greatest:
        i += 1
    return i


def list_cuts_at(s: pointer[Search], criterion: Criterion, threshold: double, has_missing: bint) -> Candidates:
    """The cut of the scratch's `values` at one threshold, which must not leave them all on one side."""
    own: cython.p_double = s.scratch.values
    cuts = declare(Candidates)
    i: Py_ssize_t
    if not s.node.by_residuals:
        for i in range(s.node.rows):
            s.scratch.sides_of_rows[i] = (own[i] <= threshold) + 2 * (own[i] > threshold)
        sides: RankedColumn = RankedColumn(s.scratch.sides_of_rows, address(SIDES[0]), cython.NULL, 0, 2, 0)
        list_cuts(s, criterion, address(sides), address(cuts))
        return cuts
    below: Totals = _totals_below(s, threshold)
    missing: Totals = Totals(0, 0, 0)
    for i in range(s.node.rows if has_missing else 0):
        if isnan(own[i]):
            missing = plus_row(missing, s.node.contributions[i])
    cuts = no_candidates(s, missing.rows)
    add_cut(s, address(cuts), below, missing, 1, True)
    if missing.rows:
        present: Totals = Totals(s.node.weight - missing.weight, -missing.residual_sum, s.node.rows - missing.rows)
        add_cut(s, address(cuts), present, missing, 2, True)
    return cuts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _totals_below(s: pointer[Search], threshold: double) -> Totals:
    """The totals of the rows up to the threshold. Each row is added, times 0 or 1, so that nothing branches."""
    below = declare(Totals, Totals(0, 0, 0))
    own: cython.p_double = s.scratch.values
    rows: pointer[Contribution] = s.node.contributions
    i: Py_ssize_t
    for i in range(s.node.rows):
        is_yes: cython.int = own[i] <= threshold
        below = plus(below, Totals(rows[i].weight * is_yes, rows[i].amount * is_yes, is_yes))
    return below
