"""A single tree on blocks: best split first up to a number of leaves, and pruned on one set of held-out rows."""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.large.holdout import Role
from treecli.kernel.boosting.units import plain_units
from treecli.kernel.common.dtypes import NODE_RECORD, SplitKind
from treecli.learn.learner import FitResult
from treecli.learn.out_of_core.block import RowBlock, Workspace
from treecli.learn.out_of_core.grower import Grower
from treecli.learn.out_of_core.learner import ALL_ROLES, Attempt, BlockLearner, SpilledRows
from treecli.learn.out_of_core.tree_splits import TreeSplits
from treecli.learn.tree.grow import finish_tree
from treecli.learn.tree.learner import CartLearner
from treecli.learn.tree.params import NO_LIMIT
from treecli.learn.tree.pruning import (
    PrunableTree,
    chosen_size,
    for_folds,
    held_out_losses,
    pruning_steps,
    ranking_losses,
)
from treecli.model.objectives import SQUARED_ERROR
from treecli.model.trees.leaves import ClassLeaves, ValueLeaves
from treecli.model.trees.node_stats import NodeStats
from treecli.model.trees.tree import Tree

_USUAL_LEAVES, _USUAL_CLASSES = 4096, 4  # each leaf costs a histogram for each class, so more classes get fewer


class BlockTree(BlockLearner):
    def __init__(self, learner: CartLearner) -> None:
        self._learner, self._params, self.chooses = learner, learner.params, learner.prune

    def attempt(self, rows: SpilledRows) -> Attempt:
        learner, params = self._learner, self._params
        most = params.max_leaf_nodes or _USUAL_LEAVES * _USUAL_CLASSES // max(len(rows.pool.classes), _USUAL_CLASSES)
        lasts = [Role.TRAIN] * rows.needs_trial + [ALL_ROLES]
        with learner.monitor.stage("Growing the tree" + " and its trial" * rows.needs_trial, len(lasts)):
            grown = [self._grown(rows, last, most) for last in lasts]
        settings, steps = {"max_leaf_nodes": most} if grown[-1].leaf_count == most else {}, []
        if learner.prune:
            trial, whole = (
                PrunableTree(NodeStats(one, params.criterion), params.objective, params.monotonic_cst) for one in grown
            )
            alphas, leaves = whole.sizes(params.ccp_alpha)
            unit, choosing = float(whole.stats.impurities[0]) or 1.0, rows.choosing(learner)
            every = np.ones(choosing.rows, bool)
            losses = held_out_losses(trial, alphas, choosing, every, unit)
            # A smaller tree may be as much worse as all the rows could not tell, and not just as these cannot.
            strictness = (rows.count(ALL_ROLES) / choosing.rows) ** 0.5
            chosen = chosen_size(
                losses, leaves, lambda at: ranking_losses(trial, alphas[at:], choosing, every), strictness
            )
            trees = [trial.at(for_folds(alphas)[chosen]), whole.at(alphas[chosen])]
            steps = pruning_steps(list(map(whole.rounded, alphas)), leaves, losses, unit, chosen)
        else:
            trees = [finish_tree(one, params) for one in grown]
        *tried, final = (learner.as_ensemble(one, rows.stand_in(last)) for one, last in zip(trees, lasts, strict=True))
        return Attempt(tried[0] if tried else None, lambda: FitResult(final, pruning=steps, settings=settings))

    def _grown(self, rows: SpilledRows, last: Role, most_leaves: int) -> Tree:
        """Before pruning. Each node's value is that of its own rows."""
        params, shards, classes = self._params, rows.shards, len(rows.pool.classes)
        whole = self._learner.weighted(rows.stand_in(last))
        least_split = max(params.min_samples_split, 2 * params.min_samples_leaf)
        depth = params.max_depth or NO_LIMIT
        grower = Grower(shards, rows.layout, min(most_leaves, 1 << min(depth, 31)), depth, least_split, classes or 1)
        origin = whole.mean_output()[0] if not classes and params.objective.link == "identity" else 0.0
        shards.begin(Workspace(1, grower.most_nodes))
        shards.then(RowBlock.begin, last=last, class_factors=rows.class_factors(self._learner, last), scores=[origin])
        if classes:
            shards.then(RowBlock.weigh)
        else:
            shards.then(RowBlock.differentiate, objective=SQUARED_ERROR)
        shards.then(
            RowBlock.start_tree, units=(units := plain_units(*(sizes := shards.magnitudes()), rows.count(last)))
        )
        unit = 0.0 if classes or not 0 < sizes[2] < np.inf else sizes[2] / 2**62  # of squared gradients
        grower = replace(grower, square_scale=unit and 1 / (unit * units["gradient_scale"]) / units["gradient_scale"])
        splits = TreeSplits(replace(params, min_samples_split=least_split), rows.layout, units, classes, origin, unit)
        return self._tree(rows, splits, grower.grow(splits, 0, self._learner.monitor.advance), origin)

    def _tree(self, rows: SpilledRows, splits: TreeSplits, kept: dict[int, int], origin: float) -> Tree:
        order, waiting = [], [0]
        while waiting:
            order.append(at := waiting.pop())
            waiting += [kept[at] + 1, kept[at]] if at in kept else []
        leaf = np.zeros((), NODE_RECORD)
        leaf["node"] = np.nan, 0, 0, 0, SplitKind.LEAF, 0, 0
        nodes = rows.layout.nodes_of(np.array([splits.nodes[at].record if at in kept else leaf for at in order]))
        leaves = np.array([at for at in order if at not in kept])
        totals = np.array([splits.nodes[at].totals for at in leaves])
        counts = totals[:, 0].astype(np.int32)
        if rows.pool.classes:
            return Tree(*nodes, ClassLeaves.of(counts, totals[:, 2:]))
        return Tree(*nodes, self._value_leaves(rows, leaves, counts, origin + totals[:, 2] / totals[:, 1]))

    def _value_leaves(self, rows: SpilledRows, leaves: Ints, counts: Ints, rough: Floats) -> ValueLeaves:
        """A histogram's means are rounded, so one more pass finds the true ones, and another the loss about them."""
        objective = self._params.objective

        def sums(centres: Floats) -> Floats:
            asked = {"leaves": leaves, "centres": centres, "objective": objective}
            return rows.shards.exact((3, len(leaves)), RowBlock.add_leaf_sums, **asked)

        weights, excess, _ = sums(rough)
        means = np.clip(rough + excess / weights, rows.least_target, None)
        return ValueLeaves(counts, weights, means + 0.0, objective.impurity_share * sums(means)[2] / weights)
