"""Cost-complexity pruning: the alpha, or cost of a leaf, at which each split stops paying its way."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, double
from cython.cimports.treecli.kernel.common.structs import LEAF, Node


def ccp_alphas(nodes: cython.const[Node][::1], gains: cython.const[double][::1]) -> Any:
    """For each split, the least alpha that prunes it away; -1 for a leaf. A child's never exceeds its parent's.

    A split survives while some subtree from it gains more than alpha for each split. Bottom up, each split absorbs
    the best blocks of splits below it for as long as they raise its average; a skew heap keeps the rest in order.
    """
    count: Py_ssize_t = nodes.shape[0]
    alphas: double[::1] = np.full(count, -1.0)
    sizes: double[::1] = np.ones(count)
    children: cython.int[:, ::1] = np.full((count, 2), -1, np.int32)
    at: cython.int
    heap: cython.int
    with cython.nogil:
        for at in range(count - 1, -1, -1):
            if nodes[at].kind == LEAF:
                continue
            no: cython.int = nodes[at].no
            heap = _merge(alphas, children, at + 1 if alphas[at + 1] >= 0 else -1, no if alphas[no] >= 0 else -1)
            total: double = gains[at]
            while heap >= 0 and alphas[heap] * sizes[at] > total:
                total += alphas[heap] * sizes[heap]
                sizes[at] += sizes[heap]
                heap = _merge(alphas, children, children[heap, 0], children[heap, 1])
            alphas[at], children[at, 0] = total / sizes[at], heap
        for at in range(count):
            if nodes[at].kind != LEAF:
                alphas[at + 1] = min(alphas[at + 1], alphas[at])
                alphas[nodes[at].no] = min(alphas[nodes[at].no], alphas[at])
    return np.asarray(alphas)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge(alphas: double[::1], children: cython.int[:, ::1], one: cython.int, other: cython.int) -> cython.int:
    root: cython.int = -1
    slot: cython.p_int = address(root)
    while one >= 0 and other >= 0:
        if alphas[one] < alphas[other]:
            one, other = other, one
        slot[0] = one
        slot = address(children[one, 0])
        children[one, 1], one = children[one, 0], children[one, 1]
    slot[0] = max(one, other)
    return root


def stopping_nodes(
    parents: cython.const[cython.int][::1],
    alphas: cython.const[double][::1],
    leaves: cython.const[cython.int][::1],
    tried: cython.const[double][::1],
) -> Any:
    """For each row, given its leaf's node id, where it stops once the tree is pruned at each rising alpha tried."""
    stops: cython.int[:, ::1] = np.empty((leaves.shape[0], tried.shape[0]), np.int32)
    row: Py_ssize_t
    step: Py_ssize_t
    at: cython.int
    with cython.nogil:
        for row in range(leaves.shape[0]):
            at = leaves[row]
            for step in range(tried.shape[0]):
                while at and alphas[parents[at]] <= tried[step]:
                    at = parents[at]
                stops[row, step] = at
    return np.asarray(stops)
