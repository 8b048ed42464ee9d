"""Growing a forest, and asking each tree about the rows that it never saw."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from treecli.arrays import Floats, Ints
from treecli.kernel.chance import bootstrap
from treecli.learn.grow import grow_tree
from treecli.learn.options import Options
from treecli.learn.ranked import Ranked
from treecli.learn.watch import Watch
from treecli.model.tree import Tree
from treecli.model.voting import add_votes
from treecli.threads import thread_count

Seeds = tuple[int, int]  # of a tree's rows, and of its columns

_TREES_AT_A_TIME = 20  # bounds the memory for the lists of left-out rows


def tree_seeds(seed: int | Sequence[int], count: int) -> list[Seeds]:
    states = (child.generate_state(2, np.uint64) for child in np.random.SeedSequence(seed).spawn(count))
    return [(int(state[0]), int(state[1])) for state in states]


def grow_member(data: Ranked, weights: Floats, options: Options, seeds: Seeds, watch: Watch) -> Tree:
    columns = None
    if options.feature_sampling == "tree":
        columns = np.sort(np.random.default_rng(seeds[1]).permutation(data.features)[: int(options.max_features or 1)])
    return grow_tree(data, weights * bootstrap(data.rows, seeds[0]), options, watch, columns=columns, seed=seeds[1])


def grow_forest(data: Ranked, weights: Floats, options: Options, seeds: list[Seeds], watch: Watch) -> list[Tree]:
    threads = Parallel(
        n_jobs=min(thread_count(options.jobs), len(seeds)), backend="threading", pre_dispatch="4 * n_jobs"
    )
    try:
        return list(threads(delayed(grow_member)(data, weights, options, pair, watch) for pair in seeds))
    except BaseException:
        watch.stop.set()
        raise


def out_of_bag(data: Ranked, voters: Sequence[Tree], seeds: list[Seeds], jobs: int | None) -> tuple[Floats, Ints]:
    """For each row, the mean output of the trees that did not train on it, and how many those are."""
    totals, counts = np.zeros((data.rows, max(data.class_count, 1))), np.zeros(data.rows, np.int32)
    for first in range(0, len(voters), _TREES_AT_A_TIME):
        batch, rows = slice(first, first + _TREES_AT_A_TIME), []
        for row_seed, _ in seeds[batch]:
            unseen = bootstrap(data.rows, row_seed) == 0
            counts += unseen
            rows.append(np.flatnonzero(unseen).astype(np.int32))
        add_votes(voters[batch], data.values, totals, jobs, rows)
    totals /= np.maximum(counts, 1)[:, None]
    return totals, counts
