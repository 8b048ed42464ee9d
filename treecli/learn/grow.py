"""Growing one tree with the kernel's builder: on one thread, on several, or best split first."""

import heapq
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass

import numpy as np

from treecli.arrays import Ints
from treecli.kernel.builder import TreeBuilder
from treecli.kernel.criteria.base import Criterion
from treecli.kernel.finalize import finalize
from treecli.kernel.splitter import Splitter
from treecli.learn.monitor import Monitor
from treecli.learn.pruning import Prunable
from treecli.learn.ranked import RankedDataset
from treecli.model.leaves import ClassLeaves, ValueLeaves
from treecli.model.node_stats import NodeStats
from treecli.model.tree import Tree
from treecli.threads import thread_count, thread_pool

Branch = dict[str, int]  # the kernel's struct of that name

CELLS_AT_A_TIME = 2_000_000  # about ten milliseconds between chances to share out work, report or stop
NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class TreeParams:
    """These mean what they do in scikit-learn."""

    criterion: Criterion
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    max_features: int | None = None
    ccp_alpha: float = 0.0
    cardinality_penalty: bool = False  # ours: a column of many categories must gain more than noise would

    def limits(self, weight: float, column_count: int, class_count: int) -> dict[str, float]:
        """The kernel's struct of that name, for a tree of this total weight."""
        return {
            "max_depth": min(self.max_depth or NO_LIMIT, NO_LIMIT),
            "max_features": self.max_features or column_count,
            "max_classes": class_count,
            "min_samples_split": min(max(self.min_samples_split, 2 * self.min_samples_leaf), NO_LIMIT),
            "min_samples_leaf": min(self.min_samples_leaf, NO_LIMIT),
            "min_weight_leaf": self.min_weight_fraction_leaf * weight,
            "min_gain": self.min_impurity_decrease * weight,
            "cardinality_penalty": self.cardinality_penalty,
        }


def grow_tree(
    data: RankedDataset,
    params: TreeParams,
    monitor: Monitor,
    jobs: int | None = 1,
    columns: Ints | None = None,
    seed: int = 0,
) -> Tree:
    """A tree on the rows of positive weight, and on all columns or just these. Several `jobs` need it to draw none."""
    builder, features, class_count = TreeBuilder(data.targets, data.weights), data.ranked_features, len(data.classes)
    searched = np.arange(data.feature_count) if columns is None else columns
    limits = params.limits(builder.weight, len(searched), class_count)

    def new_splitter() -> Splitter:
        return Splitter(features, searched, params.criterion, limits, seed, builder.size)

    if params.max_leaf_nodes:
        _grow_best_first(builder, new_splitter(), params.max_leaf_nodes, monitor)
    elif builder.size * len(searched) > CELLS_AT_A_TIME // 10 and thread_count(jobs) > 1:
        _grow_on_threads(builder, new_splitter, jobs, monitor)
    else:
        _grow_depth_first(builder, new_splitter(), monitor)
    nodes, lists, leaves = finalize(builder, params.criterion, features, data.values, class_count)
    tree = Tree(nodes, lists, ClassLeaves(*leaves) if class_count else ValueLeaves(*leaves))
    return Prunable(NodeStats(tree, params.criterion)).at(params.ccp_alpha) if params.ccp_alpha else tree


def _grow_awhile(builder: TreeBuilder, splitter: Splitter, branch: Branch, monitor: Monitor) -> list[Branch]:
    left: list[Branch] = builder.grow(splitter, branch, CELLS_AT_A_TIME)
    monitor.advance((_rows(branch) - sum(map(_rows, left))) / builder.size)
    return left


def _rows(branch: Branch) -> int:
    return branch["end"] - branch["start"]


def _grow_depth_first(builder: TreeBuilder, splitter: Splitter, monitor: Monitor) -> None:
    pending = [builder.root()]
    while pending:
        pending += _grow_awhile(builder, splitter, pending.pop(), monitor)


def _grow_on_threads(
    builder: TreeBuilder, new_splitter: Callable[[], Splitter], jobs: int | None, monitor: Monitor
) -> None:
    own = threading.local()

    def grow(branch: Branch) -> list[Branch]:
        if not hasattr(own, "splitter"):
            own.splitter = new_splitter()
        return _grow_awhile(builder, own.splitter, branch, monitor)

    with thread_pool(jobs, monitor.stop) as pool:
        running = {pool.submit(grow, builder.root())}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(grow, branch) for future in finished for branch in future.result()}


def _grow_best_first(builder: TreeBuilder, splitter: Splitter, max_leaves: int, monitor: Monitor) -> None:
    frontier: list[tuple[float, int, Branch, Branch, Branch]] = []

    def consider(branch: Branch) -> None:
        if proposal := builder.propose(splitter, branch):
            gain, yes, no = proposal  # rounded, so that equal gains go to the leftmost node whatever their last bits
            heapq.heappush(frontier, (-float(f"{gain:.11e}"), branch["start"], branch, yes, no))

    consider(builder.root())
    for _ in range(max_leaves - 1):
        if not frontier:
            break
        _, _, branch, yes, no = heapq.heappop(frontier)
        builder.accept(branch, no)
        consider(yes)
        consider(no)
        monitor.advance(1 / (max_leaves - 1))
