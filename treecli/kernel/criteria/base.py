"""The kinds of criterion. base.pxd says what each method must do."""

from typing import Any

import cython
from cython import Py_ssize_t, bint, cast, declare, double, pointer, sizeof
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.search import (
    MAX_SUBSET_GROUPS,
    Candidates,
    Contribution,
    NodeTotals,
    Search,
    Totals,
    group_mean,
)
from cython.cimports.treecli.kernel.common.structs import Key, Sample
from cython.cimports.treecli.kernel.criteria.base import ClassBins, Leaf, sweep_with


@cython.cclass
class Criterion:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    def unrestricted(self) -> Any:
        """The same criterion, but allowing every side, even one that it would forbid."""
        return self

    def spread(self, value: float, impurity: float) -> float:
        """About how far a node's targets are from its value."""
        return impurity**0.5

    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        return False

    def sweep(
        self, s: pointer[Search], keys: pointer[cython.const[Key]], step: Py_ssize_t, scores: cython.p_double
    ) -> cython.void:
        sweep_with(self.term, self.score, s, keys, step, scores)

    def sweep_values(
        self, s: pointer[Search], keys: pointer[cython.const[Key]], step: Py_ssize_t, sides: pointer[Sample]
    ) -> cython.void:
        origin: double = s.node.samples[0].target
        weight: double = 0
        total: double = 0
        i: Py_ssize_t
        for i in range(s.node.rows - 1):
            row: Sample = s.node.samples[cast(cython.uint, keys[i * step])]
            weight += row.weight
            total += row.weight * (row.target - origin)
            sides[i * step] = Sample(weight, origin + total / weight)

    def value_of(self, samples: pointer[Sample], count: Py_ssize_t) -> double:
        weight: double = 0
        total: double = 0
        i: Py_ssize_t
        for i in range(count):
            weight += samples[i].weight
            total += samples[i].weight * (samples[i].target - samples[0].target)
        return samples[0].target + total / weight

    def score_subsets(
        self, s: pointer[Search], groups: Py_ssize_t, totals: pointer[cython.const[Totals]], scores: cython.p_double
    ) -> cython.void:
        class_totals = declare(double[1024])
        table: cython.p_double = s.scratch.group_table
        places: cython.p_int = s.scratch.code_places
        group: Py_ssize_t
        subset: Py_ssize_t
        i: Py_ssize_t
        for i in range(s.node.class_count):
            memset(table + s.node.classes[i] * MAX_SUBSET_GROUPS, 0, MAX_SUBSET_GROUPS * sizeof(double))
        for i in range(s.node.rows):
            table[s.node.labels[i] * MAX_SUBSET_GROUPS + places[s.scratch.codes[i]]] += s.node.contributions[i].amount
        memset(scores, 0, sizeof(double) << groups)
        class_totals[0] = 0
        for i in range(s.node.class_count):
            for group in range(groups):
                for subset in range(1 << group):
                    class_totals[(1 << group) + subset] = (
                        class_totals[subset] + table[s.node.classes[i] * MAX_SUBSET_GROUPS + group]
                    )
            for subset in range(1, 1 << groups):
                scores[subset] += self.term(class_totals[subset])
        for subset in range(1, 1 << groups):
            scores[subset] = self.score(scores[subset], totals[subset].weight)

    def sum_groups(self, s: pointer[Search], groups: Py_ssize_t) -> cython.void:
        """Order categories by the first principal component of their class shares (Coppersmith et al. 1999).

        It is found by power iteration over the rows, so that no table of categories by classes is needed.
        """
        axis: cython.p_double = s.scratch.principal_axis
        classes: cython.p_int = s.node.classes
        rows: pointer[Contribution] = s.node.contributions
        longest: double
        i: Py_ssize_t
        _round: cython.int
        for i in range(s.node.class_count):
            axis[classes[i]] = (classes[i] + 1) * 0.6180339887 % 1.0  # any start that differs between classes
        for _round in range(12 if s.node.class_count > 2 else 1):
            centre: double = 0
            for i in range(groups):
                s.scratch.code_sums[s.scratch.group_codes[i]] = 0
            for i in range(s.node.rows):
                s.scratch.code_sums[s.scratch.codes[i]] += rows[i].amount * axis[s.node.labels[i]]
                centre += rows[i].amount * axis[s.node.labels[i]]
            centre /= s.node.weight
            for i in range(s.node.class_count):
                axis[classes[i]] = 0
            for i in range(s.node.rows):
                axis[s.node.labels[i]] += rows[i].amount * (group_mean(s, s.scratch.codes[i]) - centre)
            longest = 1e-9 * s.node.weight
            for i in range(s.node.class_count):
                longest = max(longest, fabs(axis[classes[i]]))
            for i in range(s.node.class_count):
                axis[classes[i]] /= longest


@cython.cclass
class ClassCriterion(Criterion):
    """For trees whose leaves hold class weights."""

    def impurity_of(self, share: double) -> double:
        return 0

    def total_classes(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> double:
        """Fill in the node's weight, its classes and what a sweep reads. Returns the heaviest class's weight."""
        class_weights: cython.p_double = s.scratch.node_class_weights
        weight: double = 0
        count: cython.int = 0
        node: NodeTotals = s.node  # a copy, which the loop's writes cannot be thought to change
        is_whole: double = s.limits.whole_weights
        own: double
        label: cython.int
        i: Py_ssize_t
        for i in range(node.rows):
            label, own = cast(cython.int, samples[i].target), samples[i].weight
            node.labels[i], node.contributions[i] = label, Contribution(own, own)
            node.counts[i] = cast(cython.int, own * is_whole)
            node.classes[count] = label
            count += class_weights[label] <= 0
            class_weights[label] += own
            weight += own
        terms: double = 0
        heaviest: double = 0
        for i in range(count):
            label = s.node.classes[i]
            terms += self.term(class_weights[label])
            s.node.class_counts[label] = cast(cython.int, class_weights[label] * is_whole)
            heaviest, class_weights[label] = max(heaviest, class_weights[label]), 0
        s.node.weight, s.node.class_count, s.node.parent_score = weight, count, self.score(terms, weight)
        s.node.by_residuals, s.node.gain_unit, s.node.sorts_categories = False, 1, count <= 2
        return heaviest


@cython.cclass
class CountingCriterion(ClassCriterion):
    def __cinit__(self) -> None:
        self.counts = True

    def scan(
        self,
        s: pointer[Search],
        cuts: pointer[Candidates],
        keys: pointer[cython.const[Key]],
        count: Py_ssize_t,
        rows: cython.int,
    ) -> cython.void:
        pass

    def bound(self, s: pointer[Search], bins: pointer[ClassBins]) -> cython.void:
        pass


@cython.cclass
class ValueCriterion(Criterion):
    """For trees whose leaves hold a number."""

    def __cinit__(self) -> None:
        self.takes_means = True

    def leaf(self, samples: pointer[Sample], count: Py_ssize_t) -> Leaf:
        return Leaf(0, 0, 0)

    def gain_between(self, yes_share: double, no_share: double, yes_value: double, no_value: double) -> double:
        return 0
