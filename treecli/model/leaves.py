"""What a tree's leaves hold. Everything about an inner node is pooled from these."""

from dataclasses import dataclass

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.kernel import shape, walk


@dataclass(frozen=True, eq=False)
class MeanLeaves:
    rows: Ints
    weights: Floats
    means: Floats
    variances: Floats

    def add_to(self, totals: Floats, rows: Ints, leaves: Ints) -> None:
        walk.add_means(self.means, rows, leaves, totals)

    def output(self, index: int) -> Floats:
        return self.means


@dataclass(frozen=True, eq=False)
class ClassLeaves:
    """Sparse, since most leaves hold one class of however many: leaf i owns entries starts[i]:starts[i + 1]."""

    rows: Ints
    weights: Floats
    starts: Ints
    classes: Ints
    amounts: Floats

    def add_to(self, totals: Floats, rows: Ints, leaves: Ints) -> None:
        walk.add_shares(self.starts, self.classes, self.amounts, self.weights, rows, leaves, totals)

    @property
    def owners(self) -> Ints:
        """The leaf of each entry."""
        return np.repeat(np.arange(len(self.rows)), np.diff(self.starts))

    def class_weights(self, index: int) -> Floats:
        """Each leaf's weight of one class."""
        weights = np.zeros(len(self.rows))
        entries = np.flatnonzero(self.classes == index)
        weights[np.searchsorted(self.starts, entries, "right") - 1] = self.amounts[entries]
        return weights

    def output(self, index: int) -> Floats:
        """Each leaf's probability of one class."""
        return self.class_weights(index) / self.weights

    def totals(self, first: int, last: int, class_count: int) -> Floats:
        """The class weights of a run of leaves."""
        entries = slice(self.starts[first], self.starts[last])
        return np.bincount(self.classes[entries], self.amounts[entries], class_count).astype(np.float64)

    def hardened(self) -> "ClassLeaves":
        """Each leaf with all its weight on its heaviest class."""
        winners = shape.pool_classes(self.starts[:-1], self.starts[1:], self.classes, self.amounts, False)[0]
        return ClassLeaves(self.rows, self.weights, np.arange(len(winners) + 1, dtype=np.int32), winners, self.weights)


Leaves = MeanLeaves | ClassLeaves
