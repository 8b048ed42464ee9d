"""A tree to and from its named arrays. Every node is checked on the way in, before the kernel sees it."""

from typing import Literal, NamedTuple

import numpy as np

from treecli.common.arrays import Array, Floats, Ints, Mask, sums_by
from treecli.kernel.common.dtypes import MASK_BITS, NODE, SplitKind
from treecli.kernel.tree import shape
from treecli.model.file.damage import require
from treecli.model.trees.leaves import ClassLeaves, ValueLeaves, VectorLeaves
from treecli.model.trees.tree import InnerValues, Tree

WholeArray = Literal["nodes", "features", "masks", "list_sizes", "lists", "rows", "class_counts", "classes"]
FloatArray = Literal[
    "thresholds", "weights", "values", "vectors", "impurities", "class_weights", "inner_values", "inner_impurities"
]
ArrayName = Literal[WholeArray, FloatArray]
Arrays = dict[ArrayName, Array]

KIND_BITS, MISSING_YES, MISSING_SEEN = 7, 8, 16  # of a node's code
_ONE_FOR_EACH: dict[SplitKind, ArrayName] = {
    SplitKind.THRESHOLD: "thresholds",
    SplitKind.FEW_CATEGORIES: "masks",
    SplitKind.MANY_CATEGORIES: "list_sizes",
}


class Columns(NamedTuple):
    """What a tree's questions and answers must fit."""

    limits: Floats  # the least and the greatest threshold
    is_categorical: Mask
    frequent_counts: Ints
    class_count: int
    sums: int = 1  # that a boosted tree may add to


def to_arrays(tree: Tree) -> Arrays:
    nodes, leaves = tree.nodes, tree.leaves
    kinds = nodes["kind"].copy()
    offsets = nodes["listed"].compress(kinds == SplitKind.MANY_CATEGORIES).astype(np.intp)
    sizes = tree.lists[offsets]
    arrays: Arrays = {
        "nodes": kinds + nodes["missing_yes"] * MISSING_YES + nodes["missing_seen"] * MISSING_SEEN,
        "features": nodes["feature"].compress(kinds != SplitKind.LEAF),
        "thresholds": nodes["threshold"].compress(kinds == SplitKind.THRESHOLD),
        "masks": nodes["listed"].compress(kinds == SplitKind.FEW_CATEGORIES),
        "list_sizes": sizes,
        "lists": tree.lists[np.arange(sizes.sum()) + np.repeat(offsets + 1 - (sizes.cumsum() - sizes), sizes)],
        "rows": leaves.rows,
    }
    if isinstance(leaves, ValueLeaves):
        arrays["weights"], arrays["values"] = leaves.weights, leaves.values
        arrays["impurities"] = leaves.impurities.compress(leaves.rows > 1)
        if isinstance(leaves, VectorLeaves):
            arrays["vectors"] = leaves.vectors.ravel()
    else:
        arrays["class_counts"], arrays["classes"] = np.diff(leaves.starts), leaves.classes
        arrays["class_weights"] = leaves.class_weights
    if tree.inner:
        arrays["inner_values"], arrays["inner_impurities"] = tree.inner
    return arrays


def from_arrays(arrays: Arrays, columns: Columns, adds_to: int, count: int) -> Tree:
    """A tree, or a run of `count`. `arrays` has every name, if only for an empty array."""
    nodes, lists = _nodes(arrays, columns, count)
    splits, rows = (len(nodes) - count) // 2, arrays["rows"]
    has_rows = rows.all() if columns.class_count else rows.any()  # an additive model has steps for what it never saw
    require(
        len(rows) == splits + count and has_rows and (rows.sum() if count == 1 else rows.max()) < 2**31, "row counts"
    )
    if columns.class_count:
        return Tree(nodes, lists, _class_leaves(arrays, rows.astype(np.int32), columns.class_count))
    leaves = _value_leaves(arrays, rows.astype(np.int32), adds_to)
    if len(vectors := arrays["vectors"]):
        require(len(vectors) == len(rows) * columns.sums and (abs(vectors) < 1e150).all(), "leaves")
        leaves = VectorLeaves.of(leaves, adds_to, vectors.reshape(len(rows), -1))
    return Tree(nodes, lists, leaves, _inner_values(arrays, splits))


def _nodes(arrays: Arrays, columns: Columns, count: int) -> tuple[Array, Ints]:
    limits, is_categorical, frequent_counts, *_ = columns
    codes, features = arrays["nodes"], arrays["features"]
    require(
        len(codes) > 0 and codes.max() < 2 * MISSING_SEEN and (codes & KIND_BITS).max() <= SplitKind.MANY_CATEGORIES,
        "nodes",
    )
    splits = np.flatnonzero((codes & KIND_BITS) != 0)
    # No links are stored, so there can be no cycle. Only the last tree must not end before the nodes do.
    is_open = (splits < 2 * np.arange(len(splits)) + count).all()
    require(len(codes) == 2 * len(splits) + count and is_open, "tree shape")
    require(len(features) == len(splits) and features.max(initial=0) < len(frequent_counts), "column numbers")
    kinds = codes[splits] & KIND_BITS
    at = {kind: np.flatnonzero(kinds == kind) for kind in SplitKind}
    for kind, name in _ONE_FOR_EACH.items():
        fits = is_categorical[features[at[kind]]] == (kind != SplitKind.THRESHOLD)
        require(len(arrays[name]) == len(fits) and fits.all(), "questions")
    require((codes[splits[at[SplitKind.IS_MISSING]]] & MISSING_YES).all(), "questions")
    thresholds, asked = arrays["thresholds"], features[at[SplitKind.THRESHOLD]]
    in_range = (thresholds >= limits[:, 0][asked]) & (thresholds <= limits[:, 1][asked])
    require((thresholds < np.inf).all() and in_range.all(), "thresholds")
    masks = arrays["masks"].astype(np.int64)
    require(
        masks.all()
        and not (masks >> np.minimum(frequent_counts[features[at[SplitKind.FEW_CATEGORIES]]], MASK_BITS)).any(),
        "categories",
    )
    lists, offsets = _lists(
        arrays["list_sizes"].astype(np.intp), arrays["lists"], frequent_counts[features[at[SplitKind.MANY_CATEGORIES]]]
    )

    nodes = np.zeros(len(codes), NODE)
    nodes["kind"], nodes["threshold"] = codes & KIND_BITS, np.nan
    nodes["missing_yes"], nodes["missing_seen"] = (codes & MISSING_YES) != 0, (codes & MISSING_SEEN) != 0
    nodes["feature"][splits] = features
    nodes["threshold"][splits[at[SplitKind.THRESHOLD]]] = arrays["thresholds"]
    nodes["listed"][splits[at[SplitKind.FEW_CATEGORIES]]] = masks
    nodes["listed"][splits[at[SplitKind.MANY_CATEGORIES]]] = offsets
    shape.link_nodes(nodes)
    return nodes, lists


def _lists(sizes: Ints, categories: Ints, limits: Ints) -> tuple[Ints, Ints]:
    starts = sizes.cumsum() - sizes
    require(_are_ascending_runs(categories, sizes) and (categories < np.repeat(limits, sizes)).all(), "categories")
    return np.insert(categories.astype(np.int32), starts, sizes), starts + np.arange(len(sizes))


def _are_ascending_runs(values: Ints, sizes: Ints) -> bool:
    """Whether `values` is runs of these sizes, none empty, each strictly rising."""
    if not sizes.all() or sizes.sum() != len(values):
        return False
    rises = values[1:] > values[:-1]
    rises[sizes.cumsum()[:-1] - 1] = True
    return bool(rises.all())


def _are_weights(values: Floats) -> bool:
    return bool(((values > 0) & (values < 1e200)).all())


def _are_figures(values: Floats, impurities: Floats) -> bool:
    return bool((abs(values) < 1e150).all() and ((impurities >= 0) & (impurities < 1e300)).all())


def _value_leaves(arrays: Arrays, rows: Ints, adds_to: int) -> ValueLeaves:
    weights, values, stored = arrays["weights"], arrays["values"], arrays["impurities"]
    require(len(weights) == len(values) == len(rows) and len(stored) == (rows > 1).sum(), "leaves")
    require(_are_weights(weights) and _are_figures(values, stored), "leaves")
    impurities = np.zeros(len(rows))
    impurities[np.flatnonzero(rows > 1)] = stored
    return ValueLeaves(rows, weights, values, impurities, adds_to)


def _inner_values(arrays: Arrays, splits: int) -> InnerValues | None:
    values, impurities = arrays["inner_values"], arrays["inner_impurities"]
    require(
        len(values) == len(impurities) and len(values) in (0, splits) and _are_figures(values, impurities),
        "inner nodes",
    )
    return InnerValues(values, impurities) if len(values) else None


def _class_leaves(arrays: Arrays, rows: Ints, class_count: int) -> ClassLeaves:
    sizes, classes, class_weights = arrays["class_counts"].astype(np.intp), arrays["classes"], arrays["class_weights"]
    require(len(sizes) == len(rows) and _are_ascending_runs(classes, sizes) and classes.max() < class_count, "classes")
    require(len(class_weights) == len(classes) and _are_weights(class_weights), "leaves")
    weights = sums_by(np.repeat(np.arange(len(rows)), sizes), class_weights)
    starts = np.append(0, sizes.cumsum()).astype(np.int32)
    return ClassLeaves(rows, weights, starts, classes.astype(np.int32), class_weights)
