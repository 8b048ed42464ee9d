"""Cyclic boosting: in each round, every term in turn takes one step.

The hessians are kept for a whole round, and the gradients follow each step to first order. So a term costs two light
passes over the rows, and the loss itself is worked out about once a round.
"""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython import NULL, Py_ssize_t, address, cast, declare, double, pointer
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.additive.updates import (
    WORK_A_CELL,
    Pace,
    TableShape,
    UpdateParams,
    best_quadrants,
    cell_update,
    drop_blocked,
    make_monotone,
    write_updates,
)
from cython.cimports.treecli.kernel.boosting.losses import Loss, RowBlock
from cython.cimports.treecli.kernel.boosting.structs import Derivatives

STEADY_ROUNDS = declare(double, 20)  # after these the rate grows with the round, so that a slow fit ends in time
LEAST_ERROR = declare(double, 0.02)  # nearer than this, in usual deviations, absolute error is taken as squared
CLEAR = declare(double, 25)  # a term whose effects are worth so much noise a cell is doubted half as much
LANES = declare(cython.int, 4)
ROWS_A_REPEAT = declare(cython.int, 30)  # for each cell. A pass over so many costs about what an update does


@cython.final
@cython.cclass
class Cycler:
    """Changes `scores`, and the effects that it is given, in place. Rows of weight 0 are scored, but teach nothing."""

    noise = declare(double, visibility="readonly")
    shift = declare(double, visibility="readonly")  # what it has added to the base
    derivatives = declare(object, visibility="readonly")  # rows by gradient and hessian
    loss: Loss
    params: UpdateParams
    arrays: object  # which `rows` points into
    rows: RowBlock
    scores: cython.p_double
    moved: double  # the most that any score may have, since the derivatives were exact

    def __init__(
        self,
        loss: Loss,
        params: UpdateParams,
        targets: cython.const[double][::1],
        weights: cython.const[double][::1],
        scores: double[::1],
    ) -> None:
        self.loss, self.params, self.arrays = loss, params, (targets, weights, scores)
        self.derivatives, self.scores = np.empty((len(scores), 2)), address(scores[0])
        own: double[:, ::1] = self.derivatives
        first: pointer[Derivatives] = cast(pointer[Derivatives], address(own[0, 0]))
        self.rows = RowBlock(len(scores), address(targets[0]), address(weights[0]), self.scores, 0, 1, NULL, first)
        with cython.nogil:
            self._differentiate()

    def run(
        self,
        rounds: range,
        codes: Sequence[Any],
        shapes: cython.const[TableShape][::1],
        positions: cython.const[double][::1],
        effects: double[::1],
        word_starts: cython.const[cython.longlong][::1],
        word_rows: cython.const[cython.int][::1],
        word_effects: double[::1],
    ) -> None:
        """`codes` give each row's cell in each table. A word's effect is added to the rows that have it."""
        places: cython.size_t[::1] = np.array([_address(one) for one in codes], np.uintp)
        most: Py_ssize_t = max([shapes[at].height * shapes[at].width for at in range(len(codes))], default=1)
        work: double[::1] = np.empty((4 + max(WORK_A_CELL, 2 * LANES)) * most)
        first: cython.int = rounds.start
        end: cython.int = rounds.stop
        number: cython.int
        term: Py_ssize_t
        with cython.nogil:
            for number in range(first, end):
                rate: double = self.params.rate * max(number / STEADY_ROUNDS, 1.0)
                for term in range(places.shape[0]):
                    start: cython.int = shapes[term].start
                    own: cython.p_const_ushort = cast(cython.p_const_ushort, places[term])
                    self._step(
                        shapes[term], own, address(positions[start]), address(effects[start]), rate, address(work[0])
                    )
                for term in range(word_effects.shape[0]):
                    count: Py_ssize_t = word_starts[term + 1] - word_starts[term]
                    if count:
                        word_effects[term] += self._word_step(address(word_rows[word_starts[term]]), count, rate)
                self._move_base()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _differentiate(self) -> cython.void:
        rows: RowBlock = self.rows
        squares: double = 0
        total: double = 1e-300
        i: Py_ssize_t
        self.loss.differentiate(rows, 0)
        for i in range(rows.count if self.loss.takes_medians else 0):  # by iteratively reweighted least squares
            error: double = rows.scores[i] - rows.targets[i]
            hessian: double = rows.weights[i] / max(fabs(error), LEAST_ERROR)
            rows.derivatives[i] = Derivatives(hessian * error, hessian)
        for i in range(rows.count):
            squares += rows.derivatives[i].gradient * rows.derivatives[i].gradient
            total += rows.derivatives[i].hessian
        self.noise, self.moved = squares / total + 1e-300, 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(
        self,
        shape: TableShape,
        codes: cython.p_const_ushort,
        positions: cython.p_const_double,
        effects: cython.p_double,
        rate: double,
        work: cython.p_double,
    ) -> cython.void:
        """One term's turn. With many rows to a cell, a high rate is spent on several updates from one histogram."""
        cells: cython.int = shape.height * shape.width
        moves: cython.p_double = work
        sums: pointer[Derivatives] = cast(pointer[Derivatives], work + 2 * cells)
        derivatives: pointer[Derivatives] = self.rows.derivatives
        scores: cython.p_double = self.scores
        repeats: Py_ssize_t = max(min(cast(Py_ssize_t, rate), self.rows.count // (ROWS_A_REPEAT * cells)), 1)
        longest: double = 0
        i: Py_ssize_t
        _sum_cells(codes, derivatives, self.rows.count, cells, sums)
        self._update(shape, positions, effects, rate / repeats, repeats, work)
        for i in range(cells):
            moves[i] = effects[i] - moves[i]
            longest = max(longest, fabs(moves[i]))
        for i in range(self.rows.count):
            move: double = moves[codes[i]]
            scores[i] += move
            derivatives[i].gradient += move * derivatives[i].hessian
        self.moved += longest
        if self.moved > self.params.max_step:
            self._differentiate()

    def updated(
        self, shape: TableShape, positions: cython.const[double][::1], effects: Any, sums: Any, repeats: Py_ssize_t
    ) -> Any:
        """One table's effects after so many full steps on the `sums` of its cells, which may be of other rows."""
        cells: Py_ssize_t = len(effects)
        result: double[::1] = effects.copy()
        work: double[::1] = np.r_[np.zeros(2 * cells), sums.ravel(), np.zeros(WORK_A_CELL * cells)]
        self._update(shape, address(positions[0]), address(result[0]), 1, repeats, address(work[0]))
        return np.asarray(result)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _update(
        self,
        shape: TableShape,
        positions: cython.p_const_double,
        effects: cython.p_double,
        rate: double,
        repeats: Py_ssize_t,
        work: cython.p_double,
    ) -> cython.void:
        """`work` has the cells' sums after two numbers for each cell. It is left with the earlier effects first."""
        cells: cython.int = shape.height * shape.width
        first: cython.int = shape.unordered
        before: cython.p_double = work
        updates: cython.p_double = work + cells
        sums: pointer[Derivatives] = cast(pointer[Derivatives], work + 2 * cells)
        i: Py_ssize_t
        pace: Pace = Pace(rate, self.noise / (1 + _spread(sums, effects, cells) / (CLEAR * cells * self.noise)))
        for i in range(cells):
            before[i] = effects[i]
        for _ in range(repeats):
            if shape.direction:
                drop_blocked(sums + first, effects + first, cells - first, shape.direction, work + 4 * cells)
            write_updates(shape, sums, positions, address(self.params), pace, updates, work + 4 * cells)
            for i in range(cells):
                updates[i] = before[i] + self._limited(effects[i] - before[i] + updates[i])
            if shape.direction:
                make_monotone(updates + first, sums + first, cells - first, shape.direction, work + 4 * cells)
            for i in range(cells):
                sums[i].gradient += (updates[i] - effects[i]) * sums[i].hessian
                effects[i] = updates[i]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _word_step(self, rows: cython.p_const_int, count: Py_ssize_t, rate: double) -> double:
        derivatives: pointer[Derivatives] = self.rows.derivatives
        sums: Derivatives = Derivatives(0, 0)
        i: Py_ssize_t
        for i in range(count):
            sums.gradient += derivatives[rows[i]].gradient
            sums.hessian += derivatives[rows[i]].hessian
        move: double = cell_update(sums, Pace(rate, self.noise), self.params.word_l2, self.params.word_doubt)
        move = min(max(move, -self.params.max_step / 8), self.params.max_step / 8)  # a row has many words
        for i in range(count):
            self.scores[rows[i]] += move
            derivatives[rows[i]].gradient += move * derivatives[rows[i]].hessian
        return move

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _move_base(self) -> cython.void:
        sums: Derivatives = Derivatives(0, 1e-300)
        i: Py_ssize_t
        for i in range(self.rows.count):
            sums.gradient += self.rows.derivatives[i].gradient
            sums.hessian += self.rows.derivatives[i].hessian
        move: double = self._limited(-sums.gradient / sums.hessian)
        for i in range(self.rows.count):
            self.scores[i] += move
        self.shift += move
        self._differentiate()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _limited(self, step: double) -> double:
        return min(max(step, -self.params.max_step), self.params.max_step)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _spread(sums: pointer[cython.const[Derivatives]], effects: cython.p_const_double, cells: cython.int) -> double:
    """The effects' sum of squares about their mean, weighted by the hessians."""
    weight: double = 1e-300
    total: double = 0
    squares: double = 0
    at: cython.int
    for at in range(cells):
        own: double = sums[at].hessian * effects[at]
        weight, total, squares = weight + sums[at].hessian, total + own, squares + own * effects[at]
    return max(squares - total * total / weight, 0.0)


@cython.cfunc
def _address(codes: cython.const[cython.ushort][::1]) -> cython.size_t:
    return cast(cython.size_t, address(codes[0]))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_cells(
    codes: cython.p_const_ushort,
    derivatives: pointer[cython.const[Derivatives]],
    count: Py_ssize_t,
    cells: cython.int,
    sums: pointer[Derivatives],
) -> cython.void:
    """Neighbouring rows go to separate copies of a small histogram, or each would wait for the last one's sum."""
    lanes: cython.int = LANES if cells <= 256 and 16 * cells < count else 1
    i: Py_ssize_t
    lane: cython.int
    memset(sums, 0, lanes * cells * cython.sizeof(Derivatives))
    for i in range(count):
        own: Derivatives = derivatives[i]
        cell: pointer[Derivatives] = sums + (i & (lanes - 1)) * cells + codes[i]
        cell[0] = Derivatives(cell.gradient + own.gradient, cell.hessian + own.hessian)
    for lane in range(1, lanes):
        for i in range(cells):
            sums[i].gradient += sums[lane * cells + i].gradient
            sums[i].hessian += sums[lane * cells + i].hessian


def pair_gains(
    codes: cython.const[cython.ushort][:, ::1],
    sizes: cython.const[cython.int][::1],
    derivatives: cython.const[double][:, ::1],
    l2: double,
) -> Any:
    """For each column and each later one, the most that a cut on both can gain."""
    gains: double[:, ::1] = np.zeros((len(sizes), len(sizes)))
    work: double[:, ::1] = np.empty((2, max(WORK_A_CELL, 2 * LANES) * max(sizes) ** 2))
    cells: cython.ushort[::1] = np.empty(codes.shape[1], np.uint16)
    sums: pointer[Derivatives] = cast(pointer[Derivatives], address(work[0, 0]))
    rows: pointer[cython.const[Derivatives]] = cast(pointer[Derivatives], address(derivatives[0, 0]))
    one: Py_ssize_t
    other: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for one in range(sizes.shape[0]):
            for other in range(one + 1, sizes.shape[0]):
                width: cython.int = sizes[other]
                for i in range(codes.shape[1]):
                    cells[i] = codes[one, i] * width + codes[other, i]
                _sum_cells(address(cells[0]), rows, codes.shape[1], sizes[one] * width, sums)
                gains[one, other] = best_quadrants(sums, sizes[one], width, l2, address(work[1, 0]))
    return np.asarray(gains)
