"""The best cut of one ordered column at one node.

Every route lists candidate cuts as `steps` in rank order, scores them into `gains`, and takes the first best. With
missing values each step has two gains: missing to No, then missing to Yes.
"""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import log2
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.sort import sort_keys
from cython.cimports.treecli.kernel.structs import (
    ENTROPY,
    IS_MISSING,
    MAX_BUCKETS,
    SQUARED_ERROR,
    THRESHOLD,
    Key,
    Pair,
    Search,
    Step,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search_ordered(s: cython.pointer[Search], low: cython.int, high: cython.int) -> cython.bint:
    """Search `s.ranks`, which lie in low..high with low < high. If this beats the best split, record it and say so."""
    has_missing: cython.bint = low == 0
    top: cython.double
    if s.criterion != SQUARED_ERROR:
        top = _score_classes(s, low, high)
    elif s.rows > 40 or high - low < s.rows:
        top = _score_buckets(s, _lowest_present(s) if has_missing else low, high)
    else:
        top = _score_sorted(s, low, high)
    best: cython.Py_ssize_t = take_best(s, top)
    if best < 0:
        return False
    s.cut = s.steps[best >> has_missing].rank
    s.node.kind = THRESHOLD
    s.node.listed = 0
    s.node.missing_seen = has_missing
    s.node.missing_yes = best & has_missing
    if s.cut >= high:
        s.cut, s.node.kind, s.node.missing_yes = 0, IS_MISSING, True
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def take_best(s: cython.pointer[Search], top: cython.double) -> cython.Py_ssize_t:
    """The first index in `s.gains` that ties with `top`, their maximum; -1 if `top` does not clear the bar."""
    merit: cython.double = max(top - s.handicap, 0.0)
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
def x_log_x(x: cython.double) -> cython.double:
    return x * log2(x) if x > 0 else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _lowest_present(s: cython.pointer[Search]) -> cython.int:
    lowest: cython.int = INT_MAX
    i: cython.Py_ssize_t
    for i in range(s.rows):
        lowest = min(lowest, (s.ranks[i] - 1) & INT_MAX)
    return lowest + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sorted_rows(s: cython.pointer[Search], low: cython.int, high: cython.int) -> cython.pointer[Key]:
    """The node's keys in order, and after them one of rank 0, which ends the last run."""
    i: cython.Py_ssize_t
    for i in range(s.rows):
        s.keys[i] = cython.cast(Key, s.ranks[i]) << 32 | i
    keys: cython.pointer[Key] = sort_keys(s.keys, s.spare_keys, s.rows, low, high)
    keys[s.rows] = 0
    return keys


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_steps(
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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gain(s: cython.pointer[Search], weight: cython.double, pull: cython.double, rows: cython.int) -> cython.double:
    """The squared error removed by parting these rows from the rest; -1 if a side is too small."""
    gain: cython.double = pull * pull * s.weight / (weight * max(s.weight - weight, 1e-16 * s.weight))
    return gain if min(rows, s.rows - rows) >= s.min_leaf else -1.0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _score_steps(
    s: cython.pointer[Search], steps: cython.pointer[Step], count: cython.Py_ssize_t, missing: Step
) -> cython.double:
    top: cython.double = -1
    gain: cython.double
    i: cython.Py_ssize_t
    if missing.rows == 0:
        for i in range(count):
            gain = _gain(s, steps[i].weight, steps[i].pull, steps[i].rows)
            s.gains[i] = gain
            top = max(top, gain)
        return top
    for i in range(count):
        s.gains[2 * i] = _gain(s, steps[i].weight, steps[i].pull, steps[i].rows)
        s.gains[2 * i + 1] = _gain(
            s, steps[i].weight + missing.weight, steps[i].pull + missing.pull, steps[i].rows + missing.rows
        )
        top = max(top, s.gains[2 * i], s.gains[2 * i + 1])
    return top


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_sorted(s: cython.pointer[Search], low: cython.int, high: cython.int) -> cython.double:
    """The plain route, for small nodes: sort the rows and score every gap."""
    keys: cython.pointer[Key] = _sorted_rows(s, low, high)
    nothing: Step = Step(0, 0, 0, 0)
    missing: Step = nothing
    while keys[missing.rows] >> 32 == 0:
        missing.weight += s.pairs[keys[missing.rows]].weight
        missing.pull += s.pairs[keys[missing.rows]].pull
        missing.rows += 1
    return _score_steps(s, s.steps, _add_steps(s, keys + missing.rows, s.rows - missing.rows, nothing, 0), missing)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_buckets(s: cython.pointer[Search], low: cython.int, high: cython.int) -> cython.double:
    """Total the rows in buckets of neighbouring ranks, so that most of them are never sorted.

    Count table: with few distinct ranks each has its own bucket, and the buckets are the candidates.
    Bounded buckets: otherwise only the buckets that could hold the best cut are opened.
    """
    shift: cython.int = 0
    if high - low >= min(s.rows, MAX_BUCKETS):
        while (high - low) >> shift >= min(8 + s.rows // 6, 128 + s.rows // 64, MAX_BUCKETS):
            shift += 1
    base: cython.int = low - (1 << shift)  # which leaves bucket 0 to the missing values
    count: cython.Py_ssize_t = (high - base) >> shift
    buckets: cython.pointer[Step] = s.buckets if shift else s.steps
    ranks: cython.p_int = s.ranks
    pairs: cython.pointer[Pair] = s.pairs
    bucket: cython.pointer[Step]
    pair: Pair
    i: cython.Py_ssize_t
    memset(buckets, 0, (count + 1) * cython.sizeof(Step))
    for i in range(s.rows):
        pair = pairs[i]
        bucket = buckets + (max(ranks[i] - base, 0) >> shift)
        bucket.weight += pair.weight
        bucket.pull += pair.pull
        bucket.rows += 1
    missing: Step = buckets[0]
    left: Step = Step(0, 0, 0, 0)
    for i in range(count):
        left.weight += buckets[i + 1].weight
        left.pull += buckets[i + 1].pull
        left.rows += buckets[i + 1].rows
        left.rank = low + i
        buckets[i] = left
    top: cython.double = _score_steps(s, buckets, count, missing)
    if shift == 0:
        return top
    if not _mark_promising(s, count, missing, max(top - 1e-12 * top - s.noise, s.bar)):
        return -1
    return _score_steps(s, s.steps, _open_promising(s, base, shift), missing)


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
def _mark_promising(
    s: cython.pointer[Search], count: cython.Py_ssize_t, missing: Step, floor: cython.double
) -> cython.bint:
    """Flag the buckets inside which a cut might gain `floor`, and say whether there are any."""
    rate: cython.double = (floor - s.noise) / s.weight
    # Both ends of the column have an excess of zero, give or take rounding.
    margin: cython.double = 1e-13 * floor * s.weight if rate > 0 else -1.0
    nothing: Step = Step(0, 0, 0, 0)
    start: Step = nothing
    excess: cython.double
    found: cython.bint = False
    i: cython.Py_ssize_t
    s.promising[0] = False
    for i in range(count):
        excess = _most_excess(s, start, s.buckets[i], nothing, rate)
        if missing.rows:
            excess = max(excess, _most_excess(s, start, s.buckets[i], missing, rate))
        s.promising[i + 1] = excess > margin
        found |= excess > margin
        start = s.buckets[i]
    return found


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _open_promising(s: cython.pointer[Search], base: cython.int, shift: cython.int) -> cython.Py_ssize_t:
    """Sort the rows of the flagged buckets into `s.steps`, and return how many steps that makes."""
    keys: cython.pointer[Key] = s.keys
    ranks: cython.p_int = s.ranks
    promising: cython.p_uchar = s.promising
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(s.rows):
        keys[count] = i
        count += promising[max(ranks[i] - base, 0) >> shift]
    if count == 0:
        return 0
    low: cython.int = INT_MAX
    high: cython.int = 0
    for i in range(count):
        low, high = min(low, ranks[keys[i]]), max(high, ranks[keys[i]])
        keys[i] |= cython.cast(Key, ranks[keys[i]]) << 32
    keys = sort_keys(keys, s.spare_keys, count, low, high)
    keys[count] = 0
    steps: cython.Py_ssize_t = 0
    bucket: cython.int
    start: Step
    i = 0
    while i < count:
        bucket = ((cython.cast(cython.int, keys[i] >> 32) - base) >> shift) - 1
        start = s.buckets[bucket - 1] if bucket else Step(0, 0, 0, 0)
        steps = _add_steps(s, keys + i, s.buckets[bucket].rows - start.rows, start, steps)
        i += s.buckets[bucket].rows - start.rows
    return steps


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_classes(s: cython.pointer[Search], low: cython.int, high: cython.int) -> cython.double:
    """Entropy, or three classes and up: sort the rows, then score each side by its own sweep."""
    keys: cython.pointer[Key] = _sorted_rows(s, low, high)
    missing: cython.Py_ssize_t = 0
    while keys[missing] >> 32 == 0:
        missing += 1
    ways: cython.Py_ssize_t = 2 if missing else 1
    present: cython.Py_ssize_t = s.rows - missing
    way: cython.Py_ssize_t
    i: cython.Py_ssize_t
    top: cython.double = -1
    gain: cython.double
    rows: cython.Py_ssize_t
    for way in range(ways):
        _sweep(s, keys, missing, way == 1, True)
        _sweep(s, keys, missing, way == 0, False)
        for i in range(present):
            rows = i + 1 + way * missing
            gain = max(s.steps[i].weight + s.steps[i].pull - s.purity, 0.0)
            if (min(rows, s.rows - rows) < s.min_leaf) | (keys[missing + i] >> 32 == keys[missing + i + 1] >> 32):
                gain = -1
            s.steps[i].rank = keys[missing + i] >> 32
            s.gains[ways * i + way] = gain
            top = max(top, gain)
    return top


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sweep(
    s: cython.pointer[Search],
    keys: cython.pointer[Key],
    missing: cython.Py_ssize_t,
    with_missing: cython.bint,
    yes_side: cython.bint,
) -> cython.void:
    """Store one side's purity for the cut after each present row: Yes in the step's weight, No in its pull.

    A row changes one class's term, so the cost does not depend on the number of classes. Each side is summed from
    its own end, because subtracting from the node's totals would drown a small side in rounding.
    """
    weight: cython.double = 0
    terms: cython.double = 0
    purity: cython.double = 0
    i: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for i in range(s.class_count):
        s.class_weights[s.classes[i]] = 0
        s.class_terms[s.classes[i]] = 0
    for i in range(missing if with_missing else 0):
        weight += s.pairs[keys[i]].weight
        terms += _add_to_class(s, keys[i])
        purity = terms - x_log_x(weight) if s.criterion == ENTROPY else terms / weight
    for i in range(s.rows - missing):
        at = i if yes_side else s.rows - missing - 1 - i
        if not yes_side:
            s.steps[at].pull = purity
        weight += s.pairs[cython.cast(cython.uint, keys[missing + at])].weight
        terms += _add_to_class(s, cython.cast(cython.uint, keys[missing + at]))
        purity = terms - x_log_x(weight) if s.criterion == ENTROPY else terms / weight
        if yes_side:
            s.steps[at].weight = purity


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_to_class(s: cython.pointer[Search], position: Key) -> cython.double:
    """Add a row to its class's weight w, and return the rise in w * w, or in w * log2(w) for entropy."""
    label: cython.int = s.labels[position]
    before: cython.double = s.class_weights[label]
    after: cython.double = before + s.pairs[position].weight
    s.class_weights[label] = after
    if s.criterion != ENTROPY:
        return s.pairs[position].weight * (before + after)
    before = s.class_terms[label]
    s.class_terms[label] = x_log_x(after)
    return s.class_terms[label] - before
