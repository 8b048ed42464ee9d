"""Growing one tree with the kernel's builder: on one thread, on several, or best split first."""

import heapq
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.threads import thread_count, thread_pool
from treecli.kernel.tree.builder import TreeBuilder
from treecli.kernel.tree.finalize import finalize
from treecli.kernel.tree.splitter import Splitter
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import RankedDataset
from treecli.learn.tree.params import TreeParams
from treecli.learn.tree.pruning import PrunableTree
from treecli.model.trees.leaves import ClassLeaves, ValueLeaves
from treecli.model.trees.node_stats import NodeStats
from treecli.model.trees.tree import InnerValues, Tree

BranchDict = dict[str, Any]  # the kernel's struct of that name

CELLS_AT_A_TIME = 2_000_000  # about ten milliseconds between chances to share out work, report or stop


def grow_tree(
    data: RankedDataset,
    params: TreeParams,
    monitor: Monitor,
    jobs: int | None = 1,
    columns: Ints | None = None,
    seed: int = 0,
    builder: TreeBuilder | None = None,
) -> Tree:
    """Grow a tree on all columns or just these. Its rows are the `builder`'s, or else all that have some weight.

    Until `finish_tree` has seen it, every node's value is that of its own rows.
    """
    builder = builder or TreeBuilder(data.targets, data.weights)
    searched = np.arange(data.dense_count) if columns is None else columns

    def new_splitter() -> Splitter:
        return params.splitter_for(data, builder, searched, seed)

    if params.max_leaf_nodes:
        grow_best_first(builder, new_splitter(), builder.root(), params.max_leaf_nodes, monitor)
    elif builder.size * len(searched) > CELLS_AT_A_TIME // 10 and not params.is_random and thread_count(jobs) > 1:
        _grow_on_threads(builder, new_splitter, jobs, monitor)
    else:
        _grow_depth_first(builder, new_splitter(), monitor)
    return tree_from_builder(builder, data, params)


def tree_from_builder(builder: TreeBuilder, data: RankedDataset, params: TreeParams) -> Tree:
    nodes, lists, leaves, inner = finalize(builder, params.criterion, data, len(data.classes))
    return Tree(
        nodes, lists, ClassLeaves(*leaves) if data.classes else ValueLeaves(*leaves), inner and InnerValues(*inner)
    )


def finish_tree(tree: Tree, params: TreeParams) -> Tree:
    """Prune at any `ccp_alpha`, shrink the values if the objective does, and clip them to any monotonic constraints."""
    if not (params.ccp_alpha or params.monotonic_cst or params.objective.shrinks):
        return tree
    return PrunableTree(NodeStats(tree, params.criterion), params.objective, params.monotonic_cst).at(
        params.ccp_alpha or None
    )


def _grow_awhile(builder: TreeBuilder, splitter: Splitter, branch: BranchDict, monitor: Monitor) -> list[BranchDict]:
    """The root is only split, so that other threads can start at once."""
    left: list[BranchDict] = builder.grow(splitter, branch, CELLS_AT_A_TIME if branch["depth"] else 1)
    monitor.advance((_rows(branch) - sum(map(_rows, left))) / builder.size)
    return left


def _rows(branch: BranchDict) -> int:
    return int(branch["end"] - branch["start"])


def _grow_depth_first(builder: TreeBuilder, splitter: Splitter, monitor: Monitor) -> None:
    pending = [builder.root()]
    while pending:
        pending += _grow_awhile(builder, splitter, pending.pop(), monitor)


def _grow_on_threads(
    builder: TreeBuilder, new_splitter: Callable[[], Splitter], jobs: int | None, monitor: Monitor
) -> None:
    own = threading.local()

    def grow(branch: BranchDict) -> list[BranchDict]:
        if not hasattr(own, "splitter"):
            own.splitter = new_splitter()
        return _grow_awhile(builder, own.splitter, branch, monitor)

    with thread_pool(jobs, monitor.stop) as pool:
        running = {pool.submit(grow, builder.root())}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(grow, branch) for future in done for branch in future.result()}


def grow_best_first(
    builder: TreeBuilder, splitter: Splitter, top: BranchDict, max_leaves: int, monitor: Monitor
) -> None:
    """Split the leaf with the highest gain, again and again, until there are `max_leaves`."""
    frontier: list[tuple[float, int, BranchDict, BranchDict, BranchDict]] = []

    def consider(branch: BranchDict) -> None:
        if proposal := builder.propose(splitter, branch):
            gain, yes, no = proposal  # rounded, so that equal gains go to the leftmost node whatever their last bits
            heapq.heappush(frontier, (-float(f"{gain:.11e}"), branch["start"], branch, yes, no))

    consider(top)
    for _ in range(max_leaves - 1):
        if not frontier:
            break
        _, _, branch, yes, no = heapq.heappop(frontier)
        builder.accept(branch, no)
        consider(yes)
        consider(no)
        monitor.advance(1 / (max_leaves - 1))
