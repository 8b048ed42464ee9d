"""Squared error round the mean. Its gain is in squared_error.pxd, so that the searches can inline it."""

import cython
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion
from cython.cimports.treecli.kernel.search import Contribution, Search
from cython.cimports.treecli.kernel.structs import Sample


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def weigh_residuals(s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.double:
    """Fill in the node but for `gain_unit`, with the targets scaled to 0..1. Returns their range: 0 if it is pure."""
    origin: cython.double = samples[0].target  # sums stay small, so an offset of a billion loses no digits
    lowest: cython.double = origin
    highest: cython.double = origin
    weight: cython.double = 0
    total: cython.double = 0
    i: cython.Py_ssize_t
    for i in range(s.node.rows):
        lowest, highest = min(lowest, samples[i].target), max(highest, samples[i].target)
        weight += samples[i].weight
        total += samples[i].weight * (samples[i].target - origin)
    if lowest == highest:
        return 0
    scale: cython.double = 1 / max(highest - lowest, 1e-300)
    mean: cython.double = (total / weight + (origin - lowest)) * scale
    impurity: cython.double = 0
    residual: cython.double
    contributions: cython.pointer[Contribution] = s.node.contributions
    for i in range(s.node.rows):
        residual = (samples[i].target - lowest) * scale - mean
        contributions[i] = Contribution(samples[i].weight, samples[i].weight * residual)
        impurity += samples[i].weight * residual * residual
    s.node.by_residuals, s.node.weight, s.node.mean, s.node.impurity = True, weight, mean, impurity
    s.node.tolerance, s.node.null_gain = 1e-13 * impurity, impurity / weight
    s.node.origin, s.node.scale = lowest, highest - lowest
    return highest - lowest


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
