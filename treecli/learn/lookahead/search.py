"""Searching for the best first question, with the same search, or a quicker one, for the trees under it.

At depth 2 those are single questions, which the kernel finds exactly. Deeper, the search goes in stages: first many
questions with greedy trees under them, as in DPDT (Kohler et al. 2025), and then ever fewer of the best with
ever more work under each. Work is counted in cells looked at.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Ints
from treecli.kernel.common.dtypes import COLUMN_KINDS
from treecli.kernel.tree.builder import TreeBuilder
from treecli.kernel.tree.greedy_gain import GreedyGain
from treecli.learn.lookahead.columns import LowerBounds, SplitBounds, Steps, search_cuts, search_nothing, search_subsets
from treecli.learn.lookahead.problem import ANY_VALUE, Problem, RowSplit, Solution, ValueRange
from treecli.learn.ranked import RankedDataset
from treecli.learn.tree.params import TreeParams

# For each stage, its share of the work that is left, and the share of that for the trees under one split.
_STAGES = ((0.25, 0.0), (0.4, 0.02), (0.5, 0.2), (1.0, 1.0))
_CALL_CELLS = 4000  # what a call of the kernel costs besides
_LEAST_PASSES = 6  # over a node's cells; with less work than this, it is left to the greedy tree


class LookaheadSearch:
    def __init__(self, data: RankedDataset, params: TreeParams, on_work: Callable[[float], None], proves: bool) -> None:
        """Unless it `proves` its answer, it may rule splits out by bounds that are only likely to hold."""
        self.data, self.params, self._on_work = data, params, on_work
        self.proves = proves and not params.monotonic_cst  # another tree might share out the ranges better
        columns, builder = np.arange(data.dense_count), TreeBuilder(data.targets, data.weights)
        params = replace(params, max_leaf_nodes=None, ccp_alpha=0.0)  # a problem has its own leaves
        relaxed = TreeParams(objective=params.objective, max_depth=params.max_depth)
        relaxed = relaxed.searching_by(params.criterion.unrestricted())
        self.is_limited = params != relaxed
        self._trials = [
            GreedyGain(data.targets, data.weights, own.splitter_for(data, builder, columns))
            for own in (params, relaxed)
        ]
        self.work = self._reported = 0.0

    @property
    def is_exact(self) -> bool:
        """Whether every split that it ruled out is sure to be no better."""
        return self.proves and not (any(trials.may_have_missed for trials in self._trials))

    def trials(self, problem: Problem) -> GreedyGain:
        return self._trials[problem.relaxed]

    def spend(self, cells: float) -> None:
        self.work += cells + _CALL_CELLS
        if self.work > self._reported + 2_000_000:
            self._on_work(self.work - self._reported)
            self._reported = self.work

    def greedy(self, problem: Problem) -> Solution:
        trials = self.trials(problem)
        before = trials.rows_searched
        impurity, gain = trials.greedy(problem.rows, problem.depth, problem.leaves, *problem.range)
        self.spend((trials.rows_searched - before) * (self.data.dense_count + 2))
        proved = problem.depth == 1 or problem.leaves <= 2 or gain >= impurity * (1 - 1e-12)
        return Solution(problem, impurity, gain, proved)

    def solve(self, problem: Problem, work: float) -> Solution:
        best, end = self.greedy(problem), self.work + work
        if best.proved or work < _LEAST_PASSES * len(problem.rows) * self.data.dense_count:
            return best
        seeds = self._seeds(problem)
        for share, effort in _STAGES if min(problem.depth, problem.leaves - 1) > 2 else [(1.0, 0.0)]:
            work = share * (end - self.work)
            stage = _Stage(self, best, effort * work)
            seeds, best = stage.run(seeds, self.work + work), stage.best
            if best.proved:
                break
        return best

    def direction(self, problem: Problem, feature: int) -> int:
        return self.params.monotonic_cst[feature] if self.params.monotonic_cst and not problem.relaxed else 0

    def _seeds(self, problem: Problem) -> list[RowSplit]:
        """Each column's greedy split, the best first. A column that has none has no split at all."""
        found = []
        for feature in range(self.data.dense_count):
            self.spend(3 * len(problem.rows))
            if own := self.trials(problem).best_split_of(problem.rows, feature, *problem.range):
                gain, rows, cut = own
                parts_values = self.data.ranks[feature, rows[:cut]].any()
                found.append(
                    (gain, RowSplit(feature, rows, cut, self.direction(problem, feature) if parts_values else 0))
                )
        return [split for _, split in sorted(found, key=lambda pair: -pair[0])]


class _ColumnBest(NamedTuple):
    """A column's best split so far."""

    cost: float
    split: RowSplit


class _Stage:
    """Tries splits of one node, each with at most so much `effort` for the trees under it."""

    def __init__(self, search: LookaheadSearch, best: Solution, effort: float) -> None:
        self.search, self.best, self.problem = search, best, best.problem
        most, leaves = 1 << (self.problem.depth - 1), self.problem.leaves
        self._shares = [(own, leaves - own) for own in range(max(leaves - most, 1), min(most, leaves - 1) + 1)]
        self._is_limited = search.is_limited and not self.problem.relaxed
        self._effort = effort / len(self._shares) / len(self.problem.rows)  # for each row
        self._leaders: dict[int, _ColumnBest] = {}
        self._is_sure = True

    def run(self, seeds: Sequence[RowSplit], end: float) -> list[RowSplit]:
        """Try the seeds, and then other splits of their columns. Returns each column's best, the best first."""
        searches = {}
        for seed in seeds:
            if self.search.work >= end:
                break
            searches[seed.feature] = self._steps(seed, self.evaluate(seed))
        turns = 1
        while searches and self.search.work < end:
            turns *= 2
            for place, feature in enumerate(sorted(searches, key=lambda feature: self._leaders[feature].cost), 1):
                try:
                    for _ in range(turns // place):
                        if self.search.work < end:
                            next(searches[feature])
                except StopIteration as ending:
                    self._is_sure &= ending.value
                    del searches[feature]
        self.best = self.best._replace(proved=self._is_sure and not searches and len(self._leaders) == len(seeds))
        leaders = sorted(self._leaders.values(), key=lambda leader: leader.cost)
        return [*(leader.split for leader in leaders), *seeds[len(leaders) :]]

    def _steps(self, seed: RowSplit, found: SplitBounds) -> Steps:
        search, ranks = self.search, self.search.data.ranks[seed.feature]
        if search.data.kinds[seed.feature] == COLUMN_KINDS["categorical"]:
            return search_subsets(self, seed, found, ranks)
        if search.data.is_text[seed.feature]:
            return search_nothing()
        least_rows = search.params.min_samples_leaf if self._is_limited else 1
        return search_cuts(self, seed, found, ranks, search.direction(self.problem, seed.feature), least_rows)

    def _solved(self, rows: Ints, leaves: int, values: ValueRange = ANY_VALUE, relaxed: bool = False) -> Solution:
        problem = Problem(rows, self.problem.depth - 1, leaves, values, relaxed)
        solution = self.search.solve(problem, self._effort * len(rows))
        self._is_sure &= solution.proved
        return solution

    def _relaxed(self, rows: Ints, side: int) -> list[Solution]:
        """Subtrees with no limit but depth and leaves. Only these bound others, which more rows can improve."""
        return [self._solved(rows, share[side], relaxed=True) for share in self._shares]

    @property
    def _cost_to_beat(self) -> float:
        """What a tree must cost less than, to be better by more than rounding."""
        return self.best.cost - 1e-10 * self.best.impurity

    def lower_bounds(self, rows: Ints, side: int) -> LowerBounds:
        return [solution.cost for solution in self._relaxed(rows, side)]

    def can_rule_out(self, first: LowerBounds, second: LowerBounds) -> bool:
        return min(map(sum, zip(first, second, strict=True))) >= self._cost_to_beat

    def evaluate(self, split: RowSplit) -> SplitBounds:
        first, second = split.rows[: split.cut], split.rows[split.cut :]
        if self._is_limited and not self.search.proves:
            gain, pairs = self._within_limits(split)
            lower_bounds = ([pair[side].cost for pair in pairs] or [0.0] * len(self._shares) for side in (0, 1))
        else:
            pairs = list(zip(self._relaxed(first, 0), self._relaxed(second, 1), strict=True))
            gain = self.best.impurity - sum(side.impurity for side in pairs[0])
            lower_bounds = ([pair[side].cost for pair in pairs] for side in (0, 1))
        found = SplitBounds(math.inf, *lower_bounds)
        if self._is_limited and self.search.proves and not self.can_rule_out(found.first, found.second):
            gain, pairs = self._within_limits(split)
        for sides in pairs:
            own = self.best._replace(gain=gain + sides[0].gain + sides[1].gain, split=split, sides=sides)
            found = found._replace(cost=min(found.cost, own.cost))
            if own.cost < self._cost_to_beat:
                self.best = own
        if split.feature not in self._leaders or found.cost < self._leaders[split.feature].cost:
            self._leaders[split.feature] = _ColumnBest(found.cost, split)
        return found

    def _within_limits(self, split: RowSplit) -> tuple[float, list[tuple[Solution, Solution]]]:
        """The split's gain, and the trees under it for each way of sharing out the leaves; none if it is forbidden."""
        self.search.spend(4 * len(split.rows))
        judged = self.search.trials(self.problem).gain_of_split(
            split.rows, split.cut, split.direction, *self.problem.range
        )
        if not judged:
            return 0.0, []
        (gain, first_range, second_range), first, second = judged, split.rows[: split.cut], split.rows[split.cut :]
        return gain, [
            (self._solved(first, own, first_range), self._solved(second, rest, second_range))
            for own, rest in self._shares
        ]
