"""The order in which to try one column's splits, and which of them need not be tried.

More rows never leave a best tree with less impurity. So the rows that some splits all put on the first side, and those
that they all put on the second, bound them all from below, as in ConTree (Brita et al. 2025).

Each search is a generator that pauses after every trial. It ends by returning whether it ruled out all other splits.
"""

import heapq
from collections.abc import Generator, Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from treecli.common.arrays import Ints, Mask
from treecli.learn.lookahead.problem import RowSplit

Steps = Generator[None, None, bool]
LowerBounds = Sequence[float]  # of one side's cost, for each way of sharing out the leaves

_MOST_SUBSET_STEPS = 5000  # enough for all subsets of 12 categories


class SplitBounds(NamedTuple):
    cost: float
    first: LowerBounds
    second: LowerBounds


class SplitEvaluator(Protocol):
    def evaluate(self, split: RowSplit) -> SplitBounds: ...

    def lower_bounds(self, rows: Ints, side: int) -> LowerBounds: ...

    def can_rule_out(self, first: LowerBounds, second: LowerBounds) -> bool: ...


def search_cuts(
    evaluator: SplitEvaluator, seed: RowSplit, found: SplitBounds, ranks: Ints, direction: int, least_rows: int
) -> Steps:
    """Bisect a column's runs of cuts, the run with the lowest bound first. The `seed` has been tried already."""
    own = ranks[seed.rows]
    order = own.argsort(kind="stable")
    rows, own = seed.rows[order], own[order]
    missing, rises = int(own.searchsorted(1)), np.flatnonzero(own[1:] != own[:-1]) + 1
    orderings = [(rows, rises)]  # with the missing values first, and then with them last
    if missing:
        orderings.append((np.roll(rows, -missing), rises[1:] - missing))
    orderings = [(rows, cuts[(cuts >= least_rows) & (cuts <= len(rows) - least_rows)]) for rows, cuts in orderings]
    runs: list[tuple[float, int, int, int, SplitBounds, SplitBounds]] = []

    def add(ordering: int, low: int, high: int, below: SplitBounds, above: SplitBounds) -> None:
        if high - low > 1:
            priority = min(below.first) + min(above.second) + min(below.cost, above.cost)
            heapq.heappush(runs, (priority, ordering, low, high, below, above))

    edge = SplitBounds(np.inf, *[[0.0] * len(found.first)] * 2)
    for ordering, (_, cuts) in enumerate(orderings):
        at = int(cuts.searchsorted(seed.cut))
        if ordering == (missing > 0 and ranks[seed.rows[seed.cut :]].min() == 0):
            add(ordering, -1, at, edge, found)
            add(ordering, at, len(cuts), found, edge)
        else:
            add(ordering, -1, len(cuts), edge._replace(cost=found.cost), edge)
    while runs:
        _, ordering, low, high, below, above = heapq.heappop(runs)
        if evaluator.can_rule_out(below.first, above.second):
            continue
        (rows, cuts), middle = orderings[ordering], (low + high) // 2
        parts_values = ordering or cuts[middle] > missing
        found = evaluator.evaluate(RowSplit(seed.feature, rows, int(cuts[middle]), direction if parts_values else 0))
        add(ordering, low, middle, below, found)
        add(ordering, middle, high, found, above)
        yield
    return True


def search_subsets(evaluator: SplitEvaluator, seed: RowSplit, found: SplitBounds, codes: Ints) -> Steps:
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
        return evaluator.evaluate(
            RowSplit(seed.feature, np.concatenate([first, rows_of(everything - subset)]), len(first))
        ).cost

    best = sum(1 << int(group) for group in np.unique(groups[: seed.cut]))
    costs = {0: np.inf, everything: np.inf, best: found.cost, everything - best: found.cost}
    group = unhelpful = 0
    while unhelpful < count:
        if (moved := best ^ 1 << group) not in costs:
            costs[moved] = costs[everything - moved] = cost_of(moved)
            yield
        helps = costs[moved] < costs[best] - 1e-9 * abs(costs[best])  # rounding can leave a cost below 0
        best, unhelpful = (moved, 1) if helps else (best, unhelpful + 1)
        group = (group + 1) % count

    lower_bounds = cache(lambda subset, side: evaluator.lower_bounds(rows_of(subset), side))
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
        if 2 * following > everything or not evaluator.can_rule_out(lower_bounds(first, 0), lower_bounds(second, 1)):
            waiting += [(first + following, second), (first, second + following)]
        yield
    return not waiting


def search_nothing() -> Steps:
    """For a text, whose terms have no order to bound them by. Only its greedy split is tried."""
    yield from ()
    return False
