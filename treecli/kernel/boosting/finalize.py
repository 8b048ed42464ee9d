"""A grown tree's last steps: pruning it, valuing its leaves, adding them to the scores, and writing it down.

A branch comes after its parent. One that pruning cut off has no `leaves`.
"""

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.losses import Loss
from cython.cimports.treecli.kernel.boosting.structs import (
    MAX_BINS,
    Branch,
    Grown,
    Job,
    Shard,
    Span,
    Units,
    divide_range,
    newton_step,
    rows_of,
)
from cython.cimports.treecli.kernel.boosting.team import meet
from cython.cimports.treecli.kernel.median import weighted_median
from cython.cimports.treecli.kernel.monotone import clipped
from cython.cimports.treecli.kernel.structs import FEW_CATEGORIES, LEAF, Node, Sample


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def prune(job: cython.pointer[cython.const[Job]], shard: cython.pointer[Shard]) -> cython.void:
    """Keep a subtree only if it gains `ccp_alpha` for each leaf that it adds. Then number what is left."""
    units: Units = shard.units
    price: cython.double = job.params.ccp_alpha * units.gradient_scale * (units.gradient_scale / units.hessian_scale)
    branch: cython.pointer[Branch]
    yes: cython.pointer[Branch]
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


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def set_values(
    job: cython.pointer[Job], shard: cython.pointer[Shard], loss: Loss, scores: cython.p_const_double
) -> cython.void:
    units: cython.pointer[Units] = cython.address(shard.units)
    most: cython.double = job.params.max_step / job.params.learning_rate
    branch: cython.pointer[Branch]
    at: cython.int
    if loss.takes_medians:
        _set_medians(job, shard, scores)
    else:
        for at in range(shard.size):
            branch = shard.branches + at
            branch.value = min(max(newton_step(branch.sums, units), -most), most)
    if job.directions:
        _hold(job, shard, loss.takes_medians)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hold(job: cython.pointer[Job], shard: cython.pointer[Shard], only_leaves_valued: cython.bint) -> cython.void:
    """Clip the values to their ranges. Those are worked out anew, since a value need not be the step searched for."""
    branch: cython.pointer[Branch]
    yes: cython.pointer[Branch]
    share: cython.double
    at: cython.int
    for at in range(shard.size - 1 if only_leaves_valued else -1, -1, -1):
        branch = shard.branches + at
        yes = shard.branches + branch.yes
        if branch.leaves > 1:
            share = rows_of(yes.sums, cython.address(shard.units))
            share /= rows_of(branch.sums, cython.address(shard.units))
            branch.value = yes[1].value + (yes[0].value - yes[1].value) * share
    for at in range(shard.size):
        branch = shard.branches + at
        if branch.leaves > 1:
            divide_range(job, branch, shard.branches + branch.yes)
        branch.value = clipped(branch.value, branch.range)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _set_medians(job: cython.pointer[Job], shard: cython.pointer[Shard], scores: cython.p_const_double) -> cython.void:
    """The threads take the leaves in turn. The derivatives are spent, so their room holds the residuals."""
    residuals: cython.pointer[Sample] = cython.cast(cython.pointer[Sample], job.derivatives)
    count: cython.Py_ssize_t
    median: cython.double
    span: Span
    row: cython.int
    at: cython.int
    other: cython.int
    i: cython.Py_ssize_t
    meet(job, shard)
    for at in range(shard.size):
        if shard.branches[at].leaves != 1:
            continue
        if at % job.shard_count == shard.rank:
            count = 0
            for other in range(job.shard_count):
                span = job.shards[other].branches[at].drawn
                for i in range(span.start, span.end):
                    row = job.drawn[i]
                    residuals[count] = Sample(job.weights[row], job.targets[row] - scores[row])
                    count += 1
            median = weighted_median(residuals, count)
            for other in range(job.shard_count):
                job.shards[other].branches[at].value = median
        residuals += rows_of(shard.branches[at].sums, cython.address(shard.units))
    meet(job, shard)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def add_values(
    job: cython.pointer[cython.const[Job]], shard: cython.pointer[cython.const[Shard]], scores: cython.p_double
) -> cython.void:
    """Every row is listed under its leaf already, so none has to walk the tree."""
    branch: cython.pointer[Branch]
    at: cython.int
    for at in range(shard.size):
        branch = shard.branches + at
        if branch.leaves == 1:
            _add(job.params.learning_rate * branch.value, job.drawn, branch.drawn, scores)
            _add(job.params.learning_rate * branch.value, job.idle, branch.idle, scores)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(step: cython.double, rows: cython.p_const_int, span: Span, scores: cython.p_double) -> cython.void:
    i: cython.Py_ssize_t
    for i in range(span.start, span.end):
        scores[rows[i]] += step


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def record(
    job: cython.pointer[Job], shard: cython.pointer[Shard], weighted: cython.bint, grown: cython.pointer[Grown]
) -> cython.int:
    """Write the nodes depth first, and return their number. If `weighted`, the other threads must be waiting.

    A split's value is the mean of its leaves', and its impurity is the loss that the splits from there down remove.
    """
    units: cython.pointer[Units] = cython.address(shard.units)
    branch: cython.pointer[Branch]
    yes: cython.pointer[Branch]
    own: cython.pointer[Grown]
    at: cython.int
    i: cython.int
    for at in range(shard.size - 1, -1, -1):
        branch = shard.branches + at
        if not branch.leaves:
            continue
        own, yes = grown + branch.place, shard.branches + branch.yes
        memset(own, 0, cython.sizeof(Grown))
        own.rows = rows_of(branch.sums, units)
        if branch.leaves == 1:
            own.node = Node(NAN, 0, 0, 0, LEAF, 0, 0)
            branch.weight = _weight_of(job, at) if weighted else own.rows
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
def _weight_of(job: cython.pointer[Job], at: cython.int) -> cython.double:
    """Summed in the order of the rows, however they are shared out."""
    weight: cython.double = 0
    span: Span
    other: cython.int
    i: cython.Py_ssize_t
    for other in range(job.shard_count):
        span = job.shards[other].branches[at].drawn
        for i in range(span.start, span.end):
            weight += job.weights[job.drawn[i]]
    return weight
