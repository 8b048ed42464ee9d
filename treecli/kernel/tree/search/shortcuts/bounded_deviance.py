"""Bounded deviance: Poisson's exact search, with logarithms taken only for the cuts that could be the best.

A side with a count of S, where W is expected, gains S log(S / W) - (S - W). That is at most (S - W)² / (W + min(S, W)),
and nearly that where S is near W.
"""

import cython
from cython import Py_ssize_t, bint, cast, declare, double, pointer
from cython.cimports.treecli.kernel.common.candidates import gain_if, gain_of_scores, leaves_enough_rows, no_candidates
from cython.cimports.treecli.kernel.common.search import (
    Candidate,
    Candidates,
    Contribution,
    RankedColumn,
    Search,
    Totals,
    ValueGroup,
    plus,
)
from cython.cimports.treecli.kernel.common.structs import Key
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import SHARED_BINS, Bins, fill_histogram
from cython.cimports.treecli.kernel.tree.search.sorted_cuts import sorted_rows


def list_deviance_cuts(
    s: pointer[Search],
    criterion: Criterion,
    column: pointer[cython.const[RankedColumn]],
    bins: Bins,
    cuts: pointer[Candidates],
) -> cython.void:
    """Fill in `cuts`. Its count is -1 if the column is constant. The rows are sorted unless each value has a bin."""
    groups: pointer[ValueGroup] = cast(pointer[ValueGroup], s.criterion_workspace)
    count: Py_ssize_t = _by_sorting(s, column, groups) if bins.rank_offset == SHARED_BINS else _by_bins(s, bins, groups)
    # The gain of categories that were put in order is wanted even if it loses, to set against their penalty.
    to_beat: double = s.best.best_gain if column.bins else -1
    if count < 2:
        cuts.count = -1
    elif groups[0].rank:
        _list_cuts(s, criterion, groups, count, Totals(0, 0, 0), 1, to_beat, cuts)
    else:
        _list_cuts(s, criterion, groups + 1, count - 1, groups[0].own, 2, to_beat, cuts)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_sorting(
    s: pointer[Search], column: pointer[cython.const[RankedColumn]], groups: pointer[ValueGroup]
) -> Py_ssize_t:
    """Total the rows of each value, with any missing ones first, and return how many groups that makes."""
    keys: pointer[Key] = sorted_rows(s, column)
    rows: Py_ssize_t = s.node.rows
    own: Totals = Totals(0, 0, 0)
    count: Py_ssize_t = 0
    goes_on: cython.int = 0
    i: Py_ssize_t
    keys[rows] = ~cast(Key, 0)
    for i in range(rows if keys[0] >> 32 != keys[rows - 1] >> 32 else 0):  # by a factor, since a branch would miss
        row: Contribution = s.node.contributions[cast(cython.uint, keys[i])]
        own = Totals(own.weight * goes_on + row.weight, own.residual_sum * goes_on + row.amount, own.rows * goes_on + 1)
        groups[count].own, groups[count].rank = own, keys[i] >> 32
        goes_on = (keys[i] ^ keys[i + 1]) >> 32 == 0
        count += 1 - goes_on
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_bins(s: pointer[Search], bins: Bins, groups: pointer[ValueGroup]) -> Py_ssize_t:
    histogram = declare(Totals[256])
    fill_histogram(s, bins, histogram)
    groups[0].own, groups[0].rank = histogram[0], 0
    count: Py_ssize_t = histogram[0].rows > 0
    i: Py_ssize_t
    for i in range(bins.low, bins.high + 1):
        groups[count].own, groups[count].rank = histogram[i], i + bins.rank_offset
        count += histogram[i].rows > 0
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _list_cuts(
    s: pointer[Search],
    criterion: Criterion,
    groups: pointer[ValueGroup],
    count: Py_ssize_t,
    missing: Totals,
    sides: Py_ssize_t,
    to_beat: double,
    cuts: pointer[Candidates],
) -> cython.void:
    """The cut after each group. With two `sides`, each comes with the missing rows on the No side and then the Yes.

    Each side is summed from its own end, since subtracting from the node's totals would drown a small one.
    """
    cuts[0] = no_candidates(s, missing.rows)
    cuts.count = sides * (count + sides - 2)  # after the last group there are only the missing
    items: pointer[Candidate] = cuts.items
    totals: Totals = Totals(0, 0, 0)
    i: Py_ssize_t
    side: Py_ssize_t
    for i in range(count - 1, -1, -1):
        groups[i].above, totals = totals, plus(totals, groups[i].own)
    totals = Totals(0, 0, 0)
    highest: double = -1
    likeliest: Py_ssize_t = 0
    for i in range(count + sides - 2):
        groups[i].own = totals = plus(totals, groups[i].own)
        for side in range(sides):
            yes: Totals = plus(totals, missing) if side else totals
            no: Totals = plus(groups[i].above, missing) if sides - side == 2 else groups[i].above
            ceiling: double = gain_if(_is_allowed(s, yes, no), _ceiling(yes) + _ceiling(no))
            items[sides * i + side] = Candidate(ceiling, groups[i].rank, totals.rows)
            likeliest = sides * i + side if ceiling > highest else likeliest
            highest = max(highest, ceiling)
    margin: double = 4 * s.node.tolerance + 1e-9 * highest
    if highest < 0 or highest + margin < to_beat:
        cuts.count = 0
        return
    top: double = _gain(s, criterion, groups, missing, likeliest // sides, likeliest % sides)
    items[likeliest].gain = top
    for i in range(cuts.count):
        if items[i].gain < max(max(top, to_beat) - margin, 0.0):
            items[i].gain = -1
        elif i != likeliest:
            items[i].gain = _gain(s, criterion, groups, missing, i // sides, i % sides)
            top = max(top, items[i].gain)
        cuts.top_gain = max(cuts.top_gain, items[i].gain)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_allowed(s: pointer[Search], yes: Totals, no: Totals) -> bint:
    return leaves_enough_rows(s, yes.rows) & (min(yes.weight, no.weight) >= s.limits.min_weight_leaf)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ceiling(side: Totals) -> double:
    excess: double = side.residual_sum - side.weight
    return excess * (excess / max(side.weight + min(side.residual_sum, side.weight), 1e-300))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gain(
    s: pointer[Search], criterion: Criterion, groups: pointer[ValueGroup], missing: Totals, at: Py_ssize_t, side: bint
) -> double:
    """Of the cut after a group whose `own` totals have been made to run on from the first."""
    yes: Totals = plus(groups[at].own, missing) if side else groups[at].own
    no: Totals = groups[at].above if side else plus(groups[at].above, missing)
    return gain_of_scores(s, criterion.score(yes.residual_sum, yes.weight), criterion.score(no.residual_sum, no.weight))
