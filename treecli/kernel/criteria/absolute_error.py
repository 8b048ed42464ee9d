"""Absolute error round the median. It follows from no totals, so each search is its own.

A node's distinct targets are its levels, and a row's label is its level. A side's rows are totalled by level in a
Fenwick tree, which finds their median and what lies below it in log n steps.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion
from cython.cimports.treecli.kernel.median import weighted_median
from cython.cimports.treecli.kernel.search import Contribution, Search, Totals, plus, plus_row
from cython.cimports.treecli.kernel.structs import Key, Sample

Sorted = cython.struct(target=cython.double, row=cython.Py_ssize_t)
# Targets are less the node's median, and over their range. A row's amount is its weight times its target.
Room = cython.struct(
    levels=cython.Py_ssize_t,
    targets=cython.p_double,  # of each level
    rows=cython.pointer[Sorted],
    fenwick=cython.pointer[Contribution],
)
Median = cython.struct(level=cython.Py_ssize_t, below=Contribution)
BLOCK = cython.declare(cython.Py_ssize_t, 64)  # rows


@cython.cclass
class AbsoluteError(ValueCriterion):
    def __cinit__(self) -> None:
        self.takes_means = False
        self.room = cython.sizeof(cython.double) + cython.sizeof(Sorted) + cython.sizeof(Contribution)

    def spread(self, value: float, impurity: float) -> float:
        return impurity

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def value_of(self, samples: cython.pointer[Sample], count: cython.Py_ssize_t) -> cython.double:
        return weighted_median(samples, count) + 0.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: cython.pointer[Sample], count: cython.Py_ssize_t) -> Leaf:
        median: cython.double = self.value_of(samples, count)
        weight: cython.double = 0
        error: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(count):
            weight += samples[i].weight
            error += samples[i].weight * fabs(samples[i].target - median)
        return Leaf(weight, median, error / weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, s: cython.pointer[Search], samples: cython.pointer[cython.const[Sample]]) -> cython.bint:
        room: cython.pointer[Room] = _lay_out_room(s)
        rows: cython.pointer[Sorted] = room.rows
        weight: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(s.node.rows):
            rows[i] = Sorted(samples[i].target, i)
            weight += samples[i].weight
        qsort(rows, s.node.rows, cython.sizeof(Sorted), _compare)
        scale: cython.double = rows[s.node.rows - 1].target - rows[0].target
        if scale == 0:
            return False
        left: cython.double = weight / 2
        i = 0
        while i < s.node.rows - 1 and left > samples[rows[i].row].weight:
            left, i = left - samples[rows[i].row].weight, i + 1
        s.node.origin, s.node.impurity, room.levels = rows[i].target, 0, 0
        target: cython.double
        own: cython.double
        for i in range(s.node.rows):
            room.levels += i == 0 or rows[i].target != rows[i - 1].target
            target = room.targets[room.levels - 1] = (rows[i].target - s.node.origin) / scale
            own = samples[rows[i].row].weight
            s.node.labels[rows[i].row] = room.levels - 1
            s.node.contributions[rows[i].row] = Contribution(own, own * target)
            s.node.impurity += own * fabs(target)
        s.node.by_residuals = s.node.sorts_categories = False
        s.node.weight, s.node.scale, s.node.gain_unit, s.node.parent_score = weight, scale, scale, -s.node.impurity
        s.node.tolerance = (1e-13 + 1e-15 * s.node.rows) * s.node.impurity  # equal targets all round the same way
        s.node.null_gain = 0.7854 * s.node.impurity / weight  # as for normal errors
        s.halves_idle_nodes = True  # often no cut moves a median, and to part off one row at a time would be quadratic
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep(
        self,
        s: cython.pointer[Search],
        keys: cython.pointer[cython.const[Key]],
        step: cython.Py_ssize_t,
        scores: cython.p_double,
    ) -> cython.void:
        room: cython.pointer[Room] = _emptied(s)
        side: Totals = Totals(0, 0, 0)
        median: Median
        i: cython.Py_ssize_t
        for i in range(s.node.rows - 1):
            side = plus_row(side, _add(s, room, cython.cast(cython.uint, keys[i * step])))
            scores[i * step] = -INFINITY
            if (keys[i * step] ^ keys[(i + 1) * step]) >> 32 and side.weight >= s.limits.min_weight_leaf:
                median = _reaching(room, side.weight / 2)
                scores[i * step] = -_error(room.targets[median.level], median.below, side)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep_values(
        self,
        s: cython.pointer[Search],
        keys: cython.pointer[cython.const[Key]],
        step: cython.Py_ssize_t,
        sides: cython.pointer[Sample],
    ) -> cython.void:
        room: cython.pointer[Room] = _emptied(s)
        weight: cython.double = 0
        both: cython.double
        i: cython.Py_ssize_t
        for i in range(s.node.rows - 1):
            weight += _add(s, room, cython.cast(cython.uint, keys[i * step])).weight
            if (keys[i * step] ^ keys[(i + 1) * step]) >> 32:  # midway, as `weighted_median` is
                both = room.targets[_reaching(room, weight / 2 * (1 - 1e-12)).level]
                both += room.targets[_reaching(room, weight / 2 * (1 + 1e-12)).level]
                sides[i * step] = Sample(weight, s.node.origin + s.node.scale * (both / 2))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_subsets(
        self,
        s: cython.pointer[Search],
        groups: cython.Py_ssize_t,
        totals: cython.pointer[cython.const[Totals]],
        scores: cython.p_double,
    ) -> cython.void:
        """One walk up the targets, a block at a time. A subset goes row by row only in the block of its median."""
        below = cython.declare(Totals[1024])
        block = cython.declare(Totals[1024])
        room: cython.pointer[Room] = cython.cast(cython.pointer[Room], s.criterion_room)
        start: cython.Py_ssize_t = 0
        end: cython.Py_ssize_t
        group: cython.Py_ssize_t
        subset: cython.Py_ssize_t
        i: cython.Py_ssize_t
        for subset in range(1, 1 << groups):
            below[subset], scores[subset] = Totals(0, 0, 0), -INFINITY
        while start < s.node.rows:
            end = min(start + BLOCK, s.node.rows)
            for group in range(groups):
                block[1 << group] = Totals(0, 0, 0)
            for i in range(start, end):
                subset = _subset_of(s, room.rows[i].row)
                block[subset] = plus_row(block[subset], s.node.contributions[room.rows[i].row])
            for subset in range(1, 1 << groups):
                if subset & (subset - 1):
                    block[subset] = plus(block[subset & (subset - 1)], block[subset & -subset])
                if (
                    scores[subset] == -INFINITY
                    and below[subset].weight + block[subset].weight >= totals[subset].weight / 2
                ):
                    scores[subset] = -_subset_error(s, room, subset, start, below[subset], totals[subset])
                below[subset] = plus(below[subset], block[subset])
            start = end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_groups(self, s: cython.pointer[Search], groups: cython.Py_ssize_t) -> cython.void:
        """By the level of the median, and where those tie by the mean level."""
        room: cython.pointer[Room] = cython.cast(cython.pointer[Room], s.criterion_room)
        sums: cython.p_double = s.scratch.code_sums
        passed: cython.pointer[Contribution] = room.fenwick  # for each group
        code: cython.int
        row: cython.Py_ssize_t
        i: cython.Py_ssize_t
        for i in range(groups):
            code = s.scratch.group_codes[i]
            sums[code], s.scratch.code_places[code], passed[i].weight = 0, i, 0
        for i in range(s.node.rows):
            row = room.rows[i].row
            code = s.scratch.codes[row]
            own: cython.pointer[Contribution] = passed + s.scratch.code_places[code]
            whole: cython.double = s.scratch.code_totals[code].weight
            weight: cython.double = s.node.contributions[row].weight
            holds_median: cython.bint = own.weight < whole / 2 * (1 - 1e-12) <= own.weight + weight
            sums[code] += s.node.labels[row] * (whole * holds_median + weight / room.levels)
            own.weight += weight


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _lay_out_room(s: cython.pointer[Search]) -> cython.pointer[Room]:
    """The scratch has some rows to spare, which hold the Room itself."""
    room: cython.pointer[Room] = cython.cast(cython.pointer[Room], s.criterion_room)
    room.rows = cython.cast(cython.pointer[Sorted], room + 1)
    room.targets = cython.cast(cython.p_double, room.rows + s.node.rows)
    room.fenwick = cython.cast(cython.pointer[Contribution], room.targets + s.node.rows)
    return room


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(first: cython.p_const_void, second: cython.p_const_void) -> cython.int:
    """With ties by row, so that sums come out the same whatever the C library."""
    one: Sorted = cython.cast(cython.pointer[Sorted], first)[0]
    other: Sorted = cython.cast(cython.pointer[Sorted], second)[0]
    return (
        2 * ((one.target > other.target) - (one.target < other.target)) + (one.row > other.row) - (one.row < other.row)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _emptied(s: cython.pointer[Search]) -> cython.pointer[Room]:
    room: cython.pointer[Room] = cython.cast(cython.pointer[Room], s.criterion_room)
    memset(room.fenwick, 0, (room.levels + 1) * cython.sizeof(Contribution))
    return room


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(s: cython.pointer[Search], room: cython.pointer[Room], row: cython.Py_ssize_t) -> Contribution:
    own: Contribution = s.node.contributions[row]
    at: cython.Py_ssize_t = s.node.labels[row] + 1
    while at < room.levels:  # the last level is never below a median
        room.fenwick[at].weight += own.weight
        room.fenwick[at].amount += own.amount
        at += at & -at
    return own


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _reaching(room: cython.pointer[Room], weight: cython.double) -> Median:
    """The first level up to which the side has so much weight."""
    found: Median = Median(0, Contribution(0, 0))
    run: Contribution
    is_short: cython.Py_ssize_t
    stride: cython.Py_ssize_t = 1
    while 2 * stride < room.levels:
        stride *= 2
    while stride:
        if found.level + stride < room.levels:
            run = room.fenwick[found.level + stride]
            is_short = found.below.weight + run.weight < weight  # multiplied in, since a branch would be mispredicted
            found.below = Contribution(
                found.below.weight + is_short * run.weight, found.below.amount + is_short * run.amount
            )
            found.level += is_short * stride
        stride >>= 1
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _error(median: cython.double, below: Contribution, side: Totals) -> cython.double:
    return side.residual_sum - 2 * below.amount - median * (side.weight - 2 * below.weight)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _subset_of(s: cython.pointer[Search], row: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """That of the row's group alone."""
    return 1 << s.scratch.code_places[s.scratch.codes[row]]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _subset_error(
    s: cython.pointer[Search],
    room: cython.pointer[Room],
    subset: cython.Py_ssize_t,
    at: cython.Py_ssize_t,
    below: Totals,
    whole: Totals,
) -> cython.double:
    """Walks on to the median from a place in the sorted rows, given the subset's totals before that."""
    row: cython.Py_ssize_t = 0
    while below.weight < whole.weight / 2 and at < s.node.rows:
        row, at = room.rows[at].row, at + 1
        if _subset_of(s, row) & subset:
            below = plus_row(below, s.node.contributions[row])
    return _error(room.targets[s.node.labels[row]], Contribution(below.weight, below.residual_sum), whole)
