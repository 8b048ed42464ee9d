"""Candidate cuts and their gains.

Every search lists its candidates as `steps` in rank order, scores them into `gains`, and takes the first best. With
missing values each step has two gains: missing to No, then missing to Yes.
"""

import cython
from cython.cimports.treecli.kernel.structs import Key, Pair, Search, Step

GAIN_CAP_IF_TIED = cython.declare(cython.double[2], [1e308, -1.0])  # a lookup, because a branch on ties mispredicts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def take_best(s: cython.pointer[Search], top: cython.double) -> cython.Py_ssize_t:
    """The first index in `s.gains` that ties with `top`, their maximum; -1 if `top` does not clear the bar."""
    merit: cython.double = max(top - s.handicap, 0.0)
    s.only_luck = s.handicap > 0 and merit == 0
    if top < 0 or merit <= s.bar:
        return -1
    slack: cython.double = 1e-12 * top + s.noise
    s.gain = top
    s.bar = merit + slack
    best: cython.Py_ssize_t = 0
    while s.gains[best] < max(top - slack, 0.0):
        best += 1
    return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def score_sorted(s: cython.pointer[Search], keys: cython.pointer[Key]) -> cython.double:
    """Score every gap between the node's sorted rows by squared error, and return the best gain."""
    if keys[0] >> 32 and s.min_leaf == 1 and s.min_weight == 0:
        return _score_unhindered(s, keys)
    nothing: Step = Step(0, 0, 0, 0)
    missing: Step = nothing
    while keys[missing.rows] >> 32 == 0:
        missing.weight += s.pairs[keys[missing.rows]].weight
        missing.pull += s.pairs[keys[missing.rows]].pull
        missing.rows += 1
    return score_steps(s, s.steps, add_steps(s, keys + missing.rows, s.rows - missing.rows, nothing, 0), missing)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def add_steps(
    s: cython.pointer[Search], keys: cython.pointer[Key], count: cython.Py_ssize_t, left: Step, at: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """From `s.steps[at]` on, write the running totals after each run of equal ranks. Returns the new end."""
    i: cython.Py_ssize_t
    pair: Pair
    for i in range(count):
        pair = s.pairs[cython.cast(cython.uint, keys[i])]
        left.weight += pair.weight
        left.pull += pair.pull
        left.rows += 1
        left.rank = keys[i] >> 32
        s.steps[at] = left
        at += keys[i] >> 32 != keys[i + 1] >> 32
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def gain_of(s: cython.pointer[Search], weight: cython.double, pull: cython.double, rows: cython.int) -> cython.double:
    """The squared error removed by parting these rows from the rest; -1 if a side is too small."""
    rest: cython.double = max(s.weight - weight, 1e-16 * s.weight)
    gain: cython.double = pull * pull * s.weight / (weight * rest)
    return gain if (min(rows, s.rows - rows) >= s.min_leaf) & (min(weight, rest) >= s.min_weight) else -1.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def score_steps(
    s: cython.pointer[Search], steps: cython.pointer[Step], count: cython.Py_ssize_t, missing: Step
) -> cython.double:
    top: cython.double = -1
    gain: cython.double
    i: cython.Py_ssize_t
    s.missing_rows = missing.rows
    if missing.rows == 0:
        for i in range(count):
            gain = gain_of(s, steps[i].weight, steps[i].pull, steps[i].rows)
            s.gains[i] = gain
            top = max(top, gain)
        return top
    for i in range(count):
        s.gains[2 * i] = gain_of(s, steps[i].weight, steps[i].pull, steps[i].rows)
        s.gains[2 * i + 1] = gain_of(
            s, steps[i].weight + missing.weight, steps[i].pull + missing.pull, steps[i].rows + missing.rows
        )
        top = max(top, s.gains[2 * i], s.gains[2 * i + 1])
    return top


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _score_unhindered(s: cython.pointer[Search], keys: cython.pointer[Key]) -> cython.double:
    """One-pass scan: with no missing value and no limit on a side, as in most nodes of a forest, one loop does it."""
    whole: cython.double = s.weight
    weight: cython.double = 0
    pull: cython.double = 0
    top: cython.double = -1
    gain: cython.double
    pair: Pair
    gains: cython.p_double = s.gains
    steps: cython.pointer[Step] = s.steps
    i: cython.Py_ssize_t
    s.missing_rows = 0
    for i in range(s.rows - 1):
        pair = s.pairs[cython.cast(cython.uint, keys[i])]
        weight, pull = weight + pair.weight, pull + pair.pull
        gain = pull * pull * whole / (weight * max(whole - weight, 1e-16 * whole))
        gains[i] = gain = min(gain, GAIN_CAP_IF_TIED[(keys[i] ^ keys[i + 1]) >> 32 == 0])
        steps[i].rank, steps[i].rows = keys[i] >> 32, i + 1
        top = max(top, gain)
    return top
