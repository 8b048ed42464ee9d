"""Boosting many classes with one tree a round, whose leaves hold a step for every class.

The tree is grown on one number a row, as any other is: the derivatives for telling a random set of the classes from
the rest. That is a sketch of the whole gradient (Iosipoi and Vakhrushev 2022, "SketchBoost"). Each leaf then takes a
Newton step for each class. The rows keep their odds, which a step multiplies, so a row needs no exponential.
"""

from typing import Any

import cython
from cython import Py_ssize_t, address, cast, declare, double, pointer, sizeof
from cython.cimports.libc.math import INFINITY, logf, rint
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.treecli.kernel.boosting.barrier import barrier
from cython.cimports.treecli.kernel.boosting.booster import Booster
from cython.cimports.treecli.kernel.boosting.losses import Loss, plain_exp
from cython.cimports.treecli.kernel.boosting.structs import Derivatives, NodeRecord, Shard, SharedState, Span
from cython.cimports.treecli.kernel.common.memory import allocate, new_doubles, new_ints
from cython.cimports.treecli.kernel.common.rng import draw_below, next_bits, skipped
from cython.cimports.treecli.kernel.common.structs import prefetch
from cython.cimports.treecli.kernel.common.vectors import Vectorised

ONE_IN = declare(cython.int, 5)  # of the other classes join a round's own
STEP_UNITS = declare(double, 256)  # steps are whole multiples of one over this, which makes the model's file small
# A row's odds come to about so much. Their sums are taken in whole numbers, which a compiler may add in any order.
WHOLE = declare(cython.float, 1 << 24)
LEAST_ODDS = declare(cython.float, 1e-12)

Odds = cython.struct(
    of_rows=cython.p_float,  # rows by `width`
    scales=cython.p_float,  # for each row, what turns its odds into probabilities
    factors=cython.p_float,  # nodes by `width`: what a leaf multiplies them by
    classes=cython.int,
    width=Py_ssize_t,  # the classes, and as many zeros as fill whole vectors
)


@cython.final
@cython.cclass
class VectorBooster(Booster):
    odds: Odds
    steps: cython.p_double  # for each node, its step for each class, and then twice as much room
    class_sets: cython.p_int  # for each thread, all bits set for each class that the next tree looks for
    vectors: double[:, ::1]

    def __init__(self, first: cython.longlong, vectors: double[:, ::1], *arguments: Any) -> None:
        """It starts at round `first`. A run that writes nodes also writes each leaf's steps to its row of `vectors`.

        `max_step` must be at most 4, or the odds could outgrow a whole number.
        """
        super().__init__(*arguments)
        job: pointer[SharedState] = address(self.job)
        self.loss, self.vectors = Loss(), vectors  # that loss writes nothing: a round leaves the next's derivatives
        width: Py_ssize_t = (self.scores.outputs + 7) & ~7
        nodes: Py_ssize_t = 2 * job.params.max_leaf_nodes
        floats = cast(cython.p_float, allocate(self.memory, (job.rows + nodes) * (width + 1), sizeof(cython.float)))
        factors: cython.p_float = floats + job.rows * width
        self.odds = Odds(floats, factors + nodes * width, factors, self.scores.outputs, width)
        self.steps = new_doubles(self.memory, 3 * nodes * width)
        self.class_sets = new_ints(self.memory, job.shard_count * width)
        with cython.nogil:
            memset(floats, 0, (job.rows + nodes) * width * sizeof(cython.float))
            _read_scores(job, self.odds, self.scores.now)
            _multiply(job, self.odds, Span(0, job.rows), self._draw_classes(job.shards, first))

    def run(self, rank: cython.int, first: cython.longlong, last: cython.longlong, room: cython.uchar[::1]) -> int:
        """As `Booster.run`, but a round is one tree, whose own values are the steps of the class whose turn it is.

        The scores are kept only as odds, until `finish`.
        """
        job: pointer[SharedState] = address(self.job)
        shard: pointer[Shard] = job.shards + rank
        grown = cast(pointer[NodeRecord], address(room[0]) if room.shape[0] else cython.NULL)
        written: Py_ssize_t = 0
        number: cython.longlong
        with cython.nogil:
            for number in range(first, last):
                self.grow_tree(shard, 0, skipped(job.params.seed, 2 * number))
                self._value_leaves(shard, number % self.odds.classes)
                _multiply(job, self.odds, shard.rows, self._draw_classes(shard, number + 1))
                if grown and rank == 0:
                    self._write_vectors(shard, address(self.vectors[written, 0]))
                if grown:
                    written += self.write_tree(shard, grown + written)
        return written

    def finish(self) -> None:
        rows: Py_ssize_t = self.job.rows
        row: Py_ssize_t
        k: Py_ssize_t
        with cython.nogil:
            for row in range(rows):
                for k in range(self.odds.classes):
                    self.scores.now[k * rows + row] = logf(self.odds.of_rows[row * self.odds.width + k] / WHOLE)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _draw_classes(self, shard: pointer[Shard], number: cython.longlong) -> cython.p_int:
        """The set of classes that a round's tree looks for. Every thread draws the same."""
        chosen: cython.p_int = self.class_sets + shard.rank * self.odds.width
        seed: cython.ulonglong = skipped(~self.job.params.seed, number)
        k: Py_ssize_t
        seed = next_bits(address(seed))
        for k in range(self.odds.width):
            chosen[k] = -1 if draw_below(address(seed), ONE_IN) == 0 or k == number % self.odds.classes else 0
        return chosen

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _value_leaves(self, shard: pointer[Shard], shown: cython.int) -> cython.void:
        """Work out the leaves' steps, and note each row's leaf in `spare`.

        Threads take leaves in turn, so that each is summed in the order of its rows.
        """
        job: pointer[SharedState] = address(self.job)
        at: cython.int
        barrier(job, shard)
        for at in range(shard.size):
            if shard.branches[at].leaves == 1 and at % job.shard_count == shard.rank:
                _newton_steps(job, self.odds, at, self.steps + 3 * at * self.odds.width)
        barrier(job, shard)
        for at in range(shard.size):
            if shard.branches[at].leaves == 1:
                shard.branches[at].value = self.steps[3 * at * self.odds.width + shown]
                _mark(job.in_bag, shard.branches[at].in_bag, at, job.spare)
                _mark(job.out_of_bag, shard.branches[at].out_of_bag, at, job.spare)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _write_vectors(self, shard: pointer[Shard], vectors: cython.p_double) -> cython.void:
        """Write each leaf's steps at its place among the nodes."""
        at: cython.int
        for at in range(shard.size):
            if shard.branches[at].leaves == 1:
                own: cython.p_double = vectors + shard.branches[at].place * self.odds.classes
                memcpy(own, self.steps + 3 * at * self.odds.width, self.odds.classes * sizeof(double))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_scores(job: pointer[SharedState], odds: Odds, scores: cython.p_const_double) -> cython.void:
    """Turn raw scores into odds, and put every row in a leaf that leaves them as they are."""
    row: Py_ssize_t
    k: Py_ssize_t
    for k in range(odds.classes):
        odds.factors[k] = 1
    for row in range(job.rows):
        highest: double = -INFINITY
        for k in range(odds.classes):
            highest = max(highest, scores[k * job.rows + row])
        for k in range(odds.classes):
            odds.of_rows[row * odds.width + k] = plain_exp(max(scores[k * job.rows + row] - highest, -60.0))
        job.spare[row], odds.scales[row] = 0, 1.0 / odds.classes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mark(rows: cython.p_const_int, span: Span, leaf: cython.int, leaves: cython.p_int) -> cython.void:
    i: Py_ssize_t
    for i in range(span.start, span.end):
        leaves[rows[i]] = leaf


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _newton_steps(job: pointer[SharedState], odds: Odds, at: cython.int, steps: cython.p_double) -> Vectorised:
    """Work out one leaf's steps and factors."""
    expected: cython.p_double = steps
    hessians: cython.p_double = steps + odds.width
    truths: cython.p_double = hessians + odds.width  # apart, since one write amid a vector would stall its next read
    other: cython.int
    i: Py_ssize_t
    k: Py_ssize_t
    memset(steps, 0, 3 * odds.width * sizeof(double))
    for other in range(job.shard_count):
        span: Span = job.shards[other].branches[at].in_bag
        for i in range(span.start, span.end):
            ahead: cython.p_const_float = odds.of_rows + job.in_bag[min(i + 6, span.end - 1)] * odds.width
            prefetch(ahead)
            prefetch(ahead + odds.width - 1)
            row: Py_ssize_t = job.in_bag[i]
            own: cython.p_const_float = odds.of_rows + row * odds.width
            weight, scale = job.weights[row], odds.scales[row]
            for k in range(odds.width & ~7):
                share: cython.float = own[k] * scale
                expected[k] += weight * share
                hessians[k] += weight * (share * (cast(cython.float, 1) - share))
            truths[cast(Py_ssize_t, job.targets[row])] += weight
    most: double = job.params.max_step / job.params.learning_rate
    for k in range(odds.classes):
        step: double = (truths[k] - expected[k]) / max(hessians[k] + job.params.l2, job.params.min_hessian)
        steps[k] = rint(min(max(step, -most), most) * STEP_UNITS) / STEP_UNITS + 0.0
        odds.factors[at * odds.width + k] = plain_exp(job.params.learning_rate * steps[k])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _multiply(job: pointer[SharedState], odds: Odds, rows: Span, chosen: cython.p_const_int) -> Vectorised:
    """Move each row by its leaf's factors. Then differentiate the log loss of its being of a chosen class."""
    whole: cython.float = WHOLE
    least: cython.float = LEAST_ODDS
    row: Py_ssize_t
    k: Py_ssize_t
    for row in range(rows.start, rows.end):
        own: cython.p_float = odds.of_rows + row * odds.width
        factors: cython.p_const_float = odds.factors + job.spare[row] * odds.width
        scale: cython.float = odds.scales[row] * whole
        total: cython.int = 0
        inside: cython.int = 0
        for k in range(odds.width & ~7):
            moved: cython.float = own[k] * scale * factors[k] + least
            own[k] = moved
            total += cast(cython.int, moved)
            inside += cast(cython.int, moved) & chosen[k]
        inverse: double = 1.0 / total
        share: double = inside * inverse
        error: double = share - (chosen[cast(Py_ssize_t, job.targets[row])] & 1)
        odds.scales[row] = inverse
        job.derivatives[row] = Derivatives(job.weights[row] * error, job.weights[row] * max(share - share * share, 0.0))
