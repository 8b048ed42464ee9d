"""What follows from a tree's nodes and leaves: links, depths, and each node's totals.

Nodes are depth first, so a node's leaves are a run: `first[node]` up to but not including `last[node]`.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double, pointer
from cython.cimports.treecli.kernel.common.monotone import Constraint, Ranges, any_value, clipped, divided, share_kept
from cython.cimports.treecli.kernel.common.structs import LEAF, THRESHOLD, Node, Range
from cython.cimports.treecli.kernel.criteria.base import ClassCriterion, ValueCriterion


def link_nodes(nodes: Node[::1]) -> None:
    """Fill in `no` from the kinds alone, which must form whole trees. Each is numbered from 0."""
    waiting: cython.int[::1] = np.empty(nodes.shape[0], np.int32)
    top: Py_ssize_t = 0
    leaves: cython.int = 0
    root: Py_ssize_t = 0
    at: Py_ssize_t
    with cython.nogil:
        for at in range(nodes.shape[0]):
            if nodes[at].kind != LEAF:
                waiting[top] = at
                top += 1
                continue
            nodes[at].no = leaves
            leaves += 1
            if top:
                top -= 1
                nodes[waiting[top]].no = at + 1 - root
            else:
                leaves, root = 0, at + 1


def outline(nodes: cython.const[Node][::1]) -> Any:
    """Four rows: each node's parent (-1 for the root), depth, first leaf and last leaf."""
    result = np.empty((4, nodes.shape[0]), np.int32)
    parent: cython.int[::1] = result[0]
    depth: cython.int[::1] = result[1]
    first: cython.int[::1] = result[2]
    last: cython.int[::1] = result[3]
    at: Py_ssize_t
    with cython.nogil:
        parent[0], depth[0] = -1, 0
        for at in range(nodes.shape[0]):
            if nodes[at].kind != LEAF:
                parent[at + 1] = parent[nodes[at].no] = at
                depth[at + 1] = depth[nodes[at].no] = depth[at] + 1
        for at in range(nodes.shape[0] - 1, -1, -1):
            if nodes[at].kind == LEAF:
                first[at], last[at] = nodes[at].no, nodes[at].no + 1
            else:
                first[at], last[at] = first[at + 1], last[nodes[at].no]
    return result


def sum_up(nodes: cython.const[Node][::1], leaf_values: cython.const[double][::1]) -> Any:
    """For each node, the total over its leaves."""
    totals: double[::1] = np.empty(nodes.shape[0])
    at: Py_ssize_t
    with cython.nogil:
        for at in range(nodes.shape[0] - 1, -1, -1):
            totals[at] = leaf_values[nodes[at].no] if nodes[at].kind == LEAF else totals[at + 1] + totals[nodes[at].no]
    return np.asarray(totals)


def pool_means(
    criterion: ValueCriterion,
    nodes: cython.const[Node][::1],
    weights: cython.const[double][::1],
    leaf_means: cython.const[double][::1],
    leaf_impurities: cython.const[double][::1],
) -> Any:
    """Each node's mean and impurity, from its children's."""
    means: double[::1] = np.empty(nodes.shape[0])
    impurities: double[::1] = np.empty(nodes.shape[0])
    at: Py_ssize_t
    yes_share: double
    no_share: double
    with cython.nogil:
        for at in range(nodes.shape[0] - 1, -1, -1):
            no: cython.int = nodes[at].no
            if nodes[at].kind == LEAF:
                means[at], impurities[at] = leaf_means[no], leaf_impurities[no]
                continue
            yes_share, no_share = weights[at + 1] / weights[at], weights[no] / weights[at]
            means[at] = means[at + 1] + no_share * (means[no] - means[at + 1])
            impurities[at] = yes_share * impurities[at + 1] + no_share * impurities[no]
            impurities[at] += criterion.gain_between(yes_share, no_share, means[at + 1], means[no])
    return np.asarray(means), np.asarray(impurities)


def pool_classes(
    criterion: ClassCriterion,
    first_entry: cython.const[cython.int][::1],
    last_entry: cython.const[cython.int][::1],
    classes: cython.const[cython.int][::1],
    class_weights: cython.const[double][::1],
) -> Any:
    """For each run of (class, weight) entries: the heaviest class (the first on a tie), its share, and the impurity."""
    count: Py_ssize_t = first_entry.shape[0]
    winners: cython.int[::1] = np.empty(count, np.int32)
    shares: double[::1] = np.empty(count)
    impurities: double[::1] = np.zeros(count)
    totals: double[::1] = np.zeros(np.max(classes) + 1)
    at: Py_ssize_t
    entry: Py_ssize_t
    weight: double
    largest: double
    share: double
    with cython.nogil:
        for at in range(count):
            weight, largest, winners[at] = 0, 0, totals.shape[0]
            for entry in range(first_entry[at], last_entry[at]):
                totals[classes[entry]] += class_weights[entry]
                weight += class_weights[entry]
                largest = max(largest, totals[classes[entry]])
            shares[at] = largest / weight
            for entry in range(first_entry[at], last_entry[at]):
                share, totals[classes[entry]] = totals[classes[entry]] / weight, 0
                if share > 0:
                    impurities[at] += criterion.impurity_of(share)
                    if share >= shares[at] - 1e-12:
                        winners[at] = min(winners[at], classes[entry])
    return np.asarray(winners), np.asarray(shares), np.asarray(impurities)


def clip_values(
    nodes: cython.const[Node][::1],
    values: cython.const[double][::1],
    weights: cython.const[double][::1],
    directions: cython.const[cython.schar][::1],
) -> Any:
    """Each node's value, clipped to what the monotonic constraints leave to it, and the share of its gain then kept."""
    held: double[::1] = np.empty(nodes.shape[0])
    kept: double[::1] = np.zeros(nodes.shape[0])
    room: double[:, ::1] = np.empty((nodes.shape[0], 2))
    ranges: pointer[Range] = cast(pointer[Range], address(room[0, 0]))
    at: Py_ssize_t
    with cython.nogil:
        ranges[0] = any_value()
        for at in range(nodes.shape[0]):
            held[at] = clipped(values[at], ranges[at])
            if nodes[at].kind == LEAF:
                continue
            direction: cython.int = directions[nodes[at].feature] * (nodes[at].kind == THRESHOLD)
            yes: double = values[at + 1]
            no: double = values[nodes[at].no]
            kept[at] = max(share_kept(Constraint(ranges[at], direction, 0), yes, no, weights[at + 1] / weights[at]), 0)
            sides: Ranges = divided(ranges[at], direction, yes, no)
            ranges[at + 1], ranges[nodes[at].no] = sides.yes, sides.no
    return np.asarray(held), np.asarray(kept)


def shrink_rates(
    parents: cython.const[cython.int][::1],
    rates: cython.const[double][::1],
    exposures: cython.const[double][::1],
    usual: double,
    prior: double,
    only_zeros: cython.bint,
) -> Any:
    """Each node's rate, as if it had `prior` more events at its parent's rate. Above the root is the `usual` one."""
    shrunk: double[::1] = np.array(rates)
    at: Py_ssize_t
    with cython.nogil:
        for at in range(parents.shape[0]):
            if not (only_zeros and rates[at] > 0):
                above: double = shrunk[parents[at]] if at else usual
                shrunk[at] = above * ((rates[at] * exposures[at] + prior) / (above * exposures[at] + prior))
    return np.asarray(shrunk)
