"""Each loss's derivatives by a row's raw score. learn/losses.py has the rest of what a loss is."""

import cython
from cython.cimports.libc.math import INFINITY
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


@cython.cclass
class SquaredError(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(rows.count):
            _write(rows, i, rows.scores[i] - rows.targets[i], 1)


@cython.cclass
class AbsoluteError(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(rows.count):
            _write(rows, i, (rows.scores[i] > rows.targets[i]) - (rows.scores[i] < rows.targets[i]), 1)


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


@cython.cclass
class Softmax(Loss):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def differentiate(self, rows: Rows, output: cython.int) -> cython.void:
        highest: cython.p_double = rows.notes
        totals: cython.p_double = rows.notes + rows.count
        scores: cython.p_const_double
        label: cython.double = output
        other: cython.int
        i: cython.Py_ssize_t
        if output == 0:
            for i in range(rows.count):
                highest[i], totals[i] = -INFINITY, 0
            for other in range(rows.outputs):
                scores = rows.scores + other * rows.stride
                for i in range(rows.count):
                    highest[i] = max(highest[i], scores[i])
            for other in range(rows.outputs):
                scores = rows.scores + other * rows.stride
                for i in range(rows.count):
                    totals[i] += _exp(scores[i] - highest[i])
        scores = rows.scores + output * rows.stride
        for i in range(rows.count):
            share: cython.double = _exp(scores[i] - highest[i]) / totals[i]
            _write(rows, i, share - 1 if rows.targets[i] == label else share, share * (1 - share))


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
