"""Sending rows down a tree, and adding up what their leaves say.

`values` is columns by rows: numbers, dates in microseconds, category indices, and NaN for missing.
"""

import cython
from cython.cimports.treecli.kernel.structs import LEAF, MANY_CATEGORIES, MASK_BITS, Node


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def answers_yes(
    node: cython.pointer[cython.const[Node]], lists: cython.p_const_int, value: cython.double
) -> cython.bint:
    return _answers_yes(node, lists, value, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _answers_yes(
    node: cython.pointer[cython.const[Node]], lists: cython.p_const_int, value: cython.double, categories: cython.bint
) -> cython.bint:
    """Every test is made and all but one is false, which is quicker than a branch on the kind of node."""
    yes: cython.bint = (value <= node.threshold) | ((value != value) & node.missing_yes)
    if not categories:
        return yes
    if node.kind == MANY_CATEGORIES:
        return yes or _is_listed(lists + node.listed, value)
    bit: cython.double = value if value < MASK_BITS else MASK_BITS
    return yes | (cython.cast(cython.ulonglong, node.listed) >> cython.cast(cython.int, bit if bit > 0 else 0) & 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_listed(entry: cython.p_const_int, value: cython.double) -> cython.bint:
    count: cython.int = entry[0]
    entry += 1
    while count > 1:
        entry += (entry[count >> 1] <= value) * (count >> 1)
        count -= count >> 1
    return entry[0] == value


def find_leaves(
    nodes: cython.const[Node][::1],
    lists: cython.const[cython.int][::1],
    values: cython.const[cython.double][:, ::1],
    rows: cython.const[cython.int][::1],
    categories: cython.bint,
    leaves: cython.int[::1],
) -> None:
    """Write the leaf number of each of `rows`. `categories` says whether any node asks about one."""
    first: cython.Py_ssize_t
    count: cython.Py_ssize_t
    listed: cython.p_const_int = cython.address(lists[0]) if lists.shape[0] else cython.NULL
    if nodes[0].kind == LEAF:
        leaves[:] = 0
        return
    with cython.nogil:
        for first in range(0, rows.shape[0], 256):
            count = min(256, rows.shape[0] - first)
            _walk_together(
                cython.address(nodes[0]),
                listed,
                cython.address(values[0, 0]),
                values.shape[1],
                cython.address(rows[first]),
                count,
                categories,
                cython.address(leaves[first]),
            )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _walk_together(
    nodes: cython.pointer[cython.const[Node]],
    lists: cython.p_const_int,
    values: cython.p_const_double,
    stride: cython.Py_ssize_t,
    rows: cython.p_const_int,
    count: cython.Py_ssize_t,
    categories: cython.bint,
    places: cython.p_int,
) -> cython.void:
    """Lockstep walk: up to 256 rows each take one step in turn, so that their cache misses overlap."""
    walking = cython.declare(cython.int[256])
    node: cython.pointer[cython.const[Node]]
    active: cython.Py_ssize_t = count
    still: cython.Py_ssize_t
    i: cython.Py_ssize_t
    lane: cython.int
    at: cython.int
    for i in range(count):
        walking[i], places[i] = i, 0
    while active:
        for i in range(active):
            lane = walking[i]
            at = places[lane]
            node = nodes + at
            places[lane] = node.no + (
                (at + 1 - node.no) & -_answers_yes(node, lists, values[node.feature * stride + rows[lane]], categories)
            )
        still = 0
        for i in range(active):
            lane = walking[still] = walking[i]
            still += nodes[places[lane]].kind != LEAF
        active = still
    for i in range(count):
        places[i] = nodes[places[i]].no


def add_means(
    means: cython.const[cython.double][::1],
    rows: cython.const[cython.int][::1],
    leaves: cython.const[cython.int][::1],
    totals: cython.double[:, ::1],
) -> None:
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            totals[rows[i], 0] += means[leaves[i]]


def add_shares(
    starts: cython.const[cython.int][::1],
    classes: cython.const[cython.int][::1],
    amounts: cython.const[cython.double][::1],
    weights: cython.const[cython.double][::1],
    rows: cython.const[cython.int][::1],
    leaves: cython.const[cython.int][::1],
    totals: cython.double[:, ::1],
) -> None:
    i: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            for entry in range(starts[leaves[i]], starts[leaves[i] + 1]):
                totals[rows[i], classes[entry]] += amounts[entry] / weights[leaves[i]]
