"""Entropy, in bits."""

import cython
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer
from cython.cimports.libc.math import fabs, log2
from cython.cimports.treecli.kernel.common.search import BIN_STRIDE, Candidates, Search
from cython.cimports.treecli.kernel.common.structs import Key, Sample
from cython.cimports.treecli.kernel.common.vectors import Vectorised
from cython.cimports.treecli.kernel.criteria.base import ClassBins, CountingCriterion, sweep_with
from cython.cimports.treecli.kernel.criteria.counts import scan_with

TERMS = declare(double[16384])  # of whole numbers, since a logarithm takes ten times as long


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _term(total: double) -> double:
    if 0 <= total < 16384 and total == cast(cython.int, total):
        return TERMS[cast(cython.int, total)]
    return total * log2(total) if total > 0 else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(terms: double, weight: double) -> double:
    return terms - _term(weight)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_term(count: cython.longlong) -> double:
    return TERMS[count] if count < 16384 else count * log2(count)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rise(count: cython.longlong, added: cython.longlong) -> double:
    return _count_term(count + added) - _count_term(count)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scores(yes_terms: double, yes: cython.longlong, no_terms: double, no: cython.longlong) -> double:
    return (yes_terms - _count_term(yes)) + (no_terms - _count_term(no))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _both_sides(running: cython.p_const_int, count: Py_ssize_t, terms: cython.p_double) -> cython.void:
    """Each running count's term, plus that of the rest up to the last."""
    total: cython.longlong = running[count]
    i: Py_ssize_t
    if total < 16384:
        for i in range(count + 1):
            terms[i] = TERMS[running[i]] + TERMS[total - running[i]]
    else:
        for i in range(count + 1):
            terms[i] = _count_term(running[i]) + _count_term(total - running[i])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bound(s: pointer[Search], bins: pointer[ClassBins]) -> Vectorised:
    """The gain is both sides' terms for each class, less those of their weights, and all of these are convex.

    So across a bin a class's terms stay below their chord, and the weights' sag below theirs by a known amount.
    That bound is straight in each class, and greatest if a cut takes just the classes along which it rises.
    """
    terms = declare(double[256])
    gains = declare(double[256])
    slopes = declare(double[256])
    rises = declare(double[256])
    start: Py_ssize_t = bins.low - 1
    count: Py_ssize_t = bins.high - start
    own: cython.p_const_int = address(bins.weights[start])
    whole: double = s.node.weight
    parent_score: double = s.node.parent_score
    rounding: double = 100 * s.node.tolerance
    below: double
    above: double
    at: Py_ssize_t
    i: Py_ssize_t
    _both_sides(own, count, terms)
    for i in range(count):
        weight: double = max(own[i + 1] - own[i], 1)
        gains[i], slopes[i] = -terms[i] - parent_score, (terms[i + 1] - terms[i]) / weight
        # Over a span of w from a, x ln x sags by at most w² / 8a, and by at most w / e.
        below, above = max(8.0 * own[i], 2.718 * weight), max(8 * (whole - own[i + 1]), 2.718 * weight)
        rises[i] = 1.4427 * weight * weight * (below + above) / (below * above) + rounding
    for at in range(s.node.class_count):
        own = s.scratch.class_bins + s.node.classes[at] * BIN_STRIDE + start
        _both_sides(own, count, terms)
        for i in range(count):
            gains[i] += terms[i]
            rises[i] += max(terms[i + 1] - terms[i] - slopes[i] * (own[i + 1] - own[i]), 0.0)
    for i in range(count):
        bins.estimates[start + i], bins.ceilings[start + 1 + i] = gains[i], gains[i] + rises[i]


@cython.cclass
class Entropy(CountingCriterion):
    def __cinit__(self) -> None:
        self.term, self.score = _term, _score
        count: cython.int
        for count in range(1, 16384):
            TERMS[count] = count * log2(count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        self.total_classes(s, samples)
        s.node.impurity = -s.node.parent_score
        s.node.tolerance = 1e-14 * (s.node.weight + fabs(_term(s.node.weight)))
        s.node.null_gain = 0.7213  # half a nat
        return s.node.class_count > 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep(
        self, s: pointer[Search], keys: pointer[cython.const[Key]], step: Py_ssize_t, scores: cython.p_double
    ) -> cython.void:
        sweep_with(_term, _score, s, keys, step, scores)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan(
        self,
        s: pointer[Search],
        cuts: pointer[Candidates],
        keys: pointer[cython.const[Key]],
        count: Py_ssize_t,
        rows: cython.int,
    ) -> cython.void:
        scan_with(_rise, _scores, s, cuts, keys, count, rows)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bound(self, s: pointer[Search], bins: pointer[ClassBins]) -> cython.void:
        _bound(s, bins)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def impurity_of(self, share: double) -> double:
        return -_term(share)
