"""One tree as flat arrays. Nodes are numbered depth first, so a split's Yes child is the node after it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats, Ints, Mask
from treecli.kernel import shape, walk
from treecli.kernel.layout import Ask
from treecli.model.leaves import ClassLeaves, Leaves, MeanLeaves


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: NDArray[Any]  # of kernel.layout.NODE
    lists: Ints  # for each MANY_CATEGORIES node, a count and then that many ascending category indices
    leaves: Leaves

    @property
    def is_split(self) -> Mask:
        is_split: Mask = self.nodes["kind"] != 0
        return is_split

    @property
    def leaf_count(self) -> int:
        return len(self.leaves.rows)

    @property
    def height(self) -> int:
        return int(shape.outline(self.nodes)[1].max())

    @cached_property
    def asks_categories(self) -> bool:
        return bool(self.nodes["kind"].max() >= Ask.FEW_CATEGORIES)

    def find_leaves(self, values: Floats, rows: Ints, gaps: bool = True) -> Ints:
        """The leaf number of each of `rows` (int32) in `values`, which is features by rows. Quicker with no `gaps`."""
        leaves = np.empty(len(rows), np.int32)
        walk.find_leaves(self.nodes, self.lists, values, rows, self.asks_categories, gaps, leaves)
        return leaves

    def sum_up(self, leaf_values: Floats) -> Floats:
        totals: Floats = shape.sum_up(self.nodes, leaf_values)
        return totals


class NodeStats:
    """A tree's figures node by node. They take more memory than the tree, so they are worked out when wanted."""

    def __init__(self, tree: Tree, criterion: str) -> None:
        self.tree, self.criterion, leaves = tree, criterion, tree.leaves
        self.parents, self.depths, self.first_leaves, self.last_leaves = shape.outline(tree.nodes)
        self.weights = tree.sum_up(leaves.weights)
        self.predictions: Floats | Ints  # a mean, or a class index
        self.impurities: Floats
        self.confidences: Floats = np.empty(0)  # the share of the predicted class
        if isinstance(leaves, MeanLeaves):
            moments = shape.pool_moments(tree.nodes, self.weights, leaves.means, leaves.variances)
            self.predictions, self.impurities = moments
        else:
            runs = leaves.starts[self.first_leaves], leaves.starts[self.last_leaves]
            pooled = shape.pool_classes(*runs, leaves.classes, leaves.amounts, criterion == "entropy")
            self.predictions, self.confidences, self.impurities = pooled

    @cached_property
    def rows(self) -> Ints:
        return self.tree.sum_up(self.tree.leaves.rows.astype(np.float64)).astype(np.int64)

    @cached_property
    def gains(self) -> Floats:
        """The weight times impurity that each split removes, over the root's weight; 0 for a leaf."""
        splits = np.flatnonzero(self.tree.is_split)
        totals = self.weights / self.weights[0] * self.impurities
        gains = np.zeros(len(totals))
        gains[splits] = totals[splits] - totals[splits + 1] - totals[self.tree.nodes["no"][splits]]
        return np.where(gains > 1e-14 * totals, gains, 0.0)

    def class_weights(self, node: int, class_count: int) -> Floats:
        assert isinstance(self.tree.leaves, ClassLeaves)
        return self.tree.leaves.totals(self.first_leaves[node], self.last_leaves[node], class_count)

    def path_to(self, node: int) -> list[int]:
        path = [node]
        while path[-1]:
            path.append(int(self.parents[path[-1]]))
        return path[::-1]

    def cut(self, stays_split: Mask) -> Tree:
        """The tree with only these splits, each of whose ancestors must be among them."""
        kept = np.flatnonzero(stays_split[self.parents] | (self.parents < 0))
        nodes, ends = self.tree.nodes[kept], ~stays_split[kept]
        nodes[ends] = (np.nan, 0, 0, 0, Ask.LEAF, 0, 0)
        shape.link_nodes(nodes)
        return Tree(nodes, self.tree.lists, self._pooled_leaves(kept[ends]))

    def _pooled_leaves(self, ends: Ints) -> Leaves:
        leaves, rows = self.tree.leaves, self.rows[ends].astype(np.int32)
        if isinstance(leaves, MeanLeaves):
            return MeanLeaves(
                rows, self.weights[ends], self.predictions[ends].astype(np.float64), self.impurities[ends]
            )
        width = int(leaves.classes.max()) + 1
        owners = np.searchsorted(self.first_leaves[ends], leaves.owners, "right") - 1
        pairs, entries = np.unique(owners * width + leaves.classes, return_inverse=True)
        amounts = np.bincount(entries, leaves.amounts).astype(np.float64)
        starts = np.searchsorted(pairs // width, np.arange(len(ends) + 1)).astype(np.int32)
        weights = np.bincount(pairs // width, amounts).astype(np.float64)
        return ClassLeaves(rows, weights, starts, (pairs % width).astype(np.int32), amounts)
