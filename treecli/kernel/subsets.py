"""Subsets: every way to part a few groups of rows in two. A subset is a bit mask over the node's groups."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.candidates import add_candidate, gain_of_scores, leaves_enough_rows, no_candidates
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.criteria.squared_error import squared_error_gain
from cython.cimports.treecli.kernel.search import MAX_SUBSET_GROUPS, Candidates, Search, Totals, plus


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def list_subsets(s: cython.pointer[Search], criterion: Criterion, groups: cython.Py_ssize_t) -> Candidates:
    """The candidate at each index is that subset against the rest, which always holds the last group."""
    totals = cython.declare(Totals[1024])
    terms = cython.declare(cython.double[1024])
    group: cython.Py_ssize_t
    subset: cython.Py_ssize_t
    totals[0] = Totals(0, 0, 0)
    for group in range(groups):
        for subset in range(1 << group):
            totals[(1 << group) + subset] = plus(totals[subset], s.scratch.code_totals[s.scratch.group_codes[group]])
    if not s.node.by_residuals:
        _sum_terms(s, criterion, groups, terms)
    candidates: Candidates = no_candidates(s, 0)
    rest: cython.Py_ssize_t
    lighter: Totals
    score: cython.double
    gain: cython.double
    for subset in range(1 << (groups - 1)):
        rest = (1 << groups) - 1 - subset
        lighter = totals[subset if totals[subset].weight <= totals[rest].weight else rest]  # which rounds the least
        if not leaves_enough_rows(s, lighter.rows) or lighter.weight < s.limits.min_weight_leaf:
            gain = -1
        elif s.node.by_residuals:
            gain = squared_error_gain(s.node.weight, lighter.weight, lighter.residual_sum)
        else:
            score = criterion.score(terms[subset], totals[subset].weight)
            gain = gain_of_scores(s, score, criterion.score(terms[rest], totals[rest].weight))
        add_candidate(cython.address(candidates), gain, 0, 0)
    return candidates


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_terms(
    s: cython.pointer[Search], criterion: Criterion, groups: cython.Py_ssize_t, terms: cython.p_double
) -> cython.void:
    """For each subset, the criterion's terms summed over the classes."""
    class_totals = cython.declare(cython.double[1024])
    table: cython.p_double = s.scratch.group_table
    places: cython.p_int = s.scratch.code_places
    group: cython.Py_ssize_t
    subset: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for i in range(s.node.class_count):
        memset(table + s.node.classes[i] * MAX_SUBSET_GROUPS, 0, MAX_SUBSET_GROUPS * cython.sizeof(cython.double))
    for group in range(groups):
        places[s.scratch.group_codes[group]] = group
    for i in range(s.node.rows):
        table[s.node.labels[i] * MAX_SUBSET_GROUPS + places[s.scratch.codes[i]]] += s.node.contributions[i].amount
    memset(terms, 0, cython.sizeof(cython.double) << groups)
    class_totals[0] = 0
    for i in range(s.node.class_count):
        for group in range(groups):
            for subset in range(1 << group):
                class_totals[(1 << group) + subset] = (
                    class_totals[subset] + table[s.node.classes[i] * MAX_SUBSET_GROUPS + group]
                )
        for subset in range(1, 1 << groups):
            terms[subset] += criterion.term(class_totals[subset])
