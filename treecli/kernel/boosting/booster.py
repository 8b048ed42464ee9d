"""Gradient boosting on histograms (Ke et al. 2017, "LightGBM"), with Newton steps (Chen and Guestrin 2016, "XGBoost").

Each tree is grown on the derivatives of the loss at the scores so far, and then added to the scores. The rows are
shared out among threads, in shards. Each thread then calls `run`, and they keep in step by themselves. Nothing
that they work out depends on how many they are.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double, pointer, sizeof
from cython.cimports.libc.math import NAN, fabs
from cython.cimports.treecli.kernel.boosting.barrier import barrier
from cython.cimports.treecli.kernel.boosting.finalize import add_values, prune, record, set_values, weigh_leaves
from cython.cimports.treecli.kernel.boosting.grower import grow
from cython.cimports.treecli.kernel.boosting.line_search import (
    Round,
    backtrack,
    block_at,
    record_steps,
    start_round,
)
from cython.cimports.treecli.kernel.boosting.losses import Loss
from cython.cimports.treecli.kernel.boosting.structs import (
    BLOCK,
    BinnedColumn,
    BoosterParams,
    Derivatives,
    FixedPoint,
    GrowingNode,
    NodeRecord,
    Shard,
    SharedState,
    Span,
    Sums,
)
from cython.cimports.treecli.kernel.boosting.units import Magnitudes, fixed_point
from cython.cimports.treecli.kernel.common.memory import allocate, new_doubles, new_ints
from cython.cimports.treecli.kernel.common.rng import draw_below, next_bits, skipped
from cython.cimports.treecli.kernel.common.terms import terms_of


@cython.cclass
class Booster:
    """Its fields are declared in booster.pxd."""

    def __init__(
        self,
        by_column: cython.const[cython.uchar][:, ::1],
        by_row: cython.const[cython.uchar][:, ::1],
        columns: cython.const[BinnedColumn][::1],
        terms: Any,
        directions: cython.const[cython.schar][::1],
        targets: cython.const[double][::1],
        weights: cython.const[double][::1],
        scores: double[:, ::1],
        loss: Loss,
        params: BoosterParams,
        slots: cython.int,
        threads: cython.int,
    ) -> None:
        """`scores` are outputs by rows, and are kept up to date, for rows of weight 0 too.

        `columns` has one more entry, which starts where the last ends and has the number of features. At least three
        histograms are needed.
        """
        job: pointer[SharedState] = address(self.job)
        rows: Py_ssize_t = targets.shape[0]
        self.loss, self.memory = loss, [by_column, by_row, columns, terms, directions, targets, weights, scores]
        self.weighted = not np.isin(weights, (0, 1)).all()
        job.params, job.rows, job.column_count = params, rows, by_column.shape[0]
        job.columns, job.terms = address(columns[0]), terms_of(terms)
        job.total_bins = columns[job.column_count].start + job.terms.count
        job.by_column, job.by_row = address(by_column[0, 0]), address(by_row[0, 0])
        job.directions = address(directions[0]) if directions.shape[0] else cython.NULL
        job.targets, job.weights = address(targets[0]), address(weights[0])
        job.derivatives = cast(pointer[Derivatives], allocate(self.memory, rows, sizeof(Derivatives)))
        job.in_bag = new_ints(self.memory, 3 * rows)
        job.out_of_bag, job.spare = job.in_bag + rows, job.in_bag + 2 * rows
        job.slots, job.histograms = slots, _histograms(self, slots)
        self.scores.now, self.scores.outputs = address(scores[0, 0]), scores.shape[0]
        self.scores.before, self.scores.workspace = (
            new_doubles(self.memory, scores.shape[0] * rows),
            new_doubles(self.memory, 2 * rows),
        )
        self.scores.block_losses = new_doubles(self.memory, rows // BLOCK + 1)
        self.sizes = cast(pointer[Magnitudes], allocate(self.memory, rows // BLOCK + 1, sizeof(Magnitudes)))
        self.starts = np.asarray(columns)["start"]
        job.shards = cast(pointer[Shard], allocate(self.memory, threads, sizeof(Shard)))
        nodes: Py_ssize_t = 2 * params.max_leaf_nodes
        rank: cython.int
        for rank in range(threads):
            job.shards[rank].rank, job.shards[rank].histogram = rank, _histograms(self, rank > 0)
            job.shards[rank].branches = cast(pointer[GrowingNode], allocate(self.memory, nodes, sizeof(GrowingNode)))
            job.shards[rank].heap = new_ints(self.memory, nodes)
        self.share_out(threads)

    def share_out(self, threads: cython.int) -> None:
        """Have so many threads make the next runs. They may be fewer than at first, but not more."""
        job: pointer[SharedState] = address(self.job)
        row_ends = np.minimum(
            np.linspace(0, (job.rows + BLOCK - 1) // BLOCK, threads + 1).round() * BLOCK, job.rows
        ).astype(int)
        bin_ends = np.linspace(0, job.total_bins, threads + 1)
        column_ends = np.minimum(np.searchsorted(self.starts, bin_ends), job.column_count)
        term_ends = np.maximum(bin_ends.astype(int) - self.starts[job.column_count], 0)
        job.shard_count = threads
        rank: cython.int
        for rank in range(threads):
            shard: pointer[Shard] = job.shards + rank
            shard.barriers_passed, shard.rows = 0, Span(row_ends[rank], row_ends[rank + 1])
            shard.columns = Span(column_ends[rank], column_ends[rank + 1])
            shard.terms = Span(term_ends[rank], term_ends[rank + 1])

    def run(self, rank: cython.int, first: cython.longlong, last: cython.longlong, room: cython.uchar[::1]) -> int:
        """Add these rounds, each of one tree for each output. All threads must call it together.

        Given `room`, the first thread writes their nodes there as `NodeRecord`, and returns how many.
        """
        job: pointer[SharedState] = address(self.job)
        shard: pointer[Shard] = job.shards + rank
        grown = cast(pointer[NodeRecord], address(room[0]) if room.shape[0] else cython.NULL)
        written: Py_ssize_t = 0
        steps: Round = Round(0, 0, 0, NAN)
        number: cython.longlong
        output: cython.int
        i: Py_ssize_t
        with cython.nogil:
            for number in range(first, last):
                first_node: Py_ssize_t = written
                start_round(job, shard, self.scores, address(steps))
                for output in range(self.scores.outputs):
                    self.grow_tree(shard, output, skipped(job.params.seed, 2 * (number * self.scores.outputs + output)))
                    set_values(job, shard, self.loss, self.scores.now + output * job.rows)
                    add_values(job, shard, self.scores.now + output * job.rows)
                    record_steps(job, shard, address(steps))
                    if grown:
                        written += self.write_tree(shard, grown + written)
                share: double = backtrack(job, shard, self.loss, self.scores, address(steps))
                for i in range(first_node, written):
                    grown[i].value = grown[i].value * share + 0.0
                    grown[i].impurity *= share
        return written

    def finish(self) -> None:
        """Bring the scores up to date, after the last run."""

    def grow_tree(self, shard: pointer[Shard], output: cython.int, seed: cython.ulonglong) -> cython.void:
        _start_tree(self, shard, output, next_bits(address(seed)))
        grow(address(self.job), shard, next_bits(address(seed)))
        prune(address(self.job), shard)

    def write_tree(self, shard: pointer[Shard], grown: pointer[NodeRecord]) -> cython.int:
        written: cython.int = 0
        if self.weighted:
            barrier(address(self.job), shard)
        if shard.rank == 0:
            weigh_leaves(address(self.job), shard, self.weighted)
            written = record(shard, grown)
        if self.weighted:
            barrier(address(self.job), shard)
        return written


@cython.cfunc
def _histograms(booster: Booster, count: Py_ssize_t) -> pointer[Sums]:
    return cast(pointer[Sums], allocate(booster.memory, count * booster.job.total_bins, sizeof(Sums)))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _start_tree(booster: Booster, shard: pointer[Shard], output: cython.int, seed: cython.ulonglong) -> cython.void:
    """Work out the derivatives and their units, and draw the rows."""
    job: pointer[SharedState] = address(booster.job)
    root: pointer[GrowingNode] = shard.branches
    sure: Py_ssize_t = draw_below(address(seed), job.rows)  # so that no sample is empty
    while not job.weights[sure]:
        sure = sure + 1 if sure + 1 < job.rows else 0
    root.in_bag = root.out_of_bag = Span(shard.rows.start, shard.rows.start)
    start: Py_ssize_t = shard.rows.start
    while start < shard.rows.end:
        count: Py_ssize_t = min(shard.rows.end - start, BLOCK)
        booster.loss.differentiate(block_at(job, booster.scores, booster.scores.now, start), output)
        booster.sizes[start // BLOCK] = _draw_rows(job, root, start, start + count, sure, skipped(seed, start))
        start += count
    barrier(job, shard)
    shard.units = _units(job, booster.sizes)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _draw_rows(
    job: pointer[SharedState],
    root: pointer[GrowingNode],
    start: Py_ssize_t,
    end: Py_ssize_t,
    sure: Py_ssize_t,
    seed: cython.ulonglong,
) -> Magnitudes:
    sizes: Magnitudes = Magnitudes(0, 0, 0)
    chance: cython.uint = cast(cython.uint, job.params.subsample * 65536 + 0.5)
    in_bag: cython.p_int = job.in_bag + root.in_bag.end
    out_of_bag: cython.p_int = job.out_of_bag + root.out_of_bag.end
    bits: cython.ulonglong = 0
    row: Py_ssize_t
    for row in range(start, end):
        own: Derivatives = job.derivatives[row]
        sizes.gradient += fabs(own.gradient)
        sizes.hessian += own.hessian
        sizes.square += own.gradient * own.gradient
        bits = bits >> 16 if row & 3 or chance == 65536 else next_bits(address(seed))
        is_drawn: cython.size_t = (job.weights[row] > 0) & (((bits & 65535) < chance) | (row == sure))
        in_bag[0] = out_of_bag[0] = row
        in_bag, out_of_bag = in_bag + is_drawn, out_of_bag + (1 - is_drawn)
    root.in_bag.end, root.out_of_bag.end = in_bag - job.in_bag, out_of_bag - job.out_of_bag
    return sizes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _units(job: pointer[SharedState], blocks: pointer[Magnitudes]) -> FixedPoint:
    total: Magnitudes = Magnitudes(0, 0, 0)
    i: Py_ssize_t
    for i in range((job.rows + BLOCK - 1) // BLOCK):
        total.gradient += blocks[i].gradient
        total.hessian += blocks[i].hessian
        total.square += blocks[i].square
    return fixed_point(total, job.rows, address(job.params))
