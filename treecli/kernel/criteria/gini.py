"""Gini impurity: the chance that two rows drawn at random are of different classes."""

import cython
from cython.cimports.treecli.kernel.criteria.base import ClassBins, CountingCriterion, sweep_with
from cython.cimports.treecli.kernel.criteria.counts import scan_with
from cython.cimports.treecli.kernel.criteria.squared_error import weigh_residuals
from cython.cimports.treecli.kernel.search import BIN_STRIDE, Candidates, Search
from cython.cimports.treecli.kernel.structs import Key, Sample
from cython.cimports.treecli.kernel.vectors import Vectorised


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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rise(count: cython.longlong, added: cython.longlong) -> cython.double:
    return added * (2 * count + added)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scores(
    yes_terms: cython.double, yes: cython.longlong, no_terms: cython.double, no: cython.longlong
) -> cython.double:
    return (yes_terms * no + no_terms * yes) / (yes * cython.cast(cython.double, no))  # one division for both


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bound(s: cython.pointer[Search], bins: cython.pointer[ClassBins]) -> Vectorised:
    """A class's residual is its weight on the Yes side less its usual share of that side.

    The gain is the sum of their squares over w(1 - w/W), for a side of weight w in a node of W. Inside a bin, a
    residual is farthest out if its class comes all first or all last, and the divisor is least at one of the ends.
    """
    weights = cython.declare(cython.float[272])
    squares = cython.declare(cython.float[272])
    reaches = cython.declare(cython.float[272])
    start: cython.Py_ssize_t = bins.low - 1
    count: cython.Py_ssize_t = bins.high - start
    padded: cython.Py_ssize_t = (count + 7) & ~7  # whole vectors
    whole: cython.float = s.node.weight
    rounding: cython.float = 4e-7 * whole
    own: cython.p_const_int
    share: cython.float
    before: cython.float
    after: cython.float
    reach: cython.float
    at: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for i in range(padded + 8):
        weights[i], squares[i], reaches[i] = bins.weights[start + i], 0, 0
    for at in range(s.node.class_count):
        own = s.scratch.class_bins + s.node.classes[at] * BIN_STRIDE + start
        share = own[count] / whole
        for i in range(padded):
            before, after = own[i], own[i + 1]
            reach = max(
                after - share * (weights[i] + after - before), share * (weights[i + 1] - after + before) - before
            )
            after -= share * weights[i + 1]
            squares[i] += after * after
            reaches[i] += (reach + rounding) * (reach + rounding)
    for i in range(padded):
        before, after = weights[i] * (whole - weights[i]), weights[i + 1] * (whole - weights[i + 1])
        bins.estimates[start + 1 + i] = squares[i] * whole / after
        bins.ceilings[start + 1 + i] = reaches[i] * whole / min(before, after) * cython.cast(cython.float, 1.0001)
    bins.ceilings[bins.low], bins.ceilings[bins.high] = (
        _end_ceiling(s, bins, bins.low),
        _end_ceiling(s, bins, bins.high),
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _end_ceiling(s: cython.pointer[Search], bins: cython.pointer[ClassBins], end: cython.Py_ssize_t) -> cython.double:
    """There the divisor falls to 0. But the small side's squared residuals over its weight have two other bounds."""
    purity: cython.double = s.node.parent_score / s.node.weight  # the sum of the classes' squared shares
    as_single_rows: cython.double = 0
    heaviest: cython.double = 0
    by_rare_classes: cython.double = 0
    own: cython.p_const_int
    rarity: cython.double
    weight: cython.double
    at: cython.Py_ssize_t
    for at in range(s.node.class_count):
        own = s.scratch.class_bins + s.node.classes[at] * BIN_STRIDE
        weight, rarity = own[end] - own[end - 1], purity - own[bins.high] * (2 / s.node.weight)
        as_single_rows += weight * (1 + rarity)
        heaviest, by_rare_classes = max(heaviest, weight), by_rare_classes + weight * max(rarity, 0.0)
    rest: cython.double = s.node.weight - (bins.weights[end] - bins.weights[end - 1])
    return 1.0001 * min(as_single_rows, heaviest + by_rare_classes) * s.node.weight / rest + s.node.tolerance


@cython.cclass
class Gini(CountingCriterion):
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
        return share * (1 - share)
