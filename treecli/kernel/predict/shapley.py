"""Exact path-dependent Shapley values of one tree (TreeSHAP: Lundberg et al. 2020), for a block of rows at a time.

On the way to a leaf, column j passes a share z_j of the training weight, and passes the row (o_j = 1) or not (0). The
leaf gives column i its value times (o_i - z_i) times the integral over t in 0..1 of the product, over the other
columns, of z_j + t * (o_j - z_j). That is a polynomial, so Gauss-Legendre points integrate it exactly, and unlike its
coefficients they lose no precision on deep paths. One pass down keeps the product at each point; one pass up sums it
over leaves. Rows differ only in o, so a block shares each node's divisions, and its loops have no branches.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.treecli.kernel.common.structs import LEAF, Node
from cython.cimports.treecli.kernel.predict.traversal import answers_yes

BLOCK = declare(Py_ssize_t, 64)  # as many as `_ascend` has room for

# An edge of the path. `passes` is each row's o for its column, and `earlier` the depth that last asked that column.
PathEdge = cython.struct(
    node=cython.int, column=cython.int, earlier=cython.int, share=double, z=double, passes=cython.p_double
)
ShapleyWalk = cython.struct(
    rows=Py_ssize_t,
    count=Py_ssize_t,
    points=cython.p_const_double,
    point_weights=cython.p_const_double,
    path=pointer[PathEdge],
    products=cython.p_double,  # depths by points by rows, as are the sums
    sums=cython.p_double,
)


def add_contributions(
    nodes: cython.const[Node][::1],
    lists: cython.const[cython.int][::1],
    weights: cython.const[double][::1],
    leaf_values: cython.const[double][::1],
    height: Py_ssize_t,
    points: cython.const[double][::1],
    point_weights: cython.const[double][::1],
    values: cython.const[double][:, ::1],
    contributions: double[:, ::1],
) -> None:
    """Both matrices are columns by rows. `points` in 0..1 must number half the distinct columns on any path."""
    start: Py_ssize_t = 0
    stop: Py_ssize_t = values.shape[1]
    block: Py_ssize_t = min(BLOCK, stop)
    tables: double[:, ::1] = np.ones((2, (height + 1) * points.shape[0] * block))
    passes: double[:, ::1] = np.ones((height + 1, block))
    steps: cython.uchar[::1] = np.empty((height + 1) * sizeof(PathEdge), np.uint8)
    last_asked: cython.int[::1] = np.zeros(values.shape[0], np.int32)
    listed: cython.p_const_int = address(lists[0]) if lists.shape[0] else cython.NULL
    path = cast(pointer[PathEdge], address(steps[0]))
    walk: ShapleyWalk = ShapleyWalk(
        block,
        points.shape[0],
        address(points[0]),
        address(point_weights[0]),
        path,
        address(tables[0, 0]),
        address(tables[1, 0]),
    )
    depth: Py_ssize_t = 0
    at: cython.int
    column: cython.int
    i: Py_ssize_t
    share: double
    with cython.nogil:
        path[0] = PathEdge(0, 0, 0, 1, 1, address(passes[0, 0]))
        while start < stop:
            walk.rows = min(block, stop - start)
            for at in range(1, nodes.shape[0]):
                parent: cython.int = path[depth].node
                column, share = nodes[parent].feature, weights[at] / weights[parent]
                depth += 1
                before: pointer[PathEdge] = path + last_asked[column]
                path[depth] = PathEdge(
                    at, column, last_asked[column], share, before.z * share, address(passes[depth, 0])
                )
                last_asked[column] = depth
                if at == parent + 1:
                    for i in range(walk.rows):
                        passes[depth, i] = before.passes[i] * answers_yes(
                            address(nodes[parent]), listed, values[column, start + i]
                        )
                else:  # those that did not take the Yes branch, whose are still in place
                    for i in range(walk.rows):
                        passes[depth, i] = before.passes[i] - passes[depth, i]
                _descend(address(walk), depth, leaf_values[nodes[at].no] if nodes[at].kind == LEAF else 1)
                if nodes[at].kind != LEAF:
                    continue
                while depth:  # climb out of every branch that this leaf ends
                    column = path[depth].column
                    _ascend(address(walk), depth, path[depth].node == at, address(contributions[column, start]))
                    last_asked[column] = path[depth].earlier
                    depth -= 1
                    if path[depth + 1].node == path[depth].node + 1:
                        break
            start += walk.rows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _descend(walk: pointer[ShapleyWalk], depth: Py_ssize_t, value: double) -> cython.void:
    """The parent's products, with this edge's column's factor replaced, and times a leaf's value."""
    step: pointer[PathEdge] = walk.path + depth
    before: pointer[PathEdge] = walk.path + step.earlier
    passed: cython.p_const_double = before.passes
    passes: cython.p_const_double = step.passes
    rows: Py_ssize_t = walk.rows
    products: cython.p_double = walk.products + depth * walk.count * rows
    parents: cython.p_const_double = products - walk.count * rows
    if_gone: double = value * step.share
    q: Py_ssize_t
    i: Py_ssize_t
    for q in range(walk.count):
        t: double = walk.points[q]
        inverse: double = value / _factor(before.z, t)
        for_passed: double = step.z * (1 - t) * inverse - if_gone
        for_passes: double = t * inverse
        for i in range(rows):
            products[i] = parents[i] * (if_gone + passed[i] * for_passed + passes[i] * for_passes)
        products, parents = products + rows, parents + rows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _ascend(
    walk: pointer[ShapleyWalk], depth: Py_ssize_t, is_leaf: bint, contributions: cython.p_double
) -> cython.void:
    """Credit this edge's column with the change in its (o - z) / factor, and hand the sums to the parent."""
    step: pointer[PathEdge] = walk.path + depth
    before: pointer[PathEdge] = walk.path + step.earlier
    rows: Py_ssize_t = walk.rows
    sums: cython.p_const_double = (walk.products if is_leaf else walk.sums) + depth * walk.count * rows
    parents: cython.p_double = walk.sums + (depth - 1) * walk.count * rows
    is_first: bint = step.node == walk.path[depth - 1].node + 1
    if_stays = declare(double[64])
    if_leaves = declare(double[64])
    q: Py_ssize_t
    i: Py_ssize_t
    for i in range(rows):
        if_stays[i] = if_leaves[i] = 0
    for q in range(walk.count):
        t: double = walk.points[q]
        slope: double = (1 - before.z) / _factor(before.z, t)
        staying: double = walk.point_weights[q] * ((1 - step.z) / _factor(step.z, t) - slope)
        leaving: double = walk.point_weights[q] * (-1 / (1 - t) - slope)  # z cancels, so it may underflow
        for i in range(rows):
            if_stays[i] += sums[i] * staying
            if_leaves[i] += sums[i] * leaving
            parents[i] = sums[i] if is_first else parents[i] + sums[i]
        sums, parents = sums + rows, parents + rows
    for i in range(rows):
        contributions[i] += step.passes[i] * if_stays[i] + (before.passes[i] - step.passes[i]) * if_leaves[i]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _factor(z: double, t: double) -> double:
    """A column's factor in the product, for a row that passes it."""
    return z + t * (1 - z)
