"""The three ways to make folds: stratified at random, by whole groups, and by expanding windows of time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import counted
from treecli.data.dataset import Dataset
from treecli.learn.ranked import rank
from treecli.learn.validation.group_balancing import balanced_parts
from treecli.learn.validation.nested_split import Fold
from treecli.tasks import task_of

_LEAST_GROUPS_IN_A_TRIAL = 50


@dataclass(frozen=True)
class FoldStrategy(ABC):
    data: Dataset
    seed: int

    @property
    @abstractmethod
    def most_folds(self) -> int:
        """How many folds the rows allow. 0 if they cannot be parted at all."""

    @property
    @abstractmethod
    def units(self) -> str: ...

    @abstractmethod
    def folds(self, count: int) -> list[Fold]: ...

    @abstractmethod
    def test_rows(self, fraction: float) -> Mask: ...

    def subsample(self, rows: int) -> Ints:
        return np.sort(self._random.choice(self.data.rows, rows, replace=False))

    @property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def strategy_for(data: Dataset, seed: int) -> FoldStrategy:
    if data.times is not None:
        return _ByTime(data, seed, data.times)
    return _ByRow(data, seed) if data.groups is None else _ByGroup(data, seed, data.groups)


def _in_turn(assignment: Ints, count: int) -> list[Fold]:
    """Each part is held out in turn, and all the others choose for it."""
    return [Fold(assignment != at, assignment == at, [*range(at), *range(at + 1, count)]) for at in range(count)]


def _strata(data: Dataset) -> Ints:
    return task_of(data).strata(data).astype(np.int16)


class _ByRow(FoldStrategy):
    """At random, with every stratum in proportion."""

    @property
    def most_folds(self) -> int:
        return self.data.rows if self.data.rows > 1 else 0

    @property
    def units(self) -> str:
        return counted(self.data.rows, "row")

    def folds(self, count: int) -> list[Fold]:
        assignment = np.empty(self.data.rows, np.int32)
        assignment[self._stratified_order()] = np.arange(self.data.rows) % count
        return _in_turn(assignment, count)

    def test_rows(self, fraction: float) -> Mask:
        """Every class keeps at least one row to train on."""
        data, order = self.data, self._stratified_order()
        held = np.diff(np.floor(np.arange(data.rows + 1) * fraction + 0.5)) > 0
        strata = data.targets[order] if data.classes else np.zeros(data.rows)
        firsts = np.flatnonzero(np.diff(strata, prepend=-1))
        held[firsts[np.logical_and.reduceat(held, firsts)]] = False
        return held[order.argsort()]

    def _stratified_order(self) -> Ints:
        order = self._order_by_content()[self._random.permutation(self.data.rows)]
        return order[_strata(self.data)[order].argsort(kind="stable")]

    def _order_by_content(self) -> Ints:
        """An order that does not depend on how the file was sorted, so that neither does the pruned tree."""
        digest = (self.data.observed + 0.0).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        is_text, all_ranks = self.data.is_text, rank(self.data).ranks
        for ranks in compress(all_ranks, ~is_text):
            mixed = (ranks + np.int64(ranks.sum(dtype=np.int64) * 4099)).view(np.uint64) * np.uint64(0xBF58476D1CE4E5B9)
            digest += (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
        return np.lexsort([*self.data.values[is_text], digest])  # so a text of noise moves no row to another fold


@dataclass(frozen=True)
class _ByGroup(FoldStrategy):
    """Whole groups, with rows and strata as nearly in proportion as those allow."""

    groups: Ints

    @property
    def most_folds(self) -> int:
        return self.data.group_count if self.data.group_count > 1 else 0

    @property
    def units(self) -> str:
        return counted(self.data.group_count, "group")

    def folds(self, count: int) -> list[Fold]:
        return _in_turn(self._parts(np.full(count, 1 / count))[self.groups], count)

    def test_rows(self, fraction: float) -> Mask:
        """Every class keeps at least one group to train on, unless that would leave none to test on."""
        held: Mask = self._parts(np.array([1 - fraction, fraction])) == 1
        labels = self.data.labels if self.data.classes else np.zeros(self.data.rows, np.intp)
        for label in np.setdiff1d(labels, labels[~held[self.groups]]):
            if held[own := self.groups[labels == label]].all() and held.sum() > 1:
                held[own.min()] = False
        return held[self.groups]

    def subsample(self, rows: int) -> Ints:
        """Whole groups, since their size sways what suits them. If they are few and large, some rows of each."""
        random = self._random
        order = random.permutation(self.data.group_count)
        count = max(int(np.searchsorted(np.bincount(self.groups)[order].cumsum(), rows)), _LEAST_GROUPS_IN_A_TRIAL)
        chosen = random.permutation(np.flatnonzero(np.isin(self.groups, order[:count])))
        one_of_each = np.unique(self.groups[chosen], return_index=True)[1]
        return np.union1d(chosen[:rows], chosen[one_of_each])

    def _parts(self, shares: Floats) -> Ints:
        return balanced_parts(self.groups, _strata(self.data), shares, self._random)


@dataclass(frozen=True)
class _ByTime(FoldStrategy):
    """Spans of about equal rows. Each but the first is predicted from all before it."""

    times: Floats

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints]:
        """Each time, and how many rows came before it."""
        times, counts = np.unique(self.times, return_counts=True)
        return times, counts.cumsum() - counts

    @property
    def most_folds(self) -> int:
        return len(self._distinct[0]) - 1

    @property
    def units(self) -> str:
        return counted(len(self._distinct[0]), "distinct time")

    def folds(self, count: int) -> list[Fold]:
        (times, before), starts = self._distinct, [0]
        for spans in range(count + 1, 1, -1):
            done = before[starts[-1]]
            starts.append(self._nearest(done + (self.data.rows - done) / spans, starts[-1] + 1, len(times) - spans + 1))
        span = np.searchsorted(times[starts[1:]], self.times, "right")
        return [Fold(span < at, span == at, range(at - 1)) for at in range(1, count + 1)]

    def test_rows(self, fraction: float) -> Mask:
        times = self._distinct[0]
        held: Mask = self.times >= times[self._nearest(self.data.rows * (1 - fraction), 1, len(times) - 1)]
        return held

    def subsample(self, rows: int) -> Ints:
        """Random rows, plus the earliest and the latest, so that the sample can be parted by time too."""
        return np.union1d(super().subsample(rows), [self.times.argmin(), self.times.argmax()])

    def _nearest(self, rows: float, first: int, last: int) -> int:
        """Of the distinct times from `first` to `last`, the one that has most nearly so many rows before it."""
        return first + int(np.abs(self._distinct[1][first : last + 1] - rows).argmin())
