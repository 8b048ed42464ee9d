"""Adding up many small trees. No row walks a tree: a block of rows is a set of bits, which each question parts at once.

For each threshold in the trees there is a set of the rows at or below it, and for each column one of the rows that
lack it. Any question's Yes rows are the exclusive or of a few of those.
"""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.treecli.kernel.levels import find_levels
from cython.cimports.treecli.kernel.structs import LEAF, Node

BLOCK = cython.declare(cython.Py_ssize_t, 512)
RowSet = cython.struct(words=cython.ulonglong[8])
# A byte's bits, each as a byte of its own.
SPREAD = cython.declare(
    cython.ulonglong[256], np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64).tolist()
)


def add_trees(
    nodes: cython.const[Node][::1],
    set_starts: cython.const[cython.longlong][::1],
    set_numbers: cython.const[cython.longlong][::1],
    leaf_values: cython.const[cython.double][::1],
    sums: cython.const[cython.longlong][::1],
    features: cython.const[cython.longlong][::1],
    first_sets: cython.const[cython.longlong][::1],
    thresholds: cython.const[cython.double][::1],
    values: cython.const[cython.double][:, ::1],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    totals: cython.double[:, ::1],
) -> None:
    """For these rows. `model/small_trees.py` describes the arrays. A tree may have up to 256 leaves."""
    memory: cython.ulonglong[:, ::1] = np.empty((thresholds.shape[0] + 1, 8), np.uint64)
    block: cython.double[:, ::1] = np.zeros((totals.shape[1], BLOCK))
    sets = cython.cast(cython.pointer[RowSet], cython.address(memory[0, 0]))
    numbers: cython.pointer[cython.const[cython.longlong]] = cython.address(set_numbers[0])
    leaves = cython.declare(cython.uchar[512])
    count: cython.Py_ssize_t
    node: cython.Py_ssize_t
    at: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        while start < stop:
            count = min(stop - start, BLOCK)
            for at in range(features.shape[0]):
                _fill(
                    sets + first_sets[at],
                    cython.address(thresholds[first_sets[at]]),
                    first_sets[at + 1] - first_sets[at],
                    cython.address(values[features[at], start]),
                    count,
                )
            for i in range(count):
                for at in range(totals.shape[1]):
                    block[at, i] = totals[start + i, at]
            node = 0
            for at in range(sums.shape[0]):
                own: cython.p_const_double = cython.address(leaf_values[(node + at) // 2])
                into: cython.p_double = cython.address(block[sums[at], 0])
                node += _find_leaves(
                    cython.address(nodes[node]), cython.address(set_starts[node]), numbers, sets, count, leaves
                )
                for i in range(count):
                    into[i] += own[leaves[i]]
            for i in range(count):
                for at in range(totals.shape[1]):
                    totals[start + i, at] = block[at, i]
            start += count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill(
    sets: cython.pointer[RowSet],
    thresholds: cython.p_const_double,
    size: cython.Py_ssize_t,
    values: cython.p_const_double,
    count: cython.Py_ssize_t,
) -> cython.void:
    """One column's sets. The first is of its gaps, and the last threshold is infinity."""
    levels = cython.declare(cython.int[512])
    i: cython.Py_ssize_t
    find_levels(values, count, thresholds + 1, size - 2, levels)
    memset(sets, 0, size * cython.sizeof(RowSet))
    for i in range(count):
        sets[levels[i]].words[i >> 6] |= cython.cast(cython.ulonglong, 1) << (i & 63)
    for i in range(2, size):
        _toggle(sets + i, sets + i - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _toggle(rows: cython.pointer[RowSet], others: cython.pointer[RowSet]) -> cython.void:
    copy: RowSet = others[0]
    i: cython.int
    for i in range(8):
        rows.words[i] ^= copy.words[i]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_leaves(
    nodes: cython.pointer[cython.const[Node]],
    set_starts: cython.pointer[cython.const[cython.longlong]],
    set_numbers: cython.pointer[cython.const[cython.longlong]],
    sets: cython.pointer[RowSet],
    count: cython.Py_ssize_t,
    leaves: cython.p_uchar,
) -> cython.Py_ssize_t:
    """Write each row's leaf number, and return the number of nodes."""
    waiting = cython.declare(RowSet[257])  # the last is this node's rows, and those before it have said No above
    digits = cython.declare(RowSet[8])  # the rows whose leaf number has each bit
    yes = cython.declare(RowSet)
    top: cython.pointer[RowSet] = waiting
    height: cython.int = 1
    at: cython.Py_ssize_t = 0
    places: cython.int = 0
    i: cython.Py_ssize_t
    j: cython.int
    memset(waiting, 255, cython.sizeof(RowSet))
    memset(digits, 0, 8 * cython.sizeof(RowSet))
    while height:
        top = cython.address(waiting[height - 1])
        if nodes[at].kind == LEAF:
            places = 0
            while nodes[at].no >> places:
                if nodes[at].no >> places & 1:
                    _toggle(cython.address(digits[places]), top)
                places += 1
            height -= 1
        else:
            yes = sets[set_numbers[set_starts[at]]]
            for i in range(set_starts[at] + 1, set_starts[at + 1]):
                _toggle(cython.address(yes), sets + set_numbers[i])
            for j in range(8):
                top[1].words[j] = top.words[j] & yes.words[j]
            _toggle(top, top + 1)
            height += 1
        at += 1
    for i in range(0, count, 8):
        eight: cython.ulonglong = 0
        for j in range(places):
            eight |= SPREAD[digits[j].words[i >> 6] >> (i & 63) & 255] << j
        memcpy(leaves + i, cython.address(eight), 8)
    return at
