"""The best way to part one categorical column's values at one node.

For squared error or two classes, the best split is a cut of the categories in order of their mean target (Fisher 1958;
Breiman et al. 1984). Otherwise a few categories try every subset, and many are put in an order that the criterion
gives.

A code is a category's index plus one. Code 0 is missing, and the code past the frequent ones stands for all that are
rare. Each code present at the node is a group of rows.
"""

import cython
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer
from cython.cimports.libc.math import INFINITY, NAN
from cython.cimports.treecli.kernel.common.candidates import (
    add_candidate,
    allowed_gain,
    has_side_limits,
    no_candidates,
    take_best,
)
from cython.cimports.treecli.kernel.common.rng import draw_below
from cython.cimports.treecli.kernel.common.search import (
    CONSTANT,
    MAX_SUBSET_GROUPS,
    SEARCHED,
    WITHIN_PENALTY,
    Candidates,
    Contribution,
    Outcome,
    RankedColumn,
    Search,
    Totals,
    group_mean,
    null_gain_of_a_group,
    plus,
    plus_row,
    rank_of,
)
from cython.cimports.treecli.kernel.common.sort import sort_keys
from cython.cimports.treecli.kernel.common.structs import (
    FEW_CATEGORIES,
    IS_MISSING,
    MANY_CATEGORIES,
    MASK_BITS,
    Key,
    Node,
)
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.tree.search.random_cuts import list_cuts_at
from cython.cimports.treecli.kernel.tree.search.routes import list_cuts
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import Bins, fill_histogram
from cython.cimports.treecli.kernel.tree.search.subsets import list_subsets


def search_categories(
    s: pointer[Search], criterion: Criterion, column: pointer[cython.const[RankedColumn]], frequent_count: cython.int
) -> Outcome:
    """Like `search_ordered`, for a column whose ranks are codes."""
    groups: Py_ssize_t = _find_groups(s, column, frequent_count)
    outcome: Outcome = CONSTANT
    if groups > 1:
        outcome = _search_groups(s, criterion, column.feature, groups, frequent_count)
    i: Py_ssize_t
    for i in range(groups):
        s.scratch.code_totals[s.scratch.group_codes[i]] = Totals(0, 0, 0)
    return outcome


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_groups(
    s: pointer[Search], column: pointer[cython.const[RankedColumn]], frequent_count: cython.int
) -> Py_ssize_t:
    """Fill in the scratch's `codes`, `code_totals` and `group_codes`, and return the number of groups."""
    totals: pointer[Totals] = s.scratch.code_totals
    keys: pointer[Key] = s.scratch.keys
    contributions: pointer[Contribution] = s.node.contributions
    codes: cython.p_int = s.scratch.codes
    own: RankedColumn = column[0]
    count: Py_ssize_t = s.node.rows
    groups: Py_ssize_t = 0
    code: cython.int
    i: Py_ssize_t
    is_crowded: bint = count > frequent_count  # so it is quicker to look at every code than to list them as they come
    if is_crowded and s.node.by_residuals and own.distinct <= 255:  # which needs no `codes`
        bins: cython.p_uchar = s.scratch.bins
        for i in range(count):
            bins[i] = own.bins[own.rows[i] * own.bin_stride]
        fill_histogram(s, Bins(1, own.distinct, True, 0), totals)
    else:
        for i in range(count):
            codes[i] = rank_of(address(own), i)
        for i in range(count if is_crowded else 0):
            totals[codes[i]] = plus_row(totals[codes[i]], contributions[i])
    if is_crowded:
        for code in range(frequent_count + 2):
            s.scratch.group_codes[groups] = code
            groups += totals[code].rows > 0
        return groups
    for i in range(count):
        keys[groups] = cast(Key, codes[i]) << 32
        groups += totals[codes[i]].rows == 0
        totals[codes[i]] = plus_row(totals[codes[i]], contributions[i])
    keys = sort_keys(keys, s.scratch.spare_keys, groups, 0, frequent_count + 1)
    for i in range(groups):
        s.scratch.group_codes[i] = keys[i] >> 32
    return groups


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_groups(
    s: pointer[Search], criterion: Criterion, feature: cython.int, groups: Py_ssize_t, frequent_count: cython.int
) -> Outcome:
    penalty: double = 0
    if s.limits.cardinality_penalty and frequent_count > MASK_BITS:
        penalty = _cardinality_penalty(s, groups)
    order_suffices: bint = (s.node.by_residuals or s.node.sorts_categories) and not has_side_limits(s)
    exhaustive: bint = groups <= MAX_SUBSET_GROUPS and not order_suffices
    exhaustive &= not (s.constrained or s.limits.random_thresholds)  # which work on cuts alone
    s.may_have_missed |= not (exhaustive or order_suffices)
    candidates = declare(Candidates)
    if exhaustive:
        candidates = list_subsets(s, criterion, groups)
    else:
        ordered: RankedColumn = _order_groups(s, criterion, feature, groups)
        last_yes: cython.int = 1 + draw_below(address(s.random_state), groups - 1) if s.limits.random_thresholds else 0
        if s.node.by_residuals:
            candidates = _cuts_of_groups(s, groups, last_yes)
        elif last_yes:
            candidates = _one_cut(s, criterion, address(ordered), last_yes)
        else:
            list_cuts(s, criterion, address(ordered), address(candidates))
    best: Py_ssize_t = take_best(s, address(candidates), penalty)
    i: Py_ssize_t
    if best >= 0:
        for i in range(groups):
            if exhaustive:
                s.scratch.group_sides[i] = best >> i & 1
            else:
                s.scratch.group_sides[i] = s.scratch.code_places[s.scratch.group_codes[i]] > candidates.items[best].rank
        _record_split(s, feature, groups, frequent_count)
    return WITHIN_PENALTY if penalty > 0 and candidates.top_gain <= penalty else SEARCHED


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cuts_of_groups(s: pointer[Search], groups: Py_ssize_t, only: cython.int) -> Candidates:
    """Squared error needs only the groups' totals. The cut after each place in their order, or after `only` one."""
    cuts: Candidates = no_candidates(s, 0)
    below: Totals = Totals(0, 0, 0)
    place: cython.int
    for place in range(1, only + 1 if only else groups):
        below = plus(below, s.scratch.code_totals[s.scratch.ordered_codes[place - 1]])
        if place >= only:
            add_candidate(address(cuts), allowed_gain(s, below, True), place, 0)
    return cuts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _one_cut(
    s: pointer[Search], criterion: Criterion, ordered: pointer[RankedColumn], last_yes: cython.int
) -> Candidates:
    i: Py_ssize_t
    for i in range(s.node.rows):
        s.scratch.values[i] = ordered.ranks[ordered.rows[i]]
    cuts: Candidates = list_cuts_at(s, criterion, last_yes, False)
    for i in range(cuts.count):
        cuts.items[i].rank = last_yes
    return cuts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cardinality_penalty(s: pointer[Search], groups: Py_ssize_t) -> double:
    """Twice what so many groups of pure noise would gain. Halving them at their mean takes 2 / pi of their variance."""
    return 2 * 0.6366 * (groups - 1) * null_gain_of_a_group(s)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _order_groups(s: pointer[Search], criterion: Criterion, feature: cython.int, groups: Py_ssize_t) -> RankedColumn:
    """The groups in order of their mean target, as a column that can be cut like a number."""
    codes: cython.p_int = s.scratch.group_codes
    i: Py_ssize_t
    if s.node.by_residuals:
        for i in range(groups):
            s.scratch.code_sums[codes[i]] = s.scratch.code_totals[codes[i]].residual_sum
    else:
        criterion.sum_groups(s, groups)
    lowest: double = INFINITY
    highest: double = -INFINITY
    for i in range(groups):
        lowest, highest = min(lowest, group_mean(s, codes[i])), max(highest, group_mean(s, codes[i]))
    # Means that differ by rounding alone get one level, and so stay in code order whatever the order of the rows.
    levels: double = (1 << 24) / max(highest - lowest, 1e-7)
    for i in range(groups):
        s.scratch.keys[i] = cast(Key, (group_mean(s, codes[i]) - lowest) * levels + 0.3) << 32 | codes[i]
    keys: pointer[Key] = sort_keys(s.scratch.keys, s.scratch.spare_keys, groups, 0, 1 << 24)
    for i in range(groups):
        s.scratch.ordered_codes[i] = cast(cython.uint, keys[i])
        s.scratch.code_places[s.scratch.ordered_codes[i]] = i + 1
    return RankedColumn(s.scratch.codes, s.scratch.code_places, cython.NULL, 0, groups, feature)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _record_split(
    s: pointer[Search], feature: cython.int, groups: Py_ssize_t, frequent_count: cython.int
) -> cython.void:
    """Of the two `group_sides`, Yes is the missing alone, or else the side with no rare category, or the lighter."""
    codes: cython.p_int = s.scratch.group_codes
    sides: cython.p_uchar = s.scratch.group_sides
    has_missing: bint = codes[0] == 0
    first: cython.int = sides[has_missing]  # the side of the first category
    first_weight: double = 0
    only_missing_apart: bint = has_missing
    i: Py_ssize_t
    for i in range(groups):
        if sides[i] == first:
            first_weight += s.scratch.code_totals[codes[i]].weight
        elif codes[i]:
            only_missing_apart = False
    yes: cython.int = first if first_weight <= s.node.weight * (0.5 + 1e-12) else 1 - first
    kind: cython.int = FEW_CATEGORIES if frequent_count <= MASK_BITS else MANY_CATEGORIES
    if only_missing_apart:
        yes, kind = sides[0], IS_MISSING
    elif codes[groups - 1] > frequent_count:
        yes = 1 - sides[groups - 1]
    mask: cython.uint = 0
    for i in range(groups):
        s.best.code_is_yes[codes[i]] = sides[i] == yes
        if kind == FEW_CATEGORIES and sides[i] == yes and codes[i]:
            mask |= cast(cython.uint, 1) << (codes[i] - 1)
    s.best.node = Node(NAN, feature, 0, mask, kind, has_missing and sides[0] == yes, has_missing)
