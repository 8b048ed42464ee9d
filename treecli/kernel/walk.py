"""Sending rows down a tree, and adding up what their leaves say.

`values` is columns by rows: numbers, dates in microseconds, category indices, and NaN for missing.
"""

import cython
from cython.cimports.treecli.kernel.structs import LEAF, MANY_CATEGORIES, MASK_BITS, Node, prefetch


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
    """Write the leaf number of each of `rows`. `categories` says whether any node asks about one.

    Lockstep walk: a group of rows each take one step in turn, so that their cache misses overlap. A row rests at its
    leaf until the group is next refilled, because moving rows about would make each step wait for the last.
    """
    at = cython.declare(cython.int[64])
    cells = cython.declare(cython.p_const_double[64])
    places = cython.declare(cython.Py_ssize_t[64])
    walking = cython.declare(cython.uchar[64])
    listed: cython.p_const_int = cython.address(lists[0]) if lists.shape[0] else cython.NULL
    started: cython.Py_ssize_t = 0
    active: cython.Py_ssize_t = 0
    still: cython.Py_ssize_t
    i: cython.Py_ssize_t
    _step: cython.int
    root: cython.pointer[cython.const[Node]] = cython.address(nodes[0])
    stride: cython.Py_ssize_t = values.strides[0] // cython.sizeof(cython.double)
    with cython.nogil:
        while active or started < rows.shape[0]:
            while active < 64 and started < rows.shape[0]:
                at[active], cells[active], places[active] = 0, cython.address(values[0, rows[started]]), started
                if values.shape[0] <= 64 and started & 7 == 0:
                    for i in range(values.shape[0]):
                        prefetch(cython.address(values[i, min(rows[started] + 16, values.shape[1] - 1)]))
                active, started = active + 1, started + 1
            for _step in range(4):
                if categories:
                    _step_all(root, listed, stride, at, cells, active, True)
                else:
                    _step_all(root, listed, stride, at, cells, active, False)
            for i in range(active):
                leaves[places[i]], walking[i] = nodes[at[i]].no, nodes[at[i]].kind != LEAF
            still = 0
            for i in range(active):
                at[still], cells[still], places[still] = at[i], cells[i], places[i]
                still += walking[i]
            active = still


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step_all(
    root: cython.pointer[cython.const[Node]],
    lists: cython.p_const_int,
    stride: cython.Py_ssize_t,
    at: cython.p_int,
    cells: cython.pointer[cython.p_const_double],
    count: cython.Py_ssize_t,
    categories: cython.bint,
) -> cython.void:
    """Called with `categories` constant, so that each case compiles to a loop of its own."""
    node: cython.pointer[cython.const[Node]]
    leap: cython.int
    yes: cython.int
    i: cython.Py_ssize_t
    for i in range(count):
        node = root + at[i]
        yes = _answers_yes(node, lists, cells[i][node.feature * stride], categories)
        leap = ((node.no - at[i]) & (yes - 1)) + yes
        at[i] += leap & -cython.cast(cython.int, node.kind != LEAF)
        prefetch(root + at[i])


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
