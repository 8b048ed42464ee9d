"""Each loss and its derivatives by a row's raw score. model/objectives.py has the rest of what a loss is."""

import cython
from cython import Py_ssize_t, bint, cast, double
from cython.cimports.libc.math import INFINITY, fabs, log
from cython.cimports.treecli.kernel.boosting.losses import RowBlock, plain_exp
from cython.cimports.treecli.kernel.boosting.structs import Derivatives
from cython.cimports.treecli.kernel.common.vectors import Vectorised


@cython.cclass
class Loss:
    def __init__(self, takes_medians: bint = False) -> None:
        self.takes_medians = takes_medians

    def differentiate(self, rows: RowBlock, output: cython.int) -> cython.void:
        """Write the rows' gradients and hessians. The earlier outputs' scores have already moved this round."""

    def total(self, rows: RowBlock) -> double:
        """The rows' weighted loss, up to terms and a factor that no score changes."""
        return 0

    def curvature_growth(self, step: double) -> double:
        """A bound on the loss's curvature, in multiples of the hessians, while no score moves by more than `step`."""
        return INFINITY


@cython.cclass
class SquaredErrorLoss(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: RowBlock, output: cython.int) -> cython.void:
        i: Py_ssize_t
        for i in range(rows.count):
            _write(rows, i, rows.scores[i] - rows.targets[i], 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: RowBlock) -> double:
        total: double = 0
        i: Py_ssize_t
        for i in range(rows.count):
            error: double = rows.scores[i] - rows.targets[i]
            total += rows.weights[i] * error * error
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: double) -> double:
        return 1


@cython.cclass
class AbsoluteErrorLoss(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: RowBlock, output: cython.int) -> cython.void:
        i: Py_ssize_t
        for i in range(rows.count):
            _write(rows, i, (rows.scores[i] > rows.targets[i]) - (rows.scores[i] < rows.targets[i]), 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: RowBlock) -> double:
        total: double = 0
        i: Py_ssize_t
        for i in range(rows.count):
            total += rows.weights[i] * fabs(rows.scores[i] - rows.targets[i])
        return total


@cython.cclass
class PoissonLoss(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: RowBlock, output: cython.int) -> cython.void:
        i: Py_ssize_t
        for i in range(rows.count):
            mean: double = plain_exp(rows.scores[i])
            _write(rows, i, mean - rows.targets[i], mean)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: RowBlock) -> double:
        total: double = 0
        i: Py_ssize_t
        for i in range(rows.count):
            total += rows.weights[i] * (plain_exp(rows.scores[i]) - rows.targets[i] * rows.scores[i])
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: double) -> double:
        return plain_exp(step)


@cython.cclass
class LogisticLoss(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: RowBlock, output: cython.int) -> cython.void:
        _differentiate_logistic(rows)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: RowBlock) -> double:
        total: double = 0
        i: Py_ssize_t
        for i in range(rows.count):
            against: double = rows.scores[i] * (1 - 2 * rows.targets[i])
            total += rows.weights[i] * (max(against, 0.0) + log(1 + plain_exp(-fabs(against))))
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: double) -> double:
        return plain_exp(step)


@cython.cclass
class SoftmaxLoss(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: RowBlock, output: cython.int) -> cython.void:
        highest: cython.p_double = rows.workspace
        totals: cython.p_double = rows.workspace + rows.count
        scores: cython.p_const_double = rows.scores + output * rows.stride
        label: double = output
        i: Py_ssize_t
        if output == 0:
            _store_denominators(rows)
        for i in range(rows.count):
            share: double = plain_exp(scores[i] - highest[i]) / totals[i]
            _write(rows, i, share - 1 if rows.targets[i] == label else share, share * (1 - share))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: RowBlock) -> double:
        total: double = 0
        i: Py_ssize_t
        _store_denominators(rows)
        for i in range(rows.count):
            own: double = rows.scores[cast(Py_ssize_t, rows.targets[i]) * rows.stride + i]
            total += rows.weights[i] * (rows.workspace[i] - own + log(rows.workspace[rows.count + i]))
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: double) -> double:
        """The hessians are only the diagonal of a matrix, which twice that diagonal bounds."""
        return 2 * plain_exp(2 * step)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _differentiate_logistic(rows: RowBlock) -> Vectorised:
    i: Py_ssize_t
    for i in range(rows.count):
        share: double = 1 / (1 + plain_exp(-rows.scores[i]))
        _write(rows, i, share - rows.targets[i], share * (1 - share))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _store_denominators(rows: RowBlock) -> Vectorised:
    """Note each row's highest score, and then the sum of the exponentials of its scores less that."""
    highest: cython.p_double = rows.workspace
    totals: cython.p_double = rows.workspace + rows.count
    scores: cython.p_const_double
    output: cython.int
    i: Py_ssize_t
    for i in range(rows.count):
        highest[i], totals[i] = -INFINITY, 0
    for output in range(rows.outputs):
        scores = rows.scores + output * rows.stride
        for i in range(rows.count):
            highest[i] = max(highest[i], scores[i])
    for output in range(rows.outputs):
        scores = rows.scores + output * rows.stride
        for i in range(rows.count):
            totals[i] += plain_exp(scores[i] - highest[i])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _write(rows: RowBlock, i: Py_ssize_t, gradient: double, hessian: double) -> cython.void:
    rows.derivatives[i] = Derivatives(rows.weights[i] * gradient, rows.weights[i] * hessian)
