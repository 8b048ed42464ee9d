"""Each loss and its derivatives by a row's raw score. learn/losses.py has the rest of what a loss is."""

import cython
from cython.cimports.libc.math import INFINITY, fabs, log
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.boosting.losses import Rows
from cython.cimports.treecli.kernel.boosting.structs import Derivatives


@cython.cclass
class Loss:
    def __init__(self, takes_medians: cython.bint = False) -> None:
        self.takes_medians = takes_medians

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        """Called for each output in turn, with the earlier ones' scores already moved by this round."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: Rows) -> cython.double:
        """The rows' weighted loss, up to terms and a factor that no score changes."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: cython.double) -> cython.double:
        """A bound on the loss's curvature, in multiples of the hessians, while no score moves by more than `step`."""
        return INFINITY


@cython.cclass
class SquaredError(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(rows.count):
            _write(rows, i, rows.scores[i] - rows.targets[i], 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: Rows) -> cython.double:
        total: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(rows.count):
            error: cython.double = rows.scores[i] - rows.targets[i]
            total += rows.weights[i] * error * error
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: cython.double) -> cython.double:
        return 1


@cython.cclass
class AbsoluteError(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(rows.count):
            _write(rows, i, (rows.scores[i] > rows.targets[i]) - (rows.scores[i] < rows.targets[i]), 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: Rows) -> cython.double:
        total: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(rows.count):
            total += rows.weights[i] * fabs(rows.scores[i] - rows.targets[i])
        return total


@cython.cclass
class Poisson(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(rows.count):
            mean: cython.double = _exp(rows.scores[i])
            _write(rows, i, mean - rows.targets[i], mean)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: Rows) -> cython.double:
        total: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(rows.count):
            total += rows.weights[i] * (_exp(rows.scores[i]) - rows.targets[i] * rows.scores[i])
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: cython.double) -> cython.double:
        return _exp(step)


@cython.cclass
class Logistic(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(rows.count):
            share: cython.double = 1 / (1 + _exp(-rows.scores[i]))
            _write(rows, i, share - rows.targets[i], share * (1 - share))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: Rows) -> cython.double:
        total: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(rows.count):
            against: cython.double = rows.scores[i] * (1 - 2 * rows.targets[i])
            total += rows.weights[i] * (max(against, 0.0) + log(1 + _exp(-fabs(against))))
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: cython.double) -> cython.double:
        return _exp(step)


@cython.cclass
class Softmax(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        highest: cython.p_double = rows.notes
        totals: cython.p_double = rows.notes + rows.count
        scores: cython.p_const_double = rows.scores + output * rows.stride
        label: cython.double = output
        i: cython.Py_ssize_t
        if output == 0:
            _note_denominators(rows)
        for i in range(rows.count):
            share: cython.double = _exp(scores[i] - highest[i]) / totals[i]
            _write(rows, i, share - 1 if rows.targets[i] == label else share, share * (1 - share))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, rows: Rows) -> cython.double:
        total: cython.double = 0
        i: cython.Py_ssize_t
        _note_denominators(rows)
        for i in range(rows.count):
            own: cython.double = rows.scores[cython.cast(cython.Py_ssize_t, rows.targets[i]) * rows.stride + i]
            total += rows.weights[i] * (rows.notes[i] - own + log(rows.notes[rows.count + i]))
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def curvature_growth(self, step: cython.double) -> cython.double:
        """The hessians are only the diagonal of a matrix, which twice that diagonal bounds."""
        return 2 * _exp(2 * step)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _note_denominators(rows: Rows) -> cython.void:
    """Note each row's highest score, and then the sum of the exponentials of its scores less that."""
    highest: cython.p_double = rows.notes
    totals: cython.p_double = rows.notes + rows.count
    scores: cython.p_const_double
    output: cython.int
    i: cython.Py_ssize_t
    for i in range(rows.count):
        highest[i], totals[i] = -INFINITY, 0
    for output in range(rows.outputs):
        scores = rows.scores + output * rows.stride
        for i in range(rows.count):
            highest[i] = max(highest[i], scores[i])
    for output in range(rows.outputs):
        scores = rows.scores + output * rows.stride
        for i in range(rows.count):
            totals[i] += _exp(scores[i] - highest[i])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _write(rows: Rows, i: cython.Py_ssize_t, gradient: cython.double, hessian: cython.double) -> cython.void:
    rows.derivatives[i] = Derivatives(rows.weights[i] * gradient, rows.weights[i] * hessian)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _exp(x: cython.double) -> cython.double:
    """To twelve digits. Unlike the C library's, it runs in vectors and gives the same bits on every processor."""
    x = min(max(x, -400.0), 400.0)
    shifted: cython.double = x * 1.4426950408889634 + 6755399441055744.0  # its low bits are x / ln 2, rounded
    r: cython.double = x - (shifted - 6755399441055744.0) * 0.6931471805599453
    square: cython.double = r * r
    even: cython.double = 1 / 24.0 + square * (1 / 720.0 + square * (1 / 40320.0 + square * (1 / 3628800.0)))
    odd: cython.double = 1 / 6.0 + square * (1 / 120.0 + square * (1 / 5040.0 + square * (1 / 362880.0)))
    bits: cython.ulonglong = 0
    memcpy(cython.address(bits), cython.address(shifted), 8)
    bits = (bits + 1023) << 52
    memcpy(cython.address(shifted), cython.address(bits), 8)
    return (1 + (r + square * (0.5 + r * odd + square * even))) * shifted
