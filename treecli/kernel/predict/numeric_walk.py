"""A faster walk for rows with no gaps through a tree of thresholds: eight rows at a time, on compact nodes.

Values become 32-bit keys that rise with them, so two keys that differ settle a question. Where they tie, the values
themselves are compared.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, declare, double, pointer
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.common.structs import LEAF, THRESHOLD, Node, prefetch, unlikely
from cython.cimports.treecli.kernel.common.vectors import Vectorised

# `link` has the Yes node's number, which the No node follows, over 12 bits of four times the column. A leaf's Yes is
# itself, and its key is its number above any value's key.
CompactNode = cython.struct(key=cython.uint, link=cython.uint)
Ties = cython.struct(  # what it takes to settle one
    nodes=pointer[cython.const[Node]],
    origins=cython.p_const_int,
    values=cython.p_const_double,
    stride=Py_ssize_t,
    first_row=Py_ssize_t,
    last_row=Py_ssize_t,
)
FIRST_LEAF = declare(cython.uint, 0xFFC00000)
MOST_NODES, MOST_COLUMNS = 1 << 20, 1 << 10


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(value: cython.float) -> cython.uint:
    bits: cython.uint = 0
    value += cast(cython.float, 0)  # which makes -0 into 0
    memcpy(address(bits), address(value), 4)
    return bits ^ (-(bits >> 31) | cast(cython.uint, 1) << 31)


def compact_nodes(nodes: cython.const[Node][::1]) -> Any:
    """The tree as 8-byte nodes, and the original node that each stands for."""
    compact: cython.uint[:, ::1] = np.empty((nodes.shape[0], 2), np.uint32)
    origins: cython.int[::1] = np.empty(nodes.shape[0], np.int32)
    places: cython.int[::1] = np.zeros(nodes.shape[0], np.int32)
    free: cython.uint = 1
    at: Py_ssize_t
    with cython.nogil:
        for at in range(nodes.shape[0]):
            own: cython.uint = places[at]
            origins[own] = at
            if nodes[at].kind == LEAF:
                compact[own, 0], compact[own, 1] = FIRST_LEAF + nodes[at].no, own << 12
                continue
            compact[own, 0] = _key(nodes[at].threshold) if nodes[at].kind == THRESHOLD else 0  # no row is missing
            compact[own, 1] = free << 12 | nodes[at].feature << 2
            places[at + 1], places[nodes[at].no] = free, free + 1
            free += 2
    return np.asarray(compact), np.asarray(origins)


@cython.final
@cython.cclass
class KeyedRows:
    """A run of rows, keyed once for any number of trees."""

    values: cython.const[double][:, ::1]
    start: Py_ssize_t
    count: Py_ssize_t
    keys: cython.uint[:, :, ::1]  # by group of eight rows, by column, and by row

    def __init__(self, values: cython.const[double][:, ::1], start: int, stop: int) -> None:
        self.values, self.start, self.count = values, start, stop - start
        self.keys = np.empty(((self.count + 7) // 8, values.shape[0], 8), np.uint32)
        with cython.nogil:
            _write_keys(self)

    def find_leaves(
        self, nodes: cython.const[Node][::1], compact: cython.uint[:, ::1], origins: cython.int[::1]
    ) -> Any:
        leaves: cython.int[::1] = np.empty(8 * self.keys.shape[0], np.int32)
        root = cast(pointer[CompactNode], address(compact[0, 0]))
        values: cython.p_const_double = address(self.values[0, self.start])
        ties: Ties = Ties(address(nodes[0]), address(origins[0]), values, self.values.shape[1], 0, self.count - 1)
        keys: cython.p_const_uint
        group: Py_ssize_t
        i: Py_ssize_t
        with cython.nogil:
            for group in range(self.keys.shape[0]):
                keys, ties.first_row = address(self.keys[group, 0, 0]), 8 * group
                for i in range(0, 8 * min(self.keys.shape[1], 64), 16):
                    prefetch(keys + 8 * self.keys.shape[1] + i)
                _walk(root, keys, address(ties), address(leaves[8 * group]))
        return np.asarray(leaves)[: self.count]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _walk(
    root: pointer[CompactNode], keys: cython.p_const_uint, ties: pointer[Ties], leaves: cython.p_int
) -> cython.void:
    """Walk eight rows. They are spelled out, so that each stays in a register while their waits for memory overlap."""
    at = declare(cython.size_t[8], [0] * 8)
    before: cython.size_t = 1
    after: cython.size_t = 0
    lane: cython.int
    _again: cython.int
    while after != before:  # a node's number only ever rises
        for _again in range(2):
            at[0], at[1] = _step(root, at[0], keys, 0, ties), _step(root, at[1], keys, 1, ties)
            at[2], at[3] = _step(root, at[2], keys, 2, ties), _step(root, at[3], keys, 3, ties)
            at[4], at[5] = _step(root, at[4], keys, 4, ties), _step(root, at[5], keys, 5, ties)
            at[6], at[7] = _step(root, at[6], keys, 6, ties), _step(root, at[7], keys, 7, ties)
        before, after = after, at[0] + at[1] + at[2] + at[3] + at[4] + at[5] + at[6] + at[7]
    for lane in range(8):
        leaves[lane] = root[at[lane]].key - FIRST_LEAF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step(
    root: pointer[CompactNode], at: cython.size_t, keys: cython.p_const_uint, lane: cython.int, ties: pointer[Ties]
) -> cython.size_t:
    link: cython.size_t = root[at].link
    key: cython.uint = keys[2 * (link & 4092) + lane]
    if unlikely(key == root[at].key):
        node: pointer[cython.const[Node]] = ties.nodes + ties.origins[at]
        row: Py_ssize_t = min(ties.first_row + lane, ties.last_row)
        return (link >> 12) + (ties.values[node.feature * ties.stride + row] > node.threshold)
    return (link >> 12) + (key > root[at].key)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_keys(rows: KeyedRows) -> Vectorised:
    """Key every value. The last group is filled up with copies of the last row."""
    groups: Py_ssize_t = rows.count // 8
    step: Py_ssize_t = 8 * rows.values.shape[0]
    values: cython.p_const_double
    keys: cython.p_uint
    first: Py_ssize_t
    column: Py_ssize_t
    group: Py_ssize_t
    lane: Py_ssize_t
    for first in range(0, groups, 32):  # so few that their keys stay in cache from one column to the next
        for column in range(rows.values.shape[0]):
            values, keys = address(rows.values[column, rows.start]), address(rows.keys[0, column, 0])
            for group in range(first, min(first + 32, groups)):
                for lane in range(8):
                    keys[group * step + lane] = _key(values[8 * group + lane])
    for column in range(rows.values.shape[0] if rows.count % 8 else 0):
        for lane in range(8):
            rows.keys[groups, column, lane] = _key(
                rows.values[column, rows.start + min(8 * groups + lane, rows.count - 1)]
            )
