"""The learner of a random forest (Breiman 2001, "Random forests").

Each tree grows on a bootstrap sample, and tries a random subset of the columns at each split. The forest answers with
their mean. About a third of the rows are left out of each sample, so these out-of-bag rows score the forest with no
further fit. Settings that were not given are chosen on small pilot forests, as tuning.py describes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.common.memory import trim_heap
from treecli.common.messages import counted
from treecli.common.threads import map_in_order
from treecli.data.dataset import Dataset
from treecli.kernel.tree.builder import TreeBuilder
from treecli.learn.cluster import Cluster
from treecli.learn.forest.tuning import Grid, cross_loss
from treecli.learn.learner import FitResult, Learner
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.tree.grow import finish_tree, grow_tree
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.nested_split import HeldOut, NestedSplit
from treecli.learn.validation.sampling import Sampling
from treecli.model.ensemble import Ensemble, add_summands
from treecli.model.file.packing import pack_in_memory
from treecli.model.settings import DEFAULT_FOLDS
from treecli.model.trees.tree import Tree
from treecli.model.trees.tree_list import PackedTree

_PILOT_TREES = 40
_PILOT_TREES_A_FOLD = 15  # as many as leave a row out of bag
_CHECKING_TREES = 4
_MOST_UNPACKED_LEAVES = 50_000  # a larger tree waits packed, while the ranks need the room
_SURE_TREES = 4
_LEAST_TREES_TO_REFIT = 30  # a third of a forest is about as many as leave a row out of bag
_PILOT_ROWS = 10_000
_TREES_AT_A_TIME = 20  # bounds the memory for the lists of left-out rows


@dataclass(frozen=True)
class _TreeJob:
    """All that sets one tree of a forest, so that it grows the same on any thread or machine."""

    params: TreeParams
    sampling: Sampling
    columns_per_tree: bool
    row_seed: int
    column_seed: int

    def draws(self, data: Dataset) -> Ints:
        return self.sampling.counts(data, self.row_seed)

    def __call__(self, data: RankedDataset, monitor: Monitor) -> Tree | PackedTree:
        columns = None
        if self.columns_per_tree:
            shuffled = np.random.default_rng(self.column_seed).permutation(data.dense_count)
            columns = np.sort(shuffled[: self.params.max_features])
        # The sample's weights go as soon as the builder has its own.
        builder = TreeBuilder(data.targets, self.sampling.weighted(data, self.draws(data)).weights)
        tree = grow_tree(data, self.params, monitor, columns=columns, seed=self.column_seed, builder=builder)
        del builder
        tree = finish_tree(tree, self.params)
        return pack_in_memory(tree, data) if tree.leaf_count > _MOST_UNPACKED_LEAVES else tree


@dataclass(frozen=True, kw_only=True)
class ForestLearner(Learner):
    params: TreeParams
    n_trees: int
    seed: Sequence[int] = (0,)
    grid: Grid | None = None  # settings to try in place of those in `params`
    columns_per_tree: bool = False  # draw `max_features` once for a tree, and not at each split
    hard_voting: bool = False
    sampling: Sampling = field(default_factory=Sampling)
    cluster: Cluster | None = None

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        given = rank(data, self.jobs)
        data = self.prepared(given)
        settled = self.settled(data)
        members = self._members(params := settled.params)
        trim_heap(data.values.nbytes)
        with self.monitor.stage(f"Growing {counted(self.n_trees, 'tree')}", self.n_trees):
            trees = self._grow_on(self.cluster, members, data) if self.cluster else self._grow_here(members, data)
        ensemble = Ensemble.mean_of("forest", trees, params.objective, data.output_count, self.hard_voting)
        ensemble = self.unweighted(ensemble, given)
        held_out, has_bags = None, self.cv.trusts_out_of_bag(data)
        if validate:
            held_out = (
                self._out_of_bag(ensemble, members, data) if has_bags else settled.by_folds(given, self.cv.split(given))
            )
        return FitResult(
            ensemble,
            held_out,
            settings=settled.settings,
            chose_settings=self.grid is not None,
            refit=lambda train: settled.smaller.fit(given.reweighted(train)),
            out_of_bag=(lambda tree: members[tree].draws(data) == 0) if has_bags else None,
        )

    def settled(self, data: RankedDataset) -> "ForestLearner":
        """With any settings that were left open chosen on these prepared rows."""
        return replace(self, params=self._tuned(self.grid, data), grid=None) if self.grid else self

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self.params, name) for name in ("max_features", "min_samples_leaf", "splitter")}

    @property
    def smaller(self) -> "ForestLearner":
        """With as few trees as will do for a score."""
        return replace(self, n_trees=min(self.n_trees, max(self.n_trees // 3, _LEAST_TREES_TO_REFIT)))

    def sure_features(self, data: Dataset) -> list[int]:
        """The features of the first few trees, which are the same however many follow them."""
        first_trees = replace(self, n_trees=min(self.n_trees, _SURE_TREES), cluster=None).fit(data).trees
        return first_trees.used_features(data.feature_count)

    def _tuned(self, grid: Grid, data: RankedDataset) -> TreeParams:
        """The settings whose small pilot forest has the least held-out loss."""
        by_folds, cv = not self.cv.trusts_out_of_bag(data), replace(self.cv, fold_count=DEFAULT_FOLDS)
        sample = data.take(self.cv.subsample(data, _PILOT_ROWS)) if data.rows > _PILOT_ROWS else data
        if sample is data:  # few trees favour large leaves, and only a large table has the rows to check that
            grid = replace(grid, larger_leaves=())
        # The same seed for every pilot makes their losses comparable; the forest itself draws other rows.
        pilot = ForestLearner(
            params=self.params,
            n_trees=_PILOT_TREES_A_FOLD if by_folds else _PILOT_TREES,
            seed=[*self.seed, 1],
            cv=cv,
            sampling=self.sampling,
            jobs=self.jobs,
            monitor=self.monitor,
        )

        def held_out(trial: ForestLearner, rows: RankedDataset) -> HeldOut:
            found = trial.by_folds(rows, cv.split(rows)) if by_folds else trial.learn(rows, validate=True).held_out
            assert found
            return found

        def loss_of(params: TreeParams) -> float:
            return held_out(replace(pilot, params=params), sample).loss(sample, params.objective)

        def loss_on_all_rows(params: TreeParams) -> float:
            pair = (replace(pilot, params=params, n_trees=_CHECKING_TREES, seed=[*self.seed, at]) for at in (2, 3))
            return cross_loss(data, *(held_out(trial, data) for trial in pair))

        forests = grid.trials * (len(cv.split(sample).folds) if by_folds else 1)
        with self.monitor.stage("Choosing the forest's settings", forests * pilot.n_trees):
            chosen = grid.search(self.params, loss_of, sample)
            return grid.resized(chosen, data.rows / sample.rows, loss_on_all_rows)

    def by_folds(self, data: RankedDataset, split: NestedSplit) -> HeldOut:
        """Held-out outputs from a forest for each fold, where out-of-bag rows will not do."""
        with self.monitor.stage(f"Scoring on {counted(len(split.folds), 'fold')}", len(split.fits) * self.n_trees):
            forests = (self.fit(data.reweighted(train)) for train in split.fits)
            return split.held_out(data, split.predict(data, forests, self.jobs))

    def _out_of_bag(self, ensemble: Ensemble, members: list[_TreeJob], data: RankedDataset) -> HeldOut:
        """For each row, the mean output of the trees that did not train on it."""
        bare = data.unranked()  # so that the ranks may go before the scoring

        def outputs_of(part: slice) -> Floats:
            count = part.stop - part.start
            totals, counts = np.zeros((count, bare.output_count)), np.zeros(count, np.int32)
            features = bare.features.take(part)
            for batch in ensemble.trees.batches(most_trees=_TREES_AT_A_TIME):
                rows = []
                for member in members[batch.start : batch.stop]:
                    unseen = member.draws(bare)[part] == 0
                    counts += unseen
                    rows.append(np.flatnonzero(unseen).astype(np.int32))
                add_summands(ensemble.summands_in(batch, self.jobs), features, totals, self.jobs, rows)
            totals /= np.where(counts, counts, np.nan)[:, None]
            return ensemble.linked(totals)

        return HeldOut("oob", outputs_of)

    def _members(self, params: TreeParams) -> list[_TreeJob]:
        seeds = (child.generate_state(2, np.uint64) for child in np.random.SeedSequence(self.seed).spawn(self.n_trees))
        splitters = ("best", "random") if params.splitter == "mixed" else (params.splitter,)
        kinds = cycle([replace(params, splitter=splitter) for splitter in splitters])
        return [_TreeJob(next(kinds), self.sampling, self.columns_per_tree, *map(int, pair)) for pair in seeds]

    def _grow_on(self, cluster: Cluster, members: list[_TreeJob], data: RankedDataset) -> list[Tree | PackedTree]:
        trees = []
        for tree in cluster.map(members, data):
            trees.append(tree)
            self.monitor.advance(1)
        return trees

    def _grow_here(self, members: list[_TreeJob], data: RankedDataset) -> list[Tree | PackedTree]:
        def grow(member: _TreeJob) -> Tree | PackedTree:
            return member(data, self.monitor)

        return list(map_in_order(grow, members, self.jobs, self.monitor.stop, lead=4))
