"""Sending rows down a tree that may ask about terms.

Nearly every row answers No to a term, so such trees are long chains. Rows therefore go down 64 at a time, as the bits
of a mask, which one AND with the term's bitmap parts.
"""

from typing import Any

import cython
from cython import Py_ssize_t, address, cast, declare, pointer, ulonglong
from cython.cimports.treecli.kernel.common.structs import LEAF, Node, lowest_bit
from cython.cimports.treecli.kernel.common.terms import Terms, terms_of
from cython.cimports.treecli.kernel.predict.traversal import answers_yes

TermWalk = cython.struct(
    root=pointer[cython.const[Node]],
    lists=cython.p_const_int,
    values=cython.p_const_double,
    stride=Py_ssize_t,  # from one dense feature to the next
    dense_count=Py_ssize_t,
    terms=Terms,
)
RowsAtNode = cython.struct(node=cython.int, mask=ulonglong)


def find_leaves(
    nodes: cython.const[Node][::1],
    lists: cython.const[cython.int][::1],
    values: cython.const[cython.double][:, ::1],
    matrix: Any,
    rows: cython.const[cython.int][::1],
    leaves: cython.int[::1],
) -> None:
    """Write the leaf number of each of `rows`. The features past those of `values` are the terms of the `matrix`."""
    if not rows.shape[0]:
        return
    listed: cython.p_const_int = address(lists[0]) if lists.shape[0] else cython.NULL
    walk: TermWalk = TermWalk(
        address(nodes[0]), listed, address(values[0, 0]), values.shape[1], values.shape[0], terms_of(matrix)
    )
    found = declare(cython.int[64])
    start: Py_ssize_t = 0
    i: Py_ssize_t
    with cython.nogil:
        while start < rows.shape[0]:
            end: Py_ssize_t = start
            mask: ulonglong = 0
            while end < rows.shape[0] and rows[end] >> 6 == rows[start] >> 6:
                mask |= cast(ulonglong, 1) << (rows[end] & 63)
                end += 1
            _walk_block(address(walk), rows[start] >> 6, mask, found)
            for i in range(start, end):
                leaves[i] = found[rows[i] & 63]
            start = end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _walk_block(walk: pointer[TermWalk], block: Py_ssize_t, mask: ulonglong, found: cython.p_int) -> cython.void:
    """Write the leaf of each row that the mask has, among the 64 of this block."""
    waiting = declare(RowsAtNode[65])  # no two share a row
    waiting[0] = RowsAtNode(0, mask)
    height: Py_ssize_t = 1
    while height:
        height -= 1
        at: cython.int = waiting[height].node
        mask = waiting[height].mask
        while mask and walk.root[at].kind != LEAF:
            yes: ulonglong = _yes_rows(walk, walk.root + at, block, mask)
            waiting[height] = RowsAtNode(at + 1, yes)
            height += yes != 0
            at, mask = walk.root[at].no, mask ^ yes
        while mask:
            found[lowest_bit(mask)] = walk.root[at].no
            mask &= mask - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _yes_rows(
    walk: pointer[TermWalk], node: pointer[cython.const[Node]], block: Py_ssize_t, mask: ulonglong
) -> ulonglong:
    if node.feature >= walk.dense_count:
        return mask & walk.terms.bitmap[(node.feature - walk.dense_count) * walk.terms.stride + block]
    values: cython.p_const_double = walk.values + node.feature * walk.stride + 64 * block
    yes: ulonglong = 0
    while mask:
        yes |= cast(ulonglong, answers_yes(node, walk.lists, values[lowest_bit(mask)])) << lowest_bit(mask)
        mask &= mask - 1
    return yes
