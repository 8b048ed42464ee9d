"""Growing one tree: on one thread, on several, or best split first."""

import heapq
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.kernel.grow import Grower, Sapling
from treecli.kernel.harvest import harvest
from treecli.kernel.layout import CRITERIA
from treecli.kernel.weakest import collapse_prices
from treecli.learn.options import Options
from treecli.learn.ranked import Ranked
from treecli.learn.watch import Watch
from treecli.model.leaves import ClassLeaves, MeanLeaves
from treecli.model.tree import NodeStats, Tree
from treecli.threads import thread_count, thread_pool

Branch = list[int]  # start, end, and what else `Grower.grow` keeps of a node

CELLS_AT_A_TIME = 2_000_000  # about ten milliseconds between chances to share out work, report or stop
_NO_LIMIT = 2**31 - 1


def grow_tree(
    data: Ranked,
    weights: Floats,
    options: Options,
    watch: Watch,
    jobs: int | None = 1,
    columns: Ints | None = None,
    seed: int = 0,
) -> Tree:
    """A tree on the rows of positive weight. Several `jobs` need a tree that draws no columns."""
    sapling = Sapling(
        data.ranks,
        data.bins,
        data.distinct,
        data.row_bins,
        data.kinds,
        data.listable,
        data.targets,
        weights,
        data.class_count,
    )
    searched = np.arange(data.features) if columns is None else columns

    def new_grower() -> Grower:
        return Grower(
            sapling,
            searched,
            seed,
            CRITERIA[str(options.criterion)],
            int(options.max_features or len(searched)),
            min(options.max_depth or _NO_LIMIT, _NO_LIMIT),
            min(options.min_samples_split or 2, _NO_LIMIT),
            min(options.min_samples_leaf or 1, _NO_LIMIT),
            options.min_weight_fraction_leaf or 0.0,
            options.min_impurity_decrease or 0.0,
            # A tree with size limits is plain CART. One whose settings are ours may distrust many-valued columns.
            wary=bool(options.prune) or options.model == "forest",
        )

    if options.max_leaf_nodes:
        _grow_best_first(sapling, new_grower(), options.max_leaf_nodes, watch)
    elif sapling.size * len(searched) > CELLS_AT_A_TIME // 10 and thread_count(jobs) > 1:
        _grow_on_threads(sapling, new_grower, jobs, watch)
    else:
        grower, pending = new_grower(), [[0, sapling.size, 0, 0, 0]]
        while pending:
            pending += _grow_awhile(sapling, grower, pending.pop(), watch)
        del grower  # its scratch can go before the tree's arrays are made
    nodes, lists, rows, leaf_weights, contents = harvest(sapling, data.values)
    tree = Tree(nodes, lists, (ClassLeaves if data.class_count else MeanLeaves)(rows, leaf_weights, *contents))
    if not options.ccp_alpha:
        return tree
    stats = NodeStats(tree, str(options.criterion))
    return stats.cut(collapse_prices(tree.nodes, stats.gains) > options.ccp_alpha)


def _grow_awhile(sapling: Sapling, grower: Grower, branch: Branch, watch: Watch) -> list[Branch]:
    left: list[Branch] = grower.grow(branch, CELLS_AT_A_TIME)
    watch.advance((branch[1] - branch[0] - sum(end - start for start, end, *_ in left)) / sapling.size)
    return left


def _grow_on_threads(sapling: Sapling, new_grower: Callable[[], Grower], jobs: int | None, watch: Watch) -> None:
    own = threading.local()

    def grow(branch: Branch) -> list[Branch]:
        if not hasattr(own, "grower"):
            own.grower = new_grower()
        return _grow_awhile(sapling, own.grower, branch, watch)

    with thread_pool(jobs, watch.stop) as pool:
        running = {pool.submit(grow, [0, sapling.size, 0, 0, 0])}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(grow, branch) for future in finished for branch in future.result()}


def _grow_best_first(sapling: Sapling, grower: Grower, most_leaves: int, watch: Watch) -> None:
    frontier: list[tuple[float, int, int, int, int, int]] = []

    def consider(start: int, end: int, depth: int, slot: int) -> None:
        position, gain = grower.split(start, end, depth)
        if position:  # rounded, so that equal gains go to the leftmost node whatever their last bits
            heapq.heappush(frontier, (-float(f"{gain:.11e}"), start, position, end, depth, slot))

    consider(0, sapling.size, 0, 0)
    for _ in range(most_leaves - 1):
        if not frontier:
            break
        _, start, position, end, depth, slot = heapq.heappop(frontier)
        sapling.link(slot, position)
        consider(start, position, depth + 1, 2 * position)
        consider(position, end, depth + 1, 2 * position + 1)
        watch.advance(1 / (most_leaves - 1))
