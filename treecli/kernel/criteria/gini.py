"""Gini impurity: the chance that two rows drawn at random are of different classes."""

import cython
from cython import Py_ssize_t, bint, cast, declare, double, pointer
from cython.cimports.treecli.kernel.common.search import (
    BIN_STRIDE,
    TALLIES,
    Candidates,
    Contribution,
    Search,
    takes_shortcut,
    tallied_ones,
    tallied_weight,
    tally_of,
)
from cython.cimports.treecli.kernel.common.structs import Key, Sample
from cython.cimports.treecli.kernel.common.vectors import Vectorised
from cython.cimports.treecli.kernel.criteria.base import ClassBins, CountingCriterion, sweep_with
from cython.cimports.treecli.kernel.criteria.counts import scan_with
from cython.cimports.treecli.kernel.criteria.squared_error import init_residuals


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _term(total: double) -> double:
    return total * total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(terms: double, weight: double) -> double:
    return terms / weight


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rise(count: cython.longlong, added: cython.longlong) -> double:
    return added * (2 * count + added)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scores(yes_terms: double, yes: cython.longlong, no_terms: double, no: cython.longlong) -> double:
    return (yes_terms * no + no_terms * yes) / (yes * cast(double, no))  # one division for both


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bound(s: pointer[Search], bins: pointer[ClassBins]) -> Vectorised:
    """A class's residual is its weight on the Yes side less its usual share of that side.

    The gain is the sum of their squares over w(1 - w/W), for a side of weight w in a node of W. Inside a bin, a
    residual is farthest out if its class comes all first or all last, and the divisor is least at one of the ends.
    """
    weights = declare(cython.float[272])
    squares = declare(cython.float[272])
    reaches = declare(cython.float[272])
    start: Py_ssize_t = bins.low - 1
    count: Py_ssize_t = bins.high - start
    padded: Py_ssize_t = (count + 7) & ~7  # whole vectors
    whole: cython.float = s.node.weight
    rounding: cython.float = 4e-7 * whole
    before: cython.float
    after: cython.float
    at: Py_ssize_t
    i: Py_ssize_t
    for i in range(padded + 8):
        weights[i], squares[i], reaches[i] = bins.weights[start + i], 0, 0
    for at in range(s.node.class_count):
        own: cython.p_const_int = s.scratch.class_bins + s.node.classes[at] * BIN_STRIDE + start
        share: cython.float = own[count] / whole
        for i in range(padded):
            before, after = own[i], own[i + 1]
            reach: cython.float = max(
                after - share * (weights[i] + after - before), share * (weights[i + 1] - after + before) - before
            )
            after -= share * weights[i + 1]
            squares[i] += after * after
            reaches[i] += (reach + rounding) * (reach + rounding)
    for i in range(padded):
        before, after = weights[i] * (whole - weights[i]), weights[i + 1] * (whole - weights[i + 1])
        bins.estimates[start + 1 + i] = squares[i] * whole / after
        bins.ceilings[start + 1 + i] = reaches[i] * whole / min(before, after) * cast(cython.float, 1.0001)
    bins.ceilings[bins.low], bins.ceilings[bins.high] = (
        _end_ceiling(s, bins, bins.low),
        _end_ceiling(s, bins, bins.high),
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _end_ceiling(s: pointer[Search], bins: pointer[ClassBins], end: Py_ssize_t) -> double:
    """A bound on the gain inside the first or last bin, where `_bound`'s divisor falls to 0."""
    purity: double = s.node.parent_score / s.node.weight  # the sum of the classes' squared shares
    as_single_rows: double = 0
    heaviest: double = 0
    by_rare_classes: double = 0
    rarity: double
    weight: double
    at: Py_ssize_t
    for at in range(s.node.class_count):
        own: cython.p_const_int = s.scratch.class_bins + s.node.classes[at] * BIN_STRIDE
        weight, rarity = own[end] - own[end - 1], purity - own[bins.high] * (2 / s.node.weight)
        as_single_rows += weight * (1 + rarity)
        heaviest, by_rare_classes = max(heaviest, weight), by_rare_classes + weight * max(rarity, 0.0)
    rest: double = s.node.weight - (bins.weights[end] - bins.weights[end - 1])
    return 1.0001 * min(as_single_rows, heaviest + by_rare_classes) * s.node.weight / rest + s.node.tolerance


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _init_tallies(s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
    """As `init_residuals`, for targets of 0 and 1 with whole weights. Returns whether the node is impure."""
    tallies: cython.p_longlong = s.node.tallies
    contributions: pointer[Contribution] = s.node.contributions
    count: Py_ssize_t = s.node.rows
    total: cython.longlong = 0
    i: Py_ssize_t
    for i in range(count):
        tallies[i] = tally_of(samples[i])
        total += tallies[i]
    weight: double = tallied_weight(total)
    ones: double = tallied_ones(total)
    if ones == 0 or ones == weight:
        return False
    mean: double = ones / weight
    for i in range(count):
        contributions[i] = Contribution(samples[i].weight, samples[i].weight * (samples[i].target - mean))
    s.node.origin, s.node.scale, s.node.mean = 0, 1, mean
    s.node.by_residuals, s.node.weight, s.node.impurity = True, weight, mean * (weight - ones)
    s.node.tolerance, s.node.null_gain = 1e-13 * s.node.impurity, s.node.impurity / weight
    return True


@cython.cclass
class Gini(CountingCriterion):
    def __cinit__(self) -> None:
        self.term, self.score = _term, _score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        if s.limits.max_classes > 2:
            heaviest: double = self.total_classes(s, samples)
            if s.node.class_count != 2:
                s.node.impurity = s.node.weight - s.node.parent_score
                s.node.tolerance = 1e-14 * s.node.weight
                s.node.null_gain = min(s.node.impurity, 2 * heaviest) / s.node.weight
                return s.node.class_count > 1
        # The Gini impurity of two classes is twice the variance of a 0/1 target, which has the faster searches.
        s.node.gain_unit = 2
        s.node.has_tallies = takes_shortcut(s, TALLIES)
        return _init_tallies(s, samples) if s.node.has_tallies else init_residuals(s, samples) > 0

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
        return share * (1 - share)
