"""A single tree with its cross-validation, which scores it and, if asked, chooses its size."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.learn.folds import deal_folds
from treecli.learn.grow import grow_tree
from treecli.learn.options import Options
from treecli.learn.prune import Losses, Prunable, for_folds, held_out_losses, pruning_table
from treecli.learn.ranked import Ranked, balanced
from treecli.learn.watch import Watch
from treecli.model.tree import Tree
from treecli.threads import map_in_order, thread_count


@dataclass(frozen=True)
class Validated:
    tree: Tree
    held_out: Floats | None = None  # each row's output from the fold that did not train on it
    pruning: list[dict[str, Any]] = field(default_factory=list)


def training_weights(data: Ranked, weights: Floats, options: Options) -> Floats:
    return balanced(data, weights) if options.class_weight else weights


def grow_and_validate(data: Ranked, weights: Floats, options: Options, folds: int, watch: Watch) -> Validated:
    watch.begin("Growing the tree" + (" and its folds" if folds else ""), folds + 1)
    if not folds:
        return Validated(grow_tree(data, training_weights(data, weights, options), options, watch, options.jobs))
    assignment = deal_folds(data, folds, options.seed)
    jobs_each = -(-thread_count(options.jobs) // (folds + 1))

    def grow_without(fold: int) -> Tree:
        return grow_tree(
            data, training_weights(data, weights * (assignment != fold), options), options, watch, jobs_each
        )

    def rows_of(fold: int) -> Ints:
        return np.flatnonzero(assignment == fold).astype(np.int32)

    grown = map_in_order(grow_without, range(-1, folds), options.jobs, watch.stop)
    tree, pruning = next(grown), []
    if options.prune:
        whole, fold_trees = Prunable(tree, str(options.criterion)), list(grown)
        alphas, leaves = whole.sizes()
        unit = float(whole.stats.impurities[0]) or 1.0
        loss_weights = training_weights(data, weights, options)

        def losses_of(fold: int) -> Losses:
            watch.advance(0)
            prunable = Prunable(fold_trees[fold], str(options.criterion))
            return held_out_losses(prunable, alphas, data, rows_of(fold), loss_weights, unit)

        def pruned(fold: int) -> Tree:
            # Sized by the other folds' losses, so that a row's own target has no say in how it is predicted.
            alpha = for_folds(alphas)[Losses.pooled(losses[:fold] + losses[fold + 1 :]).choice()]
            return Prunable(fold_trees[fold], str(options.criterion)).at(alpha)

        losses = list(map_in_order(losses_of, range(folds), options.jobs, watch.stop))
        pooled = Losses.pooled(losses)
        tree, pruning = whole.at(alphas[pooled.choice()]), pruning_table(alphas, leaves, pooled, unit)
        grown = map_in_order(pruned, range(folds), options.jobs, watch.stop)
    held_out = np.zeros((data.rows, max(data.class_count, 1)))
    for fold, fold_tree in enumerate(grown):
        rows = rows_of(fold)
        fold_tree.leaves.add_to(held_out, rows, fold_tree.find_leaves(data.values, rows))
    return Validated(tree, held_out, pruning)
