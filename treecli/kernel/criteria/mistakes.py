"""The weight of the rows that are not of a node's heaviest class, plus a share of its Gini impurity.

Only the look-ahead searches by this, and no model keeps it. Mistakes alone are the same for most splits of a node, so
they could not guide a search.
"""

import cython
from cython import Py_ssize_t, bint, cast, declare, double, pointer
from cython.cimports.libc.math import INFINITY
from cython.cimports.treecli.kernel.common.search import MAX_SUBSET_GROUPS, Contribution, Search, Totals
from cython.cimports.treecli.kernel.common.structs import Key, Sample
from cython.cimports.treecli.kernel.criteria.base import ClassCriterion, Criterion

from treecli.kernel.criteria.gini import Gini


@cython.cclass
class Mistakes(ClassCriterion):
    gini_share: double

    def __init__(self, gini_share: float) -> None:
        gini: Criterion = Gini("gini")
        self.term, self.score, self.gini_share = gini.term, gini.score, gini_share

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        heaviest: double = self.total_classes(s, samples)
        s.node.parent_score = heaviest + self.gini_share * s.node.parent_score
        s.node.impurity = (1 + self.gini_share) * s.node.weight - s.node.parent_score
        s.node.tolerance = 1e-14 * s.node.weight
        return s.node.class_count > 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep(
        self, s: pointer[Search], keys: pointer[cython.const[Key]], step: Py_ssize_t, scores: cython.p_double
    ) -> cython.void:
        totals: cython.p_double = s.scratch.side_totals
        weight: double = 0
        terms: double = 0
        heaviest: double = 0
        i: Py_ssize_t
        for i in range(s.node.class_count):
            totals[s.node.classes[i]] = 0
        for i in range(s.node.rows - 1):
            row: Contribution = s.node.contributions[cast(cython.uint, keys[i * step])]
            label: cython.int = s.node.labels[cast(cython.uint, keys[i * step])]
            weight, terms = weight + row.weight, terms + row.weight * (2 * totals[label] + row.weight)
            totals[label] += row.weight
            heaviest = max(heaviest, totals[label])
            score: double = heaviest + self.gini_share * (terms / weight)
            scores[i * step] = score if weight >= s.limits.min_weight_leaf else -INFINITY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_subsets(
        self, s: pointer[Search], groups: Py_ssize_t, totals: pointer[cython.const[Totals]], scores: cython.p_double
    ) -> cython.void:
        own = declare(double[1024])
        heaviest = declare(double[1024])
        group: Py_ssize_t
        subset: Py_ssize_t
        i: Py_ssize_t
        ClassCriterion.score_subsets(self, s, groups, totals, scores)
        for subset in range(1 << groups):
            own[subset] = heaviest[subset] = 0
        for i in range(s.node.class_count):
            for group in range(groups):
                weight: double = s.scratch.group_table[s.node.classes[i] * MAX_SUBSET_GROUPS + group]
                for subset in range(1 << group):
                    own[(1 << group) + subset] = own[subset] + weight
            for subset in range(1 << groups):
                heaviest[subset] = max(heaviest[subset], own[subset])
        for subset in range(1 << groups):
            scores[subset] = heaviest[subset] + self.gini_share * scores[subset]
