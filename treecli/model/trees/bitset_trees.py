"""A booster's many small trees, laid out for kernel/predict/bitset_walk.py. The sums are a plain walk's, to the bit."""

from collections.abc import Sequence

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.threads import run_in_slices
from treecli.kernel.common.dtypes import SplitKind
from treecli.kernel.predict.bitset_walk import add_trees
from treecli.model.trees.concatenation import concatenate_trees
from treecli.model.trees.leaves import ValueLeaves
from treecli.model.trees.tree import Tree

MOST_LEAVES = 256
_STEPS_AT_A_TIME = 20_000_000  # rows times trees in one piece of work


class BitsetTrees:
    def __init__(self, trees: Sequence[Tree], scales: Sequence[float]) -> None:
        """Their leaves must hold numbers, and as many in each."""
        run = concatenate_trees(trees)
        assert isinstance(run.leaves, ValueLeaves)
        nodes, (listing, categories) = run.nodes, run.listed_categories()
        compares, takes_gaps = (
            np.flatnonzero(nodes["kind"] == SplitKind.THRESHOLD),
            np.flatnonzero(nodes["missing_yes"] * nodes["kind"]),
        )
        # A node's Yes rows are an exclusive or of sets. A category is those up to it, but not up to the one before.
        owners = np.concatenate([compares, listing, listing, takes_gaps])
        limits = np.concatenate(
            [nodes["threshold"][compares], categories, categories - 1, np.full(len(takes_gaps), np.nan)]
        )
        asked = nodes["feature"][owners]
        self._features = np.unique(asked).astype(np.int64)
        numbers, thresholds, first_sets = np.zeros(len(owners) + 1, np.int64), [np.empty(0)], [0]
        by_feature = asked.argsort(kind="stable")
        for own in np.split(by_feature, asked[by_feature].searchsorted(self._features))[1:]:
            distinct = np.unique(limits[own][~np.isnan(limits[own])])
            numbers[own] = first_sets[-1] + np.where(np.isnan(limits[own]), 0, 1 + distinct.searchsorted(limits[own]))
            thresholds.append(np.concatenate([[np.nan], distinct, [np.inf]]))
            first_sets.append(first_sets[-1] + len(thresholds[-1]))
        order = owners.argsort(kind="stable")
        self._arrays = (
            nodes,
            owners[order].searchsorted(np.arange(len(nodes) + 1)).astype(np.int64),  # where each node's sets start
            numbers[np.append(order, -1)],  # in this list of them
            np.repeat(scales, [tree.leaf_count for tree in trees])[:, None] * run.leaves.additions,
            np.array([tree.leaves.adds_to for tree in trees], np.int64),
            self._features,
            np.array(first_sets, np.int64),  # of each of those features
            np.concatenate(thresholds),  # of each set
        )
        self.count = len(trees)

    def add_to(self, totals: Floats, values: Floats, jobs: int | None) -> None:
        def add(rows: slice) -> None:
            add_trees(*self._arrays, values, rows.start, rows.stop, totals)

        steps_a_row = self.count + 20 * len(self._features)
        run_in_slices(add, values.shape[1], max(_STEPS_AT_A_TIME // steps_a_row, 512), jobs)
