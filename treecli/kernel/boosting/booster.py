"""Boosting: each tree is grown on the derivatives of the loss at the scores so far, and then added to the scores.

The rows are shared out among threads once, in shards. Each thread then calls `run`, and they keep in step by
themselves. Nothing that they work out depends on how many they are.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN, fabs, frexp, isfinite, ldexp
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.finalize import add_values, prune, record, set_values
from cython.cimports.treecli.kernel.boosting.grower import grow
from cython.cimports.treecli.kernel.boosting.line_search import (
    Round,
    Scores,
    backtrack,
    block_at,
    record_steps,
    start_round,
)
from cython.cimports.treecli.kernel.boosting.losses import Loss
from cython.cimports.treecli.kernel.boosting.structs import (
    BLOCK,
    Branch,
    Column,
    Derivatives,
    Grown,
    Job,
    Params,
    Shard,
    Span,
    Sums,
    Units,
)
from cython.cimports.treecli.kernel.boosting.team import meet
from cython.cimports.treecli.kernel.rng import draw_below, next_bits, skipped
from cython.cimports.treecli.kernel.scratch import allocate

Sizes = cython.struct(gradient=cython.double, hessian=cython.double, square=cython.double)  # of a block's derivatives


@cython.final
@cython.cclass
class Booster:
    job: Job
    loss: Loss
    scores: Scores
    sizes: cython.pointer[Sizes]
    weighted: cython.bint
    memory: list[Any]

    def __init__(
        self,
        by_column: cython.const[cython.uchar][:, ::1],
        by_row: cython.const[cython.uchar][:, ::1],
        columns: cython.const[Column][::1],
        directions: cython.const[cython.schar][::1],
        targets: cython.const[cython.double][::1],
        weights: cython.const[cython.double][::1],
        scores: cython.double[:, ::1],
        loss: Loss,
        params: Params,
        slots: cython.int,
        threads: cython.int,
    ) -> None:
        """`scores` are outputs by rows, and are kept up to date, for rows of weight 0 too.

        `columns` has one more entry, which starts where the last ends and has the number of features. At least three
        histograms are needed.
        """
        job: cython.pointer[Job] = cython.address(self.job)
        rows: cython.Py_ssize_t = targets.shape[0]
        self.loss, self.memory = loss, [by_column, by_row, columns, directions, targets, weights, scores]
        self.weighted = not np.isin(weights, (0, 1)).all()
        job.params, job.rows, job.column_count = params, rows, by_column.shape[0]
        job.columns, job.total_bins = cython.address(columns[0]), columns[job.column_count].start
        job.by_column, job.by_row = cython.address(by_column[0, 0]), cython.address(by_row[0, 0])
        job.directions = cython.address(directions[0]) if directions.shape[0] else cython.NULL
        job.targets, job.weights = cython.address(targets[0]), cython.address(weights[0])
        job.derivatives = cython.cast(
            cython.pointer[Derivatives], allocate(self.memory, rows, cython.sizeof(Derivatives))
        )
        job.drawn = cython.cast(cython.p_int, allocate(self.memory, 3 * rows, cython.sizeof(cython.int)))
        job.idle, job.spare = job.drawn + rows, job.drawn + 2 * rows
        job.slots, job.histograms = slots, self._histograms(slots)
        self.scores.now, self.scores.outputs = cython.address(scores[0, 0]), scores.shape[0]
        self.scores.before, self.scores.notes = self._doubles(scores.shape[0] * rows), self._doubles(2 * rows)
        self.scores.block_losses = self._doubles(rows // BLOCK + 1)
        self.sizes = cython.cast(cython.pointer[Sizes], allocate(self.memory, rows // BLOCK + 1, cython.sizeof(Sizes)))
        self._share_out(threads, np.asarray(columns)["start"])

    @cython.cfunc
    def _doubles(self, count: cython.Py_ssize_t) -> cython.p_double:
        return cython.cast(cython.p_double, allocate(self.memory, count, cython.sizeof(cython.double)))

    @cython.cfunc
    def _histograms(self, count: cython.Py_ssize_t) -> cython.pointer[Sums]:
        return cython.cast(
            cython.pointer[Sums], allocate(self.memory, count * self.job.total_bins, cython.sizeof(Sums))
        )

    def _share_out(self, threads: cython.int, starts: Any) -> None:
        job: cython.pointer[Job] = cython.address(self.job)
        nodes: cython.Py_ssize_t = 2 * job.params.max_leaf_nodes
        row_ends = np.minimum(
            np.linspace(0, (job.rows + BLOCK - 1) // BLOCK, threads + 1).round() * BLOCK, job.rows
        ).astype(int)
        column_ends = np.searchsorted(starts, np.linspace(0, job.total_bins, threads + 1))
        job.shard_count = threads
        job.shards = cython.cast(cython.pointer[Shard], allocate(self.memory, threads, cython.sizeof(Shard)))
        memset(job.shards, 0, threads * cython.sizeof(Shard))
        rank: cython.int
        for rank in range(threads):
            shard: cython.pointer[Shard] = job.shards + rank
            shard.rank, shard.rows = rank, Span(row_ends[rank], row_ends[rank + 1])
            shard.columns = Span(column_ends[rank], column_ends[rank + 1])
            shard.histogram = self._histograms(rank > 0)
            shard.branches = cython.cast(cython.pointer[Branch], allocate(self.memory, nodes, cython.sizeof(Branch)))
            shard.heap = cython.cast(cython.p_int, allocate(self.memory, nodes, cython.sizeof(cython.int)))

    def run(self, rank: cython.int, first: cython.longlong, last: cython.longlong, room: cython.uchar[::1]) -> int:
        """Add these rounds, each of one tree for each output. All threads must call it together.

        Given `room`, the first thread writes their nodes there as `Grown`, one after another, and returns how many.
        """
        job: cython.pointer[Job] = cython.address(self.job)
        shard: cython.pointer[Shard] = job.shards + rank
        records: cython.bint = room.shape[0] > 0
        grown = cython.cast(cython.pointer[Grown], cython.address(room[0]) if records else cython.NULL)
        written: cython.Py_ssize_t = 0
        steps: Round = Round(0, 0, 0, NAN)
        number: cython.longlong
        output: cython.int
        i: cython.Py_ssize_t
        with cython.nogil:
            for number in range(first, last):
                first_node: cython.Py_ssize_t = written
                start_round(job, shard, self.scores, cython.address(steps))
                for output in range(self.scores.outputs):
                    self._add_tree(shard, output, skipped(job.params.seed, 2 * (number * self.scores.outputs + output)))
                    record_steps(job, shard, cython.address(steps))
                    if records and self.weighted:
                        meet(job, shard)
                    if records and rank == 0:
                        written += record(job, shard, self.weighted, grown + written)
                    if records and self.weighted:
                        meet(job, shard)
                share: cython.double = backtrack(job, shard, self.loss, self.scores, cython.address(steps))
                for i in range(first_node, written):
                    grown[i].value = grown[i].value * share + 0.0
                    grown[i].impurity *= share
        return written

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_tree(self, shard: cython.pointer[Shard], output: cython.int, seed: cython.ulonglong) -> cython.void:
        job: cython.pointer[Job] = cython.address(self.job)
        scores: cython.p_double = self.scores.now + output * job.rows
        self._start_tree(shard, output, next_bits(cython.address(seed)))
        grow(job, shard, next_bits(cython.address(seed)))
        prune(job, shard)
        set_values(job, shard, self.loss, scores)
        add_values(job, shard, scores)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _start_tree(self, shard: cython.pointer[Shard], output: cython.int, seed: cython.ulonglong) -> cython.void:
        """Work out the derivatives and their units, and draw the rows."""
        job: cython.pointer[Job] = cython.address(self.job)
        root: cython.pointer[Branch] = shard.branches
        sure: cython.Py_ssize_t = draw_below(cython.address(seed), job.rows)  # so that no sample is empty
        while not job.weights[sure]:
            sure = sure + 1 if sure + 1 < job.rows else 0
        root.drawn = root.idle = Span(shard.rows.start, shard.rows.start)
        start: cython.Py_ssize_t = shard.rows.start
        while start < shard.rows.end:
            count: cython.Py_ssize_t = min(shard.rows.end - start, BLOCK)
            self.loss.differentiate(block_at(job, self.scores, self.scores.now, start), output)
            self.sizes[start // BLOCK] = _draw_rows(job, root, start, start + count, sure, skipped(seed, start))
            start += count
        meet(job, shard)
        shard.units = _units(job, self.sizes)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _draw_rows(
    job: cython.pointer[Job],
    root: cython.pointer[Branch],
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    sure: cython.Py_ssize_t,
    seed: cython.ulonglong,
) -> Sizes:
    sizes: Sizes = Sizes(0, 0, 0)
    chance: cython.uint = cython.cast(cython.uint, job.params.subsample * 65536 + 0.5)
    drawn: cython.p_int = job.drawn + root.drawn.end
    idle: cython.p_int = job.idle + root.idle.end
    bits: cython.ulonglong = 0
    is_drawn: cython.size_t
    row: cython.Py_ssize_t
    for row in range(start, end):
        own: Derivatives = job.derivatives[row]
        sizes.gradient += fabs(own.gradient)
        sizes.hessian += own.hessian
        sizes.square += own.gradient * own.gradient
        bits = bits >> 16 if row & 3 or chance == 65536 else next_bits(cython.address(seed))
        is_drawn = (job.weights[row] > 0) & (((bits & 65535) < chance) | (row == sure))
        drawn[0] = idle[0] = row
        drawn, idle = drawn + is_drawn, idle + (1 - is_drawn)
    root.drawn.end, root.idle.end = drawn - job.drawn, idle - job.idle
    return sizes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _units(job: cython.pointer[Job], blocks: cython.pointer[Sizes]) -> Units:
    """The finest in which no sum can overflow. They are powers of two, so that whole weights stay whole."""
    units = cython.declare(Units)
    total: Sizes = Sizes(0, 0, 0)
    exponent: cython.int = 0
    i: cython.Py_ssize_t
    for i in range((job.rows + BLOCK - 1) // BLOCK):
        total.gradient += blocks[i].gradient
        total.hessian += blocks[i].hessian
        total.square += blocks[i].square
    frexp(job.rows, cython.address(units.row_bits))
    frexp(max(total.gradient, 1e-200), cython.address(exponent))
    units.gradient_scale = ldexp(1, 62 - exponent)
    frexp(max(total.hessian, job.params.min_hessian), cython.address(exponent))
    units.hessian_scale = ldexp(1, min(62 - units.row_bits, 52) - exponent)
    per_gain: cython.double = units.gradient_scale / units.hessian_scale
    units.l2 = min(job.params.l2 * units.hessian_scale, 1e100)
    units.min_hessian = max(job.params.min_hessian * units.hessian_scale, 1)
    units.min_gain = job.params.min_gain * units.gradient_scale * per_gain
    units.null_gain = total.square / max(total.hessian, job.params.min_hessian) * units.gradient_scale * per_gain
    if not isfinite(units.null_gain):
        units.null_gain = 0
    return units
