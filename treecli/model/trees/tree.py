"""One tree as flat arrays. Nodes are numbered depth first, so a split's Yes child is the node after it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Array, Floats, Ints, Mask
from treecli.data.feature_matrix import FeatureMatrix, Features
from treecli.kernel.common.dtypes import MASK_BITS, SplitKind
from treecli.kernel.predict import keyed_walk, term_walk, traversal
from treecli.kernel.tree import shape
from treecli.model.trees.leaves import Leaves

_MOST_SLOW_SHARE = 0.1


class CompactTree(NamedTuple):
    nodes: NDArray[np.uint32]
    origins: Ints
    is_masked: NDArray[np.uint8]  # for each feature, whether it is asked about few categories


class InnerValues(NamedTuple):
    """Each split's own figures, where they are no mean of its leaves': a median, say, or a Newton step."""

    values: Floats
    impurities: Floats


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: Array  # of the kernel's NODE
    lists: Ints  # for each MANY_CATEGORIES node, a count and then that many ascending category indices
    leaves: Leaves
    inner: InnerValues | None = None

    @property
    def is_split(self) -> Mask:
        is_split: Mask = self.nodes["kind"] != 0
        return is_split

    @property
    def leaf_count(self) -> int:
        return len(self.leaves.rows)

    @property
    def split_features(self) -> Ints:
        features: Ints = self.nodes["feature"][self.is_split]
        return features

    @cached_property
    def hardened(self) -> "Tree":
        """The tree that casts one whole vote."""
        return replace(self, leaves=self.leaves.hardened())

    @property
    def height(self) -> int:
        return int(shape.outline(self.nodes)[1].max())

    @cached_property
    def asks_categories(self) -> bool:
        return bool(self.nodes["kind"].max() >= SplitKind.FEW_CATEGORIES)

    def listed_categories(self, nodes: Ints | slice = slice(None)) -> tuple[Ints, Ints]:
        """Every category that answers Yes at these nodes, in their order: its node's position, and its own index."""
        kinds, listed = self.nodes["kind"][nodes], self.nodes["listed"][nodes].astype(np.int64)
        few, many = (
            np.flatnonzero(kinds == SplitKind.FEW_CATEGORIES),
            np.flatnonzero(kinds == SplitKind.MANY_CATEGORIES),
        )
        masks, bits = np.nonzero(listed[few, None] >> np.arange(MASK_BITS) & 1)
        counts = self.lists[listed[many]]
        places = np.arange(counts.sum()) + np.repeat(listed[many] + 1 - (np.cumsum(counts) - counts), counts)
        owners = np.r_[few[masks], np.repeat(many, counts)]
        order = np.argsort(owners, kind="stable")
        return owners[order], np.r_[bits, self.lists[places]][order]

    def renumbered(self, places: Ints) -> "Tree":
        """The tree that asks about feature `places[i]` where this one asks about feature i."""
        nodes = self.nodes.copy()
        nodes["feature"] = np.where(self.is_split, places[nodes["feature"]], 0)
        return replace(self, nodes=nodes)

    def find_leaves(self, features: Features, rows: Ints | None = None, has_missing: bool = True) -> Ints:
        """The leaf number of each row, or of just these `rows` (int32)."""
        values, terms = FeatureMatrix.of(features)
        rows = np.arange(values.shape[1], dtype=np.int32) if rows is None else rows
        leaves = np.empty(len(rows), np.int32)
        if terms.count:
            term_walk.find_leaves(self.nodes, self.lists, values, terms, rows, leaves)
        else:
            traversal.find_leaves(self.nodes, self.lists, values, rows, self.asks_categories, has_missing, leaves)
        return leaves

    def find_keyed_leaves(self, rows: keyed_walk.KeyedRows) -> Ints:
        """A faster `find_leaves`, for a tree that `suits_keyed_walk` and rows keyed for its `compact` masks."""
        leaves: Ints = rows.find_leaves(self.nodes, self.lists, self.compact.nodes, self.compact.origins)
        return leaves

    def suits_keyed_walk(self, rows: int) -> bool:
        """Whether so many rows repay making a compact copy of it, and seldom meet the questions that are slow there."""
        return len(self.nodes) <= min(8 * rows, keyed_walk.MOST_NODES) and self._slow_share <= _MOST_SLOW_SHARE

    @cached_property
    def _slow_share(self) -> float:
        kinds = self.nodes["kind"]
        if not (is_slow := (kinds == SplitKind.IS_MISSING) | (kinds == SplitKind.MANY_CATEGORIES)).any():
            return 0
        visits = self.sum_up(self.leaves.weights)
        return float(visits[is_slow].sum() / visits[self.is_split].sum())

    @cached_property
    def compact(self) -> CompactTree:
        is_masked = np.zeros(keyed_walk.MOST_COLUMNS, np.uint8)
        nodes, origins = keyed_walk.compact_nodes(self.nodes, is_masked)
        return CompactTree(nodes, origins, is_masked)

    def find_nodes(self, features: Features) -> Ints:
        """The node id of each row's leaf."""
        return np.flatnonzero(~self.is_split)[self.find_leaves(features)]

    def sum_up(self, leaf_values: Floats) -> Floats:
        totals: Floats = shape.sum_up(self.nodes, leaf_values)
        return totals
