"""Boosting on blocks. Given the rate and the rounds it does just that, and otherwise it stops one preset early."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.messages import counted
from treecli.data.dataset import Dataset
from treecli.data.large.holdout import Role
from treecli.kernel.blocks.planner import Planner
from treecli.kernel.common.dtypes import NODE_RECORD, SUMS
from treecli.learn.boosting.bins import BinLayout, even_layout
from treecli.learn.boosting.learner import BoostLearner, boosted_ensemble, final_rounds, settings_of
from treecli.learn.boosting.presets import single_setting
from treecli.learn.boosting.rounds import BoostParams, trees_of
from treecli.learn.boosting.trials import LEAST_FALL
from treecli.learn.learner import FitResult
from treecli.learn.out_of_core.block import RowBlock, Workspace
from treecli.learn.out_of_core.grower import Grower, Proposal
from treecli.learn.out_of_core.learner import ALL_ROLES, Attempt, BlockLearner, SpilledRows
from treecli.model.ensemble import Ensemble, Summand, add_summands
from treecli.model.trees.tree import Tree

_LEAST_DRAWN = 64  # rows that a subsample is to expect, so that none is empty
_LEAST_SHARE = 1 / 256  # a round that must be shorter still is dropped
_PATIENCE, _LEAST_PATIENCE = 0.3, 20  # as a share of the rounds so far, and in rounds


class BlockBooster(BlockLearner):
    def __init__(self, learner: BoostLearner) -> None:
        self._learner, self.chooses = learner, learner.fixed.rounds is None

    def layout(self, sample: Dataset, jobs: int | None) -> BinLayout:
        return even_layout(sample, jobs, self._learner.fixed.most_bins(sample))

    def attempt(self, rows: SpilledRows) -> Attempt:
        learner, trial = self._learner, None
        params, allowed = single_setting(learner.fixed, learner.weighted(rows.pool), rows.layout, learner.objective)
        rounds = allowed[-1]
        if rows.needs_trial:
            with learner.monitor.stage("Trying a booster" if self.chooses else "Scoring on held-out rows", rounds):
                trial, best = self._tried(_Run(learner, params, rows, Role.TRAIN), rows, allowed)
            rounds = min(max(final_rounds(best, rows.count(ALL_ROLES) / rows.count(Role.TRAIN)), allowed.start), rounds)

        def finish() -> FitResult:
            with learner.monitor.stage(f"Boosting for {counted(rounds, 'round')}", rounds):
                run = _Run(learner, params, rows, ALL_ROLES)
                ensemble = run.ensemble([tree for number in range(rounds) for tree in run.add_round(number)])
            return FitResult(ensemble, settings=settings_of(params, rounds), chose_settings=self.chooses)

        return Attempt(trial, finish)

    def _tried(self, run: "_Run", rows: SpilledRows, allowed: range) -> tuple[Ensemble, int]:
        """The booster at the round that the rows which choose prefer, and that round."""
        choosing, objective = rows.choosing(self._learner), self._learner.objective
        scores, trees = np.tile(run.start, (choosing.rows, 1)), list[Tree]()
        best, least, last_gain, bar = allowed.start, np.inf, 0, np.inf
        for done in range(1, allowed.stop):
            trees += (added := run.add_round(done - 1))
            if len(allowed) == 1:
                continue
            add_summands([Summand(run.params.learning_rate, tree) for tree in added], choosing.features, scores, 1)
            loss = float((choosing.weights * objective.of_scores(choosing.targets, scores)).sum())
            best, least = (done, loss) if loss < least else (best, least)
            last_gain, bar = (done, loss * (1 - LEAST_FALL)) if loss < bar else (last_gain, bar)
            if done - last_gain >= max(_PATIENCE * done, _LEAST_PATIENCE):
                break
        return run.ensemble(trees[: best * len(run.start)]), best


class _Run:
    """One booster, on the roles up to the last."""

    def __init__(self, learner: BoostLearner, params: BoostParams, rows: SpilledRows, last: Role) -> None:
        count, true, factors = rows.count(last), rows.stand_in(last), rows.class_factors(learner, last)
        self._learner, self._rows, self._shards, weighted = learner, rows, rows.shards, learner.weighted(true)
        self.params = replace(params, subsample=max(params.subsample, min(_LEAST_DRAWN / count, 1.0)))
        self.start, self._base = (learner.objective.start(one) for one in (weighted, true))
        self._is_weighted = rows.shards.totals.is_weighted or factors is not None
        limits = self.params.for_kernel(count, float(weighted.weights.sum()))
        sizes = (limits[name] for name in ("max_leaf_nodes", "max_depth", "min_samples_split"))
        self._grower, self._loss = Grower(rows.shards, rows.layout, *sizes), np.nan
        columns = rows.layout.columns, rows.layout.directions(params.monotonic_cst)
        self._planner = Planner(*columns, count, learner.objective.derivatives(), limits, self._grower.most_nodes)
        rows.shards.begin(Workspace(len(self.start), self._grower.most_nodes, learner.objective.link == "softmax"))
        rows.shards.then(RowBlock.begin, last=last, class_factors=factors, scores=self.start)

    def ensemble(self, trees: list[Tree]) -> Ensemble:
        link = self._learner.link(self._rows.least_target)
        return boosted_ensemble(trees, self._base, self.params.learning_rate, link)

    def add_round(self, number: int) -> list[Tree]:
        outputs, monitor = len(self.start), self._learner.monitor
        self._planner.start_round()
        self._shards.then(RowBlock.start_round)
        trees = [self._add_tree(number, at, lambda share: monitor.advance(share / outputs)) for at in range(outputs)]
        records, share = np.concatenate(trees), self._line_search()
        records["value"], records["impurity"] = records["value"] * share + 0.0, records["impurity"] * share
        return list(trees_of(records, self._rows.layout, outputs))

    def _add_tree(self, number: int, output: int, advance: Callable[[float], None]) -> Array:
        shards, planner = self._shards, self._planner
        seeds = np.random.SeedSequence([*self.params.seed, number, output]).generate_state(2, np.uint64).tolist()
        shards.then(RowBlock.differentiate, objective=self._learner.objective, output=output)
        units = planner.start_tree(*shards.magnitudes())
        shards.then(RowBlock.start_tree, units=units, subsample=self.params.subsample, seed=seeds[0])
        leaves, values = planner.settle(set(self._grower.grow(self, seeds[1], advance)))
        shards.then(RowBlock.add_values, leaves=leaves, values=values, output=output)
        weights = shards.exact((1, len(leaves)), RowBlock.add_leaf_sums, leaves=leaves)[0] if self._is_weighted else ()
        records = np.zeros(2 * len(leaves) - 1, NODE_RECORD)
        planner.record(dict(zip(leaves.tolist(), weights, strict=False)), records.view(np.uint8))
        return records

    def propose(self, at: int, histogram: Ints, seed: int) -> Proposal | None:
        found = self._planner.propose(at, histogram.view(SUMS)[..., 0], seed)
        return found and Proposal(*found)

    def split(self, at: int) -> None:
        self._planner.split(at)

    def _line_search(self) -> float:
        """Halve the round until it does not raise the loss, as kernel/boosting/line_search.py does."""

        def loss(earlier: bool) -> Floats:
            return self._shards.exact((), RowBlock.add_loss, objective=self._learner.objective, earlier=earlier)

        before, self._loss, share = self._loss, np.nan, 1.0
        if not self._planner.needs_line_search:
            return share
        self._loss = float(loss(earlier=True)) if np.isnan(before) else before
        while share:
            if (reached := float(loss(earlier=False))) <= self._loss:
                self._loss = reached
                break
            share = share / 2 if share > _LEAST_SHARE else 0
            self._shards.then(RowBlock.shorten_round, factor=0.5 if share else 0.0)
        return share
