"""The best cut of one ordered column at one node. Sorting its rows always works; histogram.py can often spare it."""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.candidates import (
    add_candidate,
    add_sorted_cuts,
    gain_if,
    gain_of_scores,
    held_gain,
    leaves_enough_rows,
    no_candidates,
    take_cut,
)
from cython.cimports.treecli.kernel.class_bins import list_counted_cuts
from cython.cimports.treecli.kernel.criteria.base import CountingCriterion, Criterion
from cython.cimports.treecli.kernel.few_rows import sort_few_rows
from cython.cimports.treecli.kernel.histogram import list_binned_cuts
from cython.cimports.treecli.kernel.node_bins import Bins, bin_rows, is_constant
from cython.cimports.treecli.kernel.search import (
    CONSTANT,
    SEARCHED,
    Candidate,
    Candidates,
    Column,
    Outcome,
    Search,
    Totals,
    plus_row,
    rank_of,
)
from cython.cimports.treecli.kernel.sort import FEW_KEYS, FEW_RANKS, sort_keys
from cython.cimports.treecli.kernel.structs import Key, Sample
from cython.cimports.treecli.kernel.vectors import Vectorised

MANY_VALUES = cython.declare(cython.int, 1024)  # distinct values; with more, parting by bins pays


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search_ordered(
    s: cython.pointer[Search], criterion: Criterion, column: cython.pointer[cython.const[Column]]
) -> Outcome:
    """Make the column's best cut the node's best split, if it beats those of earlier columns."""
    cuts = cython.declare(Candidates)
    if not list_cuts(s, criterion, column, cython.address(cuts)):
        return CONSTANT
    if take_cut(s, cython.address(cuts), column.feature) and cuts.opened and column.distinct > MANY_VALUES:
        s.best.bin = _bin_of(s.best.rank, cuts.opened, column)
    return SEARCHED


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bin_of(
    rank: Key, keys: cython.pointer[cython.const[Key]], column: cython.pointer[cython.const[Column]]
) -> cython.int:
    while keys[0] >> 32 != rank:
        keys += 1
    return column.bins[column.rows[cython.cast(cython.uint, keys[0])] * column.bin_stride]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def list_cuts(
    s: cython.pointer[Search],
    criterion: Criterion,
    column: cython.pointer[cython.const[Column]],
    cuts: cython.pointer[Candidates],
) -> cython.bint:
    """List the cuts that could be the best, by the quickest exact route. False if the column is constant here."""
    bins: Bins
    if s.node.by_residuals:
        if s.node.rows <= (8 if column.distinct <= 32 else 24):  # so few sort faster
            return _list_sorted_cuts(s, criterion, column, cuts)
        bins = bin_rows(s, column, 6)
        if not is_constant(bins):
            cuts[0] = list_binned_cuts(s, column, bins)
        return not is_constant(bins)
    if _can_count(s, criterion) and s.node.rows > 24 + 4 * s.node.class_count:
        bins = bin_rows(s, column, 2 + s.node.class_count // 3)
        if is_constant(bins):
            return False
        if not bins.has_missing:
            cuts[0] = list_counted_cuts(s, cython.cast(CountingCriterion, criterion), column, bins)
            return True
    return _list_sorted_cuts(s, criterion, column, cuts)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _can_count(s: cython.pointer[Search], criterion: Criterion) -> cython.bint:
    return criterion.counts and s.limits.whole_weights and not s.constrained


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _list_sorted_cuts(
    s: cython.pointer[Search],
    criterion: Criterion,
    column: cython.pointer[cython.const[Column]],
    cuts: cython.pointer[Candidates],
) -> cython.bint:
    keys: cython.pointer[Key] = s.scratch.keys
    i: cython.Py_ssize_t
    if s.node.rows <= FEW_KEYS and column.distinct < FEW_RANKS:
        _sort_few_rows(column, s.node.rows, keys)
    else:
        keys = _sorted_rows(s, column)
    if keys[0] >> 32 == keys[s.node.rows - 1] >> 32:
        return False
    keys[s.node.rows] = 0
    if s.node.by_residuals:
        cuts[0] = _scan_residuals(s, keys)
    elif _can_count(s, criterion) and keys[0] >> 32:
        cuts[0] = no_candidates(s, 0)
        for i in range(s.node.class_count):
            s.scratch.side_counts[s.node.classes[i]] = 0
        cython.cast(CountingCriterion, criterion).scan(s, cuts, keys, s.node.rows - 1, 0)
    else:
        cuts[0] = _sweep_classes(s, criterion, keys)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sorted_rows(s: cython.pointer[Search], column: cython.pointer[cython.const[Column]]) -> cython.pointer[Key]:
    """The node's rows by rank, so with the missing first."""
    keys: cython.pointer[Key] = s.scratch.keys
    own: Column = column[0]
    low: cython.int = INT_MAX
    high: cython.int = 0
    rank: cython.int
    i: cython.Py_ssize_t
    for i in range(s.node.rows):
        rank = rank_of(cython.address(own), i)
        keys[i] = cython.cast(Key, rank) << 32 | i
        low, high = min(low, rank), max(high, rank)
    return keys if low == high else sort_keys(keys, s.scratch.spare_keys, s.node.rows, low, high)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_few_rows(
    column: cython.pointer[cython.const[Column]], count: cython.Py_ssize_t, keys: cython.pointer[Key]
) -> Vectorised:
    sort_few_rows(column, count, keys)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scan_residuals(s: cython.pointer[Search], keys: cython.pointer[Key]) -> Candidates:
    missing: Totals = Totals(0, 0, 0)
    while keys[missing.rows] >> 32 == 0:
        missing = plus_row(missing, s.node.contributions[keys[missing.rows]])
    cuts: Candidates = no_candidates(s, missing.rows)
    if s.node.rows == 2 and s.limits.min_weight_leaf == 0 and not s.constrained:
        # Pair: there is one way to part two rows, and it removes all their error, however unlike their weights.
        add_candidate(cython.address(cuts), s.node.impurity, keys[0] >> 32, 1)
        return cuts
    # The cut after the last row matters only if it leaves missing values on the other side.
    count: cython.Py_ssize_t = s.node.rows - max(missing.rows, 1)
    add_sorted_cuts(s, cython.address(cuts), keys + missing.rows, count, Totals(0, 0, 0), missing)
    return cuts


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sweep_classes(s: cython.pointer[Search], criterion: Criterion, keys: cython.pointer[Key]) -> Candidates:
    """Class sweep: score each side from its own end, since subtracting from the node would drown a small one."""
    rows: cython.Py_ssize_t = s.node.rows
    missing: cython.Py_ssize_t = 0
    while keys[missing] >> 32 == 0:
        missing += 1
    memcpy(keys + rows, keys, missing * cython.sizeof(Key))  # so the present rows have the missing at either end
    present: cython.pointer[Key] = keys + missing
    sides: cython.Py_ssize_t = 2 if missing else 1
    count: cython.Py_ssize_t = rows - max(missing, 1)
    cuts: Candidates = no_candidates(s, missing)
    cuts.count = sides * count
    missing_yes: cython.Py_ssize_t
    ahead: cython.Py_ssize_t
    yes_rows: cython.Py_ssize_t
    i: cython.Py_ssize_t
    gain: cython.double
    allowed: cython.bint
    yes: Sample
    no: Sample
    for missing_yes in range(sides):
        ahead = missing * missing_yes
        criterion.sweep(s, present - ahead, 1, s.scratch.yes_scores)
        criterion.sweep(s, present - ahead + rows - 1, -1, s.scratch.no_scores + rows - 1)
        s.scratch.yes_scores[rows - 1] = s.scratch.no_scores[rows] = -INFINITY  # all rows on one side
        if s.constrained:
            criterion.sweep_values(s, present - ahead, 1, s.scratch.yes_sides)
            criterion.sweep_values(s, present - ahead + rows - 1, -1, s.scratch.no_sides + rows - 1)
        for i in range(count):
            yes_rows = ahead + i + 1
            gain = gain_of_scores(s, s.scratch.yes_scores[yes_rows - 1], s.scratch.no_scores[yes_rows])
            allowed = leaves_enough_rows(s, yes_rows) & ((present[i] ^ present[i + 1]) >> 32 != 0)
            gain = gain_if(allowed, gain)
            if s.constrained and gain >= 0:
                yes, no = s.scratch.yes_sides[yes_rows - 1], s.scratch.no_sides[yes_rows]
                gain = held_gain(s, gain, yes.target, no.target, yes.weight, missing + i + 1 < rows)
            cuts.items[sides * i + missing_yes] = Candidate(gain, present[i] >> 32, i + 1)
            cuts.top_gain = max(cuts.top_gain, gain)
    return cuts
