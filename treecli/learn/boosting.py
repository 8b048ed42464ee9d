"""Gradient boosting: exactly as asked, or with the rounds and settings that do best on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from treecli.arrays import Floats, Mask
from treecli.data.dataset import Dataset
from treecli.kernel.criteria import criterion_named
from treecli.learn.bins import binned
from treecli.learn.boost_trials import Runner, Stretch, Trial, run_trials
from treecli.learn.cluster import Cluster
from treecli.learn.learner import Learned, Learner
from treecli.learn.losses import Loss
from treecli.learn.plan import Plan
from treecli.learn.presets import Asked, settings_to_try
from treecli.model.ensemble import Ensemble
from treecli.model.links import LINKS, Link
from treecli.model.trees import Trees
from treecli.words import counted

_ROUNDS_WITHOUT_FOLDS = 100
_ROUNDS_BY_ROWS = 0.6  # the best number of rounds grows as about this power of the rows
_STEADY_ROUNDS, _MOST_FINER = 600, 4


def _start(loss: Loss, data: Dataset) -> Floats:
    return np.array(loss.start(data))[:, None]


@dataclass(frozen=True)
class Boosters:
    """Those that were tried on one dataset, any of which can then be fitted on all its rows."""

    data: Dataset
    loss: Loss
    plan: Plan
    trials: Sequence[Trial]
    runner: Runner
    may_refine: bool  # neither the rate nor the rounds were given
    link: Link
    shift: Floats  # of the raw scores, which undoes any class weights

    def outputs(self, scores: Sequence[Floats]) -> list[Floats]:
        """Each part's predictions or probabilities, from its raw scores."""
        return [LINKS[self.link].inverse(own + self.shift) for own in scores]

    def _final(self, trial: Trial) -> Stretch:
        """On all rows. If few rounds did, it takes more and shorter steps to the same place, which is steadier."""
        params, rounds = trial.params, _ROUNDS_WITHOUT_FOLDS
        if self.plan.fits:
            growth = self.data.rows / float(np.mean([train.sum() for train in self.plan.fits]))
            rounds = round(trial.rounds * growth**_ROUNDS_BY_ROWS)
        finer = min(max(trial.within_limits(_STEADY_ROUNDS) // rounds, 1), _MOST_FINER) if self.may_refine else 1
        params = replace(params, learning_rate=params.learning_rate / finer)
        return Stretch(self.loss, params, range(trial.within_limits(rounds * finer)), _start(self.loss, self.data))

    def learned(self, trial: Trial) -> Learned:
        names = "learning_rate", "subsample", "l2", "max_leaf_nodes", "min_samples_leaf", "max_features"
        final = self._final(trial)
        settings = {name: getattr(final.params, name) for name in names} | {"n_trees": len(final.rounds)}
        return Learned(
            self.fitted([trial])[0],
            settings=settings,
            chose_settings=True,
            refit=lambda train: self.refitted([trial], train)[0],
        )

    def fitted(self, trials: Sequence[Trial]) -> list[Ensemble]:
        return self._ensembles(list(map(self._final, trials)), self.runner)

    def refitted(self, trials: Sequence[Trial], train: Mask) -> list[Ensemble]:
        """On some of the rows, for as many rounds as did best on a fold."""
        start, bins = _start(self.loss, self.data.reweighted(train)), self.runner.data
        stretches = [Stretch(self.loss, trial.params, range(trial.rounds), start) for trial in trials]
        return self._ensembles(stretches, replace(self.runner, data=replace(bins, weights=bins.weights * train)))

    def _ensembles(self, stretches: Sequence[Stretch], runner: Runner) -> list[Ensemble]:
        name = f"Boosting for {counted(sum(len(one.rounds) for one in stretches), 'round')}"
        with runner.monitor.stage(name, sum(one.steps(runner.data) for one in stretches)):
            return [
                Ensemble(
                    kind="boost",
                    trees=Trees(trees),
                    criterion=criterion_named("squared_error"),  # its trees hold numbers, whatever the task
                    base=(stretch.scores[:, 0] + self.shift).tolist(),
                    scales=[stretch.params.learning_rate] * len(trees),
                    link=self.link,
                )
                for stretch, trees in zip(stretches, list(runner.run(stretches)), strict=True)
            ]

    def best(self) -> tuple[list[Floats], Trial]:
        """Each part's scores by the trial that its advisers like best, and the trial that all parts do."""
        own, final = self.plan.least(
            [self.plan.losses(self.data, self.loss.of_scores, one.scores) for one in self.trials]
        )
        return [self.trials[choice].scores[at] for at, choice in enumerate(own)], self.trials[final]


@dataclass(frozen=True, kw_only=True)
class BoostLearner(Learner):
    loss: Loss
    asked: Asked = field(default_factory=Asked)
    cluster: Cluster | None = None

    def learn(self, data: Dataset, validate: bool) -> Learned:
        if not self.asked.is_exact:
            plan = Plan.for_choosing(self.cv, data)
        else:
            plan = Plan.of_folds(self.cv, data) if validate else Plan([], [])
        boosters = self.tried(data, plan)
        scores, trial = boosters.best()
        held_out = plan.held_out(data, boosters.outputs(scores)) if validate else None
        return replace(boosters.learned(trial), held_out=held_out, chose_settings=not self.asked.is_exact)

    def tried(self, data: Dataset, plan: Plan) -> Boosters:
        true_start, data = self.loss.start(data), self.weighted(data)
        shift = np.subtract(true_start, self.loss.start(data))
        runner = Runner(binned(data, self.jobs, self.asked.most_bins(data)), self.monitor, self.jobs, self.cluster)
        starts = [_start(self.loss, data.reweighted(train)) for train in plan.fits]
        settings = settings_to_try(self.asked, data, runner.data, self.loss, len(plan.fits) + 1)
        trials = [Trial(params, rounds, plan, starts) for params, rounds in settings]
        if plan.fits:
            name = "Scoring on held-out rows" if self.asked.is_exact else f"Trying {counted(len(trials), 'booster')}"
            with self.monitor.stage(name, sum(trial.steps(runner.data, len(starts[0])) for trial in trials)):
                run_trials(trials, self.loss, runner, len(starts[0]))
        # A sum of corrections can undershoot where the target is 0, as no mean of targets could.
        has_floor = self.loss.link == "identity" and not self.asked.is_exact and data.targets.min() >= 0
        link = "non_negative" if has_floor else self.loss.link
        return Boosters(data, self.loss, plan, trials, runner, self.asked.chooses_pace, link, shift)
