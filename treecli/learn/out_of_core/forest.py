"""A forest from blocks. Every few trees get a fresh sample of rows that fits in memory, and grow as usual."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from treecli.common.memory import trim_heap
from treecli.common.messages import counted
from treecli.data.dataset import Dataset
from treecli.data.large.holdout import Role
from treecli.data.large.table import Purpose
from treecli.kernel.common.dtypes import COLUMN_KINDS, SplitKind
from treecli.learn.boosting.bins import BinLayout
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.learner import FitResult
from treecli.learn.out_of_core.block import DrawnRows, RowBlock
from treecli.learn.out_of_core.learner import ALL_ROLES, Attempt, BlockLearner, SpilledRows
from treecli.learn.out_of_core.shard import Query
from treecli.model.ensemble import Ensemble
from treecli.model.trees.tree import Tree

_TREES_A_SAMPLE = 10
_SAMPLE_SHARE, _BYTES_A_CELL, _BYTES_A_ROW = 0.2, 20, 200  # of the memory limit, and what a sample takes as trees grow
_LEAF_SHARE, _BYTES_A_LEAF, _BYTES_A_CLASS, _MOST_CLASSES_A_LEAF = 0.2, 80, 12, 10  # likewise for the forest itself
_ROWS_A_LEAF = 2  # of a sample, as a multiple of the least, since a bootstrap leaves a third out
_LEAST_ROWS, _MOST_ROWS, _LEAST_LEAVES = 10_000, 1_000_000, 256


class BlockForest(BlockLearner):
    chooses = False

    def __init__(self, learner: ForestLearner, sizes_leaves: bool) -> None:
        """Unless it `sizes_leaves`, the samples shrink until a forest of the given ones fits."""
        self._learner, self._sizes_leaves = learner, sizes_leaves

    def attempt(self, rows: SpilledRows) -> Attempt:
        given = self._learner
        if given.grid:
            train = rows.pool.take(np.flatnonzero(rows.roles == Role.TRAIN))
            train = train if given.cv.most_folds(train) else replace(train, groups=None, times=None)
            given = given.settled(given.prepared(train))
        size, least = self._sizes(given, rows)
        learner = replace(given, params=replace(given.params, min_samples_leaf=least))

        def finish() -> FitResult:
            forest = _grown(learner, rows, ALL_ROLES, size, f"Growing {counted(learner.n_trees, 'tree')}")
            return FitResult(forest, settings=learner.settings, chose_settings=self._learner.grid is not None)

        trial = _grown(learner.smaller, rows, Role.TRAIN, size, "Trying a forest") if rows.needs_trial else None
        return Attempt(trial, finish, size)

    def _sizes(self, learner: ForestLearner, rows: SpilledRows) -> tuple[int, int]:
        """The rows in a sample and the least in a leaf, such that a sample and the forest both fit."""
        params, least = learner.params, learner.params.min_samples_leaf
        # A worker holds a sample but not the forest, so it can spare twice the share.
        memory = min(rows.memory, 2 * learner.cluster.least_memory) if learner.cluster else rows.memory
        fitting = _SAMPLE_SHARE * memory / (_BYTES_A_CELL * rows.pool.dense_count + _BYTES_A_ROW)
        size = min(max(int(fitting), _LEAST_ROWS), _MOST_ROWS, rows.count(ALL_ROLES))
        a_leaf = _BYTES_A_LEAF + _BYTES_A_CLASS * min(len(rows.pool.classes), _MOST_CLASSES_A_LEAF)
        leaves = max(_LEAF_SHARE * rows.memory / a_leaf / learner.n_trees, _LEAST_LEAVES)
        if min(params.max_leaf_nodes or size, 1 << min(params.max_depth or 31, 31)) <= leaves:
            return size, least
        least = max(least, math.ceil(size / (_ROWS_A_LEAF * leaves))) if self._sizes_leaves else least
        return min(size, int(_ROWS_A_LEAF * leaves * least)), least


def _grown(learner: ForestLearner, rows: SpilledRows, last: Role, size: int, stage: str) -> Ensemble:
    trees, factors = list[Tree](), rows.class_factors(learner, last)
    rows.shards.begin(None)
    with learner.monitor.stage(stage, learner.n_trees):
        for first in range(0, learner.n_trees, _TREES_A_SAMPLE):
            seed = [*learner.seed, Purpose.FOREST, first]
            sample = _sample(rows, last, size, seed)
            sample = sample if factors is None else sample.reweighted(factors[sample.labels])
            own = replace(
                learner, n_trees=min(_TREES_A_SAMPLE, learner.n_trees - first), seed=seed, balance_classes=False
            )
            trees += [_with_thresholds(tree, rows.layout) for tree in own.fit(sample).trees]
            del sample
            trim_heap()
    forest = Ensemble.mean_of("forest", trees, learner.params.objective, rows.pool.output_count, learner.hard_voting)
    return learner.unweighted(forest, rows.stand_in(last))


def _sample(rows: SpilledRows, last: Role, size: int, seed: list[int]) -> Dataset:
    """About so many rows, in which a number is its bin."""
    query = Query(partial(RowBlock.add_drawn, last=last, share=size / rows.count(last), seed=seed))
    drawn = DrawnRows._make(map(np.concatenate, zip(*rows.shards.ask(query), strict=True)))
    layout, like = rows.layout, rows.pool
    order = drawn.numbers.argsort()
    values = np.repeat(like.frequent_counts[:, None].astype(np.float64), len(order), axis=1)  # rare, until it is named
    for column, (_, count, is_categorical, feature) in enumerate(layout.columns[:-1].tolist()):
        bins = drawn.by_row[order, column]
        own = np.where(bins < count - 1, layout.meanings[column, bins], values[feature]) if is_categorical else bins
        values[feature] = np.where(bins, own, np.nan)
    kinds = np.where(like.kinds == COLUMN_KINDS["date"], COLUMN_KINDS["numeric"], like.kinds).astype(np.int32)
    targets, weights = drawn.targets[order], drawn.weights[order]
    return replace(like, values=values, kinds=kinds, targets=targets, weights=weights, groups=None, times=None)


def _with_thresholds(tree: Tree, layout: BinLayout) -> Tree:
    """The tree that asks about values where this one asks about their bins."""
    nodes = tree.nodes.copy()
    compares = nodes["kind"] == SplitKind.THRESHOLD
    columns = layout.features.searchsorted(nodes["feature"][compares])
    nodes["threshold"][compares] = layout.meanings[columns, nodes["threshold"][compares].astype(np.intp)]
    return replace(tree, nodes=nodes)
