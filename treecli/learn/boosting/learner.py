"""The learner of gradient boosting (Friedman 2001, "Greedy function approximation").

Each round fits a small tree to the loss's derivatives and adds a share of it to the raw scores. Given the rate and the
rounds, it does exactly that. Otherwise it tries some presets with early stopping, and refits the best on all rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import counted
from treecli.data.dataset import Dataset
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.boosting.presets import FixedParams, settings_to_try
from treecli.learn.boosting.rounds import BoostParams
from treecli.learn.boosting.trials import RoundRange, Runner, Trial, run_trials
from treecli.learn.cluster import Cluster
from treecli.learn.learner import FitResult, Learner
from treecli.learn.validation.nested_split import NestedSplit
from treecli.model.ensemble import Ensemble
from treecli.model.links import LINKS, Link
from treecli.model.objectives import SQUARED_ERROR, Objective
from treecli.model.trees.tree import Tree
from treecli.model.trees.tree_list import TreeList

_ROUNDS_WITHOUT_FOLDS = 100
_ROUNDS_BY_ROWS = 0.6  # the best number of rounds grows as about this power of the rows
_STEADY_ROUNDS, _MOST_FINER = 600, 4


def _start(objective: Objective, data: Dataset) -> Floats:
    return np.array(objective.start(data))[:, None]


def final_rounds(rounds: int, growth: float) -> int:
    """How many to run on `growth` times the rows on which so many did best."""
    return round(rounds * math.pow(growth, _ROUNDS_BY_ROWS))


def settings_of(params: BoostParams, rounds: int) -> dict[str, Any]:
    """What a model records of them."""
    names = "learning_rate", "subsample", "l2", "max_leaf_nodes", "min_samples_leaf", "max_features"
    return {name: getattr(params, name) for name in names} | {"n_trees": rounds}


def boosted_ensemble(trees: Sequence[Tree], base: Sequence[float], rate: float, link: Link) -> Ensemble:
    """Its trees hold numbers, whatever the task."""
    scales = [rate] * len(trees)
    return Ensemble(kind="boost", trees=TreeList(trees), objective=SQUARED_ERROR, base=base, scales=scales, link=link)


@dataclass(frozen=True)
class TriedBoosters:
    """The trials that were run on one dataset. Any of them can then be fitted on all its rows."""

    data: Dataset
    objective: Objective
    split: NestedSplit
    trials: Sequence[Trial]
    runner: Runner
    may_refine: bool  # whether the final booster may take more and smaller steps
    link: Link
    shift: Floats  # of the raw scores, which undoes any class weights

    def outputs(self, scores: Sequence[Floats]) -> list[Floats]:
        """Each fold's predictions or probabilities, from its raw scores."""
        return [LINKS[self.link].inverse(own + self.shift) for own in scores]

    def _final(self, trial: Trial) -> RoundRange:
        """The rounds to run on all rows. A short run is stretched into more and smaller steps, which is steadier."""
        params, rounds = trial.params, _ROUNDS_WITHOUT_FOLDS
        if self.split.fits:
            growth = self.data.rows / float(np.mean([train.sum() for train in self.split.fits]))
            rounds = final_rounds(trial.rounds, growth)
        finer = min(max(trial.within_limits(_STEADY_ROUNDS) // rounds, 1), _MOST_FINER) if self.may_refine else 1
        params = replace(params, learning_rate=params.learning_rate / finer)
        return RoundRange(
            self.objective, params, range(trial.within_limits(rounds * finer)), _start(self.objective, self.data)
        )

    def learned(self, trial: Trial) -> FitResult:
        final = self._final(trial)
        return FitResult(
            self.fitted([trial])[0],
            settings=settings_of(final.params, len(final.rounds)),
            chose_settings=True,
            refit=lambda train: self.refitted([trial], train)[0],
        )

    def fitted(self, trials: Sequence[Trial]) -> list[Ensemble]:
        return self._ensembles(list(map(self._final, trials)), self.runner)

    def refitted(self, trials: Sequence[Trial], train: Mask) -> list[Ensemble]:
        """The trials' boosters on some of the rows, each for as many rounds as did best on the folds."""
        start, bins = _start(self.objective, self.data.reweighted(train)), self.runner.data
        round_ranges = [RoundRange(self.objective, trial.params, range(trial.rounds), start) for trial in trials]
        return self._ensembles(round_ranges, replace(self.runner, data=replace(bins, weights=bins.weights * train)))

    def _ensembles(self, round_ranges: Sequence[RoundRange], runner: Runner) -> list[Ensemble]:
        name = f"Boosting for {counted(sum(len(one.rounds) for one in round_ranges), 'round')}"
        with runner.monitor.stage(name, sum(one.steps(runner.data) for one in round_ranges)):
            return [
                boosted_ensemble(trees, (one.scores[:, 0] + self.shift).tolist(), one.params.learning_rate, self.link)
                for one, trees in zip(round_ranges, list(runner.run(round_ranges)), strict=True)
            ]

    def best(self) -> tuple[list[Floats], Trial]:
        """Each fold's raw scores by the trial that its selection folds prefer, and the trial for the final model."""
        own, final = self.split.least(
            [self.split.losses(self.data, self.objective.of_scores, one.scores) for one in self.trials]
        )
        return [self.trials[choice].scores[at] for at, choice in enumerate(own)], self.trials[final]


@dataclass(frozen=True, kw_only=True)
class BoostLearner(Learner):
    objective: Objective
    fixed: FixedParams = field(default_factory=FixedParams)
    cluster: Cluster | None = None

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        if not self.fixed.is_exact:
            split = self.cv.split_for_choosing(data)
        else:
            split = self.cv.split(data) if validate else NestedSplit()
        boosters = self.run_trials_on(data, split)
        scores, trial = boosters.best()
        held_out = split.held_out(data, boosters.outputs(scores)) if validate else None
        return replace(boosters.learned(trial), held_out=held_out, chose_settings=not self.fixed.is_exact)

    def link(self, least_target: float) -> Link:
        """A sum of corrections can undershoot where the target is 0, as no mean of targets could."""
        has_floor = self.objective.link == "identity" and not self.fixed.is_exact and least_target >= 0
        return "non_negative" if has_floor else self.objective.link

    def run_trials_on(self, data: Dataset, split: NestedSplit) -> TriedBoosters:
        true_start, data = self.objective.start(data), self.weighted(data)
        shift = np.subtract(true_start, self.objective.start(data))
        runner = Runner(bin_dataset(data, self.jobs, self.fixed.most_bins(data)), self.monitor, self.jobs, self.cluster)
        starts = [_start(self.objective, data.reweighted(train)) for train in split.fits]
        settings = settings_to_try(self.fixed, data, runner.data, self.objective, len(split.fits) + 1)
        trials = [Trial(params, rounds, split, starts) for params, rounds in settings]
        if split.fits:
            name = "Scoring on held-out rows" if self.fixed.is_exact else f"Trying {counted(len(trials), 'booster')}"
            with self.monitor.stage(name, sum(trial.steps(runner.data, len(starts[0])) for trial in trials)):
                run_trials(trials, self.objective, runner, len(starts[0]))
        link = self.link(data.targets.min())
        is_much_text = data.terms.count > 0 and len(split.fits) == 1  # whose rounds are too dear to stretch
        may_refine = self.fixed.leaves_rate_and_rounds_open and not is_much_text
        return TriedBoosters(data, self.objective, split, trials, runner, may_refine, link, shift)
