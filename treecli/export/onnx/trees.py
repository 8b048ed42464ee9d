"""The trees as one TreeEnsemble operator, laid out round the faults that onnxruntime has in reading it."""

from collections.abc import Iterator

import numpy as np
from onnx import AttributeProto, numpy_helper

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.messages import TreecliError, spell
from treecli.export.lowering import Program
from treecli.export.onnx.graph import ML, Graph
from treecli.export.tree_code import TreeArrays, tree_arrays_of
from treecli.kernel.common.dtypes import SplitKind
from treecli.model.ensemble import Summand
from treecli.model.trees.tree import Tree

MOST_TESTS = 20_000_000  # at up to 50 bytes each, well within the 2 GB of a protobuf message
DEEPEST = 2000  # onnxruntime recurses on depth, and overflows its stack

_AT_MOST, _ABOVE, _MEMBER = 0, 3, 6  # BRANCH_LEQ, BRANCH_GT and BRANCH_MEMBER
_SPARE_LEAVES = 2  # onnxruntime takes a root for a leaf if its branches have one number, though only one is a leaf
_TENSORS = ("nodes_modes", "nodes_splits", "leaf_weights", "membership_values")


def add_trees(graph: Graph, program: Program, matrix: str, features: list[int]) -> str:
    """The sums of the trees, rows by outputs. `matrix` has a column for each of `features`."""
    positions = np.zeros(len(program.schema.features), np.int64)
    positions[features] = np.arange(len(features))
    parts: list[dict[str, Array]] = []
    nodes, leaves, members = 0, _SPARE_LEAVES, 0
    for summand in program.ensemble.summands():
        if summand.tree.height > DEEPEST:
            raise TreecliError(
                f"ONNX runtimes cannot open a tree over {DEEPEST:,} levels deep. Fit one with {spell('max_depth')}."
            )
        for outputs, values in _layers(summand):
            parts.append(_arrays(summand.tree, outputs, values, positions, nodes, leaves))
            nodes, leaves = nodes + len(parts[-1]["nodes_modes"]), leaves + len(parts[-1]["leaf_weights"])
            members += len(parts[-1]["membership_values"])
        if nodes + members // 6 > MOST_TESTS:  # six listed categories take the room of a test
            raise program.too_large("ONNX")
    spare: dict[str, list[Array]] = {
        "leaf_targetids": [np.zeros(_SPARE_LEAVES, np.int64)],
        "leaf_weights": [np.zeros(_SPARE_LEAVES)],
    }
    sums = graph.add("TreeEnsemble", matrix, domain=ML, n_targets=len(program.ensemble.base))
    for name in list(parts[0]):
        array = np.concatenate([*spare.get(name, []), *(part.pop(name) for part in parts)])
        if len(array):
            _set(graph.nodes[-1].attribute.add(), name, array)
    return sums


def _set(attribute: AttributeProto, name: str, array: Array) -> None:
    """Fill in an attribute as `make_attribute` would, without checking the type of each of millions of numbers."""
    attribute.name = name
    if name in _TENSORS:
        attribute.type = AttributeProto.TENSOR
        attribute.t.CopyFrom(numpy_helper.from_array(array))
    else:
        attribute.type = AttributeProto.INTS
        attribute.ints.extend(array.astype(np.int64).tolist())


def _layers(summand: Summand) -> Iterator[tuple[Ints, Floats]]:
    """An ONNX leaf adds to one output. So a tree is written for its leaves' first addends, again for their second."""
    starts, outputs, values = summand.addends
    counts = np.diff(starts)
    for layer in range(counts.max()):
        has, entries = counts > layer, np.minimum(starts[:-1] + layer, len(values) - 1)
        yield np.where(has, outputs[entries], 0), np.where(has, values[entries], 0.0)


def _arrays(
    tree: Tree, outputs: Ints, values: Floats, positions: Ints, first_node: int, first_leaf: int
) -> dict[str, Array]:
    arrays = tree_arrays_of(tree, outputs, values)
    if not len(arrays.nodes):  # a tree needs a root, so here is one with the same answer on both sides
        arrays = TreeArrays(np.array([0]), np.array([~0]), np.array([~0]))
    nodes, branches = tree.nodes[arrays.nodes], np.stack([arrays.yes, arrays.no], axis=1)
    is_leaf = branches < 0
    leaves = ~branches[is_leaf]
    targets = np.where(is_leaf, first_leaf + np.cumsum(is_leaf).reshape(-1, 2) - 1, first_node + branches)
    compares, lists = nodes["kind"] == SplitKind.THRESHOLD, nodes["kind"] >= SplitKind.FEW_CATEGORIES
    owners, categories = tree.listed_categories(arrays.nodes)
    set_ends = np.searchsorted(owners, np.flatnonzero(lists), "right")
    return {
        "tree_roots": np.array([first_node]),
        "nodes_featureids": positions[nodes["feature"]],
        # Nothing is above infinity, so only a missing value answers Yes to that.
        "nodes_modes": np.select([compares, lists], [_AT_MOST, _MEMBER], _ABOVE).astype(np.uint8),
        "nodes_splits": np.where(compares, nodes["threshold"], np.inf),
        "nodes_missing_value_tracks_true": nodes["missing_yes"],
        "nodes_truenodeids": targets[:, 0],
        "nodes_trueleafs": is_leaf[:, 0],
        "nodes_falsenodeids": targets[:, 1],
        "nodes_falseleafs": is_leaf[:, 1],
        "membership_values": np.insert(Graph.FIRST_CODE + categories.astype(np.float64), set_ends, np.nan),
        "leaf_targetids": outputs[leaves],
        "leaf_weights": values[leaves],
    }
