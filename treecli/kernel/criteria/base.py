"""The kinds of criterion. base.pxd says what each method must do."""

from typing import Any

import cython
from cython.cimports.treecli.kernel.criteria.base import Leaf
from cython.cimports.treecli.kernel.search import Contribution, Search
from cython.cimports.treecli.kernel.structs import Key, Sample

from treecli.kernel.criteria import criterion_named


@cython.cclass
class Criterion:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return criterion_named, (self.name,)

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
        pass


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
        label: cython.int
        i: cython.Py_ssize_t
        for i in range(s.node.rows):
            label = cython.cast(cython.int, samples[i].target)
            s.node.labels[i], s.node.contributions[i] = label, Contribution(samples[i].weight, samples[i].weight)
            s.node.classes[count] = label
            count += class_weights[label] == 0
            class_weights[label] += samples[i].weight
            weight += samples[i].weight
        terms: cython.double = 0
        heaviest: cython.double = 0
        for i in range(count):
            label = s.node.classes[i]
            terms += self.term(class_weights[label])
            heaviest, class_weights[label] = max(heaviest, class_weights[label]), 0
        s.node.weight, s.node.class_count, s.node.parent_score = weight, count, self.score(terms, weight)
        s.node.by_residuals, s.node.gain_unit = False, 1
        return heaviest


@cython.cclass
class ValueCriterion(Criterion):
    """For trees whose leaves hold a number."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: cython.pointer[cython.const[Sample]], count: cython.Py_ssize_t) -> Leaf:
        return Leaf(0, 0, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gain_between(
        self, yes_share: cython.double, no_share: cython.double, yes_value: cython.double, no_value: cython.double
    ) -> cython.double:
        return 0
