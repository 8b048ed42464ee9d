"""Merging a table's cells into steps, so as to move its values as little as possible.

A step's worth is its weighted total squared over its weight, so the greatest sum of worths is the least squared error.
Both searches take running totals of three figures for each cell: its weight, its weight times its value, and its size,
which is its rows as a share of the fewest that a step may have.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, declare, double
from cython.cimports.libc.math import INFINITY

WHOLE = declare(double, 1 - 1e-9)  # a size that is 1 but for rounding


def best_cuts(totals: cython.const[double][:, ::1], prices: cython.const[double][::1], most: cython.int) -> list[int]:
    """The cells that start a new step, by dynamic programming (Fisher 1958, "On grouping for maximum homogeneity").

    `totals` start with a row of zeros. `prices` are for cutting after each cell. With `most` 0, any number will do.
    """
    count: Py_ssize_t = totals.shape[0] - 1
    worths: double[:, ::1] = np.full((most + 1, count + 1), -INFINITY)  # by the most steps, and by where they end
    starts: cython.int[:, ::1] = np.zeros((most + 1, count + 1), np.int32)
    back: cython.int = most > 0
    steps: Py_ssize_t
    start: Py_ssize_t
    end: Py_ssize_t
    worths[:, 0] = 0
    with cython.nogil:
        for end in range(1, count + 1):
            for start in range(end):
                if totals[end, 2] - totals[start, 2] < WHOLE:
                    break
                own: double = _worth(totals[end, 0] - totals[start, 0], totals[end, 1] - totals[start, 1])
                own -= prices[start - 1] if start else 0
                for steps in range(back, most + 1):
                    if worths[steps - back, start] + own > worths[steps, end]:
                        worths[steps, end], starts[steps, end] = worths[steps - back, start] + own, start
    cuts, steps, end = [], most, count
    while end := starts[steps, end]:
        cuts.append(end)
        steps -= back
    return cuts[::-1]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _worth(weight: double, total: double) -> double:
    return total * total / weight if weight > 0 else 0


Box = cython.struct(top=cython.int, bottom=cython.int, left=cython.int, right=cython.int)


@cython.final
@cython.cclass
class BoxSearch:
    """Cuts a pair's table into rectangles, top down."""

    totals: cython.const[double][:, :, ::1]
    price: double

    def __init__(self, totals: Any, price: double) -> None:
        """`totals` run along both axes, and start with a row and a column of zeros. `price` is that of a cut."""
        self.totals, self.price = totals, price

    def cuts(self, top: cython.int, bottom: cython.int, left: cython.int, right: cython.int) -> list[Any]:
        """A tree, depth first: each cut's axis and the first cell past it, or None for a leaf."""
        found: list[Any] = []
        self._grow(Box(top, bottom, left, right), found)
        return found

    @cython.cfunc
    def _grow(self, box: Box, found: list[Any]) -> double:
        """Add the box's tree to `found`, and return its worth.

        A pure interaction gains nothing by one cut. So a cut is judged with the best that could then cross it.
        """
        whole: double = self._worth_of(box)
        best: double = whole + self.price
        best_axis: cython.int = -1
        best_place: cython.int = 0
        axis: cython.int
        place: cython.int
        for axis in range(2):
            for place in range(_first_cut(box, axis), _end(box, axis)):
                worth: double = self._crossed(_side(box, axis, place, 0), 1 - axis)
                worth += self._crossed(_side(box, axis, place, 1), 1 - axis)
                if worth > best:
                    best, best_axis, best_place = worth, axis, place
        if best_axis < 0:
            found.append(None)
            return whole
        found.append((best_axis, best_place))
        best = self._grow(_side(box, best_axis, best_place, 0), found)
        return best + self._grow(_side(box, best_axis, best_place, 1), found) - self.price

    @cython.cfunc
    @cython.exceptval(check=False)
    def _crossed(self, box: Box, axis: cython.int) -> double:
        """The box's worth, whole or with its best cut along this axis."""
        best: double = self._worth_of(box)
        place: cython.int
        for place in range(_first_cut(box, axis), _end(box, axis)):
            sides: double = self._worth_of(_side(box, axis, place, 0)) + self._worth_of(_side(box, axis, place, 1))
            best = max(best, sides - self.price)
        return best

    @cython.cfunc
    @cython.exceptval(check=False)
    def _worth_of(self, box: Box) -> double:
        return _worth(self._total(box, 0), self._total(box, 1)) if self._total(box, 2) >= WHOLE else -INFINITY

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _total(self, box: Box, figure: cython.int) -> double:
        return (self.totals[box.bottom, box.right, figure] - self.totals[box.bottom, box.left, figure]) - (
            self.totals[box.top, box.right, figure] - self.totals[box.top, box.left, figure]
        )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _first_cut(box: Box, axis: cython.int) -> cython.int:
    return (box.left if axis else box.top) + 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _end(box: Box, axis: cython.int) -> cython.int:
    return box.right if axis else box.bottom


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _side(box: Box, axis: cython.int, place: cython.int, far: cython.bint) -> Box:
    if axis:
        return Box(box.top, box.bottom, place if far else box.left, box.right if far else place)
    return Box(place if far else box.top, box.bottom if far else place, box.left, box.right)
