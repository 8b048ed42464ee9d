"""A grown tree to flat arrays: nodes depth first, thresholds, category lists and what each leaf holds."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double, pointer, sizeof
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdlib import qsort
from cython.cimports.treecli.kernel.common.structs import (
    DATE,
    LEAF,
    MANY_CATEGORIES,
    MASK_BITS,
    THRESHOLD,
    Node,
    Split,
    prefetch,
)
from cython.cimports.treecli.kernel.common.threshold import date_threshold, number_threshold
from cython.cimports.treecli.kernel.criteria.base import Criterion, Leaf, ValueCriterion
from cython.cimports.treecli.kernel.tree.builder import TreeBuilder, no_link, yes_link

from treecli.kernel.common.dtypes import NODE, TERM_THRESHOLD
from treecli.kernel.tree.shape import outline, sum_up


def finalize(tree: TreeBuilder, criterion: Criterion, features: Any, class_count: cython.int) -> Any:
    """Returns the nodes, the category lists, the leaves, and the splits' own figures if those cannot be pooled.

    The leaves are their rows, their weights, and then what they hold. `features` is a `RankedDataset`.
    """
    splits: Py_ssize_t = np.count_nonzero(tree.links[: 2 * tree.split_count + 2])
    nodes = np.empty(2 * splits + 1, NODE)
    yes_ranges = np.empty((2 * splits + 1, 2), np.int32)
    bounds = np.empty(splits + 2, np.int32)
    _set_thresholds(tree, features.kinds, features.values)
    _lay_out(tree, nodes, yes_ranges, bounds)
    weights = np.empty(splits + 1)
    inner = None
    if class_count:
        contents = _class_weights(tree, class_count, bounds, weights)
    else:
        of_values: ValueCriterion = cast(ValueCriterion, criterion, typecheck=True)
        weights, *contents = _values(tree, of_values, bounds[: splits + 1], bounds[1:])
        if not of_values.takes_means and splits:
            first, last = outline(nodes)[2:, nodes["kind"] != LEAF]
            inner = _values(tree, of_values, bounds[first], bounds[last])[1:]
    _send_missing_to_larger_child(nodes, sum_up(nodes, weights))
    lists = np.empty(0, np.int32)
    if features.frequent_counts.max() > MASK_BITS:
        listing = np.flatnonzero(nodes["kind"] == MANY_CATEGORIES)
        lists = _list_categories(tree, nodes, yes_ranges[listing], listing, features.ranks, features.frequent_counts)
    return nodes, lists, (np.diff(bounds), weights, *contents), inner


def _lay_out(tree: TreeBuilder, nodes: Node[::1], yes_ranges: cython.int[:, ::1], bounds: cython.int[::1]) -> None:
    """Number the nodes. Leaf i holds the builder's rows from bounds[i] to bounds[i + 1]."""
    # For each split whose No branch is still to come, its node and its number.
    waiting: cython.int[:, ::1] = np.empty((bounds.shape[0], 2), np.int32)
    top: Py_ssize_t = 0
    leaves: cython.int = 0
    link: Py_ssize_t = 0
    start: cython.int = 0
    at: Py_ssize_t
    with cython.nogil:
        for at in range(nodes.shape[0]):
            number: Py_ssize_t = tree.links[link]
            if number:
                nodes[at] = tree.splits[number].node
                yes_ranges[at, 0], yes_ranges[at, 1] = start, tree.splits[number].position
                waiting[top, 0], waiting[top, 1] = at, number
                top += 1
                link = yes_link(number)
                continue
            nodes[at] = Node(NAN, 0, leaves, 0, LEAF, 0, 0)
            bounds[leaves] = start
            leaves += 1
            if top:
                top -= 1
                nodes[waiting[top, 0]].no = at + 1
                start, link = yes_ranges[waiting[top, 0], 1], no_link(waiting[top, 1])
        bounds[leaves] = tree.size


def _set_thresholds(
    tree: TreeBuilder, kinds: cython.const[cython.int][::1], values: cython.const[double][:, ::1]
) -> None:
    split: pointer[Split]
    of_terms: double = TERM_THRESHOLD
    below: double
    above: double
    number: Py_ssize_t
    with cython.nogil:
        for number in range(1, tree.split_count + 1):
            split = tree.splits + min(number + 8, tree.split_count)
            if split.node.kind == THRESHOLD and split.node.feature < values.shape[0]:
                prefetch(address(values[split.node.feature, split.below_row]))
                prefetch(address(values[split.node.feature, split.above_row]))
            split = tree.splits + number
            if split.node.kind != THRESHOLD:
                continue
            if split.node.feature >= values.shape[0]:
                split.node.threshold = of_terms
                continue
            below, above = values[split.node.feature, split.below_row], values[split.node.feature, split.above_row]
            if kinds[split.node.feature] == DATE:
                split.node.threshold = date_threshold(below, above, split.node.threshold)
            else:
                split.node.threshold = number_threshold(below, above, split.node.threshold)


def _send_missing_to_larger_child(nodes: Node[::1], weights: double[::1]) -> None:
    at: Py_ssize_t
    with cython.nogil:
        for at in range(nodes.shape[0] - 1):
            is_open: cython.bint = (nodes[at].kind != LEAF) & (nodes[at].missing_seen == 0)
            nodes[at].missing_yes |= is_open & (weights[at + 1] > weights[at] * (0.5 + 1e-12))


def _list_categories(
    tree: TreeBuilder,
    nodes: Node[::1],
    yes_ranges: cython.int[:, ::1],
    listing: cython.longlong[::1],
    ranks: cython.const[cython.int][:, ::1],
    frequent_counts: cython.const[cython.int][::1],
) -> Any:
    """For each of the `listing` nodes, a count and then the categories among its Yes rows, ascending."""
    room: Py_ssize_t = 0
    at: Py_ssize_t
    for at in range(listing.shape[0]):
        room += 2 + min(yes_ranges[at, 1] - yes_ranges[at, 0], frequent_counts[nodes[listing[at]].feature])
    lists: cython.int[::1] = np.empty(room, np.int32)
    seen_by: cython.longlong[::1] = np.full(np.max(frequent_counts) + 2, -1, np.int64)
    used: Py_ssize_t = 0
    count: cython.int
    i: Py_ssize_t
    with cython.nogil:
        for at in range(listing.shape[0]):
            seen_by[0], count = at, 0  # missing is no category
            for i in range(yes_ranges[at, 0], yes_ranges[at, 1]):
                code: cython.int = ranks[nodes[listing[at]].feature, tree.rows[i]]
                lists[used + 1 + count] = code - 1
                count += seen_by[code] != at
                seen_by[code] = at
            qsort(address(lists[used + 1]), count, sizeof(cython.int), _compare)
            nodes[listing[at]].listed, lists[used] = used, count
            used += 1 + count
    return np.array(lists[:used])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(first: cython.p_const_void, second: cython.p_const_void) -> cython.int:
    return cast(cython.p_int, first)[0] - cast(cython.p_int, second)[0]


def _values(tree: TreeBuilder, criterion: ValueCriterion, starts: cython.int[::1], ends: cython.int[::1]) -> Any:
    """The weight, value and impurity of each range of rows. The last go first, since they may be reordered."""
    weights: double[::1] = np.empty(starts.shape[0])
    values: double[::1] = np.empty(starts.shape[0])
    impurities: double[::1] = np.empty(starts.shape[0])
    at: Py_ssize_t
    with cython.nogil:
        for at in range(starts.shape[0] - 1, -1, -1):
            leaf: Leaf = criterion.leaf(tree.samples + starts[at], ends[at] - starts[at])
            weights[at], values[at], impurities[at] = leaf.weight, leaf.value, leaf.impurity
    return np.asarray(weights), np.asarray(values), np.asarray(impurities)


def _class_weights(tree: TreeBuilder, class_count: cython.int, bounds: cython.int[::1], weights: double[::1]) -> Any:
    """Only the classes present: leaf i owns entries starts[i] to starts[i + 1], in class order."""
    starts: cython.int[::1] = np.zeros(weights.shape[0] + 1, np.int32)
    classes: cython.int[::1] = np.empty(tree.size, np.int32)
    class_weights: double[::1] = np.empty(tree.size)
    totals: double[::1] = np.zeros(class_count)
    count: Py_ssize_t = 0
    leaf: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for leaf in range(weights.shape[0]):
            for i in range(bounds[leaf], bounds[leaf + 1]):
                label: cython.int = cast(cython.int, tree.samples[i].target)
                if totals[label] == 0:
                    at: Py_ssize_t = count
                    while at > starts[leaf] and classes[at - 1] > label:
                        classes[at] = classes[at - 1]
                        at -= 1
                    classes[at] = label
                    count += 1
                totals[label] += tree.samples[i].weight
            starts[leaf + 1] = count
            weights[leaf] = 0
            for at in range(starts[leaf], count):
                class_weights[at], totals[classes[at]] = totals[classes[at]], 0
                weights[leaf] += class_weights[at]
    return np.asarray(starts), np.array(classes[:count]), np.array(class_weights[:count])
