"""One block's losses and derivatives. `scores` are outputs by rows, and `derivatives` rows by gradient and hessian."""

import cython
from cython import NULL, Py_ssize_t, address, cast, declare, double, pointer
from cython.cimports.libc.math import fabs
from cython.cimports.treecli.kernel.blocks.exact import add_exactly
from cython.cimports.treecli.kernel.boosting.losses import Loss, RowBlock
from cython.cimports.treecli.kernel.boosting.structs import Derivatives, FixedPoint, Sums
from cython.cimports.treecli.kernel.common.rng import next_bits, skipped


def differentiate(
    loss: Loss,
    targets: cython.const[double][::1],
    weights: cython.const[double][::1],
    scores: cython.const[double][:, ::1],
    output: cython.int,
    workspace: double[::1],
    derivatives: double[:, ::1],
) -> None:
    """For the softmax, `workspace` has two numbers for each row."""
    count: Py_ssize_t = targets.shape[0]
    work: cython.p_double = address(workspace[0]) if workspace.shape[0] else NULL
    into: pointer[Derivatives] = cast(pointer[Derivatives], address(derivatives[0, 0]))
    rows: RowBlock = RowBlock(
        count, address(targets[0]), address(weights[0]), address(scores[0, 0]), count, scores.shape[0], work, into
    )
    with cython.nogil:
        loss.differentiate(rows, output)


def add_loss(
    loss: Loss,
    targets: cython.const[double][::1],
    weights: cython.const[double][::1],
    scores: cython.const[double][:, ::1],
    total: cython.longlong[::1],
) -> None:
    work = declare(double[2])
    row: RowBlock = RowBlock(1, NULL, NULL, NULL, scores.shape[1], scores.shape[0], address(work[0]), NULL)
    i: Py_ssize_t
    with cython.nogil:
        for i in range(targets.shape[0]):
            row.targets, row.weights, row.scores = address(targets[i]), address(weights[i]), address(scores[0, i])
            add_exactly(address(total[0]), loss.total(row))


def add_magnitudes(derivatives: cython.const[double][:, ::1], totals: cython.longlong[:, ::1]) -> None:
    """Add to three exact sums: of the gradients' sizes, of the hessians, and of the gradients' squares."""
    i: Py_ssize_t
    with cython.nogil:
        for i in range(derivatives.shape[0]):
            add_exactly(address(totals[0, 0]), fabs(derivatives[i, 0]))
            add_exactly(address(totals[1, 0]), derivatives[i, 1])
            add_exactly(address(totals[2, 0]), derivatives[i, 0] * derivatives[i, 0])


def quantise(
    derivatives: cython.const[double][:, ::1],
    weights: cython.const[double][::1],
    numbers: cython.const[cython.int][::1],
    units: FixedPoint,
    subsample: double,
    seed: cython.ulonglong,
    amounts: Sums[::1],
    order: cython.int[::1],
) -> int:
    """Write the derivatives as `amounts`, which may be the same memory. List the rows of any weight, and count them.

    A row's draws follow from its number in the table. One that is not in the subsample gets an amount of 0. Hessians
    are rounded at random, since on a billion rows they have so few bits that to round to the nearest would bias them.
    """
    chance: cython.ulonglong = cast(cython.ulonglong, subsample * 4294967296.0)
    count: Py_ssize_t = 0
    i: Py_ssize_t
    with cython.nogil:
        for i in range(weights.shape[0]):
            state: cython.ulonglong = skipped(seed, numbers[i])
            bits: cython.ulonglong = next_bits(address(state))
            is_drawn: cython.longlong = (weights[i] > 0) & (bits >> 32 < chance)
            nudge: double = cast(cython.int, bits & 65535) / 65536.0
            gradient: cython.longlong = cast(cython.longlong, derivatives[i, 0] * units.gradient_scale)
            hessian: cython.longlong = cast(cython.longlong, derivatives[i, 1] * units.hessian_scale + nudge)
            amounts[i] = Sums(gradient * is_drawn, (hessian << units.row_bits | 1) * is_drawn)
            order[count] = i
            count += weights[i] > 0
    return count
