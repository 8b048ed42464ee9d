"""A single tree's best split of a node, from its totals in every bin, by any criterion that goes by totals.

A column's bins are put in some order and cut in two. Numbers keep theirs, with the missing values last and then first.
Categories go in the order of their mean, or of their share of each leading class in turn.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, declare, double
from cython.cimports.treecli.kernel.boosting.structs import (
    MAX_BINS,
    BinnedColumn,
    FixedPoint,
    Sums,
    hessian_of,
    rows_of,
)
from cython.cimports.treecli.kernel.common.monotone import Constraint, Ranges, binds, divided, share_kept
from cython.cimports.treecli.kernel.common.structs import MASK_BITS, Range
from cython.cimports.treecli.kernel.criteria.base import Criterion

NodeLimits = cython.struct(
    least_rows=double,
    least_weight=double,
    least_gain=double,
    group_penalty=double,  # for each category of a column that has many
    range=Range,
    origin=double,  # what a number's amounts are measured from
    shift=double,  # the search is of the last amount's mean less this, over the `unit`, so that it loses no digits
    unit=double,
)
ROWS, WEIGHT, AMOUNTS = declare(Py_ssize_t, 0), declare(Py_ssize_t, 1), declare(Py_ssize_t, 2)


@cython.final
@cython.cclass
class BinSearcher:
    criterion: Criterion
    columns: cython.const[BinnedColumn][::1]
    directions: cython.const[cython.schar][::1]
    units: FixedPoint
    has_classes: bint
    totals: double[:, ::1]  # of each bin of one column: its rows, its weight and its amounts
    whole: double[::1]
    side: double[::1]
    limits: NodeLimits
    penalised_gain: double  # the rest are of the best split so far
    column: cython.int
    is_first: cython.uchar[::1]
    ranges: Ranges

    def __init__(
        self,
        criterion: Criterion,
        columns: cython.const[BinnedColumn][::1],
        directions: cython.const[cython.schar][::1],
        units: FixedPoint,
        classes: cython.int,
    ) -> None:
        """Each class has a histogram, whose gradients are weights. A number's are weights times errors."""
        self.criterion, self.columns, self.directions, self.units = criterion, columns, directions, units
        self.has_classes, self.totals = classes > 0, np.empty((MAX_BINS, AMOUNTS + max(classes, 1)))

    def totals_in(self, histogram: cython.const[Sums][:, ::1], column: cython.int) -> Any:
        """For each bin of one column: its rows, its weight, and each class's weight or the weighted targets."""
        self._fill(histogram, column, 0, 1)
        return np.array(self.totals[: self.columns[column].bins])

    @cython.cfunc
    def _fill(
        self, histogram: cython.const[Sums][:, ::1], column: cython.int, shift: double, unit: double
    ) -> cython.void:
        own: BinnedColumn = self.columns[column]
        last: Py_ssize_t = AMOUNTS + histogram.shape[0] - 1
        scale: double = (1 if self.has_classes else -1) / self.units.gradient_scale
        i: Py_ssize_t
        k: Py_ssize_t
        for i in range(own.bins):
            into: cython.p_double = address(self.totals[i, 0])
            into[ROWS] = into[WEIGHT] = 0
            for k in range(histogram.shape[0]):
                sums: Sums = histogram[k, own.start + i]
                into[AMOUNTS + k] = sums.gradient * scale
                into[ROWS] += rows_of(sums, address(self.units))
                into[WEIGHT] += into[AMOUNTS + k]
            if not self.has_classes:
                into[WEIGHT] = hessian_of(sums, address(self.units)) / self.units.hessian_scale
            into[last] = (into[last] - shift * into[WEIGHT]) / unit

    def search(self, histogram: cython.const[Sums][:, ::1], whole: Any, leading: list[int], limits: NodeLimits) -> Any:
        """The gain less any penalty, the column, the bins of one side, and both sides' ranges; or None.

        `whole` is the node's totals. `leading` says by which amounts to put categories in order.
        """
        order = declare(cython.int[257])
        column: cython.int
        count: cython.int
        i: cython.int
        self.whole, self.limits, self.side = whole.copy(), limits, np.empty(len(whole))
        self.whole[len(whole) - 1] = (whole[len(whole) - 1] - limits.shift * whole[WEIGHT]) / limits.unit
        self.penalised_gain, self.is_first = 0, np.zeros(MAX_BINS, np.uint8)
        for column in range(self.columns.shape[0] - 1):
            own: BinnedColumn = self.columns[column]
            self._fill(histogram, column, limits.shift, limits.unit)
            count = 0
            for i in range(own.bins):
                order[count] = i
                count += self.totals[i, ROWS] > 0
            if own.categorical:
                for amount in leading:
                    self._sort(order, count, AMOUNTS + amount)
                    self._scan(column, order, count, limits.group_penalty * (count - 1) * (own.bins - 2 > MASK_BITS))
                continue
            self._scan(column, order, count, 0)
            if order[0] == 0:
                order[count] = 0
                self._scan(column, address(order[1]), count, 0)
        if not self.penalised_gain:
            return None
        return self.penalised_gain, self.column, np.asarray(self.is_first) > 0, self.ranges

    @cython.cfunc
    def _sort(self, order: cython.p_int, count: cython.int, amount: Py_ssize_t) -> cython.void:
        means = declare(double[256])
        i: cython.int
        for i in range(count):
            own: cython.int = order[i]
            mean: double = self.totals[own, amount] / max(self.totals[own, WEIGHT], 1e-300)
            at: cython.int = i
            while at and means[at - 1] > mean:
                means[at], order[at], at = means[at - 1], order[at - 1], at - 1
            means[at], order[at] = mean, own

    @cython.cfunc
    def _scan(self, column: cython.int, order: cython.p_int, count: cython.int, penalty: double) -> cython.void:
        """Try the cut after each of these bins."""
        side: cython.p_double = address(self.side[0])
        whole: cython.p_const_double = address(self.whole[0])
        width: Py_ssize_t = self.whole.shape[0]
        limits: NodeLimits = self.limits
        terms: double = 0
        cut: cython.int = 0
        i: cython.int
        k: Py_ssize_t
        for k in range(width):
            side[k], terms = 0, terms + (self.criterion.term(whole[k]) if k >= AMOUNTS else 0)
        parent: double = self.criterion.score(terms, whole[WEIGHT])
        for i in range(1, count):
            for k in range(width):
                side[k] += self.totals[order[i - 1], k]
            rest: double = whole[WEIGHT] - side[WEIGHT]
            if min(side[ROWS], whole[ROWS] - side[ROWS]) < limits.least_rows:
                continue
            if min(side[WEIGHT], rest) < max(limits.least_weight, 1e-13 * whole[WEIGHT]):
                continue
            terms = 0
            other_terms: double = 0
            for k in range(AMOUNTS, width):
                terms += self.criterion.term(side[k])
                left: double = whole[k] - side[k]
                other_terms += self.criterion.term(left if abs(left) > 1e-13 * abs(whole[k]) else 0)
            gain: double = self.criterion.score(terms, side[WEIGHT]) + self.criterion.score(other_terms, rest) - parent
            if gain < limits.least_gain or gain - penalty <= self.penalised_gain * (1 + 1e-11):
                continue
            parts_missing: bint = (i == 1 and order[0] == 0) or (i == count - 1 and order[i] == 0)
            rule: Constraint = Constraint(limits.range, 0 if parts_missing else self.directions[column], 0)
            first: double = limits.origin + limits.shift + limits.unit * side[width - 1] / side[WEIGHT]
            second: double = limits.origin + limits.shift + limits.unit * (whole[width - 1] - side[width - 1]) / rest
            gain *= share_kept(rule, first, second, side[WEIGHT] / whole[WEIGHT]) if binds(address(rule)) else 1
            if gain >= limits.least_gain and gain - penalty > self.penalised_gain * (1 + 1e-11):
                self.penalised_gain, self.column, cut = gain - penalty, column, i
                self.ranges = divided(limits.range, rule.direction, first, second)
        if cut:
            self.is_first[:] = 0
            for i in range(cut):
                self.is_first[order[i]] = 1
