"""Many trees of numbers as one `Tree` whose arrays run on, so that NumPy is called once for thousands of them.

Each keeps its own node and leaf numbers, so a run can be stored or scanned, but not walked.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from treecli.common.arrays import Ints, Mask
from treecli.kernel.common.dtypes import NODE, SplitKind
from treecli.model.trees.leaves import ValueLeaves
from treecli.model.trees.tree import InnerValues, Tree


def tree_ends(is_split: Mask) -> Ints:
    """The index after each tree's last node, which is where its leaves first outnumber its splits."""
    ended = np.maximum.accumulate(np.maximum(np.cumsum(1 - 2 * is_split), 0))
    return np.flatnonzero(np.diff(ended, prepend=0)) + 1


def concatenate_trees(trees: Sequence[Tree]) -> Tree:
    nodes = np.concatenate([tree.nodes.view(np.uint8) for tree in trees]).view(NODE)
    offsets = np.repeat(np.cumsum([0, *(len(tree.lists) for tree in trees[:-1])]), [len(tree.nodes) for tree in trees])
    nodes["listed"] += (offsets * (nodes["kind"] == SplitKind.MANY_CATEGORIES)).astype(np.uint32)
    first = trees[0].leaves
    assert isinstance(first, ValueLeaves)
    leaves = {name: np.concatenate([getattr(tree.leaves, name) for tree in trees]) for name in first.ARRAYS}
    inner = [np.concatenate(parts) for parts in zip(*(tree.inner for tree in trees if tree.inner), strict=True)]
    return Tree(
        nodes,
        np.concatenate([tree.lists for tree in trees]),
        type(first)(**leaves, adds_to=first.adds_to),
        InnerValues(*inner) if inner else None,
    )


def split_trees(run: Tree, sums: int) -> Iterator[Tree]:
    """The trees of a run, which add to so many `sums` in turn. Its lists must be in the order of their nodes."""
    bounds, nodes = np.append(0, tree_ends(run.is_split)), run.nodes.copy()
    listing = np.flatnonzero(nodes["kind"] == SplitKind.MANY_CATEGORIES)
    list_bounds = np.append(nodes["listed"][listing], len(run.lists))[listing.searchsorted(bounds)]
    nodes["listed"][listing] -= list_bounds[bounds.searchsorted(listing, "right") - 1].astype(np.uint32)
    assert isinstance(run.leaves, ValueLeaves)
    leaves = {name: getattr(run.leaves, name) for name in run.leaves.ARRAYS}
    starts, list_starts = bounds.tolist(), list_bounds.tolist()
    for at in range(len(starts) - 1):
        start, end = starts[at : at + 2]
        own, splits = slice((start + at) // 2, (end + at + 1) // 2), slice((start - at) // 2, (end - at) // 2)
        yield Tree(
            nodes[start:end],
            run.lists[list_starts[at] : list_starts[at + 1]],
            type(run.leaves)(
                **{name: part[own] for name, part in leaves.items()}, adds_to=(run.leaves.adds_to + at) % sums
            ),
            run.inner and InnerValues(run.inner.values[splits], run.inner.impurities[splits]),
        )
