"""A tree's figures node by node. They take more memory than the tree, so they are worked out when wanted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask, sums_by
from treecli.kernel.common.dtypes import SplitKind
from treecli.kernel.criteria.base import Criterion
from treecli.kernel.tree import shape
from treecli.model.decision import Decision
from treecli.model.objectives import Objective
from treecli.model.trees.leaves import ClassLeaves, Outline, Pooled
from treecli.model.trees.tree import InnerValues, Tree


class NodeStats:
    def __init__(self, tree: Tree, criterion: Criterion) -> None:
        self.tree, self.criterion = tree, criterion
        self.parents, self.depths, self.first_leaves, self.last_leaves = shape.outline(tree.nodes)
        self.weights = tree.sum_up(tree.leaves.weights)
        self._outline = Outline(tree.nodes, self.first_leaves, self.last_leaves, self.weights)
        self.predictions, self.confidences, self.impurities = tree.leaves.pooled(criterion, self._outline)
        if tree.inner:
            self.predictions[tree.is_split], self.impurities[tree.is_split] = tree.inner

    def answers(self, decision: Decision) -> Floats | Ints:
        """Each node's number, or its class's index."""
        if not decision.cutoff:  # spares a matrix of nodes by up to 1,000 classes
            return self.predictions
        weights = np.stack([self.weights_of(label) for label in (0, 1)], axis=1)
        weights /= [weight or 1 for weight in decision.class_weights or (1, 1)]  # a threshold is on true shares
        return decision.classes(weights / weights.sum(axis=1, keepdims=True))

    def weights_of(self, label: int) -> Floats:
        """Each node's weight of one class."""
        assert isinstance(self.tree.leaves, ClassLeaves)
        return self.tree.sum_up(self.tree.leaves.weights_of(label))

    def weights_times(self, class_factors: Floats) -> Floats:
        """Each node's weight, with each class's times its factor."""
        leaves = self.tree.leaves
        if not isinstance(leaves, ClassLeaves):
            return self.weights
        return self.tree.sum_up(
            np.add.reduceat(leaves.class_weights * class_factors[leaves.classes], leaves.starts[:-1])
        )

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

    @property
    def leaf_impurity(self) -> float:
        """The weighted mean impurity of the leaves."""
        return float(np.average(self.impurities, weights=self.weights * ~self.tree.is_split))

    def gains_by_feature(self, feature_count: int) -> Floats:
        return sums_by(self.tree.nodes["feature"], self.gains, feature_count)

    def leaves_of(self, node: int) -> slice:
        return slice(self.first_leaves[node], self.last_leaves[node])

    def class_weights(self, node: int, class_count: int) -> Floats:
        assert isinstance(self.tree.leaves, ClassLeaves)
        return self.tree.leaves.totals(self.first_leaves[node], self.last_leaves[node], class_count)

    def path_to(self, node: int) -> list[int]:
        path = [node]
        while path[-1]:
            path.append(int(self.parents[path[-1]]))
        return path[::-1]

    def settled(self, objective: Objective, directions: Sequence[int]) -> tuple[Floats, Floats]:
        """Each node's gain, and its number or its second class's share: as estimated, and within any directions."""
        if isinstance(self.tree.leaves, ClassLeaves):
            values = self.weights_of(1) / self.weights
        else:
            values = objective.estimates(self.parents, self.predictions.astype(np.float64), self.weights)
        if not directions:
            return self.gains, values
        values, kept = shape.clip_values(self.tree.nodes, values, self.weights, np.array(directions, np.int8))
        return self.gains * kept, values

    def with_values(self, values: Floats) -> Tree:
        """The tree with these values for its nodes."""
        tree = self.tree
        inner = tree.inner and tree.inner._replace(values=values[tree.is_split])
        return replace(tree, leaves=tree.leaves.with_values(values[~tree.is_split]), inner=inner)

    def cut(self, stays_split: Mask) -> Tree:
        """The tree with only these splits, each of whose ancestors must be among them."""
        kept = np.flatnonzero(stays_split[self.parents] | (self.parents < 0))
        nodes, ends = self.tree.nodes[kept], ~stays_split[kept]
        nodes[ends] = (np.nan, 0, 0, 0, SplitKind.LEAF, 0, 0)
        shape.link_nodes(nodes)
        inner = self.tree.inner and InnerValues(*(part[stays_split[self.tree.is_split]] for part in self.tree.inner))
        last = kept[ends]
        outline = Outline._make(part[last] for part in self._outline)
        pooled = Pooled(self.predictions[last], np.empty(0), self.impurities[last])
        leaves = self.tree.leaves.merged(outline, self.rows[last].astype(np.int32), pooled)
        return Tree(nodes, self.tree.lists, leaves, inner)
