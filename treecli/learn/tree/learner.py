"""The learner of a single tree: as large as its limits allow, or pruned to the size that cross-validation chooses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

from treecli.common.threads import map_in_order, thread_count
from treecli.data.dataset import Dataset
from treecli.learn.learner import FitResult, Learner, Refit
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.tree.grow import finish_tree, grow_tree
from treecli.learn.tree.params import TreeParams
from treecli.learn.tree.pruning import (
    LossSums,
    PrunableTree,
    chosen_size,
    for_folds,
    held_out_losses,
    pruning_steps,
    ranking_losses,
)
from treecli.learn.validation.nested_split import NestedSplit
from treecli.model.ensemble import Ensemble
from treecli.model.trees.tree import Tree

_SURE_DEPTH = 5
_LEAST_CELLS_FOR_THREADS = 10_000  # a smaller table is done before the cores have been counted


@dataclass(frozen=True, kw_only=True)
class CartLearner(Learner):
    params: TreeParams
    prune: bool = False
    raw: bool = False  # its trees are left for a caller to prune and finish
    seed: int = 0  # for random thresholds

    def fit(self, data: Dataset) -> Ensemble:
        if self.prune:
            return super().fit(data)
        return self.learn(data, validate=False).ensemble  # the builder skips absent rows, so a fold needs no copy

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        if self.prune and not self.cv.most_folds(data):
            return replace(self, prune=False).learn(data, validate)
        if self.jobs != 1 and data.cell_count < _LEAST_CELLS_FOR_THREADS:
            return replace(self, jobs=1).learn(data, validate)
        folds = self.cv.fold_count if validate or self.prune else 0
        with self.monitor.stage("Growing the tree" + (" and its folds" if folds else ""), 1 + folds):
            if self.prune:
                return self._learn_pruned(data, validate)
            if validate:
                data = rank(data, self.jobs)
                split = self.cv.split(data)
                whole, of_folds = self._fit_with_folds(data, split)
                return replace(whole, held_out=split.held_out_on_demand(data, of_folds))
            return self._grown(data)

    def sure_features(self, data: Dataset) -> list[int]:
        """The features of its top levels, or only of its first split if the rest may be pruned away."""
        if self.params.is_random:
            return []
        is_cut = self.prune or self.params.ccp_alpha or self.params.max_leaf_nodes
        top = replace(self.params, max_depth=1 if is_cut else min(self.params.max_depth or _SURE_DEPTH, _SURE_DEPTH))
        return replace(self, params=top, prune=False).fit(data).trees.used_features(data.feature_count)

    def _fit_with_folds(self, data: RankedDataset, split: NestedSplit) -> tuple[FitResult, list[Ensemble]]:
        """The tree of all rows, and each fold's. They grow at the same time, and share the threads."""
        each = replace(self, jobs=-(-thread_count(self.jobs) // (len(split.fits) + 1)))
        datasets = chain([data], map(data.reweighted, split.fits))
        whole, *of_folds = map_in_order(partial(each.learn, validate=False), datasets, self.jobs, self.monitor.stop)
        return whole, [one.ensemble for one in of_folds]

    def _grown(self, data: Dataset) -> FitResult:
        data = rank(data, self.jobs)
        tree, optimal = self._raw_tree(self.prepared(data))
        kept = tree if self.raw else finish_tree(tree, self.params)
        optimal &= kept.leaf_count == tree.leaf_count
        return FitResult(self.as_ensemble(kept, data), optimal=optimal, refit=self._refit(data, self.params.ccp_alpha))

    def _refit(self, data: Dataset, alpha: float) -> Refit:
        settled = replace(self, prune=False, params=replace(self.params, ccp_alpha=alpha))
        return lambda train: settled.fit(data.reweighted(train))

    def _raw_tree(self, data: RankedDataset) -> tuple[Tree, bool]:
        """The tree before pruning, and whether it is proved to be the best within its limits."""
        return grow_tree(data, self.params, self.monitor, self.jobs, seed=self.seed % 2**64), False

    def _prunable(self, raw: Ensemble) -> PrunableTree:
        return PrunableTree(raw.stats(), self.params.objective, self.params.monotonic_cst)

    def as_ensemble(self, tree: Tree, data: Dataset) -> Ensemble:
        return self.unweighted(Ensemble.mean_of("tree", [tree], self.params.objective, data.output_count), data)

    def _learn_pruned(self, data: Dataset, validate: bool) -> FitResult:
        """Each fold's full tree is tried at every size of the whole table's, on the rows that it did not see."""
        data = rank(data, self.jobs)
        split, weighted = self.cv.split(data), self.prepared(data)
        folds, (full, of_folds) = split.folds, replace(self, prune=False, raw=True)._fit_with_folds(data, split)
        whole = self._prunable(full.ensemble)
        alphas, leaves = whole.sizes(self.params.ccp_alpha)
        unit = float(whole.stats.impurities[0]) or 1.0  # of loss

        def losses_of(at: int) -> LossSums:
            self.monitor.advance(0)
            return held_out_losses(self._prunable(of_folds[at]), alphas, weighted, folds[at].held_out, unit)

        @cache
        def ranking_of(at: int, first: int) -> LossSums:
            return ranking_losses(self._prunable(of_folds[at]), alphas[first:], data, folds[at].held_out)

        def choice_by(selection: Sequence[int]) -> int:
            def ranking(first: int) -> LossSums:
                return LossSums.pooled([ranking_of(at, first) for at in selection])

            return chosen_size(LossSums.pooled([losses[at] for at in selection]), leaves, ranking)

        def pruned(at: int) -> Ensemble:
            # Sized by other folds' losses, so that a row's own target has no say in how it is predicted.
            if not (selection_folds := folds[at].selection_folds):
                own_cv, own_rows = self.cv.within(data, folds[at].train)
                return replace(self, cv=own_cv, jobs=1).fit(own_rows)
            tree = self._prunable(of_folds[at]).at(for_folds(alphas)[choice_by(selection_folds)])
            return self.as_ensemble(tree, data.reweighted(folds[at].train) if self.balance_classes else data)

        losses = list(map_in_order(losses_of, range(len(folds)), self.jobs, self.monitor.stop))
        chosen, held_out = choice_by(split.scored), None
        if validate:
            held_out = split.held_out_on_demand(
                data, map_in_order(pruned, range(len(folds)), self.jobs, self.monitor.stop)
            )
        ensemble = self.as_ensemble(whole.at(alphas[chosen]), data)
        to_give = list(map(whole.rounded, alphas))
        optimal = full.optimal and ensemble.trees.leaf_count == full.ensemble.trees.leaf_count
        steps = pruning_steps(to_give, leaves, LossSums.pooled(losses), unit, chosen)
        return FitResult(ensemble, held_out, steps, optimal=optimal, refit=self._refit(data, for_folds(alphas)[chosen]))
