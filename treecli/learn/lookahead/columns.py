"""The order in which to try one column's splits, and which of them need not be tried.

More rows never leave a best tree with less impurity. So the rows that some splits all put on the first side, and those
that they all put on the second, give a floor for all of them, as in ConTree (Brita et al. 2025).

Each search is a generator that pauses after every trial. It ends by returning whether it ruled out all other splits.
"""

import heapq
from collections.abc import Generator, Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from treecli.arrays import Ints, Mask
from treecli.learn.lookahead.problem import Split

Steps = Generator[None, None, bool]
Floors = Sequence[float]  # of one side's cost, for each way of sharing out the leaves

_MOST_SUBSET_STEPS = 5000  # enough for all subsets of 12 categories


class Tried(NamedTuple):
    cost: float
    first: Floors
    second: Floors


class Judge(Protocol):
    def tried(self, split: Split) -> Tried: ...

    def floors(self, rows: Ints, side: int) -> Floors: ...

    def is_hopeless(self, first: Floors, second: Floors) -> bool: ...


def search_cuts(judge: Judge, seed: Split, found: Tried, ranks: Ints, direction: int, least_rows: int) -> Steps:
    """Halves runs of cuts, the most hopeful first. The seed has been tried already."""
    own = ranks[seed.rows]
    order = own.argsort(kind="stable")
    rows, own = seed.rows[order], own[order]
    missing, rises = int(own.searchsorted(1)), np.flatnonzero(own[1:] != own[:-1]) + 1
    ladders = [(rows, rises)]  # with the missing values first, and then with them last
    if missing:
        ladders.append((np.roll(rows, -missing), rises[1:] - missing))
    ladders = [(rows, cuts[(cuts >= least_rows) & (cuts <= len(rows) - least_rows)]) for rows, cuts in ladders]
    runs: list[tuple[float, int, int, int, Tried, Tried]] = []

    def add(ladder: int, low: int, high: int, below: Tried, above: Tried) -> None:
        if high - low > 1:
            hope = min(below.first) + min(above.second) + min(below.cost, above.cost)
            heapq.heappush(runs, (hope, ladder, low, high, below, above))

    edge = Tried(np.inf, *[[0.0] * len(found.first)] * 2)
    for ladder, (_, cuts) in enumerate(ladders):
        at = int(cuts.searchsorted(seed.cut))
        if ladder == (missing > 0 and ranks[seed.rows[seed.cut :]].min() == 0):
            add(ladder, -1, at, edge, found)
            add(ladder, at, len(cuts), found, edge)
        else:
            add(ladder, -1, len(cuts), edge._replace(cost=found.cost), edge)
    while runs:
        _, ladder, low, high, below, above = heapq.heappop(runs)
        if judge.is_hopeless(below.first, above.second):
            continue
        (rows, cuts), middle = ladders[ladder], (low + high) // 2
        parts_values = ladder or cuts[middle] > missing
        found = judge.tried(Split(seed.feature, rows, int(cuts[middle]), direction if parts_values else 0))
        add(ladder, low, middle, below, found)
        add(ladder, middle, high, found, above)
        yield
    return True


def search_subsets(judge: Judge, seed: Split, found: Tried, codes: Ints) -> Steps:
    """Moves one category at a time while that helps, and then rules out the rest, placing the largest first."""
    rows = seed.rows
    _, groups, sizes = np.unique(codes[rows], return_inverse=True, return_counts=True)
    groups, count = (-sizes).argsort(kind="stable").argsort()[groups], len(sizes)
    everything = (1 << count) - 1

    def rows_of(subset: int) -> Ints:
        is_in: Mask = np.array([subset >> group & 1 for group in range(count)], bool)
        return rows.compress(is_in[groups])

    def cost_of(subset: int) -> float:
        first = rows_of(subset)
        return judge.tried(Split(seed.feature, np.concatenate([first, rows_of(everything - subset)]), len(first))).cost

    best = sum(1 << int(group) for group in np.unique(groups[: seed.cut]))
    costs = {0: np.inf, everything: np.inf, best: found.cost, everything - best: found.cost}
    group = unhelpful = 0
    while unhelpful < count:
        if (moved := best ^ 1 << group) not in costs:
            costs[moved] = costs[everything - moved] = cost_of(moved)
            yield
        best, unhelpful = (moved, 1) if costs[moved] < costs[best] * (1 - 1e-9) else (best, unhelpful + 1)
        group = (group + 1) % count

    floors = cache(lambda subset, side: judge.floors(rows_of(subset), side))
    waiting = [(1, 0)]  # the groups placed so far on each side
    for _ in range(_MOST_SUBSET_STEPS):
        if not waiting:
            break
        first, second = waiting.pop()
        following = first + second + 1
        if following > everything:
            if first not in costs:
                cost_of(first)
                yield
            continue
        if 2 * following > everything or not judge.is_hopeless(floors(first, 0), floors(second, 1)):
            waiting += [(first + following, second), (first, second + following)]
        yield
    return not waiting
