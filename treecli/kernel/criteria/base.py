"""The kinds of criterion. base.pxd says what each method must do."""

from typing import Any

import cython
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.criteria.base import ClassBins, Leaf, sweep_with
from cython.cimports.treecli.kernel.search import (
    MAX_SUBSET_GROUPS,
    Candidates,
    Contribution,
    NodeTotals,
    Search,
    Totals,
    group_mean,
)
from cython.cimports.treecli.kernel.structs import Key, Sample

from treecli.kernel.criteria import criterion_named


@cython.cclass
class Criterion:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return criterion_named, (self.name,)

    def unrestricted(self) -> Any:
        """The same, but forbidding no side."""
        return self

    def spread(self, value: float, impurity: float) -> float:
        """About how far a node's targets are from its value."""
        return impurity**0.5

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.bint:
        return False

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
        sweep_with(self.term, self.score, s, keys, step, scores)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep_values(
        self,
        s: cython.pointer[Search],
        keys: cython.pointer[cython.const[Key]],
        step: cython.Py_ssize_t,
        sides: cython.pointer[Sample],
    ) -> cython.void:
        origin: cython.double = s.node.samples[0].target
        weight: cython.double = 0
        total: cython.double = 0
        row: Sample
        i: cython.Py_ssize_t
        for i in range(s.node.rows - 1):
            row = s.node.samples[cython.cast(cython.uint, keys[i * step])]
            weight += row.weight
            total += row.weight * (row.target - origin)
            sides[i * step] = Sample(weight, origin + total / weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def value_of(self, samples: cython.pointer[Sample], count: cython.Py_ssize_t) -> cython.double:
        weight: cython.double = 0
        total: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(count):
            weight += samples[i].weight
            total += samples[i].weight * (samples[i].target - samples[0].target)
        return samples[0].target + total / weight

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
        class_totals = cython.declare(cython.double[1024])
        table: cython.p_double = s.scratch.group_table
        places: cython.p_int = s.scratch.code_places
        group: cython.Py_ssize_t
        subset: cython.Py_ssize_t
        i: cython.Py_ssize_t
        for i in range(s.node.class_count):
            memset(table + s.node.classes[i] * MAX_SUBSET_GROUPS, 0, MAX_SUBSET_GROUPS * cython.sizeof(cython.double))
        for i in range(s.node.rows):
            table[s.node.labels[i] * MAX_SUBSET_GROUPS + places[s.scratch.codes[i]]] += s.node.contributions[i].amount
        memset(scores, 0, cython.sizeof(cython.double) << groups)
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

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_groups(self, s: cython.pointer[Search], groups: cython.Py_ssize_t) -> cython.void:
        """Give each class a number, by the first principal component of the groups' class shares, and sum it by group.

        Power iteration, run over the rows so that no table of groups by classes is needed.
        """
        axis: cython.p_double = s.scratch.principal_axis
        classes: cython.p_int = s.node.classes
        rows: cython.pointer[Contribution] = s.node.contributions
        centre: cython.double
        longest: cython.double
        i: cython.Py_ssize_t
        _round: cython.int
        for i in range(s.node.class_count):
            axis[classes[i]] = (classes[i] + 1) * 0.6180339887 % 1.0  # any start that differs between classes
        for _round in range(12 if s.node.class_count > 2 else 1):
            centre = 0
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

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def impurity_of(self, share: cython.double) -> cython.double:
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total_classes(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.double:
        """Fill in the node's weight, its classes and what a sweep reads. Returns the heaviest class's weight."""
        class_weights: cython.p_double = s.scratch.node_class_weights
        weight: cython.double = 0
        count: cython.int = 0
        node: NodeTotals = s.node  # a copy, which the loop's writes cannot be thought to change
        is_whole: cython.double = s.limits.whole_weights
        own: cython.double
        label: cython.int
        i: cython.Py_ssize_t
        for i in range(node.rows):
            label, own = cython.cast(cython.int, samples[i].target), samples[i].weight
            node.labels[i], node.contributions[i] = label, Contribution(own, own)
            node.counts[i] = cython.cast(cython.int, own * is_whole)
            node.classes[count] = label
            count += class_weights[label] <= 0
            class_weights[label] += own
            weight += own
        terms: cython.double = 0
        heaviest: cython.double = 0
        for i in range(count):
            label = s.node.classes[i]
            terms += self.term(class_weights[label])
            s.node.class_counts[label] = cython.cast(cython.int, class_weights[label] * is_whole)
            heaviest, class_weights[label] = max(heaviest, class_weights[label]), 0
        s.node.weight, s.node.class_count, s.node.parent_score = weight, count, self.score(terms, weight)
        s.node.by_residuals, s.node.gain_unit, s.node.sorts_categories = False, 1, count <= 2
        return heaviest


@cython.cclass
class CountingCriterion(ClassCriterion):
    def __cinit__(self) -> None:
        self.counts = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan(
        self,
        s: cython.pointer[Search],
        cuts: cython.pointer[Candidates],
        keys: cython.pointer[cython.const[Key]],
        count: cython.Py_ssize_t,
        rows: cython.int,
    ) -> cython.void:
        pass

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bound(self, s: cython.pointer[Search], bins: cython.pointer[ClassBins]) -> cython.void:
        pass


@cython.cclass
class ValueCriterion(Criterion):
    """For trees whose leaves hold a number."""

    def __cinit__(self) -> None:
        self.takes_means = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: cython.pointer[Sample], count: cython.Py_ssize_t) -> Leaf:
        return Leaf(0, 0, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gain_between(
        self, yes_share: cython.double, no_share: cython.double, yes_value: cython.double, no_value: cython.double
    ) -> cython.double:
        return 0
