"""A faster walk for many rows: eight at a time, on compact nodes, with every value as a 32-bit key.

A number's key rises with it, so a key that differs from a threshold's settles its question. A category's key is one
bit, which a node's mask has or lacks. Rows with gaps or categories are keyed twice, with a gap as a No and as a Yes,
and a node reads the copy that suits it. Where a key equals its node's, the true node is asked about the true value.
That is also how the rarer kinds of question are answered: their key is 0, and they read a first column of zeros.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.common.structs import (
    FEW_CATEGORIES,
    LEAF,
    MASK_BITS,
    THRESHOLD,
    Node,
    prefetch,
    unlikely,
)
from cython.cimports.treecli.kernel.common.vectors import Vectorised
from cython.cimports.treecli.kernel.predict.traversal import answers_yes

# From its high bits down, `link` has the Yes node's number, which the No node follows; ten bits of the column; whether
# a gap answers Yes; and whether the key is a mask of the categories that answer No. A leaf's Yes is itself, and its key
# is its number above any other key.
CompactNode = cython.struct(key=cython.uint, link=cython.uint)
Ties = cython.struct(  # what it takes to settle one
    nodes=pointer[cython.const[Node]],
    lists=cython.p_const_int,
    origins=cython.p_const_int,
    values=cython.p_const_double,
    stride=Py_ssize_t,
    first_row=Py_ssize_t,
    last_row=Py_ssize_t,
)
FIRST_LEAF = declare(cython.uint, 0xFFC00000)
ZERO = declare(cython.uint, 0x80000000)
ALL_BITS = declare(cython.uint, 0xFFFFFFFF)
MOST_NODES, MOST_COLUMNS = 1 << 20, (1 << 10) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(value: double) -> cython.uint:
    """An even key stands for exactly one number, such as a whole one, and an odd key for all between two of those.

    A threshold gets an odd key, so that whole numbers never tie with it.
    """
    rounded: cython.float = value
    bits: cython.uint = 0
    memcpy(address(bits), address(rounded), 4)
    key: cython.uint = ZERO - (bits - ZERO) if bits >> 31 else ZERO + bits
    return key if key & 1 else key + (value > rounded) - (value < rounded)


def compact_nodes(nodes: cython.const[Node][::1], is_masked: cython.uchar[::1]) -> Any:
    """The tree as 8-byte nodes, and the original node that each stands for. It marks the features that have masks."""
    compact: cython.uint[:, ::1] = np.zeros((nodes.shape[0], 2), np.uint32)
    origins: cython.int[::1] = np.empty(nodes.shape[0], np.int32)
    places: cython.int[::1] = np.zeros(nodes.shape[0], np.int32)
    free: cython.uint = 1
    at: Py_ssize_t
    with cython.nogil:
        for at in range(nodes.shape[0]):
            own: cython.uint = places[at]
            node: Node = nodes[at]
            origins[own] = at
            if node.kind == LEAF:
                compact[own, 0], compact[own, 1] = FIRST_LEAF + node.no, own << 12
                continue
            column: cython.uint = (node.feature + 1) << 2 | node.missing_yes << 1
            compact[own, 1] = free << 12
            if node.kind == THRESHOLD:
                compact[own, 0], compact[own, 1] = _key(node.threshold) | 1, free << 12 | column
            elif node.kind == FEW_CATEGORIES:
                compact[own, 0], compact[own, 1], is_masked[node.feature] = ~node.listed, free << 12 | column | 1, True
            places[at + 1], places[node.no] = free, free + 1
            free += 2
    return np.asarray(compact), np.asarray(origins)


@cython.final
@cython.cclass
class KeyedRows:
    """A run of rows, keyed once for any number of trees."""

    values: cython.const[double][:, ::1]
    is_masked: cython.const[cython.uchar][::1]
    start: Py_ssize_t
    count: Py_ssize_t
    keys: cython.uint[:, :, :, ::1]  # by group of eight rows, by column, by copy, and by row

    def __init__(
        self, values: cython.const[double][:, ::1], start: int, stop: int, is_masked: Any, has_missing: bool
    ) -> None:
        self.values, self.is_masked, self.start, self.count = values, is_masked, start, stop - start
        copies = 2 if has_missing or is_masked.any() else 1
        self.keys = keys = np.empty(((self.count + 7) // 8, values.shape[0] + 1, copies, 8), np.uint32)
        keys[:, 0] = 0
        with cython.nogil:
            _write_keys(self)

    def find_leaves(
        self,
        nodes: cython.const[Node][::1],
        lists: cython.const[cython.int][::1],
        compact: cython.uint[:, ::1],
        origins: cython.int[::1],
    ) -> Any:
        leaves: cython.int[::1] = np.empty(8 * self.keys.shape[0], np.int32)
        root = cast(pointer[CompactNode], address(compact[0, 0]))
        ties = declare(Ties)
        ties.nodes, ties.origins, ties.values = (
            address(nodes[0]),
            address(origins[0]),
            address(self.values[0, self.start]),
        )
        ties.lists = address(lists[0]) if lists.shape[0] else cython.NULL
        ties.stride, ties.last_row = self.values.shape[1], self.count - 1
        size: Py_ssize_t = 8 * self.keys.shape[1] * self.keys.shape[2]
        keys: cython.p_const_uint
        group: Py_ssize_t
        i: Py_ssize_t
        with cython.nogil:
            for group in range(self.keys.shape[0]):
                keys, ties.first_row = address(self.keys[group, 0, 0, 0]), 8 * group
                for i in range(0, min(size, 512), 16):
                    prefetch(keys + size + i)
                if self.keys.shape[2] == 1:
                    _walk(root, keys, address(ties), address(leaves[8 * group]), False)
                else:
                    _walk(root, keys, address(ties), address(leaves[8 * group]), True)
        return np.asarray(leaves)[: self.count]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _walk(
    root: pointer[CompactNode], keys: cython.p_const_uint, ties: pointer[Ties], leaves: cython.p_int, twice: bint
) -> cython.void:
    """Walk eight rows. They are spelled out, so that each stays in a register while their waits for memory overlap.

    Whether they are keyed `twice` is a constant, so that each case compiles to a loop of its own.
    """
    at = declare(cython.size_t[8], [0] * 8)
    before: cython.size_t = 1
    after: cython.size_t = 0
    lane: cython.int
    _again: cython.int
    while after != before:  # a node's number only ever rises
        for _again in range(2):
            at[0], at[1] = _step(root, at[0], keys, 0, ties, twice), _step(root, at[1], keys, 1, ties, twice)
            at[2], at[3] = _step(root, at[2], keys, 2, ties, twice), _step(root, at[3], keys, 3, ties, twice)
            at[4], at[5] = _step(root, at[4], keys, 4, ties, twice), _step(root, at[5], keys, 5, ties, twice)
            at[6], at[7] = _step(root, at[6], keys, 6, ties, twice), _step(root, at[7], keys, 7, ties, twice)
        before, after = after, at[0] + at[1] + at[2] + at[3] + at[4] + at[5] + at[6] + at[7]
    for lane in range(8):
        leaves[lane] = root[at[lane]].key - FIRST_LEAF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step(
    root: pointer[CompactNode],
    at: cython.size_t,
    keys: cython.p_const_uint,
    lane: cython.int,
    ties: pointer[Ties],
    twice: bint,
) -> cython.size_t:
    link: cython.size_t = root[at].link
    own: cython.uint = root[at].key
    key: cython.uint = keys[(4 * (link & 4094) if twice else 2 * (link & 4092)) + lane]
    if unlikely(key == own):
        return (link >> 12) + _answers_no(ties, at, lane)
    if twice:
        # A category answers Yes if its bit would raise the mask, where a number answers No if it is the higher.
        as_mask: cython.uint = own & -cast(cython.uint, link & 1)
        return (link >> 12) + ((link & 1) ^ ((key | as_mask) > own))
    return (link >> 12) + (key > own)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _answers_no(ties: pointer[Ties], at: cython.size_t, lane: cython.int) -> cython.size_t:
    node: pointer[cython.const[Node]] = ties.nodes + ties.origins[at]
    row: Py_ssize_t = min(ties.first_row + lane, ties.last_row)
    return not answers_yes(node, ties.lists, ties.values[node.feature * ties.stride + row])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_keys(rows: KeyedRows) -> Vectorised:
    """Key every value. The last group is filled up with copies of the last row."""
    last = declare(double[8])
    groups: Py_ssize_t = rows.count // 8
    twice: bint = rows.keys.shape[2] == 2
    first: Py_ssize_t
    column: Py_ssize_t
    group: Py_ssize_t
    lane: Py_ssize_t
    for first in range(0, groups, 32):  # so few that their keys stay in cache from one column to the next
        for column in range(rows.values.shape[0]):
            for group in range(first, min(first + 32, groups)):
                values: cython.p_const_double = address(rows.values[column, rows.start + 8 * group])
                _key_eight(values, address(rows.keys[group, column + 1, 0, 0]), twice, rows.is_masked[column])
    for column in range(rows.values.shape[0] if rows.count % 8 else 0):
        for lane in range(8):
            last[lane] = rows.values[column, rows.start + min(8 * groups + lane, rows.count - 1)]
        _key_eight(last, address(rows.keys[groups, column + 1, 0, 0]), twice, rows.is_masked[column])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key_eight(values: cython.p_const_double, keys: cython.p_uint, twice: bint, is_masked: bint) -> cython.void:
    value: double
    key: cython.uint
    lane: Py_ssize_t
    if is_masked:
        for lane in range(8):
            value = values[lane]
            key = cast(cython.ulonglong, 1) << cast(cython.int, value if value < MASK_BITS else MASK_BITS)
            keys[lane], keys[8 + lane] = key, key if value == value else ALL_BITS
    elif twice:
        for lane in range(8):
            value, key = values[lane], _key(values[lane])
            keys[lane], keys[8 + lane] = key if value == value else ALL_BITS, key if value == value else 0
    else:
        for lane in range(8):
            keys[lane] = _key(values[lane])
