"""Squared error round the mean. Its gain is in squared_error.pxd, so that the searches can inline it."""

import cython
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion
from cython.cimports.treecli.kernel.search import Contribution, Search
from cython.cimports.treecli.kernel.structs import Sample
from cython.cimports.treecli.kernel.vectors import Vectorised

Spread = cython.struct(lowest=cython.double, highest=cython.double, weight=cython.double, total=cython.double)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def weigh_residuals(s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.double:
    """Fill in the node but for `gain_unit`, with the targets scaled to 0..1. Returns their range: 0 if it is pure."""
    _weigh(s, samples)
    return s.node.scale


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _weigh(s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> Vectorised:
    origin: cython.double = samples[0].target  # sums stay small, so an offset of a billion loses no digits
    count: cython.Py_ssize_t = s.node.rows
    in_lanes: cython.Py_ssize_t = count & ~7 if count >= 32 else 0
    whole: Spread = Spread(origin, origin, 0, 0)
    i: cython.Py_ssize_t
    if in_lanes:
        whole = _spread_in_lanes(samples, in_lanes)
    for i in range(in_lanes, count):
        whole.lowest, whole.highest = min(whole.lowest, samples[i].target), max(whole.highest, samples[i].target)
        whole.weight += samples[i].weight
        whole.total += samples[i].weight * (samples[i].target - origin)
    s.node.origin, s.node.scale = whole.lowest, whole.highest - whole.lowest
    if whole.lowest == whole.highest:
        return
    scale: cython.double = 1 / max(whole.highest - whole.lowest, 1e-300)
    weight: cython.double = whole.weight
    mean: cython.double = (whole.total / weight + (origin - whole.lowest)) * scale
    impurity: cython.double = 0
    residual: cython.double
    contributions: cython.pointer[Contribution] = s.node.contributions
    for i in range(count):
        residual = (samples[i].target - whole.lowest) * scale - mean
        contributions[i] = Contribution(samples[i].weight, samples[i].weight * residual)
        impurity += samples[i].weight * residual * residual
    s.node.by_residuals, s.node.weight, s.node.mean, s.node.impurity = True, weight, mean, impurity
    s.node.tolerance, s.node.null_gain = 1e-13 * impurity, impurity / weight


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spread_in_lanes(samples: cython.pointer[cython.const[Sample]], count: cython.Py_ssize_t) -> Spread:
    """Eight rows at a time, each with totals of its own, so that no sum waits for the one before."""
    lowest = cython.declare(cython.double[8])
    highest = cython.declare(cython.double[8])
    weights = cython.declare(cython.double[8])
    totals = cython.declare(cython.double[8])
    origin: cython.double = samples[0].target
    first: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for lane in range(8):
        lowest[lane], highest[lane], weights[lane], totals[lane] = origin, origin, 0, 0
    for first in range(0, count, 8):
        for lane in range(8):
            row: Sample = samples[first + lane]
            lowest[lane], highest[lane] = min(lowest[lane], row.target), max(highest[lane], row.target)
            weights[lane] += row.weight
            totals[lane] += row.weight * (row.target - origin)
    whole: Spread = Spread(origin, origin, 0, 0)
    for lane in range(8):
        whole.lowest, whole.highest = min(whole.lowest, lowest[lane]), max(whole.highest, highest[lane])
        whole.weight, whole.total = whole.weight + weights[lane], whole.total + totals[lane]
    return whole


@cython.cclass
class SquaredError(ValueCriterion):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.bint:
        target_range: cython.double = weigh_residuals(s, samples)
        s.node.gain_unit = target_range * target_range
        return target_range > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: cython.pointer[Sample], count: cython.Py_ssize_t) -> Leaf:
        origin: cython.double = samples[0].target
        weight: cython.double = samples[0].weight
        shift: cython.double = 0
        squares: cython.double = 0
        i: cython.Py_ssize_t
        if count == 1:
            return Leaf(weight, origin + 0.0, 0)
        for i in range(1, count):
            weight += samples[i].weight
            shift += samples[i].weight * (samples[i].target - origin)
        shift /= weight
        for i in range(count):
            squares += samples[i].weight * (samples[i].target - origin - shift) ** 2
        return Leaf(weight, origin + shift, squares / weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gain_between(
        self, yes_share: cython.double, no_share: cython.double, yes_value: cython.double, no_value: cython.double
    ) -> cython.double:
        return yes_share * no_share * (no_value - yes_value) * (no_value - yes_value)
