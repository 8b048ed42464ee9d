"""Adding up many small trees. No row walks a tree: a block of rows is a set of bits, which each question parts at once.

For each threshold in the trees there is a set of the rows at or below it, and for each column one of the rows that
lack it. Any question's Yes rows are the exclusive or of a few of those.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, declare, double, pointer, sizeof
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.treecli.kernel.common.levels import find_levels
from cython.cimports.treecli.kernel.common.structs import LEAF, Node
from cython.cimports.treecli.kernel.common.vectors import Vectorised

BLOCK = declare(Py_ssize_t, 512)
RowSet = cython.struct(words=cython.ulonglong[8])
# A byte's bits, each as a byte of its own.
SPREAD = declare(
    cython.ulonglong[256], np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64).tolist()
)


def add_trees(
    nodes: cython.const[Node][::1],
    set_starts: cython.const[cython.longlong][::1],
    set_numbers: cython.const[cython.longlong][::1],
    leaf_values: cython.const[double][:, ::1],
    sums: cython.const[cython.longlong][::1],
    features: cython.const[cython.longlong][::1],
    first_sets: cython.const[cython.longlong][::1],
    thresholds: cython.const[double][::1],
    values: cython.const[double][:, ::1],
    start: Py_ssize_t,
    stop: Py_ssize_t,
    totals: double[:, ::1],
) -> None:
    """Add the trees to rows `start` to `stop`. model/trees/bitset_trees.py describes the arrays."""
    memory: cython.ulonglong[:, ::1] = np.empty((thresholds.shape[0] + 1, 8), np.uint64)
    width: Py_ssize_t = leaf_values.shape[1]
    block: double[:, ::1] = np.zeros((totals.shape[1], BLOCK))  # the totals by sum, if each tree adds to one
    sets = cast(pointer[RowSet], address(memory[0, 0]))
    numbers: pointer[cython.const[cython.longlong]] = address(set_numbers[0])
    leaves = declare(cython.uchar[512])
    at: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        while start < stop:
            count: Py_ssize_t = min(stop - start, BLOCK)
            for at in range(features.shape[0]):
                _fill(
                    sets + first_sets[at],
                    address(thresholds[first_sets[at]]),
                    first_sets[at + 1] - first_sets[at],
                    address(values[features[at], start]),
                    count,
                )
            for i in range(count if width == 1 else 0):
                for at in range(totals.shape[1]):
                    block[at, i] = totals[start + i, at]
            node: Py_ssize_t = 0
            for at in range(sums.shape[0]):
                own: cython.p_const_double = address(leaf_values[(node + at) // 2, 0])
                into: cython.p_double = address(block[sums[at], 0])
                node += _find_leaves(address(nodes[node]), address(set_starts[node]), numbers, sets, count, leaves)
                if width > 1:
                    _add_vectors(own, leaves, count, width, address(totals[start, 0]))
                else:
                    for i in range(count):
                        into[i] += own[leaves[i]]
            for i in range(count if width == 1 else 0):
                for at in range(totals.shape[1]):
                    totals[start + i, at] = block[at, i]
            start += count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_vectors(
    vectors: cython.p_const_double,
    leaves: cython.p_uchar,
    count: Py_ssize_t,
    width: Py_ssize_t,
    totals: cython.p_double,
) -> Vectorised:
    i: Py_ssize_t
    k: Py_ssize_t
    for i in range(count):
        own: cython.p_const_double = vectors + leaves[i] * width
        for k in range(width):
            totals[i * width + k] += own[k]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill(
    sets: pointer[RowSet],
    thresholds: cython.p_const_double,
    size: Py_ssize_t,
    values: cython.p_const_double,
    count: Py_ssize_t,
) -> cython.void:
    """One column's sets. The first is of its gaps, and the last threshold is infinity."""
    levels = declare(cython.int[512])
    i: Py_ssize_t
    find_levels(values, count, thresholds + 1, size - 2, levels)
    memset(sets, 0, size * sizeof(RowSet))
    for i in range(count):
        sets[levels[i]].words[i >> 6] |= cast(cython.ulonglong, 1) << (i & 63)
    for i in range(2, size):
        _toggle(sets + i, sets + i - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _toggle(rows: pointer[RowSet], others: pointer[RowSet]) -> cython.void:
    copy: RowSet = others[0]
    i: cython.int
    for i in range(8):
        rows.words[i] ^= copy.words[i]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_leaves(
    nodes: pointer[cython.const[Node]],
    set_starts: pointer[cython.const[cython.longlong]],
    set_numbers: pointer[cython.const[cython.longlong]],
    sets: pointer[RowSet],
    count: Py_ssize_t,
    leaves: cython.p_uchar,
) -> Py_ssize_t:
    """Write each row's leaf number, and return the number of nodes."""
    waiting = declare(RowSet[257])  # the last is this node's rows, and those before it have said No above
    digits = declare(RowSet[8])  # the rows whose leaf number has each bit
    yes = declare(RowSet)
    top: pointer[RowSet] = waiting
    height: cython.int = 1
    at: Py_ssize_t = 0
    places: cython.int = 0
    i: Py_ssize_t
    j: cython.int
    memset(waiting, 255, sizeof(RowSet))
    memset(digits, 0, 8 * sizeof(RowSet))
    while height:
        top = address(waiting[height - 1])
        if nodes[at].kind == LEAF:
            places = 0
            while nodes[at].no >> places:
                if nodes[at].no >> places & 1:
                    _toggle(address(digits[places]), top)
                places += 1
            height -= 1
        else:
            yes = sets[set_numbers[set_starts[at]]]
            for i in range(set_starts[at] + 1, set_starts[at + 1]):
                _toggle(address(yes), sets + set_numbers[i])
            for j in range(8):
                top[1].words[j] = top.words[j] & yes.words[j]
            _toggle(top, top + 1)
            height += 1
        at += 1
    for i in range(0, count, 8):
        eight: cython.ulonglong = 0
        for j in range(places):
            eight |= SPREAD[digits[j].words[i >> 6] >> (i & 63) & 255] << j
        memcpy(leaves + i, address(eight), 8)
    return at
