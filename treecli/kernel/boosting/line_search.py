"""A backtracking line search, so that no round of boosting raises the training loss.

A Newton step trusts the curvature where it starts, and a subsample trusts some of the rows, so either can overshoot.
Such a round is halved until the loss on all training rows is no higher than before. Most rounds need no pass over the
rows for this: a second-order bound from their leaves' sums shows that the loss fell.
"""

import cython
from cython.cimports.libc.math import NAN, fabs, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.boosting.line_search import Round, Scores
from cython.cimports.treecli.kernel.boosting.losses import Loss, Rows
from cython.cimports.treecli.kernel.boosting.structs import BLOCK, Branch, Job, Shard, Units, hessian_of
from cython.cimports.treecli.kernel.boosting.team import meet

LEAST_SHARE = cython.declare(cython.double, 1 / 256.0)  # a round that must be shorter still is dropped


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def block_at(
    job: cython.pointer[cython.const[Job]], scores: Scores, which: cython.p_double, start: cython.Py_ssize_t
) -> Rows:
    """The block of rows from `start`, with their scores in `which`."""
    return Rows(
        min(job.rows - start, BLOCK),
        job.targets + start,
        job.weights + start,
        which + start,
        job.rows,
        scores.outputs,
        scores.notes + 2 * start,
        job.derivatives + start,
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def start_round(
    job: cython.pointer[cython.const[Job]],
    shard: cython.pointer[cython.const[Shard]],
    scores: Scores,
    record: cython.pointer[Round],
) -> cython.void:
    output: cython.int
    record.slope = record.curvature = record.longest = 0
    for output in range(scores.outputs):
        first: cython.Py_ssize_t = output * job.rows + shard.rows.start
        size: cython.Py_ssize_t = (shard.rows.end - shard.rows.start) * cython.sizeof(cython.double)
        memcpy(scores.before + first, scores.now + first, size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def record_steps(
    job: cython.pointer[cython.const[Job]], shard: cython.pointer[cython.const[Shard]], record: cython.pointer[Round]
) -> cython.void:
    """Of the tree that has just been added."""
    units: Units = shard.units
    branch: cython.pointer[Branch]
    at: cython.int
    for at in range(shard.size):
        branch = shard.branches + at
        if branch.leaves == 1:
            step: cython.double = job.params.learning_rate * branch.value
            hessian: cython.double = max(hessian_of(branch.sums, cython.address(units)), units.min_hessian)
            record.slope += branch.sums.gradient / units.gradient_scale * step
            record.curvature += hessian / units.hessian_scale * step * step
            record.longest = max(record.longest, fabs(step))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def backtrack(
    job: cython.pointer[Job], shard: cython.pointer[Shard], loss: Loss, scores: Scores, record: cython.pointer[Round]
) -> cython.double:
    """Shorten the round as needed, and return the share of it that is left. All threads must call it together."""
    most_rise: cython.double = record.slope + record.curvature * loss.curvature_growth(record.longest) / 2
    if job.params.subsample == 1 and most_rise <= 0:
        record.loss = NAN
        return 1
    if isnan(record.loss):
        record.loss = _training_loss(job, shard, loss, scores, scores.before)
    share: cython.double = 1
    while share:
        reached: cython.double = _training_loss(job, shard, loss, scores, scores.now)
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
    job: cython.pointer[Job], shard: cython.pointer[Shard], loss: Loss, scores: Scores, which: cython.p_double
) -> cython.double:
    """Summed block by block in order, so that it does not depend on the number of threads."""
    total: cython.double = 0
    block: cython.Py_ssize_t
    for block in range((shard.rows.start + BLOCK - 1) // BLOCK, (shard.rows.end + BLOCK - 1) // BLOCK):
        scores.block_losses[block] = loss.total(block_at(job, scores, which, block * BLOCK))
    meet(job, shard)
    for block in range((job.rows + BLOCK - 1) // BLOCK):
        total += scores.block_losses[block]
    meet(job, shard)
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _shorten(
    job: cython.pointer[Job], shard: cython.pointer[Shard], scores: Scores, factor: cython.double
) -> cython.void:
    output: cython.int
    i: cython.Py_ssize_t
    for output in range(scores.outputs):
        for i in range(output * job.rows + shard.rows.start, output * job.rows + shard.rows.end):
            scores.now[i] = scores.before[i] + factor * (scores.now[i] - scores.before[i])
