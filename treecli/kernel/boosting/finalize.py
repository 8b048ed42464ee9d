"""A grown tree's last steps: pruning it, valuing its leaves, adding them to the scores, and writing it down.

A branch comes after its parent. One that pruning cut off has no `leaves`.
"""

import cython
from cython import Py_ssize_t, address, bint, cast, double, pointer, sizeof
from cython.cimports.libc.math import NAN
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.barrier import barrier
from cython.cimports.treecli.kernel.boosting.losses import Loss
from cython.cimports.treecli.kernel.boosting.structs import (
    MAX_BINS,
    FixedPoint,
    GrowingNode,
    NodeRecord,
    Shard,
    SharedState,
    Span,
    divide_range,
    newton_step,
    rows_of,
)
from cython.cimports.treecli.kernel.common.median import weighted_median
from cython.cimports.treecli.kernel.common.monotone import clipped
from cython.cimports.treecli.kernel.common.structs import FEW_CATEGORIES, LEAF, Node, Sample


def prune(job: pointer[cython.const[SharedState]], shard: pointer[Shard]) -> cython.void:
    """Keep a subtree only if it gains `ccp_alpha` for each leaf that it adds. Then number what is left."""
    units: FixedPoint = shard.units
    price: double = job.params.ccp_alpha * units.gradient_scale * (units.gradient_scale / units.hessian_scale)
    branch: pointer[GrowingNode]
    yes: pointer[GrowingNode]
    at: cython.int
    for at in range(shard.size - 1, -1, -1):
        branch = shard.branches + at
        yes = shard.branches + branch.yes
        if branch.yes:
            branch.leaves = yes[0].leaves + yes[1].leaves
            branch.gain_below = branch.split.gain + yes[0].gain_below + yes[1].gain_below
        if not branch.yes or branch.gain_below <= price * (branch.leaves - 1):
            branch.leaves, branch.gain_below = 1, 0
    shard.branches[0].place = 0
    for at in range(shard.size):
        branch = shard.branches + at
        yes = shard.branches + branch.yes
        if branch.leaves > 1:
            yes[0].place, yes[1].place = branch.place + 1, branch.place + 2 * yes[0].leaves
        elif branch.yes:
            yes[0].leaves = yes[1].leaves = 0


def set_values(
    job: pointer[SharedState], shard: pointer[Shard], loss: Loss, scores: cython.p_const_double
) -> cython.void:
    units: pointer[FixedPoint] = address(shard.units)
    most: double = job.params.max_step / job.params.learning_rate
    at: cython.int
    if loss.takes_medians:
        _set_medians(job, shard, scores)
    else:
        for at in range(shard.size):
            branch: pointer[GrowingNode] = shard.branches + at
            branch.value = min(max(newton_step(branch.sums, units), -most), most)
    if job.directions:
        _clip_values(job, shard, loss.takes_medians)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _clip_values(job: pointer[SharedState], shard: pointer[Shard], only_leaves_valued: bint) -> cython.void:
    """Clip the values to their ranges. Those are worked out anew, since a value need not be the step searched for."""
    branch: pointer[GrowingNode]
    at: cython.int
    for at in range(shard.size - 1 if only_leaves_valued else -1, -1, -1):
        branch = shard.branches + at
        yes: pointer[GrowingNode] = shard.branches + branch.yes
        if branch.leaves > 1:
            share: double = rows_of(yes.sums, address(shard.units))
            share /= rows_of(branch.sums, address(shard.units))
            branch.value = yes[1].value + (yes[0].value - yes[1].value) * share
    for at in range(shard.size):
        branch = shard.branches + at
        if branch.leaves > 1:
            divide_range(job, branch, shard.branches + branch.yes)
        branch.value = clipped(branch.value, branch.range)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _set_medians(job: pointer[SharedState], shard: pointer[Shard], scores: cython.p_const_double) -> cython.void:
    """Give each leaf its median residual. Threads take leaves in turn, and reuse the derivatives' memory."""
    residuals: pointer[Sample] = cast(pointer[Sample], job.derivatives)
    at: cython.int
    other: cython.int
    i: Py_ssize_t
    barrier(job, shard)
    for at in range(shard.size):
        if shard.branches[at].leaves != 1:
            continue
        if at % job.shard_count == shard.rank:
            count: Py_ssize_t = 0
            for other in range(job.shard_count):
                span: Span = job.shards[other].branches[at].in_bag
                for i in range(span.start, span.end):
                    row: cython.int = job.in_bag[i]
                    residuals[count] = Sample(job.weights[row], job.targets[row] - scores[row])
                    count += 1
            median: double = weighted_median(residuals, count)
            for other in range(job.shard_count):
                job.shards[other].branches[at].value = median
        residuals += rows_of(shard.branches[at].sums, address(shard.units))
    barrier(job, shard)


def add_values(
    job: pointer[cython.const[SharedState]], shard: pointer[cython.const[Shard]], scores: cython.p_double
) -> cython.void:
    """Add each leaf's value to its rows' scores. They are listed under it already, so none walks the tree."""
    at: cython.int
    for at in range(shard.size):
        branch: pointer[GrowingNode] = shard.branches + at
        if branch.leaves == 1:
            _add(job.params.learning_rate * branch.value, job.in_bag, branch.in_bag, scores)
            _add(job.params.learning_rate * branch.value, job.out_of_bag, branch.out_of_bag, scores)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(step: double, rows: cython.p_const_int, span: Span, scores: cython.p_double) -> cython.void:
    i: Py_ssize_t
    for i in range(span.start, span.end):
        scores[rows[i]] += step


def weigh_leaves(job: pointer[SharedState], shard: pointer[Shard], weighted: bint) -> cython.void:
    """If `weighted`, the other threads must be waiting."""
    at: cython.int
    for at in range(shard.size):
        branch: pointer[GrowingNode] = shard.branches + at
        if branch.leaves == 1:
            branch.weight = _weight_of(job, at) if weighted else rows_of(branch.sums, address(shard.units))


def record(shard: pointer[Shard], grown: pointer[NodeRecord]) -> cython.int:
    """Write the nodes depth first, and return their number. The leaves must have their weights.

    A split's value is the mean of its leaves', and its impurity is the loss that the splits from there down remove.
    """
    units: pointer[FixedPoint] = address(shard.units)
    yes: pointer[GrowingNode]
    own: pointer[NodeRecord]
    at: cython.int
    i: cython.int
    for at in range(shard.size - 1, -1, -1):
        branch: pointer[GrowingNode] = shard.branches + at
        if not branch.leaves:
            continue
        own, yes = grown + branch.place, shard.branches + branch.yes
        memset(own, 0, sizeof(NodeRecord))
        own.rows = rows_of(branch.sums, units)
        if branch.leaves == 1:
            own.node = Node(NAN, 0, 0, 0, LEAF, 0, 0)
        else:
            own.node, own.cut = branch.split.node, branch.split.cut
            branch.weight = yes[0].weight + yes[1].weight
            branch.value = yes[0].value + (yes[1].value - yes[0].value) * (yes[1].weight / branch.weight)
            own.impurity = branch.gain_below * units.hessian_scale / units.gradient_scale
            own.impurity = own.impurity / branch.weight / units.gradient_scale
            for i in range(1, MAX_BINS if own.node.kind == FEW_CATEGORIES else 0):
                own.yes_bins[i >> 3] |= branch.split.is_yes[i] << (i & 7)
        own.value, own.weight = branch.value + 0.0, branch.weight
    return 2 * shard.branches[0].leaves - 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _weight_of(job: pointer[SharedState], at: cython.int) -> double:
    """A leaf's weight, summed in the order of the rows, however they are shared out among threads."""
    weight: double = 0
    other: cython.int
    i: Py_ssize_t
    for other in range(job.shard_count):
        span: Span = job.shards[other].branches[at].in_bag
        for i in range(span.start, span.end):
            weight += job.weights[job.in_bag[i]]
    return weight
