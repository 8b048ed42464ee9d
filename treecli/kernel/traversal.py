"""Sending rows down a tree, and adding up what their leaves say.

`values` is columns by rows: numbers, dates in microseconds, category indices, and NaN for missing.
"""

import cython
import numpy as np
from cython.cimports.treecli.kernel.structs import LEAF, MANY_CATEGORIES, MASK_BITS, THRESHOLD, Key, Node, prefetch

Crowd = cython.struct(node=cython.int, start=cython.int, end=cython.int, side=cython.int)  # the rows at one node
Walker = cython.struct(node=cython.int, place=cython.int, cells=cython.p_const_double)  # its value in the first column
Walk = cython.struct(
    root=cython.pointer[cython.const[Node]],
    lists=cython.p_const_int,
    values=cython.p_const_double,
    stride=cython.Py_ssize_t,  # from one column to the next
    has_missing=cython.bint,
    sides=cython.pointer[Key][2],  # a place in `leaves` in the high bits, and a row in the low. Levels take turns
    is_listed=cython.p_uchar,  # for each category; zero between uses
    walkers=cython.pointer[Walker],
    walker_count=cython.Py_ssize_t,
    leaves=cython.p_int,
)
MOST_MARKED = cython.declare(cython.int, 1 << 15)  # categories
LEAST_CROWD = cython.declare(cython.int, 12)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def answers_yes(
    node: cython.pointer[cython.const[Node]], lists: cython.p_const_int, value: cython.double
) -> cython.bint:
    return _answers_yes(node, lists, value, True, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _answers_yes(
    node: cython.pointer[cython.const[Node]],
    lists: cython.p_const_int,
    value: cython.double,
    categories: cython.bint,
    gaps: cython.bint,
) -> cython.bint:
    """Every test is made and all but one is false, which is quicker than a branch on the kind of node."""
    yes: cython.bint = (value <= node.threshold) | ((value != value) & node.missing_yes & gaps)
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
    """
    if not rows.shape[0]:
        return
    # More rows at a time share the nodes better, but their values must stay in cache.
    size: cython.Py_ssize_t = min(rows.shape[0], max((1 << 17) // values.shape[0], 4096))
    sides: cython.ulonglong[:, ::1] = np.empty((2, size), np.uint64)
    walkers: cython.uchar[::1] = np.empty(size * cython.sizeof(Walker), np.uint8)
    crowds: cython.uchar[::1] = np.empty((size + 1) * cython.sizeof(Crowd), np.uint8)
    is_listed: cython.uchar[::1] = np.zeros(MOST_MARKED + 1 if categories else 1, np.uint8)
    walk = cython.declare(Walk)
    walk.root, walk.lists = cython.address(nodes[0]), cython.address(lists[0]) if lists.shape[0] else cython.NULL
    walk.values, walk.stride, walk.has_missing = cython.address(values[0, 0]), values.shape[1], has_missing
    walk.sides[0], walk.sides[1] = cython.address(sides[0, 0]), cython.address(sides[1, 0])
    walk.is_listed, walk.leaves = cython.address(is_listed[0]), cython.address(leaves[0])
    walk.walkers = cython.cast(cython.pointer[Walker], cython.address(walkers[0]))
    first: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    with cython.nogil:
        while first < rows.shape[0]:
            size = min(size, rows.shape[0] - first)
            for i in range(size):
                walk.sides[0][i] = cython.cast(Key, first + i) << 32 | rows[first + i]
            _part_crowds(cython.address(walk), cython.cast(cython.pointer[Crowd], cython.address(crowds[0])), size)
            if categories:
                _walk_in_lockstep(cython.address(walk), True, True)
            elif has_missing:
                _walk_in_lockstep(cython.address(walk), False, True)
            else:
                _walk_in_lockstep(cython.address(walk), False, False)
            first += size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _part_crowds(walk: cython.pointer[Walk], waiting: cython.pointer[Crowd], count: cython.int) -> cython.void:
    """Crowds: all the rows at a node answer its question together, until they reach a leaf or too few are left."""
    height: cython.Py_ssize_t = 1
    crowd: Crowd
    node: cython.pointer[cython.const[Node]]
    keys: cython.pointer[Key]
    middle: cython.int
    i: cython.Py_ssize_t
    waiting[0], walk.walker_count = Crowd(0, 0, count, 0), 0
    while height:
        height -= 1
        crowd = waiting[height]
        node, keys, count = walk.root + crowd.node, walk.sides[crowd.side] + crowd.start, crowd.end - crowd.start
        if node.kind == LEAF:
            for i in range(count):
                walk.leaves[keys[i] >> 32] = node.no
        elif count < LEAST_CROWD:
            for i in range(count):
                walk.walkers[walk.walker_count + i] = Walker(
                    crowd.node, keys[i] >> 32, walk.values + cython.cast(cython.uint, keys[i])
                )
            walk.walker_count += count
        else:
            prefetch(walk.root + node.no)
            middle = crowd.start + _part(walk, node, keys, walk.sides[1 - crowd.side] + crowd.start, count)
            waiting[height] = Crowd(node.no, middle, crowd.end, 1 - crowd.side)
            height += middle < crowd.end
            waiting[height] = Crowd(crowd.node + 1, crowd.start, middle, 1 - crowd.side)
            height += middle > crowd.start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _part(
    walk: cython.pointer[Walk],
    node: cython.pointer[cython.const[Node]],
    keys: cython.pointer[Key],
    parted: cython.pointer[Key],
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Write the Yes rows from the front and the No rows from the back, and return how many are Yes.

    Each row is written to both and counted on one, which is quicker than a branch.
    """
    column: cython.p_const_double = walk.values + node.feature * walk.stride
    back: cython.pointer[Key] = parted + count - 1
    own: Node = node[0]
    yes: cython.Py_ssize_t = 0
    key: Key
    value: cython.double
    i: cython.Py_ssize_t
    if own.kind == THRESHOLD and not (own.missing_yes and walk.has_missing):
        for i in range(count):
            key = parted[yes] = back[yes - i] = keys[i]
            yes += column[cython.cast(cython.uint, key)] <= own.threshold
    elif own.kind == MANY_CATEGORIES and _is_worth_marking(walk.lists + own.listed, count):
        is_listed: cython.p_uchar = walk.is_listed
        _mark(is_listed, walk.lists + own.listed, True)
        is_listed[MOST_MARKED] = own.missing_yes
        for i in range(count):
            key = parted[yes] = back[yes - i] = keys[i]
            value = column[cython.cast(cython.uint, key)]
            value = MOST_MARKED - 1 if value > MOST_MARKED - 1 else value  # which is never marked
            yes += is_listed[cython.cast(cython.int, value if value >= 0 else MOST_MARKED)]
        _mark(is_listed, walk.lists + own.listed, False)
    else:
        for i in range(count):
            key = parted[yes] = back[yes - i] = keys[i]
            yes += _answers_yes(cython.address(own), walk.lists, column[cython.cast(cython.uint, key)], True, True)
    return yes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_worth_marking(entry: cython.p_const_int, rows: cython.Py_ssize_t) -> cython.bint:
    return entry[0] < 16 * rows and entry[entry[0]] < MOST_MARKED - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mark(is_listed: cython.p_uchar, entry: cython.p_const_int, mark: cython.bint) -> cython.void:
    count: cython.int = entry[0]
    i: cython.Py_ssize_t
    for i in range(1, count + 1):
        is_listed[entry[i]] = mark


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _walk_in_lockstep(walk: cython.pointer[Walk], categories: cython.bint, gaps: cython.bint) -> cython.void:
    """Lockstep walk: the other rows each take one step in turn, so that their waits for memory overlap.

    It is called with constant flags, so that each case compiles to a loop of its own.
    """
    walkers: cython.pointer[Walker] = walk.walkers
    root: cython.pointer[cython.const[Node]] = walk.root
    leaves: cython.p_int = walk.leaves
    stride: cython.Py_ssize_t = walk.stride
    count: cython.Py_ssize_t = walk.walker_count
    node: cython.pointer[cython.const[Node]]
    walker: Walker
    yes: cython.int
    still: cython.Py_ssize_t
    i: cython.Py_ssize_t
    while count:
        still = 0
        for i in range(count):
            walker = walkers[i]
            node = root + walker.node
            yes = _answers_yes(node, walk.lists, walker.cells[node.feature * stride], categories, gaps)
            walker.node = node.no + ((walker.node + 1 - node.no) & -yes)
            walkers[i] = walker
        for i in range(count):
            walker = walkers[still] = walkers[i]
            leaves[walker.place] = root[walker.node].no
            still += root[walker.node].kind != LEAF
        count = still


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
    leaf: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(rows.shape[0]):
            leaf = leaves[i]
            if starts[leaf + 1] - starts[leaf] == 1:  # as in most leaves of a full tree, and with no need to divide
                totals[rows[i], classes[starts[leaf]]] += scale
                continue
            for entry in range(starts[leaf], starts[leaf + 1]):
                totals[rows[i], classes[entry]] += scale * (class_weights[entry] / weights[leaf])
