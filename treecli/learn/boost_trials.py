"""Boosting with several settings on a plan's fits, for as many rounds as the held-out loss keeps falling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from treecli.arrays import Floats, Mask
from treecli.learn.bins import BinnedRows
from treecli.learn.booster import BoostParams, boost, team_size
from treecli.learn.cluster import Cluster
from treecli.learn.losses import Loss
from treecli.learn.monitor import Monitor
from treecli.learn.plan import Plan
from treecli.model.tree import Tree
from treecli.threads import map_in_order, thread_count

_GROWTH, _USUAL_STRIDE = 1.15, 10  # of the rounds, from one look at the loss to the next
_STRIDE_REACH = 0.5, 1.5  # the least and the most that the stride times the rate may come to
_PATIENCE = 2  # looks
_LEAST_FALL = 1e-3  # the share of the loss that counts as a gain
# A trial whose loss is over so many times the leader's must be on course to close that gap in so many looks.
_NEAR, _LOOKS_TO_CATCH_UP = 1.15, 12
_LEAST_ROWS_FOR_TEAMS = 10_000


@dataclass(frozen=True)
class Stretch:
    """Some rounds of one booster. It holds all that they depend on, so they come out the same on any machine."""

    loss: Loss
    params: BoostParams
    rounds: range
    scores: Floats  # outputs by rows, so far; or one column, to start from
    train: Mask | None = None  # or else all rows, and then the trees are what is wanted

    def __call__(self, data: BinnedRows, monitor: Monitor, jobs: int = 1) -> Floats | list[Tree]:
        scores = np.array(np.broadcast_to(self.scores, (len(self.scores), len(data.targets))), order="C")
        if self.train is None:
            return boost(data, self.loss, self.params, scores, self.rounds, monitor, jobs, keeps_trees=True)
        rows = replace(data, weights=data.weights * self.train)
        boost(rows, self.loss, self.params, scores, self.rounds, monitor, jobs)
        return scores

    def steps(self, data: BinnedRows) -> float:
        return len(self.rounds) * len(self.scores) * self.params.steps(data)


@dataclass(frozen=True)
class Runner:
    data: BinnedRows
    monitor: Monitor
    jobs: int | None
    cluster: Cluster | None

    def run(self, stretches: Sequence[Stretch]) -> Iterator[Any]:
        """A few long stretches each get a team of threads, and many get one thread each."""
        if self.cluster:
            for stretch, result in zip(stretches, self.cluster.map(stretches, self.data), strict=True):
                self.monitor.advance(stretch.steps(self.data))
                yield result
            return
        threads = thread_count(self.jobs)
        is_few = len(stretches) < 2 * threads and len(self.data.targets) >= _LEAST_ROWS_FOR_TEAMS
        team = team_size(self.data, self.jobs) if is_few or len(stretches) == 1 else 1
        at_once = threads if team == 1 else min(threads, thread_count(None)) // team  # a team spins on its cores
        work = partial(Stretch.__call__, data=self.data, monitor=self.monitor, jobs=team)
        yield from map_in_order(work, stretches, at_once, self.monitor.stop)


class Trial:
    """One setting on every fit of a plan. Each part keeps its scores from the round that its advisers liked best."""

    def __init__(self, params: BoostParams, rounds: range, plan: Plan, starts: Sequence[Floats]) -> None:
        """It may stop at any of the `rounds`."""
        self.params, self._allowed, self._plan = params, rounds, plan
        self.rounds = rounds.start  # the best for the model
        self.scores: list[Floats] = [np.empty(0)] * len(plan.parts)  # of each part's rows, by outputs
        self._fits, self._done, self._idle_looks = list(starts), 0, 0
        self._least = np.full(len(plan.juries), np.inf)

    @property
    def is_over(self) -> bool:
        return self._done >= self._allowed[-1] or self._idle_looks >= _PATIENCE

    @property
    def _next_look(self) -> int:
        stride = round(np.clip(_USUAL_STRIDE, *np.divide(_STRIDE_REACH, max(self.params.learning_rate, 1e-9))))
        later = max(self._done + stride, int(self._done * _GROWTH)) if self._done else 0
        return self.within_limits(later)

    def within_limits(self, rounds: int) -> int:
        return min(max(rounds, self._allowed.start), self._allowed[-1])

    def stretches(self, loss: Loss) -> Iterator[Stretch]:
        for at, (train, scores) in enumerate(zip(self._plan.fits, self._fits, strict=True)):
            params = replace(self.params, seed=(*self.params.seed, at))
            yield Stretch(loss, params, range(self._done, self._next_look), scores, train)

    @property
    def least_loss(self) -> float:
        return float(self._least[-1])

    def look(self, fits: list[Floats], loss: Loss, data: BinnedRows, leader: float) -> None:
        """At what those stretches came to. `leader` is the least loss of any trial before them."""
        self._fits, self._done, parts = fits, self._next_look, self._plan.parts
        scores = [fits[part.fit][:, part.rows].T for part in parts]
        losses = self._plan.losses(data, loss.of_scores, scores)
        pooled = np.array([losses[list(jury)].sum() for jury in self._plan.juries])
        for at, is_better in enumerate(pooled[:-1] < self._least[:-1]):
            if is_better or not len(self.scores[at]):
                self.scores[at] = scores[at]
        if pooled[-1] < self._least[-1]:
            self.rounds = self._done
        least_fall = max(pooled[-1] * _LEAST_FALL, (pooled[-1] - _NEAR * leader) / _LOOKS_TO_CATCH_UP)
        self._idle_looks = 0 if pooled[-1] + least_fall < self._least[-1] else self._idle_looks + 1
        self._least = np.fmin(self._least, pooled)
        if self.is_over:
            self._fits = []

    def steps(self, data: BinnedRows, outputs: int) -> float:
        """The most that it has still to take."""
        return (self._allowed[-1] - self._done) * len(self._plan.fits) * outputs * self.params.steps(data)


def run_trials(trials: Sequence[Trial], loss: Loss, runner: Runner, outputs: int) -> None:
    """All fits of a trial stop together, so that no fold's own rows decide where it ends."""
    while going := [trial for trial in trials if not trial.is_over]:
        leader = min(trial.least_loss for trial in trials)
        stretches = [list(trial.stretches(loss)) for trial in going]
        results = runner.run([one for own in stretches for one in own])
        for trial, own in zip(going, stretches, strict=True):
            trial.look([next(results) for _ in own], loss, runner.data, leader)
            if trial.is_over:
                runner.monitor.advance(trial.steps(runner.data, outputs))
        next(results, None)  # which lets its threads go
