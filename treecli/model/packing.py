"""Trees to and from one block of little-endian bytes. Unpacking checks every node before the kernel sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats, Ints
from treecli.data.schema import Schema
from treecli.io.dates import EARLIEST, LATEST
from treecli.kernel import shape
from treecli.kernel.layout import MASK_BITS, NODE, Ask
from treecli.model.leaves import ClassLeaves, Leaves, MeanLeaves
from treecli.model.tree import Tree

Arrays = dict[str, NDArray[Any]]
Contents = list[list[tuple[str, int]]]  # for each tree, the type and length of each of its arrays

_COMMON = ("asks", "features", "thresholds", "masks", "list_sizes", "lists", "rows")
_MEANS = ("weights", "means", "variances")
_CLASSES = ("class_counts", "classes", "amounts")
_FRACTIONAL = ("thresholds", "weights", "means", "variances", "amounts")
_WHOLE_TYPES = ("<u1", "<u2", "<u4")
_MISSING_YES, _MISSING_SEEN = 8, 16  # bits of `asks`, above the kind


def pack(trees: Sequence[Tree]) -> tuple[Contents, bytes]:
    contents, parts = [], []
    for tree in trees:
        arrays = [_narrowest(array) for array in _to_arrays(tree)]
        contents.append([(f"<{array.dtype.str[1:]}", len(array)) for array in arrays])
        parts += [array.tobytes() for array in arrays]
    return contents, b"".join(parts)


def _narrowest(array: NDArray[Any]) -> NDArray[Any]:
    if array.min(initial=0) >= 0 and (largest := array.max(initial=0)) < 2**32:
        whole = array.astype(np.min_scalar_type(int(largest)).newbyteorder("<"))
        if (whole == array).all():
            return whole
    return array.astype("<f8", copy=False)


def _to_arrays(tree: Tree) -> list[NDArray[Any]]:
    """In the order of _COMMON, then _MEANS or _CLASSES."""
    nodes, leaves = tree.nodes, tree.leaves
    kinds = nodes["kind"].copy()
    offsets = nodes["listed"].compress(kinds == Ask.MANY_CATEGORIES).astype(np.intp)
    sizes = tree.lists[offsets]
    common = [
        kinds + nodes["missing_yes"] * _MISSING_YES + nodes["missing_seen"] * _MISSING_SEEN,
        nodes["feature"].compress(kinds != Ask.LEAF),
        nodes["threshold"].compress(kinds == Ask.THRESHOLD),
        nodes["listed"].compress(kinds == Ask.FEW_CATEGORIES),
        sizes,
        tree.lists[np.arange(sizes.sum()) + np.repeat(offsets + 1 - (sizes.cumsum() - sizes), sizes)],
        leaves.rows,
    ]
    if isinstance(leaves, MeanLeaves):
        return [*common, leaves.weights, leaves.means, leaves.variances.compress(leaves.rows > 1)]
    return [*common, np.diff(leaves.starts), leaves.classes, leaves.amounts]


def unpack(contents: Contents, block: bytes, schema: Schema) -> list[Tree]:
    """Raises ValueError unless the bytes are whole trees that fit the schema."""
    names = _COMMON + (_CLASSES if schema.classes else _MEANS)
    kinds = np.array([column.kind for column in schema.features])
    listable = np.array([column.vocabulary.listable for column in schema.features])
    is_date, is_categorical = kinds == "date", kinds == "categorical"
    trees, offset = [], 0
    for layout in contents:
        arrays: Arrays = {}
        for name, (dtype, length) in zip(names, layout, strict=True):
            _require(length >= 0 and (dtype in _WHOLE_TYPES or (dtype == "<f8" and name in _FRACTIONAL)), "array types")
            stored = np.frombuffer(block, dtype, length, offset)
            arrays[name] = stored.astype(np.float64) if name in _FRACTIONAL else stored
            offset += stored.nbytes
        nodes, lists = _nodes(arrays, is_date, is_categorical, listable)
        trees.append(Tree(nodes, lists, _leaves(arrays, len(nodes) // 2 + 1, len(schema.classes))))
    _require(bool(trees) and offset == len(block), "array sizes")
    return trees


def _require(holds: bool | np.bool_, what: str) -> None:
    if not holds:
        raise ValueError(f"impossible {what}")


def _nodes(
    arrays: Arrays, is_date: NDArray[Any], is_categorical: NDArray[Any], listable: Ints
) -> tuple[NDArray[Any], Ints]:
    asks, features = arrays["asks"], arrays["features"]
    _require(len(asks) > 0 and asks.max() < 2 * _MISSING_SEEN and (asks & 7).max() <= Ask.MANY_CATEGORIES, "nodes")
    splits = np.flatnonzero((asks & 7) != 0)
    # No links are stored, so there can be no cycle. The splits must only stay ahead of the leaves to the very end.
    _require(len(asks) == 2 * len(splits) + 1 and (splits <= 2 * np.arange(len(splits))).all(), "tree shape")
    _require(len(features) == len(splits) and features.max(initial=0) < len(listable), "column numbers")
    kinds = asks[splits] & 7
    at = {ask: np.flatnonzero(kinds == ask) for ask in Ask}
    for ask, name in {
        Ask.THRESHOLD: "thresholds",
        Ask.FEW_CATEGORIES: "masks",
        Ask.MANY_CATEGORIES: "list_sizes",
    }.items():
        fits = is_categorical[features[at[ask]]] == (ask != Ask.THRESHOLD)
        _require(len(arrays[name]) == len(fits) and fits.all(), "questions")
    _require((asks[splits[at[Ask.IS_MISSING]]] & _MISSING_YES).all(), "questions")
    dates = arrays["thresholds"][is_date[features[at[Ask.THRESHOLD]]]]
    _require((arrays["thresholds"] < np.inf).all() and ((dates >= EARLIEST) & (dates <= LATEST)).all(), "thresholds")
    masks = arrays["masks"].astype(np.int64)
    _require(
        masks.all() and not (masks >> np.minimum(listable[features[at[Ask.FEW_CATEGORIES]]], MASK_BITS)).any(),
        "categories",
    )
    lists, offsets = _lists(
        arrays["list_sizes"].astype(np.intp), arrays["lists"], listable[features[at[Ask.MANY_CATEGORIES]]]
    )

    nodes = np.zeros(len(asks), NODE)
    nodes["kind"], nodes["threshold"] = asks & 7, np.nan
    nodes["missing_yes"], nodes["missing_seen"] = (asks & _MISSING_YES) != 0, (asks & _MISSING_SEEN) != 0
    nodes["feature"][splits] = features
    nodes["threshold"][splits[at[Ask.THRESHOLD]]] = arrays["thresholds"]
    nodes["listed"][splits[at[Ask.FEW_CATEGORIES]]] = masks
    nodes["listed"][splits[at[Ask.MANY_CATEGORIES]]] = offsets
    shape.link_nodes(nodes)
    return nodes, lists


def _lists(sizes: Ints, categories: Ints, limits: Ints) -> tuple[Ints, Ints]:
    starts = sizes.cumsum() - sizes
    _require(_are_ascending_runs(categories, sizes) and (categories < np.repeat(limits, sizes)).all(), "categories")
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


def _leaves(arrays: Arrays, count: int, class_count: int) -> Leaves:
    _require(len(arrays["rows"]) == count and arrays["rows"].all() and arrays["rows"].sum() < 2**31, "row counts")
    rows = arrays["rows"].astype(np.int32)
    if not class_count:
        weights, means, stored = (arrays[name] for name in _MEANS)
        _require(len(weights) == len(means) == count and len(stored) == (rows > 1).sum(), "leaves")
        _require(
            _are_weights(weights) and (abs(means) < 1e150).all() and ((stored >= 0) & (stored < 1e300)).all(), "leaves"
        )
        variances = np.zeros(count)
        variances[np.flatnonzero(rows > 1)] = stored
        return MeanLeaves(rows, weights, means, variances)
    sizes, classes, amounts = arrays["class_counts"].astype(np.intp), arrays["classes"], arrays["amounts"]
    _require(len(sizes) == count and _are_ascending_runs(classes, sizes) and classes.max() < class_count, "classes")
    _require(len(amounts) == len(classes) and _are_weights(amounts), "leaves")
    weights = np.bincount(np.repeat(np.arange(count), sizes), amounts).astype(np.float64)
    return ClassLeaves(rows, weights, np.append(0, sizes.cumsum()).astype(np.int32), classes.astype(np.int32), amounts)
