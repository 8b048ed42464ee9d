"""Counting the pairs of rows that two orders agree on, in n log n, with a binary indexed tree (Fenwick 1994)."""

import cython
import numpy as np
from cython import Py_ssize_t, double


def concordant_pairs(
    stages: cython.const[cython.longlong][::1],
    ranks: cython.const[cython.longlong][::1],
    weights: cython.const[double][::1],
    is_event: cython.const[cython.uchar][::1],
) -> tuple[float, float]:
    """The weight of the pairs in which an event outranks a row of a later stage, and the weight of all such pairs.

    The rows must be in falling order of `stages`. `ranks` count from 0, and a tie in them counts half.
    """
    count: Py_ssize_t = stages.shape[0]
    tree: double[::1] = np.zeros(count + 1)
    of_rank: double[::1] = np.zeros(count)
    concordant: double = 0
    comparable: double = 0
    later: double = 0
    added: Py_ssize_t = 0
    row: Py_ssize_t
    at: Py_ssize_t
    with cython.nogil:
        for row in range(count):
            while stages[added] > stages[row]:
                later += weights[added]
                of_rank[ranks[added]] += weights[added]
                at = ranks[added] + 1
                while at <= count:
                    tree[at] += weights[added]
                    at += at & -at
                added += 1
            if not is_event[row]:
                continue
            lower: double = of_rank[ranks[row]] / 2
            at = ranks[row]
            while at:
                lower += tree[at]
                at -= at & -at
            concordant += weights[row] * lower
            comparable += weights[row] * later
    return concordant, comparable
