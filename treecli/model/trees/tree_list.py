"""An ensemble's trees, which may still be packed as their file holds them."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.threads import map_in_order
from treecli.model.trees.tree import Tree

LEAVES_AT_A_TIME = 400_000  # about 27 MB once unpacked
LEAVES_FOR_THREADS = 5000  # a smaller tree is mostly Python's work, which threads do not share


class PackedTree(Protocol):
    @property
    def leaf_count(self) -> int: ...

    @property
    def split_features(self) -> Ints: ...

    def unpack(self) -> Tree: ...


class TreeList:
    """Unpacked, a tree takes three times the memory. So one is kept that way only once it is wanted a second time."""

    def __init__(self, trees: Iterable[Tree | PackedTree]) -> None:
        self._trees = list(trees)
        self._seen: set[int] = set()

    def __len__(self) -> int:
        return len(self._trees)

    def __getitem__(self, index: int) -> Tree:
        tree = self._trees[index]
        if not isinstance(tree, Tree):
            tree = tree.unpack()
            if index in self._seen:
                self._trees[index] = tree
            self._seen.add(index)
        return tree

    def __iter__(self) -> Iterator[Tree]:
        return map(self.__getitem__, range(len(self)))

    @property
    def leaf_count(self) -> int:
        return sum(tree.leaf_count for tree in self._trees)

    def used_features(self, feature_count: int) -> list[int]:
        used = np.zeros(feature_count, bool)
        for tree in self._trees:
            used[tree.split_features] = True
            if used.all():
                break
        return [int(index) for index in np.flatnonzero(used)]

    def batches(self, start: int = 0, most_trees: int | None = None) -> Iterator[range]:
        """The indices from `start` on, in as few runs as keep the memory for unpacking one run small."""
        leaves = 0
        for index, count in enumerate(map(self._packed_leaves, range(start, len(self))), start):
            if (leaves and leaves + count > LEAVES_AT_A_TIME) or index - start == most_trees:
                yield range(start, index)
                start, leaves = index, 0
            leaves += count
        if start < len(self):
            yield range(start, len(self))

    def take(self, indices: range, jobs: int | None) -> list[Tree]:
        worth_threads = sum(map(self._packed_leaves, indices)) > LEAVES_FOR_THREADS * len(indices)
        return list(map_in_order(self.__getitem__, indices, jobs if worth_threads else 1))

    def _packed_leaves(self, index: int) -> int:
        tree = self._trees[index]
        return 0 if isinstance(tree, Tree) else tree.leaf_count
