"""Squared error round the mean. Its gain is in squared_error.pxd, so that the searches can inline it."""

import cython
from cython import Py_ssize_t, bint, double, pointer
from cython.cimports.treecli.kernel.common.search import Contribution, Search
from cython.cimports.treecli.kernel.common.structs import Sample
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion


def init_residuals(s: pointer[Search], samples: pointer[cython.const[Sample]]) -> double:
    """Fill in the node but for `gain_unit`, with the targets scaled to 0..1. Returns their range: 0 if it is pure."""
    origin: double = samples[0].target  # sums stay small, so an offset of a billion loses no digits
    count: Py_ssize_t = s.node.rows
    lowest: double = origin
    highest: double = origin
    weight: double = samples[0].weight if count & 1 else 0
    total: double = 0
    one: Sample
    other: Sample
    i: Py_ssize_t
    for i in range(count & 1, count, 2):  # in pairs, so that half as many sums wait for the one before
        one, other = samples[i], samples[i + 1]
        lowest, highest = min(lowest, min(one.target, other.target)), max(highest, max(one.target, other.target))
        weight += one.weight + other.weight
        total += one.weight * (one.target - origin) + other.weight * (other.target - origin)
    if lowest == highest:
        return 0
    scale: double = 1 / max(highest - lowest, 1e-300)
    mean: double = (total / weight + (origin - lowest)) * scale
    impurity: double = 0
    contributions: pointer[Contribution] = s.node.contributions
    for i in range(count):
        residual: double = (samples[i].target - lowest) * scale - mean
        contributions[i] = Contribution(samples[i].weight, samples[i].weight * residual)
        impurity += contributions[i].amount * residual
    s.node.origin, s.node.scale, s.node.mean = lowest, highest - lowest, mean
    s.node.by_residuals, s.node.weight, s.node.impurity = True, weight, impurity
    s.node.tolerance, s.node.null_gain = 1e-13 * impurity, impurity / weight
    return highest - lowest


@cython.cclass
class SquaredError(ValueCriterion):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        target_range: double = init_residuals(s, samples)
        s.node.gain_unit = target_range * target_range
        return target_range > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: pointer[Sample], count: Py_ssize_t) -> Leaf:
        origin: double = samples[0].target
        weight: double = samples[0].weight
        shift: double = 0
        squares: double = 0
        i: Py_ssize_t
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
    def gain_between(self, yes_share: double, no_share: double, yes_value: double, no_value: double) -> double:
        return yes_share * no_share * (no_value - yes_value) * (no_value - yes_value)
