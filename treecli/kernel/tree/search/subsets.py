"""Subsets: every way to part a few groups of rows in two. A subset is a bit mask over the node's groups."""

from cython import Py_ssize_t, address, declare, double, pointer
from cython.cimports.treecli.kernel.common.candidates import (
    add_candidate,
    gain_of_scores,
    leaves_enough_rows,
    no_candidates,
    squared_error_gain,
)
from cython.cimports.treecli.kernel.common.search import Candidates, Search, Totals, plus
from cython.cimports.treecli.kernel.criteria.base import Criterion


def list_subsets(s: pointer[Search], criterion: Criterion, groups: Py_ssize_t) -> Candidates:
    """The candidate at each index is that subset against the rest, which always holds the last group."""
    totals = declare(Totals[1024])
    scores = declare(double[1024])
    group: Py_ssize_t
    subset: Py_ssize_t
    totals[0] = Totals(0, 0, 0)
    for group in range(groups):
        for subset in range(1 << group):
            totals[(1 << group) + subset] = plus(totals[subset], s.scratch.code_totals[s.scratch.group_codes[group]])
    if not s.node.by_residuals:
        for group in range(groups):
            s.scratch.code_places[s.scratch.group_codes[group]] = group
        criterion.score_subsets(s, groups, totals, scores)
    candidates: Candidates = no_candidates(s, 0)
    lighter: Totals
    gain: double
    for subset in range(1 << (groups - 1)):
        rest: Py_ssize_t = (1 << groups) - 1 - subset
        lighter = totals[subset if totals[subset].weight <= totals[rest].weight else rest]  # which rounds the least
        if not subset or not leaves_enough_rows(s, lighter.rows) or lighter.weight < s.limits.min_weight_leaf:
            gain = -1
        elif s.node.by_residuals:
            gain = squared_error_gain(s.node.weight, lighter.weight, lighter.residual_sum)
        else:
            gain = gain_of_scores(s, scores[subset], scores[rest])
        add_candidate(address(candidates), gain, 0, 0)
    return candidates
