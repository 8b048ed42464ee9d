"""A single tree: as large as its limits allow, or pruned to the size that cross-validation chooses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from treecli.data.dataset import Dataset
from treecli.learn.grow import finished, grow_raw
from treecli.learn.learner import Learned, Learner, Refit, cross_validate, fit_with_folds, predict_held_out
from treecli.learn.pruning import (
    MOST_RANKING_LEAVES,
    Losses,
    Prunable,
    for_folds,
    held_out_losses,
    pruning_steps,
    ranking_losses,
)
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.tree_params import TreeParams
from treecli.model.ensemble import Ensemble
from treecli.model.tree import Tree
from treecli.threads import map_in_order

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

    def learn(self, data: Dataset, validate: bool) -> Learned:
        if self.prune and not self.cv.most_folds(data):
            return replace(self, prune=False).learn(data, validate)
        if self.jobs != 1 and data.values.size < _LEAST_CELLS_FOR_THREADS:
            return replace(self, jobs=1).learn(data, validate)
        folds = self.cv.fold_count if validate or self.prune else 0
        with self.monitor.stage("Growing the tree" + (" and its folds" if folds else ""), 1 + folds):
            if self.prune:
                return self._learn_pruned(data, validate)
            if validate:
                return cross_validate(self, data)
            return self._grown(data)

    def sure_features(self, data: Dataset) -> list[int]:
        """Those of its top levels, or only of its first question if the rest may be cut off."""
        if self.params.is_random:
            return []
        is_cut = self.prune or self.params.ccp_alpha or self.params.max_leaf_nodes
        top = replace(self.params, max_depth=1 if is_cut else min(self.params.max_depth or _SURE_DEPTH, _SURE_DEPTH))
        return replace(self, params=top, prune=False).fit(data).trees.used_features(data.feature_count)

    def _grown(self, data: Dataset) -> Learned:
        data = rank(data, self.jobs)
        tree, optimal = self._raw_tree(self.prepared(data))
        kept = tree if self.raw else finished(tree, self.params)
        optimal &= kept.leaf_count == tree.leaf_count
        return Learned(self._alone(kept, data), optimal=optimal, refit=self._refit(data, self.params.ccp_alpha))

    def _refit(self, data: Dataset, alpha: float) -> Refit:
        settled = replace(self, prune=False, params=replace(self.params, ccp_alpha=alpha))
        return lambda train: settled.fit(data.reweighted(train))

    def _raw_tree(self, data: RankedDataset) -> tuple[Tree, bool]:
        """And whether it is known to be the best within its limits."""
        return grow_raw(data, self.params, self.monitor, self.jobs, seed=self.seed % 2**64), False

    def _prunable(self, raw: Ensemble) -> Prunable:
        return Prunable(raw.stats(), self.params.monotonic_cst)

    def _alone(self, tree: Tree, data: Dataset) -> Ensemble:
        return self.unweighted(Ensemble.mean_of("tree", [tree], self.params.criterion, data.output_count), data)

    def _learn_pruned(self, data: Dataset, validate: bool) -> Learned:
        """Each fold's full tree is tried at every size of the whole table's, on the rows that it did not see."""
        data = rank(data, self.jobs)
        folds, weighted = self.cv.folds(data), self.prepared(data)
        full, of_folds = fit_with_folds(replace(self, prune=False, raw=True), data, folds)
        whole = self._prunable(full.ensemble)
        alphas, leaves = whole.sizes(self.params.ccp_alpha)
        unit = float(whole.stats.impurities[0]) or 1.0  # of loss

        def losses_of(at: int) -> Losses:
            self.monitor.advance(0)
            return held_out_losses(self._prunable(of_folds[at]), alphas, weighted, folds[at].held_out, unit)

        @cache
        def ranking_of(at: int) -> Losses:
            return ranking_losses(
                self._prunable(of_folds[at]), alphas[leaves <= MOST_RANKING_LEAVES], data, folds[at].held_out
            )

        def choice_by(jury: Sequence[int]) -> int:
            """One leaf has nearly the least loss for a rare class, even where a small tree would find it."""
            choice = Losses.pooled([losses[at] for at in jury]).choice()
            if leaves[choice] > 1:
                return choice
            ranking = Losses.pooled(list(map(ranking_of, jury)))
            return len(alphas) - len(ranking.means) + ranking.choice() if ranking.last_is_clearly_worse else choice

        def pruned(at: int) -> Ensemble:
            # Sized by other folds' losses, so that a row's own target has no say in how it is predicted.
            if not (advisers := self.cv.advisers(data, at, len(folds))):
                own_cv, own_rows = self.cv.within(data, folds[at].train)
                return replace(self, cv=own_cv, jobs=1).fit(own_rows)
            tree = self._prunable(of_folds[at]).at(for_folds(alphas)[choice_by(advisers)])
            return self._alone(tree, data.reweighted(folds[at].train) if self.balance_classes else data)

        losses = list(map_in_order(losses_of, range(len(folds)), self.jobs, self.monitor.stop))
        chosen, held_out = choice_by(range(len(folds))), None
        if validate:
            held_out = predict_held_out(
                data, folds, map_in_order(pruned, range(len(folds)), self.jobs, self.monitor.stop)
            )
        ensemble = self._alone(whole.at(alphas[chosen]), data)
        to_give = list(map(whole.rounded, alphas))
        optimal = full.optimal and ensemble.trees.leaf_count == full.ensemble.trees.leaf_count
        steps = pruning_steps(to_give, leaves, Losses.pooled(losses), unit, chosen)
        return Learned(ensemble, held_out, steps, optimal=optimal, refit=self._refit(data, for_folds(alphas)[chosen]))
