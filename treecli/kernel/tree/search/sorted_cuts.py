"""A column's cuts by sorting the node's rows and scanning them. This route always works."""

import cython
from cython import Py_ssize_t, address, bint, cast, double, pointer, sizeof
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.common.candidates import (
    add_candidate,
    add_sorted_cuts,
    constrained_gain,
    gain_if,
    gain_of_scores,
    leaves_enough_rows,
    no_candidates,
)
from cython.cimports.treecli.kernel.common.search import (
    Candidate,
    Candidates,
    RankedColumn,
    Search,
    Totals,
    plus_row,
    rank_of,
)
from cython.cimports.treecli.kernel.common.sort import sort_keys
from cython.cimports.treecli.kernel.common.structs import Key, Sample
from cython.cimports.treecli.kernel.criteria.base import CountingCriterion, Criterion


def list_sorted_cuts(
    s: pointer[Search],
    criterion: Criterion,
    column: pointer[cython.const[RankedColumn]],
    by_counts: bint,
    cuts: pointer[Candidates],
) -> cython.void:
    """Fill in `cuts`. Its count is -1 if the column is constant at this node."""
    keys: pointer[Key] = sorted_rows(s, column)
    i: Py_ssize_t
    keys[s.node.rows] = 0
    if keys[0] >> 32 == keys[s.node.rows - 1] >> 32:
        cuts.count = -1
    elif by_counts and keys[0] >> 32:  # no value is missing
        cuts[0] = no_candidates(s, 0)
        for i in range(s.node.class_count):
            s.scratch.side_counts[s.node.classes[i]] = 0
        cast(CountingCriterion, criterion).scan(s, cuts, keys, s.node.rows - 1, 0)
    else:
        cuts[0] = _scan_residuals(s, keys) if s.node.by_residuals else _sweep_classes(s, criterion, keys)


def sorted_rows(s: pointer[Search], column: pointer[cython.const[RankedColumn]]) -> pointer[Key]:
    """The node's rows by rank, so with the missing first."""
    keys: pointer[Key] = s.scratch.keys
    own: RankedColumn = column[0]
    low: cython.int = INT_MAX
    high: cython.int = 0
    i: Py_ssize_t
    for i in range(s.node.rows):
        rank: cython.int = rank_of(address(own), i)
        keys[i] = cast(Key, rank) << 32 | i
        low, high = min(low, rank), max(high, rank)
    return keys if low == high else sort_keys(keys, s.scratch.spare_keys, s.node.rows, low, high)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan_residuals(s: pointer[Search], keys: pointer[Key]) -> Candidates:
    missing: Totals = Totals(0, 0, 0)
    while keys[missing.rows] >> 32 == 0:
        missing = plus_row(missing, s.node.contributions[keys[missing.rows]])
    cuts: Candidates = no_candidates(s, missing.rows)
    if s.node.rows == 2 and s.limits.min_weight_leaf == 0 and not s.constrained:
        # Pair: there is one way to part two rows, and it removes all their error, however unlike their weights.
        add_candidate(address(cuts), s.node.impurity, keys[0] >> 32, 1)
        return cuts
    # The cut after the last row matters only if it leaves missing values on the other side.
    count: Py_ssize_t = s.node.rows - max(missing.rows, 1)
    add_sorted_cuts(s, address(cuts), keys + missing.rows, count, Totals(0, 0, 0), missing)
    return cuts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sweep_classes(s: pointer[Search], criterion: Criterion, keys: pointer[Key]) -> Candidates:
    """Score each side from its own end, since subtracting from the node's totals would drown a small side."""
    rows: Py_ssize_t = s.node.rows
    missing: Py_ssize_t = 0
    while keys[missing] >> 32 == 0:
        missing += 1
    memcpy(keys + rows, keys, missing * sizeof(Key))  # so the present rows have the missing at either end
    present: pointer[Key] = keys + missing
    sides: Py_ssize_t = 2 if missing else 1
    count: Py_ssize_t = rows - max(missing, 1)
    cuts: Candidates = no_candidates(s, missing)
    cuts.count = sides * count
    missing_yes: Py_ssize_t
    i: Py_ssize_t
    gain: double
    yes: Sample
    no: Sample
    for missing_yes in range(sides):
        ahead: Py_ssize_t = missing * missing_yes
        criterion.sweep(s, present - ahead, 1, s.scratch.yes_scores)
        criterion.sweep(s, present - ahead + rows - 1, -1, s.scratch.no_scores + rows - 1)
        s.scratch.yes_scores[rows - 1] = s.scratch.no_scores[rows] = -INFINITY  # all rows on one side
        if s.constrained:
            criterion.sweep_values(s, present - ahead, 1, s.scratch.yes_sides)
            criterion.sweep_values(s, present - ahead + rows - 1, -1, s.scratch.no_sides + rows - 1)
        for i in range(count):
            yes_rows: Py_ssize_t = ahead + i + 1
            gain = gain_of_scores(s, s.scratch.yes_scores[yes_rows - 1], s.scratch.no_scores[yes_rows])
            allowed: bint = leaves_enough_rows(s, yes_rows) & ((present[i] ^ present[i + 1]) >> 32 != 0)
            gain = gain_if(allowed, gain)
            if s.constrained and gain >= 0:
                yes, no = s.scratch.yes_sides[yes_rows - 1], s.scratch.no_sides[yes_rows]
                gain = constrained_gain(s, gain, yes.target, no.target, yes.weight, missing + i + 1 < rows)
            cuts.items[sides * i + missing_yes] = Candidate(gain, present[i] >> 32, i + 1)
            cuts.top_gain = max(cuts.top_gain, gain)
    return cuts
