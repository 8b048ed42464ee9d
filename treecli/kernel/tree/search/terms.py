"""The best question on a text column's terms at one node.

One pass over the terms that the node's rows have gives every term's gain, so the cost follows the words and not the
vocabulary. The leader is then made into a column of two values, and cut like any other. Absolute error and monotonic
constraints give no gain from totals, so there the pass only draws up a shortlist.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.libc.math import NAN, log
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.candidates import (
    gain_of_scores,
    leaves_enough_rows,
    squared_error_gain,
    take_best,
)
from cython.cimports.treecli.kernel.common.memory import allocate, new_doubles, new_ints
from cython.cimports.treecli.kernel.common.rng import draw_below
from cython.cimports.treecli.kernel.common.search import (
    CONSTANT,
    SEARCHED,
    WITHIN_PENALTY,
    Candidates,
    Contribution,
    Outcome,
    RankedColumn,
    Search,
    Totals,
    null_gain_of_a_group,
    plus,
    plus_row,
)
from cython.cimports.treecli.kernel.common.sort import sort_keys
from cython.cimports.treecli.kernel.common.structs import THRESHOLD, Key, Node
from cython.cimports.treecli.kernel.common.terms import has_term, terms_of
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.tree.search.routes import list_cuts
from cython.cimports.treecli.kernel.tree.search.terms import TermSearch, TermTotals

SHORTLIST = declare(cython.int, 8)


def new_term_search(features: Any, owner: Any) -> TermSearch:
    """`features` is a `RankedDataset`. The `owner` list keeps the memory."""
    t = declare(TermSearch)
    firsts: cython.const[cython.int][::1] = features.terms.sources.searchsorted(
        np.arange(len(features.values) + 1)
    ).astype(np.int32)
    owner += [features.terms, firsts]
    t.terms, t.first_feature, t.firsts = terms_of(features.terms), len(features.values), address(firsts[0])
    count: Py_ssize_t = t.terms.count + 1
    rows: Py_ssize_t = features.rows if t.terms.count else 1
    t.totals = cast(pointer[TermTotals], allocate(owner, count, sizeof(TermTotals)))
    memset(t.totals, 0, count * sizeof(TermTotals))
    t.present, t.of_class, t.gains = new_ints(owner, count), new_ints(owner, count), new_doubles(owner, count)
    t.ranks, t.bins = new_ints(owner, rows), cast(cython.p_uchar, allocate(owner, rows, 1))
    return t


def term_column(
    t: pointer[TermSearch], feature: cython.int, rows: cython.p_const_int, count: Py_ssize_t
) -> RankedColumn:
    """A term as a column for these rows. Those that have it rank first, and so answer Yes."""
    i: Py_ssize_t
    for i in range(count):
        t.ranks[rows[i]] = t.bins[rows[i]] = 2 - has_term(address(t.terms), feature - t.first_feature, rows[i])
    return RankedColumn(rows, t.ranks, t.bins, 1, 2, feature)


def search_terms(
    s: pointer[Search], criterion: Criterion, t: pointer[TermSearch], text: pointer[cython.const[RankedColumn]]
) -> Outcome:
    """Like `search_ordered`, for the terms of the column `text`."""
    if t.firsts[text.feature] == t.firsts[text.feature + 1]:
        return CONSTANT
    count: Py_ssize_t = _score_terms(s, criterion, t, text)
    if not count:
        return CONSTANT
    drawn: Py_ssize_t = _draw_terms(s, t, count) if s.limits.term_share < 1 else count
    penalty: double = _penalty(s, drawn) if s.limits.cardinality_penalty else 0
    is_exact: bint = (s.node.by_residuals or criterion.term != cython.NULL) and not s.constrained
    s.may_have_missed |= not is_exact
    outcome: Outcome = WITHIN_PENALTY
    cuts = declare(Candidates)
    _place: Py_ssize_t
    for _place in range(min(drawn, 1 if is_exact else SHORTLIST)):
        column: RankedColumn = term_column(t, t.first_feature + _take_leader(s, t, drawn), text.rows, s.node.rows)
        if not list_cuts(s, criterion, address(column), address(cuts)):
            continue
        if take_best(s, address(cuts), penalty) >= 0:
            s.best.rank = 1
            s.best.node = Node(NAN, column.feature, 0, 0, THRESHOLD, False, True)  # a missing text has none
        outcome = SEARCHED if cuts.top_gain >= penalty else outcome
    return outcome


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_terms(
    s: pointer[Search], criterion: Criterion, t: pointer[TermSearch], text: pointer[cython.const[RankedColumn]]
) -> Py_ssize_t:
    """List the terms that can split the node, in `present` and `gains`. Returns how many there are."""
    by_class: bint = not s.node.by_residuals and criterion.term != cython.NULL
    node_sum: double = 0
    present: Py_ssize_t
    if by_class:
        present = _total_by_class(s, criterion, t, text, address(node_sum))
    else:
        present = _total_residuals(s, t, text, address(node_sum))
    count: Py_ssize_t = 0
    gain: double
    i: Py_ssize_t
    for i in range(present):
        own: TermTotals = t.totals[t.present[i]]
        t.totals[t.present[i]] = TermTotals(Totals(0, 0, 0), Totals(0, 0, 0), 0, 0)
        rest: double = max(s.node.weight - own.yes.weight, 1e-16 * s.node.weight)
        if not leaves_enough_rows(s, own.yes.rows) or min(own.yes.weight, rest) < s.limits.min_weight_leaf:
            continue
        if by_class:
            no_score: double = criterion.score(node_sum + own.no_change, rest)
            gain = gain_of_scores(s, criterion.score(own.yes_sum, own.yes.weight), no_score)
        else:
            residual_sum: double = own.yes.residual_sum - node_sum * own.yes.weight / s.node.weight
            gain = squared_error_gain(s.node.weight, own.yes.weight, residual_sum)
        t.present[count], t.gains[count] = t.present[i], gain
        count += gain >= 0
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_row(
    t: pointer[TermSearch],
    feature: cython.int,
    row: Py_ssize_t,
    own: Contribution,
    listed: cython.p_int,
    count: Py_ssize_t,
) -> Py_ssize_t:
    """Add a row to the `yes` of each of its terms in one column. New ones join the `count` that are `listed`."""
    indices: cython.p_const_int = t.terms.indices
    totals: pointer[TermTotals] = t.totals
    first: cython.int = t.firsts[feature]
    last: cython.int = t.firsts[feature + 1]
    entry: Py_ssize_t
    for entry in range(t.terms.starts[row], t.terms.starts[row + 1]):
        term: cython.int = indices[entry]
        if first <= term < last:
            listed[count] = term
            count += totals[term].yes.rows == 0
            totals[term].yes = plus_row(totals[term].yes, own)
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _total_residuals(
    s: pointer[Search], t: pointer[TermSearch], text: pointer[cython.const[RankedColumn]], node_sum: cython.p_double
) -> Py_ssize_t:
    """Under absolute error, a residual counts by its sign. Returns how many terms are present."""
    present: Py_ssize_t = 0
    i: Py_ssize_t
    for i in range(s.node.rows):
        own: Contribution = s.node.contributions[i]
        if not s.node.by_residuals:
            own.amount = own.weight * ((own.amount > 0) - (own.amount < 0))
        node_sum[0] += own.amount
        present = _add_row(t, text.feature, text.rows[i], own, t.present, present)
    return present


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _total_by_class(
    s: pointer[Search],
    criterion: Criterion,
    t: pointer[TermSearch],
    text: pointer[cython.const[RankedColumn]],
    node_sum: cython.p_double,
) -> Py_ssize_t:
    """One class at a time, so that no table of terms by classes is needed. Returns how many terms are present."""
    keys: pointer[Key] = s.scratch.keys
    present: Py_ssize_t = 0
    i: Py_ssize_t
    for i in range(s.node.rows):
        keys[i] = cast(Key, s.node.labels[i]) << 32 | i
    keys = sort_keys(keys, s.scratch.spare_keys, s.node.rows, 0, s.limits.max_classes)
    start: Py_ssize_t = 0
    while start < s.node.rows:
        label: Key = keys[start] >> 32
        amount: double = 0
        count: Py_ssize_t = 0
        while start < s.node.rows and keys[start] >> 32 == label:
            i = cast(cython.uint, keys[start])
            amount += s.node.contributions[i].amount
            count = _add_row(t, text.feature, text.rows[i], s.node.contributions[i], t.of_class, count)
            start += 1
        node_sum[0] += criterion.term(amount)
        present = _close_class(criterion, t, count, amount, present)
    for i in range(present):
        t.totals[t.present[i]].yes = t.totals[t.present[i]].closed
    return present


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _close_class(
    criterion: Criterion, t: pointer[TermSearch], count: Py_ssize_t, amount: double, present: Py_ssize_t
) -> Py_ssize_t:
    """Move one class's totals out of `yes`. The class has this `amount` in all, and `count` terms."""
    whole: double = criterion.term(amount)
    i: Py_ssize_t
    for i in range(count):
        own: pointer[TermTotals] = t.totals + t.of_class[i]
        t.present[present] = t.of_class[i]
        present += own.closed.rows == 0
        rest: double = amount - own.yes.residual_sum
        own.yes_sum += criterion.term(own.yes.residual_sum)
        own.no_change += criterion.term(rest if rest > 1e-12 * amount else 0) - whole
        own.closed, own.yes = plus(own.closed, own.yes), Totals(0, 0, 0)
    return present


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _draw_terms(s: pointer[Search], t: pointer[TermSearch], count: Py_ssize_t) -> Py_ssize_t:
    """Move a random share of the terms to the front, and return how many."""
    drawn: Py_ssize_t = cast(Py_ssize_t, count * s.limits.term_share) + 1
    i: Py_ssize_t
    for i in range(drawn):
        other: Py_ssize_t = i + draw_below(address(s.random_state), count - i)
        t.present[i], t.present[other] = t.present[other], t.present[i]
        t.gains[i], t.gains[other] = t.gains[other], t.gains[i]
    return drawn


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _take_leader(s: pointer[Search], t: pointer[TermSearch], count: Py_ssize_t) -> cython.int:
    """The term with the highest gain, which then has none. Of those within rounding of it, the first."""
    top: double = 0
    best: Py_ssize_t = -1
    i: Py_ssize_t
    for i in range(count):
        top = max(top, t.gains[i])
    least: double = max(top * (1 - 1e-10) - s.node.tolerance, 0.0)
    for i in range(count):
        if t.gains[i] >= least and (best < 0 or t.present[i] < t.present[best]):
            best = i
    t.gains[best] = -1
    return t.present[best]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _penalty(s: pointer[Search], count: Py_ssize_t) -> double:
    """What the best of so many terms of pure noise would gain, beyond what a number's best cut does."""
    return max(2 * log(count) - 4, 0.0) * null_gain_of_a_group(s)
