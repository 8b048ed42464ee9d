"""Squared-error gains from totals over buckets of neighbouring values, so that most rows are never sorted.

Count table: where each value has a bucket of its own, the buckets are the candidate cuts.
Bounded buckets: otherwise a bound shows which buckets could hold the best cut, and only their rows are sorted.
"""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.sort import sort_keys
from cython.cimports.treecli.kernel.steps import add_steps, gain_of, score_steps
from cython.cimports.treecli.kernel.structs import Key, Pair, Search, Step


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def score_buckets(s: cython.pointer[Search], low: cython.int, high: cython.int, offset: cython.int) -> cython.double:
    """The best gain, or -1 if it cannot clear the bar. `s.bins` rise with rank, from low to high; 0 is missing.

    If `offset` is not negative, each bin holds just one rank: the bin plus `offset`.
    """
    buckets = cython.declare(Step[256])
    bins: cython.p_uchar = s.bins
    pairs: cython.pointer[Pair] = s.pairs
    rows: cython.Py_ssize_t = s.rows
    shift: cython.int = 0
    i: cython.Py_ssize_t
    if offset < 0 or high - low >= 3 * rows:
        while (high - low) >> shift >= 10 + rows // 6:
            shift += 1
    if shift:
        low, high = ((low - 1) >> shift) + 1, ((high - 1) >> shift) + 1
        _coarsen(bins, rows, shift)
    buckets[0] = Step(0, 0, 0, 0)
    memset(cython.address(buckets[low]), 0, (high - low + 1) * cython.sizeof(Step))
    if rows >= 4 * (high - low + 8):
        _total_in_halves(buckets, bins, pairs, rows, low, high)
    else:
        for i in range(rows):
            _add(cython.address(buckets[bins[i]]), pairs[i].weight, pairs[i].pull, 1)
    missing: Step = buckets[0]
    if shift or offset < 0:
        return _score_promising(s, buckets, low, high, missing)
    left: Step = Step(0, 0, 0, 0)
    count: cython.Py_ssize_t = 0
    for i in range(low, high + 1):
        left = Step(
            left.weight + buckets[i].weight, left.pull + buckets[i].pull, left.rows + buckets[i].rows, i + offset
        )
        s.steps[count] = left
        count += buckets[i].rows > 0
    return score_steps(s, s.steps, count, missing)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(bucket: cython.pointer[Step], weight: cython.double, pull: cython.double, rows: cython.int) -> cython.void:
    bucket.weight += weight
    bucket.pull += pull
    bucket.rows += rows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _total_in_halves(
    buckets: cython.pointer[Step],
    bins: cython.p_uchar,
    pairs: cython.pointer[Pair],
    rows: cython.Py_ssize_t,
    low: cython.int,
    high: cython.int,
) -> cython.void:
    """With many rows to a bucket, a sum would often wait for the one before, so odd rows get their own buckets."""
    odd = cython.declare(Step[256])
    i: cython.Py_ssize_t
    odd[0] = Step(0, 0, 0, 0)
    memset(cython.address(odd[low]), 0, (high - low + 1) * cython.sizeof(Step))
    for i in range(0, rows - 1, 2):
        _add(cython.address(buckets[bins[i]]), pairs[i].weight, pairs[i].pull, 1)
        _add(cython.address(odd[bins[i + 1]]), pairs[i + 1].weight, pairs[i + 1].pull, 1)
    if rows & 1:
        _add(cython.address(buckets[bins[rows - 1]]), pairs[rows - 1].weight, pairs[rows - 1].pull, 1)
    _add(buckets, odd[0].weight, odd[0].pull, odd[0].rows)
    for i in range(low, high + 1):
        _add(buckets + i, odd[i].weight, odd[i].pull, odd[i].rows)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _coarsen(bins: cython.p_uchar, rows: cython.Py_ssize_t, shift: cython.int) -> cython.void:
    i: cython.Py_ssize_t
    for i in range((rows + 15) & ~15):  # whole vectors; the scratch is padded
        bins[i] = cython.cast(cython.ushort, bins[i] + (1 << shift) - 1) >> (shift & 7)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_promising(
    s: cython.pointer[Search], buckets: cython.pointer[Step], low: cython.int, high: cython.int, missing: Step
) -> cython.double:
    suspects = cython.declare(cython.int[256])
    promising = cython.declare(cython.uchar[256])
    count: cython.Py_ssize_t = _accumulate(s, buckets, low, high, missing.rows > 0, suspects)
    nothing: Step = Step(0, 0, 0, 0)
    end: Step
    top: cython.double = -1
    i: cython.Py_ssize_t
    for i in range(count):  # a cut between buckets is a real cut, so the best gains at least as much
        end = buckets[suspects[i]]
        top = max(top, gain_of(s, end.weight, end.pull, end.rows))
        if missing.rows:
            top = max(top, gain_of(s, end.weight + missing.weight, end.pull + missing.pull, end.rows + missing.rows))
    floor: cython.double = max(top - 1e-12 * top - s.noise, s.bar)
    rate: cython.double = (floor - s.noise) / s.weight
    # Both ends of the column have an excess of zero, give or take rounding.
    margin: cython.double = 1e-13 * floor * s.weight if rate > 0 else -INFINITY
    excess: cython.double
    found: cython.bint = False
    memset(promising, 0, 256)
    for i in range(count):
        excess = _most_excess(s, buckets[suspects[i] - 1], buckets[suspects[i]], nothing, rate)
        if missing.rows:
            excess = max(excess, _most_excess(s, buckets[suspects[i] - 1], buckets[suspects[i]], missing, rate))
        promising[suspects[i]] = excess > margin
        found |= excess > margin
    return score_steps(s, s.steps, _open(s, buckets, promising), missing) if found else -1.0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _accumulate(
    s: cython.pointer[Search],
    buckets: cython.pointer[Step],
    low: cython.int,
    high: cython.int,
    suspect_all: cython.bint,
    suspects: cython.p_int,
) -> cython.Py_ssize_t:
    """Turn the buckets into running totals, and list those that a quick, loose bound cannot put below the bar."""
    rate: cython.double = 0.0 if suspect_all else max(s.bar - s.noise, 0.0) / s.weight
    weight: cython.double = s.weight
    mean: cython.double = s.mean
    left: Step = Step(0, 0, 0, 0)
    own: Step
    allowance: cython.double = 0
    previous: cython.double
    reach: cython.double
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    buckets[low - 1] = left
    for i in range(low, high + 1):
        own = buckets[i]
        # The farthest from zero that the pull gets inside the bucket, with all its ones first or all its zeros.
        reach = fabs(left.pull + 0.5 * own.pull) + own.weight * (mean * (1 - mean)) + own.pull * (0.5 - mean)
        left = Step(left.weight + own.weight, left.pull + own.pull, left.rows + own.rows, 0)
        buckets[i] = left
        previous, allowance = allowance, rate * left.weight * (weight - left.weight)
        suspects[count] = i
        count += (reach * reach >= min(previous, allowance)) & (own.rows > 0)
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _excess(
    s: cython.pointer[Search], weight: cython.double, pull: cython.double, rate: cython.double
) -> cython.double:
    """Positive if these totals gain more than rate * s.weight; cross-multiplied to spare a division."""
    return pull * pull - rate * weight * (s.weight - weight)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _most_excess(s: cython.pointer[Search], start: Step, end: Step, extra: Step, rate: cython.double) -> cython.double:
    """Bound `_excess` for every cut between two running totals, with `extra` added to the Yes side.

    With targets in 0..1 the rows between amount to some weight of ones and some of zeros. However they are ordered,
    the totals stay inside the parallelogram "ones first" and "zeros first", and gain is convex: it peaks at a corner.
    """
    weight: cython.double = start.weight + extra.weight
    pull: cython.double = start.pull + extra.pull
    ones: cython.double = end.pull - start.pull + s.mean * (end.weight - start.weight)
    zeros: cython.double = end.weight - start.weight - ones
    return max(
        max(_excess(s, weight, pull, rate), _excess(s, end.weight + extra.weight, end.pull + extra.pull, rate)),
        max(
            _excess(s, weight + ones, pull + ones * (1 - s.mean), rate),
            _excess(s, weight + zeros, pull - zeros * s.mean, rate),
        ),
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _open(s: cython.pointer[Search], buckets: cython.pointer[Step], promising: cython.p_uchar) -> cython.Py_ssize_t:
    """Sort the rows of the promising buckets into `s.steps`, and return how many steps that makes."""
    keys: cython.pointer[Key] = s.keys
    bins: cython.p_uchar = s.bins
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(s.rows):
        keys[count] = i
        count += promising[bins[i]]
    low: cython.int = INT_MAX
    high: cython.int = 0
    rank: cython.int
    for i in range(count):
        rank = s.column.ranks[s.column.rows[keys[i]]]
        low, high = min(low, rank), max(high, rank)
        keys[i] |= cython.cast(Key, rank) << 32
    keys = sort_keys(keys, s.spare_keys, count, low, high)
    keys[count] = 0
    steps: cython.Py_ssize_t = 0
    bucket: cython.int
    i = 0
    while i < count:
        bucket = bins[cython.cast(cython.uint, keys[i])]
        steps = add_steps(s, keys + i, buckets[bucket].rows - buckets[bucket - 1].rows, buckets[bucket - 1], steps)
        i += buckets[bucket].rows - buckets[bucket - 1].rows
    return steps
