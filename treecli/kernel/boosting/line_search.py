"""A backtracking line search, so that no round of boosting raises the training loss.

A Newton step trusts the curvature where it starts, and a subsample trusts some of the rows, so either can overshoot.
Such a round is halved until the loss on all training rows is no higher than before. Most rounds need no pass over the
rows for this: a second-order bound from their leaves' sums shows that the loss fell.
"""

import cython
from cython import Py_ssize_t, address, declare, double, pointer, sizeof
from cython.cimports.libc.math import NAN, fabs, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.boosting.barrier import barrier
from cython.cimports.treecli.kernel.boosting.line_search import RawScores, Round
from cython.cimports.treecli.kernel.boosting.losses import Loss, RowBlock
from cython.cimports.treecli.kernel.boosting.structs import (
    BLOCK,
    FixedPoint,
    GrowingNode,
    Shard,
    SharedState,
    hessian_of,
)

LEAST_SHARE = declare(double, 1 / 256.0)  # a round that must be shorter still is dropped


def block_at(
    job: pointer[cython.const[SharedState]], scores: RawScores, which: cython.p_double, start: Py_ssize_t
) -> RowBlock:
    """The block of rows from `start`, with their scores in `which`."""
    return RowBlock(
        min(job.rows - start, BLOCK),
        job.targets + start,
        job.weights + start,
        which + start,
        job.rows,
        scores.outputs,
        scores.workspace + 2 * start,
        job.derivatives + start,
    )


def start_round(
    job: pointer[cython.const[SharedState]],
    shard: pointer[cython.const[Shard]],
    scores: RawScores,
    record: pointer[Round],
) -> cython.void:
    output: cython.int
    record.slope = record.curvature = record.longest = 0
    for output in range(scores.outputs):
        first: Py_ssize_t = output * job.rows + shard.rows.start
        size: Py_ssize_t = (shard.rows.end - shard.rows.start) * sizeof(double)
        memcpy(scores.before + first, scores.now + first, size)


def record_steps(
    job: pointer[cython.const[SharedState]], shard: pointer[cython.const[Shard]], record: pointer[Round]
) -> cython.void:
    """Add the newest tree's steps to the round's record."""
    units: FixedPoint = shard.units
    at: cython.int
    for at in range(shard.size):
        branch: pointer[GrowingNode] = shard.branches + at
        if branch.leaves == 1:
            step: double = job.params.learning_rate * branch.value
            hessian: double = max(hessian_of(branch.sums, address(units)), units.min_hessian)
            record.slope += branch.sums.gradient / units.gradient_scale * step
            record.curvature += hessian / units.hessian_scale * step * step
            record.longest = max(record.longest, fabs(step))


def is_sure_to_fall(job: pointer[cython.const[SharedState]], loss: Loss, record: pointer[Round]) -> cython.bint:
    """Whether the round's own sums show that it did not raise the loss."""
    most_rise: double = record.slope + record.curvature * loss.curvature_growth(record.longest) / 2
    return job.params.subsample == 1 and most_rise <= 0


def backtrack(
    job: pointer[SharedState], shard: pointer[Shard], loss: Loss, scores: RawScores, record: pointer[Round]
) -> double:
    """Shorten the round as needed, and return the share of it that is left. All threads must call it together."""
    if is_sure_to_fall(job, loss, record):
        record.loss = NAN
        return 1
    if isnan(record.loss):
        record.loss = _training_loss(job, shard, loss, scores, scores.before)
    share: double = 1
    while share:
        reached: double = _training_loss(job, shard, loss, scores, scores.now)
        if reached <= record.loss:
            record.loss = reached
            break
        share = share / 2 if share > LEAST_SHARE else 0
        _shorten(job, shard, scores, 0.5 if share else 0)
    return share


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _training_loss(
    job: pointer[SharedState], shard: pointer[Shard], loss: Loss, scores: RawScores, which: cython.p_double
) -> double:
    """The loss of all rows, summed block by block in order, so that it does not depend on the threads."""
    total: double = 0
    block: Py_ssize_t
    for block in range((shard.rows.start + BLOCK - 1) // BLOCK, (shard.rows.end + BLOCK - 1) // BLOCK):
        scores.block_losses[block] = loss.total(block_at(job, scores, which, block * BLOCK))
    barrier(job, shard)
    for block in range((job.rows + BLOCK - 1) // BLOCK):
        total += scores.block_losses[block]
    barrier(job, shard)
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _shorten(job: pointer[SharedState], shard: pointer[Shard], scores: RawScores, factor: double) -> cython.void:
    output: cython.int
    i: Py_ssize_t
    for output in range(scores.outputs):
        for i in range(output * job.rows + shard.rows.start, output * job.rows + shard.rows.end):
            scores.now[i] = scores.before[i] + factor * (scores.now[i] - scores.before[i])
