"""Exact path-dependent Shapley values of one tree for one row.

On the way to a leaf, column j passes a share z_j of the training weight, and passes the row (o_j = 1) or not (0).
The leaf gives column i its value times (o_i - z_i) times the integral over t in 0..1 of the product, over the other
columns, of z_j + t * (o_j - z_j). That is a polynomial, so Gauss-Legendre points integrate it exactly, and unlike
its coefficients they lose no precision on deep paths. One pass down keeps the product at each point; one pass up
sums it over leaves.
"""

import cython
import numpy as np
from cython.cimports.treecli.kernel.structs import LEAF, Node
from cython.cimports.treecli.kernel.traversal import answers_yes


def add_contributions(
    nodes: cython.const[Node][::1],
    lists: cython.const[cython.int][::1],
    weights: cython.const[cython.double][::1],
    leaf_values: cython.const[cython.double][::1],
    height: cython.Py_ssize_t,
    row: cython.const[cython.double][::1],
    points: cython.const[cython.double][::1],
    point_weights: cython.const[cython.double][::1],
    contributions: cython.double[::1],
) -> None:
    """`points` in 0..1 must number at least half the distinct columns on any path."""
    count: cython.Py_ssize_t = points.shape[0]
    products: cython.double[:, ::1] = np.ones((height + 1, count))
    sums: cython.double[:, ::1] = np.zeros((height + 1, count))
    path: cython.int[::1] = np.zeros(height + 1, np.int32)
    # z and o of each column now, and of the column asked about at each depth before it was asked
    now: cython.double[:, ::1] = np.ones((row.shape[0], 2))
    before: cython.double[:, ::1] = np.ones((height + 1, 2))
    listed: cython.p_const_int = cython.address(lists[0]) if lists.shape[0] else cython.NULL
    depth: cython.Py_ssize_t = 0
    at: cython.int
    parent: cython.int
    column: cython.int
    q: cython.Py_ssize_t
    share: cython.double
    z: cython.double
    o: cython.double
    change: cython.double
    with cython.nogil:
        for at in range(1, nodes.shape[0]):
            parent = path[depth]
            column, share = nodes[parent].feature, weights[at] / weights[parent]
            depth += 1
            path[depth], z, o = at, now[column, 0], now[column, 1]
            before[depth, 0], before[depth, 1], now[column, 0] = z, o, z * share
            if answers_yes(cython.address(nodes[parent]), listed, row[column]) != (at == parent + 1):
                now[column, 1] = 0
            for q in range(count):
                change = _factor(z * share, now[column, 1], points[q]) / _factor(z, o, points[q]) if o else share
                products[depth, q] = products[depth - 1, q] * change
                sums[depth, q] = products[depth, q] * leaf_values[nodes[at].no] if nodes[at].kind == LEAF else 0
            while nodes[at].kind == LEAF and depth:  # climb out of every branch that this leaf ends
                parent = path[depth - 1]
                column, z, o, change = nodes[parent].feature, before[depth, 0], before[depth, 1], 0
                for q in range(count):
                    sums[depth - 1, q] += sums[depth, q]
                    if o:
                        change += (
                            point_weights[q]
                            * sums[depth, q]
                            * (_slope(now[column, 0], now[column, 1], points[q]) - _slope(z, o, points[q]))
                        )
                contributions[column] += change
                now[column, 0], now[column, 1] = z, o
                depth -= 1
                if path[depth + 1] == parent + 1:
                    break


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _factor(z: cython.double, o: cython.double, t: cython.double) -> cython.double:
    return z + t * (o - z)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _slope(z: cython.double, o: cython.double, t: cython.double) -> cython.double:
    """(o - z) / factor. When o is 0, z cancels, so it does not matter if z has underflowed."""
    return (1 - z) / _factor(z, 1, t) if o else -1 / (1 - t)
