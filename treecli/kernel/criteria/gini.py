"""Gini impurity: the chance that two rows drawn at random are of different classes."""

import cython
from cython.cimports.treecli.kernel.criteria.base import ClassCriterion, sweep_with
from cython.cimports.treecli.kernel.criteria.squared_error import weigh_residuals
from cython.cimports.treecli.kernel.search import Search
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
class Gini(ClassCriterion):
    def __cinit__(self) -> None:
        self.term, self.score = _term, _score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.bint:
        if s.limits.max_classes > 2:
            heaviest: cython.double = self.total_classes(s, samples)
            if s.node.class_count != 2:
                s.node.impurity = s.node.weight - s.node.parent_score
                s.node.tolerance = 1e-14 * s.node.weight
                s.node.null_gain = min(s.node.impurity, 2 * heaviest) / s.node.weight
                return s.node.class_count > 1
        # The Gini impurity of two classes is twice the variance of a 0/1 target, which has the faster searches.
        s.node.gain_unit = 2
        return weigh_residuals(s, samples) > 0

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
        sweep_with(_term, _score, s, keys, step, scores)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def impurity_of(self, share: cython.double) -> cython.double:
        return share * (1 - share)
