"""Early stopping: boosting with several settings on every fold, for as long as the held-out loss keeps falling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.threads import core_count, map_in_order, thread_count
from treecli.learn.boosting.bins import BinnedRows
from treecli.learn.boosting.rounds import BoostParams, boost, thread_team_size
from treecli.learn.cluster import Cluster
from treecli.learn.monitor import Monitor
from treecli.learn.validation.nested_split import NestedSplit
from treecli.model.objectives import Objective
from treecli.model.trees.tree import Tree

_GROWTH, _USUAL_STRIDE = 1.15, 10  # of the rounds, from one evaluation of the loss to the next
_STRIDE_REACH = 0.5, 1.5  # the least and the most that the stride times the rate may come to
_PATIENCE = 2  # evaluations
LEAST_FALL = 1e-3  # the share of the loss that counts as a gain
# A trial whose loss is over so many times the leader's must be on course to close that gap in so many evaluations.
_NEAR, _EVALUATIONS_TO_CATCH_UP = 1.15, 12
_LEAST_ROWS_FOR_TEAMS = 10_000


@dataclass(frozen=True)
class RoundRange:
    """A job of some rounds of one booster. It holds all that they depend on, so any machine gives the same."""

    objective: Objective
    params: BoostParams
    rounds: range
    scores: Floats  # outputs by rows, so far; or one column, to start from
    train: Mask | None = None  # or else all rows, and then the trees are what is wanted

    def __call__(self, data: BinnedRows, monitor: Monitor, jobs: int = 1) -> Floats | list[Tree]:
        scores = np.array(np.broadcast_to(self.scores, (len(self.scores), len(data.targets))), order="C")
        if self.train is None:
            return boost(data, self.objective, self.params, scores, self.rounds, monitor, jobs, keeps_trees=True)
        rows = replace(data, weights=data.weights * self.train)
        boost(rows, self.objective, self.params, scores, self.rounds, monitor, jobs)
        return scores

    def steps(self, data: BinnedRows) -> float:
        return len(self.rounds) * self.params.steps(data, len(self.scores))


@dataclass(frozen=True)
class Runner:
    data: BinnedRows
    monitor: Monitor
    jobs: int | None
    cluster: Cluster | None

    def run(self, round_ranges: Sequence[RoundRange]) -> Iterator[Any]:
        """Each job's result, in order. A few long jobs each get a team of threads, and many get one thread each."""
        if self.cluster:
            for round_range, result in zip(round_ranges, self.cluster.map(round_ranges, self.data), strict=True):
                self.monitor.advance(round_range.steps(self.data))
                yield result
            return
        threads = thread_count(self.jobs)
        is_few = len(round_ranges) < 2 * threads and len(self.data.targets) >= _LEAST_ROWS_FOR_TEAMS
        thread_team = thread_team_size(self.data, self.jobs) if is_few or len(round_ranges) == 1 else 1
        at_once = threads if thread_team == 1 else min(threads, core_count()) // thread_team  # a team spins
        work = partial(RoundRange.__call__, data=self.data, monitor=self.monitor, jobs=thread_team)
        yield from map_in_order(work, round_ranges, at_once, self.monitor.stop)


class Trial:
    """One setting, boosted on every fit. Each fold keeps its scores from the round that its selection folds prefer."""

    def __init__(self, params: BoostParams, rounds: range, split: NestedSplit, starts: Sequence[Floats]) -> None:
        """`rounds` are those at which it may stop, and `starts` each fit's raw scores before the first."""
        self.params, self._allowed, self._split = params, rounds, split
        self.rounds = rounds.start  # the best for the model
        self.scores: list[Floats] = [np.empty(0)] * len(split.folds)  # of each fold's rows, by outputs
        self._fits, self._done, self._stalls = list(starts), 0, 0
        self._least = np.full(len(split.selectors), np.inf)

    @property
    def is_over(self) -> bool:
        return self._done >= self._allowed[-1] or self._stalls >= _PATIENCE

    @property
    def _next_evaluation(self) -> int:
        stride = round(np.clip(_USUAL_STRIDE, *np.divide(_STRIDE_REACH, max(self.params.learning_rate, 1e-9))))
        later = max(self._done + stride, int(self._done * _GROWTH)) if self._done else 0
        return self.within_limits(later)

    def within_limits(self, rounds: int) -> int:
        return min(max(rounds, self._allowed.start), self._allowed[-1])

    def round_ranges(self, objective: Objective) -> Iterator[RoundRange]:
        for at, (train, scores) in enumerate(zip(self._split.fits, self._fits, strict=True)):
            params = replace(self.params, seed=(*self.params.seed, at))
            yield RoundRange(objective, params, range(self._done, self._next_evaluation), scores, train)

    @property
    def least_loss(self) -> float:
        return float(self._least[-1])

    def evaluate(self, fits: list[Floats], objective: Objective, data: BinnedRows, leader: float) -> None:
        """Take in each fit's raw scores after its latest rounds. `leader` is the least loss of any trial so far."""
        self._fits, self._done = fits, self._next_evaluation
        scores = [own[:, fold.rows].T for fold, own in self._split.paired(fits)]
        losses = self._split.losses(data, objective.of_scores, scores)
        pooled = np.array([losses[list(selection)].sum() for selection in self._split.selectors])
        for at, is_better in enumerate(pooled[:-1] < self._least[:-1]):
            if is_better or not len(self.scores[at]):
                self.scores[at] = scores[at]
        if pooled[-1] < self._least[-1]:
            self.rounds = self._done
        least_fall = max(pooled[-1] * LEAST_FALL, (pooled[-1] - _NEAR * leader) / _EVALUATIONS_TO_CATCH_UP)
        self._stalls = 0 if pooled[-1] + least_fall < self._least[-1] else self._stalls + 1
        self._least = np.fmin(self._least, pooled)
        if self.is_over:
            self._fits = []

    def steps(self, data: BinnedRows, outputs: int) -> float:
        """The most work that it has still to do, in the units of `BoostParams.steps`."""
        return (self._allowed[-1] - self._done) * len(self._split.fits) * self.params.steps(data, outputs)


def run_trials(trials: Sequence[Trial], objective: Objective, runner: Runner, outputs: int) -> None:
    """All fits of a trial stop together, so that no fold's own rows decide where it ends."""
    while going := [trial for trial in trials if not trial.is_over]:
        leader = min(trial.least_loss for trial in trials)
        round_ranges = [list(trial.round_ranges(objective)) for trial in going]
        results = runner.run([one for own in round_ranges for one in own])
        for trial, own in zip(going, round_ranges, strict=True):
            trial.evaluate([next(results) for _ in own], objective, runner.data, leader)
            if trial.is_over:
                runner.monitor.advance(trial.steps(runner.data, outputs))
        next(results, None)  # which lets its threads go
