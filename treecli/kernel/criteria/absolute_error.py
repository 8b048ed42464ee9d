"""Absolute error round the median. It follows from no totals, so each search is its own.

A node's distinct targets are its levels, and a row's label is its level. A side's rows are totalled by level in a
Fenwick tree, which finds their median and what lies below it in log n steps.
"""

import cython
from cython import Py_ssize_t, bint, cast, declare, double, pointer, sizeof
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.median import weighted_median
from cython.cimports.treecli.kernel.common.search import Contribution, Search, Totals, plus, plus_row
from cython.cimports.treecli.kernel.common.structs import Key, Sample
from cython.cimports.treecli.kernel.criteria.base import Leaf, ValueCriterion

Sorted = cython.struct(target=double, row=Py_ssize_t)
# Targets are less the node's median, and over their range. A row's amount is its weight times its target.
Workspace = cython.struct(
    levels=Py_ssize_t,
    targets=cython.p_double,  # of each level
    rows=pointer[Sorted],
    fenwick=pointer[Contribution],
)
Median = cython.struct(level=Py_ssize_t, below=Contribution)
BLOCK = declare(Py_ssize_t, 64)  # rows


@cython.cclass
class AbsoluteError(ValueCriterion):
    def __cinit__(self) -> None:
        self.takes_means = False
        self.workspace = sizeof(double) + sizeof(Sorted) + sizeof(Contribution)

    def spread(self, value: float, impurity: float) -> float:
        return impurity

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def value_of(self, samples: pointer[Sample], count: Py_ssize_t) -> double:
        return weighted_median(samples, count) + 0.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf(self, samples: pointer[Sample], count: Py_ssize_t) -> Leaf:
        median: double = self.value_of(samples, count)
        weight: double = 0
        error: double = 0
        i: Py_ssize_t
        for i in range(count):
            weight += samples[i].weight
            error += samples[i].weight * fabs(samples[i].target - median)
        return Leaf(weight, median, error / weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def init_node(self, s: pointer[Search], samples: pointer[cython.const[Sample]]) -> bint:
        workspace: pointer[Workspace] = _lay_out_workspace(s)
        rows: pointer[Sorted] = workspace.rows
        weight: double = 0
        i: Py_ssize_t
        for i in range(s.node.rows):
            rows[i] = Sorted(samples[i].target, i)
            weight += samples[i].weight
        qsort(rows, s.node.rows, sizeof(Sorted), _compare)
        scale: double = rows[s.node.rows - 1].target - rows[0].target
        if scale == 0:
            return False
        left: double = weight / 2
        i = 0
        while i < s.node.rows - 1 and left > samples[rows[i].row].weight:
            left, i = left - samples[rows[i].row].weight, i + 1
        s.node.origin, s.node.impurity, workspace.levels = rows[i].target, 0, 0
        target: double
        for i in range(s.node.rows):
            workspace.levels += i == 0 or rows[i].target != rows[i - 1].target
            target = workspace.targets[workspace.levels - 1] = (rows[i].target - s.node.origin) / scale
            own: double = samples[rows[i].row].weight
            s.node.labels[rows[i].row] = workspace.levels - 1
            s.node.contributions[rows[i].row] = Contribution(own, own * target)
            s.node.impurity += own * fabs(target)
        s.node.by_residuals = s.node.sorts_categories = False
        s.node.weight, s.node.scale, s.node.gain_unit, s.node.parent_score = weight, scale, scale, -s.node.impurity
        s.node.tolerance = (1e-13 + 1e-15 * s.node.rows) * s.node.impurity  # equal targets all round the same way
        s.node.null_gain = 0.7854 * s.node.impurity / weight  # as for normal errors
        s.halves_gainless_nodes = (
            True  # often no cut moves a median, and to part off one row at a time would be quadratic
        )
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep(
        self, s: pointer[Search], keys: pointer[cython.const[Key]], step: Py_ssize_t, scores: cython.p_double
    ) -> cython.void:
        workspace: pointer[Workspace] = _clear_fenwick(s)
        side: Totals = Totals(0, 0, 0)
        i: Py_ssize_t
        for i in range(s.node.rows - 1):
            side = plus_row(side, _add(s, workspace, cast(cython.uint, keys[i * step])))
            scores[i * step] = -INFINITY
            if (keys[i * step] ^ keys[(i + 1) * step]) >> 32 and side.weight >= s.limits.min_weight_leaf:
                median: Median = _level_at_weight(workspace, side.weight / 2)
                scores[i * step] = -_error(workspace.targets[median.level], median.below, side)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sweep_values(
        self, s: pointer[Search], keys: pointer[cython.const[Key]], step: Py_ssize_t, sides: pointer[Sample]
    ) -> cython.void:
        workspace: pointer[Workspace] = _clear_fenwick(s)
        weight: double = 0
        i: Py_ssize_t
        for i in range(s.node.rows - 1):
            weight += _add(s, workspace, cast(cython.uint, keys[i * step])).weight
            if (keys[i * step] ^ keys[(i + 1) * step]) >> 32:  # midway, as `weighted_median` is
                both: double = workspace.targets[_level_at_weight(workspace, weight / 2 * (1 - 1e-12)).level]
                both += workspace.targets[_level_at_weight(workspace, weight / 2 * (1 + 1e-12)).level]
                sides[i * step] = Sample(weight, s.node.origin + s.node.scale * (both / 2))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_subsets(
        self, s: pointer[Search], groups: Py_ssize_t, totals: pointer[cython.const[Totals]], scores: cython.p_double
    ) -> cython.void:
        """One walk up the targets, a block at a time. A subset goes row by row only in the block of its median."""
        below = declare(Totals[1024])
        block = declare(Totals[1024])
        workspace: pointer[Workspace] = cast(pointer[Workspace], s.criterion_workspace)
        start: Py_ssize_t = 0
        group: Py_ssize_t
        subset: Py_ssize_t
        i: Py_ssize_t
        for subset in range(1, 1 << groups):
            below[subset], scores[subset] = Totals(0, 0, 0), -INFINITY
        while start < s.node.rows:
            end: Py_ssize_t = min(start + BLOCK, s.node.rows)
            for group in range(groups):
                block[1 << group] = Totals(0, 0, 0)
            for i in range(start, end):
                subset = _subset_of(s, workspace.rows[i].row)
                block[subset] = plus_row(block[subset], s.node.contributions[workspace.rows[i].row])
            for subset in range(1, 1 << groups):
                if subset & (subset - 1):
                    block[subset] = plus(block[subset & (subset - 1)], block[subset & -subset])
                if (
                    scores[subset] == -INFINITY
                    and below[subset].weight + block[subset].weight >= totals[subset].weight / 2
                ):
                    scores[subset] = -_subset_error(s, workspace, subset, start, below[subset], totals[subset])
                below[subset] = plus(below[subset], block[subset])
            start = end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_groups(self, s: pointer[Search], groups: Py_ssize_t) -> cython.void:
        """Order categories by the level of their median, and where those tie by their mean level."""
        workspace: pointer[Workspace] = cast(pointer[Workspace], s.criterion_workspace)
        sums: cython.p_double = s.scratch.code_sums
        passed: pointer[Contribution] = workspace.fenwick  # for each group
        code: cython.int
        i: Py_ssize_t
        for i in range(groups):
            code = s.scratch.group_codes[i]
            sums[code], s.scratch.code_places[code], passed[i].weight = 0, i, 0
        for i in range(s.node.rows):
            row: Py_ssize_t = workspace.rows[i].row
            code = s.scratch.codes[row]
            own: pointer[Contribution] = passed + s.scratch.code_places[code]
            whole: double = s.scratch.code_totals[code].weight
            weight: double = s.node.contributions[row].weight
            holds_median: bint = own.weight < whole / 2 * (1 - 1e-12) <= own.weight + weight
            sums[code] += s.node.labels[row] * (whole * holds_median + weight / workspace.levels)
            own.weight += weight


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _lay_out_workspace(s: pointer[Search]) -> pointer[Workspace]:
    """Place the arrays in the criterion's memory, whose spare rows hold the `Workspace` itself."""
    workspace: pointer[Workspace] = cast(pointer[Workspace], s.criterion_workspace)
    workspace.rows = cast(pointer[Sorted], workspace + 1)
    workspace.targets = cast(cython.p_double, workspace.rows + s.node.rows)
    workspace.fenwick = cast(pointer[Contribution], workspace.targets + s.node.rows)
    return workspace


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(first: cython.p_const_void, second: cython.p_const_void) -> cython.int:
    """Order by target and then by row, so that sums come out the same whatever the C library's qsort."""
    one: Sorted = cast(pointer[Sorted], first)[0]
    other: Sorted = cast(pointer[Sorted], second)[0]
    return (
        2 * ((one.target > other.target) - (one.target < other.target)) + (one.row > other.row) - (one.row < other.row)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clear_fenwick(s: pointer[Search]) -> pointer[Workspace]:
    workspace: pointer[Workspace] = cast(pointer[Workspace], s.criterion_workspace)
    memset(workspace.fenwick, 0, (workspace.levels + 1) * sizeof(Contribution))
    return workspace


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(s: pointer[Search], workspace: pointer[Workspace], row: Py_ssize_t) -> Contribution:
    own: Contribution = s.node.contributions[row]
    at: Py_ssize_t = s.node.labels[row] + 1
    while at < workspace.levels:  # the last level is never below a median
        workspace.fenwick[at].weight += own.weight
        workspace.fenwick[at].amount += own.amount
        at += at & -at
    return own


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _level_at_weight(workspace: pointer[Workspace], weight: double) -> Median:
    """The first level up to which the side has so much weight."""
    found: Median = Median(0, Contribution(0, 0))
    is_short: Py_ssize_t
    stride: Py_ssize_t = 1
    while 2 * stride < workspace.levels:
        stride *= 2
    while stride:
        if found.level + stride < workspace.levels:
            run: Contribution = workspace.fenwick[found.level + stride]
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
def _error(median: double, below: Contribution, side: Totals) -> double:
    return side.residual_sum - 2 * below.amount - median * (side.weight - 2 * below.weight)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _subset_of(s: pointer[Search], row: Py_ssize_t) -> Py_ssize_t:
    """The subset that has only this row's category."""
    return 1 << s.scratch.code_places[s.scratch.codes[row]]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _subset_error(
    s: pointer[Search], workspace: pointer[Workspace], subset: Py_ssize_t, at: Py_ssize_t, below: Totals, whole: Totals
) -> double:
    """Walks on to the median from a place in the sorted rows, given the subset's totals before that."""
    row: Py_ssize_t = 0
    while below.weight < whole.weight / 2 and at < s.node.rows:
        row, at = workspace.rows[at].row, at + 1
        if _subset_of(s, row) & subset:
            below = plus_row(below, s.node.contributions[row])
    return _error(workspace.targets[s.node.labels[row]], Contribution(below.weight, below.residual_sum), whole)
