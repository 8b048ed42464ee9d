"""One boosting step for one term, from the sums of the derivatives in its cells.

An explainable boosting machine adds a tree of the term's own columns, and averages many bags to smooth the result (Lou,
Caruana and Gehrke 2012, "Intelligible models for classification and regression"). Here each step is itself the mean of
every possible stump, which running totals give in one pass, so one fit is smooth and nothing is random.

A step is shortened by how little its gain stands out from noise. Columns that matter thus learn first, and those that
do not have hardly moved when boosting stops.
"""

import cython
from cython import declare, double, pointer
from cython.cimports.treecli.kernel.additive.updates import Pace, TableShape, UpdateParams
from cython.cimports.treecli.kernel.boosting.structs import Derivatives

TINY = declare(double, 1e-300)
JUMP_MARGIN = declare(double, 8)  # how much more one cut must gain than the smooth step, in units of noise
JUMP_SPEED = declare(double, 4)  # a jump is taken almost at once, or smooth steps would blur what was left of it


def write_updates(
    shape: TableShape,
    sums: pointer[cython.const[Derivatives]],
    positions: cython.p_const_double,
    params: pointer[cython.const[UpdateParams]],
    pace: Pace,
    updates: cython.p_double,
    work: cython.p_double,
) -> cython.void:
    at: cython.int
    first: cython.int = shape.unordered
    count: cython.int = shape.height - first
    if shape.width > 1:
        _average_quadrants(sums, shape.height, shape.width, params, pace, updates, work)
        return
    for at in range(first):
        updates[at] = cell_update(sums[at], pace, params.cell_l2, params.cell_doubt)
    if count:
        _average_stumps(sums + first, count, params, pace, updates + first, work)
        _add_slope(sums + first, positions + first, count, params, pace, updates + first)
        if params.takes_jumps:
            _try_jump(sums + first, count, params, pace, updates + first, work)


def cell_update(sums: Derivatives, pace: Pace, l2: double, doubt: double) -> double:
    step: double = -sums.gradient / (sums.hessian + l2)
    return step * _share(-step * sums.gradient, pace, doubt)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _share(gain: double, pace: Pace, doubt: double) -> double:
    """How much of a Newton step to take. A gain of `doubt` times the noise gets half the rate."""
    return min(pace.rate * gain / (gain + doubt * pace.noise + TINY), 1.0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _vote(share: double) -> double:
    """A cut's weight in a mean of cuts, from its share of the best one's gain."""
    return (share * share) * (share * share)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _average_stumps(
    sums: pointer[cython.const[Derivatives]],
    count: cython.int,
    params: pointer[cython.const[UpdateParams]],
    pace: Pace,
    updates: cython.p_double,
    work: cython.p_double,
) -> cython.void:
    """It leaves in `work` each cut's value below it, then each one's value above it, and then each one's gain."""
    below: cython.p_double = work
    above: cython.p_double = work + count
    gains: cython.p_double = work + 2 * count
    gradient: double = 0
    hessian: double = 0
    l2: double = params.l2
    at: cython.int
    for at in range(count):
        gradient += sums[at].gradient
        hessian += sums[at].hessian
        below[at], above[at] = gradient, hessian
    for at in range(count):
        own: Derivatives = Derivatives(below[at], above[at])
        below[at] = -own.gradient / (own.hessian + l2)
        above[at] = (own.gradient - gradient) / (hessian - own.hessian + l2)
        gains[at] = -below[at] * own.gradient + above[at] * (own.gradient - gradient)
    rise: double = 0
    lowest: double = 0
    gain: double = 0
    votes: double = TINY
    best: double = TINY
    for at in range(count if params.sharpens else 0):
        best = max(best, gains[at])
    for at in range(count):
        vote: double = _vote(gains[at] / best) if params.sharpens else 1
        updates[at] = rise
        rise, lowest = rise + vote * (above[at] - below[at]), lowest + vote * below[at]
        votes, gain = votes + vote, gain + vote * gains[at]
    factor: double = _share(gain / votes, pace, params.doubt) / votes
    for at in range(count):
        updates[at] = (lowest + updates[at]) * factor


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_slope(
    sums: pointer[cython.const[Derivatives]],
    positions: cython.p_const_double,
    count: cython.int,
    params: pointer[cython.const[UpdateParams]],
    pace: Pace,
    updates: cython.p_double,
) -> cython.void:
    """Add a straight line through what the updates leave. Stumps alone would flatten a trend at its ends."""
    weight: double = TINY
    centre: double = 0
    at: cython.int
    for at in range(count):
        weight += sums[at].hessian
        centre += sums[at].hessian * positions[at]
    centre /= weight
    line: Derivatives = Derivatives(0, 0)
    for at in range(count):
        offset: double = positions[at] - centre
        line.gradient += (sums[at].gradient + sums[at].hessian * updates[at]) * offset
        line.hessian += sums[at].hessian * offset * offset
    slope: double = cell_update(line, pace, params.l2, params.doubt)
    for at in range(count):
        updates[at] += slope * (positions[at] - centre)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _try_jump(
    sums: pointer[cython.const[Derivatives]],
    count: cython.int,
    params: pointer[cython.const[UpdateParams]],
    pace: Pace,
    updates: cython.p_double,
    work: cython.p_const_double,
) -> cython.void:
    """Replace the updates by the best stump, if that gains clearly more than they would at their best length."""
    gains: cython.p_const_double = work + 2 * count
    along: Derivatives = Derivatives(0, TINY)
    best: cython.int = 0
    at: cython.int
    for at in range(count):
        along.gradient += sums[at].gradient * updates[at]
        along.hessian += sums[at].hessian * updates[at] * updates[at]
        best = at if gains[at] > gains[best] else best
    if gains[best] > along.gradient * along.gradient / along.hessian + JUMP_MARGIN * pace.noise:
        share: double = _share(gains[best], Pace(JUMP_SPEED * pace.rate, pace.noise), params.doubt)
        for at in range(count):
            updates[at] = share * work[best if at <= best else count + best]


def best_quadrants(
    sums: pointer[cython.const[Derivatives]], height: cython.int, width: cython.int, l2: double, work: cython.p_double
) -> double:
    """The most that one cut on each axis can gain.

    It leaves five figures in `work`, each for the cuts after every cell: their gain; the first quadrant's value; and
    what is added to that past the column, past the row, and past both.
    """
    cells: cython.int = height * width
    gradients: cython.p_double = work + 5 * cells  # running totals, along both axes
    hessians: cython.p_double = work + 6 * cells
    row: cython.int
    at: cython.int
    for row in range(height):
        own: Derivatives = Derivatives(0, 0)
        for at in range(row * width, (row + 1) * width):
            own = Derivatives(own.gradient + sums[at].gradient, own.hessian + sums[at].hessian)
            gradients[at] = own.gradient + (gradients[at - width] if row else 0)
            hessians[at] = own.hessian + (hessians[at - width] if row else 0)
    best: double = 0
    for row in range(height):
        end: cython.int = (row + 1) * width - 1
        down: cython.int = cells - 1 - end  # from a cell to the last of its column
        for at in range(row * width, end + 1):
            right: Derivatives = Derivatives(gradients[end] - gradients[at], hessians[end] - hessians[at])
            under: Derivatives = Derivatives(gradients[at + down] - gradients[at], hessians[at + down] - hessians[at])
            far: double = gradients[cells - 1] - gradients[end] - under.gradient
            first: double = -gradients[at] / (hessians[at] + l2)
            second: double = -right.gradient / (right.hessian + l2)
            third: double = -under.gradient / (under.hessian + l2)
            fourth: double = -far / (hessians[cells - 1] - hessians[end] - under.hessian + l2)
            work[at] = -(gradients[at] * first + right.gradient * second + under.gradient * third + far * fourth)
            work[cells + at], work[2 * cells + at] = first, second - first
            work[3 * cells + at], work[4 * cells + at] = third - first, fourth - third - second + first
            best = max(best, work[at])
    return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _average_quadrants(
    sums: pointer[cython.const[Derivatives]],
    height: cython.int,
    width: cython.int,
    params: pointer[cython.const[UpdateParams]],
    pace: Pace,
    updates: cython.p_double,
    work: cython.p_double,
) -> cython.void:
    """Most cuts of a pair miss its interaction, so they are always weighted by their gains."""
    cells: cython.int = height * width
    unit: double = 1 / (best_quadrants(sums, height, width, params.l2, work) + TINY)
    votes: double = TINY
    gain: double = 0
    first: double = 0
    row: cython.int
    column: cython.int
    at: cython.int
    for at in range(cells):
        updates[at] = 0
    for row in range(height):  # `updates` takes the differences between neighbours, which are then summed
        past_row: double = 0
        for column in range(width):
            at = row * width + column
            vote: double = _vote(work[at] * unit)
            votes, gain, first = votes + vote, gain + vote * work[at], first + vote * work[cells + at]
            past_row += vote * work[3 * cells + at]
            if column + 1 < width:
                updates[column + 1] += vote * work[2 * cells + at]
                if row + 1 < height:
                    updates[at + width + 1] = vote * work[4 * cells + at]
        if row + 1 < height:
            updates[(row + 1) * width] = past_row
    updates[0] = first
    factor: double = _share(gain / votes, pace, params.doubt) / votes
    for row in range(height):
        level: double = 0
        for at in range(row * width, (row + 1) * width):
            level += updates[at] * factor
            updates[at] = level + (updates[at - width] if row else 0)


def drop_blocked(
    sums: pointer[Derivatives],
    effects: cython.p_const_double,
    count: cython.int,
    direction: cython.int,
    work: cython.p_double,
) -> cython.void:
    """Make the gradients point at the best effects that keep the direction, or what they cannot have would pull on."""
    at: cython.int
    for at in range(count):
        work[at] = effects[at] - sums[at].gradient / (sums[at].hessian + 1e-100)
    make_monotone(work, sums, count, direction, work + count)
    for at in range(count):
        sums[at].gradient = (effects[at] - work[at]) * sums[at].hessian


def make_monotone(
    values: cython.p_double,
    sums: pointer[cython.const[Derivatives]],
    count: cython.int,
    direction: cython.int,
    work: cython.p_double,
) -> cython.void:
    """Replace the values by the nearest that never go against the direction, by pooling adjacent violators."""
    weights: cython.p_double = work
    ends: cython.p_int = cython.cast(cython.p_int, work + count)
    top: cython.int = -1
    at: cython.int
    for at in range(count):
        top += 1
        values[top], weights[top], ends[top] = values[at], sums[at].hessian + TINY, at + 1
        while top and direction * (values[top] - values[top - 1]) < 0:
            top -= 1
            weights[top] += weights[top + 1]
            values[top] += (values[top + 1] - values[top]) * (weights[top + 1] / weights[top])
            ends[top] = ends[top + 1]
    for at in range(count - 1, -1, -1):
        if top and at < ends[top - 1]:
            top -= 1
        values[at] = values[top]
