"""Sending rows down a tree, and adding up what their leaves say.

`values` is columns by rows: numbers, dates in microseconds, category indices, and NaN for missing.
"""

import cython
import numpy as np
from cython.cimports.treecli.kernel.structs import LEAF, MANY_CATEGORIES, MASK_BITS, Node, prefetch

Group = cython.struct(  # the rows on their way down
    size=cython.Py_ssize_t,
    at=cython.int[64],  # each one's node
    cells=cython.p_const_double[64],  # its value in the first column
    places=cython.int[64],  # where its answer goes
    walking=cython.uchar[64],
)
# A node for the plain walk. No skips so many nodes; a leaf answers No and skips -1, and so stays put.
Fork = cython.struct(threshold=cython.double, offset=cython.int, skip=cython.int)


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
    has_missing: cython.bint,
    leaves: cython.int[::1],
) -> None:
    """Write the leaf number of each of `rows`.

    `categories` says whether any node asks about one, and `has_missing` whether any of these rows may have a gap.
    Lockstep walk: a group of rows each take one step in turn, so that their cache misses overlap. A row rests at its
    leaf until the group is next refilled, because moving rows about would make each step wait for the last.
    """
    group = cython.declare(Group)
    listed: cython.p_const_int = cython.address(lists[0]) if lists.shape[0] else cython.NULL
    root: cython.pointer[cython.const[Node]] = cython.address(nodes[0])
    stride: cython.Py_ssize_t = values.shape[1]
    plain: cython.bint = (
        not (categories or has_missing) and nodes.shape[0] <= 8 * rows.shape[0] and stride * values.shape[0] < 2**31
    )
    memory: cython.uchar[::1] = np.empty((nodes.shape[0] if plain else 1) * cython.sizeof(Fork), np.uint8)
    forks = cython.cast(cython.pointer[Fork], cython.address(memory[0]))
    started: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(nodes.shape[0] if plain else 0):
            forks[i] = Fork(root[i].threshold, root[i].feature * stride, root[i].no - i - 1)
            forks[i].skip |= -cython.cast(cython.int, root[i].kind == LEAF)
        group.size = 0
        while group.size or started < rows.shape[0]:
            while group.size < 64 and started < rows.shape[0]:
                group.at[group.size], group.places[group.size] = 0, started
                group.cells[group.size] = cython.address(values[0, rows[started]])
                if values.shape[0] <= 64 and started & 7 == 0:
                    for i in range(values.shape[0]):
                        prefetch(cython.address(values[i, min(rows[started] + 16, values.shape[1] - 1)]))
                group.size, started = group.size + 1, started + 1
            if plain:
                _advance_plainly(cython.address(group), forks)
            elif categories:
                _advance(cython.address(group), root, listed, stride, True)
            else:
                _advance(cython.address(group), root, listed, stride, False)
            _let_arrivals_go(cython.address(group), cython.address(leaves[0]))
        for i in range(rows.shape[0]):
            leaves[i] = nodes[leaves[i]].no


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    group: cython.pointer[Group],
    root: cython.pointer[cython.const[Node]],
    lists: cython.p_const_int,
    stride: cython.Py_ssize_t,
    categories: cython.bint,
) -> cython.void:
    """Called with `categories` constant, so that each case compiles to a loop of its own."""
    node: cython.pointer[cython.const[Node]]
    yes: cython.int
    i: cython.Py_ssize_t
    _step: cython.int
    for _step in range(4):
        for i in range(group.size):
            node = root + group.at[i]
            yes = _answers_yes(node, lists, group.cells[i][node.feature * stride], categories)
            group.at[i] += (((node.no - group.at[i]) & (yes - 1)) + yes) & -cython.cast(cython.int, node.kind != LEAF)
            prefetch(root + group.at[i])
    for i in range(group.size):
        group.walking[i] = root[group.at[i]].kind != LEAF


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _advance_plainly(group: cython.pointer[Group], forks: cython.pointer[Fork]) -> cython.void:
    """Plain walk: many rows with no gaps or categories repay a copy of the tree that halves the work of a step."""
    fork: cython.pointer[Fork]
    i: cython.Py_ssize_t
    _step: cython.int
    for _step in range(6):
        for i in range(group.size):
            fork = forks + group.at[i]
            group.at[i] += 1 + (
                fork.skip & (cython.cast(cython.int, group.cells[i][fork.offset] <= fork.threshold) - 1)
            )
    for i in range(group.size):
        group.walking[i] = forks[group.at[i]].skip >= 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _let_arrivals_go(group: cython.pointer[Group], nodes_reached: cython.p_int) -> cython.void:
    still: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(group.size):
        nodes_reached[group.places[i]] = group.at[i]
        group.at[still], group.cells[still], group.places[still] = group.at[i], group.cells[i], group.places[i]
        still += group.walking[i]
    group.size = still


def add_values(
    scale: cython.double,
    values: cython.const[cython.double][::1],
    rows: cython.const[cython.int][::1],
    leaves: cython.const[cython.int][::1],
    totals: cython.double[:],
) -> None:
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            totals[rows[i]] += scale * values[leaves[i]]


def add_shares(
    scale: cython.double,
    starts: cython.const[cython.int][::1],
    classes: cython.const[cython.int][::1],
    class_weights: cython.const[cython.double][::1],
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
                totals[rows[i], classes[entry]] += scale * (class_weights[entry] / weights[leaves[i]])
