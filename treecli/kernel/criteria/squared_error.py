"""Squared error round the mean. Its gain is in squared_error.pxd, so that the searches can inline it."""

import cython
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion
from cython.cimports.treecli.kernel.search import Contribution, Search
from cython.cimports.treecli.kernel.structs import Sample
from cython.cimports.treecli.kernel.vectors import Vectorised

LANES = cython.declare(cython.Py_ssize_t, 16)  # not a constant, over which the compiler would unroll and not vectorise
Spread = cython.struct(lowest=cython.double, highest=cython.double, weight=cython.double, total=cython.double)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def weigh_residuals(s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.double:
    """Fill in the node but for `gain_unit`, with the targets scaled to 0..1. Returns their range: 0 if it is pure."""
    origin: cython.double = samples[0].target  # sums stay small, so an offset of a billion loses no digits
    count: cython.Py_ssize_t = s.node.rows
    in_lanes: cython.Py_ssize_t = count & ~15 if count >= 64 else 0
    whole: Spread = Spread(origin, origin, 0, 0)
    i: cython.Py_ssize_t
    if in_lanes:
        _spread_in_lanes(samples, in_lanes, cython.address(whole))
    lowest, highest, weight, total = whole.lowest, whole.highest, whole.weight, whole.total
    for i in range(in_lanes, count):
        lowest, highest = min(lowest, samples[i].target), max(highest, samples[i].target)
        weight += samples[i].weight
        total += samples[i].weight * (samples[i].target - origin)
    if lowest == highest:
        return 0
    scale: cython.double = 1 / max(highest - lowest, 1e-300)
    mean: cython.double = (total / weight + (origin - lowest)) * scale
    s.node.origin, s.node.scale, s.node.mean, s.node.impurity = lowest, highest - lowest, mean, 0
    if in_lanes:
        _residuals_in_lanes(s, samples, in_lanes, scale)
    impurity: cython.double = s.node.impurity
    contributions: cython.pointer[Contribution] = s.node.contributions
    for i in range(in_lanes, count):
        impurity += _contribute(samples[i], lowest, scale, mean, contributions + i)
    s.node.by_residuals, s.node.weight, s.node.impurity = True, weight, impurity
    s.node.tolerance, s.node.null_gain = 1e-13 * impurity, impurity / weight
    return highest - lowest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _contribute(
    row: Sample, lowest: cython.double, scale: cython.double, mean: cython.double, own: cython.pointer[Contribution]
) -> cython.double:
    """Returns what the row adds to the impurity."""
    residual: cython.double = (row.target - lowest) * scale - mean
    own.weight, own.amount = row.weight, row.weight * residual
    return row.weight * residual * residual


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _spread_in_lanes(
    samples: cython.pointer[cython.const[Sample]], count: cython.Py_ssize_t, whole: cython.pointer[Spread]
) -> Vectorised:
    """Sixteen rows at a time, each with totals of its own, so that no sum waits for the one before."""
    lowest = cython.declare(cython.double[16])
    highest = cython.declare(cython.double[16])
    weights = cython.declare(cython.double[16])
    totals = cython.declare(cython.double[16])
    origin: cython.double = samples[0].target
    first: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for lane in range(16):
        lowest[lane], highest[lane], weights[lane], totals[lane] = origin, origin, 0, 0
    for first in range(0, count, 16):
        for lane in range(LANES & ~3):
            weight, target = samples[first + lane].weight, samples[first + lane].target
            lowest[lane], highest[lane] = min(lowest[lane], target), max(highest[lane], target)
            weights[lane] += weight
            totals[lane] += weight * (target - origin)
    for lane in range(16):
        whole.lowest, whole.highest = min(whole.lowest, lowest[lane]), max(whole.highest, highest[lane])
        whole.weight, whole.total = whole.weight + weights[lane], whole.total + totals[lane]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _residuals_in_lanes(
    s: cython.pointer[Search],
    samples: cython.pointer[cython.const[Sample]],
    count: cython.Py_ssize_t,
    scale: cython.double,
) -> Vectorised:
    impurities = cython.declare(cython.double[16], [0.0] * 16)
    contributions: cython.pointer[Contribution] = s.node.contributions
    lowest, mean = s.node.origin, s.node.mean
    first: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for first in range(0, count, 16):
        for lane in range(LANES & ~3):
            impurities[lane] += _contribute(samples[first + lane], lowest, scale, mean, contributions + first + lane)
    for lane in range(16):
        s.node.impurity += impurities[lane]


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
