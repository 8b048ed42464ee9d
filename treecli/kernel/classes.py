"""Gains under entropy, or under Gini with three classes and up."""

import cython
from cython.cimports.libc.math import INFINITY, log2
from cython.cimports.treecli.kernel.structs import ENTROPY, Key, Search


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def x_log_x(x: cython.double) -> cython.double:
    return x * log2(x) if x > 0 else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def score_classes(s: cython.pointer[Search], keys: cython.pointer[Key]) -> cython.double:
    """Score every gap between the node's sorted rows, each side by its own sweep, and return the best gain."""
    missing: cython.Py_ssize_t = 0
    while keys[missing] >> 32 == 0:
        missing += 1
    s.missing_rows = missing
    ways: cython.Py_ssize_t = 2 if missing else 1
    present: cython.Py_ssize_t = s.rows - missing
    way: cython.Py_ssize_t
    i: cython.Py_ssize_t
    top: cython.double = -1
    gain: cython.double
    rows: cython.Py_ssize_t
    allowed: cython.int
    for way in range(ways):
        _sweep(s, keys, missing, way == 1, True)
        _sweep(s, keys, missing, way == 0, False)
        for i in range(present):
            rows = i + 1 + way * missing
            gain = s.steps[i].weight + s.steps[i].pull - s.purity
            allowed = (min(rows, s.rows - rows) >= s.min_leaf) & (gain > -INFINITY)
            allowed &= keys[missing + i] >> 32 != keys[missing + i + 1] >> 32
            gain = max(gain, 0.0) * allowed + (allowed - 1)
            s.steps[i].rank, s.steps[i].rows = keys[missing + i] >> 32, i + 1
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
        purity = side_purity(s, terms, weight)
    for i in range(s.rows - missing):
        at = i if yes_side else s.rows - missing - 1 - i
        if not yes_side:
            s.steps[at].pull = purity
        weight += s.pairs[cython.cast(cython.uint, keys[missing + at])].weight
        terms += _add_to_class(s, cython.cast(cython.uint, keys[missing + at]))
        purity = side_purity(s, terms, weight)
        if yes_side:
            s.steps[at].weight = purity


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def side_purity(s: cython.pointer[Search], terms: cython.double, weight: cython.double) -> cython.double:
    """From the sum over a side's classes of w * w, or of w * log2(w). Minus infinity if the side is too light."""
    if weight < s.min_weight:
        return -INFINITY
    return terms - x_log_x(weight) if s.criterion == ENTROPY else terms / weight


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
