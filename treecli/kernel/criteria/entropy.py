"""Entropy, in bits."""

import cython
from cython.cimports.libc.math import fabs, log2
from cython.cimports.treecli.kernel.criteria.base import ClassBins, CountingCriterion, sweep_with
from cython.cimports.treecli.kernel.criteria.counts import scan_with
from cython.cimports.treecli.kernel.search import BIN_STRIDE, Candidates, Search
from cython.cimports.treecli.kernel.structs import Key, Sample
from cython.cimports.treecli.kernel.vectors import Vectorised

TERMS = cython.declare(cython.double[16384])  # of whole numbers, since a logarithm takes ten times as long


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _term(total: cython.double) -> cython.double:
    if 0 <= total < 16384 and total == cython.cast(cython.int, total):
        return TERMS[cython.cast(cython.int, total)]
    return total * log2(total) if total > 0 else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(terms: cython.double, weight: cython.double) -> cython.double:
    return terms - _term(weight)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_term(count: cython.longlong) -> cython.double:
    return TERMS[count] if count < 16384 else count * log2(count)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rise(count: cython.longlong, added: cython.longlong) -> cython.double:
    return _count_term(count + added) - _count_term(count)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scores(
    yes_terms: cython.double, yes: cython.longlong, no_terms: cython.double, no: cython.longlong
) -> cython.double:
    return (yes_terms - _count_term(yes)) + (no_terms - _count_term(no))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _both_sides(running: cython.p_const_int, count: cython.Py_ssize_t, terms: cython.p_double) -> cython.void:
    """Each running count's term, plus that of the rest up to the last."""
    total: cython.longlong = running[count]
    i: cython.Py_ssize_t
    if total < 16384:
        for i in range(count + 1):
            terms[i] = TERMS[running[i]] + TERMS[total - running[i]]
    else:
        for i in range(count + 1):
            terms[i] = _count_term(running[i]) + _count_term(total - running[i])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bound(s: cython.pointer[Search], bins: cython.pointer[ClassBins]) -> Vectorised:
    """The gain is both sides' terms for each class, less those of their weights, and all of these are convex.

    So across a bin a class's terms stay below their chord, and the weights' sag below theirs by a known amount.
    That bound is straight in each class, and greatest if a cut takes just the classes along which it rises.
    """
    terms = cython.declare(cython.double[256])
    gains = cython.declare(cython.double[256])
    slopes = cython.declare(cython.double[256])
    rises = cython.declare(cython.double[256])
    start: cython.Py_ssize_t = bins.low - 1
    count: cython.Py_ssize_t = bins.high - start
    own: cython.p_const_int = cython.address(bins.weights[start])
    whole: cython.double = s.node.weight
    parent_score: cython.double = s.node.parent_score
    rounding: cython.double = 100 * s.node.tolerance
    weight: cython.double
    below: cython.double
    above: cython.double
    at: cython.Py_ssize_t
    i: cython.Py_ssize_t
    _both_sides(own, count, terms)
    for i in range(count):
        weight = max(own[i + 1] - own[i], 1)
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
    def scan(
        self,
        s: cython.pointer[Search],
        cuts: cython.pointer[Candidates],
        keys: cython.pointer[cython.const[Key]],
        count: cython.Py_ssize_t,
        rows: cython.int,
    ) -> cython.void:
        scan_with(_rise, _scores, s, cuts, keys, count, rows)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bound(self, s: cython.pointer[Search], bins: cython.pointer[ClassBins]) -> cython.void:
        _bound(s, bins)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def impurity_of(self, share: cython.double) -> cython.double:
        return -_term(share)
