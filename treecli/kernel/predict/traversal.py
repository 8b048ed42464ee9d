"""Sending rows down a tree, and adding up what their leaves say.

`values` is columns by rows: numbers, dates in microseconds, category indices, and NaN for missing.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.treecli.kernel.common.structs import (
    LEAF,
    MANY_CATEGORIES,
    MASK_BITS,
    THRESHOLD,
    Key,
    Node,
    prefetch,
)

RowRange = cython.struct(node=cython.int, start=cython.int, end=cython.int, side=cython.int)  # the rows at one node
Walker = cython.struct(node=cython.int, place=cython.int, cells=cython.p_const_double)  # its value in the first column
Walk = cython.struct(
    root=pointer[cython.const[Node]],
    lists=cython.p_const_int,
    values=cython.p_const_double,
    stride=Py_ssize_t,  # from one column to the next
    has_missing=bint,
    sides=pointer[Key][2],  # a place in `leaves` in the high bits, and a row in the low. Levels take turns
    is_listed=cython.p_uchar,  # for each category; zero between uses
    walkers=pointer[Walker],
    walker_count=Py_ssize_t,
    leaves=cython.p_int,
)
MOST_MARKED = declare(cython.int, 1 << 15)  # categories
MIN_ROWS_TO_PARTITION = declare(cython.int, 12)


def answers_yes(node: pointer[cython.const[Node]], lists: cython.p_const_int, value: double) -> bint:
    return _answers_yes(node, lists, value, True, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _answers_yes(
    node: pointer[cython.const[Node]], lists: cython.p_const_int, value: double, categories: bint, gaps: bint
) -> bint:
    """Every test is made and all but one is false, which is quicker than a branch on the kind of node."""
    yes: bint = (value <= node.threshold) | ((value != value) & node.missing_yes & gaps)
    if not categories:
        return yes
    if node.kind == MANY_CATEGORIES:
        return yes or _is_listed(lists + node.listed, value)
    bit: double = value if value < MASK_BITS else MASK_BITS
    return yes | (cast(cython.ulonglong, node.listed) >> cast(cython.int, bit if bit > 0 else 0) & 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_listed(entry: cython.p_const_int, value: double) -> bint:
    count: cython.int = entry[0]
    entry += 1
    while count > 1:
        entry += (entry[count >> 1] <= value) * (count >> 1)
        count -= count >> 1
    return entry[0] == value


def find_leaves(
    nodes: cython.const[Node][::1],
    lists: cython.const[cython.int][::1],
    values: cython.const[double][:, ::1],
    rows: cython.const[cython.int][::1],
    categories: bint,
    has_missing: bint,
    leaves: cython.int[::1],
) -> None:
    """Write the leaf number of each of `rows`.

    `categories` says whether any node asks about one, and `has_missing` whether any of these rows may have a gap.
    """
    if not rows.shape[0]:
        return
    # More rows at a time share the nodes better, but their values must stay in cache.
    size: Py_ssize_t = min(rows.shape[0], max((1 << 17) // values.shape[0], 4096))
    sides: cython.ulonglong[:, ::1] = np.empty((2, size), np.uint64)
    walkers: cython.uchar[::1] = np.empty(size * sizeof(Walker), np.uint8)
    row_ranges: cython.uchar[::1] = np.empty((size + 1) * sizeof(RowRange), np.uint8)
    is_listed: cython.uchar[::1] = np.zeros(MOST_MARKED + 1 if categories else 1, np.uint8)
    walk = declare(Walk)
    walk.root, walk.lists = address(nodes[0]), address(lists[0]) if lists.shape[0] else cython.NULL
    walk.values, walk.stride, walk.has_missing = address(values[0, 0]), values.shape[1], has_missing
    walk.sides[0], walk.sides[1] = address(sides[0, 0]), address(sides[1, 0])
    walk.is_listed, walk.leaves = address(is_listed[0]), address(leaves[0])
    walk.walkers = cast(pointer[Walker], address(walkers[0]))
    first: Py_ssize_t = 0
    i: Py_ssize_t
    with cython.nogil:
        while first < rows.shape[0]:
            size = min(size, rows.shape[0] - first)
            for i in range(size):
                walk.sides[0][i] = cast(Key, first + i) << 32 | rows[first + i]
            _partition_rows(address(walk), cast(pointer[RowRange], address(row_ranges[0])), size)
            if categories:
                _walk_in_lockstep(address(walk), True, True)
            elif has_missing:
                _walk_in_lockstep(address(walk), False, True)
            else:
                _walk_in_lockstep(address(walk), False, False)
            first += size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _partition_rows(walk: pointer[Walk], waiting: pointer[RowRange], count: cython.int) -> cython.void:
    """Have all the rows at a node answer its question together, until they reach a leaf or too few are left."""
    height: Py_ssize_t = 1
    node: pointer[cython.const[Node]]
    keys: pointer[Key]
    i: Py_ssize_t
    waiting[0], walk.walker_count = RowRange(0, 0, count, 0), 0
    while height:
        height -= 1
        row_range: RowRange = waiting[height]
        node, keys, count = (
            walk.root + row_range.node,
            walk.sides[row_range.side] + row_range.start,
            row_range.end - row_range.start,
        )
        if node.kind == LEAF:
            for i in range(count):
                walk.leaves[keys[i] >> 32] = node.no
        elif count < MIN_ROWS_TO_PARTITION:
            for i in range(count):
                walk.walkers[walk.walker_count + i] = Walker(
                    row_range.node, keys[i] >> 32, walk.values + cast(cython.uint, keys[i])
                )
            walk.walker_count += count
        else:
            prefetch(walk.root + node.no)
            middle: cython.int = row_range.start + _partition(
                walk, node, keys, walk.sides[1 - row_range.side] + row_range.start, count
            )
            waiting[height] = RowRange(node.no, middle, row_range.end, 1 - row_range.side)
            height += middle < row_range.end
            waiting[height] = RowRange(row_range.node + 1, row_range.start, middle, 1 - row_range.side)
            height += middle > row_range.start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _partition(
    walk: pointer[Walk], node: pointer[cython.const[Node]], keys: pointer[Key], parted: pointer[Key], count: Py_ssize_t
) -> Py_ssize_t:
    """Write the Yes rows from the front and the No rows from the back, and return how many are Yes.

    Each row is written to both and counted on one, which is quicker than a branch.
    """
    column: cython.p_const_double = walk.values + node.feature * walk.stride
    back: pointer[Key] = parted + count - 1
    own: Node = node[0]
    yes: Py_ssize_t = 0
    key: Key
    value: double
    i: Py_ssize_t
    if own.kind == THRESHOLD and not (own.missing_yes and walk.has_missing):
        for i in range(count):
            key = parted[yes] = back[yes - i] = keys[i]
            yes += column[cast(cython.uint, key)] <= own.threshold
    elif own.kind == MANY_CATEGORIES and _is_worth_marking(walk.lists + own.listed, count):
        is_listed: cython.p_uchar = walk.is_listed
        _mark(is_listed, walk.lists + own.listed, True)
        is_listed[MOST_MARKED] = own.missing_yes
        for i in range(count):
            key = parted[yes] = back[yes - i] = keys[i]
            value = column[cast(cython.uint, key)]
            value = MOST_MARKED - 1 if value > MOST_MARKED - 1 else value  # which is never marked
            yes += is_listed[cast(cython.int, value if value >= 0 else MOST_MARKED)]
        _mark(is_listed, walk.lists + own.listed, False)
    else:
        for i in range(count):
            key = parted[yes] = back[yes - i] = keys[i]
            yes += _answers_yes(address(own), walk.lists, column[cast(cython.uint, key)], True, True)
    return yes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_worth_marking(entry: cython.p_const_int, rows: Py_ssize_t) -> bint:
    return entry[0] < 16 * rows and entry[entry[0]] < MOST_MARKED - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mark(is_listed: cython.p_uchar, entry: cython.p_const_int, mark: bint) -> cython.void:
    count: cython.int = entry[0]
    i: Py_ssize_t
    for i in range(1, count + 1):
        is_listed[entry[i]] = mark


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _walk_in_lockstep(walk: pointer[Walk], categories: bint, gaps: bint) -> cython.void:
    """Lockstep walk: the other rows each take one step in turn, so that their waits for memory overlap.

    It is called with constant flags, so that each case compiles to a loop of its own.
    """
    walkers: pointer[Walker] = walk.walkers
    root: pointer[cython.const[Node]] = walk.root
    leaves: cython.p_int = walk.leaves
    stride: Py_ssize_t = walk.stride
    count: Py_ssize_t = walk.walker_count
    walker: Walker
    i: Py_ssize_t
    while count:
        still: Py_ssize_t = 0
        for i in range(count):
            walker = walkers[i]
            node: pointer[cython.const[Node]] = root + walker.node
            yes: cython.int = _answers_yes(node, walk.lists, walker.cells[node.feature * stride], categories, gaps)
            walker.node = node.no + ((walker.node + 1 - node.no) & -yes)
            walkers[i] = walker
        for i in range(count):
            walker = walkers[still] = walkers[i]
            leaves[walker.place] = root[walker.node].no
            still += root[walker.node].kind != LEAF
        count = still


def add_values(
    scale: double,
    values: cython.const[double][::1],
    rows: cython.const[cython.int][::1],
    leaves: cython.const[cython.int][::1],
    totals: double[:],
) -> None:
    i: Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            totals[rows[i]] += scale * values[leaves[i]]


def add_vectors(
    scale: double,
    vectors: cython.const[double][:, ::1],
    rows: cython.const[cython.int][::1],
    leaves: cython.const[cython.int][::1],
    totals: double[:, ::1],
) -> None:
    i: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            for k in range(vectors.shape[1]):
                totals[rows[i], k] += scale * vectors[leaves[i], k]


def add_shares(
    scale: double,
    starts: cython.const[cython.int][::1],
    classes: cython.const[cython.int][::1],
    class_weights: cython.const[double][::1],
    weights: cython.const[double][::1],
    rows: cython.const[cython.int][::1],
    leaves: cython.const[cython.int][::1],
    totals: double[:, ::1],
) -> None:
    entry: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            leaf: Py_ssize_t = leaves[i]
            if starts[leaf + 1] - starts[leaf] == 1:  # as in most leaves of a full tree, and with no need to divide
                totals[rows[i], classes[starts[leaf]]] += scale
                continue
            for entry in range(starts[leaf], starts[leaf + 1]):
                totals[rows[i], classes[entry]] += scale * (class_weights[entry] / weights[leaf])
