"""The weight of the rows that are not of a node's heaviest class, plus a share of its Gini impurity.

Only the look-ahead searches by this, and no model keeps it. Mistakes alone are the same for most splits of a node, so
they could not guide a search.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.treecli.kernel.criteria.base import ClassCriterion
from cython.cimports.treecli.kernel.search import MAX_SUBSET_GROUPS, Contribution, Search, Totals
from cython.cimports.treecli.kernel.structs import Key, Sample


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _term(total: cython.double) -> cython.double:
    return total * total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(terms: cython.double, weight: cython.double) -> cython.double:
    return terms / weight


@cython.cclass
class Mistakes(ClassCriterion):
    gini_share: cython.double

    def __init__(self, gini_share: float) -> None:
        self.term, self.score, self.gini_share = _term, _score, gini_share

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.bint:
        heaviest: cython.double = self.total_classes(s, samples)
        s.node.parent_score = heaviest + self.gini_share * s.node.parent_score
        s.node.impurity = (1 + self.gini_share) * s.node.weight - s.node.parent_score
        s.node.tolerance = 1e-14 * s.node.weight
        return s.node.class_count > 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep(
        self,
        s: cython.pointer[Search],
        keys: cython.pointer[cython.const[Key]],
        step: cython.Py_ssize_t,
        scores: cython.p_double,
    ) -> cython.void:
        totals: cython.p_double = s.scratch.side_totals
        weight: cython.double = 0
        terms: cython.double = 0
        heaviest: cython.double = 0
        score: cython.double
        row: Contribution
        label: cython.int
        i: cython.Py_ssize_t
        for i in range(s.node.class_count):
            totals[s.node.classes[i]] = 0
        for i in range(s.node.rows - 1):
            row = s.node.contributions[cython.cast(cython.uint, keys[i * step])]
            label = s.node.labels[cython.cast(cython.uint, keys[i * step])]
            weight, terms = weight + row.weight, terms + row.weight * (2 * totals[label] + row.weight)
            totals[label] += row.weight
            heaviest = max(heaviest, totals[label])
            score = heaviest + self.gini_share * _score(terms, weight)
            scores[i * step] = score if weight >= s.limits.min_weight_leaf else -INFINITY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_subsets(
        self,
        s: cython.pointer[Search],
        groups: cython.Py_ssize_t,
        totals: cython.pointer[cython.const[Totals]],
        scores: cython.p_double,
    ) -> cython.void:
        own = cython.declare(cython.double[1024])
        heaviest = cython.declare(cython.double[1024])
        group: cython.Py_ssize_t
        subset: cython.Py_ssize_t
        i: cython.Py_ssize_t
        ClassCriterion.score_subsets(self, s, groups, totals, scores)
        for subset in range(1 << groups):
            own[subset] = heaviest[subset] = 0
        for i in range(s.node.class_count):
            for group in range(groups):
                weight: cython.double = s.scratch.group_table[s.node.classes[i] * MAX_SUBSET_GROUPS + group]
                for subset in range(1 << group):
                    own[(1 << group) + subset] = own[subset] + weight
            for subset in range(1 << groups):
                heaviest[subset] = max(heaviest[subset], own[subset])
        for subset in range(1 << groups):
            scores[subset] = heaviest[subset] + self.gini_share * scores[subset]
