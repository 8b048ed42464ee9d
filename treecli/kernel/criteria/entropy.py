"""Entropy, in bits."""

import cython
from cython.cimports.libc.math import fabs, log2
from cython.cimports.treecli.kernel.criteria.base import ClassCriterion, sweep_with
from cython.cimports.treecli.kernel.search import Search
from cython.cimports.treecli.kernel.structs import Key, Sample


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _term(total: cython.double) -> cython.double:
    return total * log2(total) if total > 0 else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(terms: cython.double, weight: cython.double) -> cython.double:
    return terms - _term(weight)


@cython.cclass
class Entropy(ClassCriterion):
    def __cinit__(self) -> None:
        self.term, self.score = _term, _score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.bint:
        self.total_classes(s, samples)
        s.node.impurity = -s.node.parent_score
        s.node.tolerance = 1e-14 * (s.node.weight + fabs(_term(s.node.weight)))
        s.node.null_gain = 0.7213  # half a nat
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
        sweep_with(_term, _score, s, keys, step, scores)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def impurity_of(self, share: cython.double) -> cython.double:
        return -_term(share)
