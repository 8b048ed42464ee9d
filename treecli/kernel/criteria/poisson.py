"""Half the Poisson deviance round the mean, for counts. No side may hold only zeros, since it would predict 0."""

import cython
from cython import Py_ssize_t, bint, cast, double, pointer, sizeof
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.treecli.kernel.common.search import Contribution, Search, ValueGroup
from cython.cimports.treecli.kernel.common.structs import Sample
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion
from cython.cimports.treecli.kernel.criteria.squared_error import init_residuals


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _term(total: double) -> double:
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _deviance(count: double, expected: double) -> double:
    """Half the deviance. The last two terms sum to nothing over a node, but they cancel most of the rounding."""
    return max(count * log(count / expected) - (count - expected), 0.0) if count > 1e-300 * expected else expected


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(total: double, weight: double) -> double:
    return _deviance(total, weight) if total > 0 else -INFINITY


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _noise(s: pointer[Search], expected: double) -> double:
    """The variance of the rows' amounts round `expected` times their weights, for each unit of squared weight.

    A plain variance would be far too high where the weights are exposures, since a light row's rate is the noisiest.
    """
    errors: double = 0
    squares: double = 0
    i: Py_ssize_t
    for i in range(s.node.rows):
        share: double = s.node.contributions[i].weight / s.node.weight
        error: double = s.node.contributions[i].amount / s.node.weight - expected * share
        errors, squares = errors + error * error, squares + share * share
    return errors / squares


@cython.cclass
class Poisson(ValueCriterion):
    def __cinit__(self) -> None:
        self.term, self.score, self.workspace = _term, _score, sizeof(ValueGroup)

    def unrestricted(self) -> ValueCriterion:
        return PoissonRate(self.name)

    def spread(self, value: float, impurity: float) -> float:
        return (2 * value * impurity) ** 0.5

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        """The targets are divided by their mean, so that a side's expected count is its weight."""
        whole: Leaf = self.leaf(cast(pointer[Sample], samples), s.node.rows)
        if whole.impurity == 0 or whole.value <= 0:
            return False
        i: Py_ssize_t
        for i in range(s.node.rows):
            ratio: double = samples[i].target / whole.value
            s.node.labels[i], s.node.contributions[i] = 0, Contribution(samples[i].weight, samples[i].weight * ratio)
        s.node.classes[0], s.node.class_count, s.node.parent_score = 0, 1, 0
        s.node.by_residuals = s.node.sorts_categories = False
        s.node.by_deviance = True
        s.node.weight, s.node.gain_unit = whole.weight, whole.value
        s.node.null_gain = _noise(s, 1) / 2
        s.node.impurity = whole.weight * (whole.impurity / whole.value)
        s.node.tolerance = 1e-13 * s.node.impurity + 1e-15 * whole.weight
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: pointer[Sample], count: Py_ssize_t) -> Leaf:
        mean: double = max(self.value_of(samples, count), 0.0)
        weight: double = 0
        deviance: double = 0
        i: Py_ssize_t
        for i in range(count):
            weight += samples[i].weight
            deviance += samples[i].weight * _deviance(samples[i].target, max(mean, 1e-300))
        return Leaf(weight, mean, deviance / weight if mean else 0.0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gain_between(self, yes_share: double, no_share: double, yes_value: double, no_value: double) -> double:
        mean: double = yes_share * yes_value + no_share * no_value
        return yes_share * _deviance(yes_value, mean) + no_share * _deviance(no_value, mean)


@cython.cclass
class PoissonRate(Poisson):
    """It allows a side of only zeros, whose rate the caller must then raise above 0."""

    def __cinit__(self) -> None:
        self.score = _deviance


@cython.cclass
class PoissonScore(PoissonRate):
    """It ranks splits by half of Pearson's chi-squared, which for times to an event is about the log-rank statistic.

    That is the deviance to second order, and a weighted squared error, so it takes the faster searches.
    """

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        target_range: double = init_residuals(s, samples)
        if not target_range:
            return False
        s.node.gain_unit = target_range / (2 * max(s.node.origin / target_range + s.node.mean, 1e-300))
        s.node.null_gain = _noise(s, 0)
        return True
