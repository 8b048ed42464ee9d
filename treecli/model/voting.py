"""From trees and rows to answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.model.leaves import ClassLeaves
from treecli.model.tree import Tree
from treecli.threads import run_in_slices

TIE = 1e-12  # probabilities this close are equal, whatever the order in which they were summed
_STEPS_AT_A_TIME = 2_000_000  # rows times trees in one piece of work
_CACHED_CELLS = 1 << 18  # every tree reads a piece's values again


def voters(trees: Sequence[Tree], voting: str | None) -> Sequence[Tree]:
    """Trees whose leaves, averaged, give the model's output."""
    if voting != "hard":
        return trees
    return [replace(tree, leaves=tree.leaves.hardened()) for tree in trees if isinstance(tree.leaves, ClassLeaves)]


def add_votes(
    trees: Sequence[Tree], values: Floats, totals: Floats, jobs: int | None, rows_of_trees: Sequence[Ints] | None = None
) -> None:
    """Add every tree's output to `totals`, for all rows or for each tree's own ascending rows.

    Threads share out the rows and take the trees in order, so the sums do not depend on the number of threads.
    """

    def add(part: slice) -> None:
        rows = np.arange(part.start, part.stop, dtype=np.int32)
        bounds = np.array([part.start, part.stop], np.int32)
        gaps = bool(np.isnan(values[:, part].min()))
        for index, tree in enumerate(trees):
            if rows_of_trees is not None:
                start, stop = rows_of_trees[index].searchsorted(bounds)
                rows = rows_of_trees[index][start:stop]
            tree.leaves.add_to(totals, rows, tree.find_leaves(values, rows, gaps))

    in_cache = min(max(_CACHED_CELLS // len(values), 8192), 32_768)
    run_in_slices(add, values.shape[1], min(max(_STEPS_AT_A_TIME // len(trees), 256), in_cache), jobs)


def mean_output(trees: Sequence[Tree], values: Floats, class_count: int, jobs: int | None) -> Floats:
    """Rows by classes of probabilities; for regression, one column of predictions."""
    totals = np.zeros((values.shape[1], max(class_count, 1)))
    add_votes(trees, values, totals, jobs)
    totals /= len(trees)
    return totals


def likeliest(proba: Floats) -> Ints:
    """Each row's most probable class; the first on a tie."""
    classes: Ints = (proba >= proba.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
    return classes
